import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, it } from "vitest";
import { filesUnder, PAGES, readFromRoot } from "./support/manual.ts";
import { ROOT } from "./support/processes.ts";

const anchorsOf = (page: string) =>
  [...readFromRoot(page).matchAll(/^#+ (.+)$/gm)].map(([, title]) =>
    title
      .toLowerCase()
      .replace(/[^\w -]/g, "")
      .replaceAll(" ", "-"),
  );

it("has no broken link", () => {
  const broken = PAGES.flatMap((page) =>
    [...readFromRoot(page).matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]+))?\)/g)].flatMap(
      ([link, path, anchor]) => {
        const target = path ? join(dirname(page), path) : page;
        return existsSync(join(ROOT, target)) && (!anchor || anchorsOf(target).includes(anchor))
          ? []
          : [`${page}: ${link}`];
      },
    ),
  );
  expect(broken).toEqual([]);
});

it("has nothing left of a merge conflict", () => {
  expect(PAGES.filter((page) => /^(<{7}|={7}|>{7})/m.test(readFromRoot(page)))).toEqual([]);
});

it("lists every page in the README", () => {
  expect(
    filesUnder("docs", ".md").filter((page) => !readFromRoot("README.md").includes(`(${page})`)),
  ).toEqual([]);
});

it("lists every code that the source gives", () => {
  const sources = ["core", "openstack", "hetzner", "controllers", "doctor"].flatMap((name) =>
    filesUnder(`packages/${name}/src`, ".ts"),
  );
  const source = sources
    .filter((path) => !path.includes("/testing/"))
    .map(readFromRoot)
    .join("\n");
  const codes = new Set(
    [...source.matchAll(/(?:\bcode: |problems\.warn\(\s*)"([a-z-]+)"/g)].map(([, code]) => code),
  );
  // That one is zod's.
  codes.delete("custom");
  const manual = PAGES.map(readFromRoot).join("\n");
  expect(codes.size).toBeGreaterThan(50);
  expect([...codes].filter((code) => !manual.includes(`\`${code}\``))).toEqual([]);
});
