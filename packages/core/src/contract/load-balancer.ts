import type { LabelSelector } from "../kubernetes/labels.ts";
import type { NodeLike, ServiceLike } from "./kubernetes.ts";
import type { CallOptions, NodeListOptions, Notice, Plan, WaitOptions } from "./plan.ts";

/** A Service's `status.loadBalancer`. */
export interface LoadBalancerStatus {
  ingress: { ip?: string; hostname?: string; ipMode?: "VIP" | "Proxy" }[];
}

/** The last argument of the balancer calls. */
export interface BalancerOptions extends NodeListOptions, WaitOptions {
  /** The balancer is running out of live backends, so the call may spend requests that are otherwise left to others. */
  readonly urgent?: boolean | undefined;
  /**
   * How long ago the need for this call arose. Any list of the project that began since then may serve it, so calls
   * that queue behind each other share lists. Default 0: the balancer is read after the call was made.
   */
  readonly maxAgeMs?: number | undefined;
  /** Lets a list without any eligible Node remove every backend. Default `false`. */
  readonly allowEmpty?: boolean | undefined;
  /**
   * Gives the names of the Nodes on which the Service has a ready pod. A provider calls it only under
   * `externalTrafficPolicy: Local`, for a port on which its cloud cannot find them by probing. If it was called, call
   * `update` whenever its answer changes. A `CloudError` that it throws becomes a warning.
   */
  readonly endpointNodes?:
    | ((options: CallOptions) => readonly string[] | Promise<readonly string[]>)
    | undefined;
}

/**
 * What a balancer call did, and what to write back to the Service. The warning `target-limit` says that some Nodes got
 * no place. Ready ones come first then, so call `update` also when a Node's readiness changes.
 */
export interface BalancerResult extends Plan {
  /** Only ever `false` if the call was told not to wait. */
  done: boolean;
  /** When to call again, if not `done`. */
  retryAfterMs?: number;
  status?: LoadBalancerStatus;
  /** To write on the Service as a merge patch: `null` removes one. */
  annotations: Record<string, string | null>;
}

/** The object that a balancer was made for. What its mark was too short to hold is left out. */
export interface BalancerOwner {
  /** The API group, which is `""` for a Service. */
  group?: string;
  kind: string;
  namespace?: string;
  name?: string;
  uid: string;
}

/** Something in the cloud that carries this cluster's mark. */
export interface MarkedResource {
  /** Its kind, such as `load-balancer` or `floating-ip`. */
  resource: string;
  id: string;
  name: string;
  /** Whom it is marked for, each with its kind. `createProvider` fills this in where a driver does not. */
  owners?: BalancerOwner[];
  /** The owners' UIDs. A shared balancer has several. Not every owner is a Service, so check `owners`. */
  serviceUIDs: string[];
  /** Their `namespace/name`, after `Kind/` unless it is a Service, as far as the marks say. A restore keeps these. */
  serviceKeys?: string[];
  /** The public or published addresses that would be lost with it. */
  addresses?: string[];
  /** In a combination of providers: the name of the member that has it. */
  provider?: string;
  /** The words of a command that deletes it with the cloud's own tool. */
  deleteCommand: string[];
}

/** Something that a Go controller or the cloud itself made for a balancer, and that has no mark of ours. */
export interface UnmarkedResource extends Omit<MarkedResource, "owners"> {
  /** `cloud` made it for a balancer that is gone, so it names no Service. A UID from `go` may be cut short. */
  madeBy: "go" | "cloud";
  /** The existing servers that it serves. Go's marks do not tell clusters apart, but these do. */
  serverIDs: string[];
}

/** One backend of one port, as the cloud sees it. */
export interface BackendHealth {
  /** Its Node's name, its address or its server's ID, whichever the cloud has. */
  name: string;
  nodePort: number;
  /** `unknown` if it is not probed, or not yet. One that is switched off is `unhealthy`. */
  health: "healthy" | "unhealthy" | "unknown";
}

/** What a Service's balancer does at present, whatever a plan would make of it. */
export interface BalancerInspection {
  /** The ports on which it listens. Absent if the Service has no balancer. */
  ports?: { port: number; protocol: "TCP" | "UDP" | "SCTP"; backends: BackendHealth[] }[];
  /** The cloud is at work on it. */
  busy: boolean;
  /** `name-not-found` for each annotation that names something which the cloud lacks, `balancer-disabled` and `balancer-stuck`. */
  warnings: Notice[];
}

/** A cloud's balancers, one for each Service, or for each object that is given to `balancerFor`. */
export interface LoadBalancer {
  /** The status of the Service's balancer, or `undefined` if it has none. */
  get(service: ServiceLike, options?: CallOptions): Promise<LoadBalancerStatus | undefined>;
  /** What `ensure` would change. Writes nothing. */
  plan(service: ServiceLike, nodes: readonly NodeLike[], options?: BalancerOptions): Promise<Plan>;
  /** Creates the balancer, or brings it in line with the Service and the Nodes. */
  ensure(
    service: ServiceLike,
    nodes: readonly NodeLike[],
    options?: BalancerOptions,
  ): Promise<BalancerResult>;
  /** Changes only the backends of an existing balancer. It also works while `ensure` refuses the Service. */
  update(
    service: ServiceLike,
    nodes: readonly NodeLike[],
    options?: BalancerOptions,
  ): Promise<BalancerResult>;
  /** What `delete` would change. Writes nothing. Every provider that `createProvider` builds has it. */
  planDelete?(service: ServiceLike, options?: CallOptions): Promise<Plan>;
  /** Removes everything that carries the Service's mark, also when the balancer is already gone. */
  delete(service: ServiceLike, options?: BalancerOptions): Promise<BalancerResult>;
  /**
   * The labels by which the Service picks its backends, or `undefined` if it takes every Node. Asks nothing of
   * the cloud, and throws if the selector cannot be read. Without this method, any label may matter.
   */
  nodeSelectorOf?(service: ServiceLike): LabelSelector | undefined;
  /** Everything marked with this provider's `clusterID`, to find leaks. Absent if the cloud cannot list it. */
  listMarked?(options?: CallOptions): Promise<MarkedResource[]>;
  /** What a Go controller may have made for this cluster, and what the cloud has left of deleted balancers. */
  listUnmarked?(options?: CallOptions): Promise<UnmarkedResource[]>;
  /** Reads what `plan` has no need of, such as the backends' health. Writes nothing. */
  inspect?(service: ServiceLike, options?: CallOptions): Promise<BalancerInspection>;
}
