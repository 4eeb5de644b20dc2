import { isDeepStrictEqual } from "node:util";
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
export function trimNode({ metadata, spec, status }: Stored<api.Node>, earlier?: Node): Node {
  const { providerID, podCIDR, podCIDRs, taints, unschedulable } = spec ?? {};
  const { addresses, conditions, nodeInfo } = status ?? {};
  return {
    metadata: sharing(earlier?.metadata, trimMetadata(metadata)),
    spec: sharing(earlier?.spec, { providerID, podCIDR, podCIDRs, taints, unschedulable }),
    status: sharing(earlier?.status, {
      addresses,
      conditions,
      nodeInfo: { systemUUID: nodeInfo?.systemUUID },
    }),
  };
}

/** Takes over the fields that have not changed, so that each heartbeat of a Node does not leave a whole copy behind. */
function sharing<T extends object>(earlier: T | undefined, fresh: T): T {
  if (!earlier) return fresh;
  let isSame = true;
  for (const key in fresh) {
    if (isDeepStrictEqual(earlier[key], fresh[key])) fresh[key] = earlier[key];
    else isSame = false;
  }
  return isSame ? earlier : fresh;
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
