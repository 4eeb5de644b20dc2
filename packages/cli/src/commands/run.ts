import type { Subcommand } from "../command.ts";
import { addRunFlags, type RunFlags } from "./run/flags.ts";
import { ignoredFlagsNotice } from "./run/go-arguments.ts";

export const run: Subcommand = {
  name: "run",
  define(command) {
    addRunFlags(command.description("run the controllers, in place of the Go cloud-controller-manager"));
  },
  async run(command, terminal) {
    const signal = terminal.interruption();
    // Loaded late, so that the other commands do not pay for the logger and the metrics.
    const { manage } = await import("./run/manager.ts");
    return manage(command.opts<RunFlags>(), ignoredFlagsNotice(command), terminal, signal);
  },
};
