import { abortable } from "./abort.ts";
import { KeyedLock } from "./limiter.ts";
import { isUrgent, markUrgent } from "./urgency.ts";

type Job<Item, Result> = (items: ReadonlySet<Item>, signal: AbortSignal) => Promise<Result>;

interface Batch<Item, Result> {
  readonly items: Set<Item>;
  /** Those of all who have joined. */
  readonly signals: Set<AbortSignal | undefined>;
  readonly controller: AbortController;
  readonly result: Promise<Result>;
}

/**
 * Runs one job at a time for each key, and gives it all the items that have waited for their turn.
 *
 * A job begins after each of its items was added. A caller who aborts takes its item out of the job's set, even while
 * the job runs, and the job is cancelled only when its last caller has left.
 */
export class Batcher<Item extends object, Result> {
  readonly #job: Job<Item, Result>;
  readonly #lock = new KeyedLock();
  /** By key, the batch whose job has not begun. */
  readonly #open = new Map<string, Batch<Item, Result>>();

  constructor(job: Job<Item, Result>) {
    this.#job = job;
  }

  /** Gives the result of the job that `item` becomes part of. Each caller must bring an object of its own. */
  async add(key: string, item: Item, signal?: AbortSignal): Promise<Result> {
    signal?.throwIfAborted();
    const { items, signals, controller, result } = this.#open.get(key) ?? this.#launch(key);
    items.add(item);
    signals.add(signal);
    try {
      return await abortable(result, signal);
    } finally {
      items.delete(item);
      if (items.size === 0 && signal?.aborted) {
        this.#close(key, items);
        controller.abort(signal.reason);
      }
    }
  }

  #launch(key: string): Batch<Item, Result> {
    const items = new Set<Item>();
    const signals = new Set<AbortSignal | undefined>();
    const controller = new AbortController();
    const run = async () => {
      // Callers who come together all join before the job begins.
      await Promise.resolve();
      this.#close(key, items);
      // Most batches have one caller, whose signal will do. Node 20 keeps each new one until a full collection.
      const [first] = signals;
      const signal = first && signals.size === 1 ? first : controller.signal;
      signal.throwIfAborted();
      if ([...signals].some(isUrgent)) markUrgent(signal);
      return this.#job(items, signal);
    };
    const batch = { items, signals, controller, result: this.#lock.run(key, run) };
    this.#open.set(key, batch);
    return batch;
  }

  #close(key: string, items: ReadonlySet<Item>): void {
    if (this.#open.get(key)?.items === items) this.#open.delete(key);
  }
}
