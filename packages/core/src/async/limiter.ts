import { onAbort } from "./abort.ts";

/** Runs at most `capacity` jobs at once, in the order they came. A job can be cancelled while it waits. */
export class Limiter {
  readonly #waiting: (() => void)[] = [];
  readonly #capacity: number;
  #running = 0;

  constructor(capacity: number) {
    this.#capacity = capacity;
  }

  get idle(): boolean {
    return this.#running === 0;
  }

  async run<T>(job: () => Promise<T>, signal?: AbortSignal): Promise<T> {
    signal?.throwIfAborted();
    if (this.#running < this.#capacity) this.#running += 1;
    else await this.#turn(signal);
    try {
      return await job();
    } finally {
      const next = this.#waiting.shift();
      if (next) next();
      else this.#running -= 1;
    }
  }

  #turn(signal: AbortSignal | undefined): Promise<void> {
    return new Promise((resolve, reject) => {
      const start = () => {
        unsubscribe();
        resolve();
      };
      const unsubscribe = onAbort(signal, () => {
        this.#waiting.splice(this.#waiting.indexOf(start), 1);
        reject(signal?.reason);
      });
      this.#waiting.push(start);
    });
  }
}

/** Runs one job at a time for each key. */
export class KeyedLock {
  readonly #locks = new Map<string, Limiter>();

  async run<T>(key: string, job: () => Promise<T>, signal?: AbortSignal): Promise<T> {
    const lock = this.#locks.get(key) ?? new Limiter(1);
    this.#locks.set(key, lock);
    try {
      return await lock.run(job, signal);
    } finally {
      if (lock.idle && this.#locks.get(key) === lock) this.#locks.delete(key);
    }
  }
}

/**
 * Like `Promise.all`, but it lets every job end before it throws the first failure,
 * so that no write is still under way when the caller goes on.
 */
export async function allEnded<T>(jobs: readonly Promise<T>[]): Promise<T[]> {
  await Promise.allSettled(jobs);
  return Promise.all(jobs);
}

/**
 * Like `allEnded`, with `atOnce` jobs at a time, in the order of the items.
 * A job begins only when its turn comes, so that thousands which wait take no memory.
 */
export async function mapLimited<Item, Result>(
  items: readonly Item[],
  atOnce: number,
  job: (item: Item) => Promise<Result>,
): Promise<Result[]> {
  const results = new Array<Result>(items.length);
  const waiting = items.entries();
  let failure: { index: number; error: unknown } | undefined;
  async function work(): Promise<void> {
    for (const [index, item] of waiting) {
      try {
        results[index] = await job(item);
      } catch (error) {
        if (!failure || index < failure.index) failure = { index, error };
      }
    }
  }
  await Promise.all(Array.from({ length: Math.min(atOnce, items.length) }, work));
  if (failure) throw failure.error;
  return results;
}
