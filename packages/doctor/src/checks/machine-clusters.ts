import { didYouMean, groupBy, listSome, quote } from "@mooring/core/internal";
import type { Case } from "../case.ts";
import type { Machine } from "../objects/machine.ts";
import { SUBJECTS } from "../subjects.ts";

/**
 * A management cluster holds the Machines of many clusters, and the Nodes are those of one. This picks the
 * Machines that the Nodes can speak for, and notes the others as not checked.
 */
export function machinesOfNodes({ evidence, machineCluster }: Case, hasNode: (machine: Machine) => boolean) {
  const clusters = groupBy(evidence.machines.values(), ({ cluster }) => [cluster]);
  const names = [...clusters.keys()];
  const having = (test: (machine: Machine) => boolean) =>
    names.filter((name) => clusters.get(name)?.some(test));

  function choose(): string[] {
    if (machineCluster)
      return names.filter((name) => name === machineCluster || name.endsWith(`/${machineCluster}`));
    if (evidence.nodes.size === 0 && !evidence.complete.has("Node")) return names;
    const matching = having(hasNode);
    const joined = having(({ identity }) => identity.nodeRef !== undefined);
    const unborn = names.filter((name) => !joined.includes(name));
    // One that has no Node yet matches none, so it can be told only by elimination.
    return matching.length > 0 || unborn.length > 1 ? matching : unborn;
  }

  const chosen = choose();
  const others = names.filter((name) => !chosen.includes(name));
  if (machineCluster && chosen.length === 0 && names.length > 0) {
    const hint = `${didYouMean(machineCluster, names)}There are: ${listSome(names)}.`;
    evidence.skip(SUBJECTS.machines, `None is of the cluster ${quote(machineCluster)}. ${hint}`);
  } else if (others.length > 0 && !machineCluster) {
    evidence.skip(
      `Machines of ${listSome(others)}`,
      "None of the Nodes is theirs. Give that cluster's Nodes, or name it with machineCluster.",
    );
  }
  return chosen.flatMap((name) => clusters.get(name) ?? []);
}
