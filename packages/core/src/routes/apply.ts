import { mapLimited } from "../async/limiter.ts";
import type { Change } from "../contract/plan.ts";
import { type CloudError, isCloudError, isRefusal } from "../errors/cloud-error.ts";
import { groupBy } from "../group-by.ts";
import type { Server } from "../instances/driver.ts";
import type { RouteEntry, RouteTable } from "./driver.ts";
import { type Addition, filterChanged, newAmong, type RoutePlan, routeAdded, routeRemoved } from "./plan.ts";
import type { Removal } from "./removals.ts";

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
 * one can then tell from the routes which entries are ours. `onWrite` is told of each change when it is made.
 */
export async function applyRoutes<S extends Server>(
  plan: RoutePlan<S>,
  table: RouteTable<S>,
  onWrite: (change: Change) => void,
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
      ({ revokeOn, entry }) => revokeOn && onWrite(filterChanged("delete", filter, revokeOn, entry)),
    );
    const revoked = settle(removals, failures, unremoved);
    for (const { revokeOn, entry } of revoked) {
      if (revokeOn) changes.push(filterChanged("delete", filter, revokeOn, entry));
    }
    return revoked;
  }

  async function remove(removals: readonly Removal<S>[]): Promise<void> {
    const failures = await writer.toTable(
      removals,
      (routes) => table.remove(routes, signal),
      (removal) => onWrite(routeRemoved(removal)),
    );
    const done = settle(removals, failures, unremoved);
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
    const unmade = await writer.toTable(
      missing,
      (routes) => table.add(routes, signal),
      (addition) => onWrite(routeAdded(addition)),
    );
    const done = settle(missing, unmade, unrouted);
    added.push(...done);
    changes.push(...done.map(routeAdded));
    if (!filter) return;
    const blocked = additions.filter((addition) => addition.needsAllowing && isOnCourse(addition));
    const failures = await writer.toEach(
      groupBy(blocked, ({ server }) => [server]),
      (server, routes) => filter.allow(server, routes, signal),
      ({ server, entry }) => onWrite(filterChanged("create", filter, server, entry)),
    );
    const allowed = settle(blocked, failures, unrouted);
    const lost = await writer.toEach(
      groupBy(allowed, () => ["all"]),
      async () => filter.verifyAllowed?.(signal),
    );
    for (const { server, entry } of settle(allowed, lost, unrouted)) {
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

/** After this many single routes in a row have met a fault, it is the cloud that is failing. */
const MAX_FAULTS = 3;
/** Enough to keep every connection busy. Each write that waits for one takes 10 kB, and holds up later requests. */
const WRITES_AT_ONCE = 32;

interface Item {
  readonly entry: RouteEntry;
}

type Failures<T> = Map<T, CloudError>;

/** Unlike a refusal, a fault may be of one route or of the whole cloud. */
const isFault = (error: unknown): error is CloudError & { code: "unavailable" | "timeout" } =>
  isCloudError(error, "unavailable", "timeout");

/** Sends the writes of one run, so that a route which is refused, fails or is slow does not stop the rest. */
class RouteWriter {
  /** The routes whose last write met a fault. */
  readonly faults = new Map<RouteEntry, CloudError>();
  readonly #table: Pick<RouteTable, "batches" | "repeatable">;
  readonly #signal: AbortSignal | undefined;

  constructor(table: Pick<RouteTable, "batches" | "repeatable">, signal: AbortSignal | undefined) {
    this.#table = table;
    this.#signal = signal;
  }

  /** A batch that fails is halved until the routes at fault are found. */
  async toTable<T extends Item>(
    items: readonly T[],
    write: (routes: RouteEntry[]) => Promise<void>,
    onWritten: (item: T) => void,
  ): Promise<Failures<T>> {
    const { batches, repeatable } = this.#table;
    const failures: Failures<T> = new Map();
    let hopeless: CloudError | undefined;
    let faultsInARow = 0;

    const attempt = async (batch: readonly T[]): Promise<void> => {
      const error = hopeless ?? (await this.#send(batch, write));
      if (!error) {
        faultsInARow = 0;
        for (const item of batch) onWritten(item);
        return;
      }
      const maySplit = isFault(error) ? repeatable : error.code !== "conflict";
      if (batch.length > 1 && !hopeless && maySplit) {
        const half = Math.ceil(batch.length / 2);
        await attempt(batch.slice(0, half));
        return attempt(batch.slice(half));
      }
      if (isFault(error)) faultsInARow += 1;
      if (error.code === "quota-exceeded" || faultsInARow >= MAX_FAULTS) hopeless = error;
      for (const item of batch) failures.set(item, error);
    };

    for (const batch of batches ? [items] : items.map((item) => [item])) {
      if (batch.length > 0) await attempt(batch);
    }
    return failures;
  }

  /** One write for each group, side by side. */
  async toEach<K, T extends Item>(
    groups: ReadonlyMap<K, readonly T[]>,
    write: (key: K, routes: RouteEntry[]) => Promise<void>,
    onWritten?: (item: T) => void,
  ): Promise<Failures<T>> {
    const failures = await mapLimited([...groups], WRITES_AT_ONCE, async ([key, items]) => {
      const error = await this.#send(items, (routes) => write(key, routes));
      if (error) return items.map((item): [T, CloudError] => [item, error]);
      for (const item of items) onWritten?.(item);
      return [];
    });
    return new Map(failures.flat());
  }

  async #send(
    items: readonly Item[],
    write: (routes: RouteEntry[]) => Promise<void>,
  ): Promise<CloudError | undefined> {
    const routes = items.map(({ entry }) => entry);
    for (const route of routes) this.faults.delete(route);
    try {
      await write(routes);
      return undefined;
    } catch (error) {
      this.#signal?.throwIfAborted();
      if (isFault(error)) for (const route of routes) this.faults.set(route, error);
      // A policy can forbid one port, such as one on another project's network, and allow the rest.
      if (isFault(error) || isRefusal(error) || isCloudError(error, "forbidden")) return error;
      throw error;
    }
  }
}
