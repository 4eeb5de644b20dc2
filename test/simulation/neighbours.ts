import { createControllers } from "@mooring/controllers";
import { buildNode } from "@mooring/core/testing";
import { inProcess } from "../support/in-process.ts";
import { CLUSTER_CIDRS } from "./controller.ts";
import { PLAIN_SERVICE, SECOND, UNINITIALIZED } from "./world.ts";

/**
 * Adds what is not ours, as close to ours as can be: a second cluster with the same name, pod range and
 * Service name, and a static route.
 */
export async function addNeighbours(world) {
  const { cloud, clock } = world;
  const options = {
    clusterID: "theirs",
    clusterCIDRs: CLUSTER_CIDRS,
    clock,
    dispatcher: inProcess(cloud.fake),
  };
  const provider = await cloud.connect(options);
  const server = cloud.addServer("their-worker");
  const nodes = [buildNode({ ...server, podCIDRs: ["10.244.200.0/24"] })];
  await provider.routes.sync(nodes);
  await provider.loadBalancer.ensure(world.manifestOf("web", PLAIN_SERVICE), nodes);
  await provider.close();
  cloud.addRoute("10.99.0.0/24", server.address);
  world.foreignMarks.push(...cloud.view().routeMarks);
}

/** Adds two Nodes that are offline and in no cloud of ours. */
export function addStrangers(world) {
  const { cluster } = world;
  const strangers = { "on-premises": undefined, "in-another-cloud": "aws:///eu-west-1a/i-0abc" };
  for (const [name, providerID] of Object.entries(strangers))
    cluster.create(buildNode({ name, providerID, ready: false }));
  cluster.observe(({ object: { kind, metadata, spec }, type }) => {
    if (kind !== "Node" || !(metadata.name in strangers)) return;
    if (type === "DELETED" || spec.providerID !== strangers[metadata.name])
      world.monitor.fail("foreign", `Node ${metadata.name} was changed`);
  });
}

/**
 * Adds Nodes that are not Ready, and whose servers live where our credentials do not reach. One has nothing but its
 * providerID, one has a region label too, and one has all that the other region's own controllers put on it.
 */
export async function addSecondRegion(world) {
  const { cloud, clock, cluster, monitor } = world;
  const region = await cloud.openRegion();
  const nodes = [
    { name: "west-bare" },
    { name: "west-labelled", labels: { "topology.kubernetes.io/region": region.name } },
    { name: "west-managed", labels: { site: "west" }, taints: [UNINITIALIZED] },
  ];
  for (const [i, node] of nodes.entries()) {
    // No two Nodes of a cluster have one address.
    const server = region.addServer(node.name, `10.0.0.${240 + i}`);
    cluster.create(buildNode({ ...server, ...node, podCIDRs: [`10.244.${210 + i}.0/24`] }));
  }
  cluster.observe(({ object: { kind, metadata }, type }) => {
    if (kind === "Node" && type === "DELETED" && metadata.name.startsWith("west-"))
      monitor.fail("living", `Node ${metadata.name} of another region was deleted`);
  });

  const provider = await region.connect({ clusterID: "ours", clock, dispatcher: inProcess(region.fake) });
  const stop = new AbortController();
  const running = createControllers({
    cloud: provider,
    kubernetes: cluster.connect(),
    controllers: ["node", "lifecycle"],
    nodeSelector: "site=west",
    clock,
  }).run(stop.signal);
  await clock.advance(10 * SECOND);
  stop.abort();
  await clock.finish(running);
  await provider.close();
  await region.fake.close();
  for (const { name } of nodes) cluster.setReady(name, false);
}
