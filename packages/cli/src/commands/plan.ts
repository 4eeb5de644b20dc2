import type { Logger } from "@mooring/core";
import { EXIT, outputOption, type Subcommand } from "../command.ts";
import { rewordAll, rewordingLogger } from "../reword.ts";
import { printable, printJSON } from "../terminal.ts";
import { formatPlan } from "./plan-diff.ts";
import { addRunFlags, controllerOptionsOf, type RunFlags } from "./run/flags.ts";

export const plan: Subcommand = {
  name: "plan",
  define(command) {
    command.description("show what run would change with the same flags, and change nothing");
    addRunFlags(command.addOption(outputOption()));
  },
  async run(command, terminal) {
    const flags = command.opts<RunFlags & { output: "text" | "json" }>();
    const options = controllerOptionsOf(flags);
    const [{ planControllers }, { loadKubeConfig }, { connectCloud }] = await Promise.all([
      import("@mooring/controllers"),
      import("../kubeconfig.ts"),
      import("./run/connect.ts"),
    ]);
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
