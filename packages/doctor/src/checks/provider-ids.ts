import { type CloudDefinition, isCloudError, type Notice, parseProviderID } from "@mooring/core";
import {
  distributionNotice,
  groupBy,
  isSameServer,
  listSome,
  quote,
  serverPartOf,
} from "@mooring/core/internal";
import { type Case, cloudOfID } from "../case.ts";
import type { Node } from "../objects/node.ts";
import type { Trouble } from "../report/types.ts";

const IMMUTABLE =
  "A providerID cannot be changed: correct the kubelet's --provider-id, delete the Node and restart the kubelet.";

export function* checkProviderIDs(scene: Case): Generator<Trouble> {
  const nodes = [...scene.evidence.nodes.values()];
  for (const node of nodes) {
    const trouble = node.providerID && checkID(scene, node, node.providerID);
    if (trouble) yield trouble;
  }
  const byServer = groupBy(nodes, ({ providerID }) => [providerID && serverPartOf(providerID)]);
  for (const candidates of byServer.values()) {
    if (candidates.length > 1) yield* checkDuplicates(scene, candidates);
  }
}

function checkID(scene: Case, { name }: Node, providerID: string): Trouble | undefined {
  const owner = cloudOfID(providerID, scene.clouds);
  const lookup = scene.view?.lookups.get(name);
  const refusal = lookup?.kind === "unknown" && lookup.code === "invalid-provider-id" ? lookup : undefined;
  const problem = refusal ?? (owner ? faultIn(providerID, owner) : faultInUnowned(providerID, scene));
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
function faultInUnowned(providerID: string, { cloud, clouds }: Case): Notice | undefined {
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

function* checkDuplicates({ kubectl }: Case, candidates: readonly Node[]): Generator<Trouble> {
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
