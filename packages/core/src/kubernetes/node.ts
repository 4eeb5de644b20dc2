import { z } from "zod";
import type { NodeLike } from "../contract/kubernetes.ts";
import type { NodeListOptions, Notice } from "../contract/plan.ts";
import { CloudError } from "../errors/cloud-error.ts";
import { describeIssues } from "../errors/validate.ts";
import { canonicalIP, familyOf } from "../net/ip.ts";
import { oncePerObject } from "../once.ts";

/** What Mooring reads from a Node. */
export interface NodeFacts {
  readonly name: string;
  readonly providerID?: string | undefined;
  /** In lower case. */
  readonly systemUUID?: string | undefined;
  readonly podCIDRs: readonly string[];
  /** The addresses that the Node reports: the kubelet's `--node-ip`, then internal ones, then external ones. */
  readonly ips: readonly string[];
  /** The part of `ips` that it reports as internal. */
  readonly internalIPs: readonly string[];
  readonly labels: Readonly<Record<string, string>>;
  /** Its kubelet reports Ready. */
  readonly ready: boolean;
  /** Kubernetes' own rules keep it out of load balancers. */
  readonly excludedFromBalancers: boolean;
  /** Set when the object could not be read as a Node. Nothing but `name` is then known. */
  readonly problem?: Notice;
}

export const PROVIDED_IP = "alpha.kubernetes.io/provided-node-ip";
/** Set by the controllers: the Node's server was found in this scope. Being on the Node, it outlasts a restart. */
export const SERVER_SEEN = "mooring.server-seen";
const EXCLUDE_LABEL = "node.kubernetes.io/exclude-from-external-load-balancers";
export const UNINITIALIZED_TAINT = "node.cloudprovider.kubernetes.io/uninitialized";
export const AUTOSCALER_TAINT = "ToBeDeletedByClusterAutoscaler";

const text = z.string().nullish();
// In YAML, an unquoted label value can be a number, a boolean or null.
const labelValue = z.unknown().transform((value) => (typeof value === "object" ? "" : String(value ?? "")));

const nodeSchema = z.object({
  kind: z.literal("Node").nullish(),
  metadata: z
    .object({
      name: text,
      deletionTimestamp: z.unknown().optional(),
      labels: z.record(z.string(), labelValue).nullish(),
      annotations: z.object({ [PROVIDED_IP]: text }).nullish(),
    })
    .nullish(),
  spec: z
    .object({
      // YAML turns a bare `4711` into a number, and the cloud's codec has the best hint for that.
      providerID: z.union([z.string(), z.number().transform(String)]).nullish(),
      podCIDR: text,
      podCIDRs: z.array(z.string()).nullish(),
      taints: z.array(z.object({ key: text })).nullish(),
    })
    .nullish(),
  status: z
    .object({
      addresses: z.array(z.object({ type: z.string(), address: z.string() })).nullish(),
      conditions: z.array(z.object({ type: text, status: z.unknown().optional() })).nullish(),
      nodeInfo: z.object({ systemUUID: text }).nullish(),
    })
    .nullish(),
});

const nodeParser = z.compile(nodeSchema);

/** Never throws: an object that is no Node gets a `problem`, so that it cannot stop the others. */
export function readNode(node: unknown): NodeFacts {
  const parsed = nodeParser.safeParse(node);
  if (!parsed.success) return unreadable(node, describeIssues(parsed.error));
  const { metadata, spec, status } = parsed.data;
  const systemUUID = status?.nodeInfo?.systemUUID?.trim().toLowerCase() || undefined;
  if (!metadata?.name && !spec?.providerID && !systemUUID) {
    return unreadable(node, "it has neither metadata.name nor spec.providerID");
  }
  const ofType = (wanted: string) =>
    status?.addresses?.filter(({ type }) => type === wanted).map(({ address }) => address) ?? [];
  const internal = [...(metadata?.annotations?.[PROVIDED_IP]?.split(",") ?? []), ...ofType("InternalIP")];
  return {
    name: metadata?.name ?? "",
    providerID: spec?.providerID || undefined,
    systemUUID,
    podCIDRs: spec?.podCIDRs?.length ? spec.podCIDRs : spec?.podCIDR ? [spec.podCIDR] : [],
    ips: distinctIPs([...internal, ...ofType("ExternalIP")]),
    internalIPs: distinctIPs(internal),
    labels: metadata?.labels ?? {},
    ready: status?.conditions?.some((item) => item.type === "Ready" && item.status === "True") === true,
    excludedFromBalancers: isExcludedFromBalancers(parsed.data),
  };
}

export function isExcludedFromBalancers({ metadata, spec }: NodeLike | z.output<typeof nodeSchema>): boolean {
  const exclusion = metadata?.labels?.[EXCLUDE_LABEL];
  return (
    Boolean(metadata?.deletionTimestamp) ||
    (exclusion !== undefined && !/^(false|f|0)$/i.test(exclusion)) ||
    spec?.taints?.some(({ key }) => key === AUTOSCALER_TAINT) === true
  );
}

const readNodeOnce = oncePerObject(readNode);
const readListOnce = oncePerObject((nodes: unknown[]) => Array.from(nodes, readNodeOnce));

export function readNodes(nodes: unknown, { immutableNodes }: NodeListOptions = {}): readonly NodeFacts[] {
  if (Array.isArray(nodes)) return immutableNodes ? readListOnce(nodes) : Array.from(nodes, readNode);
  throw new CloudError("Expected an array of Nodes.", {
    code: "invalid-argument",
    hint: "Pass the `items` of a NodeList, or wrap a single Node in an array.",
  });
}

function distinctIPs(texts: readonly string[]): string[] {
  return [...new Set(texts.map((ip) => canonicalIP(ip.trim())).filter(familyOf))];
}

function unreadable(node: unknown, reason: string): NodeFacts {
  const name = z.object({ metadata: z.object({ name: z.string() }) }).safeParse(node).data?.metadata.name;
  const problem = {
    code: "invalid-node",
    message: `${name ? `Node ${name}` : "An object"} cannot be read as a Node: ${reason}.`,
    hint: "Pass the Node as the API server returns it, or at least { metadata: { name } }.",
  };
  return {
    name: name ?? "",
    podCIDRs: [],
    ips: [],
    internalIPs: [],
    labels: {},
    ready: false,
    excludedFromBalancers: false,
    problem,
  };
}
