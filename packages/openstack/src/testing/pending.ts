import type { FakeClock } from "@mooring/core/testing";

/** Work that a real cloud does after it has answered. There are no timers: it is caught up on demand. */
export class PendingWork {
  readonly #clock: FakeClock;
  readonly #durationMs: number;
  readonly #jobs: { dueAt: number; finish: () => void }[] = [];

  constructor(clock: FakeClock, durationMs: number) {
    this.#clock = clock;
    this.#durationMs = durationMs;
  }

  add(finish: () => void): void {
    this.#jobs.push({ dueAt: this.#clock.now() + this.#durationMs, finish });
  }

  settle(): void {
    while (this.#jobs[0] && this.#jobs[0].dueAt <= this.#clock.now()) this.#jobs.shift()?.finish();
  }
}
