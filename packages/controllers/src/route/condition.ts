import type { NodeLike } from "@mooring/core";
import type { Node } from "../cluster/objects.ts";
import { conditionOf, isManaged } from "../node/facts.ts";
import type { Settings } from "../settings.ts";

const TYPE = "NetworkUnavailable";
const ROUTED = { status: "False", reason: "RouteCreated", message: "RouteController created a route" };
const UNROUTED = {
  status: "True",
  reason: "NoRouteCreated",
  message: "RouteController failed to create a route",
};

export function conditionPatch(node: Node, isRouted: boolean, now: number) {
  const [present, wanted] = [conditionOf(node, TYPE), isRouted ? ROUTED : UNROUTED];
  // A network plugin that has declared the network fine in its own words would only declare it again.
  if (present?.status === wanted.status && (isRouted || present.reason === wanted.reason)) return undefined;
  const time = new Date(now).toISOString();
  const condition = { type: TYPE, ...wanted, lastHeartbeatTime: time, lastTransitionTime: time };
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
