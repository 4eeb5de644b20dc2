import { withSignals } from "../async/abort.ts";
import type { Clock } from "../async/clock.ts";
import { Limiter } from "../async/limiter.ts";
import { onUrgent } from "../async/urgency.ts";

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
/** Work that prevents an outage may spend the reserve down to this. */
const FLOOR = 0.05;

const GOES_FIRST = Symbol("goes first");

interface Spending {
  readonly limit: number;
  readonly queue: Limiter;
  remaining: number;
  refillMs: number;
  at: number;
}

/** Lets requests through at once while their budget is ample, and spaces them out when it is not. */
export class Pacer {
  readonly #clock: Clock;
  /** Requests are sorted into lanes by the caller. Lanes that report one limit share one budget, and its queue. */
  readonly #byLane = new Map<string, Spending>();

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  observe(lane: string, { limit, remaining, windowMs }: Budget): void {
    const known = [...this.#byLane.values()].find((budget) => budget.limit === limit);
    const latest = { remaining, refillMs: windowMs / limit, at: this.#clock.now() };
    this.#byLane.set(lane, Object.assign(known ?? { limit, queue: new Limiter(1) }, latest));
  }

  /** Resolves when the next request of this lane may go. */
  async turn(lane: string, signal: AbortSignal | undefined): Promise<void> {
    const budget = this.#byLane.get(lane);
    if (!budget) return;
    await withSignals([signal], async (waiting) => {
      // A request that is queued already can become urgent too.
      const unsubscribe = onUrgent(signal, () => {
        if (budget.remaining <= budget.limit * FLOOR) return;
        budget.remaining -= 1;
        waiting.abort(GOES_FIRST);
      });
      try {
        await budget.queue.run(() => this.#spend(budget, waiting.signal), waiting.signal);
      } catch (error) {
        if (waiting.signal.reason !== GOES_FIRST) throw error;
      } finally {
        unsubscribe();
      }
    });
  }

  async #spend(budget: Spending, signal: AbortSignal): Promise<void> {
    if (budget.remaining <= budget.limit * RESERVE) {
      const gapMs = budget.refillMs / REFILL_SHARE;
      const waitMs = Math.min(gapMs, budget.at + gapMs - this.#clock.now());
      if (waitMs > 0) await this.#clock.sleep(waitMs, signal);
    }
    // Counted now, because a burst is sent before any of its answers arrives.
    budget.remaining -= 1;
    budget.at = this.#clock.now();
  }
}
