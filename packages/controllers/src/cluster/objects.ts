import type { NodeLike, ServiceLike } from "@mooring/core";

/** The fields of `metadata` that the controllers read. */
interface Metadata {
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

/** A merge patch of a Node or a Service, with every field that a controller writes. The dry run shows each of them. */
export interface Patch {
  readonly metadata?: Pick<Metadata, "labels" | "finalizers"> & {
    readonly annotations?: Readonly<Record<string, string | null>>;
  };
  readonly spec?: Pick<Node["spec"], "providerID" | "taints">;
  readonly status?: Pick<Node["status"], "addresses" | "conditions"> & {
    readonly loadBalancer?: { readonly ingress?: readonly Ingress[] | null };
  };
}

/** Gives the patch that an object needs as it is now, if any. It is asked again when someone else wrote first. */
export type Write<T> = (current: T) => Patch | undefined;

export const keyOf = ({ metadata: { namespace, name } }: KubeObject) =>
  namespace ? `${namespace}/${name}` : name;

export const uidOf = (object: KubeObject) => object.metadata.uid ?? keyOf(object);

/** It repeats the whole object. */
const LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration";

/** Most of a Node's bytes are images and managed fields. Lists that get patched are kept whole. */
export function trimNode({ metadata, spec, status }: Node): Node {
  return {
    metadata: trimMetadata(metadata),
    spec: {
      providerID: spec?.providerID,
      podCIDR: spec?.podCIDR,
      podCIDRs: spec?.podCIDRs,
      taints: spec?.taints,
      unschedulable: spec?.unschedulable,
    },
    status: {
      addresses: status?.addresses,
      conditions: status?.conditions,
      nodeInfo: { systemUUID: status?.nodeInfo?.systemUUID },
    },
  };
}

export function trimService({ metadata, spec, status }: Service): Service {
  if (spec?.type !== "LoadBalancer") {
    return { metadata: trimMetadata(metadata), spec: { type: spec?.type }, status: status ?? {} };
  }
  const { selector: _selector, ...rest } = spec;
  return { metadata: trimMetadata(metadata), spec: rest, status: { loadBalancer: status?.loadBalancer } };
}

function trimMetadata(metadata: Metadata): Metadata {
  const { name, namespace, uid, resourceVersion, creationTimestamp, deletionTimestamp } = metadata;
  const { [LAST_APPLIED]: _lastApplied, ...annotations } = metadata.annotations ?? {};
  const { labels, finalizers } = metadata;
  // Spelled out, because V8 reads the fields of an object that was made by spreading several times slower.
  return {
    name,
    namespace,
    uid,
    resourceVersion,
    creationTimestamp,
    deletionTimestamp,
    labels,
    annotations,
    finalizers,
  };
}
