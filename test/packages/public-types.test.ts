import { join } from "node:path";
import { expect, it } from "vitest";
import manifest from "../../package.json" with { type: "json" };
import { filesUnder, PAGES, readFromRoot } from "../support/manual.ts";
import { ROOT } from "../support/processes.ts";

const withoutComments = (code: string) => code.replace(/\/\*.*?\*\//gs, "");

it.each([".d.ts", ".d.cts"])("keeps core's machinery and zod out of the built %s files", (ending) => {
  const declarations = withoutComments(filesUnder("dist", ending).map(readFromRoot).join("\n"));
  expect(declarations).toContain("declare class ApiClient");
  expect(declarations.match(/\b(Resolver|Transport|ServerIndex|zod|Zod\w+)\b/g)).toBeNull();
});

const entries = Object.entries(manifest.exports).filter(([, target]) => typeof target !== "string");

it.each(entries)(
  "exports from %s no function or class that neither a doc nor an example shows",
  async (_, target) => {
    const code = PAGES.flatMap((page) => readFromRoot(page).match(/```.*?```|`.+?`/gs) ?? []);
    const shown = new Set([...code, ...filesUnder("examples", ".ts").map(readFromRoot)].join().match(/\w+/g));
    const names = Object.keys(await import(join(ROOT, target.import.default)));
    expect(names).not.toEqual([]);
    expect(names.filter((name) => !shown.has(name))).toEqual([]);
  },
);
