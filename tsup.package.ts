import { basename } from "node:path";
import { defineConfig } from "tsup";
import { BIN, buildOptions, entryPoints, typesOf } from "./tsup.config.ts";

// Builds the `@mooring/*` package in the working directory.
const entry = entryPoints.flatMap(([name, file]): [string, string][] => {
  const [owner, subpath = "index"] = name.split("/");
  return owner === basename(process.cwd()) ? [[subpath, file]] : [];
});

export default defineConfig(
  entry.length > 0
    ? {
        ...buildOptions,
        clean: true,
        entry: Object.fromEntries(entry.map(([subpath, file]) => [subpath, `../../${file}`])),
        dts: typesOf(entry),
      }
    : { ...buildOptions, clean: true, entry: { bin: `../../${BIN}` }, format: "esm" },
);
