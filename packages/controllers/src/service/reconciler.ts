import {
  type BalancerOptions,
  type BalancerResult,
  type CallOptions,
  isCloudError,
  type LoadBalancer,
  type Notice,
  type Plan,
} from "@mooring/core";
import { groupBy } from "@mooring/core/driver";
import type { Recorder } from "../cluster/events.ts";
import { keyOf, type Service, uidOf, type Write } from "../cluster/objects.ts";
import { type Context, type Report, recorderFor } from "../runtime/controller.ts";
import { backoffMs } from "../runtime/time.ts";
import { type BackendNodes, pickedFrom, type Selection } from "./backends.ts";
import type { ServiceEndpoints } from "./endpoints.ts";
import { type Finalizer, fingerprintOf, planService, type ServicePlan, wantsBalancer } from "./plan.ts";
import { type Operation, RETRY } from "./schedule.ts";
import { isServing, type Tracked, type Tracker } from "./tracker.ts";

const NO_NODES: Notice = {
  code: "no-nodes",
  message: "There are no Nodes for the load balancer.",
  hint: "Add a Node, or widen the controller's node selector.",
};

const RELEASED = "Released the Service. A load balancer that remains is not managed for it any more";

/** How one call may use its worker. */
interface Turn {
  readonly signal: AbortSignal;
  readonly urgent?: boolean;
  /** Asked before each pause, since other work may have become more pressing. */
  mayWait(): boolean;
}

const isFinal = (failure: unknown) => isCloudError(failure) && !failure.retryable;

/** Decides what one Service needs now, if anything, and does it. */
export class Reconciler {
  readonly #context: Context;
  readonly #cloud: LoadBalancer;
  readonly #finalizer: Finalizer;
  readonly #events: Recorder;
  readonly #backends: BackendNodes;
  readonly #endpoints: ServiceEndpoints;
  readonly #tracker: Tracker;
  /** Calls that may wait for the cloud. */
  #waiting = 0;

  constructor(
    context: Context,
    cloud: LoadBalancer,
    finalizer: Finalizer,
    backends: BackendNodes,
    endpoints: ServiceEndpoints,
    tracker: Tracker,
  ) {
    this.#context = context;
    this.#cloud = cloud;
    this.#finalizer = finalizer;
    this.#backends = backends;
    this.#endpoints = endpoints;
    this.#tracker = tracker;
    this.#events = recorderFor("service", context);
  }

  /** `isHeld` says whether the Service's finalizer is ours to act on. */
  async reconcile(key: string, isHeld: (service: Service) => boolean, turn: Turn): Promise<Report> {
    const service = this.#context.services.get(key);
    const changedAt = this.#tracker.takeChange(key);
    const known = this.#tracker.get(key);
    const hasVanished = known !== undefined && (!service || uidOf(service) !== uidOf(known.service));
    const current = hasVanished ? undefined : service;
    const plan = planService(current, this.#finalizer, Boolean(known ?? (current && isHeld(current))));
    if (plan && known && hasVanished) {
      // A successor under the same name is queued again once its predecessor's balancer is gone.
      return { requeueAfterMs: 0, ...(await this.#cleanUp(known, plan, "DeleteLoadBalancerFailed", turn)) };
    }
    if (!plan || !service) return {};
    const tracked = this.#tracker.track(service);
    if (plan.operation === "ensure") return this.#converge(tracked, plan, turn, changedAt);
    return this.#cleanUp(tracked, plan, "SyncLoadBalancerFailed", turn);
  }

  async #converge(
    tracked: Tracked,
    plan: ServicePlan,
    { signal, mayWait }: Turn,
    changedAt?: number,
  ): Promise<Report> {
    const { schedule, service } = tracked;
    tracked.removal = undefined;
    const fingerprint = fingerprintOf(service);
    if (fingerprint !== tracked.fingerprint || (tracked.isCurrent && !this.#finalizer.isOn(service))) {
      Object.assign(tracked, { fingerprint, isCurrent: false });
      schedule.owe("ensure", changedAt);
    }
    const urgent = this.#tracker.isShort(tracked);
    const next = schedule.next(urgent);
    if (!next || next.delayMs > 0) return {};

    const { operation } = next;
    const turn = { signal, urgent, mayWait: () => mayWait() && !schedule.isTurnOver(operation) };
    schedule.begin(operation);
    try {
      const result = await this.#call(operation, tracked, plan, turn);
      if (result) schedule.finish(operation, result);
      else schedule.owe(operation);
      return {};
    } catch (failure) {
      signal.throwIfAborted();
      // A Service without a status can have a balancer: it may be restored, or was refused before it was published.
      // That is worth a try, but if there is none to update, `ensure` has already said all there is to say.
      if (operation === "update" && !tracked.isCurrent && !isServing(tracked) && isFinal(failure)) {
        schedule.finish(operation, { done: true, skipped: [] });
        return {};
      }
      if (operation === "ensure") tracked.isCurrent = false;
      schedule.fail(operation, failure);
      const reason = operation === "update" ? "UpdateLoadBalancerFailed" : "SyncLoadBalancerFailed";
      this.#events.failJob(service, reason, failure);
      return { failure };
    }
  }

  /** Gives `undefined` if the Service turns out to want no balancer any more. */
  async #call(operation: Operation, tracked: Tracked, plan: ServicePlan, turn: Turn) {
    const isEnsure = operation === "ensure";
    const before = (now: Service) => (isEnsure ? plan.before?.(now) : undefined);
    const service = await this.#context.services.edit(tracked.service, before, turn.signal);
    if (!service || !wantsBalancer(service, this.#context)) return undefined;
    const isNews = isEnsure && !tracked.isCurrent;
    if (isNews) this.#events.normal(service, "EnsuringLoadBalancer", "Ensuring load balancer");

    const nodes = this.#backends.list();
    Object.assign(tracked, { offered: nodes, selection: this.#selectionOf(service) });
    if (nodes.length === 0) this.#events.warn(service, "UnAvailableLoadBalancer", NO_NODES);
    let needsEndpoints = false;
    const endpointNodes = (options: CallOptions) => {
      needsEndpoints = true;
      return this.#endpoints.nodesOf(keyOf(service), options);
    };
    const { maxAgeMs } = tracked.schedule;
    const result = await this.#ask(service, turn, (options) =>
      this.#cloud[operation](service, nodes, { ...options, endpointNodes, immutableNodes: true, maxAgeMs }),
    );
    if (!result.done) return result;
    if (isEnsure && !needsEndpoints) this.#endpoints.forget(keyOf(service));
    tracked.served = pickedFrom(nodes, tracked.selection);
    tracked.skippedNodes = new Set(result.skipped.map(({ node }) => node));
    tracked.isFull = result.warnings.some(({ code }) => code === "target-limit");
    // Until now, a change of readiness during the call may not have seemed to matter.
    if (tracked.isFull && this.#backends.changesSince(nodes).affect(tracked.selection, true))
      tracked.schedule.owe("update");
    // While an edit is refused, a status made from it would describe a balancer that does not exist.
    if (isEnsure || tracked.isCurrent) {
      const { status } = (await this.#write(service, plan.after(result), turn.signal)) ?? service;
      // Built on what the cloud was shown, so that an edit made meanwhile still counts as a change.
      tracked.fingerprint = fingerprintOf({ ...service, status }, result.annotations);
      tracked.isCurrent = true;
    }
    // Without this, the last Event of a retry that found nothing left to change would be the failure.
    const hasRecovered = tracked.isCurrent && tracked.schedule.isFailing;
    if (isNews || hasRecovered || result.changes.length > 0) {
      if (isEnsure) this.#events.normal(service, "EnsuredLoadBalancer", "Ensured load balancer");
      else this.#events.normal(service, "UpdatedLoadBalancer", "Updated load balancer with new hosts");
    }
    return result;
  }

  #selectionOf(service: Service): Selection {
    try {
      return this.#cloud.nodeSelectorOf ? (this.#cloud.nodeSelectorOf(service) ?? "all") : "unknown";
    } catch (error) {
      // Its `ensure` reports that.
      if (isCloudError(error)) return "unknown";
      throw error;
    }
  }

  /** The cloud is asked even if it shows no balancer, because an address or a group can outlive one. */
  async #cleanUp(tracked: Tracked, plan: ServicePlan, failureReason: string, turn: Turn): Promise<Report> {
    const { service } = tracked;
    const removal = tracked.removal ?? { retries: 0, hasDeleted: false };
    Object.assign(tracked, { removal, fingerprint: undefined });
    this.#endpoints.forget(keyOf(service));
    this.#events.normal(service, "DeletingLoadBalancer", "Deleting load balancer");
    try {
      const result = await this.#ask(service, turn, (options) => this.#cloud.delete(service, options));
      const { done, retryAfterMs = RETRY.firstMs, changes, skipped } = result;
      removal.hasFailed = false;
      removal.hasDeleted ||= changes.some(
        ({ action, resource }) => action === "delete" && resource === "load-balancer",
      );
      if (!done) return { requeueAfterMs: retryAfterMs };
      const writes = plan.after(result);
      if (writes.length === 0) return { requeueAfterMs: backoffMs(++removal.retries, RETRY) };
      await this.#write(service, writes, turn.signal);
      this.#tracker.forget(keyOf(service));
      // A balancer stays if it is shared, protected or not provably ours.
      if (removal.hasDeleted && skipped.length === 0)
        this.#events.normal(service, "DeletedLoadBalancer", "Deleted load balancer");
      else this.#events.normal(service, "ReleasedLoadBalancer", RELEASED);
      return {};
    } catch (failure) {
      turn.signal.throwIfAborted();
      removal.hasFailed = true;
      this.#events.failJob(service, failureReason, failure);
      return { failure, requeueAfterMs: backoffMs(++removal.retries, RETRY, failure) };
    }
  }

  /** Gives the Service as the writes left it, or `undefined` if it is gone. */
  async #write(service: Service, writes: readonly Write<Service>[], signal: AbortSignal) {
    let written: Service | undefined;
    for (const write of writes) written = await this.#context.services.edit(service, write, signal);
    return written;
  }

  /**
   * Waiting inside the call is cheapest, as coming back means reading the balancer again. But only half of
   * the workers may wait, so that slow balancers never hold up the rest.
   */
  async #ask(
    service: Service,
    { mayWait, ...options }: Turn,
    call: (options: BalancerOptions) => Promise<BalancerResult>,
  ) {
    const waits = this.#waiting < Math.floor(this.#context.serviceConcurrency / 2);
    if (waits) this.#waiting += 1;
    try {
      const result = await call({ ...options, wait: waits && mayWait });
      if (result.done) this.#report(service, result);
      return result;
    } finally {
      if (waits) this.#waiting -= 1;
    }
  }

  /** One Event for each kind of skip, as a thousand Nodes can be skipped for one reason. */
  #report(service: Service, { skipped, warnings }: Plan): void {
    for (const [first, ...others] of groupBy(skipped, ({ code }) => [code]).values()) {
      if (!first) continue;
      const message =
        others.length > 0 ? `${first.message} The same goes for ${others.length} more.` : first.message;
      const isRoutine = first.code === "other-cloud";
      this.#events[isRoutine ? "normal" : "warn"](service, "LoadBalancerSkipped", { ...first, message });
    }
    for (const [first, ...others] of groupBy(warnings, ({ code }) => [code]).values()) {
      const message = [first, ...others].map((warning) => warning?.message).join(" ");
      if (first) this.#events.warn(service, "LoadBalancerWarning", { ...first, message });
    }
  }
}
