import type { Change } from "../contract/plan.ts";
import type { CloudError } from "../errors/cloud-error.ts";
import { groupBy } from "../group-by.ts";
import type { Server } from "../instances/driver.ts";
import { filterChanged, routeAdded, routeRemoved } from "./changes.ts";
import type { RouteEntry, RouteTable } from "./driver.ts";
import { type Addition, newAmong, type RoutePlan } from "./plan.ts";
import type { Removal } from "./removals.ts";
import { type Failures, RouteWriter } from "./writer.ts";

export interface RouteOutcome<S> {
  readonly changes: Change[];
  readonly added: Addition<S>[];
  readonly removed: Removal<S>[];
  /** Routes that were not made, or that their server's source filter still blocks. */
  readonly unrouted: Failures<Addition<S>>;
  /** Routes that are still there, or whose entry in a source filter is. */
  readonly unremoved: Failures<Removal<S>>;
  /** The routes whose writes met a fault, and so may yet take effect. */
  readonly faults: ReadonlyMap<RouteEntry, CloudError>;
}

/**
 * Applies a plan. A route that fails is skipped, and the rest go on.
 *
 * A filter entry is added after its route and removed before it. However a run is cut off, the next
 * one can then tell from the routes which entries are ours.
 */
export async function applyRoutes<S extends Server>(
  plan: RoutePlan<S>,
  table: RouteTable<S>,
  signal: AbortSignal | undefined,
): Promise<RouteOutcome<S>> {
  const outcome: Omit<RouteOutcome<S>, "faults"> = {
    changes: [],
    added: [],
    removed: [],
    unrouted: new Map(),
    unremoved: new Map(),
  };
  const { changes, added, removed, unrouted, unremoved } = outcome;
  const { sourceFilter: filter } = table;
  const writer = new RouteWriter(table, signal);

  async function revoke(removals: readonly Removal<S>[]): Promise<Removal<S>[]> {
    if (!filter) return [...removals];
    const failures = await writer.toEach(
      groupBy(removals, ({ revokeOn, isDetached }) => [isDetached ? "detached" : revokeOn] as const),
      async (server, routes) =>
        server === "detached"
          ? filter.revokeDetached?.(routes, signal)
          : filter.revoke(server, routes, signal),
    );
    const revoked = settle(removals, failures, unremoved);
    for (const { revokeOn, entry } of revoked) {
      if (revokeOn) changes.push(filterChanged("delete", filter, revokeOn, entry));
    }
    return revoked;
  }

  async function remove(removals: readonly Removal<S>[]): Promise<void> {
    const done = settle(
      removals,
      await writer.toTable(removals, (routes) => table.remove(routes, signal)),
      unremoved,
    );
    removed.push(...done);
    changes.push(...done.map(routeRemoved));
  }

  async function add(additions: readonly Addition<S>[]): Promise<void> {
    for (const addition of additions) {
      // A second route beside one that could not be removed would send half of the traffic astray.
      const clash = addition.clashes.find((removal) => !removed.includes(removal));
      const error = clash && unremoved.get(clash);
      if (error) unrouted.set(addition, error);
      else unrouted.delete(addition);
    }
    const isOnCourse = (addition: Addition<S>) => !unrouted.has(addition);
    const missing = newAmong(additions).filter(isOnCourse);
    const done = settle(
      missing,
      await writer.toTable(missing, (routes) => table.add(routes, signal)),
      unrouted,
    );
    added.push(...done);
    changes.push(...done.map(routeAdded));
    if (!filter) return;
    const blocked = additions.filter((addition) => addition.needsAllowing && isOnCourse(addition));
    const failures = await writer.toEach(
      groupBy(blocked, ({ server }) => [server]),
      (server, routes) => filter.allow(server, routes, signal),
    );
    for (const { server, entry } of settle(blocked, failures, unrouted)) {
      changes.push(filterChanged("create", filter, server, entry));
    }
  }

  /** A Node is waiting, so these routes go even if their filter entries cannot. */
  async function replace(removals: readonly Removal<S>[], additions: readonly Addition<S>[]): Promise<void> {
    await revoke(removals);
    await remove(removals);
    await add(additions);
  }

  const withoutRoom = () =>
    newAmong([...unrouted.keys()]).filter(
      (addition) => unrouted.get(addition)?.code === "quota-exceeded" && !added.includes(addition),
    );

  await add(plan.first.add);
  await replace(plan.replace.remove, plan.replace.add);
  const expendable = [...plan.cleanUp.remove, ...plan.reserve];
  for (let waiting = withoutRoom(); waiting.length > 0 && expendable.length > 0; waiting = withoutRoom()) {
    await replace(expendable.splice(0, waiting.length), waiting);
  }
  await remove(await revoke(expendable.filter(({ when }) => when === "stale")));

  return { ...outcome, faults: writer.faults };
}

/** Adds `failures` to `all`, and gives the items that succeeded. */
function settle<T>(items: readonly T[], failures: Failures<T>, all: Failures<T>): T[] {
  for (const [item, error] of failures) all.set(item, error);
  return items.filter((item) => !failures.has(item));
}
