import type { MachineMatch } from "@mooring/core";
import { didYouMean, groupBy, listSome, quote } from "@mooring/core/driver";
import { linkMachine, NodeIndex, truncate } from "@mooring/core/internal";
import type { FindingCode } from "../codes.ts";
import type { CheckContext } from "../context.ts";
import type { Machine } from "../objects/machine.ts";
import type { Node } from "../objects/node.ts";
import type { Diagnostic } from "../report.ts";
import { SUBJECTS } from "../snapshot.ts";
import { setProviderID } from "./nodes.ts";
import { ifYoung } from "./time.ts";

const MAX_QUOTED = 400;

export function* checkMachines(context: CheckContext): Generator<Diagnostic> {
  const { nodes, machines, complete } = context.snapshot;
  const index = new NodeIndex([...nodes.values()]);
  const matches = new Map(Array.from(machines.values(), (item) => [item, linkMachine(item.identity, index)]));
  const knowsNodes = nodes.size > 0 || complete.has("Node");
  const chosen = machinesOfNodes(context, (machine) => matches.get(machine)?.node !== undefined);
  const underWay = new Set(chosen.filter(({ identity }) => identity.nodeRef).map(({ cluster }) => cluster));
  const rolesKnown = chosen.some(({ isControlPlane }) => isControlPlane);
  for (const machine of chosen) {
    const match = knowsNodes ? matches.get(machine) : undefined;
    const isFine = machine.identity.nodeRef && !machine.failure && (match?.linkedByPlatform ?? true);
    if (isFine || machine.deleting) continue;
    const isUnderWay = underWay.has(machine.cluster);
    const diagnostic = diagnosticOf(context, machine, match, isUnderWay);
    // Bootstrap data is made once the first control-plane Machine has its Node.
    const mayBeFirst = machine.isControlPlane || (!rolesKnown && diagnostic.code !== "machine-waiting");
    yield mayBeFirst && !isUnderWay
      ? { ...diagnostic, explains: [...(diagnostic.explains ?? []), `control-plane:${machine.cluster}`] }
      : diagnostic;
  }
}

function diagnosticOf(
  context: CheckContext,
  machine: Machine,
  match: MachineMatch<Node> | undefined,
  isUnderWay: boolean,
): Diagnostic {
  const { key, namespace, identity, failure, waitsFor, complaint, cluster } = machine;
  const { name, platform, providerID, nodeRef, addresses } = identity;
  const resource = `machines.${platform === "OpenShift" ? "machine.openshift.io" : "cluster.x-k8s.io"}`;
  const about = (
    code: FindingCode,
    severity: Diagnostic["severity"],
    message: string,
    fix: string,
  ): Diagnostic => ({
    code,
    severity,
    object: `Machine/${key}`,
    message: message + ifYoung(context.snapshot, machine.created),
    fix,
    command: [...context.managementKubectl, "describe", `${resource}/${name}`, `--namespace=${namespace}`],
  });

  if (failure) {
    const fix =
      "A failed Machine is not tried again. Remove the cause, then delete the Machine so that it is replaced.";
    return about(
      "machine-failed",
      "error",
      `Machine ${name} has failed: ${truncate(failure, MAX_QUOTED)}`,
      fix,
    );
  }
  const hasServer = providerID !== undefined || addresses.length > 0 || match?.node !== undefined;
  if (!hasServer && !nodeRef && waitsFor) {
    const message = `Machine ${name} has no server yet, and says: ${waitsFor}.`;
    const fix =
      isUnderWay || machine.isControlPlane
        ? "Its bootstrap provider makes the data once the Cluster's infrastructure is ready. Check that it is and that this provider runs, and correct what its log complains of."
        : "It goes on once the control plane's first Machine has its Node, and its bootstrap data is made.";
    return {
      ...about("machine-waiting", "warning", message, fix),
      variant: fix,
      causedBy: [`control-plane:${cluster}`],
    };
  }
  if (!hasServer && !nodeRef) {
    const message = `Machine ${name} has no server yet${complaint ? `, and says: ${truncate(complaint, MAX_QUOTED)}` : ""}.`;
    const fix =
      "Correct what its infrastructure provider's log complains of, such as a quota or an image. The provider tries again by itself.";
    return about("machine-not-provisioned", "warning", message, fix);
  }
  if (!match) {
    const message = `Machine ${name} is ${machine.phase ?? "provisioned"} and has no node reference. No Node was given: either none has joined, or none has ${providerID ? `exactly the providerID ${providerID}` : "its internal address"}.`;
    // The API server of a cluster whose first Machine has not come up is down too.
    const isDown = context.snapshot.diagnostics.some(
      ({ code, object }) => code === "cluster-unreachable" && object === "cluster",
    );
    const fix = isDown
      ? "Its cluster could not be read. If that has never been up, read the server's cloud-init and kubelet logs."
      : "Give the doctor the workload cluster's Nodes too: a kubeconfig that may list them, or what kubectl get --raw /api/v1/nodes prints there, which also shows if there are none.";
    return about("machine-no-node-ref", "error", message, fix);
  }
  const { node, problems } = match;
  const [problem] = problems;
  if (!problem) {
    const message = `Machine ${name} is Node ${node?.name} by ${platform}'s own rule, yet has no node reference.`;
    const fix = `Check that ${platform}'s controller runs, and can reach the API server of the Node's cluster.`;
    return about("machine-not-linked", "warning", message, fix);
  }
  const message = problems.map((each) => each.message).join(" ");
  const diagnostic = about(problem.code as FindingCode, nodeRef ? "warning" : "error", message, problem.hint);
  const lacksID = node && providerID && !node.providerID;
  return {
    ...diagnostic,
    command: lacksID ? setProviderID(context, node.name, providerID) : diagnostic.command,
    explains: node && providerID ? [`identity:${node.name}`] : [],
    causedBy: lacksID && node.uninitialized ? ["no-controller"] : [],
  };
}

/**
 * A management cluster holds the Machines of many clusters, and the Nodes are those of one. This picks the
 * Machines that the Nodes can speak for, and notes the others as not checked.
 */
function machinesOfNodes({ snapshot, machineCluster }: CheckContext, hasNode: (machine: Machine) => boolean) {
  const clusters = groupBy(snapshot.machines.values(), ({ cluster }) => [cluster]);
  const names = [...clusters.keys()];
  const having = (test: (machine: Machine) => boolean) =>
    names.filter((name) => clusters.get(name)?.some(test));

  function choose(): string[] {
    if (machineCluster)
      return names.filter((name) => name === machineCluster || name.endsWith(`/${machineCluster}`));
    if (snapshot.nodes.size === 0 && !snapshot.complete.has("Node")) return names;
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
    snapshot.skip(SUBJECTS.machines, `None is of the cluster ${quote(machineCluster)}. ${hint}`);
  } else if (others.length > 0 && !machineCluster) {
    snapshot.skip(
      `Machines of ${listSome(others)}`,
      "None of the Nodes is theirs. Give that cluster's Nodes, or name it with machineCluster.",
    );
  }
  return chosen.flatMap((name) => clusters.get(name) ?? []);
}
