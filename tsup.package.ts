import { basename } from "node:path";
import { defineConfig } from "tsup";
import { BIN, buildOptions, entryPoints } from "./tsup.config.ts";

// Builds the `@mooring/*` package in the working directory.
const entry = entryPoints.flatMap(([name, file]) => {
  const [owner, subpath = "index"] = name.split("/");
  return owner === basename(process.cwd()) ? [[subpath, `../../${file}`]] : [];
});

export default defineConfig(
  entry.length > 0
    ? { ...buildOptions, entry: Object.fromEntries(entry) }
    : { ...buildOptions, entry: { bin: `../../${BIN}` }, format: "esm", dts: false },
);
