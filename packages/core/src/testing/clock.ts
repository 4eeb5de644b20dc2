import { setImmediate } from "node:timers/promises";
import { type Clock, systemClock } from "../async/clock.ts";

/** A clock that a test can move. Sleeping on it moves it too, so nothing really waits. */
export interface FakeClock extends Clock {
  advance(ms: number): void;
}

/** With `realTime: false` the clock stands still until it is moved. */
export function createFakeClock({ realTime = true }: { realTime?: boolean | undefined } = {}): FakeClock {
  const startedAt = Date.now();
  let offsetMs = 0;
  const now = () => (realTime ? Date.now() : startedAt) + offsetMs;
  return {
    now,
    advance(ms) {
      offsetMs += ms;
    },
    async sleep(ms, signal) {
      const until = now() + ms;
      // Yielding first lets sleeps that begin together overlap instead of adding up.
      await setImmediate();
      signal?.throwIfAborted();
      offsetMs += Math.max(0, until - now());
    },
    timeout: systemClock.sleep,
  };
}

/** Lets a fake run on a test's own clock, and still be moved ahead of it. */
export function movable(base: Clock): FakeClock {
  let offsetMs = 0;
  return {
    now: () => base.now() + offsetMs,
    sleep: (ms, signal) => base.sleep(ms, signal),
    timeout: base.timeout?.bind(base),
    advance(ms) {
      offsetMs += ms;
    },
  };
}
