import { isCloudError } from "@mooring/core";
import type { Recorder } from "../cluster/events.ts";
import { type Node, uidOf } from "../cluster/objects.ts";
import { identityOf, isManaged, isReady } from "../node/facts.ts";
import { hasCode, isElsewhere } from "../node/notices.ts";
import type { Sighting } from "../node/survey.ts";
import type { Context } from "../runtime/controller.ts";
import { noticeOfFailure } from "../runtime/failure.ts";
import { Guard, haltsDeletion, hasHaltedBefore, isExempt, type Observed } from "./guard.ts";
import { type Heartbeat, hasBeaten, hasJustRegistered, isRecent, readHeartbeat } from "./heartbeat.ts";

/** What has been seen of the kubelet of a Node whose server is missing. */
interface Kubelet {
  readonly heartbeat: Heartbeat;
  /** When that heartbeat was first read, and when last. */
  readonly silentSince: number;
  readonly readAt: number;
  /** It differs from the one that was read before. */
  readonly isAlive: boolean;
}

interface Examined extends Observed {
  readonly kubelet?: Kubelet | undefined;
}

/** Whether to keep track of a Node's kubelet. A halt is stored, so it can be on a Node that has no other mark. */
const isSuspect = ({ node, lookup }: Sighting) =>
  !node.metadata.deletionTimestamp &&
  (lookup.kind === "gone" || (haltsDeletion(node) && hasCode(lookup, "never-seen")));

/** Deletes the Nodes whose servers are gone, once every doubt is ruled out. */
export class Reaper {
  readonly guard: Guard;
  readonly #context: Context;
  readonly #events: Recorder;
  #kubelets = new Map<string, Kubelet>();
  /** When to ask for the second answer. A Node that could not be deleted anyway has none, and costs no request. */
  #recheckAt = new Map<string, number>();

  constructor(context: Context, events: Recorder) {
    this.#context = context;
    this.#events = events;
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

  /** `due` must have been asked about afresh in the survey that gave `sightings`. */
  async act(sightings: readonly Sighting[], due: ReadonlySet<string>, signal: AbortSignal): Promise<void> {
    const examined = await this.#examineAll(sightings, due, signal);
    this.guard.review(examined);
    for (const item of examined) await this.#annotate(item, signal);

    const kubelets = new Map<string, Kubelet>();
    const recheckAt = new Map<string, number>();
    for (const item of examined) {
      const { node, kubelet, replacement } = item;
      const isTakenOver = replacement && (isReady(node) || kubelet?.isAlive);
      if (isTakenOver) this.#events.warn(node, "ServerReplaced", replacement);
      if (!kubelet || !isSuspect(item)) continue;
      const uid = uidOf(node);
      kubelets.set(uid, kubelet);
      if (item.lookup.kind !== "gone") continue;
      const objection = this.guard.objection(node);
      if (objection && !isTakenOver) this.#events.warn(node, "NodeDeletionHalted", objection);
      if (objection || isReady(node)) continue;
      const at = await this.#advance(item, kubelet, due.has(uid), signal);
      if (at === undefined) kubelets.delete(uid);
      else recheckAt.set(uid, at);
    }
    this.#kubelets = kubelets;
    this.#recheckAt = recheckAt;
  }

  /** Deletes a Node to which the guard has no objection, or gives the time at which to ask about it again. */
  async #advance({ node, since }: Sighting, kubelet: Kubelet, isDue: boolean, signal: AbortSignal) {
    const { clock, deletionGraceMs, nodeResyncMs } = this.#context;
    const graceEndsAt = Math.max(since, kubelet.silentSince) + deletionGraceMs;
    if (!isDue) return this.#recheckAt.get(uidOf(node)) ?? Math.max(graceEndsAt, clock.now());
    if (kubelet.isAlive) return clock.now() + Math.max(deletionGraceMs, nodeResyncMs);
    if (clock.now() < graceEndsAt) return graceEndsAt;
    return (await this.#delete(node, kubelet.heartbeat, signal)) ? undefined : clock.now() + deletionGraceMs;
  }

  async #examineAll(sightings: readonly Sighting[], due: ReadonlySet<string>, signal: AbortSignal) {
    // Any suspect's heartbeat would halt the deletion that is about to happen.
    const needsAll = sightings.some(({ node }) => due.has(uidOf(node)) && !isExempt(node));
    const examined: Examined[] = [];
    for (const sighting of sightings) {
      const kubelet = this.#kubelets.get(uidOf(sighting.node));
      const isWanted = kubelet
        ? needsAll || due.has(uidOf(sighting.node)) || this.#isOutdated(sighting, kubelet)
        : isSuspect(sighting);
      examined.push(
        ...(isWanted ? await this.#examine(sighting, kubelet, signal) : [{ ...sighting, kubelet }]),
      );
    }
    const { survey } = this.#context;
    if (!examined.some(({ hasRevived }) => hasRevived)) return examined.map(withSilence);
    // The heartbeat may be that of a successor which is newer than the list.
    await survey.take({ maxAgeMs: 0, signal });
    return examined.map((item) => withSilence({ ...item, ...survey.last(item.node), node: item.node }));
  }

  /** The longer a Node has been missing, the less often its kubelet is looked at, unless a halt waits on it. */
  #isOutdated(sighting: Sighting, { readAt }: Kubelet): boolean {
    const { clock, deletionGraceMs } = this.#context;
    if (!isSuspect(sighting) || (haltsDeletion(sighting.node) && !isReady(sighting.node))) return true;
    return clock.now() - readAt >= Math.max(deletionGraceMs, readAt - sighting.since);
  }

  /** Reads a Node from the API server, because the watch may be behind. A failure ends the pass: it may hide a heartbeat. */
  async #examine(sighting: Sighting, earlier: Kubelet | undefined, signal: AbortSignal): Promise<Examined[]> {
    const { nodes, cluster, clock } = this.#context;
    try {
      const node = await nodes.refresh(sighting.node, signal);
      if (!node || !isManaged(node, this.#context)) return [];
      if (identityOf(node) !== identityOf(sighting.node)) return [{ ...sighting, kubelet: undefined }];
      const heartbeat = await readHeartbeat(cluster, node, signal);
      const readAt = clock.now();
      const isAlive = earlier !== undefined && hasBeaten(earlier.heartbeat, heartbeat);
      const silentSince = earlier && !isAlive ? earlier.silentSince : readAt;
      const examined = { ...sighting, node, kubelet: { heartbeat, silentSince, readAt, isAlive } };
      return [{ ...examined, hasRevived: isAlive && this.#mayHalt(examined) }];
    } catch (error) {
      if (!signal.aborted) this.#events.warn(sighting.node, "CheckNodeFailed", noticeOfFailure(error));
      throw error;
    }
  }

  #mayHalt({ node, lookup, replacement }: Sighting): boolean {
    if (replacement || isElsewhere(lookup) || hasCode(lookup, "never-seen")) return false;
    return !hasHaltedBefore(node) && !hasJustRegistered(node, this.#context.clock.now());
  }

  /** Failing to store a halt ends the pass, so that the next one sees the same heartbeat as new. */
  async #annotate(item: Observed, signal: AbortSignal): Promise<void> {
    const { node, hasRevived } = item;
    const change = (now: Node) => {
      const annotations = this.guard.annotationsFor({ ...item, node: now });
      return Object.keys(annotations).length > 0 ? { metadata: { annotations } } : undefined;
    };
    if (!change(node)) return;
    if (hasRevived && this.guard.halt) this.#events.warn(node, "NodeDeletionHalted", this.guard.halt);
    try {
      await this.#context.nodes.edit(node, change, signal);
    } catch (error) {
      signal.throwIfAborted();
      this.#events.warn(node, "CheckNodeFailed", noticeOfFailure(error));
      if (hasRevived) throw error;
    }
  }

  /** Gives `false` if the Node stays for now. */
  async #delete(node: Node, heartbeat: Heartbeat, signal: AbortSignal): Promise<boolean> {
    const { cluster, clock } = this.#context;
    if (isRecent(heartbeat, clock.now()) || hasJustRegistered(node, clock.now())) return false;
    const message = `Deleting Node ${node.metadata.name}, because its server ${node.spec.providerID} no longer exists.`;
    this.#events.normal(node, "DeletingNode", message);
    try {
      await cluster.delete("nodes", node.metadata, signal);
      return true;
    } catch (error) {
      signal.throwIfAborted();
      if (isCloudError(error, "not-found")) return true;
      this.#events.warn(node, "DeletingNodeFailed", noticeOfFailure(error));
      return false;
    }
  }
}

function withSilence(item: Examined): Examined {
  return { ...item, silentMs: item.kubelet ? item.kubelet.readAt - item.kubelet.silentSince : 0 };
}
