import { type Clock, CloudError } from "@mooring/core";
import type { Pending } from "@mooring/core/driver";

const FIRST_PAUSE_MS = 10_000;
const LONGEST_PAUSE_MS = 300_000;
/** A call makes this many balancers before it reports that they keep failing. */
const TRIES_PER_CALL = 2;

/** Spaces out new balancers for a Service whose last ones ended in ERROR. Each try boots a server. */
export class Failures {
  readonly #clock: Clock;
  readonly #byService = new Map<string, { count: number; unreported: number; notBefore: number }>();

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  record(uid: string): void {
    const { count = 0, unreported = 0 } = this.#byService.get(uid) ?? {};
    const pauseMs = Math.min(LONGEST_PAUSE_MS, FIRST_PAUSE_MS * 2 ** count);
    this.#byService.set(uid, {
      count: count + 1,
      unreported: unreported + 1,
      notBefore: this.#clock.now() + pauseMs,
    });
  }

  forget(uid: string): void {
    this.#byService.delete(uid);
  }

  /** What to wait for before the next try, if anything. */
  pause(uid: string): Pending | undefined {
    const entry = this.#byService.get(uid);
    const leftMs = () => Math.max(0, (entry?.notBefore ?? 0) - this.#clock.now());
    if (!entry || (leftMs() === 0 && entry.unreported < TRIES_PER_CALL)) return undefined;
    return {
      subject: "the pause after a balancer ended in ERROR",
      async isDone() {
        if (entry.unreported < TRIES_PER_CALL) return leftMs() === 0;
        entry.unreported = 0;
        throw new CloudError(
          `Octavia has left ${entry.count} new balancers in a row in ERROR. Each has been deleted.`,
          {
            code: "action-failed",
            hint: "Ask the cloud's operator to look at Octavia's log. The cause is often a lack of capacity, or a full subnet.",
            retryAfterMs: leftMs(),
          },
        );
      },
    };
  }
}
