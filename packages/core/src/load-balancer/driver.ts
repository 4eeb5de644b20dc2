import type { Pending } from "../async/poll.ts";
import type { LoadBalancerStatus, MarkedResource } from "../contract/load-balancer.ts";
import type { Change, Notice, Skipped } from "../contract/plan.ts";
import type { Server } from "../instances/driver.ts";
import type { LabelSelector } from "../kubernetes/labels.ts";
import type { ServiceFacts, ServiceIdentity } from "../kubernetes/service.ts";
import type { BackendSource } from "./backends.ts";
import type { Claimant } from "./ownership.ts";

/** One write. A cloud extends this with the plain data that it needs to send it. */
export interface Step {
  readonly change: Change;
  /** The one Node that this concerns. If the cloud refuses it, that Node is skipped and the rest go on. */
  readonly node?: string | undefined;
  /** Reported by the call that applies this step, since a later survey would not see the cause any more. */
  readonly warning?: Notice | undefined;
}

/** What to do next, as one survey of the cloud shows it. */
export interface Stage<T extends Step = Step> {
  /** Applied in order, each after the one before has finished. */
  readonly steps: readonly T[];
  /** Changes that cannot be spelled out before `steps` are done. If set, even empty, there is another survey. */
  readonly later?: readonly Change[] | undefined;
  /** The cloud is at work. Nothing is applied before that ends, and then there is another survey. */
  readonly pending?: Pending | undefined;
  readonly skipped?: readonly Skipped[] | undefined;
  readonly warnings?: readonly Notice[] | undefined;
  /** The status and annotations that hold once `steps` are done. */
  readonly status?: LoadBalancerStatus | undefined;
  readonly annotations?: Readonly<Record<string, string | null>> | undefined;
}

/** One call's work on one Service. */
export interface BalancerJob<T extends Step = Step> {
  /** Reads the cloud and plans. Writes nothing. */
  survey(signal: AbortSignal | undefined): Promise<Stage<T>>;
  /** Sends one write, and never waits for the cloud to finish it. */
  apply(step: T, signal: AbortSignal | undefined): Promise<Pending | undefined>;
  /** Called when a real call has nothing left to do, and never by a plan. */
  onDone?(): void;
}

/** What `ensure`, `update` and `plan` ask of a driver. */
export interface EnsureRequest<S extends Server> extends Claimant {
  readonly service: ServiceFacts;
  readonly backends: BackendSource<S>;
  /**
   * Set for `update`: the balancer must exist, and nothing but its backends may change. The Service may be one that
   * `ensure` refuses, and lacks the fields that cannot be read. So refuse nothing, and go by what the balancer has.
   */
  readonly backendsOnly: boolean;
}

/** How a cloud finds, plans and writes its balancers. Waiting, locking and retrying are done for it. */
export interface BalancerDriver<S extends Server = Server> {
  get(claimant: Claimant, signal: AbortSignal | undefined): Promise<LoadBalancerStatus | undefined>;
  /** Throws at once if the Service asks for something invalid, unless the request is `backendsOnly`. */
  ensure(request: EnsureRequest<S>): BalancerJob;
  delete(claimant: Claimant): BalancerJob;
  /** The selector that `ensure` resolves the backends with. Throws only if that itself cannot be read. */
  nodeSelectorOf?(service: ServiceIdentity): LabelSelector | undefined;
  listMarked?(clusterID: string, signal: AbortSignal | undefined): Promise<MarkedResource[]>;
}
