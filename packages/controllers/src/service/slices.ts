import { CloudError, isCloudError } from "@mooring/core";
import { defineKind, type Stored } from "@mooring/core/internal";
import type { Source } from "../cluster/cache.ts";
import { type Identified, keyOf } from "../cluster/objects.ts";

interface EndpointSlice {
  readonly endpoints?:
    | readonly {
        readonly nodeName?: string;
        readonly conditions?: {
          readonly ready?: boolean;
          readonly serving?: boolean;
          readonly terminating?: boolean;
        };
      }[]
    | null;
}

/** What is kept of an EndpointSlice: the key of its Service, and the names of Nodes. */
export interface Slice extends Identified {
  readonly service: string;
  readonly ready: readonly string[];
  readonly terminating: readonly string[];
}

const SERVICE_NAME = "kubernetes.io/service-name";

export const SLICES: Source<Slice> = {
  kind: defineKind({
    apiVersion: "discovery.k8s.io/v1",
    kind: "EndpointSlice",
    plural: "endpointslices",
    namespaced: true,
  }),
  selection: {
    namespace: undefined,
    labelSelector: `${SERVICE_NAME},!service.kubernetes.io/headless`,
    fieldSelector: undefined,
  },
  trim: trimSlice,
};

/** The conditions have kube-proxy's defaults. */
function trimSlice({ metadata, endpoints }: Stored<EndpointSlice>): Slice {
  const { name, namespace, uid, resourceVersion, labels } = metadata;
  const [ready, terminating] = [new Set<string>(), new Set<string>()];
  for (const { nodeName, conditions } of endpoints ?? []) {
    if (!nodeName) continue;
    if (conditions?.ready ?? true) ready.add(nodeName);
    else if ((conditions?.serving ?? true) && conditions?.terminating) terminating.add(nodeName);
  }
  return {
    metadata: { name, namespace, uid, resourceVersion },
    service: labels?.[SERVICE_NAME] ? keyOf({ metadata: { namespace, name: labels[SERVICE_NAME] } }) : "",
    ready: [...ready],
    terminating: [...terminating],
  };
}

/** The Nodes with a ready pod or, if there is none, those with a pod that still serves while it ends. */
export function nodesOf(slices: readonly Slice[]): string[] {
  const ready = slices.flatMap((slice) => slice.ready);
  return [...new Set(ready.length > 0 ? ready : slices.flatMap((slice) => slice.terminating))].sort();
}

const GRANT =
  'Grant list and watch on endpointslices in the API group "discovery.k8s.io", as deploy/rbac.yaml does. A Cluster of your own must serve them.';

export function unreadable(failure: unknown): CloudError {
  if (isCloudError(failure) && failure.retryable) return failure;
  const message = failure instanceof Error ? failure.message : String(failure);
  const code = isCloudError(failure, "forbidden") ? "forbidden" : "unsupported";
  return new CloudError(message, { code, hint: GRANT, cause: failure });
}

/** An API server has at least the slice of its own Service, so a `Cluster` that shows none does not know the kind. */
export const noSlices = () => unreadable("The cluster shows no EndpointSlice at all.");
