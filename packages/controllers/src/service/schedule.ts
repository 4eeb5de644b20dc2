import { type BalancerResult, type Clock, isCloudError } from "@mooring/core";
import { askedMs, backoffMs, maxAgeSince } from "../runtime/time.ts";

export type Operation = "ensure" | "update";

export const RETRY = { firstMs: 5_000, maxMs: 300_000 };
/** Backends must follow soon after an outage has ended. */
const RETRY_BACKENDS = { ...RETRY, maxMs: 60_000 };
/** How long a call that waits for the cloud may keep the other kind waiting. Changing over costs requests. */
const TURN_MS = 30_000;

const NEVER = Number.POSITIVE_INFINITY;

type Outcome = Pick<BalancerResult, "done" | "retryAfterMs" | "skipped">;

interface Call {
  dueAt: number;
  /** Tries in a row that failed, or skipped something which may work later. */
  retries: number;
  hasFailed: boolean;
}

const notDue = (): Call => ({ dueAt: NEVER, retries: 0, hasFailed: false });
const otherThan = (operation: Operation): Operation => (operation === "ensure" ? "update" : "ensure");

/**
 * When one Service's `ensure` and `update` are due. Each backs off by itself, so that the backends keep
 * following the Nodes while the rest of the Service is refused or slow.
 */
export class Schedule {
  readonly #clock: Clock;
  readonly #resyncMs: number;
  readonly #calls: Record<Operation, Call> = { ensure: notDue(), update: notDue() };
  /** The operation that has begun and is not done yet. */
  #underWay: { operation: Operation; since: number } | undefined;
  /** Whether an `update` was asked for since the last call began, which then cannot stand in for it. */
  #isOutdated = false;
  /** When the latest reason for a call arose. */
  #askedAt = Number.NEGATIVE_INFINITY;

  constructor(clock: Clock, resyncMs: number) {
    this.#clock = clock;
    this.#resyncMs = resyncMs;
  }

  /** Notes a new reason for a call, which arose at the time `at`. */
  owe(operation: Operation, at = this.#clock.now()): void {
    this.#askedAt = Math.max(this.#askedAt, at);
    this.#oweIn(operation, 0);
  }

  /** How old a reading of the cloud may be for the next call: it must have begun since that was asked for. */
  get maxAgeMs(): number {
    return maxAgeSince(this.#clock, this.#askedAt);
  }

  #oweIn(operation: Operation, delayMs: number): void {
    const call = this.#calls[operation];
    call.dueAt = Math.min(call.dueAt, this.#clock.now() + delayMs);
    this.#isOutdated ||= operation === "update";
  }

  dueAt(operation: Operation): number {
    return this.#calls[operation].dueAt;
  }

  owes(operation: Operation): boolean {
    return this.dueAt(operation) !== NEVER;
  }

  get isFailing(): boolean {
    return this.#calls.ensure.hasFailed || this.#calls.update.hasFailed;
  }

  /** The call that has been due longest. One for a balancer that is short of backends need not be the oldest. */
  next(isShort: boolean): { operation: Operation; delayMs: number } | undefined {
    const now = this.#clock.now();
    const [ensureAt, updateAt] = [this.#startsAt("ensure"), this.#startsAt("update")];
    if (ensureAt === NEVER && updateAt === NEVER) return undefined;
    const jumpsAhead = isShort && updateAt <= now && !this.#underWay;
    const operation = jumpsAhead || updateAt < ensureAt ? "update" : "ensure";
    return { operation, delayMs: Math.max(0, this.#startsAt(operation) - now) };
  }

  /** Whether the running call should make way for the other. */
  isTurnOver(operation: Operation): boolean {
    return this.#startsAt(otherThan(operation)) <= this.#clock.now();
  }

  begin(operation: Operation): void {
    if (this.#underWay?.operation !== operation) this.#underWay = { operation, since: this.#clock.now() };
    this.#calls[operation].dueAt = NEVER;
    this.#isOutdated = false;
  }

  finish(operation: Operation, { done, retryAfterMs = RETRY.firstMs, skipped }: Outcome): void {
    if (!done) {
      this.#oweIn(operation, retryAfterMs);
      return;
    }
    this.#underWay = undefined;
    // An `ensure` brings the backends along.
    if (operation === "ensure" && !this.#isOutdated) this.#calls.update = notDue();
    const call = this.#calls[operation];
    call.hasFailed = false;
    call.retries = skipped.some(({ retryable }) => retryable) ? call.retries + 1 : 0;
    if (call.retries > 0)
      this.#retry(operation, backoffMs(call.retries, { ...RETRY, maxMs: this.#resyncMs }));
  }

  fail(operation: Operation, error: unknown): void {
    const call = this.#calls[operation];
    const backoff = operation === "update" && isCloudError(error) && error.retryable ? RETRY_BACKENDS : RETRY;
    this.#underWay = undefined;
    call.hasFailed = true;
    this.#retry(operation, backoffMs(++call.retries, backoff, error));
    // A refused Service still needs its backends, and a balancer that takes none may need repair.
    const other = otherThan(operation);
    if (!this.#calls[other].hasFailed) this.#oweIn(other, askedMs(error, RETRY_BACKENDS));
  }

  /** What the last try has read is no news to the next. */
  #retry(operation: Operation, delayMs: number): void {
    this.#askedAt = this.#clock.now() + 1;
    this.#oweIn(operation, delayMs);
  }

  #startsAt(operation: Operation): number {
    const { dueAt } = this.#calls[operation];
    return this.#underWay?.operation === otherThan(operation)
      ? Math.max(dueAt, this.#underWay.since + TURN_MS)
      : dueAt;
  }
}
