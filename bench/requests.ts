import { createControllers } from "@mooring/controllers";
import { createFakeCluster } from "@mooring/controllers/testing";
import { buildNode, buildService, createManualClock } from "@mooring/core/testing";
import { connectHetzner } from "@mooring/hetzner";
import { startFakeHetzner } from "@mooring/hetzner/testing";
import { connectOpenStack } from "@mooring/openstack";
import { startFakeOpenStack } from "@mooring/openstack/testing";
import { inProcess } from "../test/support/in-process.ts";
import { CLOUDS, startProject } from "../test/support/server-clouds.ts";
import { podRange, table } from "./report.ts";

const [MINUTE, HOUR] = [60_000, 3_600_000];

/** A provider on a fake with `size` servers, on a manual clock. The fake counts the requests. */
export async function stage(kind: "hetzner" | "openstack", size: number, loadBalancer = {}, latencyMs = 0) {
  const clock = createManualClock();
  const fake = await (kind === "hetzner"
    ? startFakeHetzner({ clock })
    : startFakeOpenStack({ clock, maxRoutes: 10_000 }));
  const delayed = ({ signal }, answer) => clock.sleep(latencyMs, signal).then(answer);
  const dispatcher = inProcess(fake, latencyMs > 0 ? delayed : undefined);
  const options = { clock, dispatcher, clusterID: "bench", clusterCIDRs: ["10.128.0.0/9"] };
  const {
    OS_AUTH_URL: url,
    OS_USERNAME: username,
    OS_PASSWORD: password,
    OS_PROJECT_NAME: projectName,
  } = fake.env;
  const connect = () =>
    kind === "hetzner"
      ? connectHetzner({ ...options, env: { ...fake.env, HCLOUD_LOAD_BALANCERS_TYPE: "lb31" } })
      : connectOpenStack({
          ...options,
          env: {},
          config: {
            auth: { url, username, password, projectName },
            routes: { routerID: fake.ids.router },
            loadBalancer,
          },
        });
  let added = 0;
  const addNode = () =>
    buildNode({ ...fake.addServer({ name: `node-${added}` }), podCIDRs: [podRange(added++)] });
  const nodes = Array.from({ length: size }, addNode);

  /** The cost of `work` on a provider that has just connected, and so has nothing cached. */
  async function cost(work) {
    const cloud = await connect();
    fake.requests.length = 0;
    await clock.finish(work(cloud), 2 * HOUR);
    return count(fake);
  }

  /** Runs all controllers on these Nodes and Services until they have settled. */
  async function runControllers(services: number, annotations = {}) {
    const cluster = createFakeCluster({ clock });
    for (const node of nodes) cluster.create(node);
    for (let i = 0; i < services; i++) cluster.create(buildService({ name: `service-${i}`, annotations }));
    const stop = await startOn(cluster);
    await clock.advance(10 * MINUTE);
    return { cluster, stop };
  }

  /** Gives the function that stops the controllers. */
  async function startOn(cluster) {
    const stopped = new AbortController();
    const cloud = await clock.finish(connect());
    const running = createControllers({ cloud, kubernetes: cluster.connect(), clock }).run(stopped.signal);
    return () => {
      stopped.abort();
      return clock.finish(running);
    };
  }
  return { fake, clock, nodes, addNode, cost, runControllers, startOn };
}

function count({ requests }) {
  const writes = requests.filter(
    ({ method, path }) => method !== "GET" && !path.endsWith("/auth/tokens"),
  ).length;
  return writes > 0 ? String(requests.length) : `${requests.length}, no writes`;
}

async function idleHour(kind, size, services, before = (_cluster) => {}) {
  const { fake, clock, runControllers } = await stage(kind, size);
  const { cluster, stop } = await runControllers(services);
  fake.requests.length = 0;
  before(cluster);
  await clock.advance(HOUR);
  const cost = count(fake);
  await stop();
  await fake.close();
  return cost;
}

async function hetznerRows() {
  const { fake, nodes, addNode, cost } = await stage("hetzner", 25);
  const service = buildService({ ports: [80, 443] });
  const ensure = (cloud) => cloud.loadBalancer.ensure(service, nodes);
  const rows = [
    ["Hetzner: create a two-port balancer for 25 Nodes", "60", "6", await cost(ensure)],
    ["Hetzner: ensure, nothing changed", "6, with 2 writes", "1", await cost(ensure)],
  ];
  nodes.push(addNode());
  const afterLookup = async (cloud) => {
    // The node controller has just listed the servers, for all balancers.
    await cloud.instances.lookupAll(nodes);
    fake.requests.length = 0;
    await ensure(cloud);
  };
  rows.push(["Hetzner: one Node added, per balancer", "7", "3", await cost(afterLookup)]);
  await fake.close();
  const idle = await idleHour("hetzner", 100, 20, (cluster) => cluster.setReady("node-0", false));
  return [
    ...rows,
    ["Hetzner: an idle hour, 100 Nodes (one not Ready), 20 Services", "about 740", "150", idle],
  ];
}

async function unchangedEnsure(size: number, ports: number) {
  const { fake, nodes, cost } = await stage("openstack", size, {
    createMonitor: true,
    manageSecurityGroups: true,
  });
  const service = buildService({ ports: Array.from({ length: ports }, (_, i) => 80 + i) });
  await cost((cloud) => cloud.loadBalancer.ensure(service, nodes));
  return cost((cloud) => cloud.loadBalancer.ensure(service, nodes)).finally(fake.close);
}

async function once(kind, size, work) {
  const { fake, nodes, cost } = await stage(kind, size);
  return cost((cloud) => work(cloud, nodes)).finally(fake.close);
}

/** A pool of 50 servers whose builds take a minute. */
async function serverRows(name: keyof typeof CLOUDS) {
  const { fake, clock, connect, specOf } = await startProject(CLOUDS[name]);
  async function ensureAll() {
    const { servers } = await connect();
    fake.requests.length = 0;
    const specs = Array.from({ length: 50 }, (_, i) => specOf({ name: `worker-${i}` }));
    await clock.finish(Promise.all(specs.map((spec) => servers.ensure(spec))));
    return count(fake);
  }
  const rows = [
    [`${name}: make 50 servers together, in a minute`, "n/a", "75", await ensureAll()],
    [`${name}: ensure 50 servers, nothing changed`, "n/a", "one list", await ensureAll()],
  ];
  await fake.close();
  return rows;
}

/** The cost of each step for 20 Nodes and 100 one-port Services, when every request takes 100 ms. */
async function hundredServices(kind, loadBalancer = {}) {
  const { fake, clock, addNode, runControllers, startOn } = await stage(kind, 20, loadBalancer, 100);
  let { cluster, stop } = await runControllers(100);
  const costs = [count(fake)];
  async function measure(ms: number, action = async () => {}) {
    fake.requests.length = 0;
    await action();
    await clock.advance(ms);
    return fake.requests.length;
  }
  costs.push(String(Math.max(await measure(HOUR), await measure(HOUR))));
  const restart = async () => {
    await stop();
    stop = await startOn(cluster);
  };
  costs.push(String(await measure(2 * MINUTE, restart)));
  costs.push(String(await measure(2 * MINUTE, async () => void cluster.create(addNode()))));
  await stop();
  await fake.close();
  return costs;
}

export async function benchServices(): Promise<string> {
  const monitors = { createMonitor: true };
  const columns = [
    await hundredServices("hetzner"),
    await hundredServices("openstack", monitors),
    await hundredServices("openstack", { ...monitors, manageSecurityGroups: true }),
  ];
  const rows = [
    ["Start, and create all balancers", "", ""],
    ["An idle hour, the dearer of two", "60", "250"],
    ["Restart, nothing changed", "20", "130"],
    ["One more Node", "130", "330"],
  ];
  return table(
    ["Step", "Hetzner", "Target", "OpenStack", "Target", "OpenStack with managed groups"],
    rows.map(([step, ofHetzner, ofOpenStack], row) => {
      const [hetzner, openstack, withGroups] = columns.map((costs) => costs[row]);
      return [step, hetzner, ofHetzner, openstack, ofOpenStack, withGroups];
    }),
  );
}

export async function benchRequests(): Promise<string> {
  const lookUp = (cloud, nodes) => cloud.instances.lookupAll(nodes);
  return table(
    ["Work, after connecting", "Go, counted from its source", "Target", "Mooring"],
    [
      ...(await hetznerRows()),
      ["Hetzner: look up 1,000 Nodes", "20", "21", await once("hetzner", 1_000, lookUp)],
      ["OpenStack: look up 1,000 Nodes", "3,000", "4", await once("openstack", 1_000, lookUp)],
      [
        "OpenStack: ensure, nothing changed, 50 Nodes, monitors and groups on",
        "62",
        "9",
        await unchangedEnsure(50, 2),
      ],
      ["The same with 500 Nodes", "512", "9", await unchangedEnsure(500, 2)],
      ["The same with 10 ports", "86", "9", await unchangedEnsure(50, 10)],
      [
        "OpenStack: route 200 new Nodes",
        "602",
        "212",
        await once("openstack", 200, (cloud, nodes) => cloud.routes.sync(nodes)),
      ],
      [
        "OpenStack: an idle hour, 1,000 Nodes, no Services",
        "about 36,700",
        "100",
        await idleHour("openstack", 1_000, 0),
      ],
      ...(await serverRows("Hetzner")),
      ...(await serverRows("OpenStack")),
    ],
  );
}
