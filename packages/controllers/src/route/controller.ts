import type { Routes, RoutesResult } from "@mooring/core";
import {
  differs,
  identityOf,
  isManaged,
  isReady,
  isUninitialized,
  mayFollowCloud,
} from "../cluster/nodes.ts";
import type { Node } from "../cluster/objects.ts";
import { AllNodesController, type Context } from "../runtime/controller.ts";
import { backoffMs, maxAgeSince } from "../runtime/time.ts";
import type { JobResult } from "../runtime/work-queue.ts";
import { forRouting, hasPodRange, isMarkedRouted, planCondition, type RouteState } from "./plan.ts";

const FIRST_RETRY_MS = 5_000;
/** The server of a Node that is not Ready can be deleted, and so free a route, with no change to any Node. */
const AWAITING_ROOM_MS = 60_000;
/** A new Node is about to get its ID and addresses. Waiting for them saves a pass. */
const INITIALIZATION_MS = 10_000;

const rangesOf = ({ spec }: Node) => spec.podCIDRs ?? spec.podCIDR;
const hasSameRanges = (a: Node, b: Node) => String(rangesOf(a)) === String(rangesOf(b));

const viewOf = (node: Node) =>
  hasPodRange(node)
    ? [identityOf(node), rangesOf(node), node.status.addresses, isUninitialized(node)]
    : undefined;

/** Keeps a route to each Node's pod ranges, and says so in its `NetworkUnavailable` condition. */
export class RouteController extends AllNodesController {
  protected readonly failureReason = "FailedToCreateRoute";
  readonly #routes: Routes;
  #retries = 0;
  /** Whether the next pass only checks for drift. The condition cannot tell, since network plugins set it too. */
  #isRoutine = false;
  /** When we last saw a change to the Nodes that may go with one in the cloud. */
  #changedAt: number;
  /** Whether the next pass is for a change. Any other must list the servers anew. */
  #hasChange = true;
  /** The names of the Nodes that the last pass left routed, or that the running one is routing. */
  #routed = new Set<string>();
  /** Notices that concern no Node go to the log, once for as long as they last. */
  #logged = new Set<string>();

  constructor(context: Context, routes: Routes) {
    super("route", context, { firstMs: FIRST_RETRY_MS, maxMs: Math.min(120_000, context.routeResyncMs) });
    this.#routes = routes;
    this.#changedAt = context.clock.now();
  }

  protected passDelayMs(before: Node | undefined, after: Node | undefined) {
    if (before && !after) this.#routed.delete(before.metadata.name);
    // A Node whose server is gone gives up its range and its room only once it is not Ready.
    const mayGiveWay = this.#retries > 0 && before && after && isReady(before) && !isReady(after);
    const isNews = differs(before, after, viewOf, this.context) && !this.#confirmsRoute(before, after);
    const needsPass = mayGiveWay || isNews;
    if ((needsPass || !before) && mayFollowCloud(before, after)) this.#changedAt = this.context.clock.now();
    if (!needsPass) return undefined;
    this.#retries = 0;
    this.#isRoutine = false;
    this.#hasChange = true;
    const mayWait = after && (isUninitialized(after) || this.#wasRoutedEarly(before, after));
    return mayWait ? this.context.batchMs + INITIALIZATION_MS : "batch";
  }

  /** Its route was in place before it was initialised. With thousands, a pass for each batch would take all the time. */
  #wasRoutedEarly(before: Node | undefined, after: Node): boolean {
    if (!before || !isUninitialized(before)) return false;
    return this.#routed.has(after.metadata.name) && hasSameRanges(before, after);
  }

  /** Whether it is only being given the ID and addresses of the server that it was routed to by its name or UUID. */
  #confirmsRoute(before: Node | undefined, after: Node | undefined): boolean {
    if (!before || !after || !this.#wasRoutedEarly(before, after) || !isManaged(after, this.context))
      return false;
    const lookup = this.context.observer.last(before)?.lookup;
    if (lookup?.kind !== "found") return false;
    const providerID = after.spec.providerID ? lookup.instance.providerID : before.spec.providerID;
    return identityOf(after) === identityOf({ ...before, spec: { ...before.spec, providerID } });
  }

  protected async pass(signal: AbortSignal): Promise<JobResult> {
    const { nodes, observer, clock, routeResyncMs } = this.context;
    const all = nodes.all();
    const managed = new Map(observer.managedNodes().map((node) => [node.metadata.name, node]));
    const cluster = all.map((node) => forRouting(node, this.context));
    const maxAgeMs = this.#hasChange ? maxAgeSince(clock, this.#changedAt) : 0;
    const options = { signal, urgent: !this.#isRoutine, immutableNodes: true, maxAgeMs };
    this.#hasChange = false;
    this.#isRoutine = true;
    this.#routed = new Set([...managed.values()].filter(hasPodRange).map(({ metadata }) => metadata.name));
    const result = await this.#routes.sync(cluster, options).catch((error) => {
      this.#isRoutine = false;
      this.#routed.clear();
      const isWaiting = (node: Node) =>
        hasPodRange(node) && !isMarkedRouted(node) && !observer.isForeign(node);
      return this.abandonPass([...managed.values()].filter(isWaiting), error, signal);
    });
    this.#routed = new Set(result.nodes.flatMap(({ name, state }) => (state === "routed" ? name : [])));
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
      if (node && foreign.has(node.metadata.name)) this.events.normal(node, "NodeSkipped", skip);
      else if (node) this.events.warn(node, this.failureReason, skip);
    }
    const general = [...skipped.filter(({ node }) => node === undefined), ...warnings];
    for (const { message, code, hint } of general) {
      if (!this.#logged.has(message)) this.context.logger.warn({ controller: "route", code, hint }, message);
    }
    this.#logged = new Set(general.map(({ message }) => message));
  }

  /** Gives `false` if one of our Nodes lacks its route or its condition. */
  async #markAll(
    { nodes }: RoutesResult,
    managed: ReadonlyMap<string, Node>,
    signal: AbortSignal,
  ): Promise<boolean> {
    const { observer, routeResyncMs } = this.context;
    const inState = (wanted: RouteState) =>
      nodes.flatMap(({ name, state }) => (state === wanted && managed.get(name)) || []);
    const routed = await this.inTurn(inState("routed"), (node) => this.#mark(node, "routed", signal));

    // Only a Node that failed needs a lookup, and those that are routed must not wait for it.
    const failed = inState("failed").filter((node) => observer.last(node)?.lookup.kind !== "gone");
    if (failed.length > 0) await observer.observe({ maxAgeMs: routeResyncMs, signal });
    const others = await this.inTurn(failed, (node) => this.#mark(node, "failed", signal));
    return [...routed, ...others].every(Boolean);
  }

  async #mark(node: Node, state: RouteState, signal: AbortSignal): Promise<boolean> {
    const { nodes, observer, clock } = this.context;
    const lookup = observer.last(node)?.lookup;
    const planFor = (now: Node) => planCondition(now, state, lookup, clock.now());
    const change = (now: Node) => (isManaged(now, this.context) ? planFor(now).patch : undefined);
    const { patch, isUnrouted } = planFor(node);
    const hasFailed =
      patch && (await this.write(node, () => nodes.edit(node, change, signal), signal)) === false;
    return !hasFailed && !isUnrouted;
  }
}
