import type { CloudError } from "@mooring/core";
import {
  groupOf,
  isSameKind,
  type Kind,
  type KindDefinition,
  type KubeObject,
  kinds,
  LABEL_VALUE,
  type Node,
  type Pod,
  refusal,
  type Secret,
  type Selection,
  type Service,
  type Stored,
} from "@mooring/core/internal";
import { mergePatch } from "../cluster/merge-patch.ts";
import { fieldTermsOf } from "../cluster/selectors.ts";

export const apiError = (code: number, message: string): CloudError =>
  refusal("Kubernetes", code, { kind: "Status", code, message });

/** Where the API server treats a built-in kind otherwise than a custom one. */
interface Rules<T = unknown> {
  readonly hasGeneration?: boolean;
  /** The fields that a selector may name, beside the name and the namespace. Unset: any. */
  readonly fields?: readonly string[];
  /** The status that a new object gets. Default: none. */
  firstStatus?(object: Stored<T>): unknown;
  withDefaults?(object: Stored<T>): Stored<T>;
  problemWith?(object: Stored<T>, old: Stored<T>): string | undefined;
  /** How long a deleted object stays, so that someone can wind it down. */
  graceSeconds?(object: Stored<T>): number;
}

const node: Rules<Node> = {
  fields: ["spec.unschedulable"],
  firstStatus: ({ status }) => status ?? {},
  withDefaults: (object) =>
    mergePatch(object, { spec: { unschedulable: object.spec?.unschedulable || null }, status: {} }),
  problemWith: ({ spec }, old) =>
    old.spec.providerID && old.spec.providerID !== spec.providerID
      ? 'spec.providerID: Forbidden: node updates may not change providerID except from "" to valid'
      : undefined,
};

const pod: Rules<Pod> = {
  hasGeneration: true,
  fields: [
    ...["nodeName", "restartPolicy", "schedulerName", "serviceAccountName", "hostNetwork"].map(
      (name) => `spec.${name}`,
    ),
    ...["phase", "podIP", "nominatedNodeName"].map((name) => `status.${name}`),
  ],
  firstStatus: () => ({ phase: "Pending" }),
  withDefaults: (object) => mergePatch(object, { spec: {} }),
  graceSeconds: (object) =>
    object.spec.nodeName && !hasEnded(object) ? (object.spec.terminationGracePeriodSeconds ?? 30) : 0,
};

export const hasEnded = ({ status }: Pod) => status.phase === "Succeeded" || status.phase === "Failed";

const service: Rules<Service> = {
  fields: ["spec.clusterIP", "spec.type"],
  withDefaults(object) {
    const isBalanced = object.spec?.type === "LoadBalancer";
    const ingress = object.status?.loadBalancer?.ingress?.map((entry) =>
      entry.ip ? { ipMode: "VIP", ...entry } : entry,
    );
    return mergePatch(object, {
      spec: isBalanced ? {} : { loadBalancerClass: null },
      status: { loadBalancer: { ingress: isBalanced ? ingress : null } },
    });
  },
};

const secret: Rules<Secret> = {
  fields: ["type"],
  withDefaults(object) {
    const encoded = Object.entries(object.stringData ?? {}).map(([key, text]) => [
      key,
      Buffer.from(text).toString("base64"),
    ]);
    const data = object.stringData && Object.fromEntries(encoded);
    return mergePatch(object, { type: object.type ?? "Opaque", data, stringData: null });
  },
};

const involved = ["apiVersion", "kind", "namespace", "name", "uid"].map((name) => `involvedObject.${name}`);

const BUILT_IN = new Map<KindDefinition, Rules>([
  [kinds.Node, node],
  [kinds.Pod, pod],
  [kinds.Service, service],
  [kinds.Secret, secret],
  [kinds.Event, { fields: [...involved, "reason", "reportingComponent", "type"] }],
  [kinds.Namespace, { fields: ["status.phase"], firstStatus: () => ({ phase: "Active" }) }],
  [kinds.ConfigMap, { fields: [] }],
  [kinds.Lease, { fields: [] }],
]);

export const rulesOf = (kind: KindDefinition | undefined): Rules =>
  [...BUILT_IN].find(([known]) => kind && isSameKind(known, kind))?.[1] ?? { hasGeneration: true };

export const isOfKind = <T>(kind: Kind<T>, object: KubeObject): object is Stored<T> =>
  object.kind === kind.kind && groupOf(object) === groupOf(kind);

export function checkFields(kind: KindDefinition, { fieldSelector }: Selection): void {
  const { fields } = rulesOf(kind);
  for (const { field } of fields ? fieldTermsOf(fieldSelector) : []) {
    if (!["metadata.name", "metadata.namespace", ...(fields ?? [])].includes(field))
      throw apiError(400, `field label not supported: ${field}`);
  }
}

const SUBDOMAIN = /^(?=.{1,253}$)[a-z0-9]([a-z0-9-]*[a-z0-9])?(\.[a-z0-9]([a-z0-9-]*[a-z0-9])?)*$/;

function isQualifiedName(text: string): boolean {
  const [name = "", prefix, ...more] = text.split("/").reverse();
  return more.length === 0 && LABEL_VALUE.test(name) && (prefix === undefined || SUBDOMAIN.test(prefix));
}

/** Refuses what the API server refuses in the metadata of any kind. */
export function validate(object: KubeObject, old: KubeObject | undefined, rules: Rules): void {
  const { name, labels = {}, annotations = {}, finalizers = [] } = object.metadata;
  if ([labels, annotations].flatMap(Object.values).some((value) => typeof value !== "string"))
    throw apiError(400, "the values of labels and annotations must be strings");
  const invalid = (field: string, values: readonly string[]) =>
    values.map((value) => `metadata.${field}: Invalid value: ${JSON.stringify(value)}`);
  // The names of Events and of RBAC's objects may be anything that fits in a path.
  const isFreelyNamed = isOfKind(kinds.Event, object) || groupOf(object) === "rbac.authorization.k8s.io";
  const added = finalizers.filter((finalizer) => !old?.metadata.finalizers?.includes(finalizer));
  const [problem] = [
    ...invalid("name", name && (isFreelyNamed || SUBDOMAIN.test(name)) ? [] : [name ?? ""]),
    ...invalid(
      "labels",
      Object.keys(labels).filter((key) => !isQualifiedName(key)),
    ),
    ...invalid(
      "labels",
      Object.values(labels).filter((value) => value !== "" && !LABEL_VALUE.test(value)),
    ),
    ...invalid(
      "annotations",
      Object.keys(annotations).filter((key) => !isQualifiedName(key.toLowerCase())),
    ),
    ...invalid(
      "finalizers",
      added.filter((finalizer) => !isQualifiedName(finalizer)),
    ),
    old?.metadata.deletionTimestamp && added.length > 0
      ? "metadata.finalizers: Forbidden: no new finalizers can be added if the object is being deleted"
      : old && rules.problemWith?.(object, old),
  ];
  if (problem) throw apiError(422, `${object.kind} "${name ?? ""}" is invalid: ${problem}`);
}
