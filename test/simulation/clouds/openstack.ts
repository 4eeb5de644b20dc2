import { connectOpenStack } from "@mooring/openstack";
import { startFakeOpenStack } from "@mooring/openstack/testing";
import { viewOf } from "./openstack-view.ts";

const PREFIX = "loadbalancer.openstack.org/";
const WITHOUT_ATOMIC_ROUTES = ["allowed-address-pairs", "extraroute", "revision-if-match", "security-group"];

function errorBody(code, message, { path }) {
  if (path.includes("/lbaas/")) return { faultcode: "Server", faultstring: message };
  if (path.includes("/v2.0/")) return { NeutronError: { type: "Failure", message } };
  return { error: { code, title: "Failure", message } };
}

/** OpenStack, in the words that the simulation uses for any cloud. */
export async function openOpenStack(random) {
  const fake = await startFakeOpenStack({
    pendingMs: random.pick([0, 2_000, 7_000]),
    neutronExtensions: random.pick([undefined, undefined, WITHOUT_ATOMIC_ROUTES]),
    tokenLifetimeMs: random.pick([400_000, 3_600_000]),
  });
  const { env, ids } = fake;
  const config = {
    auth: { url: env.OS_AUTH_URL, userID: ids.user, password: env.OS_PASSWORD, projectID: ids.project },
    routes: { routerID: ids.router },
    loadBalancer: {
      subnetID: ids.subnet,
      floatingNetworkID: ids.externalNetwork,
      createMonitor: random.chance(0.5),
      manageSecurityGroups: random.chance(0.5),
      cascadeDelete: random.chance(0.8),
      serialAPICalls: random.chance(0.15),
    },
  };
  const router = () => fake.state.routers.get(ids.router);

  const send = (method, path, body?) => sendByHand(fake, "load-balancer", method, `/lbaas${path}`, body);
  const reservation = { floatingip: { floating_network_id: ids.externalNetwork } };
  const reserve = () => sendByHand(fake, "network", "POST", "/floatingips", reservation).body.floatingip;
  const reserved = new Map();

  return {
    fake,
    connect: (options) => connectOpenStack({ ...options, config, env: {} }),
    errorBody,
    secretIn: ({ headers, body }) => headers["x-auth-token"] ?? body?.auth?.identity.password.user.password,
    denyServers({ path }) {
      if (path.endsWith("/servers/detail")) return { status: 200, body: { servers: [] } };
      const body = { itemNotFound: { code: 404, message: "Instance could not be found." } };
      return path.includes("/servers/") ? { status: 404, body } : undefined;
    },
    addServer(name) {
      const server = fake.addServer({ name });
      return { ...server, systemUUID: server.id, backend: server.address };
    },
    enforcesSourceRanges: true,
    movesBackends: () => false,
    annotationsFor: ({ internal, proxied, tuned, http }) => ({
      "service.beta.kubernetes.io/openstack-internal-load-balancer": String(internal),
      [`${PREFIX}proxy-protocol`]: String(proxied),
      [`${PREFIX}lb-method`]: tuned ? "LEAST_CONNECTIONS" : "ROUND_ROBIN",
      [`${PREFIX}x-forwarded-for`]: String(http && !proxied),
    }),
    reservedAddress(name) {
      if (!reserved.has(name)) reserved.set(name, reserve().floating_ip_address);
      return reserved.get(name);
    },

    view: () => viewOf(fake.state, router()),

    troubles: {
      "a balancer fails": () => fake.failNextBalancer(),
      "tokens are revoked": () => fake.revokeTokens(),
      "a cell goes down": (server) => fake.setCellDown(server.id),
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
    /** What only the cloud's operator can do: bring cells back, and fail over a balancer that still serves. */
    repair(servers) {
      for (const { id } of servers) fake.setCellDown(id, false);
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
