import type * as api from "@mooring/core/internal";
import type { Condition, ObjectMeta, Stored, Taint } from "@mooring/core/internal";

/** An object of any kind, whole or in part. */
export interface Identified {
  readonly metadata: Partial<ObjectMeta> & { readonly name: string };
}

/** What our own controllers keep of a Node. */
export interface Node extends Identified {
  readonly spec: api.Node["spec"];
  readonly status: Pick<api.Node["status"], "addresses" | "conditions"> & {
    readonly nodeInfo?: { readonly systemUUID?: string };
  };
}

export interface Service extends Identified, api.Service {}

export type Address = NonNullable<Node["status"]["addresses"]>[number];
export type Ingress = NonNullable<NonNullable<Service["status"]["loadBalancer"]>["ingress"]>[number];
export type { Condition, Taint };

/** A merge patch of a Node or a Service, with every field that a controller writes. The dry run shows each of them. */
export interface Patch {
  readonly metadata?: Pick<ObjectMeta, "labels"> & {
    readonly finalizers?: readonly string[];
    readonly annotations?: Readonly<Record<string, string | null>>;
  };
  readonly spec?: Pick<Node["spec"], "providerID" | "taints">;
  readonly status?: Pick<Node["status"], "addresses" | "conditions"> & {
    readonly loadBalancer?: { readonly ingress?: readonly Ingress[] | null };
  };
}

/** Gives the patch that an object needs as it is now, if any. It is asked again when someone else wrote first. */
export type Write<T> = (current: T) => Patch | undefined;

export const keyOf = ({ metadata: { namespace, name } }: Identified) =>
  namespace ? `${namespace}/${name}` : name;

export const uidOf = (object: Identified) => object.metadata.uid ?? keyOf(object);

/** Versions of one kind are decimal numbers of any length. */
export function isNewer({ metadata: a }: Identified, { metadata: b }: Identified): boolean {
  const [ours = "", theirs = ""] = [a.resourceVersion, b.resourceVersion];
  return ours.length === theirs.length ? ours > theirs : ours.length > theirs.length;
}

/** It repeats the whole object. */
const LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration";

/** Most of a Node's bytes are images and managed fields. Lists that get patched are kept whole. */
export function trimNode({ metadata, spec, status }: Stored<api.Node>): Node {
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

export function trimService({ metadata, spec, status }: Stored<api.Service>): Service {
  if (spec?.type !== "LoadBalancer") {
    return { metadata: trimMetadata(metadata), spec: { type: spec?.type }, status: status ?? {} };
  }
  const { selector: _selector, ...rest } = spec;
  return { metadata: trimMetadata(metadata), spec: rest, status: { loadBalancer: status?.loadBalancer } };
}

function trimMetadata(metadata: ObjectMeta): Identified["metadata"] {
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
