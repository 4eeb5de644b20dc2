import { webService } from "../../../../test/openstack/balancer-harness.ts";
import { inProcess } from "../../../../test/support/in-process.ts";
import { setUp } from "../setup.ts";

export const TLS = "default-tls-container-ref";
export const LOCAL = { externalTrafficPolicy: "Local", healthCheckNodePort: 31999 };
export const OFFICE = ["198.51.100.0/24"];

/** A balancer that serves port 80 from two Nodes, one of which is in doubt. */
export async function serving({
  before = () => ({}),
  loadBalancer = {},
  fake: fakeOptions = {},
  ...options
} = {}) {
  const world = await setUp({
    fake: { services: ["compute", "network", "load-balancer", "key-manager"], ...fakeOptions },
    config: { loadBalancer: { createMonitor: true, ...loadBalancer } },
  });
  const { fake, all, nodes } = world;
  const service = webService({ annotations: before(fake), ...options });
  const { status, annotations } = await world.balancers.ensure(service, nodes);
  fake.setCellDown(world.servers[0].id);
  fake.advance(60_000);
  fake.requests.length = 0;

  /** What clients get on each open port. */
  const ports = () =>
    all("listeners")
      .filter(({ admin_state_up }) => admin_state_up)
      .map(({ protocol_port, protocol, default_pool_id, ...listener }) => {
        const pool = fake.state.pools.get(default_pool_id);
        return {
          port: protocol_port,
          protocols: `${protocol} to ${pool?.protocol}`,
          certificate: listener.default_tls_container_ref,
          headers: listener.insert_headers,
          ranges: listener.allowed_cidrs,
          monitor: fake.state.healthMonitors.get(pool?.healthmonitor_id)?.type,
          members: pool?.members.map(({ id }) => fake.state.members.get(id).address).sort() ?? [],
        };
      });
  const parts = () => ["listeners", "pools", "members", "healthMonitors"].map((kind) => all(kind).length);

  /** A provider for which the cloud refuses the requests that `isRefused` picks. */
  async function refusing(isRefused) {
    const dispatcher = inProcess(fake, (request, answer) => {
      const body = request.path.includes("/lbaas/")
        ? { faultcode: "Client", faultstring: "Not this." }
        : { NeutronError: { type: "BadRequest", message: "Not this." } };
      return request.method !== "GET" && isRefused(request) ? { status: 400, body } : answer();
    });
    return (await world.connect({ dispatcher })).loadBalancer;
  }

  /** Restarts after every write, and gives the number of writes after which no port had both members. */
  async function ensureWithCrashes(wanted, stopsWhen = () => false) {
    let darkSteps = 0;
    for (let calls = 0; calls < 40; calls++) {
      const { done } = await (await world.connect()).loadBalancer.ensure(wanted, nodes, { wait: false });
      fake.advance(60_000);
      if (!ports().some(({ members }) => members.length === 2)) darkSteps += 1;
      if (done || stopsWhen()) return darkSteps;
    }
    throw new Error("The work never ends.");
  }

  const published = (wanted) => ({
    ...wanted,
    metadata: { ...wanted.metadata, annotations: { ...wanted.metadata.annotations, ...annotations } },
    status: { loadBalancer: status },
  });
  const deletions = () => world.writes().filter(({ method }) => method === "DELETE");
  return { ...world, service, status, ports, parts, refusing, ensureWithCrashes, published, deletions };
}

export const withTLS = (fake) => ({ [TLS]: fake.addSecret() });
export const otherSubnet = (fake) =>
  fake.addNetwork({ name: "other", subnets: ["192.0.2.0/24"] }).subnetIDs[0];
export const inError = (kind) => (w) => {
  w.all(kind)[0].provisioning_status = "ERROR";
  return w.service;
};
