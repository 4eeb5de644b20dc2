// Exits with 0 if dist/ is newer than all that it is made from. npm runs `prepare` twice for an install from git,
// and this spares the second build.
import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";

const changedAt = (path) => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;

// A folder's time shows that a file has left it.
const sources = readdirSync("packages")
  .map((name) => join("packages", name, "src"))
  .filter(changedAt)
  .flatMap((folder) => [
    folder,
    ...readdirSync(folder, { recursive: true }).map((path) => join(folder, path)),
  ]);
const settings = readdirSync(".").filter((name) => /^(package\.json|pnpm-|tsconfig|tsup)/.test(name));
const builtAt = Math.min(
  ...["dist/bin.js", "dist/core.js", "dist/core.cjs", "dist/core.d.ts"].map(changedAt),
);

process.exitCode = [...sources, ...settings].every((path) => changedAt(path) < builtAt) ? 0 : 1;
