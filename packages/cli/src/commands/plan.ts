import type { Edit, ObjectPlan } from "@mooring/controllers";
import { loadKubeConfig } from "@mooring/controllers";
import type { Logger, Notice } from "@mooring/core";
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

/** One block for each object, and a line of totals. */
function formatPlan(plans: readonly ObjectPlan[]): string {
  const blocks = [...groupBy(plans, ({ object }) => [object])].map(([object, parts]) =>
    [object, ...parts.flatMap(linesOf).map((line) => `  ${line}`), ""].join("\n"),
  );
  return [...blocks, `${totalsOf(plans)}\n`].join("\n");
}

function linesOf({ edits, changes, skipped, warnings, error }: ObjectPlan): string[] {
  const noted =
    (kind: string) =>
    ({ code, message, hint }: Notice) => [`! ${kind} (${code}): ${message}`, `  ${hint}`];
  return [
    ...edits.map(describeEdit),
    ...changes.map(
      ({ action, resource, name, summary }) => `${SIGNS[action]} cloud ${resource} ${name}: ${summary}`,
    ),
    ...skipped.flatMap(noted("skipped")),
    ...warnings.flatMap(noted("warning")),
    ...(error ? noted("error")(error) : []),
  ];
}

function describeEdit({ field, from, to }: Edit): string {
  if (from === undefined) return `+ ${field}: ${to}`;
  return to === undefined ? `- ${field}: ${from}` : `~ ${field}: ${from} -> ${to}`;
}

function totalsOf(plans: readonly ObjectPlan[]): string {
  const edits = plans.flatMap((plan) => plan.edits).length;
  const changes = plans.flatMap((plan) => plan.changes).length;
  const errors = plans.filter(({ error }) => error).length;
  const totals = `${count(edits, "change")} in Kubernetes and ${changes} in the cloud.`;
  if (errors > 0) return `${totals} The plan is incomplete, with ${count(errors, "error")}.`;
  return edits + changes > 0 ? totals : "Nothing would change.";
}
