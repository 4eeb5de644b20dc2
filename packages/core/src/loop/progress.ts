import { type Backoff, type Patience, type Pending, pollDelayMs, waitedTooLong } from "../async/poll.ts";
import type { Change, Notice, Skipped } from "../contract/plan.ts";
import { CloudError, isCloudError, isRefusal, skippedBy } from "../errors/cloud-error.ts";
import { LONGEST_RETRY_AFTER_MS } from "../http/retry.ts";
import type { Job, Stage, Step } from "./job.ts";

/** A change that is asked for again after this many successes is being undone, or has no effect. */
const MAX_REPEATS = 2;
/** Writes in a row whose outcome is unknown, or that met a change made by someone else. */
const MAX_SETBACKS = 3;
/** A write whose answer was lost may still be running, so the next survey waits this long. */
const SETTLE_MS = 2_000;

const keyOf = ({ action, resource, name, summary }: Change) =>
  JSON.stringify([action, resource, name, summary]);

export const describeChange = ({ action, resource, name }: Change) => `${action} ${resource} ${name}`;

/** How long to wait, and how often to look meanwhile. */
export interface Pace extends Patience {
  readonly polling?: Backoff | undefined;
}

/**
 * Takes one balancer or server towards the desired state, and never sleeps: it says how long to pause instead.
 * It holds what the cloud cannot tell us later, such as which writes it has refused.
 */
export class Progress<G extends Stage> {
  /** What the latest survey gave. */
  stage: G | undefined;
  /** Those of the steps that were applied. */
  readonly warnings = new Map<string, Notice>();
  readonly #patience: Pace;
  readonly #timesApplied = new Map<string, number>();
  readonly #refused = new Map<string, Skipped>();
  readonly #changes: Change[] = [];
  /** The steps of `stage` that are still to be sent, or `undefined` if a new survey is due. */
  #queue: Step[] | undefined;
  #mustSurveyAgain = false;
  #awaited: { pending: Pending; step?: Step } | undefined;
  #unanswered: Step | undefined;
  #setbacks = 0;
  /** No survey is made before this time, however soon the caller comes back. */
  #settledAt: number;
  #waiting: { since: number; polls: number } | undefined;

  /**
   * A write that `predecessor` got no answer to is given time to show, whatever is desired now. Its wait goes on
   * too, so that calls which take turns at a stuck balancer still reach their deadline.
   */
  constructor(patience: Pace, predecessor?: Progress<G>) {
    this.#patience = patience;
    this.#settledAt = predecessor ? predecessor.#settledAt : 0;
    this.#waiting = predecessor ? predecessor.#waiting : undefined;
  }

  get refusals(): Skipped[] {
    return [...this.#refused.values()];
  }

  /** The changes applied since this was last called. */
  takeChanges(): Change[] {
    return this.#changes.splice(0);
  }

  /** Forgets the planned steps, as the next call may bring another desired state. */
  surveyAgain(): void {
    this.#queue = undefined;
  }

  /** The call has failed, so the next one has all its patience again. */
  giveUp(): void {
    this.#waiting = undefined;
  }

  /** Goes on until done (`undefined`) or until the cloud needs time (the milliseconds to pause). */
  async advance(job: Job<G>, signal: AbortSignal | undefined): Promise<number | undefined> {
    const settlingMs = this.#settledAt - this.#patience.clock.now();
    if (settlingMs > 0) return settlingMs;
    const awaitingMs = await this.#checkAwaited(signal);
    if (awaitingMs !== undefined) return awaitingMs;
    while (true) {
      this.#queue ??= await this.#survey(job, signal);
      if (this.stage?.pending) {
        this.#awaited = { pending: this.stage.pending };
        this.surveyAgain();
        return this.#pause(this.stage.pending.subject);
      }
      for (let step = this.#queue.shift(); step; step = this.#queue?.shift()) {
        const pauseMs = await this.#send(job, step, signal);
        if (pauseMs !== undefined) return pauseMs;
      }
      if (!this.#mustSurveyAgain) return undefined;
      this.surveyAgain();
    }
  }

  async #survey(job: Job<G>, signal: AbortSignal | undefined): Promise<Step[]> {
    this.stage = await job.survey(signal);
    const unanswered = this.#unanswered;
    if (unanswered && !this.stage.pending) {
      const isStillNeeded = this.stage.steps.some(({ change }) => keyOf(change) === keyOf(unanswered.change));
      if (!isStillNeeded) this.#record(unanswered);
      this.#unanswered = undefined;
    }
    const steps = this.stage.steps.filter(({ change }) => !this.#refused.has(keyOf(change)));
    // If nothing can be sent, another survey would show the same.
    this.#mustSurveyAgain = this.stage.later !== undefined && steps.length > 0;
    return steps;
  }

  async #send(job: Job<G>, step: Step, signal: AbortSignal | undefined): Promise<number | undefined> {
    if ((this.#timesApplied.get(keyOf(step.change)) ?? 0) >= MAX_REPEATS) throw notConverging(step.change);
    let pending: Pending | undefined;
    try {
      pending = await job.apply(step, signal);
    } catch (error) {
      return this.#recover(step, error);
    }
    this.#setbacks = 0;
    this.#waiting = undefined;
    if (!pending) return void this.#record(step);
    this.#awaited = { pending, step };
    return this.#pause(pending.subject);
  }

  #recover(step: Step, error: unknown): number | undefined {
    if (!isCloudError(error)) throw error;
    if (error.code === "busy") {
      this.surveyAgain();
      return this.#pause(`the cloud to accept "${describeChange(step.change)}"`);
    }
    if (!error.mayHaveApplied && error.code !== "conflict") return void this.#skipOrThrow(step, error);
    const { retryAfterMs = 0 } = error;
    const asksTooMuch = retryAfterMs > LONGEST_RETRY_AFTER_MS;
    const pauseMs = Math.max(asksTooMuch ? 0 : retryAfterMs, SETTLE_MS * ++this.#setbacks);
    this.#settledAt = this.#patience.clock.now() + pauseMs;
    if (asksTooMuch || this.#setbacks >= MAX_SETBACKS) return void this.#skipOrThrow(step, error);
    if (error.mayHaveApplied) this.#unanswered = step;
    this.surveyAgain();
    return pauseMs;
  }

  /** Gives the milliseconds to pause, or `undefined` once nothing is awaited. */
  async #checkAwaited(signal: AbortSignal | undefined): Promise<number | undefined> {
    if (!this.#awaited) return undefined;
    const { pending, step } = this.#awaited;
    let isDone: boolean;
    try {
      isDone = await pending.isDone(signal);
    } catch (error) {
      this.#awaited = undefined;
      // A step of several writes sends the later ones from here.
      if (step && isCloudError(error) && error.mayHaveApplied) return this.#recover(step, error);
      return void this.#skipOrThrow(step, error);
    }
    if (!isDone) return this.#pause(pending.subject);
    if (step) this.#record(step);
    if (pending.needsSurvey?.()) this.surveyAgain();
    this.#awaited = undefined;
    return undefined;
  }

  #skipOrThrow(step: Step | undefined, error: unknown): void {
    if (step?.node === undefined || !isRefusal(error)) throw error;
    this.#refused.set(keyOf(step.change), skippedBy(error, step.node));
  }

  #record({ change, warning }: Step): void {
    if (warning) this.warnings.set(warning.code, warning);
    this.#timesApplied.set(keyOf(change), (this.#timesApplied.get(keyOf(change)) ?? 0) + 1);
    this.#changes.push(change);
  }

  #pause(subject = "the cloud"): number {
    const { clock, waitTimeoutMs, polling } = this.#patience;
    this.#waiting ??= { since: clock.now(), polls: 0 };
    if (clock.now() - this.#waiting.since >= waitTimeoutMs) throw waitedTooLong(subject, waitTimeoutMs);
    return pollDelayMs(this.#waiting.polls++, polling);
  }
}

function notConverging(change: Change): CloudError {
  return new CloudError(
    `"${describeChange(change)}" (${change.summary}) was applied twice and is needed again.`,
    {
      code: "not-converging",
      hint: "Look for a second controller that manages it. If there is none, the cloud accepts this change and does not keep it.",
    },
  );
}
