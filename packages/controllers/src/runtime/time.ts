import { type Clock, isCloudError } from "@mooring/core";
import { type Backoff, doublingDelayMs } from "@mooring/core/driver";
import { LONGEST_RETRY_AFTER_MS, LONGEST_TIMER_MS } from "@mooring/core/internal";
import { z } from "zod";

export const durationOption = z.number().positive().max(LONGEST_TIMER_MS);

/** The delay after this many failures in a row, or longer if the last one asked for longer. */
export function backoffMs(failures: number, backoff: Backoff, error?: unknown): number {
  return Math.max(askedMs(error, backoff), doublingDelayMs(backoff, failures));
}

/** An error's `Retry-After`, within bounds: a maintenance page may ask for an hour and be gone in a second. */
export function askedMs(error: unknown, { maxMs }: Backoff): number {
  return Math.min((isCloudError(error) && error.retryAfterMs) || 0, Math.max(maxMs, LONGEST_RETRY_AFTER_MS));
}

/** The `maxAgeMs` that admits just the readings which began at `time` or later. */
export const maxAgeSince = (clock: Clock, time: number) => Math.max(0, clock.now() - time + 1);

/** Sleeps, but only until the signal aborts. */
export function pause(clock: Clock, ms: number, signal: AbortSignal): Promise<void> {
  return clock.sleep(Math.min(ms, LONGEST_TIMER_MS), signal).catch(() => {});
}

/** Calls `action` after `ms`, unless the signal aborts first. */
export function afterDelay(clock: Clock, ms: number, signal: AbortSignal, action: () => void): void {
  clock.sleep(Math.min(ms, LONGEST_TIMER_MS), signal).then(
    () => signal.aborted || action(),
    () => {},
  );
}

/** Calls `action` after `ms`, and returns a function that cancels it. */
export function startTimer(clock: Clock, ms: number, action: () => void): () => void {
  const cancelled = new AbortController();
  afterDelay(clock, ms, cancelled.signal, action);
  // With a reason, so that no DOMException and its stack trace are built for each timer.
  return () => cancelled.abort("cancelled");
}

/** A batch may end early if one of this many equal parts of its time passes without a change. */
const BATCH_PARTS = 20;

/**
 * Gives the function to call for each change. `action` follows within `batchMs`. It comes sooner if the changes pause,
 * unless another batch has just ended, so that a lone change hardly waits and a stream of them costs no more.
 */
export function batching(clock: Clock, batchMs: number, signal: AbortSignal, action: () => void): () => void {
  let changes = 0;
  let endedAt = Number.NEGATIVE_INFINITY;
  async function gather(): Promise<void> {
    const parts = clock.now() - endedAt < batchMs ? 1 : BATCH_PARTS;
    for (let part = 0, seen = 0; part < parts && seen < changes; part++) {
      seen = changes;
      await pause(clock, batchMs / parts, signal);
    }
    [changes, endedAt] = [0, clock.now()];
    if (!signal.aborted) action();
  }
  return () => {
    if (++changes === 1) void gather();
  };
}

export function whenAborted(signal: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    if (signal.aborted) resolve();
    else signal.addEventListener("abort", () => resolve(), { once: true });
  });
}
