import type { Clock } from "./clock.ts";

/** A map that forgets each entry some time after it was last set, so that what callers abandon does not pile up. */
export class ExpiringMap<V> {
  /** The oldest first. */
  readonly #entries = new Map<string, { readonly value: V; readonly setAt: number }>();
  readonly #clock: Clock;
  readonly #lifeMs: number;

  constructor(clock: Clock, lifeMs: number) {
    this.#clock = clock;
    this.#lifeMs = lifeMs;
  }

  get size(): number {
    return this.#live().size;
  }

  get(key: string): V | undefined {
    return this.#live().get(key)?.value;
  }

  values(): V[] {
    return Array.from(this.#live().values(), ({ value }) => value);
  }

  set(key: string, value: V): void {
    this.delete(key);
    this.#live().set(key, { value, setAt: this.#clock.now() });
  }

  delete(key: string): void {
    this.#entries.delete(key);
  }

  #live() {
    const now = this.#clock.now();
    for (const [key, { setAt }] of this.#entries) {
      if (now - setAt <= this.#lifeMs) break;
      this.#entries.delete(key);
    }
    return this.#entries;
  }
}
