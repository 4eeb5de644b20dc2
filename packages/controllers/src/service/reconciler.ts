import type { LoadBalancer } from "@mooring/core";
import type { Recorder } from "../cluster/events.ts";
import { keyOf, type Service, uidOf } from "../cluster/objects.ts";
import type { Context } from "../runtime/controller.ts";
import { noticeOfFailure } from "../runtime/failure.ts";
import { backoffMs } from "../runtime/time.ts";
import type { JobResult } from "../runtime/work-queue.ts";
import type { BackendNodes } from "./backends.ts";
import { Balancers, type Outcome } from "./balancers.ts";
import type { Claim } from "./claim.ts";
import { fingerprintOf } from "./patches.ts";

export const FIRST_RETRY_MS = 5_000;

/** What is remembered of a Service for as long as it may have a balancer. */
interface Tracked {
  /** As last seen. If it vanishes in spite of the finalizer, this is all there is to delete by. */
  service: Service;
  /** The fingerprint that its balancer was last brought in line with. Unset after a failure. */
  serves?: string | undefined;
  /** What has to be done even though the Service is unchanged. */
  owed?: "ensure" | "update" | undefined;
  /** Calls in a row that skipped something which may work later. */
  retries: number;
}

/** Decides what one Service needs now, if anything, and does it. */
export class Reconciler {
  readonly #context: Context;
  readonly #claim: Claim;
  readonly #events: Recorder;
  readonly #backends: BackendNodes;
  readonly #balancers: Balancers;
  readonly #tracked = new Map<string, Tracked>();

  constructor(context: Context, cloud: LoadBalancer, claim: Claim, backends: BackendNodes) {
    this.#context = context;
    this.#claim = claim;
    this.#backends = backends;
    this.#events = context.events.recorder("Service", "service-controller");
    this.#balancers = new Balancers(context, cloud, claim, this.#events);
  }

  isTracked(key: string): boolean {
    return this.#tracked.has(key);
  }

  /** Notes that every balancer needs this call, and gives the keys of their Services. */
  owe(operation: "ensure" | "update"): string[] {
    for (const tracked of this.#tracked.values()) {
      if (tracked.owed !== "ensure") tracked.owed = operation;
    }
    return [...this.#tracked.keys()];
  }

  /** `isHeld` says whether the Service's finalizer is ours to act on. */
  async reconcile(
    key: string,
    isHeld: (service: Service) => boolean,
    signal: AbortSignal,
  ): Promise<JobResult> {
    const service = this.#context.services.get(key);
    const known = this.#tracked.get(key);
    if (known && (!service || uidOf(service) !== uidOf(known.service))) {
      // A successor under the same name is queued again once its predecessor's balancer is gone.
      const { requeueAfterMs = 0 } = await this.#cleanUp(known, "DeleteLoadBalancerFailed", signal);
      return { requeueAfterMs };
    }
    if (!service || !(known || this.#claim.wantsBalancer(service) || isHeld(service))) return {};
    const tracked = Object.assign(known ?? { retries: 0 }, { service });
    this.#tracked.set(key, tracked);
    if (this.#claim.wantsBalancer(service)) return this.#converge(tracked, signal);
    return this.#cleanUp(tracked, "SyncLoadBalancerFailed", signal);
  }

  async #converge(tracked: Tracked, signal: AbortSignal): Promise<JobResult> {
    const isCurrent =
      tracked.serves === fingerprintOf(tracked.service) && this.#claim.hasFinalizer(tracked.service);
    const operation = isCurrent ? tracked.owed : "ensure";
    if (!operation) return {};
    tracked.owed = undefined;
    try {
      const service = await this.#context.services.edit(
        tracked.service,
        (now) => this.#claim.addFinalizer(now),
        signal,
      );
      if (!service || !this.#claim.wantsBalancer(service)) return { requeueAfterMs: 0 };
      if (!isCurrent) this.#events.normal(service, "EnsuringLoadBalancer", "Ensuring load balancer");
      const outcome = await this.#balancers.converge(operation, service, this.#backends.list(), signal);
      if (outcome.done) this.#announce(service, operation, !isCurrent || outcome.changes.length > 0);
      // A half-changed balancer serves no version of the Service, not even the last one.
      tracked.serves = outcome.serves ?? (isCurrent ? tracked.serves : undefined);
      const next = this.#next(tracked, outcome);
      if (next.requeueAfterMs !== undefined && (operation === "ensure" || !tracked.owed))
        tracked.owed = operation;
      return next;
    } catch (error) {
      tracked.serves = undefined;
      const reason = operation === "update" ? "UpdateLoadBalancerFailed" : "SyncLoadBalancerFailed";
      if (!signal.aborted) this.#events.warn(tracked.service, reason, noticeOfFailure(error));
      throw error;
    }
  }

  #announce(service: Service, operation: "ensure" | "update", isNews: boolean): void {
    if (!isNews) return;
    if (operation === "ensure") this.#events.normal(service, "EnsuredLoadBalancer", "Ensured load balancer");
    else this.#events.normal(service, "UpdatedLoadBalancer", "Updated load balancer with new hosts");
  }

  async #cleanUp(tracked: Tracked, failureReason: string, signal: AbortSignal): Promise<JobResult> {
    const { service } = tracked;
    tracked.serves = undefined;
    this.#events.normal(service, "DeletingLoadBalancer", "Deleting load balancer");
    try {
      const outcome = await this.#balancers.remove(service, signal);
      if (outcome.serves === undefined) return this.#next(tracked, outcome);
      this.#tracked.delete(keyOf(service));
      this.#events.normal(service, "DeletedLoadBalancer", "Deleted load balancer");
      return {};
    } catch (error) {
      if (!signal.aborted) this.#events.warn(service, failureReason, noticeOfFailure(error));
      throw error;
    }
  }

  #next(tracked: Tracked, { done, retryAfterMs, skipped }: Outcome): JobResult {
    if (!done) return { requeueAfterMs: retryAfterMs ?? FIRST_RETRY_MS };
    tracked.retries = skipped.some(({ retryable }) => retryable) ? tracked.retries + 1 : 0;
    if (tracked.retries === 0) return {};
    const backoff = { firstMs: FIRST_RETRY_MS, maxMs: this.#context.serviceResyncMs };
    return { requeueAfterMs: backoffMs(tracked.retries, backoff) };
  }
}
