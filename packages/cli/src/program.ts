import { isCloudError } from "@mooring/core";
import { Command, CommanderError } from "commander";
import manifest from "../package.json" with { type: "json" };
import { EXIT, type ExitCode, type Subcommand } from "./command.ts";
import { config } from "./commands/config.ts";
import { doctor } from "./commands/doctor.ts";
import { fake } from "./commands/fake.ts";
import { metadata } from "./commands/metadata.ts";
import { plan } from "./commands/plan.ts";
import { withCommand } from "./commands/run/go-arguments.ts";
import { run } from "./commands/run.ts";
import { reword } from "./reword.ts";
import { printable, type Terminal } from "./terminal.ts";

export const SUBCOMMANDS: readonly Subcommand[] = [run, plan, metadata, config, fake, doctor];

/** Runs `mooring` with these arguments, and gives its exit code. */
export async function runCommandLine(args: readonly string[], terminal: Terminal): Promise<ExitCode> {
  let code: ExitCode = EXIT.fine;
  const program = new Command("mooring")
    .description("Ties Kubernetes to the cloud under it.")
    .version(manifest.version, "--version")
    .enablePositionalOptions()
    .showHelpAfterError("Add --help to see the usage.")
    .exitOverride()
    .configureOutput({
      writeOut: (text) => terminal.stdout.write(text),
      writeErr: (text) => terminal.stderr.write(printable(text)),
    });
  for (const subcommand of SUBCOMMANDS) {
    const command = program.command(subcommand.name).action(async () => {
      code = await subcommand.run(command, terminal);
    });
    subcommand.define(command);
  }
  // Set last, since a command inherits it. A Go manifest's flags end up here when `run` is missing before them.
  program.showHelpAfterError("Name a command first, as in mooring run. Add --help to see the usage.");
  try {
    await program.parseAsync(withCommand(args), { from: "user" });
    return code;
  } catch (error) {
    if (error instanceof CommanderError) return error.exitCode === 0 ? EXIT.fine : EXIT.usage;
    if (!isCloudError(error)) throw error;
    terminal.stderr.write(printable(`error: ${reword(error.message)}\nhint: ${reword(error.hint)}\n`));
    return isCloudError(error, "invalid-argument", "invalid-config") ? EXIT.usage : EXIT.problems;
  }
}
