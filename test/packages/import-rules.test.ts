import { readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { ROOT, run } from "../support/processes.ts";
import { scratchFolder } from "../support/scratch.ts";

const CLOUD = "packages/hetzner/src";
const BALANCER = `${CLOUD}/load-balancer`;

const copyOf = (path: string) => ({ [path]: readFileSync(join(ROOT, path), "utf8") });
const { scripts, devDependencies } = JSON.parse(copyOf("package.json")["package.json"]);
const manifest = (name: string, more = {}) => JSON.stringify({ name, type: "module", ...more });

/** A small workspace under our own configuration, which keeps every rule. */
const CLEAN = {
  ...copyOf(".dependency-cruiser.cjs"),
  ...copyOf("knip.jsonc"),
  ...copyOf("pnpm-workspace.yaml"),
  ...copyOf("tsconfig.json"),
  "package.json": manifest("mooring", {
    devDependencies,
    scripts: { "lint:imports": scripts["lint:imports"] },
  }),
  "bench/probes/probe.mjs": "",
  "examples/one/main.ts": "",
  "test/one.test.ts": "",
  "packages/core/package.json": manifest("@mooring/core"),
  "packages/core/src/secret.ts": "export const secret = 1;",
  "packages/core/src/driver/index.ts": "export const open = 1;",
  "packages/core/src/internal/index.ts": 'export { secret } from "../secret.ts";',
  "packages/doctor/package.json": manifest("@mooring/doctor"),
  "packages/doctor/src/index.ts": 'export { secret } from "@mooring/core/internal";',
  "packages/hetzner/package.json": manifest("@mooring/hetzner"),
  [`${CLOUD}/index.ts`]: 'export type { Step } from "./load-balancer/plan/step.ts";',
  [`${BALANCER}/observe.ts`]: 'import "@mooring/core/driver"; export type Observed = string;',
  [`${BALANCER}/plan/step.ts`]: 'import type { Observed } from "../observe.ts"; export type Step = Observed;',
};

/** Runs the script on the clean workspace, with these lines added to its files. */
async function lint(additions: Record<string, string>) {
  const changed = Object.entries(additions).map(([path, line]) => [path, `${CLEAN[path] ?? ""}\n${line}`]);
  const cwd = scratchFolder({ ...CLEAN, ...Object.fromEntries(changed) });
  symlinkSync(join(ROOT, "node_modules"), join(cwd, "node_modules"));
  const env = { ...process.env, NO_COLOR: "1" };
  const { code, stdout, stderr } = await run("npm", ["run", "--silent", "lint:imports"], { cwd, env });
  return { code, output: stdout + stderr };
}

it("passes a workspace that keeps the rules", async () => {
  const { code, output } = await lint({});
  expect(code, output).toBe(0);
});

it("fails for each broken import rule", async () => {
  const { code, output } = await lint({
    [`${BALANCER}/observe.ts`]: 'import type { Step } from "./plan/step.ts"; export type { Step as Seen };',
    [`${BALANCER}/observe/tree.ts`]: 'import "../plan/step.ts";',
    [`${CLOUD}/index.ts`]: `import "./load-balancer/observe/tree.ts"; import "@mooring/doctor"; import "./nowhere.ts";
      export type { Seen } from "./load-balancer/observe.ts";`,
    [`${CLOUD}/testing/index.ts`]: 'import "@mooring/core/internal";',
    "packages/hetzner/test/one.test.ts": 'import "../../core/src/secret.ts";',
  });
  expect([...output.matchAll(/error (\S+: \S+)/g)].map(([, violation]) => violation).sort()).toEqual([
    `cloud-uses-public-core: ${CLOUD}/testing/index.ts`,
    `no-cycle: ${BALANCER}/observe.ts`,
    `only-driver-and-apply-import-planners: ${BALANCER}/observe.ts`,
    `only-driver-and-apply-import-planners: ${BALANCER}/observe/tree.ts`,
    `packages-depend-on-core-alone: ${CLOUD}/index.ts`,
    "packages-meet-at-entry-points: packages/hetzner/test/one.test.ts",
    `resolvable: ${CLOUD}/index.ts`,
  ]);
  // So the failure is the rules' own.
  expect(output).not.toContain("Unused");
  expect(code).not.toBe(0);
});

it("fails for an unused file, export or type, also in core/internal", async () => {
  const { code, output } = await lint({
    [`${CLOUD}/forgotten.ts`]: "export {};",
    [`${BALANCER}/observe.ts`]: "export const spareValue = 1; export type SpareType = number;",
    "packages/core/src/internal/index.ts": "export const spareInternal = 1;",
  });
  for (const unused of ["forgotten.ts", "spareValue", "SpareType", "spareInternal"])
    expect(output).toContain(unused);
  expect(output).toContain("no dependency violations");
  expect(code).not.toBe(0);
});
