import type { Skipped } from "../contract/plan.ts";
import { groupBy } from "../group-by.ts";
import type { Resolution, Server } from "../instances/driver.ts";
import { skipNode } from "../instances/missing.ts";
import type { NodeFacts } from "../kubernetes/node.ts";
import { canonicalIP, familyOf, type IPFamily, type IPRange, parseCIDR } from "../net/ip.ts";
import { RangeIndex } from "../net/range-index.ts";
import { oncePerObject } from "../once.ts";
import type { RouteEntry, RouteTable } from "./driver.ts";
import { invalidPodCIDR, noNextHop, podRangesOverlap } from "./notices.ts";

/** The providerID scheme with which a combination shows a member the Nodes of its other members. */
export const OTHER_MEMBER = "other-member";

/** What planning reads from a table. None of it asks the cloud. */
export type TableView<S extends Server> = Omit<
  RouteTable<S>,
  "unused" | "vacated" | "checkTraffic" | "add" | "remove"
>;

/** The two halves of a route, in a form that can be compared. */
export interface ParsedRoute {
  readonly range: IPRange;
  readonly hop: string;
}

export const keyOf = ({ range, hop }: ParsedRoute) => `${range.cidr} ${hop}`;

/** A route of the table. */
export interface ObservedRoute extends ParsedRoute {
  readonly entry: RouteEntry;
}

/** One pod range of one Node. */
export interface PodRange {
  readonly node: NodeFacts;
  readonly range: IPRange;
}

/** A route that a Node needs. */
export interface DesiredRoute<S> extends PodRange {
  readonly server: S;
  readonly hop: string;
  readonly exists: boolean;
}

/** A range that cannot be routed now. */
interface HeldRange extends PodRange {
  /** Its server has been deleted. */
  readonly isGone: boolean;
  /** Its Node is not Ready either, so it gives way to a living Node. */
  readonly givesWay: boolean;
}

/** What the Nodes need, and what they cannot have. */
export interface Desired<S> {
  readonly routes: DesiredRoute<S>[];
  readonly held: HeldRange[];
  readonly unroutable: Set<IPFamily>;
  readonly failed: Set<NodeFacts>;
  readonly skipped: Skipped[];
}

export function parseRoutes(entries: readonly RouteEntry[]): ObservedRoute[] {
  return entries.flatMap((entry) => {
    const range = parseCIDR(entry.destinationCIDR);
    return range ? [{ entry, range, hop: canonicalIP(entry.nextHop) }] : [];
  });
}

/** Works out the route that each pod range needs, or why it can have none. */
export function desiredRoutes<S extends Server>(
  resolutions: readonly Resolution<S>[],
  observed: readonly ObservedRoute[],
  table: TableView<S>,
): Desired<S> {
  const desired: Desired<S> = { routes: [], held: [], unroutable: new Set(), failed: new Set(), skipped: [] };
  const byDestination = groupBy(observed, ({ range }) => [range.cidr]);
  const hopsInUse = (range: IPRange) => byDestination.get(range.cidr)?.map(({ hop }) => hop) ?? [];
  let allPods: RangeIndex<PodRange> | undefined;
  function rivalOf({ node, range }: PodRange): PodRange | undefined {
    allPods ??= new RangeIndex(resolutions.filter((other) => !givesWay(other)).flatMap(claimsOf));
    return allPods.overlapping(range).find((other) => other.node !== node);
  }
  const fail = (node: NodeFacts, reason: Skipped) => {
    desired.failed.add(node);
    desired.skipped.push(reason);
  };

  function routeFor({ node, range }: PodRange, server: S): DesiredRoute<S> | Skipped {
    const usable = table.nextHopsOf(server).map(canonicalIP);
    const hops = usable.filter((hop) => familyOf(hop) === range.family);
    // A working route is never moved to another address of the same server.
    const observedHop = hopsInUse(range).find((hop) => hops.includes(hop));
    const hop = observedHop ?? node.ips.find((ip) => hops.includes(ip)) ?? hops[0];
    if (hop === undefined) return noNextHop(node, range);
    const rival = observedHop ? undefined : rivalOf({ node, range });
    if (rival) return podRangesOverlap(node, range, rival.node);
    return { node, range, server, hop, exists: observedHop !== undefined };
  }

  function consider(resolution: Resolution<S>, range: IPRange): void {
    const { node } = resolution;
    if (table.families && !table.families.includes(range.family)) {
      desired.unroutable.add(range.family);
    } else if (resolution.kind === "found") {
      const route = routeFor({ node, range }, resolution.server);
      if ("hop" in route) {
        desired.routes.push(route);
        return;
      }
      fail(node, route);
    } else if (resolution.kind !== "unknown" || !hopsInUse(range).some((hop) => node.ips.includes(hop))) {
      // Doubt about its server does not take the network from a Node whose route is in place.
      desired.failed.add(node);
    }
    desired.held.push({ node, range, isGone: resolution.kind === "gone", givesWay: givesWay(resolution) });
  }

  for (const resolution of resolutions) {
    const { node } = resolution;
    if (resolution.kind !== "found" && (node.podCIDRs.length > 0 || node.problem)) {
      desired.skipped.push(skipNode(resolution));
    }
    if (node.problem) desired.failed.add(node);
    for (const text of node.podCIDRs.filter((_, i) => !parsePodCIDRs(node)[i]))
      fail(node, invalidPodCIDR(node, text));
    for (const range of podRangesOf(node)) consider(resolution, range);
  }
  return desired;
}

const givesWay = ({ kind, node }: Resolution<Server>) => kind === "gone" && !node.ready;

const claimsOf = ({ node }: Resolution<Server>) => podRangesOf(node).map((range) => ({ node, range }));

/** In the order of `podCIDRs`, with `undefined` for each that cannot be read. */
const parsePodCIDRs = oncePerObject(({ podCIDRs }: NodeFacts) => podCIDRs.map(parseCIDR));

function podRangesOf(node: NodeFacts): IPRange[] {
  const ranges = parsePodCIDRs(node).filter((range) => range !== undefined);
  return ranges.filter(({ cidr }, i) => ranges.findIndex((range) => range.cidr === cidr) === i);
}
