import type { Clock } from "../async/clock.ts";

const REREAD_INTERVAL_MS = 300_000;
const REREADS_PER_INTERVAL = 5;
/** A server that nobody has asked about for this long has lost its Node. */
const FORGET_MS = 3_600_000;

/**
 * The servers that read `gone`, so that hundreds of them do not cost a read each in every call.
 *
 * One that comes back shows in the next list. For those that lists leave out, a few are read again in turn.
 */
export class Absences {
  readonly #clock: Clock;
  /** The least recently read first. */
  readonly #entries = new Map<string, { readonly readAt: number; askedAt: number }>();
  #rereadAt = Number.NEGATIVE_INFINITY;

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  add(id: string): void {
    const now = this.#clock.now();
    this.#entries.delete(id);
    this.#entries.set(id, { readAt: now, askedAt: now });
  }

  delete(id: string): void {
    this.#entries.delete(id);
  }

  /** Those of `ids` for which the earlier answer can stand. */
  standing(ids: readonly string[]): Set<string> {
    const now = this.#clock.now();
    const standing = new Set(ids.filter((id) => this.#entries.has(id)));
    const isOld = (time: number) => Math.abs(now - time) >= REREAD_INTERVAL_MS;
    let rereads = isOld(this.#rereadAt) ? REREADS_PER_INTERVAL : 0;
    for (const [id, entry] of this.#entries) {
      if (standing.has(id)) entry.askedAt = now;
      if (now - entry.askedAt > FORGET_MS) this.#entries.delete(id);
      if (rereads > 0 && isOld(entry.readAt) && standing.delete(id)) {
        rereads -= 1;
        this.#rereadAt = now;
      }
    }
    return standing;
  }
}
