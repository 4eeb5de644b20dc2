import { type CloudDefinition, createRegistry } from "@mooring/core";
import { hetzner } from "@mooring/hetzner";
import { openstack } from "@mooring/openstack";
import { type Command, Option } from "commander";
import type { Terminal } from "./terminal.ts";

export const EXIT = { fine: 0, problems: 1, usage: 2 } as const;

export type ExitCode = (typeof EXIT)[keyof typeof EXIT];

/** One `mooring` command. It parses arguments and prints, and leaves the logic to the packages. */
export interface Subcommand {
  readonly name: string;
  /** Adds its description, arguments and flags. */
  define(command: Command): void;
  /** A `CloudError` that it throws is printed with its hint. */
  run(command: Command, terminal: Terminal): Promise<ExitCode>;
}

export const clouds = createRegistry([openstack, hetzner] satisfies CloudDefinition[]);

export interface CloudFlags {
  readonly cloudProvider?: string;
  readonly cloudConfig?: string;
}

export function addCloudFlags(command: Command, { required }: { required: boolean }): Command {
  return command
    .addOption(
      new Option("--cloud-provider <name>", "the cloud")
        .choices(clouds.names())
        .makeOptionMandatory(required),
    )
    .option("--cloud-config <file>", "the cloud.conf, on OpenStack");
}

export function outputOption(...otherFormats: string[]): Option {
  return new Option("-o, --output <format>", "how to print the result")
    .choices(["text", "json", ...otherFormats])
    .default("text");
}
