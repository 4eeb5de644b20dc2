import { setImmediate } from "node:timers/promises";
import { type Clock, systemClock } from "../async/clock.ts";

/** A clock that a test can move. Sleeping on it moves it too, so nothing really waits. */
export interface FakeClock extends Clock {
  /** How many fakes ran on the same clock before this one. They may be combined, so each needs IDs of its own. */
  readonly earlierFakes?: number;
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
    earlierFakes: 0,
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

/** Counted by the clock, so that a test gets the same IDs whichever tests ran before it. */
const fakesByClock = new WeakMap<Clock, number>();

/** Lets a fake run on a test's own clock, and still be moved ahead of it. */
function movable(base: Clock | FakeClock): FakeClock {
  // The clock of another fake has that fake on it already.
  const owners = "earlierFakes" in base ? (base.earlierFakes ?? 0) + 1 : 0;
  const earlierFakes = fakesByClock.get(base) ?? owners;
  fakesByClock.set(base, earlierFakes + 1);
  let offsetMs = 0;
  return {
    earlierFakes,
    now: () => base.now() + offsetMs,
    sleep: (ms, signal) => base.sleep(ms, signal),
    timeout: base.timeout?.bind(base),
    hold: base.hold?.bind(base),
    advance(ms) {
      offsetMs += ms;
    },
  };
}
