import type { KindDefinition, KubeConfigLike, ObjectName, Page, Selection } from "@mooring/core/internal";
import type { Identified } from "./objects.ts";

/** What every `kubernetes` option takes: a loaded `KubeConfig`, a fake cluster, or a `Cluster` of your own. */
export type Kubernetes = KubeConfigLike | Cluster | { connect(): Cluster };

/** A `BOOKMARK` carries nothing but a `resourceVersion`. */
export interface WatchEvent<T> {
  readonly type: "ADDED" | "MODIFIED" | "DELETED" | "BOOKMARK";
  readonly object: T;
}

/** The kind that a call is about and, for a list or a watch, which of its objects. */
export interface Scope extends Selection {
  readonly kind: KindDefinition;
}

type Signal = AbortSignal | undefined;

/**
 * All that controllers ask of Kubernetes. Implement it to run them without an API server.
 * `resource` is the name that RBAC uses, such as `nodes` or `pods/eviction`.
 * A failure is a `CloudError`: `not-found` for 404, `conflict` for 409, and `status: 410` for an expired version.
 */
export interface Cluster {
  get(resource: string, name: ObjectName, signal: Signal, scope: Scope): Promise<Identified>;
  /** `from` is the `continue` of the page before. */
  list(resource: string, from: string | undefined, signal: Signal, scope: Scope): Promise<Page<Identified>>;
  /** Ends by itself after `timeoutSeconds`. */
  watch(
    resource: string,
    since: { readonly resourceVersion: string; readonly timeoutSeconds: number },
    signal: AbortSignal,
    scope: Scope,
  ): AsyncIterable<WatchEvent<Identified>>;
  create(resource: string, object: Identified, signal: Signal, scope: Scope): Promise<Identified>;
  replace(resource: string, object: Identified, signal: Signal, scope: Scope): Promise<Identified>;
  /** A JSON merge patch. One with a `status` goes to that subresource, and its `resourceVersion` is a precondition. */
  patch(resource: string, name: ObjectName, patch: object, signal: Signal, scope: Scope): Promise<Identified>;
  /** Only if the object still has this UID and version. */
  delete(resource: string, target: DeleteTarget, signal: Signal, scope: Scope): Promise<void>;
}

export interface DeleteTarget extends ObjectName {
  readonly uid?: string | undefined;
  readonly resourceVersion?: string | undefined;
}
