import { isCloudError } from "@mooring/core";
import { kinds } from "@mooring/core/internal";
import type { Recorder } from "../cluster/events.ts";
import { identityOf, isManaged, isReady } from "../cluster/nodes.ts";
import { type Node, uidOf } from "../cluster/objects.ts";
import { hasCode, isElsewhere, type ObservedNode } from "../observe/observer.ts";
import { type Context, recorderFor } from "../runtime/controller.ts";
import { Guard, haltsDeletion, hasHaltedBefore, isExempt } from "./guard.ts";
import { hasJustRegistered, type Kubelet, type NodeWithKubelet, readKubelet } from "./kubelet.ts";
import { planLifecycle } from "./plan.ts";

/** Whether to keep track of a Node's kubelet. A halt is stored, so it can be on a Node that has no other mark. */
const isSuspect = ({ node, lookup }: ObservedNode) =>
  !node.metadata.deletionTimestamp &&
  (lookup.kind === "gone" || (haltsDeletion(node) && hasCode(lookup, "never-seen")));

/** Deletes the Nodes whose servers are gone, once every doubt is ruled out. */
export class NodeDeleter {
  readonly guard: Guard;
  readonly #events: Recorder;
  readonly #context: Context;
  #kubelets = new Map<string, Kubelet>();
  /** When to ask for the second answer. A Node that could not be deleted anyway has none, and costs no request. */
  #recheckAt = new Map<string, number>();

  constructor(context: Context) {
    this.#context = context;
    this.#events = recorderFor("lifecycle", context);
    this.guard = new Guard(context);
  }

  get isIdle(): boolean {
    return this.#kubelets.size === 0 && !this.guard.halt;
  }

  /** When the next second answer is due, or infinity. */
  get nextCheckAt(): number {
    return Math.min(...this.#recheckAt.values());
  }

  /** The UIDs whose second answer is due. */
  due(): Set<string> {
    const now = this.#context.clock.now();
    return new Set([...this.#recheckAt].filter(([, at]) => at <= now).map(([uid]) => uid));
  }

  /** `due` must have been asked about afresh in the lookup that gave `observations`. */
  async apply(observations: readonly ObservedNode[], due: ReadonlySet<string>, signal: AbortSignal) {
    const examined = await this.review(observations, due, signal);
    for (const item of examined) await this.#annotate(item, signal);

    const kubelets = new Map<string, Kubelet>();
    const recheckAt = new Map<string, number>();
    for (const item of examined) {
      const { node, kubelet } = item;
      const { replacement, objection, fate } = planLifecycle(item, this.guard, this.#context);
      if (replacement) this.#events.warn(node, "ServerReplaced", replacement);
      if (objection) this.#events.warn(node, "NodeDeletionHalted", objection);
      if (!kubelet || !isSuspect(item)) continue;
      const uid = uidOf(node);
      if (fate !== "stays") {
        const waitsUntil = this.#waitsUntil(item, kubelet, due.has(uid));
        if (waitsUntil === undefined && fate === "goes" && (await this.#delete(node, signal))) continue;
        recheckAt.set(uid, waitsUntil ?? this.#context.clock.now() + this.#context.deletionGraceMs);
      }
      kubelets.set(uid, kubelet);
    }
    this.#kubelets = kubelets;
    this.#recheckAt = recheckAt;
  }

  /** When to ask about a Node again, or `undefined` if the answer that has just come is the last one needed. */
  #waitsUntil({ node, since }: ObservedNode, kubelet: Kubelet, isDue: boolean): number | undefined {
    const { clock, deletionGraceMs, nodeResyncMs } = this.#context;
    const graceEndsAt = Math.max(since, kubelet.silentSince) + deletionGraceMs;
    if (!isDue) return this.#recheckAt.get(uidOf(node)) ?? Math.max(graceEndsAt, clock.now());
    if (kubelet.isAlive) return clock.now() + Math.max(deletionGraceMs, nodeResyncMs);
    return clock.now() < graceEndsAt ? graceEndsAt : undefined;
  }

  /** Reads the kubelets of the Nodes whose servers are missing, and shows the guard the whole cluster. Writes nothing. */
  async review(observations: readonly ObservedNode[], due: ReadonlySet<string>, signal: AbortSignal) {
    // Any suspect's heartbeat would halt the deletion that is about to happen.
    const needsAll = observations.some(({ node }) => due.has(uidOf(node)) && !isExempt(node));
    let examined: NodeWithKubelet[] = [];
    for (const observed of observations) {
      const kubelet = this.#kubelets.get(uidOf(observed.node));
      const isWanted = kubelet
        ? needsAll || due.has(uidOf(observed.node)) || this.#isOutdated(observed, kubelet)
        : isSuspect(observed);
      if (isWanted) examined.push(...(await this.#examine(observed, kubelet, signal)));
      else examined.push({ ...observed, kubelet });
    }
    const { observer } = this.#context;
    if (examined.some(({ hasRevived }) => hasRevived)) {
      // The heartbeat may be that of a successor which is newer than the list.
      await observer.observe({ maxAgeMs: 0, signal });
      examined = examined.map((item) => ({ ...item, ...observer.last(item.node), node: item.node }));
    }
    this.guard.review(examined);
    return examined;
  }

  /** The longer a Node has been missing, the less often its kubelet is looked at, unless a halt waits on it. */
  #isOutdated(observed: ObservedNode, { readAt }: Kubelet): boolean {
    const { clock, deletionGraceMs } = this.#context;
    if (!isSuspect(observed) || (haltsDeletion(observed.node) && !isReady(observed.node))) return true;
    return clock.now() - readAt >= Math.max(deletionGraceMs, readAt - observed.since);
  }

  /** Reads a Node from the API server, because the watch may be behind. A failure ends the pass: it may hide a heartbeat. */
  async #examine(
    observed: ObservedNode,
    earlier: Kubelet | undefined,
    signal: AbortSignal,
  ): Promise<NodeWithKubelet[]> {
    try {
      const node = await this.#context.nodes.refresh(observed.node, signal);
      if (!node || !isManaged(node, this.#context)) return [];
      if (identityOf(node) !== identityOf(observed.node)) return [{ ...observed, kubelet: undefined }];
      const kubelet = await readKubelet(node, earlier, this.#context, signal);
      return [
        { ...observed, node, kubelet, hasRevived: kubelet.isAlive && this.#mayHalt({ ...observed, node }) },
      ];
    } catch (error) {
      if (!signal.aborted) this.#events.fail(observed.node, "CheckNodeFailed", error);
      throw error;
    }
  }

  #mayHalt({ node, lookup, replacement }: ObservedNode): boolean {
    if (replacement || isElsewhere(lookup) || hasCode(lookup, "never-seen")) return false;
    return !hasHaltedBefore(node) && !hasJustRegistered(node, this.#context.clock.now());
  }

  /** Failing to store a halt ends the pass, so that the next one sees the same heartbeat as new. */
  async #annotate(item: NodeWithKubelet, signal: AbortSignal): Promise<void> {
    const { node, hasRevived } = item;
    const change = (now: Node) => planLifecycle({ ...item, node: now }, this.guard, this.#context).haltPatch;
    if (!change(node)) return;
    if (hasRevived && this.guard.halt) this.#events.warn(node, "NodeDeletionHalted", this.guard.halt);
    try {
      await this.#context.nodes.edit(node, change, signal);
    } catch (error) {
      signal.throwIfAborted();
      this.#events.fail(node, "CheckNodeFailed", error);
      if (hasRevived) throw error;
    }
  }

  /** Gives `false` if the Node stays for now. */
  async #delete(node: Node, signal: AbortSignal): Promise<boolean> {
    const message = `Deleting Node ${node.metadata.name}, because its server ${node.spec.providerID} no longer exists.`;
    this.#events.normal(node, "DeletingNode", message);
    try {
      await this.#context.client.delete(kinds.Node, node.metadata, signal);
      return true;
    } catch (error) {
      signal.throwIfAborted();
      if (isCloudError(error, "not-found")) return true;
      this.#events.fail(node, "DeletingNodeFailed", error);
      return false;
    }
  }
}
