import { parseCIDR, rangeContains } from "@mooring/core/driver";
import type { WireListener } from "../../api/octavia.ts";
import type { Claim } from "../claim.ts";
import type { Goal } from "../goal.ts";
import { childName, goName } from "../marks.ts";
import type { PortShape } from "../port-shape.ts";
import { EVERYONE } from "../source-ranges.ts";
import { changedFields } from "./step.ts";

export function listenerBody(port: PortShape, { claimant, features }: Goal) {
  return {
    name: childName("listener", port.index, claimant),
    protocol: port.listenerProtocol,
    protocol_port: port.port,
    ...port.listener,
    ...(features.tags && { tags: [goName(claimant)] }),
  };
}

/** The fields to write on a live listener. Tags and headers that are not ours stay. */
export function listenerChanges(
  listener: WireListener,
  { goTags }: Claim,
  port: PortShape,
  { claimant, features, shape, family }: Goal,
): Record<string, unknown> {
  const isOpen =
    !listener.allowed_cidrs?.length ||
    (listener.allowed_cidrs.length === 1 &&
      listener.allowed_cidrs[0] === EVERYONE[family] &&
      port.listener.allowed_cidrs?.length === 1);
  const forwards = listener.insert_headers?.["X-Forwarded-For"] === "true";
  const { "X-Forwarded-For": _, ...otherHeaders } = listener.insert_headers ?? {};
  const { allowed_cidrs, insert_headers, ...plain } = port.listener;
  const wantsForwarding = insert_headers?.["X-Forwarded-For"] !== undefined;
  return {
    ...changedFields(listener, {
      ...plain,
      ...(allowed_cidrs && !(isOpen && shape.sourceRanges.length === 0) && { allowed_cidrs }),
      ...(features.tags && {
        tags: [...(listener.tags ?? []).filter((tag) => !goTags.includes(tag)), goName(claimant)],
      }),
    }),
    ...(insert_headers &&
      forwards !== wantsForwarding && { insert_headers: { ...otherHeaders, ...insert_headers } }),
  };
}

/** The wanted source ranges, if they differ and let in nobody whom the listener keeps out. */
export function narrowedRanges(listener: WireListener, port: PortShape): Record<string, unknown> {
  const { allowed_cidrs = [] } = port.listener;
  const present = listener.allowed_cidrs?.flatMap((cidr) => parseCIDR(cidr) ?? []) ?? [];
  const isAllowed = (cidr: string) => {
    const range = parseCIDR(cidr);
    return present.length === 0 || present.some((outer) => range && rangeContains(outer, range));
  };
  const restricts = allowed_cidrs.some((cidr) => !Object.values(EVERYONE).includes(cidr));
  return restricts && allowed_cidrs.every(isAllowed) ? changedFields(listener, { allowed_cidrs }) : {};
}
