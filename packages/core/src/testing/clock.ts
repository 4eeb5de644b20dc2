import { setImmediate } from "node:timers/promises";
import { type Clock, systemClock } from "../async/clock.ts";

/** A clock that a test can move. Sleeping on it moves it too, so nothing really waits. */
export interface FakeClock extends Clock {
  advance(ms: number): void;
}

/** Where a fake's time comes from. */
export interface FakeClockOptions {
  /** With `false`, the clock stands still until it is moved. Default `true`. */
  readonly realTime?: boolean | undefined;
  /** The test's own clock, such as a manual one, for the fake to run on. `realTime` then has no effect. */
  readonly clock?: Clock | undefined;
}

/** The clock of a fake cloud. */
export function createFakeClock({ realTime = true, clock }: FakeClockOptions = {}): FakeClock {
  if (clock) return movable(clock);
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
function movable(base: Clock): FakeClock {
  let offsetMs = 0;
  return {
    now: () => base.now() + offsetMs,
    sleep: (ms, signal) => base.sleep(ms, signal),
    timeout: base.timeout?.bind(base),
    hold: base.hold?.bind(base),
    advance(ms) {
      offsetMs += ms;
    },
  };
}
