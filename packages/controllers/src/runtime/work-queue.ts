import { type Clock, CloudError } from "@mooring/core";
import { z } from "zod";
import { clockOption, durationOption, functionOption, readOptions } from "./options.ts";
import { type Backoff, backoffMs, startTimer, whenAborted } from "./time.ts";

/** What a job may ask for when it succeeds. */
export interface JobResult {
  readonly requeueAfterMs?: number | undefined;
}

/** How a `WorkQueue` runs its jobs. */
export interface WorkQueueOptions<Key> {
  /** Does the work for one key. If it throws, the key is tried again with back-off. */
  // biome-ignore lint/suspicious/noConfusingVoidType: a handler without a return statement must fit.
  handle(key: Key, signal: AbortSignal): Promise<JobResult | void>;
  /** Jobs at once. Default 1. */
  readonly concurrency?: number | undefined;
  /** Default: from 1 second to 5 minutes. A `CloudError`'s `retryAfterMs` can lengthen it. */
  readonly backoff?: Backoff | undefined;
  /** Told of each job that throws. */
  onError?(error: unknown, key: Key): void;
  readonly clock?: Clock | undefined;
}

const schema = z.strictObject({
  handle: functionOption(),
  concurrency: z.int().positive().default(1),
  backoff: z
    .object({ firstMs: durationOption, maxMs: durationOption })
    .default({ firstMs: 1_000, maxMs: 300_000 }),
  onError: functionOption().optional(),
  clock: clockOption,
});

/** Runs one job at a time for each key. A key that is added many times before its job starts gets one job. */
export class WorkQueue<Key = string> {
  readonly #options: WorkQueueOptions<Key>;
  readonly #settings: z.output<typeof schema>;
  /** Keys that are due, in order. The second line is served only when the first has nothing to start. */
  readonly #lines = [new Set<Key>(), new Set<Key>()] as const;
  readonly #delayed = new Map<Key, { at: number; cancel(): void }>();
  readonly #running = new Map<Key, { since: number; ended: Promise<void> }>();
  readonly #failures = new Map<Key, number>();
  #signal: AbortSignal | undefined;

  constructor(options: WorkQueueOptions<Key>) {
    this.#settings = readOptions(schema, options);
    this.#options = options;
  }

  /** How many keys are due and not yet started. */
  get size(): number {
    return this.#lines[0].size + this.#lines[1].size;
  }

  /** How long the oldest running job has taken so far, or 0 if none runs. */
  get longestJobMs(): number {
    const [oldest] = this.#running.values();
    return oldest ? this.#settings.clock.now() - oldest.since : 0;
  }

  /** Asks for a job within `delayMs`. The earliest wish wins, and `background` work lets all other work go first. */
  add(key: Key, { delayMs = 0, background = false }: { delayMs?: number; background?: boolean } = {}): void {
    if (this.#signal?.aborted) return;
    const [first, second] = this.#lines;
    if (first.has(key)) return;
    if (delayMs > 0) {
      this.#delay(key, delayMs);
      return;
    }
    second.delete(key);
    (background ? second : first).add(key);
    // Not at once, so that the keys of one burst of changes are all in before any job reads the state.
    queueMicrotask(() => this.#startJobs());
  }

  /** Works until the signal aborts, which also cancels the jobs. Resolves when the last of them has ended. */
  async run(signal: AbortSignal): Promise<void> {
    if (this.#signal) {
      throw new CloudError("This queue has been run before.", {
        code: "invalid-argument",
        hint: "Make a new one.",
      });
    }
    this.#signal = signal;
    this.#startJobs();
    await whenAborted(signal);
    for (const { cancel } of this.#delayed.values()) cancel();
    await Promise.all([...this.#running.values()].map(({ ended }) => ended));
  }

  #delay(key: Key, delayMs: number): void {
    const { clock } = this.#settings;
    const [at, earlier] = [clock.now() + delayMs, this.#delayed.get(key)];
    if (earlier && earlier.at <= at) return;
    earlier?.cancel();
    this.#delayed.set(key, { at, cancel: startTimer(clock, delayMs, () => this.add(key)) });
  }

  #startJobs(): void {
    const signal = this.#signal;
    if (!signal || signal.aborted) return;
    for (const line of this.#lines) {
      for (const key of line) {
        if (this.#running.size >= this.#settings.concurrency) return;
        if (this.#running.has(key)) continue;
        line.delete(key);
        this.#delayed.get(key)?.cancel();
        this.#delayed.delete(key);
        const ended = this.#work(key, signal).finally(() => {
          this.#running.delete(key);
          this.#startJobs();
        });
        this.#running.set(key, { since: this.#settings.clock.now(), ended });
      }
    }
  }

  async #work(key: Key, signal: AbortSignal): Promise<void> {
    try {
      const delayMs = (await this.#options.handle(key, signal))?.requeueAfterMs;
      this.#failures.delete(key);
      if (delayMs !== undefined) this.add(key, { delayMs });
    } catch (error) {
      if (signal.aborted) return;
      const failures = (this.#failures.get(key) ?? 0) + 1;
      this.#failures.set(key, failures);
      this.add(key, { delayMs: backoffMs(failures, this.#settings.backoff, error) });
      this.#options.onError?.(error, key);
    }
  }
}
