import type { CloudProvider, NodeLike } from "mooring/core";

/** The code under test: the names of the Nodes whose servers have been deleted. */
export async function deletedNodes(cloud: CloudProvider, nodes: readonly NodeLike[]): Promise<string[]> {
  const lookups = await cloud.instances.lookupAll(nodes, { maxAgeMs: 0 });
  return nodes.filter((_, i) => lookups[i]?.kind === "gone").map((node) => node.metadata?.name ?? "");
}
