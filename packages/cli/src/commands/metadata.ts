import { valueTypes } from "@mooring/core/driver";
import { InvalidArgumentError } from "commander";
import { addCloudFlags, type CloudFlags, clouds, EXIT, outputOption, type Subcommand } from "../command.ts";
import { printFields, printJSON } from "../terminal.ts";

interface Flags extends CloudFlags {
  readonly configDrive?: string;
  readonly endpoint?: string;
  readonly timeout?: number;
  readonly output: "text" | "json" | "provider-id";
}

function parseTimeoutMs(text: string): number {
  const ms = valueTypes.durationMs.parse(text);
  if (ms) return ms;
  throw new InvalidArgumentError("Expected a duration such as 10s.");
}

export const metadata: Subcommand = {
  name: "metadata",
  define(command) {
    addCloudFlags(command.description("show this machine's identity in its cloud"), { required: false })
      .option("--config-drive <path>", "an OpenStack config drive: a folder, an image or a device")
      .option("--endpoint <url>", "the metadata service (default: its link-local addresses)")
      .option("--timeout <duration>", "how long each request may take (default: 1.5s)", parseTimeoutMs)
      .addOption(outputOption("provider-id"));
  },
  async run(command, terminal) {
    const { cloudProvider, cloudConfig, configDrive, endpoint, timeout, output } = command.opts<Flags>();
    const name = cloudProvider ?? (configDrive === undefined ? undefined : "openstack");
    const cloud = name === undefined ? undefined : clouds.get(name);
    if (!cloud?.identifyMachine) return command.error("error: name the cloud with --cloud-provider <name>");
    const { env } = terminal;
    const machine = await cloud.identifyMachine({
      cloudConfig,
      env,
      configDrive,
      endpoint,
      timeoutMs: timeout,
    });
    if (output === "provider-id") terminal.stdout.write(`${machine.providerID}\n`);
    else if (output === "json") printJSON(terminal, machine);
    else printFields(terminal, machine);
    return EXIT.fine;
  },
};
