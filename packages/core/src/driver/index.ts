// What a cloud is built with, ours included. docs/driver.md describes these groups in the same order.

// The provider

export { type CloudSetup, connectProvider } from "../provider/connect.ts";
export { type CloudDriver, createProvider } from "../provider/create-provider.ts";

// Instances

export type { Doubt, InstanceDriver, Inventory, PowerState, Server } from "../instances/driver.ts";
export { toLabelValue } from "../kubernetes/labels.ts";
export type { NodeFacts } from "../kubernetes/node.ts";
export { createProviderIDReader } from "../provider-id/codec.ts";
export { invalidProviderID } from "../provider-id/parse.ts";

// Servers

export { Catalog } from "../servers/catalog.ts";
export type {
  Accepted,
  DesiredServer,
  Leftover,
  Leftovers,
  ServerDriver,
  ServerFacts,
  ServerPhase,
  ServerRules,
} from "../servers/driver.ts";
export { checkHostname, checkKubernetesLabel } from "../servers/rules.ts";

// Routes

export type {
  MarkStore,
  PodRoute,
  RouteDriver,
  RouteEntry,
  RouteTable,
  SourceFilter,
  StoredMarks,
} from "../routes/driver.ts";

// Services and their annotations

export type { LabelSelector } from "../kubernetes/labels.ts";
export {
  invalidService,
  readService,
  readServiceIdentity,
  type ServiceFacts,
  type ServiceIdentity,
  type ServicePort,
  unsupportedService,
} from "../kubernetes/service.ts";
export {
  type AnnotationKey,
  type AnnotationTable,
  type AnnotationValues,
  annotationKey,
  checkService,
  ignoredSetting,
  needsNewBalancer,
  readAnnotations,
} from "../load-balancer/annotations.ts";

// Balancers

export { isRefusal, skippedBy } from "../errors/cloud-error.ts";
export type { Backend, BackendSource, Backends, KeptNode } from "../load-balancer/backends.ts";
export { backendIDs, likeObserved } from "../load-balancer/backends.ts";
export type { BalancerDriver, BalancerJob, EnsureRequest, Stage } from "../load-balancer/driver.ts";
export type { Endpoints } from "../load-balancer/endpoints.ts";
export { type Difference, type Holds, judgeHolds } from "../load-balancer/holds.ts";
export { describeMark, type Mark, markedFor } from "../load-balancer/owners.ts";
export {
  type Claimant,
  describeBalancer,
  isNamesake,
  isOwned,
  judgeOwnership,
  markOf,
  mayTake,
  namesakeBalancer,
  noBalancerToUpdate,
  notOwned,
  type Ownership,
  type OwnershipEvidence,
  rankCandidates,
} from "../load-balancer/ownership.ts";
export { combinePlans, type PartialPlan, postpone, withTwinRemoval } from "../load-balancer/partial-plan.ts";
export {
  type ListingJob,
  type ListReader,
  type SharedList,
  SharedLists,
} from "../load-balancer/shared-lists.ts";
export { type PollSource, SharedPoll, type Wait } from "../load-balancer/shared-poll.ts";
export type { Step } from "../loop/job.ts";

// HTTP

export { type ApiPage, type ApiService, createCloudApi } from "../api/cloud-api.ts";
export { unlessNotFound } from "../errors/cloud-error.ts";
export type { Schema } from "../errors/validate.ts";
export {
  ApiClient,
  type ApiDialect,
  type ApiRequest,
  type Connection,
  type Credentials,
  type ReplyMemo,
  type Signature,
} from "../http/client.ts";
export { Pacer } from "../http/pacer.ts";
export { readAllPages } from "../http/pages.ts";
export type { TlsSettings } from "../http/pool.ts";
export type { ApiFault } from "../http/reply-failure.ts";
export { pemCertificates } from "../http/tls.ts";
export { type Query, urlPath } from "../http/url.ts";

// Settings and credentials

export { invalidConfig, Problems } from "../config/problems.ts";
export { ReloadingCredentials } from "../config/reloading.ts";
export type { ConfigInput } from "../config/table.ts";
export {
  maskSecrets,
  objectSource,
  readTable,
  refuseStraySources,
  type Setting,
  type SettingSource,
  type SettingsTable,
  settingsOf,
  type Written,
} from "../config/table.ts";
export { readTextFile } from "../config/text-file.ts";
export { type ValueType, valueTypes } from "../config/value-types.ts";
export { parseYaml } from "../config/yaml.ts";
export { readCallOptions } from "../provider/call-options.ts";
export { readOptions } from "../provider/settings.ts";

// Sharing reads, taking turns and waiting

export { abortable } from "../async/abort.ts";
export { Batcher } from "../async/batcher.ts";
export { readAhead, within } from "../async/clock.ts";
export { ExpiringMap } from "../async/expiring-map.ts";
export { allEnded, KeyedLock, Limiter } from "../async/limiter.ts";
export {
  type Backoff,
  doublingDelayMs,
  type Patience,
  type Pending,
  type Timing,
  waitFor,
  whenNotBusy,
} from "../async/poll.ts";
export { SharedRead } from "../async/shared-read.ts";
export type { TaskState } from "../async/tasks.ts";

// A machine's own metadata

export {
  checkDocument,
  MAX_METADATA_BYTES,
  type MetadataFiles,
  noSourceAnswered,
  optionalPart,
} from "../metadata/files.ts";
export { readMetadataOptions, readMetadataService } from "../metadata/service.ts";

// Addresses

export {
  addressAt,
  canonicalIP,
  cidrContains,
  familyOf,
  type IPFamily,
  type IPRange,
  parseCIDR,
  parseIP,
  rangeContains,
  rangesOverlap,
} from "../net/ip.ts";

// Messages and plans that read the same on every cloud and in every run

export { missingName, type Reference } from "../config/missing-name.ts";
export { groupBy } from "../group-by.ts";
export { decodeText } from "../text/bytes.ts";
export { count, listSome, quote } from "../text/format.ts";
export { compareText, didYouMean } from "../text/similar.ts";
