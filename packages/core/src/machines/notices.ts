import type { Notice } from "../contract/plan.ts";
import { distributionNotice } from "../instances/matching.ts";
import { listSome, quote } from "../text/format.ts";
import type { MachineIdentity } from "./machine.ts";
import { ipsOf, isSameServer, type NodeIdentity } from "./node-index.ts";

const REGISTER_AGAIN = "delete the Node and restart its kubelet, since a providerID cannot be changed";

export function noNode({ name, providerID, nodeRef }: MachineIdentity): Notice {
  if (nodeRef) {
    return {
      code: "machine-node-gone",
      message: `Machine ${name} refers to Node ${nodeRef}, but no such Node has its identity.`,
      hint: "If the server still runs, restart its kubelet so that it registers again. Otherwise delete the Machine.",
    };
  }
  return {
    code: "machine-no-node",
    message: `No Node has joined for Machine ${name}: none has ${providerID ? `the providerID ${quote(providerID)}, ` : ""}its name or one of its addresses.`,
    hint: "Read the server's cloud-init and kubelet logs, and check that it can reach the API server. Check too that these Nodes are the workload cluster's, not the management cluster's.",
  };
}

export function severalNodes({ name }: MachineIdentity, nodes: readonly NodeIdentity[]): Notice {
  return {
    code: "machine-ambiguous",
    message: `Machine ${name} fits several Nodes: ${listSome(nodes.map((node) => node.name))}.`,
    hint: "Delete the Node object that is left over from an earlier name or server.",
  };
}

export function staleNode(machine: MachineIdentity, node: NodeIdentity): Notice {
  return {
    code: "machine-stale-node",
    message: `Machine ${machine.name} has the providerID ${quote(machine.providerID ?? "")}, but Node ${node.name} has its name and another server's ID, ${quote(node.providerID ?? "")}.`,
    hint: `If that Node is left over from a server that was replaced, ${REGISTER_AGAIN}.`,
  };
}

/** Why the providerIDs of a Machine and its Node are not the same string. */
export function idMismatch(machine: MachineIdentity, node: NodeIdentity): Notice {
  const pair = `Machine ${machine.name} is Node ${node.name}`;
  const distribution = node.providerID ? distributionNotice(node.providerID) : undefined;
  if (!machine.providerID) {
    return {
      code: "machine-without-id",
      message: `${pair}, but the Machine has no providerID.`,
      hint: "Its infrastructure provider sets that once the server is ready. Read that provider's log.",
    };
  }
  const wanted = quote(machine.providerID);
  if (!node.providerID) {
    return {
      code: "machine-node-without-id",
      message: `${pair}, but the Node has no providerID, and ${machine.platform} waits for a Node with ${wanted}.`,
      hint: "Run a cloud controller in the workload cluster and start the kubelet with --cloud-provider=external, or give the Node the ID yourself.",
    };
  }
  const both = `the Machine has ${wanted} and the Node ${quote(node.providerID)}`;
  if (distribution) {
    return {
      code: "machine-distribution-id",
      message: `${pair}, but ${machine.platform} waits for a Node with ${wanted}. ${distribution.message}`,
      hint: distribution.hint,
    };
  }
  if (isSameServer(machine.providerID, node.providerID)) {
    return {
      code: "machine-id-spelling",
      message: `${pair}, but they spell one ID in two ways: ${both}. ${machine.platform} compares the text.`,
      hint: `Set the form of ID that the cloud controller, or the kubelet's --provider-id, writes to the Machine's. Then ${REGISTER_AGAIN}.`,
    };
  }
  return {
    code: "machine-id-differs",
    message: `${pair}, but their IDs differ: ${both}.`,
    hint: `Correct the kubelet's --provider-id. Then ${REGISTER_AGAIN}.`,
  };
}

/** Why OpenShift cannot link the two by internal address. */
export function addressMismatch(machine: MachineIdentity, node: NodeIdentity): Notice {
  const [ofMachine, [ofNode]] = [ipsOf(machine, "InternalIP"), ipsOf(node, "InternalIP")];
  const misfiled = ofMachine.find((ip) => ipsOf(node, "ExternalIP").includes(ip));
  const unlinked = `Machine ${machine.name} is Node ${node.name}, but OpenShift will not link them`;
  const needed = ofNode ? `the Node's first InternalIP, ${ofNode}` : "an InternalIP, and the Node has none";
  const hint = `List the server's fixed address as InternalIP and its floating one as ExternalIP, or give the Machine and the Node the same providerID.`;
  if (misfiled) {
    return {
      code: "machine-address-misfiled",
      message: `${unlinked}: the Machine lists ${misfiled} as InternalIP, which is the Node's ExternalIP. The link needs ${needed}.`,
      hint,
    };
  }
  return {
    code: "machine-address-differs",
    message: `${unlinked}: the Machine's InternalIPs are ${listSome(ofMachine) || "missing"}, and the link needs ${needed}.`,
    hint,
  };
}
