import type { LoadBalancer } from "@mooring/core";
import { keyOf, type Service, uidOf } from "../cluster/objects.ts";
import {
  type Context,
  type Controller,
  queueFor,
  type Report,
  type ServiceTroubles,
} from "../runtime/controller.ts";
import { batching, pause } from "../runtime/time.ts";
import type { WorkQueue } from "../runtime/work-queue.ts";
import { BackendNodes } from "./backends.ts";
import { ServiceEndpoints } from "./endpoints.ts";
import { Finalizer, fingerprintOf, wantsBalancer } from "./plan.ts";
import { Reconciler } from "./reconciler.ts";
import { Tracker } from "./tracker.ts";

/** Gives each LoadBalancer Service its balancer, keeps that in line with the Nodes, and removes it at the end. */
export class ServiceController implements Controller {
  readonly queue: WorkQueue;
  readonly #context: Context;
  readonly #finalizer: Finalizer;
  readonly #backends: BackendNodes;
  readonly #endpoints: ServiceEndpoints;
  readonly #tracker: Tracker;
  readonly #reconciler: Reconciler;
  /** UIDs of Services that had another class until their type changed. Their finalizer is still that controller's. */
  readonly #rivals = new Set<string>();

  constructor(context: Context, cloud: LoadBalancer) {
    this.#context = context;
    this.#finalizer = new Finalizer(context);
    this.#backends = new BackendNodes(context);
    this.#endpoints = new ServiceEndpoints(context, (key) => {
      this.#tracker.followPods(key);
      this.#enqueue(key);
    });
    this.#tracker = new Tracker(context, this.#backends, this.#endpoints);
    this.#reconciler = new Reconciler(
      context,
      cloud,
      this.#finalizer,
      this.#backends,
      this.#endpoints,
      this.#tracker,
    );
    this.queue = queueFor("service", context, (key, signal) => this.#work(key, signal), {
      concurrency: context.serviceConcurrency,
    });
  }

  start(signal: AbortSignal): void {
    const { services, clock, batchMs } = this.#context;
    for (const service of services.all()) this.#onService(undefined, service);
    services.onChange((before, after) => this.#onService(before, after), signal);
    const addToBatch = batching(clock, batchMs, signal, () => this.#updateBackends());
    this.#backends.onChange(addToBatch, signal);
    void this.#repairDrift(signal);
  }

  serviceTroubles(): ServiceTroubles {
    return this.#tracker.troubles();
  }

  stop(): Promise<unknown> {
    return this.#endpoints.stop();
  }

  async #work(key: string, signal: AbortSignal): Promise<Report> {
    const isHeld = (service: Service) =>
      this.#finalizer.isOursOn(service) && !this.#rivals.has(uidOf(service));
    const report = await this.#reconciler.reconcile(key, isHeld, {
      signal,
      mayWait: () => !this.queue.hasUrgent,
    });
    this.#enqueue(key);
    return { ...report, isStillFailing: this.#tracker.isFailing(key) };
  }

  #enqueue(key: string): void {
    const next = this.#tracker.nextJob(key);
    if (next) this.queue.add(key, next);
  }

  #onService(before: Service | undefined, after: Service | undefined): void {
    const finalizer = this.#finalizer;
    const service = after ?? before;
    if (!service) return;
    if (!after || !finalizer.isOn(after) || wantsBalancer(after, this.#context))
      this.#rivals.delete(uidOf(service));
    else if (!finalizer.isOursOn(after)) this.#rivals.add(uidOf(service));

    const isOurs =
      wantsBalancer(service, this.#context) ||
      finalizer.isOursOn(service) ||
      this.#tracker.get(keyOf(service)) !== undefined;
    if (!isOurs) return;
    // Adding the finalizer is our own doing, and must not cut short the back-off of the failure that follows.
    const isSame = before && after && fingerprintOf(before) === fingerprintOf(after);
    if (isSame && finalizer.isOn(after) && wantsBalancer(after, this.#context)) return;
    this.#tracker.followService(keyOf(service));
    this.queue.add(keyOf(service));
  }

  #updateBackends(): void {
    this.#backends.endBatch();
    for (const key of this.#tracker.followNodes()) this.#enqueue(key);
  }

  /** All at once, so that they share the lists of the project. */
  async #repairDrift(signal: AbortSignal): Promise<void> {
    while (!signal.aborted) {
      await pause(this.#context.clock, this.#context.serviceResyncMs, signal);
      // One that has waited a whole round for its turn is no longer put off.
      for (const { key, isLate } of this.#tracker.checkAll()) this.queue.add(key, { background: !isLate });
    }
  }
}
