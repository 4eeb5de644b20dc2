import { createHash } from "node:crypto";
import { type Clock, CloudError } from "@mooring/core";

const MOST_REMEMBERED = 1_000;
/** At most this many unfamiliar questions are asked in a second, or are unanswered at once. */
const MOST_UNFAMILIAR = 10;

interface Remembered<T> {
  readonly answer: T;
  readonly at: number;
}

/**
 * Remembers the API server's answers, and bounds the requests that strangers can cause. A question whose last
 * answer was yes is exempt from that bound and is stored apart, so a flood of bad tokens locks no scraper out.
 */
export class ReviewCache<T> {
  readonly #granted = new Map<string, Remembered<T>>();
  readonly #denied = new Map<string, Remembered<T>>();
  readonly #pending = new Map<string, Promise<T>>();
  #unfamiliar: { readonly key: string; readonly at: number }[] = [];
  readonly #clock: Pick<Clock, "now">;
  readonly #ttlMs: { readonly granted: number; readonly denied: number };

  constructor(clock: Pick<Clock, "now">, ttlMs: { readonly granted: number; readonly denied: number }) {
    this.#clock = clock;
    this.#ttlMs = ttlMs;
  }

  /** A falsy answer is a denial. Throws `busy` in place of asking too often. A failure is not remembered. */
  async get(question: string, ask: () => Promise<T>): Promise<T> {
    // Tokens are secret, and can be long.
    const key = createHash("sha256").update(question).digest("base64");
    const now = this.#clock.now();
    const last = this.#granted.get(key) ?? this.#denied.get(key);
    if (last && now - last.at < this.#ttlMs[last.answer ? "granted" : "denied"]) return last.answer;
    const pending = this.#pending.get(key);
    if (pending !== undefined) return pending;
    if (!last?.answer) this.#admit(key, now);
    const asking = ask();
    this.#pending.set(key, asking);
    try {
      const answer = await asking;
      this.#remember(key, { answer, at: now });
      return answer;
    } finally {
      this.#pending.delete(key);
    }
  }

  #admit(key: string, now: number): void {
    this.#unfamiliar = this.#unfamiliar.filter(
      (asked) => now - asked.at < 1_000 || this.#pending.has(asked.key),
    );
    if (this.#unfamiliar.length >= MOST_UNFAMILIAR) {
      throw new CloudError("Too many requests with unknown credentials reach the port.", {
        code: "busy",
        hint: "Find out who sends them, or narrow --bind-address. Callers that were let in before are still served.",
      });
    }
    this.#unfamiliar.push({ key, at: now });
  }

  #remember(key: string, remembered: Remembered<T>): void {
    this.#granted.delete(key);
    this.#denied.delete(key);
    const store = (remembered.answer ? this.#granted : this.#denied).set(key, remembered);
    const [oldest] = store.keys();
    if (oldest && store.size > MOST_REMEMBERED) store.delete(oldest);
  }
}
