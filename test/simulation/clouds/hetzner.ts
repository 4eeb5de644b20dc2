import { connectHetzner } from "@mooring/hetzner";
import { startFakeHetzner } from "@mooring/hetzner/testing";
import { prefixed } from "../../support/objects.ts";

const PREFIX = "load-balancer.hetzner.cloud/";
const CODES = { 404: "not_found", 429: "rate_limit_exceeded", 500: "server_error", 503: "unavailable" };
const errorBody = (status, message) => ({ error: { code: CODES[status], message, details: {} } });

const UNISSUABLE = "no-dns.example.com";
const MISTAKES = {
  "a typo": { "health-check-retries": "three" },
  "a broken node selector": { "node-selector": "pool in (" },
  "a missing certificate": {
    protocol: "https",
    "certificate-type": "uploaded",
    "http-certificates": "missing",
  },
  "an unusable certificate": {
    protocol: "https",
    "certificate-type": "managed",
    "http-managed-certificate-domains": UNISSUABLE,
  },
};
const MOST_PORTS = 5;
/** A quarter of the hourly budget. */
const LOW_BUDGET = 900;

const CONSOLE_EDITS = [
  (balancer) => Object.assign(balancer.algorithm, { type: "least_connections" }),
  (balancer) => Object.assign(balancer.services[0], { proxyprotocol: true }),
  (balancer) => Object.assign(balancer.services[0].health_check, { interval: 30, retries: 5 }),
  (balancer) => Object.assign(balancer.public_net.ipv4, { dns_ptr: "www.example.com" }),
];

/** Hetzner, in the words that the simulation uses for any cloud. */
export async function openHetzner(random) {
  const workMs = random.pick([0, 2_000, 7_000]);
  const fake = await startFakeHetzner({
    actionMs: workMs,
    attachmentLagMs: random.pick([0, 0, 3_000]),
    busy: random.pick([undefined, "queue"]),
  });
  const env = { ...fake.env, ...(random.chance(0.5) && { HCLOUD_LOAD_BALANCERS_LOCATION: "fsn1" }) };
  const isAlwaysPrivate = random.chance(0.7);
  const network = () => fake.state.networks.get(fake.network.id);
  const balancers = () => fake.state.loadBalancers;
  let failuresStaged = 0;

  return {
    fake,
    workMs,
    mostRoutes: 100,
    mostUsers: 1,
    connect: (options) => connectHetzner({ ...options, env }),
    errorBody,
    secretIn: () => env.HCLOUD_TOKEN,
    denyServers({ path }) {
      if (path.includes("/servers/")) return { status: 404, body: errorBody(404, "server not found") };
      const body = { servers: [], meta: { pagination: { next_page: null } } };
      return path.endsWith("/servers") ? { status: 200, body } : undefined;
    },
    isAboutBalancers: ({ path }) => /\/(load_balancer|certificates)/.test(path),
    showsLowBudget: ({ headers }) => Number(headers?.["RateLimit-Remaining"]) <= LOW_BUDGET,
    isAiling: () => false,
    willFail: ({ path }) => failuresStaged > 0 && path.includes("/actions/") && failuresStaged-- > 0,
    beforeWrite({ body }) {
      if (body?.domain_names?.includes(UNISSUABLE)) fake.failNextAction({ command: "create_certificate" });
    },
    addServer(name, privateIP) {
      const server = fake.addServer({ name, privateIP });
      return { ...server, backend: server.id };
    },
    isInUse: (address, machines) =>
      machines.some((machine) => machine.isAlive && machine.address === address) ||
      [...balancers().values()].some(({ private_net }) => private_net[0]?.ip === address),
    /** Hetzner's credentials reach every location, so what they cannot see is another project. */
    async openRegion() {
      const other = await startFakeHetzner();
      let id = 900_000;
      return {
        fake: other,
        name: "ash",
        connect: (options) => connectHetzner({ ...options, env: other.env }),
        addServer: (name, privateIP) =>
          other.addServer({ name, privateIP, id: ++id, location: "ash", ipv4: null, ipv6: null }),
      };
    },
    mistakes: Object.keys(MISTAKES),
    refuses: ({ mistake, ports, sourceRanges }) =>
      mistake !== undefined || ports.length > MOST_PORTS || sourceRanges.length > 0,
    exhaustQuotas() {},
    rebuildsPorts: () => false,
    enforcesSourceRanges: false,
    // A server can be a target only once, so it must leave for a moment to move to its other address.
    movesBackends: (versions) =>
      !isAlwaysPrivate && new Set(versions.map(({ internal }) => internal)).size > 1,
    annotationsFor: ({ internal, proxied, tuned, http, mistake }) => ({
      [`${PREFIX}disable-public-network`]: String(internal),
      [`${PREFIX}use-private-ip`]: String(internal || isAlwaysPrivate),
      [`${PREFIX}uses-proxyprotocol`]: String(proxied),
      [`${PREFIX}algorithm-type`]: tuned ? "least_connections" : "round_robin",
      [`${PREFIX}protocol`]: http ? "https" : "tcp",
      [`${PREFIX}certificate-type`]: http ? "managed" : "",
      [`${PREFIX}http-managed-certificate-domains`]: http ? `${tuned ? "www" : "shop"}.example.com` : "",
      ...prefixed(PREFIX, MISTAKES[mistake] ?? {}),
    }),
    reservedAddress: () => "",

    view: () => ({
      routes: network().routes.map(({ destination, gateway }) => ({
        cidr: destination,
        hop: gateway,
        works: true,
      })),
      balancers: [...balancers().values()].map((balancer) => ({
        id: balancer.id,
        uid: balancer.labels["hcloud-ccm/service-uid"],
        record: balancer,
        address: balancer.public_net.enabled ? balancer.public_net.ipv4.ip : balancer.private_net[0]?.ip,
        isPublic: balancer.public_net.enabled,
        // If its creation fails, the cloud takes it away again.
        isBroken: balancer.public_net.ipv4.ip === null,
        isMarked: "mooring.cluster" in balancer.labels,
        users: 1,
        settings: () => settingsOf(balancer),
        ports: balancer.services.map((service) => ({
          port: service.listen_port,
          record: service,
          isComplete: true,
          sourceRanges: [],
          proxied: service.proxyprotocol,
          tuned: balancer.algorithm.type === "least_connections",
          backends: balancer.targets.map(({ server }) => server.id),
        })),
      })),
      extras: [...fake.state.certificates.values()].map((record) => ({
        kind: "certificate",
        uid: record.labels["hcloud-ccm/service-uid"],
        record,
      })),
      reserved: [],
      routeMarks: Object.values(network().labels),
    }),

    troubles: {
      "an action fails"() {
        failuresStaged += 1;
        fake.failNextAction();
      },
      "the budget runs low": () => fake.spendBudget(3_000),
    },
    addRoute: (destination, gateway) => network().routes.push({ destination, gateway }),
    removeRoute(cidr) {
      network().routes = network().routes.filter(({ destination }) => destination !== cidr);
    },
    removeBalancer: ({ id }) => balancers().delete(id),
    removeBackend: ({ record }) => record.targets.pop(),
    addPort({ record }, port) {
      const health_check = { protocol: "tcp", port, interval: 15, timeout: 10, retries: 3 };
      record.services.push({
        protocol: "tcp",
        listen_port: port,
        destination_port: port,
        proxyprotocol: false,
        health_check,
      });
    },
    lowerBudget: () => fake.spendBudget(2_850),
    misspellable: [],
    editAtConsole: ({ record }) => random.pick(CONSOLE_EDITS)(record),
    /** Leaves what the Go controller would have made. */
    eraseMarks(clusterID) {
      for (const { labels } of [...balancers().values(), ...fake.state.certificates.values()]) {
        if (labels["mooring.cluster"] !== clusterID) continue;
        for (const key of Object.keys(labels)) if (key.startsWith("mooring")) delete labels[key];
      }
    },
    goAnnotations: () => ({}),
    repair() {},
  };
}

/** All but its marks and its targets. Its name is a mark too, since it is made from the Service's UID. */
function settingsOf({ id, load_balancer_type, algorithm, public_net, private_net, services, protection }) {
  return JSON.stringify([
    id,
    load_balancer_type.name,
    algorithm,
    public_net,
    private_net,
    services,
    protection,
  ]);
}
