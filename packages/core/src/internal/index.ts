// Shared by Mooring's own packages, which pin this one's exact version. Nothing here is a promise to users.
export { onAbort, withSignals } from "../async/abort.ts";
export { LONGEST_TIMER_MS, systemClock } from "../async/clock.ts";
export { mapLimited } from "../async/limiter.ts";
export { Turns } from "../async/urgency.ts";
export { PROVIDER_KEY } from "../combined/member.ts";
export { memberNamedBy } from "../combined/target.ts";
export { parseGoBoolean, parseGoDuration } from "../config/go-values.ts";
export { readText, type TextLimits } from "../config/text-file.ts";
export { parseYamlDocuments } from "../config/yaml.ts";
export { noticeOf } from "../errors/cloud-error.ts";
export { describeIssues } from "../errors/validate.ts";
export { MAX_HEADER_BYTES } from "../http/dispatcher.ts";
export { LONGEST_RETRY_AFTER_MS } from "../http/retry.ts";
export { endpointURL } from "../http/url.ts";
export { distributionNotice } from "../instances/matching.ts";
export { whyNotFound } from "../instances/missing.ts";
export { type Call, Connection } from "../kubernetes/client/connection.ts";
export { isAnonymous, parseJSON, refusal, unreadable } from "../kubernetes/client/failures.ts";
export {
  defineKind,
  groupOf,
  isSameKind,
  type Kind,
  type KindDefinition,
  kindSchema,
  kinds,
} from "../kubernetes/client/kinds.ts";
export type { KubeCluster, KubeConfigLike, KubeUser } from "../kubernetes/client/kubeconfig.ts";
export type {
  Condition,
  ConfigMap,
  KubeEvent,
  KubeObject,
  Lease,
  Node,
  ObjectMeta,
  OwnerReference,
  Pod,
  PodDisruptionBudget,
  Secret,
  Service,
  Stored,
  Taint,
} from "../kubernetes/client/objects.ts";
export {
  checkName,
  collectionPath,
  type ObjectName,
  objectPath,
  type Page,
  pagesOf,
  type Selection,
} from "../kubernetes/client/paths.ts";
export {
  type EndpointSlice,
  readSlice,
  SERVICE_NAME_LABEL,
  type SliceNodes,
  servingNodes,
} from "../kubernetes/endpoints.ts";
export { LABEL_VALUE, oncePerSelector, parseLabelSelector, REGION_LABELS } from "../kubernetes/labels.ts";
export {
  AUTOSCALER_TAINT,
  isExcludedFromBalancers,
  PROVIDED_IP,
  readNode,
  SERVER_SEEN,
  UNINITIALIZED_TAINT,
} from "../kubernetes/node.ts";
export { describeOwner } from "../kubernetes/owner.ts";
export { addressesSchema, type MachineIdentity, providerIDSchema, readMachine } from "../machines/machine.ts";
export { linkMachine } from "../machines/match-machine.ts";
export { isSameServer, NodeIndex, serverPartOf } from "../machines/node-index.ts";
export { oncePerObject } from "../once.ts";
export { clockOption, functionOption, loggerOption } from "../provider/settings.ts";
export { FaultQueue } from "../testing/faults.ts";
export { timestamp, truncate } from "../text/format.ts";
export { MAX_DEPTH, scanJSON } from "../text/json.ts";
