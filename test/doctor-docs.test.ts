import { it } from "vitest";
import { runCli } from "../packages/cli/test/run-cli.ts";
import { CODES } from "../packages/doctor/src/codes.ts";
import { example } from "../packages/doctor/test/support.ts";
import { expectGenerated, markdownTable } from "./support/docs.ts";

it("docs/doctor.md lists every code, and shows real output", async () => {
  const rows = Object.entries(CODES).map(([code, meaning]) => [`\`${code}\``, meaning]);
  const { stdout } = await runCli(["doctor", "-f", example("2-cluster-api-waits")]);
  await expectGenerated("doctor.md", {
    codes: markdownTable(["Code", "Meaning"], rows),
    sample: ["```text", stdout.split("\n\n")[0], "```"].join("\n"),
  });
});
