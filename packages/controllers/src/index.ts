export { clusterIDOf } from "./cluster/api-server.ts";
export type { Cluster, KubeConfigLike } from "./cluster/cluster.ts";
export { type AccessReviews, createAccessReviews, type UserInfo } from "./cluster/reviews.ts";
export { type Controllers, type ControllersStatus, createControllers } from "./controllers.ts";
export { type Edit, type ObjectPlan, planControllers } from "./dry-run.ts";
export { type ElectionOptions, runAsLeader } from "./election/election.ts";
export { type JobResult, WorkQueue, type WorkQueueOptions } from "./runtime/work-queue.ts";
export type { ControllerName, ControllerOptions, JobReport } from "./settings.ts";
