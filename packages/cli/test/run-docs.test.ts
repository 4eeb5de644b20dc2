import { Command } from "commander";
import { it } from "vitest";
import { expectGenerated, markdownTable } from "../../../test/support/docs.ts";
import { addRunFlags } from "../src/commands/run/flags.ts";
import { IGNORED_FLAGS } from "../src/commands/run/go-arguments.ts";

it("documents every flag of run", async () => {
  const command = new Command();
  addRunFlags(command);
  const help = command.createHelp();
  const meaningOf = (option) =>
    help
      .optionDescription(option)
      .replace(/,? ?preset: "true"/, "")
      .replace(" ()", "");
  const rows = command.options
    .filter(({ hidden }) => !hidden)
    .map((option) => [`\`${option.flags}\``, meaningOf(option)]);
  await expectGenerated("run.md", {
    flags: markdownTable(["Flag", "Meaning"], rows),
    ignored: IGNORED_FLAGS.map((name) => `\`--${name}\``).join(", "),
  });
});
