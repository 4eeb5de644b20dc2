import type { Notice } from "@mooring/core";
import {
  differs,
  hasTaint,
  identityOf,
  isManaged,
  isReady,
  regionLabelsOf,
  SHUTDOWN_TAINT,
} from "../cluster/nodes.ts";
import type { Node } from "../cluster/objects.ts";
import { isMarkCurrent } from "../observe/mark.ts";
import type { ObservedNode } from "../observe/observer.ts";
import { AllNodesController, type Context } from "../runtime/controller.ts";
import { backoffMs } from "../runtime/time.ts";
import type { JobResult } from "../runtime/work-queue.ts";
import { haltsDeletion, hasHaltedBefore, isExempt } from "./guard.ts";
import { NodeDeleter } from "./node-deleter.ts";
import { isOursToMark, planLifecycle } from "./plan.ts";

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
export class LifecycleController extends AllNodesController {
  protected readonly failureReason = "CheckNodeFailed";
  readonly #deleter: NodeDeleter;
  /** Passes since a Node last changed. The longer nothing happens, the less often the cloud is asked. */
  #quietPasses = 0;

  constructor(context: Context) {
    super("lifecycle", context, { firstMs: context.nodeMonitorMs, maxMs: context.nodeResyncMs });
    this.#deleter = new NodeDeleter(context);
  }

  get deletionHalted(): Notice | undefined {
    return this.#deleter.guard.halt;
  }

  protected passDelayMs(before: Node | undefined, after: Node | undefined) {
    const { observer, batchMs } = this.context;
    const view = (node: Node) => (this.#needsWatching(node) ? viewOf(node) : undefined);
    if (!differs(before, after, view, this.context) || (after && observer.isForeign(after))) return undefined;
    this.#quietPasses = 0;
    return batchMs;
  }

  #needsWatching(node: Node): boolean {
    return isTroubled(node) || (isOursToMark(node, this.context) && !isMarkCurrent(node));
  }

  protected async pass(signal: AbortSignal): Promise<JobResult> {
    const { observer, clock, nodeMonitorMs, nodeResyncMs } = this.context;
    const watched = observer
      .managedNodes()
      .filter((node) => this.#needsWatching(node) && !observer.isForeign(node));
    if (watched.length === 0 && this.#deleter.isIdle) return {};

    const intervalMs = (passes: number) => backoffMs(passes, { firstMs: nodeMonitorMs, maxMs: nodeResyncMs });
    const due = this.#deleter.due();
    // Any list read since the last pass will do, except to confirm a deletion.
    const maxAgeMs = due.size > 0 ? 0 : intervalMs(Math.max(1, this.#quietPasses));
    const passes = ++this.#quietPasses;
    const observations = await observer
      .observe({ maxAgeMs, recheck: due, signal })
      .catch((error) => this.abandonPass(watched, error, signal));
    // Deletion goes first, while its evidence is fresh. Its failure must not keep the taints back.
    try {
      await this.#deleter.apply(observations, due, signal);
    } finally {
      await this.inTurn(observations, (observed) => this.#follow(observed, signal));
    }
    return { requeueAfterMs: Math.min(intervalMs(passes), this.#deleter.nextCheckAt - clock.now()) };
  }

  /** Brings a Node's shutdown taint and its mark in line with its server. */
  async #follow(observed: ObservedNode, signal: AbortSignal): Promise<void> {
    const { node } = observed;
    const planFor = (now: Node) =>
      planLifecycle({ ...observed, node: now }, this.#deleter.guard, this.context);
    const change = (now: Node) =>
      isManaged(now, this.context) && identityOf(now) === identityOf(node) ? planFor(now).patch : undefined;
    const { doubt, patch } = planFor(node);
    if (doubt) this.events.warn(node, "NodeSkipped", doubt);
    if (patch) await this.write(node, () => this.context.nodes.edit(node, change, signal), signal);
  }
}
