export type { Clock } from "./async/clock.ts";
export {
  type CombinedProvider,
  combineProviders,
  connectProviders,
  type MemberOptions,
} from "./combined/combine.ts";
export type { CombinedServerSpec } from "./combined/servers.ts";
export type { ApiCall, ApiListCall, CloudApi } from "./contract/api.ts";
export type {
  Instance,
  InstanceDetails,
  InstanceState,
  Instances,
  Lookup,
  LookupOptions,
  MatchedBy,
  NodeAddress,
  ReadOptions,
  Zone,
  Zones,
} from "./contract/instances.ts";
export type { NodeLike, OwnerLike, ServiceLike } from "./contract/kubernetes.ts";
export type {
  BackendHealth,
  BalancerInspection,
  BalancerOptions,
  BalancerOwner,
  BalancerResult,
  LoadBalancer,
  LoadBalancerStatus,
  MarkedResource,
  UnmarkedResource,
} from "./contract/load-balancer.ts";
export type { MetadataOptions, ServerIdentity } from "./contract/metadata.ts";
export type {
  CallOptions,
  Change,
  ConfigNotice,
  Notice,
  Plan,
  Skipped,
  WaitOptions,
} from "./contract/plan.ts";
export type {
  CloudProvider,
  ConnectOptions,
  Environment,
  HttpOptions,
  Logger,
  ProviderOptions,
  RequestReport,
} from "./contract/provider.ts";
export type { Route, Routes, RoutesOptions, RoutesResult } from "./contract/routes.ts";
export type {
  DeleteServerOptions,
  MarkedServer,
  OwnedServer,
  PowerAction,
  ServerFilter,
  ServerResult,
  ServerSpec,
  Servers,
  ServerTarget,
  ServerType,
} from "./contract/servers.ts";
export {
  CloudError,
  type CloudErrorCode,
  type CloudErrorDetails,
  isCloudError,
} from "./errors/cloud-error.ts";
export {
  type InstanceMetadata,
  instanceExists,
  instanceMetadata,
  instanceShutdown,
} from "./instances/go-style.ts";
export { type BalancerSpec, balancerFor } from "./kubernetes/balancer-for.ts";
export type { MachineLike } from "./machines/machine.ts";
export type { MachineMatch } from "./machines/match-machine.ts";
export { matchMachine } from "./machines/match-machine.ts";
export {
  type CloudDefinition,
  type ConfigSources,
  createRegistry,
  type LoadedConfig,
  type Registry,
} from "./provider/registry.ts";
export type { ProviderIDReader, SafeParseResult } from "./provider-id/codec.ts";
export { type ParsedProviderID, parseProviderID } from "./provider-id/parse.ts";
