import type { ServiceLike } from "../../contract/kubernetes.ts";

// Objects are the API server's JSON, so times are RFC 3339 strings. Only the fields in common use are spelled out.

type Strings = Readonly<Record<string, string>>;

/** The `metadata` of any object. */
export interface ObjectMeta {
  readonly name: string;
  readonly namespace?: string;
  readonly uid: string;
  readonly resourceVersion: string;
  readonly generation?: number;
  readonly creationTimestamp: string;
  readonly deletionTimestamp?: string;
  readonly deletionGracePeriodSeconds?: number;
  readonly labels?: Strings;
  readonly annotations?: Strings;
  readonly finalizers?: string[];
  readonly ownerReferences?: OwnerReference[];
}

/** Names the object that another depends on. */
export interface OwnerReference {
  readonly apiVersion: string;
  readonly kind: string;
  readonly name: string;
  readonly uid: string;
  readonly controller?: boolean;
}

/** What the API server gives every object that it stores. */
export interface KubeObject {
  readonly apiVersion: string;
  readonly kind: string;
  readonly metadata: ObjectMeta;
}

/** An object of your type `T` as it is read from the cluster, where its name and UID are always set. */
export type Stored<T> = T & KubeObject;

/** An entry of `status.conditions`. */
export interface Condition {
  readonly type: string;
  readonly status: string;
  readonly reason?: string;
  readonly message?: string;
  readonly observedGeneration?: number;
  readonly lastHeartbeatTime?: string;
  readonly lastTransitionTime?: string;
}

/** An entry of a Node's `spec.taints`. */
export interface Taint {
  readonly key: string;
  readonly effect: string;
  readonly value?: string;
}

/** An object of `kinds.Node`. */
export interface Node {
  readonly spec: {
    readonly providerID?: string;
    readonly podCIDR?: string;
    readonly podCIDRs?: readonly string[];
    readonly taints?: readonly Taint[];
    readonly unschedulable?: boolean;
  };
  readonly status: {
    readonly addresses?: readonly { readonly type: string; readonly address: string }[];
    readonly conditions?: readonly Condition[];
    readonly capacity?: Strings;
    readonly allocatable?: Strings;
    readonly nodeInfo?: {
      readonly systemUUID?: string;
      readonly bootID?: string;
      readonly kubeletVersion?: string;
      readonly architecture?: string;
    };
  };
}

/** An object of `kinds.Service`. */
export interface Service {
  readonly spec: NonNullable<ServiceLike["spec"]> & { readonly loadBalancerClass?: string };
  readonly status: {
    readonly loadBalancer?: {
      readonly ingress?: readonly {
        readonly ip?: string;
        readonly hostname?: string;
        readonly ipMode?: string;
      }[];
    };
  };
}

/** An object of `kinds.Pod`. */
export interface Pod {
  readonly spec: {
    readonly nodeName?: string;
    readonly containers: readonly { readonly name: string; readonly image?: string }[];
    readonly terminationGracePeriodSeconds?: number;
  };
  readonly status: {
    readonly phase?: string;
    readonly podIP?: string;
    readonly conditions?: readonly Condition[];
  };
}

/** An object of `kinds.PodDisruptionBudget`. */
export interface PodDisruptionBudget {
  readonly spec: {
    readonly minAvailable?: number | string;
    readonly maxUnavailable?: number | string;
    readonly selector?: {
      readonly matchLabels?: Strings;
      readonly matchExpressions?: readonly {
        readonly key: string;
        readonly operator: string;
        readonly values?: readonly string[];
      }[];
    };
  };
  readonly status?: { readonly observedGeneration?: number; readonly disruptionsAllowed?: number };
}

/** An object of `kinds.Lease`. */
export interface Lease {
  readonly spec?: {
    readonly holderIdentity?: string;
    readonly leaseDurationSeconds?: number;
    readonly acquireTime?: string;
    readonly renewTime?: string;
    readonly leaseTransitions?: number;
  };
}

/** An object of `kinds.Event`. */
export interface KubeEvent {
  readonly type: string;
  readonly reason: string;
  readonly message: string;
  /** How many repeats it stands for. */
  readonly count: number;
  readonly involvedObject: {
    readonly apiVersion: string;
    readonly kind: string;
    readonly namespace?: string | undefined;
    readonly name: string;
    readonly uid?: string | undefined;
  };
  readonly source?: { readonly component?: string };
  readonly reportingComponent?: string;
  readonly firstTimestamp?: string;
  readonly lastTimestamp?: string;
}

/** An object of `kinds.ConfigMap`. */
export interface ConfigMap {
  readonly data?: Strings;
}

/** An object of `kinds.Secret`. */
export interface Secret {
  readonly type?: string;
  /** In base64. */
  readonly data?: Strings;
  /** Plain text, for writing only. */
  readonly stringData?: Strings;
}
