import { familyOf, quote } from "@mooring/core/internal";
import type { Case } from "../case.ts";
import type { Node } from "../objects/node.ts";
import type { Trouble } from "../report/types.ts";
import { ifYoung } from "./time.ts";

/** Why Nodes have not been initialised, as far as they show it themselves. */
export function* checkInitialisation(scene: Case): Generator<Trouble> {
  for (const node of scene.evidence.nodes.values()) {
    const { name, providerID, providedIP, uninitialized } = node;
    if (providedIP !== undefined && !isNodeIP(providedIP)) {
      yield {
        code: "node-ip-invalid",
        severity: "error",
        object: `Node/${name}`,
        message: `Node ${name} has the provided IP ${quote(providedIP)}, which a cloud controller refuses.`,
        fix: "Give the kubelet's --node-ip one address, or an IPv4 and an IPv6 address joined by a comma alone.",
        explains: [`node:${name}`, `identity:${name}`],
      };
    }
    if (!providerID) yield withoutID(scene, node);
    else if (uninitialized) {
      yield {
        code: "node-uninitialized",
        severity: "error",
        object: `Node/${name}`,
        message: `Node ${name} has its providerID and still has the uninitialized taint, so Pods are kept off it.${ifYoung(scene.evidence, node.created)}`,
        fix: "The cloud controller removes the taint once it has found the server. Check that it runs, and read its log and the Node's events.",
        command: [...scene.kubectl, "describe", `node/${name}`],
        causedBy: [`node:${name}`, "wrong-scope", "idle-controller"],
      };
    }
  }
}

function isNodeIP(text: string): boolean {
  const families = text.split(",").map(familyOf);
  return families.every(Boolean) && new Set(families).size === families.length;
}

function withoutID(scene: Case, node: Node): Trouble {
  const { name, uninitialized, providedIP } = node;
  const lookup = scene.view?.lookups.get(name);
  const found = lookup?.kind === "found" ? lookup : undefined;
  const server = found ? ` Its server is ${found.instance.providerID}.` : "";
  const common = {
    severity: "error",
    object: `Node/${name}`,
    command: found && setProviderID(scene, name, found.instance.providerID),
    explains: ["unusable-provider-id", `node:${name}`],
  } as const;
  // Only a kubelet with an external cloud provider registers with the taint, or writes the annotation.
  if (!uninitialized && providedIP === undefined) {
    return {
      ...common,
      code: "node-not-external",
      message: `Node ${name} has no providerID and no uninitialized taint, so its kubelet registered without --cloud-provider=external.${server}`,
      fix: "Add --cloud-provider=external to its kubelet. Then set the Node's providerID, or delete the Node and restart the kubelet. A Node that is in no cloud can stay as it is, outside the controller's node selector.",
      causedBy: [`identity:${name}`],
    };
  }
  const state = uninitialized
    ? "still has the uninitialized taint"
    : "its uninitialized taint was removed by hand";
  return {
    ...common,
    code: "node-no-provider-id",
    message: `Node ${name} has no providerID, and ${state}.${server}${ifYoung(scene.evidence, node.created)}`,
    fix: `Set its providerID, or let a controller do it. ${
      found ? "" : "With the cloud's credentials, the doctor finds the server. "
    }The Go controllers look for a server with exactly the Node's name, and may delete a Node that has none once it is not Ready.`,
    // A stale Lease explains it only if any controller would have found the server.
    causedBy: [`identity:${name}`, found?.instance.name === name ? "idle-controller" : "no-controller"],
  };
}

export function setProviderID({ kubectl }: Case, node: string, providerID: string): string[] {
  return [...kubectl, "patch", `node/${node}`, "--patch", JSON.stringify({ spec: { providerID } })];
}
