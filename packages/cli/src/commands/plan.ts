import type { Edit, ObjectPlan } from "@mooring/controllers";
import { loadKubeConfig } from "@mooring/controllers";
import type { Change, Logger, Notice } from "@mooring/core";
import { count, groupBy } from "@mooring/core/driver";
import { EXIT, outputOption, type Subcommand } from "../command.ts";
import { rewordAll, rewordingLogger } from "../reword.ts";
import { printable, printJSON } from "../terminal.ts";
import { addRunFlags, connectCloud, controllerOptionsOf, type RunFlags } from "./run/flags.ts";

export const plan: Subcommand = {
  name: "plan",
  define(command) {
    command.description("show what run would change with the same flags, and change nothing");
    addRunFlags(command.addOption(outputOption()));
  },
  async run(command, terminal) {
    const flags = command.opts<RunFlags & { output: "text" | "json" }>();
    const options = controllerOptionsOf(flags);
    const { planControllers } = await import("@mooring/controllers");
    const warn: Logger["warn"] = (fields, message) =>
      terminal.stderr.write(
        printable(`warning: ${message}\n${"hint" in fields ? `hint: ${fields.hint}\n` : ""}`),
      );
    const kubernetes = await loadKubeConfig(flags, terminal.env);
    const cloud = await connectCloud(flags, kubernetes, {
      env: terminal.env,
      logger: rewordingLogger({ debug() {}, info() {}, warn }),
    });
    const objects = rewordAll(
      await planControllers({ ...options, cloud, kubernetes }).finally(() => cloud.close()),
    );
    if (flags.output === "json") printJSON(terminal, { objects });
    else terminal.stdout.write(printable(formatPlan(objects)));
    return objects.some(({ error }) => error) ? EXIT.problems : EXIT.fine;
  },
};

const SIGNS = { create: "+", update: "~", delete: "-" } as const;

/** What the summary calls the changes that clients notice. The worst come first. */
const DISRUPTIONS = [
  ["releases-address", "an address", "releases", "release"],
  ["interrupts", "traffic", "interrupts", "interrupt"],
] as const;

/** One block for each object, and a summary. */
export function formatPlan(plans: readonly ObjectPlan[]): string {
  const blocks = [...groupBy(plans, ({ object }) => [object])].map(([object, parts]) =>
    [object, ...parts.flatMap(linesOf).map((line) => `  ${line}`), ""].join("\n"),
  );
  return [...blocks, ...disruptionsOf(plans), `${totalsOf(plans)}\n`].join("\n");
}

function linesOf({ edits, changes, skipped, warnings, error }: ObjectPlan): string[] {
  const noted =
    (kind: string) =>
    ({ code, message, hint }: Notice) => [`! ${kind} (${code}): ${message}`, `  ${hint}`];
  return [
    ...edits.map(describeEdit),
    ...changes.map(describeChange),
    ...skipped.flatMap(noted("skipped")),
    ...warnings.flatMap(noted("warning")),
    ...(error ? noted("error")(error) : []),
  ];
}

const describeChange = ({ action, resource, name, summary }: Change) =>
  `${SIGNS[action]} cloud ${resource} ${name}: ${summary}`;

function describeEdit({ field, from, to }: Edit): string {
  if (from === undefined) return `+ ${field}: ${to}`;
  return to === undefined ? `- ${field}: ${from}` : `~ ${field}: ${from} -> ${to}`;
}

/** Repeats them where a long plan is read: at its end. */
function disruptionsOf(plans: readonly ObjectPlan[]): string[] {
  return DISRUPTIONS.flatMap(([wanted, what, ofOne, ofMany]) => {
    const lines = plans.flatMap(({ object, changes }) =>
      changes
        .filter(({ impact }) => impact === wanted)
        .map((change) => `  ${object}: ${describeChange(change)}`),
    );
    const heading = `${count(lines.length, "change")} ${lines.length === 1 ? ofOne : ofMany} ${what}:`;
    return lines.length > 0 ? [heading, ...lines, ""].join("\n") : [];
  });
}

function totalsOf(plans: readonly ObjectPlan[]): string {
  const edits = plans.flatMap((plan) => plan.edits).length;
  const changes = plans.flatMap((plan) => plan.changes);
  const errors = plans.filter(({ error }) => error).length;
  const totals = `${count(edits, "change")} in Kubernetes and ${changes.length} in the cloud.${breakdownOf(changes)}`;
  if (errors > 0) return `${totals} The plan is incomplete, with ${count(errors, "error")}.`;
  return edits + changes.length > 0 ? totals : "Nothing would change.";
}

function breakdownOf(changes: readonly Change[]): string {
  if (changes.length === 0) return "";
  const marks = changes.filter(({ impact }) => impact === "mark").length;
  const others = changes.filter(({ impact }) => impact === undefined).length;
  const disruptions = changes.length - marks - others;
  return `\nIn the cloud: ${disruptions} to interrupt traffic or release an address, ${count(marks, "mark")}, ${count(others, "other change")}.`;
}
