/**
 * Decides whether "no such server" can be believed.
 *
 * Credentials for the wrong project get that answer for every Node, and so does everyone during some
 * outages. A witness is a server that the API has shown for a Node's providerID, which rules out both.
 */
export class Witnesses {
  #ids = new Set<string>();

  add(id: string): void {
    this.#ids.add(id);
  }

  /** Returns a test of whether a missing server may be called gone, given what the API shows now. */
  review(isVisible: (id: string) => boolean): (missingID: string) => boolean {
    const visible = [...this.#ids].filter(isVisible);
    if (visible.length > 0) {
      this.#ids = new Set(visible);
      return () => true;
    }
    // The only server we ever saw can vouch for its own deletion. Several that vanish together cannot.
    return (missingID) => this.#ids.size === 1 && this.#ids.has(missingID);
  }
}

import type { Clock } from "../async/clock.ts";
import type { Lookup } from "../contract/instances.ts";
import type { Notice, Skipped } from "../contract/plan.ts";
import { noticeOf } from "../errors/cloud-error.ts";
import type { NodeFacts } from "../kubernetes/node.ts";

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

type NotFound = Exclude<Lookup, { kind: "found" }>;

const TRANSIENT_CODES = new Set(["no-match", "no-witness", "cloud-part-down", "provider-down"]);

export function whyNotFound(lookup: NotFound): Notice {
  if (lookup.kind !== "gone") return noticeOf(lookup);
  return {
    code: "server-gone",
    message: `The cloud says that the server ${lookup.providerID} does not exist.`,
    hint: "If it was deleted, delete its Node. If it runs in another project or region, leave the Node to the controller there.",
  };
}

/** Whether the same lookup may find the server later, with nothing changed by hand. */
export function isTransient({ code }: Notice): boolean {
  return TRANSIENT_CODES.has(code);
}

export function skipNode(resolution: NotFound & { readonly node: NodeFacts }): Skipped {
  const reason = whyNotFound(resolution);
  return { ...reason, node: resolution.node.name, retryable: isTransient(reason) };
}
