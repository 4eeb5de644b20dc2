import { type CloudDefinition, isCloudError, type Notice, parseProviderID } from "@mooring/core";
import { familyOf, groupBy, listSome, quote } from "@mooring/core/driver";
import { distributionNotice, isSameServer, serverPartOf } from "@mooring/core/internal";
import { type CheckContext, cloudOfID } from "../context.ts";
import type { Node } from "../objects/node.ts";
import type { Diagnostic } from "../report.ts";
import { ifYoung, isAwaitingController } from "./time.ts";

/** Why Nodes have not been initialised, as far as they show it themselves. */
export function* checkInitialisation(context: CheckContext): Generator<Diagnostic> {
  for (const node of context.snapshot.nodes.values()) {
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
    if (!providerID) yield withoutID(context, node);
    else if (uninitialized) {
      yield {
        code: "node-uninitialized",
        severity: isAwaitingController(context, node.created) ? "info" : "error",
        object: `Node/${name}`,
        message: `Node ${name} has its providerID and still has the uninitialized taint, so Pods are kept off it.${ifYoung(context.snapshot, node.created)}`,
        fix: "The cloud controller removes the taint once it has found the server. Check that it runs, and read its log and the Node's events.",
        command: [...context.kubectl, "describe", `node/${name}`],
        causedBy: [`node:${name}`, "wrong-scope", "idle-controller"],
      };
    } else if (lacksIP(node)) yield withoutIP(context, node);
  }
}

/** A Node for which no kubelet has ever reported, or whose status was cut from a dump, shows nothing either way. */
function lacksIP({ addresses, kubeletVersion, heartbeatAt, object }: Node): boolean {
  const isReported =
    addresses.length > 0 ||
    (kubeletVersion && heartbeatAt) ||
    (object.status?.addresses && !object.status.nodeInfo);
  return Boolean(isReported) && !addresses.some(({ address }) => familyOf(address));
}

function withoutIP({ observed }: CheckContext, { name }: Node): Diagnostic {
  const lookup = observed?.lookups.get(name);
  const offered =
    lookup?.kind === "found"
      ? lookup.instance.addresses.map(({ address }) => address).filter(familyOf)
      : undefined;
  const fix = offered?.length
    ? "The node controller copies its server's addresses to it. Check that it runs, and with the settings that the doctor was given."
    : "Attach its server to a network, and check that the controller's settings for networks and address families leave it an address.";
  const ofServer = offered
    ? ` With these settings, its server has ${listSome(offered) || "none either"}.`
    : "";
  return {
    code: "node-no-address",
    severity: "error",
    object: `Node/${name}`,
    message: `Node ${name} has no IP address, so the API server cannot reach its kubelet.${ofServer}`,
    fix,
    variant: fix,
    causedBy: offered?.length ? ["idle-controller"] : ["misnamed-setting", `node:${name}`],
  };
}

function isNodeIP(text: string): boolean {
  const families = text.split(",").map(familyOf);
  return families.every(Boolean) && new Set(families).size === families.length;
}

const isCloudFailure = ({ object }: Diagnostic) => object.startsWith("Cloud/");

function withoutID(context: CheckContext, node: Node): Diagnostic {
  const { name, uninitialized, providedIP } = node;
  const lookup = context.observed?.lookups.get(name);
  const found = lookup?.kind === "found" ? lookup : undefined;
  const server = found ? ` Its server is ${found.instance.providerID}.` : "";
  const common = {
    severity: "error",
    object: `Node/${name}`,
    command: found && setProviderID(context, name, found.instance.providerID),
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
    severity: uninitialized && isAwaitingController(context, node.created) ? "info" : "error",
    message: `Node ${name} has no providerID, and ${state}.${server}${ifYoung(context.snapshot, node.created)}`,
    fix: `Set its providerID, or let a controller do it. ${
      context.observed || context.snapshot.diagnostics.some(isCloudFailure)
        ? ""
        : "With the cloud's credentials, the doctor finds the server. "
    }The Go controllers look for a server with exactly the Node's name, and may delete a Node that has none once it is not Ready.`,
    // A stale Lease explains it only if any controller would have found the server.
    causedBy: [`identity:${name}`, found?.instance.name === name ? "idle-controller" : "no-controller"],
  };
}

export function setProviderID({ kubectl }: CheckContext, node: string, providerID: string): string[] {
  return [...kubectl, "patch", `node/${node}`, "--patch", JSON.stringify({ spec: { providerID } })];
}

const IMMUTABLE =
  "A providerID cannot be changed: correct the kubelet's --provider-id, delete the Node and restart the kubelet.";

export function* checkProviderIDs(context: CheckContext): Generator<Diagnostic> {
  const nodes = [...context.snapshot.nodes.values()];
  for (const node of nodes) {
    const diagnostic = node.providerID && checkID(context, node, node.providerID);
    if (diagnostic) yield diagnostic;
  }
  const byServer = groupBy(nodes, ({ providerID }) => [providerID && serverPartOf(providerID)]);
  for (const candidates of byServer.values()) {
    if (candidates.length > 1) yield* checkDuplicates(context, candidates);
  }
}

function checkID(context: CheckContext, { name }: Node, providerID: string): Diagnostic | undefined {
  const owner = cloudOfID(providerID, context.clouds);
  const lookup = context.observed?.lookups.get(name);
  const refusal = lookup?.kind === "unknown" && lookup.code === "invalid-provider-id" ? lookup : undefined;
  const problem = refusal ?? (owner ? faultIn(providerID, owner) : faultInUnowned(providerID, context));
  const distribution = owner ? undefined : distributionNotice(providerID);
  const cause = problem ?? distribution;
  if (cause) {
    return {
      code: problem ? "node-invalid-provider-id" : "node-distribution-id",
      severity: "error",
      object: `Node/${name}`,
      message: `Node ${name}: ${cause.message}`,
      fix: problem ? `${problem.hint} ${IMMUTABLE}` : cause.hint,
      explains: ["unusable-provider-id", `node:${name}`],
      causedBy: [`identity:${name}`],
    };
  }
  if (owner) return undefined;
  return {
    code: "node-foreign",
    severity: "info",
    object: `Node/${name}`,
    message: `Node ${name} has the providerID ${quote(providerID)}, of a cloud that the doctor does not know.`,
    fix: "Leave it to that cloud's controller. If the scheme is misspelt, register the Node again with the right one.",
  };
}

function faultIn(providerID: string, cloud: CloudDefinition): Notice | undefined {
  const parsed = cloud.providerID.safeParse(providerID);
  return parsed.ok ? undefined : parsed.error;
}

/** An ID without a scheme gets the advice of the cluster's cloud, or of each cloud if that is not known. */
function faultInUnowned(providerID: string, { cloud, clouds }: CheckContext): Notice | undefined {
  try {
    parseProviderID(providerID);
    return undefined;
  } catch (error) {
    if (!isCloudError(error)) throw error;
    if (cloud) return faultIn(providerID, cloud) ?? error;
    const hints = clouds.map((each) => `On ${each.name}: ${(faultIn(providerID, each) ?? error).hint}`);
    return { code: error.code, message: error.message, hint: hints.join(" ") || error.hint };
  }
}

function* checkDuplicates({ kubectl }: CheckContext, candidates: readonly Node[]): Generator<Diagnostic> {
  const spellings = groupBy(candidates, ({ providerID }) => [providerID]);
  for (const [providerID] of spellings) {
    const same = [...spellings.keys()].filter((other) => isSameServer(providerID, other));
    const twins = same.flatMap((spelling) => spellings.get(spelling) ?? []);
    for (const spelling of same) spellings.delete(spelling);
    const [leftOver] = twins.filter(({ ready }) => !ready);
    const first = leftOver ?? twins[0];
    if (!first || twins.length < 2) continue;
    const hasSuccessor = leftOver && twins.some(({ ready }) => ready);
    yield {
      code: "node-duplicate-provider-id",
      severity: "error",
      object: `Node/${first.name}`,
      message: `Nodes ${listSome(twins.map(({ name }) => name))} all name the server ${quote(providerID)}.`,
      fix: hasSuccessor
        ? "Delete the Node that is not Ready, if it is left over from an earlier name of the server."
        : `Look for an ID that was copied with an image or a template. ${IMMUTABLE}`,
      command: hasSuccessor ? [...kubectl, "delete", `node/${first.name}`] : undefined,
      variant: String(hasSuccessor),
      causedBy: [`identity:${first.name}`],
    };
  }
}
