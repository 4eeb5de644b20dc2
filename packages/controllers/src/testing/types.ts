import type { Clock } from "@mooring/core";
import type { Kind, KubeEvent, KubeObject, Node, Stored } from "@mooring/core/internal";
import type { NodeSpec } from "@mooring/core/testing";
import type { Cluster, WatchEvent } from "../cluster/cluster.ts";
import type { Filter, Key } from "../cluster/selectors.ts";
import type { ObjectPatch, PatchOrFunction } from "../custom/types.ts";

/** What `createFakeCluster` takes. */
export interface FakeClusterOptions {
  /** Default: the system's. */
  readonly clock?: Clock | undefined;
}

/** An object as you would give it to kubectl. It needs `apiVersion`, `kind` and a name. */
export interface Manifest {
  readonly apiVersion?: string | undefined;
  readonly kind?: string | undefined;
  readonly metadata?: object | undefined;
}

/** A server whose kubelet registers: an `Instance`, or what a fake cloud's `addServer` gives. */
export interface JoiningServer extends Pick<NodeSpec, "name" | "providerID" | "address" | "systemUUID"> {
  readonly addresses?: readonly { readonly type: string; readonly address: string }[] | undefined;
}

/** What the kubelet is started with. */
export interface JoinOptions
  extends Partial<Pick<NodeSpec, "name" | "labels" | "annotations" | "taints" | "podCIDRs" | "ready">> {
  /** With `false`, the Node has the `uninitialized` taint and no providerID, and waits for a cloud controller. */
  readonly initialized?: boolean | undefined;
}

/** One request of a controller. */
export interface ClusterRequest {
  readonly verb: "get" | "list" | "watch" | "create" | "update" | "patch" | "delete";
  /** Such as `nodes`. */
  readonly resource: string;
  readonly subresource?: "status" | "eviction";
  /** Such as `worker-1` or `default/web`. A list and a watch have none. */
  readonly key?: string;
}

/** A failure to stage. It applies to the requests that match all of its `verb`, `kind`, `resource`, `subresource` and `key`. */
export interface ClusterFault extends Partial<ClusterRequest> {
  readonly kind?: Kind;
  /** Default 500. */
  readonly status?: number;
  readonly message?: string;
  /** How many matching requests pass before the first one fails. Default 0. */
  readonly skip?: number;
  /** How many fail. Default 1; `Infinity` stages an outage until `clearFaults`. */
  readonly times?: number;
  /** `"after"` makes the change first, as when only the answer is lost. Default `"before"`. */
  readonly when?: "before" | "after";
}

/**
 * Kubernetes in memory. Pass it as `kubernetes`. Its methods act at once, meet no fault and are not logged.
 * They give copies, and throw the `CloudError` that the API server's refusal would be.
 */
export interface FakeCluster {
  create<T extends Manifest>(object: T): Stored<T>;
  get<T>(kind: Kind<T>, key: Key): Stored<T> | undefined;
  list<T>(kind: Kind<T>, filter?: Filter): Stored<T>[];
  /** A merge patch. Its `status` goes to that subresource. */
  patch<T>(kind: Kind<T>, key: Key, patch: NoInfer<PatchOrFunction<T, ObjectPatch<T>>>): Stored<T>;
  delete(kind: Kind, key: Key): void;

  /** Registers a Ready Node with the server's name, providerID and addresses. A Node that exists stays as it is. */
  join(server: JoiningServer, options?: JoinOptions): Stored<Node>;
  /** Sets a Node's `Ready` condition to `True` or `Unknown`, as of the clock's time. */
  setReady(name: string, ready: boolean): void;
  /** Renews a Node's Lease, as its kubelet does every ten seconds. */
  heartbeat(name: string): void;

  /** Every Event, oldest first. */
  readonly events: Stored<KubeEvent>[];
  /** Every request of every controller, oldest first. Empty it with `requests.length = 0`. */
  readonly requests: ClusterRequest[];
  /** Calls back at every stored change, to check what must always hold. */
  observe(observer: (change: WatchEvent<KubeObject>) => void): void;

  /** Makes coming requests fail. With no argument, the next one gets a 500. */
  failNext(fault?: ClusterFault): void;
  clearFaults(): void;
  /** Replace it to run around each request: it may wait, throw, or change an object before it calls `perform`. */
  intercept: (request: ClusterRequest, perform: () => unknown) => unknown;
  /** Replace it to hold watch events back by so many ms. Their order is kept, and `Infinity` drops one. */
  watchDelay: (change: WatchEvent<KubeObject>) => number;
  /** The open watches go silent for good, as behind a dead connection. */
  stallWatches(): void;
  /** The open watches end with a 410, and no earlier version can be resumed from. */
  expireWatches(): void;
  /** The `kubernetes` of a separate process. Once `killed` aborts, nothing of it reaches the cluster. */
  connect(options?: { readonly killed?: AbortSignal | undefined }): Cluster;
}
