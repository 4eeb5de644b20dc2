import { setImmediate } from "node:timers/promises";
import { inspect } from "node:util";
import { onAbort } from "../async/abort.ts";
import type { Clock } from "../async/clock.ts";

/** A clock that stands still until a test moves it. Give the same one to the providers, controllers and doubles. */
export interface ManualClock extends Clock {
  /**
   * Lets `ms` pass. Sleepers wake in order, each at its own time, and what they start is finished before time moves
   * on. With no argument, it only finishes the work in flight.
   */
  advance(ms?: number): Promise<void>;
  /**
   * Lets time pass until `work` settles, and gives its outcome. Use it to await a call that may sleep on this clock.
   * It rejects if that takes more than `limitMs`, by default an hour.
   */
  finish<T>(work: Promise<T>, limitMs?: number): Promise<T>;
  /** Keeps time from moving until `work` settles. It is for your own reads and network calls, and must not sleep on this clock. */
  hold<T>(work: Promise<T>): Promise<T>;
  /** How many sleeps are under way. None are once everything has been stopped. */
  readonly sleepers: number;
}

/** What `createManualClock` takes. */
export interface ManualClockOptions {
  /** The time at which it starts. Default: the first moment of 2030, so that every run is the same. */
  readonly start?: number | Date | undefined;
}

interface Sleeper {
  readonly at: number;
  wake(): void;
}

const START = Date.parse("2030-01-01T00:00:00Z");
const HOUR_MS = 3_600_000;
const MOST_ROUNDS_AT_ONE_TIME = 10_000;
/** Real time, and less than the five seconds after which test runners give up without saying why. */
const REMINDER_MS = 3_000;

/**
 * Makes a clock whose sleepers wake only in `advance` and `finish`.
 *
 * @example
 * const clock = createManualClock();
 * const cloud = createFakeProvider({ clock, provisionMs: 90_000 });
 * await clock.finish(cloud.loadBalancer.ensure(service, nodes));
 * await clock.advance(5 * 60_000);
 */
export function createManualClock({ start = START }: ManualClockOptions = {}): ManualClock {
  let now = checked("start", Number(start));
  /** Latest first, so that the next to wake is popped. */
  const sleepers: Sleeper[] = [];
  const holds = new Set<Promise<unknown>>();
  const reminder = new Reminder(() => holds.size > 0);
  let movers = 0;
  let wakings = 0;
  let idlers: (() => void)[] = [];

  function sleep(ms: number, signal?: AbortSignal): Promise<void> {
    return new Promise((resolve, reject) => {
      signal?.throwIfAborted();
      const end = (settle: () => void) => {
        unsubscribe();
        reminder.remove(sleeper);
        settle();
      };
      const sleeper = { at: now + Math.max(0, ms || 0), wake: () => end(resolve) };
      const unsubscribe = onAbort(signal, () => {
        sleepers.splice(sleepers.indexOf(sleeper), 1);
        end(() => reject(signal?.reason));
      });
      sleepers.splice(sleepers.findLastIndex(({ at }) => at > sleeper.at) + 1, 0, sleeper);
      if (movers === 0) reminder.add(sleeper);
      rouseIdlers();
    });
  }

  function rouseIdlers() {
    for (const rouse of idlers) rouse();
    idlers = [];
  }

  /** Wakes the sleepers that are due by `end`, time after time, until none is left or `isDone`. */
  async function moveTowards(end: number, isDone = () => false): Promise<void> {
    movers += 1;
    reminder.clear();
    try {
      for (let rounds = 0; ; ) {
        const before = wakings;
        await Promise.all(holds);
        await localWork();
        // Another call may have woken a sleeper while this one waited.
        if (holds.size > 0 || wakings !== before) continue;
        const at = sleepers.at(-1)?.at;
        if (isDone() || at === undefined || at > end) return;
        rounds = at > now ? 0 : rounds + 1;
        if (rounds > MOST_ROUNDS_AT_ONE_TIME) {
          throw new Error(
            "Time cannot move, because a loop keeps sleeping for 0 ms. Give it a longer delay.",
          );
        }
        now = Math.max(now, at);
        wakings += 1;
        while (sleepers.at(-1)?.at === at) sleepers.pop()?.wake();
      }
    } finally {
      movers -= 1;
    }
  }

  return {
    now: () => now,
    sleep,
    async advance(ms = 0) {
      const end = now + checked("advance(ms)", ms);
      await moveTowards(end);
      now = Math.max(now, end);
    },
    async finish(work, limitMs = HOUR_MS) {
      const end = now + checked("limitMs", limitMs);
      let isSettled = false;
      void Promise.allSettled([work]).then(() => {
        isSettled = true;
        rouseIdlers();
      });
      while (true) {
        await moveTowards(end, () => isSettled);
        if (isSettled) return work;
        if (sleepers.length > 0) {
          throw new Error(
            `The work has not ended after ${limitMs} ms on the manual clock. If it needs longer, pass a higher limit to finish. If it waits for a network call of your own, wrap that in clock.hold.`,
          );
        }
        // Nothing sleeps, so it waits for something real.
        await new Promise<void>((rouse) => idlers.push(rouse));
      }
    },
    hold(work) {
      const held: Promise<unknown> = Promise.allSettled([work]).then(() => holds.delete(held));
      holds.add(held);
      return work;
    },
    get sleepers() {
      return sleepers.length;
    },
  };
}

function checked(name: string, ms: number): number {
  if (Number.isFinite(ms) && ms >= 0) return ms;
  throw new RangeError(`${name} must be a number of milliseconds, 0 or more, and is ${inspect(ms)}.`);
}

/** What ends by itself in a moment: immediates, and reads of files such as rotated credentials. */
const BRIEF = new Set(["Immediate", "FSReqCallback", "FSReqPromise", "CloseReq"]);
let settling: Promise<void> | undefined;

/** Waits until no promise or brief work is left to run. Callers share one wait, or each would wait for the other. */
function localWork(): Promise<void> {
  settling ??= (async () => {
    do await setImmediate();
    while (process.getActiveResourcesInfo().some((resource) => BRIEF.has(resource)));
    settling = undefined;
  })();
  return settling;
}

/** Explains a test that hangs because it awaits a sleeper and never moves the clock. */
class Reminder {
  readonly #unattended = new Set<Sleeper>();
  readonly #isBusy: () => boolean;
  #timer: NodeJS.Timeout | undefined;

  constructor(isBusy: () => boolean) {
    this.#isBusy = isBusy;
  }

  add(sleeper: Sleeper): void {
    this.#unattended.add(sleeper);
    this.#timer ??= setTimeout(() => this.#remind(), REMINDER_MS);
  }

  remove(sleeper: Sleeper): void {
    if (this.#unattended.delete(sleeper) && this.#unattended.size === 0) this.clear();
  }

  clear(): void {
    this.#unattended.clear();
    clearTimeout(this.#timer);
    this.#timer = undefined;
  }

  #remind(): void {
    if (this.#isBusy()) return void this.#timer?.refresh();
    process.emitWarning(
      "Something sleeps on a manual clock that nothing is moving. To await a call that waits or retries, write `await clock.finish(call)`.",
      { code: "MOORING_CLOCK_STANDS_STILL" },
    );
  }
}
