import type { Clock } from "../async/clock.ts";
import { SharedRead } from "../async/shared-read.ts";
import { CloudError } from "../errors/cloud-error.ts";
import { listSome, quote } from "../text/format.ts";
import { compareText, nearMatches } from "../text/similar.ts";

/** Short, because an image's name is often moved to a newer image. */
const MAX_AGE_MS = 60_000;
const MAX_NAMES_SHOWN = 10;

interface Entry {
  readonly id: string | number;
  readonly name?: string | null | undefined;
}

/** Things that a spec names, such as images or networks. All calls of a minute share one reading of the list. */
export class Catalog<T extends Entry> {
  readonly #noun: string;
  readonly #entries: SharedRead<readonly T[]>;

  /** `noun` names one entry in messages, such as `server type`. */
  constructor(noun: string, list: (signal: AbortSignal) => Promise<readonly T[]>, clock: Clock) {
    this.#noun = noun;
    this.#entries = new SharedRead(list, clock);
  }

  list(signal: AbortSignal | undefined): Promise<readonly T[]> {
    return this.#entries.get(MAX_AGE_MS, signal);
  }

  /** The entry with this ID, or else the only one with this name. Throws `invalid-argument`, with near names. */
  async find(nameOrID: string, signal: AbortSignal | undefined): Promise<T> {
    const matches = await this.findAll(nameOrID, signal);
    if (matches.length === 1) return matches[0];
    throw new CloudError(`More than one ${this.#noun} is named ${quote(nameOrID)}.`, {
      code: "invalid-argument",
      hint: `Give the ID of one: ${listSome(matches.map(({ id }) => String(id)))}.`,
    });
  }

  /** Like `find`, for a caller that can choose among entries of the same name. */
  async findAll(nameOrID: string, signal: AbortSignal | undefined): Promise<[T, ...T[]]> {
    let entries = await this.list(signal);
    if (matching(entries, nameOrID).length === 0) {
      // It may have been made a moment ago.
      this.#entries.discard(entries);
      entries = await this.list(signal);
    }
    const [first, ...others] = matching(entries, nameOrID);
    if (first) return [first, ...others];
    const names = [...new Set(entries.flatMap(({ name }) => name || []))].sort(compareText);
    const near = nearMatches(nameOrID, names).map(quote);
    const guess = near.length > 0 ? `Did you mean ${near.join(" or ")}? ` : "";
    throw new CloudError(`The project has no ${this.#noun} ${quote(nameOrID)}.`, {
      code: "invalid-argument",
      hint: `${guess}Give the name or ID of one that it has: ${listSome(names.map(quote), MAX_NAMES_SHOWN) || "there is none yet"}.`,
    });
  }
}

function matching<T extends Entry>(entries: readonly T[], nameOrID: string): T[] {
  const byID = entries.find(({ id }) => String(id) === nameOrID);
  return byID ? [byID] : entries.filter(({ name }) => name === nameOrID);
}
