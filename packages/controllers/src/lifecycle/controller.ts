import type { Notice } from "@mooring/core";
import { allEnded, Limiter } from "@mooring/core/internal";
import type { Recorder } from "../cluster/events.ts";
import type { Node } from "../cluster/objects.ts";
import { differs, hasTaint, identityOf, isManaged, isReady, SHUTDOWN_TAINT } from "../node/facts.ts";
import { whyNotFound } from "../node/notices.ts";
import type { Sighting } from "../node/survey.ts";
import {
  ALL_NODES,
  CONCURRENT_WRITES,
  type Context,
  type Controller,
  queueFor,
} from "../runtime/controller.ts";
import { noticeOfFailure } from "../runtime/failure.ts";
import { backoffMs } from "../runtime/time.ts";
import type { JobResult, WorkQueue } from "../runtime/work-queue.ts";
import { haltsDeletion, isAllowed } from "./guard.ts";
import { Reaper } from "./reaper.ts";
import { shutdownPatch } from "./shutdown.ts";

const needsWatching = (node: Node) => !isReady(node) || hasTaint(node, SHUTDOWN_TAINT) || haltsDeletion(node);

/** A Node that is Ready and unmarked is of no interest. */
const viewOf = (node: Node) =>
  needsWatching(node) ? [identityOf(node), isReady(node), isAllowed(node), haltsDeletion(node)] : undefined;

/** Taints the Nodes whose servers are off, and deletes those whose servers are gone. */
export class LifecycleController implements Controller {
  readonly queue: WorkQueue;
  readonly #context: Context;
  readonly #events: Recorder;
  readonly #reaper: Reaper;
  readonly #writes = new Limiter(CONCURRENT_WRITES);
  /** Passes since a Node last changed. The longer nothing happens, the less often the cloud is asked. */
  #quietPasses = 0;

  constructor(context: Context) {
    this.#context = context;
    this.#events = context.events.recorder("Node", "cloud-node-lifecycle-controller");
    this.#reaper = new Reaper(context, this.#events);
    const backoff = { firstMs: context.nodeMonitorMs, maxMs: context.nodeResyncMs };
    this.queue = queueFor("lifecycle", context, (_, signal) => this.#pass(signal), { backoff });
  }

  get halt(): Notice | undefined {
    return this.#reaper.guard.halt;
  }

  start(): void {
    const { nodes, survey, batchMs } = this.#context;
    nodes.onChange((before, after) => {
      if (!differs(before, after, viewOf, this.#context) || (after && survey.isForeign(after))) return;
      this.#quietPasses = 0;
      this.#reaper.hurry();
      this.queue.add(ALL_NODES, { delayMs: batchMs });
    });
    this.queue.add(ALL_NODES);
  }

  async #pass(signal: AbortSignal): Promise<JobResult> {
    const { survey, clock, nodeMonitorMs, nodeResyncMs } = this.#context;
    const watched = survey.managedNodes().filter((node) => needsWatching(node) && !survey.isForeign(node));
    if (watched.length === 0 && this.#reaper.nextCheckAt === Number.POSITIVE_INFINITY && !this.halt)
      return {};

    const intervalMs = (passes: number) => backoffMs(passes, { firstMs: nodeMonitorMs, maxMs: nodeResyncMs });
    const due = this.#reaper.due();
    // Any list read since the last pass will do, except to confirm a deletion.
    const maxAgeMs = due.size > 0 ? 0 : intervalMs(Math.max(1, this.#quietPasses));
    const passes = ++this.#quietPasses;
    const sightings = await survey.take({ maxAgeMs, recheck: due, signal }).catch((error: unknown) => {
      signal.throwIfAborted();
      for (const node of watched) this.#events.warn(node, "CheckNodeFailed", noticeOfFailure(error));
      throw error;
    });
    // Deletion goes first, while its evidence is fresh. Its failure must not keep the taints back.
    try {
      await this.#reaper.act(sightings, due, signal);
    } finally {
      await allEnded(sightings.map((sighting) => this.#followPower(sighting, signal)));
    }
    return { requeueAfterMs: Math.min(intervalMs(passes), this.#reaper.nextCheckAt - clock.now()) };
  }

  async #followPower({ node, lookup }: Sighting, signal: AbortSignal): Promise<void> {
    if (lookup.kind === "unknown" && !isReady(node))
      this.#events.warn(node, "NodeSkipped", whyNotFound(lookup));
    if (!shutdownPatch({ node, lookup })) return;
    const change = (now: Node) =>
      isManaged(now, this.#context) ? shutdownPatch({ node: now, lookup }) : undefined;
    try {
      await this.#writes.run(() => this.#context.nodes.edit(node, change, signal), signal);
    } catch (error) {
      signal.throwIfAborted();
      this.#events.warn(node, "CheckNodeFailed", noticeOfFailure(error));
    }
  }
}
