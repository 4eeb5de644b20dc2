import type { Lookup, Notice } from "@mooring/core";
import { noticeOf } from "@mooring/core/internal";

export function whyNotFound(lookup: Exclude<Lookup, { kind: "found" }>): Notice {
  if (lookup.kind !== "gone") return noticeOf(lookup);
  return {
    code: "server-gone",
    message: `The cloud says that the server ${lookup.providerID} does not exist.`,
    hint: "If it was deleted, the Node can go too. If not, check the project and region of the credentials.",
  };
}
