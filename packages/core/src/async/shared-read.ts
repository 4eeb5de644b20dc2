import { abortable } from "./abort.ts";
import type { Clock } from "./clock.ts";
import { isUrgent, markUrgent } from "./urgency.ts";

interface Flight<T> {
  readonly result: Promise<T>;
  readonly controller: AbortController;
  /** Unset until the read begins. Until then it is fresh enough for anyone. */
  startedAt?: number;
  /** It began before a change, and is fresh enough only for those who asked before that. */
  isOutdated?: boolean;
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
  #cached: { value: T; startedAt: number } | undefined;
  #latest: Flight<T> | undefined;
  /** Those that have callers: the running read, and the one after it. */
  readonly #flights = new Set<Flight<T>>();

  constructor(read: (signal: AbortSignal) => Promise<T>, clock: Clock) {
    this.#read = read;
    this.#clock = clock;
  }

  async get(maxAgeMs: number, signal?: AbortSignal): Promise<T> {
    signal?.throwIfAborted();
    if (this.#cached && this.#isFresh(this.#cached, maxAgeMs)) return this.#cached.value;
    const flight = this.#latest && this.#isFresh(this.#latest, maxAgeMs) ? this.#latest : this.#launch();
    // The read that it must wait for is urgent too.
    if (isUrgent(signal)) for (const { controller } of this.#flights) markUrgent(controller.signal);
    flight.callers += 1;
    try {
      return await abortable(flight.result, signal);
    } finally {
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
    this.#cached = undefined;
    for (const flight of this.#flights) flight.isOutdated = flight.startedAt !== undefined;
  }

  #isFresh(
    { startedAt, isOutdated }: Pick<Flight<T>, "startedAt" | "isOutdated">,
    maxAgeMs: number,
  ): boolean {
    if (isOutdated) return false;
    if (startedAt === undefined) return true;
    const ageMs = this.#clock.now() - startedAt;
    // A negative age means that the clock was set back, and then the real age is anyone's guess.
    return ageMs >= 0 && ageMs < maxAgeMs;
  }

  #launch(): Flight<T> {
    const controller = new AbortController();
    const result = Promise.allSettled([this.#latest?.result]).then(async () => {
      controller.signal.throwIfAborted();
      const startedAt = this.#clock.now();
      flight.startedAt = startedAt;
      const value = await this.#read(controller.signal);
      if (!controller.signal.aborted && !flight.isOutdated) this.#cached = { value, startedAt };
      return value;
    });
    const flight: Flight<T> = { result, controller, callers: 0 };
    this.#latest = flight;
    this.#flights.add(flight);
    return flight;
  }

  #end(flight: Flight<T>): void {
    flight.controller.abort();
    this.#flights.delete(flight);
    if (this.#latest === flight) this.#latest = undefined;
  }
}
