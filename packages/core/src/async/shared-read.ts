import { abortable } from "./abort.ts";
import type { Clock } from "./clock.ts";
import { markUrgent, onUrgent } from "./urgency.ts";

/** However long a call has waited for its turn, it plans a write from no older list. */
export const LONGEST_SHARING_MS = 30_000;

/** Made once, because every read ends with it and a stack trace is costly. */
const UNWANTED = new DOMException("Nobody waits for the read.", "AbortError");

/** When a read began, by the clock and by count. */
interface Start {
  readonly at: number;
  readonly round: number;
}

interface Flight<T> {
  readonly result: Promise<T>;
  readonly controller: AbortController;
  /** Unset until the read begins. Until then it is fresh enough for anyone. */
  start?: Start;
  callers: number;
}

/**
 * A cached value whose concurrent callers share one read.
 *
 * A value's age counts from the moment its read began, so `maxAgeMs: 0` never returns anything
 * from before the call. Callers for whom the running read is too old share the one after it.
 * Failures are not cached, and a read is cancelled only when its last caller has left.
 */
export class SharedRead<T> {
  readonly #read: (signal: AbortSignal) => Promise<T>;
  readonly #clock: Clock;
  #cached: { value: T; start: Start } | undefined;
  #latest: Flight<T> | undefined;
  /** Those that have callers: the running read, and the one after it. */
  readonly #flights = new Set<Flight<T>>();
  #rounds = 0;
  #outdatedRound = 0;

  constructor(read: (signal: AbortSignal) => Promise<T>, clock: Clock) {
    this.#read = read;
    this.#clock = clock;
  }

  /** How many reads have begun. */
  get rounds(): number {
    return this.#rounds;
  }

  /** Whether `get` would be served without a further read. */
  has(maxAgeMs: number, afterRound = 0): boolean {
    return [this.#cached, this.#latest].some((read) => read && this.#isFresh(read, maxAgeMs, afterRound));
  }

  /** With `afterRound`, an earlier value of `rounds`, only a read that has begun since then will do. */
  async get(maxAgeMs: number, signal?: AbortSignal, afterRound = 0): Promise<T> {
    signal?.throwIfAborted();
    if (this.#cached && this.#isFresh(this.#cached, maxAgeMs, afterRound)) return this.#cached.value;
    const flight =
      this.#latest && this.#isFresh(this.#latest, maxAgeMs, afterRound) ? this.#latest : this.#launch();
    // The read that it must wait for is urgent too.
    const unsubscribe = onUrgent(signal, () => {
      for (const { controller } of this.#flights) markUrgent(controller.signal);
    });
    flight.callers += 1;
    try {
      return await abortable(flight.result, signal);
    } finally {
      unsubscribe();
      flight.callers -= 1;
      if (flight.callers === 0) this.#end(flight);
    }
  }

  /** Drops the cached value if it is still `stale`, so that many callers who saw it fail cause one read. */
  discard(stale: T): void {
    if (this.#cached?.value === stale) this.#cached = undefined;
  }

  /** After a change: no later caller gets the cached value, or that of a read which has begun. */
  invalidate(): void {
    this.#outdatedRound = this.#rounds;
  }

  #isFresh({ start }: { start?: Start }, maxAgeMs: number, afterRound: number): boolean {
    if (!start) return true;
    const ageMs = this.#clock.now() - start.at;
    // A negative age means that the clock was set back, and then the real age is anyone's guess.
    return start.round > Math.max(afterRound, this.#outdatedRound) && ageMs >= 0 && ageMs < maxAgeMs;
  }

  #launch(): Flight<T> {
    const controller = new AbortController();
    const result = Promise.allSettled([this.#latest?.result]).then(async () => {
      controller.signal.throwIfAborted();
      const start = { at: this.#clock.now(), round: ++this.#rounds };
      flight.start = start;
      const value = await this.#read(controller.signal);
      if (!controller.signal.aborted) this.#cached = { value, start };
      return value;
    });
    const flight: Flight<T> = { result, controller, callers: 0 };
    this.#latest = flight;
    this.#flights.add(flight);
    return flight;
  }

  #end(flight: Flight<T>): void {
    flight.controller.abort(UNWANTED);
    this.#flights.delete(flight);
    if (this.#latest === flight) this.#latest = undefined;
  }
}
