import type { MatchedBy } from "../contract/instances.ts";
import type { Notice } from "../contract/plan.ts";
import { isCloudError, noticeOf } from "../errors/cloud-error.ts";
import { groupBy } from "../group-by.ts";
import { REGION_LABELS, toLabelValue } from "../kubernetes/labels.ts";
import type { NodeFacts } from "../kubernetes/node.ts";
import { schemeOf } from "../provider-id/parse.ts";
import { listSome, quote } from "../text/format.ts";
import type { Doubt, InstanceDriver, Resolution, Server, Verdict } from "./driver.ts";
import { EVIDENCE, type ServerIndex } from "./server-index.ts";

/** Distributions whose built-in cloud controller writes an ID of its own. */
const DISTRIBUTION_SWITCHES = new Map([
  ["k3s", "--disable-cloud-controller"],
  ["rke2", "disable-cloud-controller: true"],
]);

/** The ID of the server that a providerID names in this cloud, or why it names none. */
export function identify(
  providerID: string,
  driver: Pick<InstanceDriver, "schemes" | "idOf">,
): string | Doubt {
  const scheme = schemeOf(providerID)?.toLowerCase();
  if (scheme !== undefined && !driver.schemes.includes(scheme)) return foreign(providerID);
  try {
    return driver.idOf(providerID);
  } catch (error) {
    if (!isCloudError(error)) throw error;
    return { kind: "unknown", ...noticeOf(error) };
  }
}

/** Why a Node is foreign, if one of its labels puts it in another region than the only one that we can see. */
export function otherRegion({ name, labels }: NodeFacts, region: string | undefined): Doubt | undefined {
  const spelled = (text: string | undefined) => toLabelValue(text)?.toLowerCase();
  const ours = spelled(region);
  const key = ours && REGION_LABELS.find((label) => (spelled(labels[label]) ?? ours) !== ours);
  if (!key) return undefined;
  return {
    kind: "foreign",
    code: "other-region",
    message: `Node ${name} has the label ${key}=${labels[key]}, and the credentials are for the region ${region}.`,
    hint: "Leave this Node to that region's controller. If it is in this region, remove its region labels.",
  };
}

/** Says what to do about a providerID, if a distribution's built-in controller wrote it. */
export function distributionNotice(providerID: string): Notice | undefined {
  const scheme = schemeOf(providerID)?.toLowerCase() ?? "";
  const setting = DISTRIBUTION_SWITCHES.get(scheme);
  if (!setting) return undefined;
  return {
    code: "distribution-id",
    message: `The providerID ${quote(providerID)} was written by ${scheme} itself.`,
    hint: `Turn off the built-in cloud controller of ${scheme} (${setting}) and give the kubelet --cloud-provider=external. Then delete the Node and let it register again, since a providerID cannot be changed.`,
  };
}

function foreign(providerID: string): Doubt {
  const distribution = distributionNotice(providerID);
  if (distribution) return { kind: "foreign", ...distribution };
  return {
    kind: "foreign",
    code: "other-cloud",
    message: `The providerID ${quote(providerID)} belongs to another cloud.`,
    hint: "Leave this Node to that cloud's controller.",
  };
}

const SET_THE_ID = "set the right ID with the kubelet's --provider-id";

/**
 * Finds the server of a Node that has no providerID. The ID that follows from a match can never be
 * changed, so the strongest evidence must name one server, and no other evidence may rule it out.
 */
export function matchNode<S extends Server>(
  node: NodeFacts,
  index: ServerIndex<S>,
  matchBy: readonly MatchedBy[],
): Verdict<S> {
  const unreachable = matchBy.includes("systemUUID") ? index.unreachable(node.systemUUID) : undefined;
  if (unreachable) return unreachable;

  const [strongest, ...weaker] = EVIDENCE.filter((evidence) => matchBy.includes(evidence))
    .map((evidence) => ({ evidence, servers: index.candidates(node, evidence) }))
    .filter(({ servers }) => servers.length > 0);
  const server = strongest?.servers[0];
  if (!strongest || !server)
    return noMatch(node, index.namesNear(node.name), index.candidates(node, "address"));
  if (strongest.servers.length > 1) {
    return {
      kind: "unknown",
      code: "ambiguous-match",
      message: `Node ${node.name} matches several servers by ${strongest.evidence}: ${describe(strongest.servers)}.`,
      hint: `Rename the other servers, or ${SET_THE_ID}.`,
    };
  }
  const dissent = weaker.find(({ servers }) => !servers.includes(server));
  if (dissent) {
    return {
      kind: "unknown",
      code: "conflicting-evidence",
      message: `Node ${node.name} matches ${describe([server])} by ${strongest.evidence}, but ${describe(dissent.servers)} by ${dissent.evidence}.`,
      hint: `Rename the server that is not this Node, or ${SET_THE_ID}.`,
    };
  }
  return { kind: "found", server, matchedBy: strongest.evidence };
}

/** Withdraws each match whose server another Node holds or matches. Only an ID or a UUID beats a rival. */
export function withdrawContested<S extends Server>(resolutions: Resolution<S>[]): Resolution<S>[] {
  const found = resolutions.filter((resolution) => resolution.kind === "found");
  if (found.every(({ matchedBy }) => matchedBy === "providerID")) return resolutions;
  if (new Set(found.map(({ server }) => server.instance.id)).size === found.length) return resolutions;
  const byServer = groupBy(found, ({ server }) => [server.instance.id]);
  return resolutions.map((match) => {
    if (match.kind !== "found" || match.matchedBy === "providerID") return match;
    const rivals = (byServer.get(match.server.instance.id) ?? [])
      .filter(
        ({ node, matchedBy }) =>
          node.name !== match.node.name && strength(matchedBy) >= strength(match.matchedBy),
      )
      .map(({ node }) => node.name);
    if (rivals.length === 0) return match;
    return {
      node: match.node,
      kind: "unknown",
      code: "server-claimed",
      message: `Node ${match.node.name} matches ${describe([match.server])}, but so does Node ${listSome(rivals)}.`,
      hint: `Delete the Node object that is left over from an earlier name, or ${SET_THE_ID}.`,
    };
  });
}

function strength(matchedBy: MatchedBy): number {
  return ["systemUUID", "providerID"].indexOf(matchedBy);
}

function noMatch(node: NodeFacts, nearNames: readonly string[], atItsAddress: readonly Server[]): Doubt {
  const near = nearNames.length > 0 ? ` Near matches: ${nearNames.map(quote).join(", ")}.` : "";
  const holders = atItsAddress.length > 0 ? ` Its address belongs to ${describe(atItsAddress)}.` : "";
  return {
    kind: "unknown",
    code: "no-match",
    message: `Node ${node.name} has no providerID and matches no server.${holders}${near}`,
    hint: holders
      ? `An address alone is no proof. If that is its server, give the server the Node's name, add address to matchBy, or ${SET_THE_ID}.`
      : `A new server can take a moment to appear. Otherwise check the project and region of the credentials, give the server the Node's name, or ${SET_THE_ID}.`,
  };
}

function describe(servers: readonly Server[]): string {
  return listSome(servers.map(({ instance }) => `${quote(instance.name)} (${instance.providerID})`));
}
