import { parseCIDR, rangeContains } from "@mooring/core/driver";
import { isBroken, octaviaWrites, type WireListener } from "../../api/octavia.ts";
import { type DesiredPort, EVERYONE, isEveryone } from "../desired/ports.ts";
import { childName, goName, portName, portNameOf } from "../marks.ts";
import type { ObservedListeners } from "../observe/listeners.ts";
import type { Candidate } from "../ownership/candidate.ts";
import { planPoolRemoval, poolOf } from "./pools.ts";
import {
  attempted,
  change,
  changedFields,
  combine,
  NOTHING,
  type OpenStackPlan,
  type PlanInput,
  type PortInput,
  planFieldUpdate,
  planWrite,
  subjectOf,
  withFields,
} from "./step.ts";

export function listenerBody(port: DesiredPort, { request, desired }: PlanInput) {
  return {
    name: childName("listener", port.index, request),
    protocol: port.listenerProtocol,
    protocol_port: port.port,
    ...port.listener,
    ...(desired.features.tags && { tags: [goName(request)] }),
  };
}

/** Why the port's listener cannot be changed in place. */
export function whyListenerUnfit({ listener, port }: PortInput): string | undefined {
  if (listener && isBroken(listener)) return "is in ERROR";
  return listener && listener.protocol !== port.listenerProtocol ? "has another protocol" : undefined;
}

export function planListenerCreation(input: PortInput): OpenStackPlan {
  const { observed, port, target } = input;
  const body = {
    ...listenerBody(port, input),
    loadbalancer_id: observed.balancer.id,
    default_pool_id: target?.id,
  };
  const what = change("create", "listener", portName(port), port.listenerProtocol);
  return planWrite(observed, octaviaWrites.listener.create(body), what);
}

/** Tags and headers that are not ours stay. */
export function planListenerUpdate(input: PortInput, listener: WireListener): OpenStackPlan {
  const { request, desired, observed, port } = input;
  const { allowed_cidrs, insert_headers, ...plain } = port.listener;
  const ranges = listener.allowed_cidrs ?? [];
  const isOpen =
    ranges.length === 0 ||
    (ranges.length === 1 && ranges[0] === EVERYONE[desired.family] && allowed_cidrs?.length === 1);
  const otherTags = listener.tags?.filter((tag) => !observed.goTags.includes(tag)) ?? [];
  const { "X-Forwarded-For": forwarding, ...otherHeaders } = listener.insert_headers ?? {};
  const isToForward = insert_headers?.["X-Forwarded-For"] !== undefined;
  const fields = {
    ...changedFields(listener, {
      ...plain,
      ...(allowed_cidrs && !(isOpen && desired.sourceRanges.length === 0) && { allowed_cidrs }),
      ...(desired.features.tags && { tags: [...otherTags, goName(request)] }),
    }),
    ...(insert_headers &&
      (forwarding === "true") !== isToForward && { insert_headers: { ...otherHeaders, ...insert_headers } }),
  };
  const update = planFieldUpdate(input, "listener", listener.id, fields, impactOfRanges(input, listener));
  return withFields(update, { renewsCertificate: "default_tls_container_ref" in fields });
}

/** New source ranges interrupt traffic unless they let in everyone whom the listener does. */
function impactOfRanges({ desired, port }: PortInput, listener: WireListener) {
  const wanted = port.listener.allowed_cidrs?.flatMap((cidr) => parseCIDR(cidr) ?? []) ?? [];
  const observed = listener.allowed_cidrs?.length ? listener.allowed_cidrs : [EVERYONE[desired.family]];
  const isShutOut = observed
    .flatMap((cidr) => parseCIDR(cidr) ?? [])
    .some((range) => !wanted.some((outer) => rangeContains(outer, range)));
  return wanted.length > 0 && isShutOut ? "interrupts" : undefined;
}

/** Source ranges that shut clients out do not wait for a change that the cloud has refused. */
export function planNarrowing(input: PortInput): OpenStackPlan {
  const { listener, port, refusals } = input;
  if (!listener) return NOTHING;
  const update = planFieldUpdate(
    input,
    "listener",
    listener.id,
    narrowedRanges(listener, port),
    impactOfRanges(input, listener),
  );
  return attempted(update, subjectOf(input, "ranges"), refusals);
}

/** The desired source ranges, if they differ and let in nobody whom the listener keeps out. */
export function narrowedRanges(listener: WireListener, port: DesiredPort): Record<string, unknown> {
  const { allowed_cidrs = [] } = port.listener;
  const observed = listener.allowed_cidrs?.flatMap((cidr) => parseCIDR(cidr) ?? []) ?? [];
  const isAllowed = (cidr: string) => {
    const range = parseCIDR(cidr);
    return observed.length === 0 || observed.some((outer) => range && rangeContains(outer, range));
  };
  const restricts = allowed_cidrs.some((cidr) => !isEveryone(cidr));
  return restricts && allowed_cidrs.every(isAllowed) ? changedFields(listener, { allowed_cidrs }) : {};
}

export function planPoolSwitch({ observed, port, target }: PortInput, listener: WireListener): OpenStackPlan {
  const write = octaviaWrites.listener.update(listener.id, { default_pool_id: target?.id });
  return planWrite(observed, write, change("update", "listener", portName(port), "switch to the new pool"));
}

/** Leaves its pool behind. */
export function planListenerDeletion(
  observed: Candidate,
  listener: WireListener,
  reason: string,
): OpenStackPlan {
  const what = change("delete", "listener", portNameOf(listener), reason, "interrupts");
  return planWrite(observed, octaviaWrites.listener.delete(listener.id), what);
}

/** The pool goes first, since afterwards there would be nothing to find it by. */
export function planListenerRemoval(
  observed: ObservedListeners,
  listener: WireListener,
  reason: string,
  cascades: boolean,
): OpenStackPlan {
  return combine(
    planPoolRemoval(observed, poolOf(observed, listener), portNameOf(listener), reason, cascades),
    planListenerDeletion(observed, listener, reason),
  );
}
