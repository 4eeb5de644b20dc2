import type { Notice, Skipped } from "../contract/plan.ts";
import type { Resolution, Server } from "../instances/driver.ts";
import type { NodeFacts } from "../kubernetes/node.ts";
import { canonicalIP, type IPRange, rangeContains } from "../net/ip.ts";
import { RangeIndex } from "../net/range-index.ts";
import type { RouteEntry } from "./driver.ts";
import {
  familyUnroutable,
  podRangesUnmanaged,
  routeInTheWay,
  routeKept,
  routesUnmanaged,
} from "./notices.ts";
import { type ExistingRoute, gatherWishes, readRoutes, type TableView, type Wish } from "./wishes.ts";

export interface RouteSituation<S extends Server> {
  readonly table: TableView<S>;
  readonly servers: readonly S[];
  readonly resolutions: readonly Resolution<S>[];
  readonly clusterCIDRs: readonly IPRange[];
  readonly allowEmpty: boolean;
  /** Confines removals to routes with this destination. */
  readonly onlyDestination?: string | undefined;
}

export interface Removal<S> {
  readonly route: RouteEntry;
  /** The server whose source filter still lists the range. */
  readonly revokeOn: S | undefined;
}

export interface Addition<S> {
  readonly route: RouteEntry;
  readonly node: NodeFacts;
  readonly server: S;
}

export interface RoutePlan<S> {
  readonly remove: Removal<S>[];
  readonly add: Addition<S>[];
  /** Ranges that a server's source filter does not let through yet. */
  readonly allow: Addition<S>[];
  /** Next hops that keep a route from being removed only because nobody has confirmed them unused. */
  readonly unconfirmed: string[];
  readonly failed: Set<NodeFacts>;
  readonly skipped: Skipped[];
  readonly warnings: Notice[];
}

export function isManaged(range: IPRange, clusterCIDRs: readonly IPRange[]): boolean {
  return clusterCIDRs.some((cluster) => rangeContains(cluster, range));
}

export function holdersOf<S extends Server>(table: TableView<S>, servers: readonly S[]): Map<string, S> {
  return new Map(
    servers.flatMap((server) => table.nextHopsOf(server).map((hop) => [canonicalIP(hop), server])),
  );
}

/** Pure. `unused` holds the next hops that the cloud has confirmed nothing uses. */
export function planRoutes<S extends Server>(
  situation: RouteSituation<S>,
  unused: ReadonlySet<string>,
): RoutePlan<S> {
  const { table, clusterCIDRs } = situation;
  const existing = readRoutes(table.routes);
  const { wanted, held, unroutable, failed, skipped } = gatherWishes(situation.resolutions, existing, table);
  const warnings = [...unroutable].map(familyUnroutable);
  const plan: RoutePlan<S> = { remove: [], add: [], allow: [], unconfirmed: [], failed, skipped, warnings };

  const wantedKeys = new Set(wanted.map(keyOf));
  const heldRanges = new RangeIndex(held);
  const spare = existing.filter((route) => !wantedKeys.has(keyOf(route)));
  const unclaimed = spare.filter(
    ({ range }) =>
      heldRanges.overlapping(range).length === 0 && (situation.onlyDestination ?? range.cidr) === range.cidr,
  );
  const removed = planRemovals(plan, unclaimed, situation, unused);
  planAdditions(
    plan,
    wanted,
    spare.filter((route) => !removed.has(route)),
    table,
  );

  const outside = wanted.map(({ range }) => range).filter((range) => !isManaged(range, clusterCIDRs));
  if (clusterCIDRs.length > 0 && outside.length > 0) warnings.push(podRangesUnmanaged(outside));
  return plan;
}

const keyOf = ({ range, hop }: { range: IPRange; hop: string }) => `${range.cidr} ${hop}`;

function planRemovals<S extends Server>(
  plan: RoutePlan<S>,
  unclaimed: readonly ExistingRoute[],
  { table, servers, resolutions, clusterCIDRs, allowEmpty }: RouteSituation<S>,
  unused: ReadonlySet<string>,
): Set<ExistingRoute> {
  const ourServers = resolutions.flatMap((resolution) =>
    resolution.kind === "found" ? [resolution.server] : [],
  );
  const [ours, anyones] = [holdersOf(table, ourServers), holdersOf(table, servers)];
  const blanketReason = reasonToKeepAll(resolutions, allowEmpty);
  const removed = new Set<ExistingRoute>();

  function reasonToKeep({ hop }: ExistingRoute): string | undefined {
    if (blanketReason || ours.has(hop) || unused.has(hop)) return blanketReason;
    const holder = anyones.get(hop);
    if (holder) return `its next hop is the server ${holder.instance.name}, which is not one of these Nodes`;
    plan.unconfirmed.push(hop);
    return "something may still use its next hop";
  }

  for (const route of unclaimed.filter(({ range }) => isManaged(range, clusterCIDRs))) {
    const reason = reasonToKeep(route);
    if (reason) {
      plan.skipped.push(routeKept(route.entry, reason));
      continue;
    }
    const server = ours.get(route.hop);
    const listed = server && table.sourceFilter?.check(server, route.entry) === "listed";
    plan.remove.push({ route: route.entry, revokeOn: listed ? server : undefined });
    removed.add(route);
  }
  const unmanaged = unclaimed.filter(({ range }) => !isManaged(range, clusterCIDRs));
  if (unmanaged.length > 0) plan.warnings.push(routesUnmanaged(unmanaged.map(({ entry }) => entry)));
  return removed;
}

function reasonToKeepAll(
  resolutions: readonly Resolution<Server>[],
  allowEmpty: boolean,
): string | undefined {
  if (resolutions.length === 0 && !allowEmpty) return "the list of Nodes is empty, and allowEmpty is not set";
  const unreadable = resolutions.some(({ node }) => node.problem);
  return unreadable ? "it may belong to the Node that cannot be read" : undefined;
}

function planAdditions<S extends Server>(
  plan: RoutePlan<S>,
  wanted: readonly Wish<S>[],
  staying: readonly ExistingRoute[],
  table: TableView<S>,
): void {
  const obstacles = new RangeIndex(staying);
  for (const { node, range, server, hop, exists } of wanted) {
    const obstacle = obstacles
      .overlapping(range)
      .find(({ range: { cidr } }) => cidr === range.cidr || (table.forbidsOverlap && !cidr.endsWith("/0")));
    if (obstacle && !exists) {
      plan.failed.add(node);
      plan.skipped.push(routeInTheWay(node, range, obstacle.entry));
      continue;
    }
    const addition = { route: { destinationCIDR: range.cidr, nextHop: hop }, node, server };
    if (!exists) plan.add.push(addition);
    if (table.sourceFilter?.check(server, addition.route) === "blocked") plan.allow.push(addition);
  }
}
