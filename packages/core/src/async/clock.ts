import { isCloudError } from "../errors/cloud-error.ts";
import { abortable, withSignals } from "./abort.ts";

/** `setTimeout` fires at once when given more. */
export const LONGEST_TIMER_MS = 2 ** 31 - 1;

/** The source of time for caches, retries and polling. Tests pass a fake's clock, and wait for nothing. */
export interface Clock {
  /** Milliseconds since the Unix epoch. */
  now(): number;
  /** Resolves after `ms`, or rejects with the signal's reason. */
  sleep(ms: number, signal?: AbortSignal): Promise<void>;
  /** Like `sleep`, for a limit on work that runs meanwhile. Only a clock whose `sleep` skips ahead needs it. */
  timeout?: Clock["sleep"] | undefined;
  /** Keeps time from moving until `work` settles. Only a clock that a test moves has it. */
  hold?: (<T>(work: Promise<T>) => Promise<T>) | undefined;
}

export const systemClock: Clock = {
  now: () => Date.now(),
  async sleep(ms, signal) {
    let timer: NodeJS.Timeout | undefined;
    const elapsed = new Promise<void>((resolve) => {
      timer = setTimeout(resolve, ms);
    });
    await abortable(elapsed, signal).finally(() => clearTimeout(timer));
  },
};

/** For work that waits on the network, which a test's clock cannot see. */
export function holding<T>(clock: Clock, work: Promise<T>): Promise<T> {
  return clock.hold?.(work) ?? work;
}

/** Waits up to `ms` for `work`, and gives `undefined` after that. The work goes on, for a later caller to use. */
export function within<T>(
  clock: Clock,
  ms: number,
  work: Promise<T>,
  signal?: AbortSignal,
): Promise<T | undefined> {
  // Nobody may be left to hear of its failure.
  work.catch(() => {});
  return withSignals([signal], (limit) => {
    const elapsed = clock.timeout?.(ms, limit.signal) ?? clock.sleep(ms, limit.signal);
    return Promise.race([work, elapsed.then(() => undefined)]).finally(() => limit.abort("settled"));
  });
}

const READ_AHEAD_MS = 5_000;

/**
 * Waits a little for a read that fills a cache while connecting. If its API fails or hangs, that must not keep the
 * other features from starting, and the first call that needs the cache asks again.
 */
export async function readAhead(clock: Clock, read: Promise<unknown>, signal?: AbortSignal): Promise<void> {
  await within(clock, READ_AHEAD_MS, read, signal).catch((error: unknown) => {
    if (!isCloudError(error)) throw error;
  });
}
