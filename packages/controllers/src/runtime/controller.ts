import type { Cache } from "../cluster/cache.ts";
import type { Events } from "../cluster/events.ts";
import type { Survey } from "../node/survey.ts";
import type { ControllerName, Settings } from "../settings.ts";
import { logFailure } from "./failure.ts";
import { type JobResult, WorkQueue, type WorkQueueOptions } from "./work-queue.ts";

/** What the controllers share. */
export interface Context extends Settings {
  readonly nodes: Cache<"nodes">;
  readonly services: Cache<"services">;
  readonly survey: Survey;
  readonly events: Events;
}

export interface Controller {
  readonly queue: WorkQueue;
  /** Called once, after the first full lists and before the queue runs. */
  start(signal: AbortSignal): void;
}

/** The only key of a controller that takes all Nodes in one pass. */
export const ALL_NODES = "nodes";

/** Writes to the API server that one controller has in flight. */
export const CONCURRENT_WRITES = 8;

/** A job that schedules its own retries gives its failure here, in place of throwing it. */
export interface Report extends JobResult {
  readonly failure?: unknown;
}

/** A queue whose jobs are timed and whose failures are logged. */
export function queueFor(
  controller: ControllerName,
  { clock, logger, onJob }: Settings,
  work: (key: string, signal: AbortSignal) => Promise<Report>,
  limits: Pick<WorkQueueOptions<string>, "backoff" | "concurrency">,
): WorkQueue {
  async function handle(key: string, signal: AbortSignal): Promise<JobResult> {
    const startedAt = clock.now();
    let failed = true;
    try {
      const result = await work(key, signal);
      failed = "failure" in result;
      if (failed) onError(result.failure, key);
      return result;
    } finally {
      if (!signal.aborted) onJob?.({ controller, durationMs: clock.now() - startedAt, failed });
    }
  }
  const onError = (error: unknown, key: string) => logFailure(logger, { controller, key }, error);
  return new WorkQueue({ ...limits, clock, handle, onError });
}
