import { abortable } from "./abort.ts";
import { KeyedLock } from "./limiter.ts";
import { isUrgent, markUrgent } from "./urgency.ts";

type Job<Item, Result> = (items: ReadonlySet<Item>, signal: AbortSignal) => Promise<Result>;

interface Batch<Item, Result> {
  readonly items: Set<Item>;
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
    const { items, controller, result } = this.#open.get(key) ?? this.#launch(key);
    items.add(item);
    if (isUrgent(signal)) markUrgent(controller.signal);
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
    const [items, controller] = [new Set<Item>(), new AbortController()];
    const run = async () => {
      // Callers who come together all join before the job begins.
      await Promise.resolve();
      this.#close(key, items);
      return this.#job(items, controller.signal);
    };
    const batch = { items, controller, result: this.#lock.run(key, run, controller.signal) };
    this.#open.set(key, batch);
    return batch;
  }

  #close(key: string, items: ReadonlySet<Item>): void {
    if (this.#open.get(key)?.items === items) this.#open.delete(key);
  }
}
