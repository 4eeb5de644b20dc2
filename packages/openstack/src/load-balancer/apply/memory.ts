import { type Clock, CloudError, isCloudError } from "@mooring/core";
import { doublingDelayMs, isRefusal, type Pending } from "@mooring/core/driver";
import type { PartFailures, PlanInput, Refusal } from "../plan/step.ts";

/** All that a provider remembers from one call to the next. Only a real call changes it, and never a plan. */
export interface Memory {
  readonly refusals: RefusalLog;
  readonly failures: FailureLog;
  readonly parts: PartLog;
  /** What the planners are told. */
  recall(uid: string): Pick<PlanInput, "refusals" | "partFailures">;
  /** The Service's work is done. */
  forget(uid: string): void;
}

export function createMemory(clock: Clock): Memory {
  const [refusals, failures, parts] = [new RefusalLog(clock), new FailureLog(clock), new PartLog()];
  return {
    refusals,
    failures,
    parts,
    recall: (uid) => ({ refusals: refusals.recent(), partFailures: parts.of(uid) }),
    forget(uid) {
      failures.forget(uid);
      parts.forget(uid);
    },
  };
}

/** The cloud has answered, and asking again would change nothing. */
export function isDeclined(error: unknown): error is CloudError {
  return isCloudError(error, "forbidden", "unsupported") || (isRefusal(error) && !error.retryable);
}

const REFUSAL_MAX_AGE_MS = 300_000;

/**
 * What the cloud has lately refused, so that the next survey can plan around it.
 * No member depends on this memory: without it, the same write is tried and refused once more.
 */
class RefusalLog {
  readonly #clock: Clock;
  #bySubject = new Map<string, Refusal & { readonly at: number }>();

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  /** A copy, so that a planner needs no clock. */
  recent() {
    const now = this.#clock.now();
    return new Map([...this.#bySubject].filter(([, { at }]) => now - at < REFUSAL_MAX_AGE_MS));
  }

  record(refusal: Refusal): void {
    this.#bySubject = this.recent().set(refusal.subject, { ...refusal, at: this.#clock.now() });
  }

  forget(subject: string): void {
    this.#bySubject.delete(subject);
  }
}

/** Keeps a call from repairing the same part for ever. Without it, a repair is only tried again. */
class PartLog {
  /** The IDs of the parts that have stayed pending for too long. */
  readonly stalled = new Set<string>();
  readonly #byService = new Map<string, PartFailures>();

  of(uid: string): PartFailures {
    return this.#byService.get(uid) ?? new Map();
  }

  /** Gives how often `subject` has now failed. */
  record(uid: string, subject: string): number {
    const times = (this.of(uid).get(subject) ?? 0) + 1;
    this.#byService.set(uid, new Map(this.of(uid)).set(subject, times));
    return times;
  }

  forget(uid: string): void {
    this.#byService.delete(uid);
  }
}

const PAUSES = { firstMs: 10_000, maxMs: 300_000 };
/** A call makes this many balancers before it reports that they keep failing. */
const TRIES_PER_CALL = 2;

/** Spaces out new balancers for a Service whose last ones ended in ERROR. Each try boots a server. */
class FailureLog {
  readonly #clock: Clock;
  readonly #byService = new Map<string, { count: number; unreported: number; notBefore: number }>();

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  record(uid: string): void {
    const { count = 0, unreported = 0 } = this.#byService.get(uid) ?? {};
    const pauseMs = doublingDelayMs(PAUSES, count + 1);
    this.#byService.set(uid, {
      count: count + 1,
      unreported: unreported + 1,
      notBefore: this.#clock.now() + pauseMs,
    });
  }

  forget(uid: string): void {
    this.#byService.delete(uid);
  }

  /** What to wait for before the next try, if anything. Asking changes nothing: only a real call waits. */
  pause(uid: string): Pending | undefined {
    const entry = this.#byService.get(uid);
    const leftMs = () => Math.max(0, (entry?.notBefore ?? 0) - this.#clock.now());
    if (!entry || (leftMs() === 0 && entry.unreported < TRIES_PER_CALL)) return undefined;
    return {
      subject: "the pause after a balancer ended in ERROR",
      async isDone() {
        if (entry.unreported < TRIES_PER_CALL) return leftMs() === 0;
        entry.unreported = 0;
        throw new CloudError(
          `Octavia has left ${entry.count} new balancers in a row in ERROR. Each has been deleted.`,
          {
            code: "action-failed",
            hint: "Ask the cloud's operator to look at Octavia's log. The cause is often a lack of capacity, or a full subnet.",
            retryAfterMs: leftMs(),
          },
        );
      },
    };
  }
}
