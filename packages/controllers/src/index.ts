export {
  type Condition,
  type ConfigMap,
  defineKind,
  type Kind,
  type KindDefinition,
  type KubeConfigLike,
  type KubeEvent,
  type KubeObject,
  kinds,
  type Lease,
  type Node,
  type ObjectMeta,
  type ObjectName,
  type OwnerReference,
  type Page,
  type Pod,
  type PodDisruptionBudget,
  type Secret,
  type Service,
  type Stored,
  type Taint,
} from "@mooring/core/internal";
export { clusterIDOf } from "./cluster/client.ts";
export type { Cluster, Kubernetes, Scope, WatchEvent } from "./cluster/cluster.ts";
export { type KubeConfigOptions, loadKubeConfig } from "./cluster/kubeconfig/load.ts";
export type { MergePatch } from "./cluster/merge-patch.ts";
export { type AccessReviews, createAccessReviews, type UserInfo } from "./cluster/reviews.ts";
export type { Filter, Key, Selector } from "./cluster/selectors.ts";
export { type Controllers, type ControllersStatus, createControllers } from "./controllers.ts";
export { createController } from "./custom/controller.ts";
export type {
  CacheReader,
  Controller,
  ControllerDefinition,
  ControllerStatus,
  NewMetadata,
  NewObject,
  ObjectPatch,
  PatchOrFunction,
  ReconcileContext,
  ReconcileResult,
  StatusOf,
  Watch,
} from "./custom/types.ts";
export { type Edit, type ObjectPlan, planControllers } from "./dry-run.ts";
export { type ElectionOptions, runAsLeader } from "./election/election.ts";
export { type AddOptions, type JobResult, WorkQueue, type WorkQueueOptions } from "./runtime/work-queue.ts";
export type { ControllerName, ControllerOptions, JobReport } from "./settings.ts";
