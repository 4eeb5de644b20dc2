import type { Logger } from "@mooring/core";

/** Each option of the packages that a message may name, and the flag that sets it. */
export const FLAG_OF_OPTION: ReadonlyMap<string, string> = new Map(
  Object.entries({
    cloudConfig: "--cloud-config",
    clusterName: "--cluster-name",
    clusterID: "--cluster-id",
    clusterCIDRs: "--cluster-cidr",
    matchBy: "--match-by",
    adopt: "--adopt",
    restoredFrom: "--restored-from",
    applyHeld: "--apply-held",
    trustScope: "--trust-scope",
    waitTimeoutMs: "--cloud-wait-timeout",
    "http.timeoutMs": "--cloud-request-timeout",
    "http.maxReplyBytes": "--cloud-max-reply-bytes",
    controllers: "--controllers",
    nodeSelector: "--node-selector",
    loadBalancerClass: "--load-balancer-class",
    deleteNodes: "--delete-nodes",
    maxGoneNodes: "--max-gone-nodes",
    deletionGraceMs: "--deletion-grace-period",
    nodeMonitorMs: "--node-monitor-period",
    nodeResyncMs: "--node-status-update-frequency",
    routeResyncMs: "--route-reconciliation-period",
    serviceResyncMs: "--service-reconciliation-period",
    serviceConcurrency: "--concurrent-service-syncs",
    name: "--leader-elect-resource-name",
    namespace: "--leader-elect-resource-namespace",
    leaseDurationMs: "--leader-elect-lease-duration",
    renewDeadlineMs: "--leader-elect-renew-deadline",
    retryPeriodMs: "--leader-elect-retry-period",
    kubernetesVersion: "--kubernetes-version",
    machineCluster: "--machine-cluster",
    configDrive: "--config-drive",
    endpoint: "--endpoint",
    timeoutMs: "--timeout",
  }),
);

/** Advice for a program that no flag stands for, and what a user of the command can do in its place. */
export const ADVICE: ReadonlyMap<string, string> = new Map([
  ["Correct the named option", "Correct the named flag"],
  ["Pass the kubeconfig option", "Pass --kubeconfig"],
  ["check the plan first", "check with mooring plan first"],
  ["Connect with clusterID", "Set --cluster-id"],
  ["Look up all Nodes together, and check", "Check"],
  [
    "To empty the balancer on purpose, pass allowEmpty: true",
    "Its backends stay until there is a Node for it",
  ],
  ["the list of Nodes is empty, and allowEmpty is not set", "there are no Nodes"],
  ["remove it with routes.delete", "delete it in the cloud"],
  ["call delete instead", "change its type"],
  ["Call ensure, which creates it", "The controller creates it once it accepts the Service"],
  ["Pass the Nodes as the API server returns them", "Correct the Node that cannot be read"],
  ["instances.lookup also finds", "Mooring also finds"],
  ["with OS_CLOUD or the cloud option", "with OS_CLOUD"],
]);

/** Also plain words, or fields of Kubernetes objects. They mean the option only where it is set, or refused. */
const AMBIGUOUS = /^([a-z]+|nodeSelector|loadBalancerClass)$/;

const STRING = String.raw`"(?:[^"\\]|\\.)*"`;
const SCALAR = String.raw`(?:${STRING}|true|false|\d+)`;
const VALUE = String.raw`${SCALAR}|\[${SCALAR}(?:, ?${SCALAR})*\]`;
const anyOf = (texts: Iterable<string>) => [...texts].join("|").replaceAll(".", "\\.");

/** Quoted text is matched only to be passed over. So is a name inside a path or a key, for lack of a space beside it. */
const PARTS = new RegExp(
  [
    `${STRING}|“[^”]*”`,
    `(?<advice>${anyOf(ADVICE.keys())})`,
    String.raw`(?<=^Invalid options: (?:.*; )?)(?<refused>${anyOf(FLAG_OF_OPTION.keys())})(?:\.\d+)?(?=: )`,
    String.raw`(?<=^|\s)(?<option>${anyOf(FLAG_OF_OPTION.keys())})(?:: (?<value>${VALUE}))?(?=[.,:;)]*(?:\s|$))`,
  ].join("|"),
  "g",
);

/** Turns a message of the packages, which names options, into one that names this command's flags. */
export function reword(text: string): string {
  let [result, position] = ["", 0];
  for (const { 0: whole, index, groups = {} } of text.matchAll(PARTS)) {
    result += text.slice(position, index) + (rewordPart(groups, text.slice(0, index)) ?? whole);
    position = index + whole.length;
  }
  return result + text.slice(position);
}

function rewordPart({ advice, refused, option, value }: Partial<Record<string, string>>, before: string) {
  if (advice) return ADVICE.get(advice);
  if (refused) return FLAG_OF_OPTION.get(refused);
  if (!option) return undefined;
  const isSet = value !== undefined && (value.startsWith("[") || /\b[Ss]et $/.test(before));
  if (AMBIGUOUS.test(option) && !isSet) return undefined;
  const flag = FLAG_OF_OPTION.get(option);
  if (value === undefined || value === "true") return flag;
  const items = Array.from(value.matchAll(new RegExp(SCALAR, "g")), ([item]) => item.replace(/^"|"$/g, ""));
  const word = items.join(",") + (option.endsWith("Ms") ? "ms" : "");
  return `${flag}=${/^[\w.,:/-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`}`;
}

const PROSE_FIELDS = new Set(["message", "hint", "fix", "reason"]);

/** A copy of a plan, a report or a log's fields, with every message and hint in it reworded. */
export function rewordAll<T>(data: T): T {
  const inFlags = (key: string, value: unknown) =>
    PROSE_FIELDS.has(key) && typeof value === "string" ? reword(value) : value;
  return JSON.parse(JSON.stringify(data, inFlags));
}

export function rewordingLogger(logger: Logger): Logger {
  const at = (level: keyof Logger) => (fields: object, message: string) =>
    logger[level](rewordAll(fields), reword(message));
  return { debug: at("debug"), info: at("info"), warn: at("warn") };
}
