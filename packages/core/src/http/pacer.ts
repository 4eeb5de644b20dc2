import type { Clock } from "../async/clock.ts";
import { Limiter } from "../async/limiter.ts";

/** What an answer said of a budget that refills steadily. */
export interface Budget {
  readonly limit: number;
  readonly remaining: number;
  /** How long an empty budget takes to fill. */
  readonly windowMs: number;
}

/** The part of a budget that is left to the project's other clients. */
const RESERVE = 0.2;
/** Inside the reserve we take only this share of the refill, so that the budget recovers. */
const REFILL_SHARE = 0.5;

/** Lets requests through at once while the budget is ample, and spaces them out when it is not. */
export class Pacer {
  readonly #clock: Clock;
  readonly #queue = new Limiter(1);
  /** Requests are sorted into lanes by the caller. Lanes that report one limit share one budget. */
  readonly #limitByLane = new Map<string, number>();
  readonly #budgetByLimit = new Map<number, { remaining: number; refillMs: number; at: number }>();

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  observe(lane: string, { limit, remaining, windowMs }: Budget): void {
    this.#limitByLane.set(lane, limit);
    this.#budgetByLimit.set(limit, { remaining, refillMs: windowMs / limit, at: this.#clock.now() });
  }

  /** Resolves when the next request of this lane may go. */
  turn(lane: string, signal: AbortSignal | undefined): Promise<void> {
    return this.#queue.run(async () => {
      const limit = this.#limitByLane.get(lane) ?? 0;
      const budget = this.#budgetByLimit.get(limit);
      if (!budget) return;
      if (budget.remaining <= limit * RESERVE) {
        const gapMs = budget.refillMs / REFILL_SHARE;
        const waitMs = Math.min(gapMs, budget.at + gapMs - this.#clock.now());
        if (waitMs > 0) await this.#clock.sleep(waitMs, signal);
      }
      // Counted now, because a burst is sent before any of its answers arrives.
      const latest = this.#budgetByLimit.get(limit) ?? budget;
      latest.remaining -= 1;
      latest.at = this.#clock.now();
    }, signal);
  }
}
