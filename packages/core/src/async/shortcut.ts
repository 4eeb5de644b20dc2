import { isCloudError } from "../errors/cloud-error.ts";
import { type Clock, within } from "./clock.ts";
import { doublingDelayMs } from "./poll.ts";

const PATIENCE_MS = 30_000;
const RESTS = { firstMs: 60_000, maxMs: 3_600_000 };

/**
 * A read that saves many callers a request each, and that they can do without. It may be too large, or meet a
 * stranger's item that cannot be read. Neither may stop them all, so one that fails or hangs is given a rest.
 */
export class Shortcut {
  readonly #clock: Clock;
  #failures = 0;
  #restsUntil = Number.NEGATIVE_INFINITY;

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  get isResting(): boolean {
    return this.#clock.now() < this.#restsUntil;
  }

  /** `undefined` if each caller is to ask for itself. It throws if the cloud wants a pause, which is for all to keep. */
  async take<T>(read: () => Promise<T>, signal: AbortSignal | undefined): Promise<T | undefined> {
    // It may have been queued behind the read that failed.
    if (this.isResting) return undefined;
    const value = await within(this.#clock, PATIENCE_MS, read(), signal).catch((error: unknown) => {
      if (signal?.aborted || !isCloudError(error) || error.retryAfterMs !== undefined) throw error;
      return undefined;
    });
    this.#failures = value === undefined ? this.#failures + 1 : 0;
    if (value === undefined) this.#restsUntil = this.#clock.now() + doublingDelayMs(RESTS, this.#failures);
    return value;
  }
}
