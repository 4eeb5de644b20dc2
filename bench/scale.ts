import { randomUUID } from "node:crypto";
import { join } from "node:path";
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { kinds } from "@mooring/controllers";
import { buildService } from "@mooring/core/testing";
import { startFakeOpenStack } from "@mooring/openstack/testing";
import { ROOT } from "../test/support/processes.ts";
import { MOORING, startBench } from "./programs.ts";
import { megabytes, seconds, table } from "./report.ts";
import { stage } from "./requests.ts";

const SELECTOR = "loadbalancer.openstack.org/node-selector";
const TOPOLOGY = {
  "node.kubernetes.io/instance-type": "m1.small",
  "beta.kubernetes.io/instance-type": "m1.small",
  "topology.kubernetes.io/zone": "az-a",
  "failure-domain.beta.kubernetes.io/zone": "az-a",
  "topology.kubernetes.io/region": "RegionOne",
  "failure-domain.beta.kubernetes.io/region": "RegionOne",
};

const EMBEDDER = join(ROOT, "bench/probes/embed.mjs");
/** The sizes that Node 20 chooses by itself in a container with a limit of 512 MiB. */
const CONTAINER_HEAP = ["--max-old-space-size=256", "--max-semi-space-size=1"];

type Bench = Awaited<ReturnType<typeof startBench>>;

/** Each Service selects 25 Nodes. With every Node in every pool, the members alone would grow a hundredfold. */
async function populate(bench: Bench, servers: readonly { name: string }[], services: number) {
  await Promise.all(servers.map((server, i) => bench.addNode(server, i)));
  for (let i = 0; i < services; i++)
    await bench.addService(`service-${i}`, { [SELECTOR]: `bench/group=${i % (servers.length / 500)}` });
}

function ownCpuMs(): number {
  const { user, system } = process.cpuUsage();
  return (user + system) / 1_000;
}

async function converge(command: string[], nodes: number, services: number) {
  const [fake, bench] = await Promise.all([startFakeOpenStack({ maxRoutes: nodes }), startBench()]);
  try {
    const external = fake.addNetwork({ name: "wide", subnets: ["198.18.0.0/16"], external: true });
    fake.state.routers.get(fake.ids.router).external_gateway_info.network_id = external.id;
    const servers = Array.from({ length: nodes }, (_, i) => fake.addServer({ name: `node-${i}` }));
    await populate(bench, servers, services);
    const { OS_AUTH_URL, OS_USERNAME, OS_PASSWORD } = fake.env;
    const cloudConf = `[Global]\nauth-url=${OS_AUTH_URL}\nusername=${OS_USERNAME}\npassword=${OS_PASSWORD}\ntenant-id=${fake.ids.project}
[Route]\nrouter-id=${fake.ids.router}\n[LoadBalancer]\nfloating-network-id=${external.id}\n`;

    const before = { ms: performance.now(), kubernetes: bench.cpuMs(), fake: ownCpuMs() };
    const program = bench.start(command, cloudConf);
    // Listing 5,000 Nodes would slow down what is being measured, so the fake and the last Node are asked first.
    const hasPairs = () =>
      [...fake.state.ports.values()].filter((port) => port.allowed_address_pairs?.length).length === nodes;
    await program.until(
      () =>
        fake.state.floatingIPs.size === services && fake.state.members.size === services * 50 && hasPairs(),
    );
    const last = servers
      .map(({ name }) => name)
      .sort()
      .at(-1);
    await program.until(async () => {
      const { spec, status } = await bench.api("GET", `/nodes/${last}`);
      return spec.providerID && status.conditions.length > 1;
    });
    await program.until(async () => (await bench.haveAddresses()) && bench.areRouted(), { everyMs: 1_000 });
    return {
      time: seconds(performance.now() - before.ms),
      cpu: seconds(program.cpuMs()),
      kubernetesCpu: seconds(bench.cpuMs() - before.kubernetes),
      fakeCpu: seconds(ownCpuMs() - before.fake),
      requests: fake.requests.length.toLocaleString("en"),
      peak: megabytes(program.peakBytes()),
    };
  } finally {
    await Promise.all([bench.close(), fake.close()]);
  }
}

/** The patches that a controller has to send for the same result, with no cloud, no watch and no Event. */
async function writeBare(nodes: number, services: number) {
  const bench = await startBench();
  try {
    const servers = Array.from({ length: nodes }, (_, i) => ({ name: `node-${i}` }));
    await populate(bench, servers, services);
    const patch = (path: string, body: object) => bench.api("PATCH", path, body);
    async function writeNode({ name }: { name: string }) {
      const [path, providerID] = [`/nodes/${name}`, `openstack:///${randomUUID()}`];
      const mark = JSON.stringify({ providerID, scopes: ["0123456789abcdef"] });
      await patch(`${path}/status`, { status: { addresses: [{ type: "InternalIP", address: "10.0.0.5" }] } });
      const { status } = await patch(path, {
        metadata: { labels: TOPOLOGY, annotations: { "mooring.server-seen": mark } },
        spec: { providerID, taints: [] },
      });
      const routed = { type: "NetworkUnavailable", status: "False", reason: "RouteCreated" };
      await patch(`${path}/status`, { status: { conditions: [...status.conditions, routed] } });
    }
    async function writeService(i: number) {
      const path = `/namespaces/default/services/service-${i}`;
      await patch(path, { metadata: { finalizers: ["service.kubernetes.io/load-balancer-cleanup"] } });
      await patch(path, {
        metadata: { annotations: { "loadbalancer.openstack.org/load-balancer-id": randomUUID() } },
      });
      await patch(`${path}/status`, { status: { loadBalancer: { ingress: [{ ip: "198.18.0.5" }] } } });
    }

    const start = performance.now();
    await Promise.all([
      ...servers.map(writeNode),
      ...Array.from({ length: services }, (_, i) => writeService(i)),
    ]);
    return seconds(performance.now() - start);
  } finally {
    await bench.close();
  }
}

async function measure(nodes: number, services: number) {
  async function embedded(...nodeFlags: string[]) {
    const { peak, cpu } = await converge([process.execPath, ...nodeFlags, EMBEDDER], nodes, services);
    return `${peak}, ${cpu}`;
  }
  const run = await converge(MOORING, nodes, services);
  return {
    "Time to converge": run.time,
    "CPU time of `mooring run`": run.cpu,
    "CPU time of the API server and etcd": run.kubernetesCpu,
    "CPU time of the fake OpenStack": run.fakeCpu,
    "Cloud requests": run.requests,
    "Peak memory": run.peak,
    "Time of the bare patches alone": await writeBare(nodes, services),
    "Embedded, with no limit: peak memory, CPU time": await embedded(),
    "Embedded, with the heap of a 512 MiB container: the same": await embedded(...CONTAINER_HEAP),
  };
}

export async function benchScale(): Promise<string> {
  const [header, columns] = [[""], []];
  for (const nodes of [500, 5_000]) {
    const services = nodes / 10;
    header.push(`${nodes.toLocaleString("en")} Nodes, ${services} Services`);
    columns.push(await measure(nodes, services));
  }
  return table(
    header,
    Object.keys(columns[0]).map((figure) => [figure, ...columns.map((column) => column[figure])]),
  );
}

/** Every two minutes, ten Nodes and one Service are replaced. */
export async function benchChurn(): Promise<string> {
  setFlagsFromString("--expose-gc");
  const collect = runInNewContext("gc");
  const { fake, clock, nodes, addNode, runControllers } = await stage("openstack", 5_000);
  const annotations = { [SELECTOR]: "edge" };
  for (const node of nodes.slice(-25)) node.metadata.labels = { edge: "yes" };
  const { cluster, stop } = await runControllers(10, annotations);
  const heaps = [];
  for (let round = 0; round <= 30; round++) {
    if (round % 5 === 0) {
      // The doubles share this heap, and their logs would pass for growth.
      cluster.expireWatches();
      await clock.advance(5_000);
      for (const { metadata } of cluster.events)
        cluster.delete(kinds.Event, `${metadata.namespace}/${metadata.name}`);
      for (const { requests } of [fake, cluster]) requests.length = 0;
      collect();
      heaps.push(megabytes(process.memoryUsage().heapUsed));
    }
    for (const { metadata, spec } of nodes.splice(0, 10)) {
      fake.removeServer(spec.providerID.split("/").at(-1));
      cluster.delete(kinds.Node, metadata.name);
      cluster.create(addNode());
    }
    cluster.delete(kinds.Service, `default/service-${round}`);
    cluster.create(buildService({ name: `service-${round + 10}`, annotations }));
    await clock.advance(120_000);
  }
  const routes = fake.state.routers.get(fake.ids.router).routes.length;
  if (routes !== 5_000 || fake.state.loadBalancers.size !== 10)
    throw new Error("The controllers did not keep up");
  await stop();
  await fake.close();
  return table(["Minute", ...heaps.map((_, i) => String(i * 10))], [["Live heap", ...heaps]]);
}
