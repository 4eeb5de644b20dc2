import type { Clock } from "../async/clock.ts";
import type { Timing } from "../async/poll.ts";

const FIRST_GAP_MS = 500;
const LONGEST_GAP_MS = 10_000;
/** The end of long work is noticed within this share of the time that it took. */
const GAP_SHARE = 1 / 8;
/** Around the expected end, a gap is this share of the widest one, or of the time since that end. */
const CLOSE_SHARE = 1 / 2;
/** The quickest of this many is expected, so that one slow write does not make us late for the next. */
const REMEMBERED = 3;
/** Work that has ended by the time it was expected may have ended much sooner. */
const SOONER = 3 / 4;

/** Says when to poll one piece of work. */
export interface PollTimer {
  /** Until the next poll. It is 0 or less if that is due. */
  delayMs(): number;
  notePoll(isDone: boolean): void;
}

/** Learns how long each kind of work takes on one cloud, so that polls are spent where it is likely to end. */
export class PollTimers {
  readonly #clock: Clock;
  /** By kind, how long the latest few took at least. */
  readonly #durations = new Map<string, number[]>();

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  start({ kind, since, gapMs }: Timing): PollTimer {
    const elapsedMs = () => Math.max(0, this.#clock.now() - since);
    const expectedMs = () => Math.min(...(this.#durations.get(kind) ?? [0]));
    let polledMs = 0;
    return {
      delayMs() {
        const widestMs = Math.max(gapMs, polledMs * GAP_SHARE);
        const overdueMs = polledMs - expectedMs();
        const closeMs =
          expectedMs() > 0 ? Math.max(widestMs, overdueMs) * CLOSE_SHARE : polledMs + FIRST_GAP_MS;
        const nextMs = Math.min(LONGEST_GAP_MS, Math.max(Math.min(closeMs, widestMs), -overdueMs));
        // The clock may have been set back since the last poll.
        return nextMs - Math.max(0, elapsedMs() - polledMs);
      },
      notePoll: (isDone) => {
        if (isDone) this.#learn(kind, Math.max(polledMs, Math.min(expectedMs(), elapsedMs()) * SOONER));
        else polledMs = elapsedMs();
      },
    };
  }

  #learn(kind: string, durationMs: number): void {
    this.#durations.set(kind, [...(this.#durations.get(kind) ?? []), durationMs].slice(-REMEMBERED));
  }
}
