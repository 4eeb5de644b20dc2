import type { Resources } from "./objects.ts";

export type { KubeConfigLike } from "@mooring/core/internal";

type Resource = keyof Resources;

/** Names one object. An object's `metadata` fits. */
export interface ObjectName {
  readonly name: string;
  readonly namespace?: string | undefined;
}

/** A `BOOKMARK` carries nothing but a `resourceVersion`. */
export interface WatchEvent<T> {
  readonly type: "ADDED" | "MODIFIED" | "DELETED" | "BOOKMARK";
  readonly object: T;
}

/** One page of a list. */
interface Page<T> {
  readonly items: readonly T[];
  readonly metadata: { readonly resourceVersion: string; readonly continue?: string };
}

/**
 * All that the controllers ask of Kubernetes. Implement it to run them without an API server.
 * A failure is a `CloudError`: `not-found` for 404, `conflict` for 409, and `status: 410` for an expired version.
 */
export interface Cluster {
  get<R extends Resource>(resource: R, name: ObjectName, signal?: AbortSignal): Promise<Resources[R]>;
  /** In all namespaces. `from` is the `continue` of the page before. */
  list<R extends Resource>(resource: R, from?: string, signal?: AbortSignal): Promise<Page<Resources[R]>>;
  /** Ends by itself after `timeoutSeconds`. */
  watch<R extends Resource>(
    resource: R,
    since: { readonly resourceVersion: string; readonly timeoutSeconds: number },
    signal: AbortSignal,
  ): AsyncIterable<WatchEvent<Resources[R]>>;
  create<R extends Resource>(resource: R, object: Resources[R], signal?: AbortSignal): Promise<Resources[R]>;
  replace<R extends Resource>(resource: R, object: Resources[R], signal?: AbortSignal): Promise<Resources[R]>;
  /** A JSON merge patch. One with a `status` goes to that subresource, and its `resourceVersion` is a precondition. */
  patch<R extends Resource>(
    resource: R,
    name: ObjectName,
    patch: object,
    signal?: AbortSignal,
  ): Promise<Resources[R]>;
  /** Only if the object still has this UID and version. */
  delete(
    resource: Resource,
    target: ObjectName & { readonly uid?: string; readonly resourceVersion?: string },
    signal?: AbortSignal,
  ): Promise<void>;
}
