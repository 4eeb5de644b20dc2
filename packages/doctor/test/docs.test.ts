import { it } from "vitest";
import { expectGenerated, markdownTable } from "../../../test/support/docs.ts";
import { CODES } from "../src/codes.ts";

it("docs/doctor.md lists every code", async () => {
  const rows = Object.entries(CODES).map(([code, meaning]) => [`\`${code}\``, meaning]);
  await expectGenerated("doctor.md", { codes: markdownTable(["Code", "Meaning"], rows) });
});
