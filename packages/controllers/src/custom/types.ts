import type { Clock, Logger } from "@mooring/core";
import type { Kind, ObjectMeta, Stored } from "@mooring/core/internal";
import type { Kubernetes } from "../cluster/cluster.ts";
import type { MergePatch } from "../cluster/merge-patch.ts";
import type { Filter, Key } from "../cluster/selectors.ts";
import type { JobResult } from "../runtime/work-queue.ts";

/** The `metadata` that you give a new object. */
export interface NewMetadata
  extends Partial<
    Pick<ObjectMeta, "name" | "namespace" | "labels" | "annotations" | "finalizers" | "ownerReferences">
  > {
  /** A prefix, from which the API server makes a name. */
  readonly generateName?: string;
}

/** An object to create. Its kind is given beside it, and its status is written afterwards. */
export type NewObject<T> = Omit<T, "apiVersion" | "kind" | "metadata" | "status"> & {
  readonly apiVersion?: string;
  readonly kind?: string;
  readonly metadata: NewMetadata;
};

/** A merge patch of an object. */
export type ObjectPatch<T> = MergePatch<Omit<T, "metadata"> & { metadata: NewMetadata }>;

/** The `status` of a `T`. */
export type StatusOf<T> = "status" extends keyof T ? NonNullable<T["status"]> : never;

/** A patch, or a function that works it out from the object and is asked again if someone else writes first. */
export type PatchOrFunction<T, Patch> = Patch | ((current: Stored<T>) => Patch | undefined);

/** Reads the watched kinds from memory. The objects are shared, and frozen. */
export interface CacheReader {
  get<T>(kind: Kind<T>, key: Key): Stored<T> | undefined;
  list<T>(kind: Kind<T>, filter?: Filter): Stored<T>[];
}

/**
 * What `reconcile` and `finalize` work with. Every function may be taken out of it.
 * A name without a namespace is in that of the object under reconciliation.
 */
export interface ReconcileContext<Own> extends CacheReader {
  /** Aborts when the controller stops. Pass it to your own calls. */
  readonly signal: AbortSignal;
  readonly clock: Clock;
  readonly logger: Logger;
  /** The time on the controller's clock, in milliseconds. */
  now(): number;
  /** Asks the API server for an object of any kind, watched or not. */
  read<T>(kind: Kind<T>, key: Key): Promise<Stored<T> | undefined>;
  /** Asks the API server for objects of any kind, watched or not. */
  readAll<T>(kind: Kind<T>, filter?: Filter): Promise<Stored<T>[]>;
  /** With `owned`, Kubernetes deletes the new object along with the one under reconciliation. */
  create<T>(
    kind: Kind<T>,
    object: NoInfer<NewObject<T>>,
    options?: { readonly owned?: boolean },
  ): Promise<Stored<T>>;
  /** Patches the object under reconciliation. Gives the outcome, or `undefined` if it is gone. */
  patch(patch: PatchOrFunction<Own, ObjectPatch<Own>>): Promise<Stored<Own> | undefined>;
  /** Patches another object. Gives the outcome, or `undefined` if it is gone. */
  patch<T>(
    kind: Kind<T>,
    key: Key,
    patch: NoInfer<PatchOrFunction<T, ObjectPatch<T>>>,
  ): Promise<Stored<T> | undefined>;
  /** Patches the status of the object under reconciliation. */
  patchStatus(status: PatchOrFunction<Own, MergePatch<StatusOf<Own>>>): Promise<Stored<Own> | undefined>;
  /** Deletes an object, and never a later one of its name. One that is gone already is no error. */
  remove(kind: Kind, key: Key): Promise<void>;
  /** Evicts a Pod. Gives `false` if a disruption budget does not allow that yet. */
  evict(pod: Key): Promise<boolean>;
  /** Records an Event about the object under reconciliation, or about another. It is sent in the background. */
  event(type: "Normal" | "Warning", reason: string, message: string, about?: Stored<unknown>): void;
}

/** A further kind to keep in memory, whose changes can wake the controller's objects. */
export interface Watch<T> extends Filter {
  readonly kind: Kind<T>;
  /**
   * The objects to reconcile when this one comes, changes or goes. It is asked about the old and the new version.
   * Default: those in its `ownerReferences`.
   */
  keysOf?(object: NoInfer<Stored<T>>, cache: CacheReader): readonly (Key | undefined)[];
}

/** What `reconcile` and `finalize` may return. */
// biome-ignore lint/suspicious/noConfusingVoidType: a function without a return statement must fit.
export type ReconcileResult = JobResult | undefined | void;

/** What `createController` takes. `namespace` and the selectors limit the objects of the kind `for`. */
export interface ControllerDefinition<T, Watched extends readonly unknown[] = unknown[]> extends Filter {
  /** Names the controller in Events and logs. */
  readonly name: string;
  readonly kubernetes: Kubernetes;
  /** The kind to reconcile. */
  readonly for: Kind<T>;
  /** Those without a `namespace` of their own have the controller's. */
  readonly watches?: { readonly [Index in keyof Watched]: Watch<Watched[Index]> } | undefined;
  /** Such as `example.com/servers`. It is added before `reconcile` is first called, and removed after `finalize`. */
  readonly finalizer?: string | undefined;
  /** Brings the world in line with one object. If it throws, it is called again with back-off. */
  reconcile(
    object: NoInfer<Stored<T>>,
    context: NoInfer<ReconcileContext<T>>,
  ): ReconcileResult | Promise<ReconcileResult>;
  /** Cleans up after an object that is being deleted. The finalizer stays if it throws or returns `requeueAfterMs`. */
  finalize?(
    object: NoInfer<Stored<T>>,
    context: NoInfer<ReconcileContext<T>>,
  ): ReconcileResult | Promise<ReconcileResult>;
  /** Objects worked on at once. Default 1. */
  readonly concurrency?: number | undefined;
  /** The longest that an object goes without being reconciled. Default: no limit. */
  readonly resyncMs?: number | undefined;
  /** Default: warnings go to the console. */
  readonly logger?: Logger | undefined;
  readonly clock?: Clock | undefined;
}

/** How a controller is doing, for probes and metrics. */
export interface ControllerStatus {
  /** The first full lists are in, and work has begun. */
  readonly synced: boolean;
  /** How many objects are due and not yet started. */
  readonly queued: number;
}

/** A controller of one kind. */
export interface Controller {
  /**
   * Works until the signal aborts, and resolves when all work has stopped. It rejects if a kind cannot be watched from
   * the start for a reason that will not pass, such as a missing CRD or permission. Other failures are retried.
   */
  run(signal: AbortSignal): Promise<void>;
  status(): ControllerStatus;
}
