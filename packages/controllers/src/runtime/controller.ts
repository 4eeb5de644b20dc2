import type { Notice } from "@mooring/core";
import type { Backoff } from "@mooring/core/driver";
import { kinds, mapLimited } from "@mooring/core/internal";
import type { Cache } from "../cluster/cache.ts";
import type { Events, Recorder } from "../cluster/events.ts";
import type { Node, Service } from "../cluster/objects.ts";
import type { NodeObserver } from "../observe/observer.ts";
import type { ControllerName, Settings } from "../settings.ts";
import { FailureLog } from "./failure-log.ts";
import { batching } from "./time.ts";
import { type JobResult, WorkQueue, type WorkQueueOptions } from "./work-queue.ts";

/** What the controllers share. */
export interface Context extends Settings {
  readonly nodes: Cache<Node>;
  readonly services: Cache<Service>;
  readonly observer: NodeObserver;
  readonly events: Events;
}

/** The Services that need attention, each as `namespace/name`. */
export interface ServiceTroubles {
  /** The latest try to make, update or delete its balancer failed. */
  readonly failingServices: string[];
  /** No Ready Node is both selected by the Service and accepted by the cloud. */
  readonly servicesWithoutBackends: string[];
}

export interface Controller {
  readonly queue: WorkQueue;
  /** Why it deletes no Node, if it would and has halted. */
  readonly deletionHalted?: Notice | undefined;
  serviceTroubles?(): ServiceTroubles;
  /** Called once, after the first full lists and before the queue runs. */
  start(signal: AbortSignal): void;
  /** Called when the signal aborts, to end a watch of its own. */
  stop?(): Promise<unknown>;
}

/** The kind that each controller reports on, and its name in Events, which is that of its Go counterpart. */
const REPORTERS = {
  node: { kind: kinds.Node, component: "cloud-node-controller" },
  lifecycle: { kind: kinds.Node, component: "cloud-node-lifecycle-controller" },
  service: { kind: kinds.Service, component: "service-controller" },
  route: { kind: kinds.Node, component: "route_controller" },
};

export const recorderFor = (controller: ControllerName, { events }: Context) =>
  events.recorder(REPORTERS[controller]);

/** A job that schedules its own retries gives its failure here, in place of throwing it. */
export interface Report extends JobResult {
  readonly failure?: unknown;
  /** This job went well, but was not a retry of what failed before. */
  readonly isStillFailing?: boolean;
}

/** A queue whose jobs are timed and whose failures are logged. */
export function queueFor(
  controller: ControllerName,
  { clock, logger, onJob }: Settings,
  work: (key: string, signal: AbortSignal) => Promise<Report>,
  limits: Pick<WorkQueueOptions<string>, "backoff" | "concurrency">,
): WorkQueue {
  const failures = new FailureLog({ controller }, { logger, clock });
  async function handle(key: string, signal: AbortSignal): Promise<JobResult> {
    const startedAt = clock.now();
    let failed = true;
    try {
      const result = await work(key, signal);
      failed = "failure" in result;
      if (failed) onError(result.failure, key);
      else if (!result.isStillFailing) failures.end(key);
      return result;
    } finally {
      if (!signal.aborted) onJob?.({ controller, durationMs: clock.now() - startedAt, failed });
    }
  }
  const onError = (error: unknown, key: string) => failures.note(error, key);
  return new WorkQueue({ ...limits, clock, handle, onError });
}

/** The only key of a controller that takes all Nodes in one pass. */
const ALL_NODES = "nodes";
/**
 * Writes to the API server that one controller has in flight. Each waits for a turn of the event loop, so with only
 * a few, the API server stands idle while many Services keep this process busy.
 */
const CONCURRENT_WRITES = 24;

/** A controller that takes all Nodes in one pass, so that they share the requests to the cloud. */
export abstract class AllNodesController implements Controller {
  readonly queue: WorkQueue;
  protected readonly context: Context;
  protected readonly events: Recorder;
  /** The reason of the Event that tells a Node of a failure. */
  protected abstract readonly failureReason: string;

  constructor(name: ControllerName, context: Context, backoff: Backoff) {
    this.context = context;
    this.events = recorderFor(name, context);
    this.queue = queueFor(name, context, (_, signal) => this.pass(signal), { backoff });
  }

  /** How soon a change to a Node calls for a pass, or `undefined` if it needs none. */
  protected abstract passDelayMs(
    before: Node | undefined,
    after: Node | undefined,
  ): number | "batch" | undefined;

  protected abstract pass(signal: AbortSignal): Promise<JobResult>;

  start(signal: AbortSignal): void {
    const { nodes, clock, batchMs } = this.context;
    const addToBatch = batching(clock, batchMs, signal, () => this.queue.add(ALL_NODES));
    nodes.onChange((before, after) => {
      const delayMs = this.passDelayMs(before, after);
      if (delayMs === "batch") addToBatch();
      else if (delayMs !== undefined) this.queue.add(ALL_NODES, { delayMs });
    }, signal);
    this.queue.add(ALL_NODES);
  }

  /** Tells the Nodes that were waiting for a call of its failure, which ends the pass. */
  protected abandonPass(waiting: readonly Node[], error: unknown, signal: AbortSignal): never {
    signal.throwIfAborted();
    for (const node of waiting) this.events.failJob(node, this.failureReason, error);
    throw error;
  }

  /** Takes the items of a pass a few at a time, so that each may `write`. */
  protected inTurn<Item, Result>(
    items: readonly Item[],
    job: (item: Item) => Promise<Result>,
  ): Promise<Result[]> {
    return mapLimited(items, CONCURRENT_WRITES, job);
  }

  /** Writes one Node. A failure is told to that Node and gives `false`, and the rest go on. */
  protected async write<T>(node: Node, work: () => Promise<T>, signal: AbortSignal): Promise<T | false> {
    try {
      signal.throwIfAborted();
      return await work();
    } catch (error) {
      signal.throwIfAborted();
      this.events.fail(node, this.failureReason, error);
      return false;
    }
  }
}
