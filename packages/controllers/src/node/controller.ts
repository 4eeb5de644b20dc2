import type { Instance } from "@mooring/core";
import { differs, identityOf, isManaged, isUninitialized } from "../cluster/nodes.ts";
import type { Node } from "../cluster/objects.ts";
import { markTextOf } from "../observe/mark.ts";
import { isElsewhere, type ObservedNode } from "../observe/observer.ts";
import { AllNodesController, type Context } from "../runtime/controller.ts";
import { backoffMs } from "../runtime/time.ts";
import type { JobResult } from "../runtime/work-queue.ts";
import { type NodePlan, planNode } from "./plan.ts";

const FIRST_RETRY_MS = 2_000;
/** A refresh may use a list of servers that another controller has read this recently. */
const SHARED_LIST_MS = 60_000;

const isNew = (node: Node) => isUninitialized(node) || !node.spec.providerID;

const viewOf = (node: Node) => [
  identityOf(node),
  isUninitialized(node),
  node.metadata.labels,
  node.status.addresses,
  markTextOf(node),
];

/** Gives each Node its ID, addresses, labels and mark, lifts its taint, and keeps it in line with its server. */
export class NodeController extends AllNodesController {
  protected readonly failureReason = "SyncNodeFailed";
  /** Names of the Nodes being written. */
  readonly #writing = new Set<string>();
  /** Passes that have left a Node unfinished, since the last new Node came. */
  #retries = 0;

  constructor(context: Context) {
    super("node", context, { firstMs: FIRST_RETRY_MS, maxMs: Math.min(60_000, context.nodeResyncMs) });
  }

  protected passDelayMs(before: Node | undefined, after: Node | undefined) {
    if (!after || !differs(before, after, viewOf, this.context)) return undefined;
    if (!before) this.#retries = 0;
    return this.#needsPass(after) ? "batch" : undefined;
  }

  /** A change that leaves a Node as its last lookup wants it, or that is our own write, asks nothing of the cloud. */
  #needsPass(node: Node): boolean {
    if (this.#writing.has(node.metadata.name)) return false;
    const last = this.context.observer.last(node);
    if (last?.lookup.kind !== "found") return last?.lookup.kind !== "foreign";
    const { addressPatch, mainPatch } = planNode({ ...last, node });
    return (addressPatch ?? mainPatch) !== undefined;
  }

  protected async pass(signal: AbortSignal): Promise<JobResult> {
    const { observer, nodeResyncMs } = this.context;
    const waiting = observer.managedNodes().filter((node) => isNew(node) && !observer.isForeign(node));
    const maxAgeMs = waiting.length > 0 ? 0 : Math.min(SHARED_LIST_MS, nodeResyncMs / 2);
    const urgent = waiting.some(isUninitialized);
    const observations = await observer
      .observe({ maxAgeMs, urgent, signal })
      .catch((error) => this.abandonPass(waiting, error, signal));
    const newFirst = observations.toSorted((a, b) => Number(isNew(b.node)) - Number(isNew(a.node)));
    const finished = await this.inTurn(newFirst, (observed) =>
      this.#settle(observed, maxAgeMs === 0, signal),
    );
    this.#retries = finished.every(Boolean) ? 0 : this.#retries + 1;
    if (this.#retries === 0) return { requeueAfterMs: nodeResyncMs };
    return { requeueAfterMs: backoffMs(this.#retries, { firstMs: FIRST_RETRY_MS, maxMs: nodeResyncMs }) };
  }

  /** Gives `false` if the Node should be tried again before the next refresh. */
  async #settle(observed: ObservedNode, isFresh: boolean, signal: AbortSignal): Promise<boolean> {
    const { node, lookup } = observed;
    // It came while the lookup waited its turn. An ID is only ever written from a fresh list.
    if (lookup.kind === "found" && !node.spec.providerID && !isFresh) return false;
    const { addressPatch, mainPatch, problem, event } = planNode(observed);
    if (problem && event) this.events[event.level](node, event.reason, problem);
    const isFinished = !problem || !isNew(node) || isElsewhere(lookup);
    if (lookup.kind !== "found" || !(addressPatch ?? mainPatch)) return isFinished;
    return (
      (await this.write(node, () => this.#apply(observed, lookup.instance, signal), signal)) && isFinished
    );
  }

  /** Gives `false` if the Node changed under us, so that the lookup no longer speaks for it. */
  async #apply(observed: ObservedNode, instance: Instance, signal: AbortSignal): Promise<boolean> {
    const { nodes, observer } = this.context;
    const { node } = observed;
    const planFor = (now: Node): NodePlan =>
      identityOf(now) === identityOf(node) && isManaged(now, this.context)
        ? planNode({ ...observed, node: now })
        : {};
    const afterAddresses = ({ addressPatch, mainPatch }: NodePlan) => (addressPatch ? undefined : mainPatch);
    this.#writing.add(node.metadata.name);
    try {
      await nodes.edit(node, (now) => planFor(now).addressPatch, signal);
      const after = await nodes.edit(node, (now) => afterAddresses(planFor(now)), signal);
      if (!after) return true;
      if (isNew(after) || after.spec.providerID !== (node.spec.providerID || instance.providerID))
        return false;
      if (isNew(node)) this.events.normal(node, "Synced", "Node synced successfully");
      observer.carryOver(node, after);
      return !planNode({ ...observed, node: after }).addressPatch;
    } finally {
      this.#writing.delete(node.metadata.name);
    }
  }
}
