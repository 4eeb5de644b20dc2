import { connectOpenStack } from "@mooring/openstack";
import { startFakeOpenStack } from "@mooring/openstack/testing";
import { prefixed } from "../../support/objects.ts";
import { viewOf } from "./openstack-view.ts";

const PREFIX = "loadbalancer.openstack.org/";
const WITHOUT_ATOMIC_ROUTES = ["allowed-address-pairs", "extraroute", "revision-if-match", "security-group"];

/** The OVN provider takes a step for each part that a write touches. A write of this many counts as one change. */
const OVN_STEPS = 8;
/** The settings of a Service that OVN cannot have. */
const NOT_ON_OVN = ["proxied", "http", "tuned"];

const INTERNAL = "service.beta.kubernetes.io/openstack-internal-load-balancer";
const SWITCHES = { internal: INTERNAL, proxied: "proxy-protocol", http: "x-forwarded-for" };

const configOf = ({ env, ids }) => ({
  auth: { url: env.OS_AUTH_URL, userID: ids.user, password: env.OS_PASSWORD, projectID: ids.project },
});
const isHTTP = ({ http, proxied }) => http && !proxied;

function errorBody(code, message, { path }) {
  if (path.includes("/lbaas/")) return { faultcode: "Server", faultstring: message };
  if (path.includes("/v2.0/")) return { NeutronError: { type: "Failure", message } };
  return { error: { code, title: "Failure", message } };
}

/** OpenStack, in the words that the simulation uses for any cloud. */
export async function openOpenStack(random, seed = 1) {
  const isOVN = seed % 3 === 0;
  const workMs = random.pick(isOVN ? [2_000, 7_000, 16_000] : [0, 2_000, 7_000]);
  const enforcesSourceRanges = random.chance(0.9);
  const fake = await startFakeOpenStack({
    pendingMs: isOVN ? workMs / OVN_STEPS : workMs,
    services: ["compute", "network", "load-balancer", "key-manager"],
    octaviaVersion: enforcesSourceRanges || isOVN ? undefined : "2.11",
    neutronExtensions: random.pick([undefined, undefined, WITHOUT_ATOMIC_ROUTES]),
    tokenLifetimeMs: random.pick([400_000, 3_600_000]),
  });
  const { ids } = fake;
  const config = {
    ...configOf(fake),
    routes: { routerID: ids.router },
    loadBalancer: {
      subnetID: ids.subnet,
      floatingNetworkID: ids.externalNetwork,
      createMonitor: random.chance(0.5),
      manageSecurityGroups: isOVN ? enforcesSourceRanges : random.chance(0.5),
      ...(isOVN && { provider: "ovn" }),
      cascadeDelete: random.chance(0.8),
      serialAPICalls: random.chance(0.15),
    },
  };
  const router = () => fake.state.routers.get(ids.router);

  const send = (method, path, body?) => sendByHand(fake, "load-balancer", method, `/lbaas${path}`, body);
  const reservation = { floatingip: { floating_network_id: ids.externalNetwork } };
  const reserve = () => sendByHand(fake, "network", "POST", "/floatingips", reservation).body.floatingip;
  const reserved = new Map();
  const unreadable = fake.addSecret("secret", { usable: false });
  const mistakes = {
    "a typo": { "connection-limit": "many" },
    "a broken node selector": { "node-selector": "pool in (" },
    "a missing certificate": { "default-tls-container-ref": unreadable.replace(/.{12}$/, "0".repeat(12)) },
    "an unusable certificate": { "default-tls-container-ref": unreadable },
  };
  /** The Service of each balancer that has no mark, by the balancer's ID. */
  const unmarked = new Map();
  const cellsDown = new Set();
  const lacks = isOVN ? NOT_ON_OVN : [];
  let failuresStaged = 0;
  const ovnTroubles = {
    "a part fails": () =>
      fake.failNextPart(
        random.pick(["listener", "pool", "member", "healthmonitor"]),
        random.pick(["create", "update", "delete"]),
      ),
    "a port's groups are overwritten": () => fake.raceNextPortUpdate([]),
    "a report is lost"() {
      const pool = random.pick([...fake.state.pools.values()].slice(1));
      const listeners = pool?.listeners.map(({ id }) => fake.state.listeners.get(id)) ?? [];
      for (const part of pool ? [pool, ...listeners] : []) part.provisioning_status = "PENDING_UPDATE";
    },
  };

  return {
    fake,
    workMs,
    mostRoutes: 30,
    mostUsers: 2,
    connect: (options) => connectOpenStack({ ...options, config, env: {} }),
    errorBody,
    secretIn: ({ headers, body }) => headers["x-auth-token"] ?? body?.auth?.identity.password.user.password,
    denyServers({ path }) {
      if (path.endsWith("/servers/detail")) return { status: 200, body: { servers: [] } };
      const body = { itemNotFound: { code: 404, message: "Instance could not be found." } };
      return path.includes("/servers/") ? { status: 404, body } : undefined;
    },
    isAboutBalancers: ({ path }) => path.includes("/load-balancer"),
    showsLowBudget: () => false,
    isAiling: () => cellsDown.size > 0,
    willFail: ({ path }) => failuresStaged > 0 && path.includes("/lbaas/") && failuresStaged-- > 0,
    addServer(name, address) {
      const server = fake.addServer({ name, ports: address && [{ addresses: [address] }] });
      return { ...server, systemUUID: server.id, backend: server.address };
    },
    isInUse: (address) =>
      [...fake.state.ports.values()].some(({ fixed_ips }) => fixed_ips[0]?.ip_address === address),
    async openRegion() {
      const other = await startFakeOpenStack({ region: "RegionTwo" });
      return {
        fake: other,
        name: "RegionTwo",
        connect: (options) => connectOpenStack({ ...options, env: other.env }),
        addServer: (name, address) => other.addServer({ name, ports: [{ addresses: [address] }] }),
      };
    },
    mistakes: Object.keys(mistakes),
    lacks,
    refuses: (spec) =>
      spec.mistake !== undefined ||
      (spec.sourceRanges.length > 0 && !enforcesSourceRanges) ||
      lacks.some((setting) => spec[setting]),
    exhaustQuotas() {
      fake.setQuota("listener", fake.state.listeners.size);
      fake.setQuota("pool", fake.state.pools.size);
    },
    enforcesSourceRanges,
    // A listener's protocol is fixed, and a port can have only one listener.
    rebuildsPorts: (versions) => !isOVN && new Set(versions.map(isHTTP)).size > 1,
    hasRulePerRange: isOVN,
    emptiesPoolsFirst: isOVN,
    movesBackends: () => false,
    annotationsFor: (spec) =>
      prefixed(PREFIX, {
        [SWITCHES.internal]: String(spec.internal),
        [SWITCHES.proxied]: String(spec.proxied),
        [SWITCHES.http]: String(isHTTP(spec)),
        "lb-method": spec.tuned ? "LEAST_CONNECTIONS" : isOVN ? "SOURCE_IP_PORT" : "ROUND_ROBIN",
        ...(spec.misspelled && { [SWITCHES[spec.misspelled]]: "True" }),
        ...(spec.shares && { "load-balancer-id": spec.shares }),
        ...mistakes[spec.mistake],
      }),
    reservedAddress(name) {
      if (!reserved.has(name)) reserved.set(name, reserve().floating_ip_address);
      return reserved.get(name);
    },

    view: () => viewOf(fake.state, router(), unmarked, isOVN && enforcesSourceRanges),

    troubles: {
      "a balancer fails"() {
        failuresStaged += 1;
        fake.failNextBalancer();
      },
      "tokens are revoked": () => fake.revokeTokens(),
      ...(isOVN && ovnTroubles),
      "a cell goes down"({ id }) {
        cellsDown.add(id);
        fake.setCellDown(id);
      },
    },
    addRoute: (destination, nexthop) => router().routes.push({ destination, nexthop }),
    removeRoute(cidr) {
      router().routes = router().routes.filter(({ destination }) => destination !== cidr);
    },
    removeBalancer: ({ id }) => send("DELETE", `/loadbalancers/${id}`),
    removeBackend({ ports: [port] }) {
      const member = fake.state.pools.get(port?.pool)?.members[0];
      if (member) send("DELETE", `/pools/${port.pool}/members/${member.id}`);
    },
    addPort: ({ id }, port) =>
      send("POST", "/listeners", { listener: { loadbalancer_id: id, protocol: "TCP", protocol_port: port } }),
    lowerBudget() {},
    misspellable: Object.keys(SWITCHES).filter((setting) => !lacks.includes(setting)),
    editAtConsole({ ports: [{ record }] }) {
      const [listener, pool] = record;
      if (isOVN) pool.session_persistence = { type: "SOURCE_IP" };
      else if (random.chance(0.5)) listener.timeout_client_data = 600_000;
      else pool.lb_algorithm = "SOURCE_IP";
    },
    /** Leaves what the Go controller would have made. */
    eraseMarks(clusterID) {
      const { loadBalancers, listeners, pools, floatingIPs, securityGroups } = fake.state;
      for (const balancer of loadBalancers.values()) {
        const mark = balancer.tags.find((tag) => tag.startsWith(`mooring:${clusterID}:`));
        if (!mark) continue;
        unmarked.set(balancer.id, mark);
        const parts = [
          ...balancer.listeners.map(({ id }) => listeners.get(id)),
          ...balancer.pools.map(({ id }) => pools.get(id)),
        ];
        for (const part of [balancer, ...parts])
          part.tags = part.tags.filter((tag) => !tag.startsWith("mooring"));
      }
      for (const record of [...floatingIPs.values(), ...securityGroups.values()])
        record.description = record.description.replace(new RegExp(` mooring:${clusterID}:\\S+`), "");
    },
    goAnnotations: (annotations) => annotations,
    /** What only the cloud's operator can do: bring cells back, raise quotas, and fail over a balancer that still serves. */
    repair(servers) {
      for (const { id } of servers) if (cellsDown.has(id)) fake.setCellDown(id, false);
      cellsDown.clear();
      for (const resource of ["listener", "pool"]) fake.setQuota(resource, -1);
      for (const balancer of fake.state.loadBalancers.values()) {
        if (balancer.provisioning_status === "ERROR") balancer.provisioning_status = "ACTIVE";
      }
    },
  };
}

/** As someone with the `openstack` command would. A balancer that is pending refuses it. */
function sendByHand({ answer, env, ids }, service, method, path, body) {
  const query = new URLSearchParams(method === "DELETE" ? "cascade=true" : "");
  const user = { id: ids.user, password: env.OS_PASSWORD };
  const auth = {
    identity: { methods: ["password"], password: { user } },
    scope: { project: { id: ids.project } },
  };
  const tokens = `${new URL(env.OS_AUTH_URL).pathname}/auth/tokens`;
  const login = answer({ method: "POST", path: tokens, query, headers: {}, body: { auth } });
  const { url } = login.body.token.catalog.find(({ type }) => type === service).endpoints[0];
  const headers = { "x-auth-token": new Headers(login.headers).get("x-subject-token") };
  return answer({ method, path: `${new URL(url).pathname}/v2.0${path}`, query, headers, body });
}
