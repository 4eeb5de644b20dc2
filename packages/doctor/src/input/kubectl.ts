// What kubectl prints for people leaves out fields that the checks need, so it is answered and not read.

/** Output of kubectl that holds no objects. */
export interface KubectlOutput {
  /** Where it starts in the text. */
  readonly offset: number;
  readonly problem: string;
  /** The command that prints the objects. */
  readonly command: readonly string[];
}

const EVERYTHING = "nodes,services,events,leases,pods";

/** The value stands in a column, which tells these lines from YAML. */
const DESCRIBED =
  /^ {0,8}(?:(?:Name|Namespace|Roles|Labels|Annotations|CreationTimestamp|Taints|Unschedulable|ProviderID|PodCIDRs?|Selector|Type|IPs?|LoadBalancer Ingress|NodePort|Endpoints|Session Affinity|Events): {2,}\S|Type {2,}(?:Reason {2,}Age|Status {2,}LastHeartbeatTime) )/m;
const DESCRIBED_KINDS: readonly [RegExp, string][] = [
  [/^ *(Roles|Taints|Unschedulable|ProviderID|PodCIDRs?|System Info):|LastHeartbeatTime/m, "nodes"],
  [
    /^ *(LoadBalancer Ingress|Session Affinity|IP Families|TargetPort|NodePort):|^ *Type: +(LoadBalancer|ClusterIP|NodePort)| service-controller /m,
    "services",
  ],
  [/^ *(QoS Class|Start Time|Service Account|Node): /m, "pods"],
];

const TABLE_HEADER = /^ {0,8}(?:NAME|NAMESPACE|LAST SEEN)(?:[ \t]+[A-Z][A-Z()/_-]+){1,40}[ \t]*$/gm;
const TABLE_KINDS: readonly [RegExp, string][] = [
  [/LAST SEEN/, "events"],
  [/CLUSTER-IP/, "services"],
  [/RESTARTS/, "pods"],
  [/HOLDER/, "leases"],
  [/NODE ?NAME\s.*PHASE|PROVIDERID\s+PHASE|PHASE\s+TYPE\s+REGION/, "machines"],
  [/ROLES|TAINTS|PROVIDER|STATUS\s+AGE\s+VERSION/, "nodes"],
];
/** Rows without their header, as `grep` and `-o name` leave them. */
const ROWS: readonly [RegExp, string][] = [
  [/^ {0,8}[\w.-]+ +(Not)?Ready\S* +\S+ +\w+ +v1\.\d|^node\/[\w.-]+$/m, "nodes"],
  [/^ {0,8}([\w./-]+ +){1,2}(LoadBalancer|ClusterIP|NodePort) +(\d|None)|^service\/[\w.-]+$/m, "services"],
  [/^ {0,8}([\w./-]+ +){1,2}\d+\/\d+ +[A-Z]\S+ +\d/m, "pods"],
];
const FAILURE =
  /^(Error from server|No resources found|Unable to connect to the server|The connection to the server|error: (You must be logged in|the server doesn't))/m;

/** Recognises `kubectl describe`, a table, or kubectl's own complaint. */
export function recogniseKubectlOutput(text: string): KubectlOutput | undefined {
  const described = DESCRIBED.exec(text);
  if (described) {
    const problem = "this is the output of kubectl describe, which leaves out fields that the doctor needs";
    return { offset: described.index, problem, command: commandForDescribed(text) };
  }
  const headers = Array.from(text.matchAll(TABLE_HEADER), ({ 0: header, index }) => ({
    index,
    kind: TABLE_KINDS.find(([columns]) => columns.test(header))?.[1] ?? EVERYTHING,
  }));
  const rows = () => ROWS.map(([row, kind]) => ({ index: text.search(row), kind }));
  const tables = headers.length > 0 ? headers : rows().filter(({ index }) => index >= 0);
  if (tables[0]) {
    const problem = "this is a table from kubectl get, which leaves out fields that the doctor needs";
    return { offset: tables[0].index, problem, command: listing(tables.map(({ kind }) => kind)) };
  }
  const offset = text.search(FAILURE);
  if (offset < 0) return undefined;
  return {
    offset,
    problem: "this is a message from kubectl in place of objects",
    command: listing([EVERYTHING]),
  };
}

function commandForDescribed(text: string): string[] {
  const field = (name: string) =>
    Array.from(text.matchAll(new RegExp(`^${name}: +(\\w[\\w./-]*) *$`, "gm")), ([, value = ""]) => value);
  const [names, [namespace], [kind], [apiVersion = ""]] = [
    field("Name"),
    field("Namespace"),
    field("Kind"),
    field("API Version"),
  ];
  const group = apiVersion.split("/").slice(0, -1);
  const kinds = kind
    ? [[kind.toLowerCase(), ...group].join(".")]
    : DESCRIBED_KINDS.filter(([fields]) => fields.test(text)).map(([, plural]) => plural);
  if (kinds.length !== 1 || names.length !== 1) return listing(kinds.length > 0 ? kinds : [EVERYTHING]);
  return ["kubectl", "get", ...kinds, ...names, ...(namespace ? ["-n", namespace] : []), "-o", "yaml"];
}

function listing(kinds: readonly string[]): string[] {
  const all = [...new Set(kinds.flatMap((kind) => kind.split(",")))].join(",");
  return ["kubectl", "get", all, ...(all === "nodes" ? [] : ["-A"]), "-o", "yaml"];
}
