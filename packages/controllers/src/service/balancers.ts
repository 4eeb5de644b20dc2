import type { BalancerOptions, BalancerResult, LoadBalancer, Notice, Plan } from "@mooring/core";
import { groupBy } from "@mooring/core/internal";
import type { Recorder } from "../cluster/events.ts";
import type { Node, Service } from "../cluster/objects.ts";
import type { Context } from "../runtime/controller.ts";
import type { Claim } from "./claim.ts";
import { annotationsPatch, fingerprintOf, statusPatch } from "./patches.ts";

const NO_NODES: Notice = {
  code: "no-nodes",
  message: "There are no Nodes for the load balancer.",
  hint: "Add a Node, or widen the controller's node selector.",
};

/** A call's result, and once it is done, the fingerprint of the Service that the balancer now serves. */
export type Outcome = BalancerResult & { readonly serves?: string };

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
    operation: "ensure" | "update",
    service: Service,
    nodes: readonly Node[],
    signal: AbortSignal,
  ): Promise<Outcome> {
    const { services } = this.#context;
    if (nodes.length === 0) this.#events.warn(service, "UnAvailableLoadBalancer", NO_NODES);
    const result = await this.#call((options) => this.#cloud[operation](service, nodes, options), signal);
    if (!result.done) return result;
    this.#report(service, result);

    const { annotations, status } = result;
    await services.edit(service, (now) => annotationsPatch(now, annotations), signal);
    const publish = (now: Service) =>
      status && this.#claim.wantsBalancer(now) ? statusPatch(now, status.ingress) : undefined;
    const written = (await services.edit(service, publish, signal)) ?? service;
    // Built on what the cloud was shown, so that an edit made meanwhile still counts as a change.
    return { ...result, serves: fingerprintOf({ ...service, status: written.status }, annotations) };
  }

  /** The cloud is asked even if it shows no balancer, because an address or a group can outlive one. */
  async remove(service: Service, signal: AbortSignal): Promise<Outcome> {
    const { services } = this.#context;
    const result = await this.#call((options) => this.#cloud.delete(service, options), signal);
    if (!result.done) return result;
    this.#report(service, result);
    if (result.skipped.some(({ retryable }) => retryable)) return result;

    // Once it is a balancer of another class, its status is that controller's.
    const isRivals = ({ spec }: Service) =>
      spec.type === "LoadBalancer" && spec.loadBalancerClass !== this.#context.loadBalancerClass;
    await services.edit(service, (now) => annotationsPatch(now, result.annotations), signal);
    await services.edit(service, (now) => (isRivals(now) ? undefined : statusPatch(now, [])), signal);
    await services.edit(service, (now) => this.#claim.removeFinalizer(now), signal);
    return { ...result, serves: "" };
  }

  /**
   * Waiting inside the call is cheapest, as coming back means reading the balancer again. But only half of
   * the workers may wait, so that slow balancers never hold up the rest.
   */
  async #call(call: (options: BalancerOptions) => Promise<BalancerResult>, signal: AbortSignal) {
    if (this.#waiting >= Math.floor(this.#context.serviceConcurrency / 2))
      return call({ wait: false, signal });
    this.#waiting += 1;
    try {
      return await call({ wait: true, signal });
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
