// What a further cloud is built with. See docs/adding-a-cloud.md.
export { type Backoff, doublingDelayMs, type Pending } from "../async/poll.ts";
export { type ValueType, valueTypes } from "../config/value-types.ts";
export { unlessNotFound } from "../errors/cloud-error.ts";
export { ApiClient, type ApiDialect, type ApiRequest, type Credentials } from "../http/client.ts";
export { readAllPages } from "../http/pages.ts";
export type { ApiFault } from "../http/reply-failure.ts";
export { type Query, urlPath } from "../http/url.ts";
export type { Doubt, InstanceDriver, Inventory, PowerState, Server } from "../instances/driver.ts";
export { toLabelValue } from "../kubernetes/labels.ts";
export type { NodeFacts } from "../kubernetes/node.ts";
export type { LabelSelector } from "../kubernetes/selector.ts";
export {
  invalidService,
  type ServiceFacts,
  type ServiceIdentity,
  type ServicePort,
  unsupportedService,
} from "../kubernetes/service.ts";
export {
  type AnnotationRow,
  type AnnotationTable,
  type AnnotationValues,
  checkService,
  readAnnotations,
} from "../load-balancer/annotations.ts";
export type { Backend, BackendSource, Backends, KeptNode } from "../load-balancer/backends.ts";
export { backendIDs, likePresent } from "../load-balancer/backends.ts";
export type { BalancerDriver, BalancerJob, EnsureRequest, Stage, Step } from "../load-balancer/driver.ts";
export { type Difference, type Holds, judgeHolds } from "../load-balancer/holds.ts";
export {
  type Claimant,
  describeBalancer,
  isNamesake,
  isOwned,
  judgeOwnership,
  type Mark,
  markOf,
  mayTake,
  namesakeBalancer,
  noBalancerToUpdate,
  notOwned,
  type Ownership,
  type OwnershipEvidence,
  type Preference,
  rankCandidates,
} from "../load-balancer/ownership.ts";
export { combinePlans, type PartialPlan, postpone, withTwinRemoval } from "../load-balancer/partial-plan.ts";
export type { IPFamily, IPRange } from "../net/ip.ts";
export { type Connection, connectProvider } from "../provider/connect.ts";
export { type CloudDriver, createProvider } from "../provider/create-provider.ts";
export { createProviderIDReader } from "../provider-id/codec.ts";
export { invalidProviderID } from "../provider-id/parse.ts";
export type {
  MarkStore,
  RouteDriver,
  RouteEntry,
  RouteTable,
  SourceFilter,
  StoredMarks,
} from "../routes/driver.ts";
