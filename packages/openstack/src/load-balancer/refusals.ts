import type { Clock, CloudError } from "@mooring/core";
import type { Trial } from "./plan/trial.ts";

const MAX_AGE_MS = 300_000;

/**
 * What the cloud has lately refused, so that the next look can plan around it.
 * No member depends on this memory: without it, the same write is tried and refused once more.
 */
export class Refusals {
  readonly #clock: Clock;
  readonly #entries = new Map<string, { error: CloudError; at: number; trial?: Trial | undefined }>();

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  record(subject: string, error: CloudError, trial?: Trial): void {
    for (const key of this.#entries.keys()) if (!this.get(key)) this.forget(key);
    this.#entries.set(subject, { error, trial, at: this.#clock.now() });
  }

  get(subject: string): CloudError | undefined {
    const entry = this.#entries.get(subject);
    return entry && this.#clock.now() - entry.at < MAX_AGE_MS ? entry.error : undefined;
  }

  /** The trial that had to go before the rollback that it records. */
  trialOf(subject: string): Trial | undefined {
    return this.get(subject) && this.#entries.get(subject)?.trial;
  }

  forget(subject: string): void {
    this.#entries.delete(subject);
  }
}

export type RefusalLog = Pick<Refusals, "get" | "trialOf">;
