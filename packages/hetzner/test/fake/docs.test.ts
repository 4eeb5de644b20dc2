import { beforeEach, expect, it } from "vitest";
import { expectGenerated } from "../../../../test/support/docs.ts";
import { skipWithoutSpecs } from "../../../../test/support/specs.ts";
import { documentedOperations, servedOperations } from "../support/api-document.ts";

beforeEach(skipWithoutSpecs);

const rootOf = (operation: string) => operation.split("/")[1];

it("the fake's page says which operations it serves", async () => {
  const [all, served] = [[...documentedOperations().keys()], servedOperations()];
  expect(all).toEqual(expect.arrayContaining(served));
  const rows = [...new Set(all.map(rootOf))].map((root) => {
    const own = all.filter((name) => rootOf(name) === root);
    const missing = own.filter((name) => !served.includes(name));
    const names =
      missing.length === own.length
        ? "All"
        : missing.map((name) => `\`${name.split("/").at(-1)}\``).join(", ");
    return `| \`/${root}\` | ${own.length - missing.length} of ${own.length} | ${names} |`;
  });
  const total = `| All paths | ${served.length} of ${all.length} | |`;
  const coverage = ["| Path | Operations served | Not served |", "|---|---|---|", ...rows, total].join("\n");
  await expectGenerated("fake-hetzner.md", { coverage });
});
