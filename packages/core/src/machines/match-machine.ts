import { z } from "zod";
import type { NodeLike } from "../contract/kubernetes.ts";
import { readNodes } from "../kubernetes/node.ts";
import { linkMachine, type MachineMatch } from "./link.ts";
import { addressesSchema, type MachineLike, readMachine } from "./machine.ts";
import { NodeIndex } from "./node-index.ts";

const listedAddresses = z.object({ status: z.object({ addresses: addressesSchema }) });

/**
 * Finds the Node that a Machine of Cluster API or OpenShift really is, says whether that platform's own
 * rule would find it too, and if not, why. A Node that cannot be read is passed over.
 *
 * @example const { node, linkedByPlatform, problems } = matchMachine(machine, nodeList.items);
 */
export function matchMachine<Node extends NodeLike>(
  machine: MachineLike,
  nodes: readonly Node[],
): MachineMatch<Node> {
  const identities = readNodes(nodes).map((facts, i) => ({
    ...facts,
    original: nodes[i],
    addresses: listedAddresses.safeParse(nodes[i]).data?.status.addresses ?? [],
  }));
  const identity = readMachine(machine);
  if ("code" in identity) return { linkedByPlatform: false, problems: [identity] };
  const { node, ...verdict } = linkMachine(
    identity,
    new NodeIndex(identities.filter((item) => !item.problem)),
  );
  return { ...(node && { node: node.original }), ...verdict };
}
