import { addCloudFlags, type CloudFlags, clouds, EXIT, outputOption, type Subcommand } from "../command.ts";
import { rewordAll } from "../reword.ts";
import { printable, printFields, printJSON } from "../terminal.ts";

interface Flags extends CloudFlags {
  readonly cloudProvider: string;
  readonly output: "text" | "json";
}

export const config: Subcommand = {
  name: "config",
  define(command) {
    command.description("show the settings in force, with secrets masked and without using the network");
    addCloudFlags(command, { required: true }).addOption(outputOption());
  },
  async run(command, terminal) {
    const { cloudProvider, cloudConfig, output } = command.opts<Flags>();
    const cloud = clouds.get(cloudProvider);
    const loaded = await cloud.loadConfig({ cloudConfig, env: terminal.env });
    const masked = cloud.maskConfig?.(loaded.config);
    const warnings = rewordAll(loaded.warnings);
    if (output === "json") {
      printJSON(terminal, { config: masked, warnings });
    } else {
      printFields(terminal, masked);
      for (const { message, hint } of warnings)
        terminal.stdout.write(printable(`\nwarning: ${message}\nhint: ${hint}\n`));
    }
    return EXIT.fine;
  },
};
