import type { Resolution, Server } from "../instances/driver.ts";
import type { NodeFacts } from "../kubernetes/node.ts";
import { canonicalIP, type IPRange, rangeContains } from "../net/ip.ts";
import { RangeIndex } from "../net/range-index.ts";
import { type Desired, keyOf, type ObservedRoute, OTHER_MEMBER, type TableView } from "./desired.ts";
import type { RouteEntry } from "./driver.ts";
import type { Owners } from "./ownership.ts";

/** All that a plan is made from. */
export interface PlanInput<S extends Server> {
  readonly table: TableView<S>;
  readonly observed: readonly ObservedRoute[];
  readonly desired: Desired<S>;
  readonly ownerOf: Owners["of"];
  readonly servers: readonly S[];
  readonly resolutions: readonly Resolution<S>[];
  readonly clusterCIDRs: readonly IPRange[];
  readonly allowEmpty: boolean;
  /** Confines removals to routes with this destination. */
  readonly onlyDestination?: string | undefined;
  /** Kubernetes has not given the Node this range, so another Node may still want our route to it. */
  readonly isExtraRange?: boolean;
}

/** A route that may be removed. */
export interface Removal<S> extends ObservedRoute {
  /** `stale` goes at once. `room` goes when a Node needs its range or its room, and `range` only for the first. */
  readonly when: "stale" | "room" | "range";
  /** The Node that still has the range, though its server has been deleted. */
  readonly goneNode: NodeFacts | undefined;
  /** The server whose source filter still lists the range. */
  readonly revokeOn: S | undefined;
  /** It is ours, and no server holds its next hop. */
  readonly isDetached: boolean;
}

/** What becomes of the routes that no Node wants. */
export interface Unwanted<S> {
  readonly removable: Removal<S>[];
  readonly staying: ObservedRoute[];
  /** What to report of those that are not removed: why each stays, or that it lies outside `clusterCIDRs`. */
  readonly kept: Map<RouteEntry, string>;
  readonly unmanaged: RouteEntry[];
  /** What to ask the cloud, since more routes could then go: `unused` next hops, and those `vacated` by a Node. */
  readonly unconfirmed: { readonly unused: Set<string>; readonly vacated: Map<string, NodeFacts> };
}

/** The cloud's answers to `unconfirmed`. */
export interface Confirmed {
  readonly unused: ReadonlySet<string>;
  readonly vacated: ReadonlySet<string>;
}

/** When a route may go, if ever, and why it stays until then. */
interface Verdict {
  readonly when?: Removal<unknown>["when"];
  readonly reason?: string | undefined;
}

const EMPTY = "the list of Nodes is empty, and allowEmpty is not set";
const UNREADABLE = "it may belong to the Node that cannot be read";

export function isManaged(range: IPRange, clusterCIDRs: readonly IPRange[]): boolean {
  return clusterCIDRs.some((cluster) => rangeContains(cluster, range));
}

export function holdersOf<S extends Server>(table: TableView<S>, servers: readonly S[]): Map<string, S> {
  return new Map(
    servers.flatMap((server) => table.nextHopsOf(server).map((hop) => [canonicalIP(hop), server])),
  );
}

/** Pure. */
export function judgeUnwanted<S extends Server>(input: PlanInput<S>, confirmed: Confirmed): Unwanted<S> {
  const { table, desired, resolutions, clusterCIDRs, allowEmpty, onlyDestination } = input;
  const unconfirmed: Unwanted<S>["unconfirmed"] = { unused: new Set(), vacated: new Map() };
  const unwanted: Unwanted<S> = { removable: [], staying: [], kept: new Map(), unmanaged: [], unconfirmed };
  const desiredKeys = new Set(desired.routes.map(keyOf));
  const routes = input.observed.filter((route) => !desiredKeys.has(keyOf(route)));
  if (routes.length === 0) return unwanted;
  const found = resolutions.flatMap((resolution) => (resolution.kind === "found" ? [resolution.server] : []));
  const [nodeServers, allServers] = [holdersOf(table, found), holdersOf(table, input.servers)];
  const heldRanges = new RangeIndex(desired.held);
  const isAdding = desired.routes.some(({ exists }) => !exists);
  const isEmpty = resolutions.length === 0 && !allowEmpty;
  const hasUnreadableNode = resolutions.some(({ node }) => node.problem);

  function judgeOurs({ range, hop }: ObservedRoute, goneNode: NodeFacts | undefined): Verdict {
    if (!goneNode) {
      if (hasUnreadableNode) return { when: "range", reason: UNREADABLE };
      return { when: isManaged(range, clusterCIDRs) ? "stale" : "room" };
    }
    if (allServers.has(hop) || confirmed.vacated.has(hop)) return { when: "room" };
    if (isAdding) unconfirmed.vacated.set(hop, goneNode);
    return {};
  }

  /** A route that is not ours must provably serve nobody else. */
  function judgeOther(route: ObservedRoute, goneNode: NodeFacts | undefined): Verdict {
    if (!isManaged(route.range, clusterCIDRs)) return {};
    if (hasUnreadableNode) return { reason: UNREADABLE };
    const marked = input.ownerOf(route) === "theirs" ? "another cluster has marked it" : undefined;
    const when = marked || goneNode ? "room" : "stale";
    if (nodeServers.has(route.hop) || confirmed.unused.has(route.hop)) return { when, reason: marked };
    const holder = allServers.get(route.hop);
    if (!holder && (when === "stale" || isAdding)) unconfirmed.unused.add(route.hop);
    const inUse = holder
      ? `its next hop is the server ${holder.instance.name}, which is not one of these Nodes`
      : "something may still use its next hop";
    return { reason: marked ?? inUse };
  }

  /** Whether a route of ours is left from an earlier Node, whose range has gone to a Node of another member. */
  function isOutdated({ hop }: ObservedRoute, { providerID, ips }: NodeFacts): boolean {
    if (!providerID?.startsWith(`${OTHER_MEMBER}://`) || ips.length === 0 || ips.includes(hop)) return false;
    if (!allServers.has(hop)) unconfirmed.unused.add(hop);
    return nodeServers.has(hop) || confirmed.unused.has(hop);
  }

  function removalOf(route: ObservedRoute): Removal<S> | undefined {
    const { range, hop, entry } = route;
    if ((onlyDestination ?? range.cidr) !== range.cidr) return undefined;
    const isOurs = input.ownerOf(route) === "ours" && !input.isExtraRange;
    // Ours were each made for one range. Any other may serve every range that it overlaps.
    const overlapping = heldRanges
      .overlapping(range)
      .filter((held) => !isOurs || (held.range.cidr === range.cidr && !isOutdated(route, held.node)));
    if (overlapping.some(({ givesWay }) => !givesWay)) return undefined;
    const goneNode = overlapping[0]?.node;
    const { when, reason }: Verdict = isEmpty
      ? { reason: EMPTY }
      : (isOurs ? judgeOurs : judgeOther)(route, goneNode);
    if (!goneNode && !isManaged(range, clusterCIDRs)) unwanted.unmanaged.push(entry);
    else if (!goneNode && reason) unwanted.kept.set(entry, reason);
    if (!when) return undefined;
    const server = (isOurs ? allServers : nodeServers).get(hop);
    const revokeOn = server && table.sourceFilter?.check(server, entry) === "listed" ? server : undefined;
    return { ...route, when, goneNode, revokeOn, isDetached: isOurs && !server };
  }

  for (const route of routes) {
    const removal = removalOf(route);
    if (removal) unwanted.removable.push(removal);
    else unwanted.staying.push(route);
  }
  return unwanted;
}
