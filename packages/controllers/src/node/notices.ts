import type { Instance, Lookup, Notice } from "@mooring/core";
import { noticeOf, quote } from "@mooring/core/internal";
import type { Node } from "../cluster/objects.ts";

export function whyNotFound(lookup: Exclude<Lookup, { kind: "found" }>): Notice {
  if (lookup.kind !== "gone") return noticeOf(lookup);
  return {
    code: "server-gone",
    message: `The cloud says that the server ${lookup.providerID} does not exist.`,
    hint: "If it was deleted, the Node can go too. If not, check the project and region of the credentials.",
  };
}

export const hasCode = (lookup: Lookup, code: string) => "code" in lookup && lookup.code === code;

/** As far as can be told, another set of controllers looks after this Node. */
export const isElsewhere = (lookup: Lookup) => lookup.kind === "foreign" || hasCode(lookup, "other-scope");

const deleteByHand = ({ metadata }: Node) =>
  `If the server was deleted, run kubectl delete node ${metadata.name}. If it runs elsewhere, leave the Node to the controller there.`;

export function neverSeen(node: Node): Lookup {
  return {
    kind: "unknown",
    code: "never-seen",
    message: `The cloud does not show ${node.spec.providerID}, and nothing records that it ever did, so the server may be in another project or region.`,
    hint: deleteByHand(node),
  };
}

export function otherScope(node: Node): Lookup {
  return {
    kind: "unknown",
    code: "other-scope",
    message: `The cloud does not show ${node.spec.providerID}, which was seen with credentials that may be for another project or region.`,
    hint: deleteByHand(node),
  };
}

export function serverReplaced({ metadata: { name }, spec }: Node, successor: Instance | undefined): Notice {
  const other = successor
    ? `the server ${quote(successor.name)} (${successor.providerID})`
    : "another machine";
  return {
    code: "server-replaced",
    message: `Node ${name} names the server ${spec.providerID}, which is missing, and ${other} has taken its place. A providerID cannot be changed, so the Node's addresses, routes and backends cannot follow.`,
    hint: `If the kubelet runs on the new server, drain the Node, run kubectl delete node ${name}, and restart the kubelet so that it registers afresh.`,
  };
}
