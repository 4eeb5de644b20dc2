import type { FakeClock } from "@mooring/core/testing";

const HOUR_MS = 3_600_000;

/** An hourly allowance of requests that refills steadily. */
export class Budget {
  readonly #limit: number;
  readonly #clock: FakeClock;
  /** Requests owed, times `HOUR_MS`: in this unit a refill is a whole number, and nothing is lost to rounding. */
  #debt = 0;
  #refilledAt: number;

  constructor(limit: number, clock: FakeClock) {
    this.#limit = limit;
    this.#clock = clock;
    this.#refilledAt = clock.now();
  }

  /** Uses one request, if there is one left. */
  take(): boolean {
    if (this.#remaining() < 1) return false;
    this.spend(1);
    return true;
  }

  spend(requests: number): void {
    this.#refill();
    this.#debt = Math.min(this.#debt + requests * HOUR_MS, this.#limit * HOUR_MS);
  }

  headers(): Record<string, string> {
    const remaining = this.#remaining();
    const fullAt = this.#refilledAt + this.#debt / this.#limit;
    return {
      "RateLimit-Limit": String(this.#limit),
      "RateLimit-Remaining": String(remaining),
      "RateLimit-Reset": String(Math.ceil(fullAt / 1000)),
    };
  }

  #remaining(): number {
    this.#refill();
    return this.#limit - Math.ceil(this.#debt / HOUR_MS);
  }

  #refill(): void {
    const now = this.#clock.now();
    this.#debt = Math.max(0, this.#debt - (now - this.#refilledAt) * this.#limit);
    this.#refilledAt = now;
  }
}
