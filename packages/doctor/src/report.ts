import { groupBy } from "@mooring/core/driver";
import { CODES, type FindingCode } from "./codes.ts";

/** An `error` is broken now, a `warning` will or may break, and `info` needs no action. */
export type Severity = "error" | "warning" | "info";

/** One problem, on one object or on many. No text in it holds a control character. */
export interface Finding {
  code: FindingCode;
  /** The worst of its own and its consequences'. */
  severity: Severity;
  /** The first object that has it, such as `Node/worker-1`, `Service/default/web` or `kubelet.env:3`. */
  object: string;
  /** What was seen on `object`. */
  message: string;
  fix: string;
  /** Shell commands that apply the fix or show more, ready to paste. */
  commands: string[];
  /** The other objects with the same problem, and what was seen on each. */
  others: { object: string; message: string }[];
  /** Findings that should clear once this one is fixed. They have no consequences of their own. */
  consequences: Finding[];
}

/** Something that the doctor could not look at, and so does not vouch for. */
export interface NotChecked {
  subject: string;
  reason: string;
}

/** What the doctor found. */
export interface Report {
  /** Root causes, the most severe first. */
  findings: Finding[];
  notChecked: NotChecked[];
  /** How many of each kind of thing were looked at. */
  checked: Record<"nodes" | "machines" | "services" | "kubeletSettings" | "cloudConfigs", number>;
}

/** What a check says of one object, before it is folded into a finding. */
export interface Diagnostic extends Pick<Finding, "code" | "severity" | "object" | "message" | "fix"> {
  /** The words of a command, unquoted. */
  readonly command?: readonly string[] | undefined;
  /** Diagnostics of one code fold together only if this is the same too. */
  readonly variant?: string | undefined;
  /** Orders findings of one severity before their code does, lowest first. Default 0. */
  readonly rank?: number | undefined;
  /** The states of affairs that this accounts for. */
  readonly explains?: readonly Cause[] | undefined;
  /** It is a consequence of the first of these that another diagnostic explains. The links form no circle. */
  readonly causedBy?: readonly Cause[] | undefined;
}

export type Cause =
  /** No controller can be running. */
  | "no-controller"
  /** No controller is at work, whatever the reason. */
  | "idle-controller"
  | "dns-deadlock"
  | "wrong-scope"
  | "unusable-provider-id"
  | "no-balancers"
  | "misnamed-setting"
  | "unmanaged-routes"
  | "full-route-table"
  /** The Node of this name lacks the right providerID. */
  | `identity:${string}`
  /** The Node of this name cannot be initialised or routed. */
  | `node:${string}`
  | `service:${string}`
  /** An annotation of this Service names something that the cloud lacks. */
  | `annotation:${string}`
  /** The controller cannot bring this Service's balancer up to date. */
  | `blocked:${string}`
  | `control-plane:${string}`;

const SEVERITIES: readonly Severity[] = ["error", "warning", "info"];
const CODE_ORDER = new Map(Object.keys(CODES).map((code, position) => [code, position]));

/** Diagnostics of one kind, in the order in which they were seen. */
type Group = [Diagnostic, ...Diagnostic[]];

const kindOf = ({ code, severity, variant = "" }: Diagnostic) => `${code} ${severity} ${variant}`;

/** Makes one finding of each kind of diagnostic, and puts each consequence under its root cause. */
export function toFindings(diagnostics: readonly Diagnostic[]): Finding[] {
  const explainers = new Map<Cause, Diagnostic>();
  for (const diagnostic of diagnostics) {
    for (const state of diagnostic.explains ?? [])
      if (!explainers.has(state)) explainers.set(state, diagnostic);
  }
  const families = new Map<string, { roots: Diagnostic[]; effects: Diagnostic[] }>();
  for (const diagnostic of diagnostics) {
    const root = rootOf(diagnostic, explainers);
    const kind = kindOf(root);
    const family = families.get(kind) ?? { roots: [], effects: [] };
    families.set(kind, family);
    (root === diagnostic ? family.roots : family.effects).push(diagnostic);
  }
  return inOrder(
    Array.from(families.values(), ({ roots, effects }) => {
      const groups = [...groupBy(effects, (diagnostic) => [kindOf(diagnostic)]).values()];
      return toFinding(roots as Group, inOrder(groups.map((group) => toFinding(group as Group, []))));
    }),
  );
}

/** A diagnostic that is the first to explain a state is no consequence of that state. */
function rootOf(diagnostic: Diagnostic, explainers: ReadonlyMap<Cause, Diagnostic>): Diagnostic {
  for (const state of diagnostic.causedBy ?? []) {
    const cause = explainers.get(state);
    if (cause && cause !== diagnostic) return rootOf(cause, explainers);
  }
  return diagnostic;
}

function toFinding(group: Group, consequences: Finding[]): { finding: Finding; rank: number } {
  const [first, ...rest] = group;
  const severities = [first, ...consequences].map(({ severity }) => severity);
  const commands = group.flatMap(({ command }) => (command && shellCommand(command)) ?? []);
  const finding = {
    code: first.code,
    severity: SEVERITIES.find((severity) => severities.includes(severity)) ?? first.severity,
    object: visible(first.object),
    message: visible(first.message),
    fix: visible(first.fix),
    commands: [...new Set(commands)],
    others: rest.map(({ object, message }) => ({ object: visible(object), message: visible(message) })),
    consequences,
  };
  return { finding, rank: first.rank ?? 0 };
}

function inOrder(ranked: readonly { finding: Finding; rank: number }[]): Finding[] {
  const severity = ({ severity }: Finding) => SEVERITIES.indexOf(severity);
  const position = ({ code }: Finding) => CODE_ORDER.get(code) ?? 0;
  return ranked
    .toSorted(
      (a, b) =>
        severity(a.finding) - severity(b.finding) ||
        a.rank - b.rank ||
        position(a.finding) - position(b.finding),
    )
    .map(({ finding }) => finding);
}

const PLAIN_WORD = /^[\w@%+:,./-][\w@%+=:,./-]*$/;
const PLAIN_TEXT = /^[ -~]*$/;
const UNPRINTABLE = /[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu;

/** Spells out what could steer a terminal, or forge a line of the report. */
export function visible(text: string): string {
  if (PLAIN_TEXT.test(text)) return text;
  return text.replace(UNPRINTABLE, (character) => `\\u{${character.codePointAt(0)?.toString(16)}}`);
}

/** A command for a POSIX shell, or `undefined` if a word cannot be shown as it is. */
export function shellCommand(words: readonly string[]): string | undefined {
  const line = words
    .map((word) => (PLAIN_WORD.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`))
    .join(" ");
  return visible(line) === line ? line : undefined;
}
