import type { Change, Notice, Skipped } from "../contract/plan.ts";
import type { Server } from "../instances/driver.ts";
import type { NodeFacts } from "../kubernetes/node.ts";
import { parseCIDR, rangeContains } from "../net/ip.ts";
import { RangeIndex } from "../net/range-index.ts";
import type { DesiredRoute, ParsedRoute } from "./desired.ts";
import type { RouteEntry, SourceFilter } from "./driver.ts";
import {
  familyUnroutable,
  podRangesOutOfReach,
  podRangesUnmanaged,
  routeInTheWay,
  routeKept,
  routesUnmanaged,
} from "./notices.ts";
import { isManaged, type PlanInput, type Removal, type Unwanted } from "./removals.ts";

/** A route that must be made, let through its server's source filter, or both. */
export interface Addition<S> extends DesiredRoute<S> {
  readonly entry: RouteEntry;
  readonly needsAllowing: boolean;
  /** It cannot be made while one of these is there. */
  readonly clashes: readonly Removal<S>[];
}

/** Some removals, and then the additions that waited for them. */
export interface RouteStage<S> {
  readonly remove: readonly Removal<S>[];
  readonly add: readonly Addition<S>[];
}

/** Its stages are applied in this order, so that a Node waits for no removal that it does not need. */
export interface RoutePlan<S> {
  readonly first: RouteStage<S>;
  readonly replace: RouteStage<S>;
  readonly cleanUp: RouteStage<S>;
  /** What else may go if the cloud says that the table is full. */
  readonly reserve: readonly Removal<S>[];
  /** The additions that will be refused if the table's limit is as expected. They are still tried. */
  readonly excess: readonly Addition<S>[];
  readonly failed: Set<NodeFacts>;
  readonly skipped: Skipped[];
}

export const stagesOf = <S>({ first, replace, cleanUp }: RoutePlan<S>) => [first, replace, cleanUp];

/** Pure. Additions are made in the order of `desired.routes`. */
export function planRoutes<S extends Server>(
  { table, desired }: PlanInput<S>,
  unwanted: Unwanted<S>,
  limit = Number.POSITIVE_INFINITY,
): RoutePlan<S> {
  const [failed, skipped] = [new Set(desired.failed), [...desired.skipped]];
  const [staying, removable] = [new RangeIndex(unwanted.staying), new RangeIndex(unwanted.removable)];
  const inTheWay = new Set<Removal<S>>();
  const [independent, dependent]: [Addition<S>[], Addition<S>[]] = [[], []];

  for (const route of desired.routes) {
    const { node, range, server, hop, exists } = route;
    const isClash = ({ range: { cidr } }: ParsedRoute) =>
      cidr === range.cidr || (table.forbidsOverlap === true && !cidr.endsWith("/0"));
    const obstacle = exists ? undefined : staying.overlapping(range).find(isClash);
    if (obstacle) {
      failed.add(node);
      skipped.push(routeInTheWay(node, range, obstacle.entry, unwanted.kept.get(obstacle.entry)));
      continue;
    }
    // A narrower route takes part of the traffic, and a wider one's filter entry may be what lets it through.
    const displaced = removable
      .overlapping(range)
      .filter((old) => isClash(old) || rangeContains(range, old.range) || old.revokeOn === server);
    for (const removal of displaced) inTheWay.add(removal);
    const entry = { destinationCIDR: range.cidr, nextHop: hop };
    const needsAllowing =
      table.sourceFilter?.check(server, entry) === "blocked" ||
      displaced.some(({ revokeOn }) => revokeOn === server);
    if (exists && !needsAllowing) continue;
    const clashes = exists ? [] : displaced.filter(isClash);
    (displaced.length > 0 ? dependent : independent).push({ entry, needsAllowing, clashes, ...route });
  }

  const others = (when: Removal<S>["when"]) =>
    unwanted.removable.filter((removal) => removal.when === when && !inTheWay.has(removal));
  const expendable = [...others("stale"), ...others("room")];
  const free = Math.max(0, limit - table.routes.length);
  const shortage = newAmong([...independent, ...dependent]).length - free - inTheWay.size;
  const lacking = shortage - expendable.length;
  const remove = [...inTheWay, ...expendable.splice(0, Math.max(0, shortage))];
  const overflow = new Set(remove.length > 0 ? newAmong(independent).slice(free) : []);
  const first = independent.filter((addition) => !overflow.has(addition));
  const second = [...dependent, ...overflow];
  return {
    first: { remove: [], add: first },
    replace: { remove, add: second },
    cleanUp: { remove: expendable.filter(({ when }) => when === "stale"), add: [] },
    reserve: expendable.filter(({ when }) => when === "room"),
    excess: lacking > 0 ? newAmong([...first, ...second]).slice(-lacking) : [],
    failed,
    skipped,
  };
}

export function newAmong<S>(additions: readonly Addition<S>[]): Addition<S>[] {
  return additions.filter(({ exists }) => !exists);
}

/** What to say of the pod ranges, and of the routes that are left once `removed` have gone. */
export function noticesOf<S extends Server>(
  { table, desired, clusterCIDRs }: PlanInput<S>,
  unwanted: Unwanted<S>,
  removed: readonly Removal<S>[],
): { skipped: Skipped[]; warnings: Notice[] } {
  const gone = new Set(removed.map(({ entry }) => entry));
  const warnings = [...desired.unroutable].map(familyUnroutable);
  const unmanaged = unwanted.unmanaged.filter((entry) => !gone.has(entry));
  if (unmanaged.length > 0) warnings.push(routesUnmanaged(unmanaged));

  const ranges = desired.routes.map(({ range }) => range);
  const outside = ranges.filter((range) => !isManaged(range, clusterCIDRs));
  if (clusterCIDRs.length > 0 && outside.length > 0) warnings.push(podRangesUnmanaged(outside));
  const reach = parseCIDR(table.reach ?? "");
  const outOfReach = ranges.filter((range) => reach && !rangeContains(reach, range));
  if (reach && outOfReach.length > 0) warnings.push(podRangesOutOfReach(outOfReach, reach.cidr));

  const skipped = [...unwanted.kept].flatMap(([entry, reason]) =>
    gone.has(entry) ? [] : routeKept(entry, reason),
  );
  return { skipped, warnings };
}

/** Listed only where it is the one write. Otherwise marking a route is part of making or removing it. */
export const marksChanged = (): Change => ({
  action: "update",
  resource: "route-marks",
  name: "routes",
  summary: "record which routes are this cluster's",
  impact: "mark",
});

export function routeAdded({ entry, node }: Addition<unknown>): Change {
  const summary = `via ${entry.nextHop}, for Node ${node.name}`;
  return { action: "create", resource: "route", name: entry.destinationCIDR, summary };
}

export function routeRemoved({ entry, goneNode }: Removal<unknown>): Change {
  const why = goneNode ? `of Node ${goneNode.name}, whose server has been deleted` : "wanted by no Node";
  return {
    action: "delete",
    resource: "route",
    name: entry.destinationCIDR,
    summary: `via ${entry.nextHop}, ${why}`,
    ...(!goneNode && { impact: "interrupts" }),
  };
}

export function filterChanged(
  action: "create" | "delete",
  { resource }: Pick<SourceFilter<Server>, "resource">,
  server: Server,
  route: RouteEntry,
): Change {
  return { action, resource, name: route.destinationCIDR, summary: `on server ${server.instance.name}` };
}

/** In the order in which they are applied. */
export function changesOf<S extends Server>(
  { remove, add }: RouteStage<S>,
  filter: SourceFilter<S> | undefined,
): Change[] {
  return [
    ...remove.flatMap(({ entry, revokeOn }) =>
      filter && revokeOn ? [filterChanged("delete", filter, revokeOn, entry)] : [],
    ),
    ...remove.map(routeRemoved),
    ...newAmong(add).map(routeAdded),
    ...add.flatMap(({ entry, server, needsAllowing }) =>
      filter && needsAllowing ? [filterChanged("create", filter, server, entry)] : [],
    ),
  ];
}
