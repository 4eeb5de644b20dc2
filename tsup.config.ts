import { rmSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { defineConfig, type Options } from "tsup";
import tsconfig from "./tsconfig.json" with { type: "json" };
import { licences } from "./tsup.licences.ts";

export const buildOptions: Options = {
  format: ["esm", "cjs"],
  target: "node20",
  // Entry points share chunks, so that a program loads one copy of each class.
  splitting: true,
  // It is ESM only, and the CommonJS build must load where `require` cannot take ESM, as under Jest.
  noExternal: ["@exodus/bytes"],
  esbuildPlugins: [licences("dist/LICENSES.txt")],
  silent: true,
  esbuildOptions(options) {
    // On Node 20, `{ ...a, b }` makes a new hidden class each time, which only a full collection frees.
    options.supported = { "object-rest-spread": false };
  },
};

const TYPES = fileURLToPath(new URL(".types", import.meta.url));

export const BIN = "./packages/cli/src/bin.ts";

/** Every entry point, such as `core/driver`, and its source file. */
export const entryPoints: [string, string][] = Object.entries(tsconfig.compilerOptions.paths)
  .filter(([name]) => name.startsWith("@mooring/"))
  .flatMap(([name, files]) => files.map((file): [string, string] => [name.replace("@mooring/", ""), file]));

const declarationOf = (file: string) => join(TYPES, file.replace(/\.ts$/, ".d.ts"));

/**
 * Bundles the declarations that `npm run declarations` has written.
 * Given the sources, tsup would load the compiler once for each entry point, which is much slower.
 */
export const typesOf = (entries: [string, string][]) => ({
  entry: Object.fromEntries(entries.map(([name, file]) => [name, declarationOf(file)])),
  compilerOptions: {
    paths: Object.fromEntries(entryPoints.map(([name, file]) => [`@mooring/${name}`, [declarationOf(file)]])),
  },
});

// The root package bundles the workspace through tsconfig's paths instead of depending on it,
// because `workspace:` dependencies cannot be installed from a git URL.
const library: Options = {
  ...buildOptions,
  entry: Object.fromEntries(entryPoints),
  dts: typesOf(entryPoints.filter(([name]) => name !== "core/internal")),
};

// The libraries that only the command loads are devDependencies here, and so are bundled into it.
// That takes a tenth of the space that installing them would.
const command: Options = {
  ...buildOptions,
  entry: { bin: BIN },
  format: "esm",
  // Those libraries `require` Node's own modules.
  banner: {
    js: 'import { createRequire as requireFrom } from "node:module"; const require = requireFrom(import.meta.url);',
  },
  esbuildPlugins: [
    licences("dist/bin.LICENSES.txt"),
    {
      name: "built-library",
      setup: (build) =>
        build.onResolve({ filter: /^@mooring\// }, ({ path }) => ({
          path: `${path.replace("@mooring", ".")}.js`,
          external: true,
        })),
    },
  ],
};

export default defineConfig(() => {
  // The two builds run side by side, so neither may clean the folder itself.
  rmSync("dist", { recursive: true, force: true });
  return [library, command];
});
