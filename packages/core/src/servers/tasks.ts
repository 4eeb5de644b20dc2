import type { Clock } from "../async/clock.ts";
import { ExpiringMap } from "../async/expiring-map.ts";
import type { Patience } from "../async/poll.ts";
import { SharedRead } from "../async/shared-read.ts";
import type { CloudError } from "../errors/cloud-error.ts";
import type { Accepted, ServerDriver } from "./driver.ts";

/** Each waiting call has its own rhythm. So that many do not add up, each further one puts the polls this far apart. */
const GAP_MS = { each: 250, most: 12_000 };

/** In a crowd the gap also grows to a share of the time waited, so that slow builds cost few more polls than quick ones. */
const CROWD = { size: 10, share: 1 / 3, mostMs: 90_000 };

/** How old a poll may be for one of `tasks` that are watched together. */
function pollGapMs(tasks: number, waitedMs: number): number {
  const gapMs = Math.min(GAP_MS.most, GAP_MS.each * (tasks - 1));
  return tasks < CROWD.size ? gapMs : Math.max(gapMs, Math.min(CROWD.mostMs, waitedMs * CROWD.share));
}

/** The cloud's work on one accepted write. */
export interface Work {
  readonly hasEnded: boolean;
  readonly failure: CloudError | undefined;
  /** Says whether it has ended, from a recent poll. */
  check(signal: AbortSignal | undefined): Promise<boolean>;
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
  #watched = 0;

  constructor(driver: Pick<ServerDriver, "poll">, { clock, waitTimeoutMs }: Patience) {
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

  /**
   * `onEnd` runs when any call's poll shows that the tasks have ended. Work without tasks ends at its first check, and
   * all work once `waitTimeoutMs` has passed, so that the server itself is looked at again.
   */
  watch({ tasks }: Accepted, onEnd: () => void): Work {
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
        if (watches.get(key)) await this.#polls.get(pollGapMs(crowd, this.#clock.now() - since), signal);
        return !watches.get(key);
      },
    };
  }
}
