import { isCloudError } from "@mooring/core";
import type { Recorder } from "../cluster/events.ts";
import { type Node, uidOf } from "../cluster/objects.ts";
import { identityOf, isManaged, isReady } from "../node/facts.ts";
import type { Sighting } from "../node/survey.ts";
import type { Context } from "../runtime/controller.ts";
import { noticeOfFailure } from "../runtime/failure.ts";
import { DELETION_HALTED, Guard, haltsDeletion } from "./guard.ts";
import { type Heartbeat, hasBeaten, hasJustRegistered, isRecent, readHeartbeat } from "./heartbeat.ts";

/** A Node that has read `gone` once. */
interface Suspect {
  /** Tells this run of `gone` answers from a later one. */
  readonly goneSince: number | undefined;
  /** As read just after that answer. */
  readonly heartbeat: Heartbeat;
  readonly askAgainAt: number;
}

interface Examined extends Sighting {
  readonly heartbeat: Heartbeat;
}

/** Deletes the Nodes whose servers are gone, once every doubt is ruled out. */
export class Reaper {
  readonly guard: Guard;
  readonly #context: Context;
  readonly #events: Recorder;
  #suspects = new Map<string, Suspect>();

  constructor(context: Context, events: Recorder) {
    this.#context = context;
    this.#events = events;
    this.guard = new Guard(context);
  }

  /** When the next second answer is due, or infinity. */
  get nextCheckAt(): number {
    return Math.min(...[...this.#suspects.values()].map(({ askAgainAt }) => askAgainAt));
  }

  /** The UIDs whose second answer is due. */
  due(): Set<string> {
    const now = this.#context.clock.now();
    return new Set([...this.#suspects].filter(([, { askAgainAt }]) => askAgainAt <= now).map(([uid]) => uid));
  }

  /** After an operator's change, a Node that was held back need not wait for the next slow check. */
  hurry(): void {
    const soon = this.#context.clock.now() + this.#context.deletionGraceMs;
    for (const [uid, suspect] of this.#suspects) {
      this.#suspects.set(uid, { ...suspect, askAgainAt: Math.min(suspect.askAgainAt, soon) });
    }
  }

  /** `due` must have been asked about afresh in the survey that gave `sightings`. */
  async act(sightings: readonly Sighting[], due: ReadonlySet<string>, signal: AbortSignal): Promise<void> {
    const { clock, deletionGraceMs, nodeResyncMs } = this.#context;
    const concerned = sightings.filter(
      ({ node, goneSince }) => goneSince !== undefined || this.#suspects.has(uidOf(node)),
    );
    const examined: Examined[] = [];
    for (const sighting of concerned) examined.push(...(await this.#examine(sighting, signal)));
    const revived = examined.filter((item) => this.#hasRevived(item)).map(({ node }) => node);
    this.guard.review(sightings, revived);
    for (const node of revived) await this.#markHalt(node, signal);

    const suspects = new Map<string, Suspect>();
    for (const { node, goneSince, heartbeat } of examined) {
      if (goneSince === undefined) continue;
      const earlier = this.#suspects.get(uidOf(node));
      const isUnbroken = earlier?.goneSince === goneSince && !hasBeaten(earlier.heartbeat, heartbeat);
      const wait = (ms: number) =>
        suspects.set(uidOf(node), { goneSince, heartbeat, askAgainAt: clock.now() + ms });
      const objection = this.guard.objection(node);
      if (objection) this.#events.warn(node, "NodeDeletionHalted", objection);
      if (isUnbroken && !due.has(uidOf(node))) suspects.set(uidOf(node), earlier);
      else if (objection) wait(Math.max(deletionGraceMs, nodeResyncMs));
      else if (!isUnbroken || !(await this.#delete(node, heartbeat, signal))) wait(deletionGraceMs);
    }
    this.#suspects = suspects;
  }

  /** Reads a Node from the API server, because the watch may be behind. A failure ends the pass: it may hide a heartbeat. */
  async #examine(sighting: Sighting, signal: AbortSignal): Promise<Examined[]> {
    const { nodes, cluster } = this.#context;
    try {
      const node = await nodes.refresh(sighting.node, signal);
      if (!node || node.metadata.deletionTimestamp || !isManaged(node, this.#context)) return [];
      if (identityOf(node) !== identityOf(sighting.node)) return [];
      return [{ ...sighting, node, heartbeat: await readHeartbeat(cluster, node, signal) }];
    } catch (error) {
      if (!signal.aborted) this.#events.warn(sighting.node, "CheckNodeFailed", noticeOfFailure(error));
      throw error;
    }
  }

  #hasRevived({ node, heartbeat, lookup }: Examined): boolean {
    const earlier = this.#suspects.get(uidOf(node));
    if (!earlier || lookup.kind === "foreign" || hasJustRegistered(node, this.#context.clock.now()))
      return false;
    return hasBeaten(earlier.heartbeat, heartbeat);
  }

  async #markHalt(node: Node, signal: AbortSignal): Promise<void> {
    const { nodes, clock } = this.#context;
    const patch = { metadata: { annotations: { [DELETION_HALTED]: new Date(clock.now()).toISOString() } } };
    if (this.guard.halt) this.#events.warn(node, "NodeDeletionHalted", this.guard.halt);
    await nodes.edit(node, (current) => (haltsDeletion(current) ? undefined : patch), signal);
  }

  /** Gives `false` if the Node stays for now. */
  async #delete(node: Node, heartbeat: Heartbeat, signal: AbortSignal): Promise<boolean> {
    const { cluster, clock } = this.#context;
    if (isReady(node) || isRecent(heartbeat, clock.now()) || hasJustRegistered(node, clock.now()))
      return false;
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
