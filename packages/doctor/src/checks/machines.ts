import type { MachineMatch } from "@mooring/core";
import { linkMachine, NodeIndex, truncate } from "@mooring/core/internal";
import type { Case } from "../case.ts";
import type { Machine } from "../objects/machine.ts";
import type { Node } from "../objects/node.ts";
import type { FindingCode } from "../report/codes.ts";
import type { Trouble } from "../report/types.ts";
import { machinesOfNodes } from "./machine-clusters.ts";
import { setProviderID } from "./nodes.ts";
import { ifYoung } from "./time.ts";

const MAX_QUOTED = 400;

export function* checkMachines(scene: Case): Generator<Trouble> {
  const { nodes, machines, complete } = scene.evidence;
  const index = new NodeIndex([...nodes.values()]);
  const matches = new Map(Array.from(machines.values(), (item) => [item, linkMachine(item.identity, index)]));
  const knowsNodes = nodes.size > 0 || complete.has("Node");
  const chosen = machinesOfNodes(scene, (machine) => matches.get(machine)?.node !== undefined);
  const underWay = new Set(chosen.filter(({ identity }) => identity.nodeRef).map(({ cluster }) => cluster));
  const rolesKnown = chosen.some(({ isControlPlane }) => isControlPlane);
  for (const machine of chosen) {
    const match = knowsNodes ? matches.get(machine) : undefined;
    const isFine = machine.identity.nodeRef && !machine.failure && (match?.linkedByPlatform ?? true);
    if (isFine || machine.deleting) continue;
    const trouble = troubleOf(scene, machine, match);
    // Bootstrap data is made once the first control-plane Machine has its Node.
    const holdsUpOthers = (machine.isControlPlane || !rolesKnown) && !underWay.has(machine.cluster);
    yield holdsUpOthers && trouble.code !== "machine-waiting"
      ? { ...trouble, explains: [...(trouble.explains ?? []), `control-plane:${machine.cluster}`] }
      : trouble;
  }
}

function troubleOf(scene: Case, machine: Machine, match: MachineMatch<Node> | undefined): Trouble {
  const { key, namespace, identity, failure, waitsFor, complaint, cluster } = machine;
  const { name, platform, providerID, nodeRef, addresses } = identity;
  const resource = `machines.${platform === "OpenShift" ? "machine.openshift.io" : "cluster.x-k8s.io"}`;
  const about = (
    code: FindingCode,
    severity: Trouble["severity"],
    message: string,
    fix: string,
  ): Trouble => ({
    code,
    severity,
    object: `Machine/${key}`,
    message: message + ifYoung(scene.evidence, machine.created),
    fix,
    command: [...scene.managementKubectl, "describe", `${resource}/${name}`, `--namespace=${namespace}`],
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
      "It goes on once the control plane's first Machine has its Node, and its bootstrap data is made.";
    return { ...about("machine-waiting", "warning", message, fix), causedBy: [`control-plane:${cluster}`] };
  }
  if (!hasServer && !nodeRef) {
    const message = `Machine ${name} has no server yet${complaint ? `, and says: ${truncate(complaint, MAX_QUOTED)}` : ""}.`;
    return about("machine-not-provisioned", "warning", message, "Read its infrastructure provider's log.");
  }
  if (!match) {
    const message = `Machine ${name} is ${machine.phase ?? "provisioned"} and has no node reference. No Node was given: either none has joined, or none has ${providerID ? `exactly the providerID ${providerID}` : "its internal address"}.`;
    return about(
      "machine-no-node-ref",
      "error",
      message,
      "Give the doctor the workload cluster's Nodes too.",
    );
  }
  const { node, problems } = match;
  const [problem] = problems;
  if (!problem) {
    const message = `Machine ${name} is Node ${node?.name} by ${platform}'s own rule, yet has no node reference.`;
    const fix = `Check that ${platform}'s controller runs, and can reach the API server of the Node's cluster.`;
    return about("machine-not-linked", "warning", message, fix);
  }
  const message = problems.map((each) => each.message).join(" ");
  const trouble = about(problem.code as FindingCode, nodeRef ? "warning" : "error", message, problem.hint);
  const lacksID = node && providerID && !node.providerID;
  return {
    ...trouble,
    command: lacksID ? setProviderID(scene, node.name, providerID) : trouble.command,
    explains: node && providerID ? [`identity:${node.name}`] : [],
    causedBy: lacksID && node.uninitialized ? ["no-controller"] : [],
  };
}
