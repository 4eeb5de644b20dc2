import { allEnded } from "../async/limiter.ts";
import type { Change, Skipped } from "../contract/plan.ts";
import { type CloudError, isCloudError, isRefusal, skippedBy } from "../errors/cloud-error.ts";
import { groupBy } from "../group-by.ts";
import type { Server } from "../instances/driver.ts";
import type { NodeFacts } from "../kubernetes/node.ts";
import { parseCIDR } from "../net/ip.ts";
import { changesOf } from "./changes.ts";
import type { RouteEntry, RouteTable } from "./driver.ts";
import type { RoutePlan } from "./plan.ts";

interface Item {
  readonly route: RouteEntry;
  readonly node?: NodeFacts;
}

type Refusals = Map<Item, CloudError>;

export interface RouteOutcome {
  readonly changes: Change[];
  readonly skipped: Skipped[];
  readonly failed: Set<NodeFacts>;
}

/**
 * Applies a plan. A route that the cloud refuses is skipped, and the rest go on.
 *
 * A filter entry is added after its route and removed before it. However a run is cut off, the next
 * one can then tell from the routes which entries are ours.
 */
export async function applyRoutes<S extends Server>(
  plan: RoutePlan<S>,
  table: RouteTable<S>,
  signal: AbortSignal | undefined,
): Promise<RouteOutcome> {
  const { sourceFilter: filter, batches = false } = table;
  const unrevoked = await writeByServer(
    groupBy(plan.remove, ({ revokeOn }) => [revokeOn]),
    async (server, routes) => filter?.revoke(server, routes, signal),
  );
  const removable = plan.remove.filter((item) => !unrevoked.has(item));
  const unremoved = await writeRoutes(removable, batches, (routes) => table.remove(routes, signal));
  const blocked = blockedBy(new Map([...unrevoked, ...unremoved]), plan.add);
  const addable = plan.add.filter((item) => !blocked.has(item));
  const refused = await writeRoutes(addable, batches, (routes) => table.add(routes, signal));
  const unadded = new Map([...blocked, ...refused]);
  const allowable = plan.allow.filter((item) => !unadded.has(item));
  const unallowed = await writeByServer(
    groupBy(allowable, ({ server }) => [server]),
    async (server, routes) => filter?.allow(server, routes, signal),
  );

  const refusals = [...unrevoked, ...unremoved, ...unadded, ...unallowed];
  const applied = {
    ...plan,
    remove: removable.filter((item) => !unremoved.has(item)),
    add: plan.add.filter((item) => !unadded.has(item)),
    allow: allowable.filter((item) => !unallowed.has(item)),
  };
  return {
    changes: changesOf(applied, filter),
    skipped: [...plan.skipped, ...refusals.map(([{ node }, error]) => skippedBy(error, node?.name))],
    failed: new Set([...plan.failed, ...refusals.flatMap(([{ node }]) => node ?? [])]),
  };
}

/** A second route beside one that could not be removed would send half of the traffic astray. */
function blockedBy(unremoved: Refusals, additions: readonly Item[]): Refusals {
  const destinationOf = ({ route }: Item) => parseCIDR(route.destinationCIDR)?.cidr;
  const errors = new Map([...unremoved].map(([item, error]) => [destinationOf(item), error]));
  return new Map(
    additions.flatMap((item): [Item, CloudError][] => {
      const error = errors.get(destinationOf(item));
      return error ? [[item, error]] : [];
    }),
  );
}

/** A refused batch is halved until the routes at fault are found. */
async function writeRoutes(
  items: readonly Item[],
  batches: boolean,
  write: (routes: RouteEntry[]) => Promise<void>,
): Promise<Refusals> {
  const refusals: Refusals = new Map();
  let tableFull: CloudError | undefined;

  async function attempt(batch: readonly Item[]): Promise<void> {
    const refusal = tableFull ?? (await refusalOf(write(batch.map(({ route }) => route))));
    if (!refusal) return;
    if (batch.length > 1 && !tableFull && refusal.code !== "conflict") {
      const half = Math.ceil(batch.length / 2);
      await attempt(batch.slice(0, half));
      return attempt(batch.slice(half));
    }
    if (refusal.code === "quota-exceeded") tableFull = refusal;
    for (const item of batch) refusals.set(item, refusal);
  }

  for (const batch of batches ? [items] : items.map((item) => [item])) {
    if (batch.length > 0) await attempt(batch);
  }
  return refusals;
}

async function writeByServer<S>(
  groups: ReadonlyMap<S, readonly Item[]>,
  write: (server: S, routes: RouteEntry[]) => Promise<void>,
): Promise<Refusals> {
  const refused = await allEnded(
    [...groups].map(async ([server, items]) => {
      const routes = items.map(({ route }) => route);
      const refusal = await refusalOf(write(server, routes));
      return refusal ? items.map((item): [Item, CloudError] => [item, refusal]) : [];
    }),
  );
  return new Map(refused.flat());
}

async function refusalOf(write: Promise<void>): Promise<CloudError | undefined> {
  try {
    await write;
    return undefined;
  } catch (error) {
    // A policy can forbid one port, such as one on another project's network, and allow the rest.
    if (isRefusal(error) || isCloudError(error, "forbidden")) return error;
    throw error;
  }
}
