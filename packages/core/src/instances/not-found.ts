import type { Lookup } from "../contract/instances.ts";
import type { Notice, Skipped } from "../contract/plan.ts";
import { noticeOf } from "../errors/cloud-error.ts";
import type { NodeFacts } from "../kubernetes/node.ts";

type NotFound = Exclude<Lookup, { kind: "found" }>;

const TRANSIENT_CODES = new Set(["no-match", "no-witness", "cloud-part-down"]);

export function whyNotFound(lookup: NotFound): Notice {
  if (lookup.kind !== "gone") return noticeOf(lookup);
  return {
    code: "server-gone",
    message: `The server ${lookup.providerID} has been deleted.`,
    hint: "Delete its Node. Until then, its routes and backends are kept.",
  };
}

/** Whether the same lookup may find the server later, with nothing changed by hand. */
export function isTransient({ code }: Notice): boolean {
  return TRANSIENT_CODES.has(code);
}

export function skipNode(resolution: NotFound & { readonly node: NodeFacts }): Skipped {
  const reason = whyNotFound(resolution);
  return { ...reason, node: resolution.node.name, retryable: isTransient(reason) };
}
