import type { BalancerOptions, BalancerResult, LoadBalancer, Notice, Plan } from "@mooring/core";
import { groupBy } from "@mooring/core/internal";
import type { Recorder } from "../cluster/events.ts";
import type { Node, Service } from "../cluster/objects.ts";
import type { Context } from "../runtime/controller.ts";
import type { Claim } from "./claim.ts";
import { annotationsPatch, fingerprintOf, statusPatch } from "./patches.ts";
import type { Operation } from "./schedule.ts";

const NO_NODES: Notice = {
  code: "no-nodes",
  message: "There are no Nodes for the load balancer.",
  hint: "Add a Node, or widen the controller's node selector.",
};

/** How one call may use its worker. */
export interface Turn {
  readonly signal: AbortSignal;
  readonly urgent?: boolean;
  /** Asked before each pause, since other work may have become more pressing. */
  mayWait(): boolean;
}

/** Makes one call to the cloud for a Service, and writes what came of it to Kubernetes. */
export class Balancers {
  readonly #context: Context;
  readonly #cloud: LoadBalancer;
  readonly #claim: Claim;
  readonly #events: Recorder;
  #waiting = 0;

  constructor(context: Context, cloud: LoadBalancer, claim: Claim, events: Recorder) {
    this.#context = context;
    this.#cloud = cloud;
    this.#claim = claim;
    this.#events = events;
  }

  async converge(
    operation: Operation,
    service: Service,
    nodes: readonly Node[],
    turn: Turn,
  ): Promise<BalancerResult> {
    if (nodes.length === 0) this.#events.warn(service, "UnAvailableLoadBalancer", NO_NODES);
    const result = await this.#call(
      (options) => this.#cloud[operation](service, nodes, { ...options, immutableNodes: true }),
      turn,
    );
    if (result.done) this.#report(service, result);
    return result;
  }

  /** Writes a finished call's annotations and status, and gives the fingerprint of the Service that is now served. */
  async publish(
    service: Service,
    { annotations, status }: BalancerResult,
    signal: AbortSignal,
  ): Promise<string> {
    const { services } = this.#context;
    await services.edit(service, (now) => annotationsPatch(now, annotations), signal);
    const publish = (now: Service) =>
      status && this.#claim.wantsBalancer(now) ? statusPatch(now, status.ingress) : undefined;
    const written = (await services.edit(service, publish, signal)) ?? service;
    // Built on what the cloud was shown, so that an edit made meanwhile still counts as a change.
    return fingerprintOf({ ...service, status: written.status }, annotations);
  }

  /** The cloud is asked even if it shows no balancer, because an address or a group can outlive one. */
  async remove(service: Service, turn: Turn): Promise<BalancerResult> {
    const result = await this.#call((options) => this.#cloud.delete(service, options), turn);
    if (result.done) this.#report(service, result);
    return result;
  }

  /** Takes off the Service all that stood for its balancer, the finalizer last. */
  async release(service: Service, result: BalancerResult, signal: AbortSignal): Promise<void> {
    const { services } = this.#context;
    // Once it is a balancer of another class, its status is that controller's.
    const isRivals = ({ spec }: Service) =>
      spec.type === "LoadBalancer" && spec.loadBalancerClass !== this.#context.loadBalancerClass;
    await services.edit(service, (now) => annotationsPatch(now, result.annotations), signal);
    await services.edit(service, (now) => (isRivals(now) ? undefined : statusPatch(now, [])), signal);
    await services.edit(service, (now) => this.#claim.removeFinalizer(now), signal);
  }

  /**
   * Waiting inside the call is cheapest, as coming back means reading the balancer again. But only half of
   * the workers may wait, so that slow balancers never hold up the rest.
   */
  async #call(call: (options: BalancerOptions) => Promise<BalancerResult>, { mayWait, ...options }: Turn) {
    if (this.#waiting >= Math.floor(this.#context.serviceConcurrency / 2))
      return call({ ...options, wait: false });
    this.#waiting += 1;
    try {
      return await call({ ...options, wait: mayWait });
    } finally {
      this.#waiting -= 1;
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
