import type { Clock } from "@mooring/core";
import { type KubeObject, onAbort } from "@mooring/core/internal";
import type { Cluster, Scope, WatchEvent } from "../cluster/cluster.ts";
import { asJSON } from "../cluster/merge-patch.ts";
import type { Identified } from "../cluster/objects.ts";
import { matcherOf } from "../cluster/selectors.ts";
import { afterDelay } from "../runtime/time.ts";
import { apiError, isOfKind } from "./rules.ts";
import type { Change } from "./store.ts";

/** How many changes a watch can resume across. An older version gets a 410. */
const HISTORY = 2_000;

/** Without an event or an error, it ends the watch. */
interface Delivery {
  readonly at?: number;
  readonly event?: WatchEvent<Identified>;
  readonly error?: Error;
}

interface OpenWatch {
  isStalled: boolean;
  offer(change: Change): void;
  deliver(delivery: Delivery): void;
}

const tooOld = () => apiError(410, "too old resource version");

/** Hands the changes of a fake cluster to its watches. */
export class Watches {
  readonly #clock: Clock;
  readonly #delayOf: (event: WatchEvent<KubeObject>) => number;
  readonly #open = new Set<OpenWatch>();
  /** Every change after the version `#compactedAt`. */
  #history: Change[] = [];
  #compactedAt = 0;

  constructor(clock: Clock, delayOf: (event: WatchEvent<KubeObject>) => number) {
    this.#clock = clock;
    this.#delayOf = delayOf;
  }

  publish(change: Change): void {
    if (this.#history.push(change) > 2 * HISTORY) this.#compact(HISTORY);
    for (const watch of this.#open) watch.offer(change);
  }

  stall(): void {
    for (const watch of this.#open) watch.isStalled = true;
  }

  expire(): void {
    this.#compact(this.#history.length);
    for (const watch of this.#open) watch.deliver({ error: tooOld() });
  }

  async *follow(
    { kind, ...selection }: Scope,
    { resourceVersion, timeoutSeconds }: Parameters<Cluster["watch"]>[1],
    signal: AbortSignal,
  ): AsyncIterable<WatchEvent<Identified>> {
    if (Number(resourceVersion) < this.#compactedAt) throw tooOld();
    const [clock, selects, queue] = [this.#clock, matcherOf(selection), [] as Delivery[]];
    let wake = () => {};
    const watch: OpenWatch = {
      isStalled: false,
      offer: (change) => {
        const event = isOfKind(kind, change.object) && asSeenBy(selects, change);
        const delayMs = event ? this.#delayOf(event) : Infinity;
        if (event && delayMs !== Infinity) watch.deliver({ event, at: clock.now() + delayMs });
      },
      deliver(delivery) {
        if (!watch.isStalled) queue.push(delivery);
        wake();
      },
    };
    this.#history.slice(Number(resourceVersion) - this.#compactedAt).forEach(watch.offer);
    afterDelay(clock, timeoutSeconds * 1_000, signal, () => {
      const metadata = { name: "", resourceVersion: String(this.#compactedAt + this.#history.length) };
      watch.deliver({ event: { type: "BOOKMARK", object: { metadata } } });
      watch.deliver({});
    });
    const unsubscribe = onAbort(signal, () => wake());
    this.#open.add(watch);
    try {
      while (true) {
        while (queue.length === 0) {
          signal.throwIfAborted();
          await new Promise<void>((resolve) => (wake = resolve));
        }
        const { event, error, at = 0 } = queue.shift() ?? {};
        if (at > clock.now()) await clock.sleep(at - clock.now(), signal);
        if (error) throw error;
        if (!event) return;
        yield asJSON(event);
      }
    } finally {
      this.#open.delete(watch);
      unsubscribe();
    }
  }

  #compact(amount: number): void {
    this.#compactedAt += amount;
    this.#history = this.#history.slice(amount);
  }
}

/** An object that enters a selection is added, and one that leaves it is deleted in the state that it last had there. */
function asSeenBy(
  selects: (object: Identified) => boolean,
  { type, object, before }: Change,
): WatchEvent<KubeObject> | undefined {
  const wasIn = before !== undefined && selects(before);
  if (type !== "DELETED" && selects(object)) return { type: wasIn ? "MODIFIED" : "ADDED", object };
  if (!wasIn) return undefined;
  const { resourceVersion } = object.metadata;
  return { type: "DELETED", object: { ...before, metadata: { ...before.metadata, resourceVersion } } };
}
