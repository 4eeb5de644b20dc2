import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { kinds } from "@mooring/controllers";
import { buildService } from "@mooring/core/testing";
import { startFakeOpenStack } from "@mooring/openstack/testing";
import { MOORING, startBench } from "./programs.ts";
import { megabytes, seconds, table } from "./report.ts";
import { stage } from "./requests.ts";

const SELECTOR = "loadbalancer.openstack.org/node-selector";

/** Each Service selects 25 Nodes. With every Node in every pool, the members alone would grow a hundredfold. */
async function converge(nodes: number, services: number) {
  const [fake, bench] = await Promise.all([startFakeOpenStack({ maxRoutes: nodes }), startBench()]);
  try {
    const external = fake.addNetwork({ name: "wide", subnets: ["198.18.0.0/16"], external: true });
    fake.state.routers.get(fake.ids.router).external_gateway_info.network_id = external.id;
    await Promise.all(
      Array.from({ length: nodes }, (_, i) => bench.addNode(fake.addServer({ name: `node-${i}` }), i)),
    );
    for (let i = 0; i < services; i++)
      await bench.addService(`service-${i}`, { [SELECTOR]: `bench/group=${i % (nodes / 500)}` });
    const { OS_AUTH_URL, OS_USERNAME, OS_PASSWORD } = fake.env;
    const cloudConf = `[Global]\nauth-url=${OS_AUTH_URL}\nusername=${OS_USERNAME}\npassword=${OS_PASSWORD}\ntenant-id=${fake.ids.project}
[Route]\nrouter-id=${fake.ids.router}\n[LoadBalancer]\nfloating-network-id=${external.id}\n`;

    const start = performance.now();
    const program = bench.start(MOORING, cloudConf);
    // The fake is asked first, because listing 5,000 Nodes would slow down what is being measured.
    const hasPairs = () =>
      [...fake.state.ports.values()].filter((port) => port.allowed_address_pairs?.length).length === nodes;
    await program.until(
      () =>
        fake.state.floatingIPs.size === services && fake.state.members.size === services * 50 && hasPairs(),
    );
    await program.until(async () => (await bench.haveAddresses()) && bench.areRouted(), {
      everyMs: nodes / 2,
    });
    return [
      `${nodes.toLocaleString("en")} Nodes, ${services} Services`,
      seconds(performance.now() - start),
      fake.requests.length,
      megabytes(program.peakBytes()),
    ];
  } finally {
    await Promise.all([bench.close(), fake.close()]);
  }
}

export async function benchScale(): Promise<string> {
  return table(
    ["Cluster", "Time to converge", "Cloud requests", "Peak memory"],
    [await converge(500, 50), await converge(5_000, 500)],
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
