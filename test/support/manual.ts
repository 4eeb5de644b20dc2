import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { ROOT } from "./processes.ts";

export const filesUnder = (folder: string, ending: string) =>
  readdirSync(join(ROOT, folder), { recursive: true, encoding: "utf8" })
    .filter((path) => path.endsWith(ending))
    .map((path) => join(folder, path));

export const readFromRoot = (path: string) => readFileSync(join(ROOT, path), "utf8");

export const PAGES = [
  "README.md",
  "CONTRIBUTING.md",
  "examples/README.md",
  "lab/README.md",
  "lab/behaviour.md",
  ...filesUnder("docs", ".md"),
];

/** Each `ts` block of the manual, with a file name that says where it stands. */
export const codeBlocks = (pages = PAGES, root = ROOT) =>
  pages.flatMap((page) =>
    [...readFileSync(join(root, page), "utf8").matchAll(/^```ts\n(.*?)^```/gms)].map(([, code], i) => ({
      file: `${page.replaceAll("/", "-")}.${i + 1}.mts`,
      code,
    })),
  );
