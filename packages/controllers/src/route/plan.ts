import type { Lookup, NodeLike, RoutesResult } from "@mooring/core";
import { conditionOf, isManaged } from "../cluster/nodes.ts";
import type { Node, Patch } from "../cluster/objects.ts";
import type { Settings } from "../settings.ts";

const TYPE = "NetworkUnavailable";
const ROUTED = { status: "False", reason: "RouteCreated", message: "RouteController created a route" };
const UNROUTED = {
  status: "True",
  reason: "NoRouteCreated",
  message: "RouteController failed to create a route",
};

/** How a sync left a Node, or how a plan says that it would. */
export type RouteState = RoutesResult["nodes"][number]["state"];

/** What the route controller does about one Node, once the provider has dealt with its routes. */
export interface ConditionPlan {
  /** Its server is ours, and it lacks a route. */
  readonly isUnrouted: boolean;
  readonly patch: Patch | undefined;
}

export function planCondition(
  node: Node,
  state: RouteState,
  lookup: Lookup | undefined,
  now: number,
): ConditionPlan {
  // A Node in doubt keeps its route, and may be another cloud's. Calling it unreachable would stop its scheduling.
  const isUnrouted = state === "failed" && lookup?.kind === "found";
  return {
    isUnrouted,
    patch: state === "routed" || isUnrouted ? conditionPatch(node, !isUnrouted, now) : undefined,
  };
}

function conditionPatch(node: Node, isRouted: boolean, now: number): Patch | undefined {
  const [observed, desired] = [conditionOf(node, TYPE), isRouted ? ROUTED : UNROUTED];
  // A network plugin that has declared the network fine in its own words would only declare it again.
  if (observed?.status === desired.status && (isRouted || observed.reason === desired.reason))
    return undefined;
  const time = new Date(now).toISOString();
  const condition = { type: TYPE, ...desired, lastHeartbeatTime: time, lastTransitionTime: time };
  return {
    status: {
      conditions: [...(node.status.conditions ?? []).filter(({ type }) => type !== TYPE), condition],
    },
  };
}

export const isMarkedRouted = (node: Node) => conditionOf(node, TYPE)?.status === ROUTED.status;

export const hasPodRange = ({ spec }: Node) => Boolean(spec.podCIDRs?.length || spec.podCIDR);

/** A Node outside the selector is passed as another cloud's, so that it gets no route and loses none. */
export function forRouting(node: Node, settings: Settings): NodeLike {
  if (isManaged(node, settings)) return node;
  const { name } = node.metadata;
  return { metadata: { name }, spec: { ...node.spec, providerID: `unselected://${name}` } };
}
