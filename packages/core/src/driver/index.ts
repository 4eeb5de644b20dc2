export { abortable, withSignals } from "../async/abort.ts";
export { systemClock } from "../async/clock.ts";
export { allEnded, KeyedLock, Limiter } from "../async/limiter.ts";
export { type Patience, type Pending, waitFor, whenNotBusy } from "../async/poll.ts";
export { SharedRead } from "../async/shared-read.ts";
export { parseGoBoolean, parseGoDuration } from "../config/go-values.ts";
export type { ConfigInput } from "../config/input.ts";
export { invalidConfig, Problems } from "../config/problems.ts";
export { ReloadingCredentials } from "../config/reloading.ts";
export { refuseStraySources } from "../config/sources.ts";
export {
  maskSecrets,
  objectSource,
  readTable,
  type Setting,
  type SettingSource,
  type SettingsTable,
  settingsOf,
  type Written,
} from "../config/table.ts";
export { decodeText, readTextFile } from "../config/text-file.ts";
export { type ValueType, valueTypes } from "../config/value-types.ts";
export { parseYaml, parseYamlDocuments, type YamlDocument } from "../config/yaml.ts";
export { isRefusal, noticeOf, skippedBy, unlessNotFound } from "../errors/cloud-error.ts";
export { describeIssues, validate } from "../errors/validate.ts";
export { groupBy } from "../group-by.ts";
export {
  ApiClient,
  type ApiDialect,
  type ApiRequest,
  type Credentials,
  type HttpRuntime,
} from "../http/client.ts";
export { Pacer } from "../http/pacer.ts";
export { readAllPages } from "../http/pages.ts";
export type { TlsSettings } from "../http/pool.ts";
export type { ApiFault } from "../http/reply-failure.ts";
export type { RawReply } from "../http/transport.ts";
export { endpointURL, type Query, urlPath } from "../http/url.ts";
export type { Doubt, InstanceDriver, Inventory, PowerState, Server } from "../instances/driver.ts";
export { distributionNotice } from "../instances/identify.ts";
export { toLabelValue } from "../kubernetes/labels.ts";
export { type NodeFacts, readNode } from "../kubernetes/node.ts";
export { type LabelSelector, parseLabelSelector } from "../kubernetes/selector.ts";
export {
  invalidService,
  readService,
  type ServiceFacts,
  type ServiceIdentity,
  type ServicePort,
  unsupportedService,
} from "../kubernetes/service.ts";
export {
  type AnnotationKey,
  type AnnotationRow,
  type AnnotationTable,
  type AnnotationValues,
  annotationKey,
  checkService,
  ignoredSetting,
  needsNewBalancer,
  readAnnotations,
} from "../load-balancer/annotations.ts";
export {
  type Backend,
  type BackendSource,
  type Backends,
  backendIDs,
  type KeptNode,
} from "../load-balancer/backends.ts";
export type { BalancerDriver, BalancerJob, EnsureRequest, Stage, Step } from "../load-balancer/driver.ts";
export {
  type Claimant,
  isOwned,
  judgeOwnership,
  type Mark,
  markOf,
  noBalancerToUpdate,
  notOwned,
  type Ownership,
  type OwnershipEvidence,
} from "../load-balancer/ownership.ts";
export { linkMachine } from "../machines/link.ts";
export { addressesSchema, type MachineIdentity, providerIDSchema, readMachine } from "../machines/machine.ts";
export { type NodeIdentity, NodeIndex } from "../machines/node-index.ts";
export { isSameServer, serverPartOf } from "../machines/spelling.ts";
export {
  checkDocument,
  MAX_METADATA_BYTES,
  type MetadataFiles,
  noSourceAnswered,
  optionalPart,
} from "../metadata/files.ts";
export { metadataOptionsSchema, readMetadataService } from "../metadata/service.ts";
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
export { type Connection, connectProvider } from "../provider/connect.ts";
export { type CloudDriver, createProvider } from "../provider/create-provider.ts";
export { readOptions } from "../provider/settings.ts";
export { createProviderIDReader } from "../provider-id/codec.ts";
export { invalidProviderID } from "../provider-id/parse.ts";
export type { RouteDriver, RouteEntry, RouteTable, SourceFilter } from "../routes/driver.ts";
export { count, listSome, quote, truncate } from "../text/format.ts";
export { compareText, didYouMean, nearMatches } from "../text/similar.ts";
