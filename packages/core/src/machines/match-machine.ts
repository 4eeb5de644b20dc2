import { z } from "zod";
import type { NodeLike } from "../contract/kubernetes.ts";
import type { Notice } from "../contract/plan.ts";
import { readNodes } from "../kubernetes/node.ts";
import { schemeOf } from "../provider-id/parse.ts";
import { addressesSchema, type MachineIdentity, type MachineLike, readMachine } from "./machine.ts";
import { type Clue, ipsOf, type NodeIdentity, NodeIndex } from "./node-index.ts";
import { addressMismatch, idMismatch, noNode, severalNodes, staleNode } from "./notices.ts";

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

/** Which Node a Machine really is, and whether its platform can tell. */
export interface MachineMatch<Node> {
  /** The Node that runs on the Machine's server. */
  node?: Node;
  /** Whether the platform's own rule finds that Node. */
  linkedByPlatform: boolean;
  /** Why it does not, the likeliest cause first. Empty if it does. */
  problems: Notice[];
}

export function linkMachine<N extends NodeIdentity>(
  machine: MachineIdentity,
  index: NodeIndex<N>,
): MachineMatch<N> {
  const unlinked = (problem: Notice) => ({ linkedByPlatform: false, problems: [problem] });
  const best = index.best(machine, (node, clue) => mayBeItsNode(machine, node, clue));
  const [node, rival] = best?.nodes ?? [];
  if (!best || !node) {
    const [namesake] = index.find(machine, "name");
    return unlinked(namesake ? staleNode(machine, namesake) : noNode(machine));
  }
  if (rival) return unlinked(severalNodes(machine, best.nodes));
  if (best.clue === "providerID" || isLinkedByAddress(machine, node)) {
    return { node, linkedByPlatform: true, problems: [] };
  }
  const problems = [
    ...(machine.platform === "Cluster API" || machine.providerID ? [idMismatch(machine, node)] : []),
    ...(machine.platform === "OpenShift" ? [addressMismatch(machine, node)] : []),
  ];
  return { node, linkedByPlatform: false, problems };
}

/** Names and addresses are reused, so they prove nothing about a Node with another ID of the same cloud. */
function mayBeItsNode(machine: MachineIdentity, node: NodeIdentity, clue: Clue): boolean {
  if (clue === "providerID" || clue === "spelling" || clue === "systemUUID") return true;
  const scheme = schemeOf(machine.providerID);
  return scheme === undefined || scheme !== schemeOf(node.providerID);
}

/** Failing the providerID, OpenShift looks for a Machine that lists the Node's first InternalIP as internal. */
function isLinkedByAddress(machine: MachineIdentity, node: NodeIdentity): boolean {
  const [first = ""] = ipsOf(node, "InternalIP");
  return machine.platform === "OpenShift" && ipsOf(machine, "InternalIP").includes(first);
}
