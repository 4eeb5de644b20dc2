import { connectHetzner } from "@mooring/hetzner";
import { startFakeHetzner } from "@mooring/hetzner/testing";

const PREFIX = "load-balancer.hetzner.cloud/";
const CODES = { 404: "not_found", 429: "rate_limit_exceeded", 500: "server_error", 503: "unavailable" };
const errorBody = (status, message) => ({ error: { code: CODES[status], message, details: {} } });

/** Hetzner, in the words that the simulation uses for any cloud. */
export async function openHetzner(random) {
  const fake = await startFakeHetzner({
    actionMs: random.pick([0, 2_000, 7_000]),
    busy: random.pick([undefined, "queue"]),
  });
  const env = { ...fake.env, ...(random.chance(0.5) && { HCLOUD_LOAD_BALANCERS_LOCATION: "fsn1" }) };
  const isAlwaysPrivate = random.chance(0.7);
  const network = () => fake.state.networks.get(fake.network.id);
  const balancers = () => fake.state.loadBalancers;

  return {
    fake,
    connect: (options) => connectHetzner({ ...options, env }),
    errorBody,
    secretIn: () => env.HCLOUD_TOKEN,
    denyServers({ path }) {
      if (path.includes("/servers/")) return { status: 404, body: errorBody(404, "server not found") };
      const body = { servers: [], meta: { pagination: { next_page: null } } };
      return path.endsWith("/servers") ? { status: 200, body } : undefined;
    },
    addServer(name) {
      const server = fake.addServer({ name });
      return { ...server, backend: server.id };
    },
    enforcesSourceRanges: false,
    // A server can be a target only once, so it must leave for a moment to move to its other address.
    movesBackends: (versions) =>
      !isAlwaysPrivate && new Set(versions.map(({ internal }) => internal)).size > 1,
    annotationsFor: ({ internal, proxied, tuned, http }) => ({
      [`${PREFIX}disable-public-network`]: String(internal),
      [`${PREFIX}use-private-ip`]: String(internal || isAlwaysPrivate),
      [`${PREFIX}uses-proxyprotocol`]: String(proxied),
      [`${PREFIX}algorithm-type`]: tuned ? "least_connections" : "round_robin",
      [`${PREFIX}protocol`]: http ? "https" : "tcp",
      [`${PREFIX}certificate-type`]: http ? "managed" : "",
      [`${PREFIX}http-managed-certificate-domains`]: http ? `${tuned ? "www" : "shop"}.example.com` : "",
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
        ports: balancer.services.map((service) => ({
          port: service.listen_port,
          record: service,
          sourceRanges: [],
          backends: balancer.targets.map(({ server }) => server.id),
        })),
      })),
      extras: [...fake.state.certificates.values()].map((record) => ({
        kind: "certificate",
        uid: record.labels["hcloud-ccm/service-uid"],
        record,
      })),
      reserved: [],
    }),

    troubles: {
      "an action fails": () => fake.failNextAction(),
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
    repair() {},
  };
}
