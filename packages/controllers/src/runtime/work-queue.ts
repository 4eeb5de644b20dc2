import { type Clock, CloudError } from "@mooring/core";
import { type Backoff, readOptions } from "@mooring/core/driver";
import { clockOption, functionOption } from "@mooring/core/internal";
import { z } from "zod";
import { backoffMs, durationOption, startTimer, whenAborted } from "./time.ts";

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
  /** Default: from 1 second to 5 minutes. A `CloudError`'s `retryAfterMs` can lengthen it, up to `maxMs` or a minute. */
  readonly backoff?: Backoff | undefined;
  /** Told of each job that throws. Default: the error goes to the console. */
  onError?(error: unknown, key: Key): void;
  readonly clock?: Clock | undefined;
}

/** When a job is wanted, and before what. Without either flag it has normal priority. */
export interface AddOptions {
  readonly delayMs?: number | undefined;
  /** Goes before normal work, which still gets every fifth turn. */
  readonly urgent?: boolean | undefined;
  /** Lets all other work go first. */
  readonly background?: boolean | undefined;
}

/** Urgent jobs in a row after which a normal one goes first, so that no flood of them starves it. */
const URGENT_IN_A_ROW = 4;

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
  /** Keys that are due, in the order they came: urgent, normal and background ones. */
  readonly #lines = [new Set<Key>(), new Set<Key>(), new Set<Key>()] as const;
  readonly #delayed = new Map<Key, { at: number; cancel(): void }>();
  readonly #running = new Map<Key, { since: number; ended: Promise<void> }>();
  readonly #failures = new Map<Key, number>();
  #urgentInARow = 0;
  #signal: AbortSignal | undefined;

  constructor(options: WorkQueueOptions<Key>) {
    this.#settings = readOptions(schema, options);
    this.#options = options;
  }

  /** How many keys are due and not yet started. */
  get size(): number {
    return this.#lines.reduce((sum, line) => sum + line.size, 0);
  }

  /** Whether an urgent job waits for a worker. */
  get hasUrgent(): boolean {
    return this.#firstIn(this.#lines[0]) !== undefined;
  }

  /** How long the oldest running job has taken so far, or 0 if none runs. */
  get longestJobMs(): number {
    const [oldest] = this.#running.values();
    return oldest ? this.#settings.clock.now() - oldest.since : 0;
  }

  /** Asks for a job within `delayMs`. The earliest time and the highest priority win, and a key keeps its place. */
  add(key: Key, options: AddOptions = {}): void {
    if (this.#signal?.aborted) return;
    const { delayMs = 0, urgent, background } = options;
    const wanted = urgent ? 0 : background ? 2 : 1;
    const present = this.#lines.findIndex((line) => line.has(key));
    if (present >= 0 && present <= wanted) return;
    if (delayMs > 0) {
      this.#delay(key, delayMs, () => this.add(key, { urgent, background }));
      return;
    }
    this.#lines[present]?.delete(key);
    this.#lines[wanted].add(key);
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

  #delay(key: Key, delayMs: number, enqueue: () => void): void {
    const { clock } = this.#settings;
    const [at, earlier] = [clock.now() + delayMs, this.#delayed.get(key)];
    if (earlier && earlier.at <= at) return;
    earlier?.cancel();
    this.#delayed.set(key, { at, cancel: startTimer(clock, delayMs, enqueue) });
  }

  #startJobs(): void {
    const signal = this.#signal;
    if (!signal || signal.aborted) return;
    while (this.#running.size < this.#settings.concurrency) {
      const next = this.#takeNext();
      if (!next) return;
      const { key } = next;
      this.#delayed.get(key)?.cancel();
      this.#delayed.delete(key);
      const ended = this.#work(key, signal).finally(() => {
        this.#running.delete(key);
        this.#startJobs();
      });
      this.#running.set(key, { since: this.#settings.clock.now(), ended });
    }
  }

  #takeNext(): { key: Key } | undefined {
    const [urgent, normal, background] = this.#lines;
    for (const line of this.#urgentInARow < URGENT_IN_A_ROW ? this.#lines : [normal, urgent, background]) {
      const next = this.#firstIn(line);
      if (!next) continue;
      line.delete(next.key);
      this.#urgentInARow = line === urgent ? this.#urgentInARow + 1 : 0;
      return next;
    }
    return undefined;
  }

  #firstIn(line: ReadonlySet<Key>): { key: Key } | undefined {
    for (const key of line) if (!this.#running.has(key)) return { key };
    return undefined;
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
      if (this.#options.onError) this.#options.onError(error, key);
      else console.error("The job for %o failed, and will be tried again.", key, error);
    }
  }
}
