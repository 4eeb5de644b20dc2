import { groupBy } from "@mooring/core/internal";
import { CODES } from "./codes.ts";
import { shellCommand, visible } from "./shell.ts";
import type { Cause, Finding, Severity, Trouble } from "./types.ts";

const SEVERITIES: readonly Severity[] = ["error", "warning", "info"];
const CODE_ORDER = new Map(Object.keys(CODES).map((code, position) => [code, position]));

/** Troubles of one kind, in the order in which they were seen. */
type Group = [Trouble, ...Trouble[]];

const kindOf = ({ code, severity, variant = "" }: Trouble) => `${code} ${severity} ${variant}`;

/** Makes one finding of each kind of trouble, and puts each consequence under its root cause. */
export function foldTroubles(troubles: readonly Trouble[]): Finding[] {
  const explainers = new Map<Cause, Trouble>();
  for (const trouble of troubles) {
    for (const state of trouble.explains ?? []) if (!explainers.has(state)) explainers.set(state, trouble);
  }
  const families = new Map<string, { roots: Trouble[]; effects: Trouble[] }>();
  for (const trouble of troubles) {
    const root = rootOf(trouble, explainers);
    const kind = kindOf(root);
    const family = families.get(kind) ?? { roots: [], effects: [] };
    families.set(kind, family);
    (root === trouble ? family.roots : family.effects).push(trouble);
  }
  return inOrder(
    Array.from(families.values(), ({ roots, effects }) => {
      const groups = [...groupBy(effects, (trouble) => [kindOf(trouble)]).values()];
      return toFinding(roots as Group, inOrder(groups.map((group) => toFinding(group as Group, []))));
    }),
  );
}

/** A trouble that is the first to explain a state is no consequence of that state. */
function rootOf(trouble: Trouble, explainers: ReadonlyMap<Cause, Trouble>): Trouble {
  for (const state of trouble.causedBy ?? []) {
    const cause = explainers.get(state);
    if (cause && cause !== trouble) return rootOf(cause, explainers);
  }
  return trouble;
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
