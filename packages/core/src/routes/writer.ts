import { allEnded } from "../async/limiter.ts";
import { type CloudError, isCloudError, isRefusal } from "../errors/cloud-error.ts";
import type { RouteEntry, RouteTable } from "./driver.ts";

/** After this many single routes in a row have met a fault, it is the cloud that is failing. */
const MAX_FAULTS = 3;

interface Item {
  readonly entry: RouteEntry;
}

export type Failures<T> = Map<T, CloudError>;

/** Unlike a refusal, a fault may be of one route or of the whole cloud. */
const isFault = (error: unknown): error is CloudError & { code: "unavailable" | "timeout" } =>
  isCloudError(error, "unavailable", "timeout");

/** Sends the writes of one run, so that a route which is refused, fails or is slow does not stop the rest. */
export class RouteWriter {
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
  ): Promise<Failures<T>> {
    const { batches, repeatable } = this.#table;
    const failures: Failures<T> = new Map();
    let hopeless: CloudError | undefined;
    let faultsInARow = 0;

    const attempt = async (batch: readonly T[]): Promise<void> => {
      const error = hopeless ?? (await this.#send(batch, write));
      if (!error) {
        faultsInARow = 0;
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

  /** One write for each group, all at once. */
  async toEach<K, T extends Item>(
    groups: ReadonlyMap<K, readonly T[]>,
    write: (key: K, routes: RouteEntry[]) => Promise<void>,
  ): Promise<Failures<T>> {
    const failures = await allEnded(
      [...groups].map(async ([key, items]) => {
        const error = await this.#send(items, (routes) => write(key, routes));
        return error ? items.map((item): [T, CloudError] => [item, error]) : [];
      }),
    );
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
