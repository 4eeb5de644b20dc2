import { CloudError, isCloudError } from "@mooring/core";
import {
  defineKind,
  type EndpointSlice,
  readSlice,
  SERVICE_NAME_LABEL,
  type SliceNodes,
  type Stored,
} from "@mooring/core/internal";
import type { Source } from "../cluster/cache.ts";
import { type Identified, keyOf } from "../cluster/objects.ts";

/** What is kept of an EndpointSlice: the key of its Service, and the names of Nodes. */
export interface Slice extends Identified, SliceNodes {
  readonly service: string;
}

export const SLICES: Source<Slice> = {
  kind: defineKind({
    apiVersion: "discovery.k8s.io/v1",
    kind: "EndpointSlice",
    plural: "endpointslices",
    namespaced: true,
  }),
  selection: {
    namespace: undefined,
    labelSelector: `${SERVICE_NAME_LABEL},!service.kubernetes.io/headless`,
    fieldSelector: undefined,
  },
  trim: trimSlice,
};

function trimSlice(slice: Stored<EndpointSlice>): Slice {
  const { name, namespace, uid, resourceVersion, labels } = slice.metadata;
  const service = labels?.[SERVICE_NAME_LABEL];
  return {
    metadata: { name, namespace, uid, resourceVersion },
    service: service ? keyOf({ metadata: { namespace, name: service } }) : "",
    ...readSlice(slice),
  };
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
