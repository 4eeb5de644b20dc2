import { type Backoff, type Patience, type Pending, pollDelayMs, waitedTooLong } from "../async/poll.ts";
import type { Change, Notice, Skipped } from "../contract/plan.ts";
import { CloudError, isCloudError, isRefusal, skippedBy } from "../errors/cloud-error.ts";
import { LONGEST_RETRY_AFTER_MS } from "../http/retry.ts";
import { describeChange, type Job, type Stage, type Step } from "./job.ts";
import type { PollTimer, PollTimers } from "./poll-timer.ts";

/** A change that is asked for again after this many successes is being undone, or has no effect. */
const MAX_REPEATS = 2;
/** Writes in a row whose outcome is unknown, or that met a change made by someone else. */
const MAX_SETBACKS = 3;
/** A write whose answer was lost may still be running, so the next survey waits this long. */
const SETTLE_MS = 2_000;
/** As many as one API has in flight by default. More would only stand in the way of other calls. */
const STEPS_AT_ONCE = 8;

const keyOf = ({ action, resource, name, summary }: Change) =>
  JSON.stringify([action, resource, name, summary]);

/** How long to wait, and how often to look meanwhile. */
export interface Pace extends Patience {
  readonly polling?: Backoff | undefined;
}

type Answer = { step: Step; pending: Pending | undefined } | { step: Step; error: unknown };

interface Settings extends Pace {
  readonly timers: PollTimers;
  /** Told of each write as soon as it is known that the cloud has accepted it. */
  onWrite(change: Change): void;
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
  readonly #settings: Settings;
  readonly #timesApplied = new Map<string, number>();
  readonly #refused = new Map<string, Skipped>();
  readonly #changes: Change[] = [];
  /** The steps of `stage` that are still to be sent, or `undefined` if a new survey is due. */
  #queue: Step[] | undefined;
  #mustSurveyAgain = false;
  #awaited: { pending: Pending; step: Step | undefined; timer: PollTimer | undefined } | undefined;
  readonly #unanswered: Step[] = [];
  #setbacks = 0;
  /** No survey is made before this time, however soon the caller comes back. */
  #settledAt: number;
  #waiting: { since: number; polls: number } | undefined;

  /**
   * A write that `predecessor` got no answer to is given time to show, whatever is desired now. Its wait goes on
   * too, so that calls which take turns at a stuck balancer still reach their deadline.
   */
  constructor(settings: Settings, predecessor?: Progress<G>) {
    this.#settings = settings;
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
    const settlingMs = this.#settledAt - this.#settings.clock.now();
    if (settlingMs > 0) return settlingMs;
    while (true) {
      const awaitingMs = await this.#checkAwaited(signal);
      if (awaitingMs !== undefined) return awaitingMs;
      this.#queue ??= await this.#survey(job, signal);
      while (this.#queue.length > 0) {
        const pauseMs = await this.#send(job, takeNext(this.#queue), signal);
        if (pauseMs !== undefined) return pauseMs;
      }
      const pending = this.stage?.pending;
      if (!pending && !this.#mustSurveyAgain) return undefined;
      this.surveyAgain();
      // The steps that were sent meanwhile may have taken so long that a poll is due.
      const pauseMs = pending ? this.#await(pending) : 0;
      if (pauseMs > 0) return pauseMs;
    }
  }

  async #survey(job: Job<G>, signal: AbortSignal | undefined): Promise<Step[]> {
    this.stage = await job.survey(signal);
    const { steps: planned, pending, later } = this.stage;
    for (const step of pending ? [] : this.#unanswered.splice(0)) {
      if (planned.some(({ change }) => keyOf(change) === keyOf(step.change))) continue;
      this.#settings.onWrite(step.change);
      this.#record(step);
    }
    const steps = planned.filter(
      ({ change, meanwhile }) => (!pending || meanwhile) && !this.#refused.has(keyOf(change)),
    );
    // If nothing can be sent, another survey would show the same.
    this.#mustSurveyAgain = later !== undefined && steps.length > 0;
    return steps;
  }

  /** Sends steps side by side, and lets all of them end before it deals with a failure. */
  async #send(job: Job<G>, steps: readonly Step[], signal: AbortSignal | undefined) {
    const repeated = steps.find(({ change }) => (this.#timesApplied.get(keyOf(change)) ?? 0) >= MAX_REPEATS);
    if (repeated) throw notConverging(repeated.change);
    const answers = await Promise.all(steps.map((step) => this.#apply(job, step, signal)));
    let pauseMs: number | undefined;
    for (const { step, pending } of answers.filter((answer) => "pending" in answer)) {
      this.#setbacks = 0;
      this.#waiting = undefined;
      if (pending) pauseMs = Math.max(0, this.#await(pending, step));
      else this.#record(step);
    }
    for (const { step, error } of answers.filter((answer) => "error" in answer)) {
      // One outage is one setback, however many steps it has met.
      if (pauseMs === undefined) pauseMs = this.#recover(step, error);
      else if (!isCloudError(error)) throw error;
      else if (error.mayHaveApplied) this.#unanswered.push(step);
    }
    return pauseMs;
  }

  async #apply(job: Job<G>, step: Step, signal: AbortSignal | undefined): Promise<Answer> {
    try {
      const pending = await job.apply(step, signal);
      this.#settings.onWrite(step.change);
      return { step, pending };
    } catch (error) {
      return { step, error };
    }
  }

  /** Gives the milliseconds until the first poll. */
  #await(pending: Pending, step?: Step): number {
    const timer = pending.timing && this.#settings.timers.start(pending.timing);
    this.#awaited = { pending, step, timer };
    return this.#pause(pending.subject, timer ?? pending);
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
    this.#settledAt = this.#settings.clock.now() + pauseMs;
    if (asksTooMuch || this.#setbacks >= MAX_SETBACKS) return void this.#skipOrThrow(step, error);
    if (error.mayHaveApplied) this.#unanswered.push(step);
    this.surveyAgain();
    return pauseMs;
  }

  /** Gives the milliseconds to pause, or `undefined` once nothing is awaited. */
  async #checkAwaited(signal: AbortSignal | undefined): Promise<number | undefined> {
    if (!this.#awaited) return undefined;
    const { pending, step, timer } = this.#awaited;
    let isDone: boolean;
    try {
      isDone = await pending.isDone(signal);
    } catch (error) {
      this.#awaited = undefined;
      // A step of several writes sends the later ones from here.
      if (step && isCloudError(error) && error.mayHaveApplied) return this.#recover(step, error);
      return void this.#skipOrThrow(step, error);
    }
    timer?.notePoll(isDone);
    if (!isDone) return this.#pause(pending.subject, timer ?? pending);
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

  #pause(subject = "the cloud", timer?: Pick<Pending, "delayMs">): number {
    const { clock, waitTimeoutMs, polling } = this.#settings;
    this.#waiting ??= { since: clock.now(), polls: 0 };
    if (clock.now() - this.#waiting.since >= waitTimeoutMs) throw waitedTooLong(subject, waitTimeoutMs);
    const doublingMs = pollDelayMs(this.#waiting.polls++, polling);
    return Math.ceil(timer?.delayMs?.() ?? doublingMs);
  }
}

/** Takes the first step off the queue, with those that may be sent beside it. */
function takeNext(queue: Step[]): Step[] {
  let count = 1;
  while (count < STEPS_AT_ONCE && queue[0]?.parallel && queue[count]?.parallel) count += 1;
  return queue.splice(0, count);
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
