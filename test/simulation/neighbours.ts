import { buildNode } from "@mooring/core/testing";
import { inProcess } from "../support/virtual-clock.ts";
import { CLUSTER_CIDRS } from "./controller.ts";
import { PLAIN_SERVICE } from "./world.ts";

/**
 * Adds what is not ours, as close to ours as can be: a second cluster with the same name, pod range and
 * Service name, a static route, and two Nodes that are offline and in no cloud of ours.
 */
export async function addNeighbours(world) {
  const { cloud, clock, cluster } = world;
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

  const strangers = { "on-premises": undefined, "in-another-cloud": "aws:///eu-west-1a/i-0abc" };
  for (const [name, providerID] of Object.entries(strangers))
    cluster.create("nodes", buildNode({ name, providerID, ready: false }));
  cluster.observe((resource, { object: { metadata, spec }, type }) => {
    if (resource !== "nodes" || !(metadata.name in strangers)) return;
    if (type === "DELETED" || spec.providerID !== strangers[metadata.name])
      world.monitor.fail("foreign", `Node ${metadata.name} was changed`);
  });
}
