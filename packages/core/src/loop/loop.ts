import { ExpiringMap } from "../async/expiring-map.ts";
import { Turns } from "../async/urgency.ts";
import type { Change, Plan } from "../contract/plan.ts";
import type { Logger } from "../contract/provider.ts";
import type { readCallOptions } from "../provider/call-options.ts";
import { describeChange, type Job, type Stage } from "./job.ts";
import { PollTimers } from "./poll-timer.ts";
import { type Pace, Progress } from "./progress.ts";

/** Names a call, so that it can take turns with others and go on where the one before left off. */
export interface Call {
  /** What it works on. Calls with the same key run one at a time. */
  readonly key: string;
  /** A call resumes only the same operation. */
  readonly operation: string;
  /** Logged with each change. */
  readonly fields: object;
  /** Puts the summary of a change into the words for the log. */
  reword?(summary: string): string;
}

/** What a call did, and its last survey if it made one. */
export interface Outcome<G extends Stage> {
  readonly result: Plan & { done: boolean; retryAfterMs?: number };
  readonly stage: G | undefined;
}

/** Surveys and applies until a job is done, or hands its pauses to a caller that does not wait. */
export class Loop<G extends Stage> {
  readonly #settings: Pace & { readonly logger: Logger };
  readonly #timers: PollTimers;
  readonly #turns = new Turns();
  /** What a call has left for the next one. Only one that did not wait leaves an `operation` to resume. */
  readonly #unfinished: ExpiringMap<{ operation?: string; progress: Progress<G> }>;

  constructor(settings: Pace & { readonly logger: Logger }) {
    this.#settings = settings;
    this.#timers = new PollTimers(settings.clock);
    this.#unfinished = new ExpiringMap(settings.clock, settings.waitTimeoutMs);
  }

  run(call: Call, job: Job<G>, options: ReturnType<typeof readCallOptions>): Promise<Outcome<G>> {
    const { clock } = this.#settings;
    const { wait } = options;
    const work = async (signal: AbortSignal | undefined) => {
      const progress = this.#resume(call);
      const changes: Change[] = [];
      const collect = () => changes.push(...progress.takeChanges());
      try {
        while (true) {
          const pauseMs = await progress.advance(job, signal).finally(collect);
          if (pauseMs === undefined) {
            job.onDone?.();
            return outcomeOf(progress, changes, undefined);
          }
          if (!(typeof wait === "function" ? wait() : wait)) {
            this.#unfinished.set(call.key, { operation: call.operation, progress });
            return outcomeOf(progress, changes, pauseMs);
          }
          await clock.sleep(pauseMs, signal);
        }
      } catch (error) {
        progress.giveUp();
        this.#unfinished.set(call.key, { progress });
        throw error;
      }
    };
    return this.#turns.run(options, work, call.key);
  }

  #resume(call: Call): Progress<G> {
    const { key, operation } = call;
    const onWrite = (change: Change) => {
      const summary = call.reword?.(change.summary) ?? change.summary;
      this.#settings.logger.info({ ...call.fields, ...change, summary }, describeChange(change));
    };
    const left = this.#unfinished.get(key);
    this.#unfinished.delete(key);
    if (left?.operation !== operation)
      return new Progress({ ...this.#settings, timers: this.#timers, onWrite }, left?.progress);
    left.progress.surveyAgain();
    return left.progress;
  }
}

/** A stage as the dry run shows it. */
export function planOf({ steps, later = [], skipped = [], warnings = [] }: Stage): Plan {
  const changes = [...steps.map(({ change }) => change), ...later];
  const ofSteps = steps.flatMap(({ warning }) => warning ?? []);
  return { changes, skipped: [...skipped], warnings: [...warnings, ...ofSteps] };
}

function outcomeOf<G extends Stage>(
  { stage, refusals, warnings }: Progress<G>,
  changes: Change[],
  pauseMs: number | undefined,
): Outcome<G> {
  const result = {
    changes,
    skipped: [...(stage?.skipped ?? []), ...refusals],
    warnings: [...(stage?.warnings ?? []), ...warnings.values()],
    done: pauseMs === undefined,
    ...(pauseMs !== undefined && { retryAfterMs: pauseMs }),
  };
  return { result, stage };
}
