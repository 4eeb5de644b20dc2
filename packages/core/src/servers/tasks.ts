import { ExpiringMap } from "../async/expiring-map.ts";
import type { Patience } from "../async/poll.ts";
import { SharedRead } from "../async/shared-read.ts";
import type { CloudError } from "../errors/cloud-error.ts";
import type { Accepted, ServerDriver } from "./driver.ts";

/** Each waiting call has its own rhythm. So that many do not add up, each further one puts the polls this far apart. */
const GAP_MS = { each: 250, most: 12_000 };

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
  #watched = 0;

  constructor(driver: Pick<ServerDriver, "poll">, { clock, waitTimeoutMs }: Patience) {
    this.#canPoll = driver.poll !== undefined;
    this.#watches = new ExpiringMap(clock, waitTimeoutMs);
    this.#polls = new SharedRead(async (signal) => {
      const watches = this.#watches.values();
      const states = await driver.poll?.([...new Set(watches.flatMap(({ tasks }) => tasks))], signal);
      for (const { tasks, end } of watches) {
        const own = tasks.map((task) => states?.get(task));
        const failure = own.find((state) => typeof state === "object");
        if (failure || own.every((state) => state === "done")) end(failure);
      }
    }, clock);
  }

  get #gapMs(): number {
    return Math.min(GAP_MS.most, GAP_MS.each * (this.#watches.size - 1));
  }

  /** `onEnd` runs when any call's poll shows that the tasks have ended. Work without tasks ends at its first check. */
  watch({ tasks }: Accepted, onEnd: () => void): Work {
    const key = String(this.#watched++);
    const work = {
      hasEnded: tasks?.length === 0,
      failure: undefined as CloudError | undefined,
      check: async (signal: AbortSignal | undefined) => {
        if (this.#watches.get(key)) await this.#polls.get(this.#gapMs, signal);
        work.hasEnded = !this.#watches.get(key);
        return work.hasEnded;
      },
    };
    const end = (failure?: CloudError) => {
      this.#watches.delete(key);
      Object.assign(work, { hasEnded: true, failure });
      onEnd();
    };
    if (this.#canPoll && tasks?.length) this.#watches.set(key, { tasks, end });
    return work;
  }
}
