export { createFakeCluster } from "./cluster.ts";
export type {
  ClusterFault,
  ClusterRequest,
  FakeCluster,
  FakeClusterOptions,
  JoiningServer,
  JoinOptions,
  Manifest,
} from "./types.ts";
