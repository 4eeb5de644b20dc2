import type { Metadata, Node, Service } from "./objects.ts";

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
