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

/** How far one wait is. */
export interface Waiting {
  readonly waitedMs: number;
  /** For how long there have been waits without a break. It is the same for all, so they can keep time by it. */
  readonly commonMs: number;
  /** The most waits that it has shared polls with, since the last few of a pool would cost more than all the rest. */
  readonly crowd: number;
}

/** How old a poll may be for one wait. */
type MaxAge = (waiting: Waiting) => number;

/** The cloud's work on one accepted write. */
export interface Work {
  readonly hasEnded: boolean;
  readonly failure: CloudError | undefined;
  readonly waiting: Waiting;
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
  readonly #maxAgeMs: MaxAge;
  readonly #waitTimeoutMs: number;
  #commonStart = 0;
  #watched = 0;

  constructor(driver: { poll?: Poll }, maxAgeMs: MaxAge, { clock, waitTimeoutMs }: Patience) {
    this.#maxAgeMs = maxAgeMs;
    this.#waitTimeoutMs = waitTimeoutMs;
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
    if (watches.size === 0) this.#commonStart = since;
    let crowd = 0;
    const waiting = (): Waiting => {
      const now = this.#clock.now();
      crowd = Math.max(crowd, watches.size);
      return { waitedMs: now - since, commonMs: now - this.#commonStart, crowd };
    };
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
      get waiting() {
        return waiting();
      },
      check: async (signal) => {
        // The call gives up at this very moment, and must not do so on the word of an old poll.
        if (polled.length === 0 || waiting().waitedMs >= this.#waitTimeoutMs) watches.delete(key);
        if (watches.get(key)) await this.#polls.get(this.#maxAgeMs(waiting()), signal);
        return !watches.get(key);
      },
      end: () => watches.delete(key),
    };
  }
}
