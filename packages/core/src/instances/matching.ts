import type { MatchedBy } from "../contract/instances.ts";
import { groupBy } from "../group-by.ts";
import type { NodeFacts } from "../kubernetes/node.ts";
import { listSome, quote } from "../text/format.ts";
import type { Doubt, Resolution, Server, Verdict } from "./driver.ts";
import { EVIDENCE, type ServerIndex } from "./server-index.ts";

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
  if (!strongest || !server) return noMatch(node, index.namesNear(node.name));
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

/** Withdraws each match whose server another Node holds or claims. Only an ID or a UUID beats a rival. */
export function settleClaims<S extends Server>(resolutions: readonly Resolution<S>[]): Resolution<S>[] {
  const found = resolutions.filter((resolution) => resolution.kind === "found");
  const claims = groupBy(found, ({ server }) => [server.instance.id]);
  return resolutions.map((claim) => {
    if (claim.kind !== "found" || claim.matchedBy === "providerID") return claim;
    const rivals = (claims.get(claim.server.instance.id) ?? [])
      .filter(
        ({ node, matchedBy }) =>
          node.name !== claim.node.name && strength(matchedBy) >= strength(claim.matchedBy),
      )
      .map(({ node }) => node.name);
    if (rivals.length === 0) return claim;
    return {
      node: claim.node,
      kind: "unknown",
      code: "server-claimed",
      message: `Node ${claim.node.name} matches ${describe([claim.server])}, but so does Node ${listSome(rivals)}.`,
      hint: `Delete the Node object that is left over from an earlier name, or ${SET_THE_ID}.`,
    };
  });
}

function strength(matchedBy: MatchedBy): number {
  return ["systemUUID", "providerID"].indexOf(matchedBy);
}

function noMatch(node: NodeFacts, nearNames: readonly string[]): Doubt {
  const near = nearNames.length > 0 ? ` Near matches: ${nearNames.map(quote).join(", ")}.` : "";
  return {
    kind: "unknown",
    code: "no-match",
    message: `Node ${node.name} has no providerID and matches no server.${near}`,
    hint: `A new server can take a moment to appear. Otherwise check the project and region of the credentials, give the server the Node's name, or ${SET_THE_ID}.`,
  };
}

function describe(servers: readonly Server[]): string {
  return listSome(servers.map(({ instance }) => `${quote(instance.name)} (${instance.providerID})`));
}
