import type { Notice, Skipped } from "../contract/plan.ts";
import type { CloudError } from "../errors/cloud-error.ts";
import type { NodeFacts } from "../kubernetes/node.ts";
import type { IPFamily, IPRange } from "../net/ip.ts";
import { count, listSome, quote } from "../text/format.ts";
import type { RouteEntry } from "./driver.ts";

const describeRoute = (route: RouteEntry) => `${route.destinationCIDR} via ${route.nextHop}`;

const about = (node: NodeFacts, notice: Notice): Skipped => ({
  ...notice,
  node: node.name,
  retryable: false,
});

export function invalidPodCIDR(node: NodeFacts, text: string): Skipped {
  return about(node, {
    code: "invalid-pod-cidr",
    message: `The pod range ${quote(text)} of Node ${node.name} is not a CIDR.`,
    hint: "Give the Node a range such as 10.244.3.0/24.",
  });
}

export function noNextHop(node: NodeFacts, range: IPRange): Skipped {
  return about(node, {
    code: "no-next-hop",
    message: `The server of Node ${node.name} has no ${range.family} address through which ${range.cidr} can be routed.`,
    hint: "Attach the server to the network that holds the routes.",
  });
}

export function podRangesOverlap(node: NodeFacts, range: IPRange, rival: NodeFacts): Skipped {
  return about(node, {
    code: "pod-cidr-overlap",
    message: `The pod range ${range.cidr} of Node ${node.name} overlaps that of Node ${rival.name}.`,
    hint: "Delete the Node that should not have it, so that it registers again and gets a range of its own.",
  });
}

export function routeInTheWay(
  node: NodeFacts,
  range: IPRange,
  obstacle: RouteEntry,
  reason?: string,
): Skipped {
  return about(node, {
    code: "route-conflict",
    message: `The pod range ${range.cidr} of Node ${node.name} cannot be routed: the route ${describeRoute(obstacle)} is in the way, and may be someone else's${reason ? ` (${reason})` : ""}.`,
    hint: "Delete that route if it is stale. Check that clusterCIDRs is set, and that no other cluster uses this range.",
  });
}

export function routeKept(route: RouteEntry, reason: string): Skipped {
  return {
    code: "route-kept",
    message: `No Node wants the route ${describeRoute(route)}, but it stays: ${reason}.`,
    hint: "If it is stale, remove it with routes.delete. If it is another cluster's, give each cluster its own pod range.",
    retryable: false,
  };
}

export function routesUnmanaged(routes: readonly RouteEntry[]): Notice {
  return {
    code: "route-unmanaged",
    message: `Left alone ${count(routes.length, "route")} outside clusterCIDRs: ${listSome(routes.map(describeRoute))}.`,
    hint: "Nothing needs doing, unless these are stale pod routes. Then pass the cluster's pod ranges as clusterCIDRs.",
  };
}

export function podRangesUnmanaged(ranges: readonly IPRange[]): Notice {
  return {
    code: "pod-cidr-outside",
    message: `Pod ranges lie outside clusterCIDRs, so their routes stay until a new Node needs the range or the room: ${listSome(ranges.map(({ cidr }) => cidr))}.`,
    hint: "Set clusterCIDRs to the ranges that kube-controller-manager allocates from.",
  };
}

export function podRangesOutOfReach(ranges: readonly IPRange[], reach: string): Notice {
  return {
    code: "pod-cidr-outside-network",
    message: `Pod ranges lie outside the network's range ${reach}, so servers do not send their traffic to its routes: ${listSome(ranges.map(({ cidr }) => cidr))}.`,
    hint: "Extend the network's range to cover the pod ranges, or give each server a route for them through the network's gateway.",
  };
}

const FOR_MORE_ROOM =
  "Remove routes that nothing needs, have the cloud's operator raise the limit, or let the CNI tunnel pod traffic.";

export function noRoomForRoute({ node, range }: { node: NodeFacts; range: IPRange }, limit: number): Skipped {
  return about(node, {
    code: "quota-exceeded",
    message: `The router or network holds at most ${limit} routes, which leaves no room for the pod range ${range.cidr} of Node ${node.name}.`,
    hint: FOR_MORE_ROOM,
  });
}

export function tableTooSmall(routes: number, limit: number): Notice {
  return {
    code: "route-table-full",
    message: `The router or network is expected to hold ${limit} routes, which leaves no room for ${routes} of the new ones.`,
    hint: FOR_MORE_ROOM,
  };
}

const WITHOUT_MARKS =
  "After a restart, the route of a Node that was deleted meanwhile can block its pod range.";

export function routesUnmarked({ message, hint, retryable }: CloudError): Skipped {
  return {
    code: "routes-unmarked",
    message: `The routes work, but the router or network could not be marked with which of them are ours: ${message}`,
    hint: retryable ? hint : `Let these credentials write its tags or labels. ${WITHOUT_MARKS}`,
    retryable,
  };
}

export function noRoomForMarks(): Skipped {
  return {
    code: "routes-unmarked",
    message: "The routes work, but the router or network has no room to mark all of ours.",
    hint: `Remove some of its other tags or labels. ${WITHOUT_MARKS}`,
    retryable: false,
  };
}

export function familyUnroutable(family: IPFamily): Notice {
  return {
    code: "family-unroutable",
    message: `This router or network cannot route ${family}, so ${family} pod ranges get no route.`,
    hint: `Let the CNI tunnel ${family} traffic, or attach an ${family} subnet where the cloud has them.`,
  };
}
