import type { NodeLike, ServiceLike } from "@mooring/core";

/** The fields of `metadata` that the controllers read. */
export interface Metadata {
  readonly name: string;
  readonly namespace?: string;
  readonly uid?: string;
  readonly resourceVersion?: string;
  readonly creationTimestamp?: string;
  readonly deletionTimestamp?: string;
  readonly labels?: Readonly<Record<string, string>>;
  readonly annotations?: Readonly<Record<string, string>>;
  readonly finalizers?: readonly string[];
}

export interface KubeObject {
  readonly metadata: Metadata;
}

export interface Taint {
  readonly key: string;
  readonly effect: string;
}

export interface Condition {
  readonly type: string;
  readonly status: string;
  readonly reason?: string;
  readonly message?: string;
  readonly lastHeartbeatTime?: string;
  readonly lastTransitionTime?: string;
}

export interface Address {
  readonly type: string;
  readonly address: string;
}

export interface Node extends KubeObject {
  readonly spec: Omit<NonNullable<NodeLike["spec"]>, "taints"> & {
    readonly taints?: readonly Taint[];
    readonly unschedulable?: boolean | undefined;
  };
  readonly status: {
    readonly addresses?: readonly Address[];
    readonly conditions?: readonly Condition[];
    readonly nodeInfo?: { readonly systemUUID?: string };
  };
}

export interface Ingress {
  readonly ip?: string;
  readonly hostname?: string;
  readonly ipMode?: string;
}

export interface Service extends KubeObject {
  readonly spec: NonNullable<ServiceLike["spec"]> & { readonly loadBalancerClass?: string };
  readonly status: { readonly loadBalancer?: { readonly ingress?: readonly Ingress[] } };
}

export interface Lease extends KubeObject {
  readonly spec?: {
    readonly holderIdentity?: string;
    readonly leaseDurationSeconds?: number;
    readonly acquireTime?: string;
    readonly renewTime?: string;
    readonly leaseTransitions?: number;
  };
}

/** Every resource that is read or written, as JSON from the API server. */
export interface Resources {
  nodes: Node;
  services: Service;
  leases: Lease;
  events: KubeObject;
  namespaces: KubeObject;
}

export const keyOf = ({ metadata: { namespace, name } }: KubeObject) =>
  namespace ? `${namespace}/${name}` : name;

export const uidOf = (object: KubeObject) => object.metadata.uid ?? keyOf(object);
