import { connectOpenStack } from "@mooring/openstack";
import { startFakeOpenStack } from "@mooring/openstack/testing";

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

  /** As someone with the `openstack` command would. A balancer that is pending refuses it. */
  function send(method, path, body?) {
    const ask = (request) =>
      fake.answer({ query: new URLSearchParams("cascade=true"), headers: {}, ...request });
    const identity = {
      methods: ["password"],
      password: { user: { id: ids.user, password: env.OS_PASSWORD } },
    };
    const auth = { identity, scope: { project: { id: ids.project } } };
    const login = ask({
      method: "POST",
      path: `${new URL(env.OS_AUTH_URL).pathname}/auth/tokens`,
      body: { auth },
    });
    const { url } = login.body.token.catalog.find(({ type }) => type === "load-balancer").endpoints[0];
    const headers = { "x-auth-token": new Headers(login.headers).get("x-subject-token") };
    return ask({ method, path: `${new URL(url).pathname}/v2.0/lbaas${path}`, headers, body });
  }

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
    annotationsFor: ({ internal, proxied, tuned }) => ({
      "service.beta.kubernetes.io/openstack-internal-load-balancer": String(internal),
      [`${PREFIX}proxy-protocol`]: String(proxied),
      [`${PREFIX}lb-method`]: tuned ? "LEAST_CONNECTIONS" : "ROUND_ROBIN",
    }),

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

function viewOf(state, router) {
  const all = (records) => [...records.values()];
  const [ports, floatingIPs] = [all(state.ports), all(state.floatingIPs)];
  const isLive = ({ provisioning_status }) => provisioning_status !== "PENDING_DELETE";
  const uidIn = (text) => /mooring:\S+:([^:\s]+)/.exec(text)?.[1];
  const passes = ({ destination, nexthop }) =>
    ports
      .find(({ fixed_ips }) => fixed_ips[0]?.ip_address === nexthop)
      ?.allowed_address_pairs.some(({ ip_address }) => ip_address === destination);

  function portOf(listener) {
    const pool = all(state.pools)
      .filter(isLive)
      .find(({ id }) => id === listener.default_pool_id);
    const members = pool?.members.map(({ id }) => state.members.get(id)) ?? [];
    return {
      port: listener.protocol_port,
      record: [listener, pool, members],
      sourceRanges: listener.allowed_cidrs?.filter((cidr) => cidr !== "0.0.0.0/0") ?? [],
      pool: pool?.id,
      backends: members.filter(isLive).map(({ address }) => address),
    };
  }
  function balancerOf(balancer) {
    const floatingIP = floatingIPs.find(({ port_id }) => port_id === balancer.vip_port_id);
    return {
      id: balancer.id,
      uid: uidIn(balancer.tags.join(" ")),
      record: [balancer, floatingIP],
      address: floatingIP?.floating_ip_address ?? balancer.vip_address,
      isPublic: floatingIP !== undefined,
      isBroken: balancer.provisioning_status === "ERROR",
      ports: balancer.listeners
        .map(({ id }) => state.listeners.get(id))
        .filter(isLive)
        .map(portOf),
    };
  }
  const extra = (kind) => (record) => ({ kind, uid: uidIn(record.description), record });
  return {
    routes: router.routes.map((route) => ({
      cidr: route.destination,
      hop: route.nexthop,
      works: passes(route),
    })),
    balancers: all(state.loadBalancers).filter(isLive).map(balancerOf),
    extras: [
      ...floatingIPs.map(extra("floating IP")),
      ...all(state.securityGroups).map(extra("security group")),
      ...all(state.pools)
        .filter(({ listeners }) => listeners.length === 0)
        .map((record) => ({ kind: "pool without a listener", uid: "nobody", record })),
    ].filter(({ uid }) => uid),
  };
}
