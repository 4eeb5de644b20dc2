import type { Instance } from "@mooring/core";
import { allEnded, Limiter } from "@mooring/core/internal";
import type { Recorder } from "../cluster/events.ts";
import type { Node } from "../cluster/objects.ts";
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
import { differs, identityOf, isManaged, isReady, isUninitialized } from "./facts.ts";
import { markTextOf } from "./mark.ts";
import { isElsewhere, whyNotFound } from "./notices.ts";
import { changesFor, mainPatch, statusPatch } from "./patches.ts";
import type { Sighting } from "./survey.ts";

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
export class NodeController implements Controller {
  readonly queue: WorkQueue;
  readonly #context: Context;
  readonly #events: Recorder;
  readonly #writes = new Limiter(CONCURRENT_WRITES);
  /** Names of the Nodes being written. */
  readonly #writing = new Set<string>();
  /** Passes that have left a Node unfinished, since the last new Node came. */
  #retries = 0;

  constructor(context: Context) {
    this.#context = context;
    this.#events = context.events.recorder("Node", "cloud-node-controller");
    const backoff = { firstMs: FIRST_RETRY_MS, maxMs: Math.min(60_000, context.nodeResyncMs) };
    this.queue = queueFor("node", context, (_, signal) => this.#pass(signal), { backoff });
  }

  start(): void {
    this.#context.nodes.onChange((before, after) => {
      if (!after || !differs(before, after, viewOf, this.#context)) return;
      if (!before) this.#retries = 0;
      if (this.#needsPass(after)) this.queue.add(ALL_NODES, { delayMs: this.#context.batchMs });
    });
    this.queue.add(ALL_NODES);
  }

  /** A change that leaves a Node as its last lookup wants it, or that is our own write, asks nothing of the cloud. */
  #needsPass(node: Node): boolean {
    if (this.#writing.has(node.metadata.name)) return false;
    const { lookup, mark } = this.#context.survey.last(node) ?? {};
    if (lookup?.kind !== "found") return lookup?.kind !== "foreign";
    const changes = changesFor(node, lookup.instance, mark);
    return (statusPatch(changes) ?? mainPatch(node, changes)) !== undefined;
  }

  async #pass(signal: AbortSignal): Promise<JobResult> {
    const { survey, nodeResyncMs } = this.#context;
    const waiting = survey.managedNodes().filter((node) => isNew(node) && !survey.isForeign(node));
    const maxAgeMs = waiting.length > 0 ? 0 : Math.min(SHARED_LIST_MS, nodeResyncMs / 2);
    const urgent = waiting.some(isUninitialized);
    const sightings = await survey.take({ maxAgeMs, urgent, signal }).catch((error: unknown) => {
      signal.throwIfAborted();
      for (const node of waiting) this.#events.warn(node, "SyncNodeFailed", noticeOfFailure(error));
      throw error;
    });
    const newFirst = sightings.toSorted((a, b) => Number(isNew(b.node)) - Number(isNew(a.node)));
    const finished = await allEnded(
      newFirst.map((sighting) => this.#settle(sighting, maxAgeMs === 0, signal)),
    );
    this.#retries = finished.every(Boolean) ? 0 : this.#retries + 1;
    if (this.#retries === 0) return { requeueAfterMs: nodeResyncMs };
    return { requeueAfterMs: backoffMs(this.#retries, { firstMs: FIRST_RETRY_MS, maxMs: nodeResyncMs }) };
  }

  /** Gives `false` if the Node should be tried again before the next refresh. */
  async #settle(sighting: Sighting, isFresh: boolean, signal: AbortSignal): Promise<boolean> {
    const { node, lookup, mark, replacement } = sighting;
    if (lookup.kind !== "found") {
      if (replacement && isReady(node)) this.#events.warn(node, "ServerReplaced", replacement);
      else if (lookup.kind === "foreign") this.#events.normal(node, "NodeSkipped", whyNotFound(lookup));
      // A Node that is well, and that other controllers have marked, is no cause for alarm.
      else if (!isElsewhere(lookup) || !isReady(node))
        this.#events.warn(node, "NodeSkipped", whyNotFound(lookup));
      return isElsewhere(lookup) || !isNew(node);
    }
    // It came while the survey waited its turn. An ID is only ever written from a fresh list.
    if (!node.spec.providerID && !isFresh) return false;
    const changes = changesFor(node, lookup.instance, mark);
    if (changes.problem) this.#events.warn(node, "SyncNodeFailed", changes.problem);
    const isFinished = !changes.problem || !isNew(node);
    if (!statusPatch(changes) && !mainPatch(node, changes)) return isFinished;
    try {
      return (
        (await this.#writes.run(() => this.#write(sighting, lookup.instance, signal), signal)) && isFinished
      );
    } catch (error) {
      signal.throwIfAborted();
      this.#events.warn(node, "SyncNodeFailed", noticeOfFailure(error));
      return false;
    }
  }

  /** Gives `false` if the Node changed under us, so that the lookup no longer speaks for it. */
  async #write({ node, mark }: Sighting, instance: Instance, signal: AbortSignal): Promise<boolean> {
    const { nodes, survey } = this.#context;
    const isSame = (current: Node) =>
      identityOf(current) === identityOf(node) && isManaged(current, this.#context);
    this.#writing.add(node.metadata.name);
    try {
      await nodes.edit(
        node,
        (now) => (isSame(now) ? statusPatch(changesFor(now, instance, mark)) : undefined),
        signal,
      );
      const after = await nodes.edit(
        node,
        (now) => (isSame(now) ? mainPatch(now, changesFor(now, instance, mark)) : undefined),
        signal,
      );
      if (!after) return true;
      if (isNew(after) || after.spec.providerID !== (node.spec.providerID || instance.providerID))
        return false;
      if (isNew(node)) this.#events.normal(node, "Synced", "Node synced successfully");
      survey.carryOver(node, after);
      return !statusPatch(changesFor(after, instance, mark));
    } finally {
      this.#writing.delete(node.metadata.name);
    }
  }
}
