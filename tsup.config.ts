import { copyFile } from "node:fs/promises";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { defineConfig, type Options } from "tsup";
import tsconfig from "./tsconfig.json" with { type: "json" };

const BUNDLED_LICENCE = new URL("node_modules/@exodus/bytes/LICENSE", import.meta.url);

export const buildOptions = {
  format: ["esm", "cjs"],
  target: "node20",
  // Entry points share chunks, so that a program loads one copy of each class.
  splitting: true,
  // It is ESM only, and the CommonJS build must load where `require` cannot take ESM, as under Jest.
  noExternal: ["@exodus/bytes"],
  // Its licence has to travel with the copy.
  onSuccess: () => copyFile(BUNDLED_LICENCE, "dist/LICENSE.exodus-bytes"),
  clean: true,
  silent: true,
} satisfies Options;

const TYPES = fileURLToPath(new URL(".types", import.meta.url));

export const BIN = "./packages/cli/src/bin.ts";

/** Every public entry point, such as `core/driver`, and its source file. */
export const entryPoints: [string, string][] = Object.entries(tsconfig.compilerOptions.paths)
  .filter(([name]) => name.startsWith("@mooring/"))
  .flatMap(([name, files]) => files.map((file): [string, string] => [name.replace("@mooring/", ""), file]));

const declarationOf = (file: string) => join(TYPES, file.replace(/\.ts$/, ".d.ts"));

/**
 * Bundles the declarations that `tsc -p tsconfig.types.json` has written.
 * Given the sources, tsup would load the compiler once for each entry point, which is much slower.
 */
export const typesOf = (entries: [string, string][]) => ({
  entry: Object.fromEntries(entries.map(([name, file]) => [name, declarationOf(file)])),
  compilerOptions: {
    paths: Object.fromEntries(entryPoints.map(([name, file]) => [`@mooring/${name}`, [declarationOf(file)]])),
  },
});

const published = entryPoints.filter(([name]) => name !== "core/internal");

// The root package bundles the workspace through tsconfig's paths instead of depending on it,
// because `workspace:` dependencies cannot be installed from a git URL.
export default defineConfig({
  ...buildOptions,
  entry: { ...Object.fromEntries(published), bin: BIN },
  dts: typesOf(published),
});
