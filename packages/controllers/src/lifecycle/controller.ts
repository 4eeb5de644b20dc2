import type { Notice } from "@mooring/core";
import { allEnded, Limiter } from "@mooring/core/internal";
import type { Recorder } from "../cluster/events.ts";
import type { Node } from "../cluster/objects.ts";
import {
  differs,
  hasTaint,
  identityOf,
  isManaged,
  isReady,
  regionLabelsOf,
  SHUTDOWN_TAINT,
} from "../node/facts.ts";
import { isMarkCurrent, markPatch } from "../node/mark.ts";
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
import { haltsDeletion, hasHaltedBefore, isExempt } from "./guard.ts";
import { Reaper } from "./reaper.ts";
import { shutdownPatch } from "./shutdown.ts";

const isTroubled = (node: Node) =>
  !isReady(node) || hasTaint(node, SHUTDOWN_TAINT) || haltsDeletion(node) || hasHaltedBefore(node);

const viewOf = (node: Node) => [
  identityOf(node),
  regionLabelsOf(node),
  isReady(node),
  isExempt(node),
  haltsDeletion(node),
];

/** Taints the Nodes whose servers are off, and deletes those whose servers are gone. */
export class LifecycleController implements Controller {
  readonly queue: WorkQueue;
  readonly #context: Context;
  readonly #events: Recorder;
  readonly #reaper: Reaper;
  readonly #writes = new Limiter(CONCURRENT_WRITES);
  /** The node controller marks Nodes as it initialises them. Without it, that falls to this one. */
  readonly #marksNodes: boolean;
  /** Passes since a Node last changed. The longer nothing happens, the less often the cloud is asked. */
  #quietPasses = 0;

  constructor(context: Context) {
    this.#context = context;
    this.#events = context.events.recorder("Node", "cloud-node-lifecycle-controller");
    this.#marksNodes = !context.controllers.includes("node");
    this.#reaper = new Reaper(context, this.#events);
    const backoff = { firstMs: context.nodeMonitorMs, maxMs: context.nodeResyncMs };
    this.queue = queueFor("lifecycle", context, (_, signal) => this.#pass(signal), { backoff });
  }

  get halt(): Notice | undefined {
    return this.#reaper.guard.halt;
  }

  start(): void {
    const { nodes, survey, batchMs } = this.#context;
    const view = (node: Node) => (this.#needsWatching(node) ? viewOf(node) : undefined);
    nodes.onChange((before, after) => {
      if (!differs(before, after, view, this.#context) || (after && survey.isForeign(after))) return;
      this.#quietPasses = 0;
      this.queue.add(ALL_NODES, { delayMs: batchMs });
    });
    this.queue.add(ALL_NODES);
  }

  #needsWatching(node: Node): boolean {
    return isTroubled(node) || (this.#marksNodes && Boolean(node.spec.providerID) && !isMarkCurrent(node));
  }

  async #pass(signal: AbortSignal): Promise<JobResult> {
    const { survey, clock, nodeMonitorMs, nodeResyncMs } = this.#context;
    const watched = survey
      .managedNodes()
      .filter((node) => this.#needsWatching(node) && !survey.isForeign(node));
    if (watched.length === 0 && this.#reaper.isIdle) return {};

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
      await allEnded(sightings.map((sighting) => this.#follow(sighting, signal)));
    }
    return { requeueAfterMs: Math.min(intervalMs(passes), this.#reaper.nextCheckAt - clock.now()) };
  }

  /** Brings a Node's shutdown taint and its mark in line with its server. */
  async #follow({ node, lookup, mark }: Sighting, signal: AbortSignal): Promise<void> {
    if (lookup.kind === "unknown" && !isReady(node))
      this.#events.warn(node, "NodeSkipped", whyNotFound(lookup));
    const change = (now: Node) => {
      if (!isManaged(now, this.#context) || identityOf(now) !== identityOf(node)) return undefined;
      const taint = shutdownPatch({ node: now, lookup });
      const marking = this.#marksNodes && now.spec.providerID ? markPatch(now, mark) : undefined;
      return (taint ?? marking) && { ...taint, ...marking };
    };
    if (!change(node)) return;
    try {
      await this.#writes.run(() => this.#context.nodes.edit(node, change, signal), signal);
    } catch (error) {
      signal.throwIfAborted();
      this.#events.warn(node, "CheckNodeFailed", noticeOfFailure(error));
    }
  }
}
