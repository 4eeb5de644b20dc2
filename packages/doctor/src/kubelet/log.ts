import type { Flag, Refusal } from "./settings.ts";

/** What the lines of a kubelet's log say of its settings. */
export interface Log {
  isLog: boolean;
  readonly refusals: Refusal[];
  readonly flags: Flag[];
}

/** In klog's text, in JSON and in the journal, a quote has any number of backslashes before it. */
const REFUSALS: readonly [Refusal["kind"], RegExp][] = [
  ["unknown-gate", /(?:unrecognized feature gate|feature-gates\\*" flag: unrecognized key):? \\*"?(\w+)/gi],
  ["locked-gate", /cannot set feature gate (\w+) to (\w+), feature is locked/gi],
  ["invalid-gate", /(?:invalid value of|missing bool value for) ([A-Z]\w*)/g],
  ["unknown-flag", /unknown flag: --([\w.-]*\w)/gi],
  ["provider", /unknown cloud provider \\*"([\w-]+)/gi],
  ["provider", /cloud provider \\*"([\w-]+)\\*" was specified, but built-in/gi],
];
const FAILURE =
  /(?:command failed|failed to (?:run|parse|load|validate) kubelet[\w ]{0,20})\\*"[ ,]\\*"?err\\*"?[=:]\\*"(.{1,400})|(failed to (?:run|parse) kubelet(?: flag)?: .{1,400})/i;

/** Settings that the kubelet took, and warned of. Its dump of `FLAG:` lines has every default too, so only two count. */
const GATE_SET = /Setting (?:GA|deprecated) feature gate (\w+=\w+)/;
const FLAG_SET = /Flag --([\w-]+) has been deprecated|FLAG: --(cloud-provider|feature-gates)=\\*"([^"\\]*)/;

const TELLING_LINE = /feature.gate|flag|cloud provider|failed|invalid value of/i;
const OWN_LINE = /\b(?:kubelet|k3s|rke2)\[\d+\]:|\bkubelet\w*\.go:\d|kubeletVersion|kubelet\.service/;
/** The other components refuse gates and flags in the same words. */
const OTHER_PROGRAM = /\b(?!kube(?:let|lite)|k3s|rke2)(?:kube[\w-]{1,30}|etcd|containerd|dockerd)\[\d+\]:/;

/** Reads a log as the kubelet, journalctl or a distribution prints it. Each thing counts once, however often it is said. */
export function readLog(text: string): Log {
  const refusals = new Map<string, Refusal>();
  const flags = new Map<string, Flag>();
  for (const [line] of text.matchAll(/^.+/gm)) {
    if (!TELLING_LINE.test(line) || /^\s*#/.test(line) || OTHER_PROGRAM.test(line)) continue;
    for (const refusal of refusalsIn(line)) refusals.set(`${refusal.kind} ${refusal.name}`, refusal);
    for (const flag of flagsIn(line)) flags.set(`${flag.name}=${flag.value}`, flag);
  }
  const isLog = refusals.size + flags.size > 0 || OWN_LINE.test(text);
  return { isLog, refusals: [...refusals.values()], flags: [...flags.values()] };
}

function refusalsIn(line: string): Refusal[] {
  const refusals = REFUSALS.flatMap(([kind, pattern]) =>
    Array.from(line.matchAll(pattern), ([, name = "", value]) => ({ kind, name, value })),
  );
  const [, err, plain] = FAILURE.exec(line) ?? [];
  const reason = (err ?? plain)?.replace(/(?<!\\)"[ ,}].*|"$/, "").replace(/\\+"/g, '"');
  return refusals.length === 0 && reason ? [{ kind: "other", name: reason }] : refusals;
}

function flagsIn(line: string): Flag[] {
  const [, gate] = GATE_SET.exec(line) ?? [];
  if (gate) return [{ name: "feature-gates", value: gate }];
  const [, deprecated, name = deprecated, value] = FLAG_SET.exec(line) ?? [];
  return name ? [{ name, value }] : [];
}
