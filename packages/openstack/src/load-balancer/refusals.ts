import type { Clock, CloudError } from "@mooring/core";

const MAX_AGE_MS = 300_000;

/**
 * What the cloud has lately refused, so that the next look can plan around it.
 * Nothing depends on this memory: without it, the same write is tried and refused once more.
 */
export class Refusals {
  readonly #clock: Clock;
  readonly #entries = new Map<string, { error: CloudError; at: number }>();

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  record(subject: string, error: CloudError): void {
    for (const key of this.#entries.keys()) if (!this.get(key)) this.forget(key);
    this.#entries.set(subject, { error, at: this.#clock.now() });
  }

  get(subject: string): CloudError | undefined {
    const entry = this.#entries.get(subject);
    return entry && this.#clock.now() - entry.at < MAX_AGE_MS ? entry.error : undefined;
  }

  forget(subject: string): void {
    this.#entries.delete(subject);
  }
}

export type RefusalLog = Pick<Refusals, "get">;
