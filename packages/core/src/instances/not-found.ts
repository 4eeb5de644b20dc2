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
    message: `The cloud says that the server ${lookup.providerID} does not exist.`,
    hint: "If it was deleted, delete its Node. If it runs in another project or region, leave the Node to the controller there.",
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
