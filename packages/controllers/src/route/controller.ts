import type { Routes, RoutesResult } from "@mooring/core";
import { allEnded, Limiter } from "@mooring/core/internal";
import type { Recorder } from "../cluster/events.ts";
import type { Node } from "../cluster/objects.ts";
import { differs, identityOf, isManaged, isReady, isUninitialized } from "../node/facts.ts";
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
import { conditionPatch, forRouting, hasPodRange, isMarkedRouted } from "./condition.ts";

const FIRST_RETRY_MS = 5_000;
/** The server of a Node that is not Ready can be deleted, and so free a route, with no change to any Node. */
const AWAITING_ROOM_MS = 60_000;
/** A new Node is about to get its ID and addresses. Waiting for them saves a pass. */
const INITIALIZATION_MS = 10_000;

const viewOf = (node: Node) =>
  hasPodRange(node)
    ? [
        identityOf(node),
        node.spec.podCIDRs ?? node.spec.podCIDR,
        node.status.addresses,
        isUninitialized(node),
      ]
    : undefined;

/** Keeps a route to each Node's pod ranges, and says so in its `NetworkUnavailable` condition. */
export class RouteController implements Controller {
  readonly queue: WorkQueue;
  readonly #context: Context;
  readonly #routes: Routes;
  readonly #events: Recorder;
  readonly #writes = new Limiter(CONCURRENT_WRITES);
  #retries = 0;
  /** Whether the next pass only checks for drift. The condition cannot tell, since network plugins set it too. */
  #isRoutine = false;
  /** Notices that concern no Node go to the log, once for as long as they last. */
  #logged = new Set<string>();

  constructor(context: Context, routes: Routes) {
    this.#context = context;
    this.#routes = routes;
    this.#events = context.events.recorder("Node", "route_controller");
    const backoff = { firstMs: FIRST_RETRY_MS, maxMs: Math.min(120_000, context.routeResyncMs) };
    this.queue = queueFor("route", context, (_, signal) => this.#pass(signal), { backoff });
  }

  start(): void {
    const { nodes, batchMs } = this.#context;
    nodes.onChange((before, after) => {
      // A Node whose server is gone gives up its range and its room only once it is not Ready.
      const mayGiveWay = this.#retries > 0 && before && after && isReady(before) && !isReady(after);
      if (!mayGiveWay && !differs(before, after, viewOf, this.#context)) return;
      this.#retries = 0;
      this.#isRoutine = false;
      this.queue.add(ALL_NODES, {
        delayMs: batchMs + (after && isUninitialized(after) ? INITIALIZATION_MS : 0),
      });
    });
    this.queue.add(ALL_NODES);
  }

  async #pass(signal: AbortSignal): Promise<JobResult> {
    const { routeResyncMs } = this.#context;
    const all = this.#context.nodes.all();
    const managed = new Map(
      all.filter((node) => isManaged(node, this.#context)).map((node) => [node.metadata.name, node]),
    );
    const cluster = all.map((node) => forRouting(node, this.#context));
    const urgent = !this.#isRoutine;
    this.#isRoutine = true;
    const result = await this.#routes
      .sync(cluster, { signal, urgent, immutableNodes: true })
      .catch((error: unknown) => {
        signal.throwIfAborted();
        this.#isRoutine = false;
        for (const node of managed.values()) {
          const isWaiting =
            hasPodRange(node) && !isMarkedRouted(node) && !this.#context.survey.isForeign(node);
          if (isWaiting) this.#events.warn(node, "FailedToCreateRoute", noticeOfFailure(error));
        }
        throw error;
      });
    this.#report(result, managed);
    const isMarked = await this.#markAll(result, managed, signal);
    const isFinished = isMarked && !result.skipped.some(({ retryable }) => retryable);
    this.#retries = isFinished ? 0 : this.#retries + 1;
    if (isFinished) return { requeueAfterMs: routeResyncMs };
    this.#isRoutine = false;
    const notReady = new Set(all.filter((node) => !isReady(node)).map(({ metadata }) => metadata.name));
    const mayGetRoom =
      result.skipped.some(({ code }) => code === "quota-exceeded") &&
      result.nodes.some(({ name, state }) => state === "routed" && notReady.has(name));
    const maxMs = mayGetRoom ? Math.min(AWAITING_ROOM_MS, routeResyncMs) : routeResyncMs;
    return { requeueAfterMs: backoffMs(this.#retries, { firstMs: FIRST_RETRY_MS, maxMs }) };
  }

  #report({ skipped, warnings, nodes }: RoutesResult, managed: ReadonlyMap<string, Node>): void {
    const foreign = new Set(nodes.filter(({ state }) => state === "foreign").map(({ name }) => name));
    for (const skip of skipped) {
      const node = skip.node === undefined ? undefined : managed.get(skip.node);
      if (node && foreign.has(node.metadata.name)) this.#events.normal(node, "NodeSkipped", skip);
      else if (node) this.#events.warn(node, "FailedToCreateRoute", skip);
    }
    const general = [...skipped.filter(({ node }) => node === undefined), ...warnings];
    for (const { message, code, hint } of general) {
      if (!this.#logged.has(message)) this.#context.logger.warn({ controller: "route", code, hint }, message);
    }
    this.#logged = new Set(general.map(({ message }) => message));
  }

  /** Gives `false` if one of our Nodes lacks its route or its condition. */
  async #markAll(
    { nodes }: RoutesResult,
    managed: ReadonlyMap<string, Node>,
    signal: AbortSignal,
  ): Promise<boolean> {
    const { survey, routeResyncMs } = this.#context;
    const inState = (wanted: string) =>
      nodes.flatMap(({ name, state }) => (state === wanted && managed.get(name)) || []);
    const marked = await allEnded(inState("routed").map((node) => this.#mark(node, true, signal)));

    // A Node in doubt keeps its route, and may be another cloud's. Calling it unreachable would stop its scheduling.
    const failed = inState("failed").filter((node) => survey.last(node)?.lookup.kind !== "gone");
    if (failed.length > 0) await survey.take({ maxAgeMs: routeResyncMs, signal });
    const unrouted = failed.filter((node) => survey.last(node)?.lookup.kind === "found");
    await allEnded(unrouted.map((node) => this.#mark(node, false, signal)));
    return unrouted.length === 0 && marked.every(Boolean);
  }

  async #mark(node: Node, isRouted: boolean, signal: AbortSignal): Promise<boolean> {
    const { nodes, clock } = this.#context;
    const change = (now: Node) =>
      isManaged(now, this.#context) ? conditionPatch(now, isRouted, clock.now()) : undefined;
    try {
      if (change(node)) await this.#writes.run(() => nodes.edit(node, change, signal), signal);
      return true;
    } catch (error) {
      signal.throwIfAborted();
      this.#events.warn(node, "FailedToCreateRoute", noticeOfFailure(error));
      return false;
    }
  }
}
