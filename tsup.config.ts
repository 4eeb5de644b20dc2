import { defineConfig, type Options } from "tsup";
import tsconfig from "./tsconfig.json" with { type: "json" };

export const buildOptions = {
  format: ["esm", "cjs"],
  target: "node20",
  dts: true,
  // Entry points share chunks, so that a program loads one copy of each class.
  splitting: true,
  clean: true,
  silent: true,
} satisfies Options;

export const BIN = "./packages/cli/src/bin.ts";

/** Every public entry point, such as `core/driver`, and its source file. */
export const entryPoints: [string, string][] = Object.entries(tsconfig.compilerOptions.paths)
  .filter(([name]) => name.startsWith("@mooring/"))
  .flatMap(([name, files]) => files.map((file): [string, string] => [name.replace("@mooring/", ""), file]));

const published = Object.fromEntries(entryPoints.filter(([name]) => name !== "core/internal"));

// The root package bundles the workspace through tsconfig's paths instead of depending on it,
// because `workspace:` dependencies cannot be installed from a git URL.
export default defineConfig({
  ...buildOptions,
  entry: { ...published, bin: BIN },
  dts: { entry: published },
});
