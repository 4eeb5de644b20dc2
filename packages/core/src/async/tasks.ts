import type { CloudError } from "../errors/cloud-error.ts";
import type { Clock } from "./clock.ts";
import { ExpiringMap } from "./expiring-map.ts";
import type { Patience } from "./poll.ts";
import { SharedRead } from "./shared-read.ts";

/** How far a task is. An error says why it failed. */
export type TaskState = "running" | "done" | CloudError;

/** Asks the cloud about all these tasks together. One that it leaves out counts as running. */
type Poll = (
  tasks: readonly string[],
  signal: AbortSignal | undefined,
) => Promise<ReadonlyMap<string, TaskState>>;

/**
 * Each waiting call has its own rhythm. So that many do not add up, each further one puts the polls `eachMs` apart, up
 * to `mostMs`. In a crowd the gap also grows to a `share` of the time waited, up to `longestMs`, so that slow work
 * costs few more polls than quick work.
 */
const GAPS = {
  servers: { eachMs: 250, mostMs: 12_000, share: 1 / 3, longestMs: 90_000 },
  balancers: { eachMs: 100, mostMs: 1_000, share: 1 / 10, longestMs: 10_000 },
};
const CROWD = 10;

/** How old a poll may be for one of `tasks` that are watched together. */
function pollGapMs(kind: keyof typeof GAPS, tasks: number, waitedMs: number): number {
  const { eachMs, mostMs, share, longestMs } = GAPS[kind];
  const gapMs = Math.min(mostMs, eachMs * (tasks - 1));
  return tasks < CROWD ? gapMs : Math.max(gapMs, Math.min(longestMs, waitedMs * share));
}

/** The cloud's work on one accepted write. */
export interface Work {
  readonly hasEnded: boolean;
  readonly failure: CloudError | undefined;
  /** Says whether it has ended, from a recent poll. */
  check(signal: AbortSignal | undefined): Promise<boolean>;
  /** Takes it out of the polls, for a caller that has seen it end by other means. */
  end(): void;
}

interface Watch {
  readonly tasks: readonly string[];
  end(failure?: CloudError): void;
}

/** Follows the tasks of all calls with one poll, so that waiting for fifty servers costs as much as for one. */
export class Tasks {
  readonly #watches: ExpiringMap<Watch>;
  readonly #polls: SharedRead<void>;
  readonly #canPoll: boolean;
  readonly #clock: Clock;
  readonly #kind: keyof typeof GAPS;
  #watched = 0;

  constructor(kind: keyof typeof GAPS, driver: { poll?: Poll }, { clock, waitTimeoutMs }: Patience) {
    this.#kind = kind;
    this.#clock = clock;
    this.#canPoll = driver.poll !== undefined;
    this.#watches = new ExpiringMap(clock, waitTimeoutMs);
    this.#polls = new SharedRead(async (signal) => {
      const watches = this.#watches.values().filter(({ tasks }) => tasks.length > 0);
      const states = await driver.poll?.([...new Set(watches.flatMap(({ tasks }) => tasks))], signal);
      for (const { tasks, end } of watches) {
        const own = tasks.map((task) => states?.get(task));
        const failure = own.find((state) => typeof state === "object");
        if (failure || own.every((state) => state === "done")) end(failure);
      }
    }, clock);
  }

  /** How many tasks are being waited for. */
  get size(): number {
    return new Set(this.#watches.values().flatMap(({ tasks }) => tasks)).size;
  }

  /**
   * `onEnd` runs when any call's poll shows that the tasks have ended. Work without tasks ends at its first check, and
   * all work once `waitTimeoutMs` has passed, so that the resource itself is looked at again.
   */
  watch({ tasks }: { readonly tasks?: readonly string[] | undefined }, onEnd: () => void): Work {
    const key = String(this.#watched++);
    const since = this.#clock.now();
    const watches = this.#watches;
    const polled = (this.#canPoll && tasks) || [];
    let failure: CloudError | undefined;
    /** The most tasks that it has shared polls with, since the last few of a pool would cost more than all the rest. */
    let crowd = 0;
    function end(error?: CloudError): void {
      watches.delete(key);
      failure = error;
      onEnd();
    }
    if (tasks?.length !== 0) watches.set(key, { tasks: polled, end });
    return {
      get hasEnded() {
        return !watches.get(key);
      },
      get failure() {
        return failure;
      },
      check: async (signal) => {
        if (polled.length === 0) watches.delete(key);
        crowd = Math.max(crowd, watches.size);
        const gapMs = pollGapMs(this.#kind, crowd, this.#clock.now() - since);
        if (watches.get(key)) await this.#polls.get(gapMs, signal);
        return !watches.get(key);
      },
      end: () => watches.delete(key),
    };
  }
}
