// Shared by Mooring's own packages, which pin this one's exact version. Nothing here is a promise to users.
export { abortable, withSignals } from "../async/abort.ts";
export { readAhead, systemClock, within } from "../async/clock.ts";
export { allEnded, KeyedLock, Limiter } from "../async/limiter.ts";
export { type Patience, waitFor, whenNotBusy } from "../async/poll.ts";
export { SharedRead } from "../async/shared-read.ts";
export { parseGoBoolean, parseGoDuration } from "../config/go-values.ts";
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
export { readText, readTextFile } from "../config/text-file.ts";
export { parseYaml, parseYamlDocuments, type YamlDocument } from "../config/yaml.ts";
export { isRefusal, noticeOf, skippedBy } from "../errors/cloud-error.ts";
export { describeIssues, validate } from "../errors/validate.ts";
export { groupBy } from "../group-by.ts";
export { Pacer } from "../http/pacer.ts";
export type { TlsSettings } from "../http/pool.ts";
export { LONGEST_RETRY_AFTER_MS } from "../http/retry.ts";
export type { RawReply } from "../http/transport.ts";
export { endpointURL } from "../http/url.ts";
export { distributionNotice } from "../instances/matching.ts";
export { whyNotFound } from "../instances/missing.ts";
export { parseLabelSelector, REGION_LABELS } from "../kubernetes/labels.ts";
export { AUTOSCALER_TAINT, isExcludedFromBalancers, PROVIDED_IP, readNode } from "../kubernetes/node.ts";
export { readService, readServiceIdentity } from "../kubernetes/service.ts";
export {
  type AnnotationKey,
  annotationKey,
  ignoredSetting,
  needsNewBalancer,
} from "../load-balancer/annotations.ts";
export { addressesSchema, type MachineIdentity, providerIDSchema, readMachine } from "../machines/machine.ts";
export { linkMachine } from "../machines/match-machine.ts";
export { type NodeIdentity, NodeIndex } from "../machines/node-index.ts";
export { isSameServer, serverPartOf } from "../machines/notices.ts";
export {
  checkDocument,
  MAX_METADATA_BYTES,
  type MetadataFiles,
  noSourceAnswered,
  optionalPart,
} from "../metadata/files.ts";
export {
  addressAt,
  canonicalIP,
  cidrContains,
  familyOf,
  parseCIDR,
  parseIP,
  rangeContains,
  rangesOverlap,
} from "../net/ip.ts";
export { clockOption, functionOption, loggerOption, readOptions } from "../provider/settings.ts";
export { FaultQueue } from "../testing/faults.ts";
export { count, listSome, quote, truncate } from "../text/format.ts";
export { compareText, didYouMean, nearMatches } from "../text/similar.ts";
