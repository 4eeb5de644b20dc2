import { groupBy } from "@mooring/core/driver";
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
  const rootOf = rootFinder(troubles);
  const families = groupBy(troubles, (trouble) => [kindOf(rootOf(trouble))]);
  return inOrder(
    [...families.values()].map((family) => {
      const roots = family.filter((trouble) => rootOf(trouble) === trouble) as Group;
      const effects = family.filter((trouble) => rootOf(trouble) !== trouble);
      const groups = [...groupBy(effects, (trouble) => [kindOf(trouble)]).values()] as Group[];
      return toFinding(roots, inOrder(groups.map((group) => toFinding(group, []))));
    }),
  );
}

function rootFinder(troubles: readonly Trouble[]): (trouble: Trouble) => Trouble {
  const explainers = groupBy<Trouble, Cause>(troubles, ({ explains = [] }) => explains);
  return (trouble) => {
    const chain = [trouble];
    for (let last = trouble; ; ) {
      const cause = last.causedBy
        ?.map((state) => explainers.get(state)?.find((other) => !chain.includes(other)))
        .find(Boolean);
      if (!cause) return last;
      chain.push(cause);
      last = cause;
    }
  };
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
