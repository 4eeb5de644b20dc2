import type {
  BalancerInspection,
  LoadBalancerStatus,
  MarkedResource,
  UnmarkedResource,
} from "../contract/load-balancer.ts";
import type { Server } from "../instances/driver.ts";
import type { LabelSelector } from "../kubernetes/labels.ts";
import type { ServiceFacts, ServiceIdentity } from "../kubernetes/service.ts";
import type { Job, Stage as LoopStage, Step } from "../loop/job.ts";
import type { BackendSource } from "./backends.ts";
import type { Endpoints } from "./endpoints.ts";
import type { Claimant } from "./ownership.ts";

/** What to do next for a balancer, as one survey of the cloud shows it. */
export interface Stage<T extends Step = Step> extends LoopStage<T> {
  /** The status and annotations that hold once `steps` are done. */
  readonly status?: LoadBalancerStatus | undefined;
  readonly annotations?: Readonly<Record<string, string | null>> | undefined;
}

/** One call's work on one Service. */
export interface BalancerJob<T extends Step = Step> extends Job<Stage<T>> {}

/** What `ensure`, `update` and `plan` ask of a driver. */
export interface EnsureRequest<S extends Server> extends Claimant {
  readonly service: ServiceFacts;
  readonly backends: BackendSource<S>;
  /**
   * Where the Service's pods are, if the caller offers that. Ask in each survey that needs it and in no other, since
   * asking makes the controllers watch EndpointSlices.
   */
  readonly endpoints?: ((signal: AbortSignal | undefined) => Promise<Endpoints>) | undefined;
  /**
   * Set for `update`: the balancer must exist, and nothing but its backends may change. The Service may be one that
   * `ensure` refuses, and lacks the fields that cannot be read. So refuse nothing, and go by what the balancer has.
   */
  readonly backendsOnly: boolean;
  /** How long before the call a reading of the balancer may have begun. `SharedLists` goes by it. */
  readonly maxAgeMs?: number | undefined;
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
  listUnmarked?(clusterName: string, signal: AbortSignal | undefined): Promise<UnmarkedResource[]>;
  inspect?(claimant: Claimant, signal: AbortSignal | undefined): Promise<BalancerInspection>;
}
