import { spawn } from "node:child_process";
import { cpSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { startFakeHetzner } from "@mooring/hetzner/testing";
import { afterAll, beforeAll, describe, expect, it, onTestFinished, vi } from "vitest";
import manifest from "../../package.json" with { type: "json" };
import { fetchFrom, freePort, kubeconfigOf } from "../../packages/cli/test/support.ts";
import tools from "../../tools/package.json" with { type: "json" };
import { codeBlocks } from "../support/manual.ts";
import { ENV_OUTSIDE, ROOT, run, USERS_TSC } from "../support/processes.ts";
import { scratchFile, serve } from "../support/scratch.ts";

const PNPM = ["--yes", /pnpm@[\d.]+/.exec(manifest.scripts.setup)[0]];
const NAMES = readdirSync(join(ROOT, "packages"));
const SUBPATHS = Object.keys(manifest.exports)
  .filter((key) => !key.endsWith(".json"))
  .map((key) => key.slice(2));

const work = mkdtempSync(join(tmpdir(), "mooring-install-"));
const tarball = (name: string) => join(work, `mooring-${name}-${manifest.version}.tgz`);
const tool = (name: string) => join(ROOT, "node_modules/.bin", name);

async function succeed(cwd: string, file: string, ...args: string[]): Promise<string> {
  const { code, stdout, stderr } = await run(file, args, { cwd, env: ENV_OUTSIDE });
  expect(code, `${file} ${args.join(" ")}\n${stdout}\n${stderr}`).toBe(0);
  return stdout;
}

async function project(name: string, manager: string, dependencies: object, pnpm = {}): Promise<string> {
  const folder = join(work, name);
  mkdirSync(folder);
  writeFileSync(
    join(folder, "package.json"),
    JSON.stringify({ private: true, type: "module", dependencies, pnpm }),
  );
  if (manager === "npm")
    await succeed(folder, "npm", "install", "--no-audit", "--no-fund", "--prefer-offline");
  else await succeed(folder, "npx", ...PNPM, "install", "--prefer-offline");
  return folder;
}

/** Its arguments, log, certificate and metrics each come from a library, which the root package bundles. */
async function expectCommandToRun(command: string) {
  expect((await succeed(work, command, "--version")).trim()).toBe(manifest.version);
  const fake = await startFakeHetzner();
  onTestFinished(fake.close);
  const apiServer = await serve(({ url }, response) => {
    if (!url.includes("watch="))
      response.end('{ "metadata": { "uid": "1", "resourceVersion": "1" }, "items": [] }');
  });
  const port = await freePort();
  const flags = [
    "--cloud-provider=hcloud",
    `--kubeconfig=${scratchFile("kubeconfig", kubeconfigOf(apiServer))}`,
    "--leader-elect=false",
    "--bind-address=127.0.0.1",
    `--secure-port=${port}`,
    "--authorization-always-allow-paths=/metrics",
  ];
  const child = spawn(command, ["run", ...flags], { env: { PATH: process.env.PATH, ...fake.env } });
  onTestFinished(() => void child.kill());
  let log = "";
  child.stderr.on("data", (chunk) => {
    log += chunk;
  });
  await vi.waitFor(() => expect(log).toContain('"msg":"The controllers have started."'), 60_000);
  expect(await fetchFrom(port, "/metrics")).toMatch(/^200 .*process_resident_memory_bytes/s);
}

/** Runs the main job and the command, loads every subpath both ways, and type-checks `sources` against the install. */
async function expectUsable(folder: string, prefix: string, sources: { file: string; code: string }[]) {
  const localised = (code: string) => code.replaceAll('"mooring/', `"${prefix}/`);
  for (const example of ["demo", "node-pool", "remediation"]) {
    const copy = join(folder, example);
    cpSync(join(ROOT, "examples", example), copy, { recursive: true });
    for (const file of readdirSync(copy).map((name) => join(copy, name)))
      writeFileSync(file, localised(readFileSync(file, "utf8")));
  }
  expect((await succeed(folder, tool("tsx"), "demo/main.ts")).match(/was rebooted/g)).toHaveLength(2);
  await expectCommandToRun(join(folder, "node_modules/.bin/mooring"));

  const specifiers = SUBPATHS.map((subpath) => `${prefix}/${subpath}`);
  const loadBoth = `for (const name of ${JSON.stringify(specifiers)}) import(name).then((esm) =>
    require("node:assert").deepStrictEqual(Object.keys(require(name)).sort(), Object.keys(esm).sort(), name));`;
  await succeed(
    folder,
    process.execPath,
    "--no-experimental-require-module",
    "--input-type=commonjs",
    "-e",
    loadBoth,
  );

  const reexports = specifiers.map((name, i) => `export * as entry${i} from "${name}";`).join("\n");
  const files = [...sources, { file: "esm.mts", code: reexports }, { file: "cjs.cts", code: reexports }];
  for (const { file, code } of files) writeFileSync(join(folder, file), localised(code));
  for (const [module, moduleResolution] of [
    ["nodenext", "nodenext"],
    ["preserve", "bundler"],
  ]) {
    const typeRoots = [join(ROOT, "node_modules/@types")];
    const paths = { vitest: [join(ROOT, "node_modules/vitest/dist/index.d.ts")] };
    const compilerOptions = {
      module,
      moduleResolution,
      target: "es2023",
      strict: true,
      noEmit: true,
      skipLibCheck: true,
      types: ["node"],
      typeRoots,
      paths,
    };
    writeFileSync(
      join(folder, "tsconfig.json"),
      JSON.stringify({ compilerOptions, files: files.map(({ file }) => file) }),
    );
    await succeed(folder, USERS_TSC);
  }
}

/** What the manual's programs import besides Mooring. */
const OWN = {
  zod: manifest.dependencies.zod,
  "@kubernetes/client-node": tools.devDependencies["@kubernetes/client-node"],
};

afterAll(() => rmSync(work, { recursive: true, force: true }));

describe("the @mooring/* tarballs", () => {
  const all = () => Object.fromEntries(NAMES.map((name) => [`@mooring/${name}`, `file:${tarball(name)}`]));

  beforeAll(() => succeed(ROOT, "npm", "run", "pack", "--", "--pack-destination", work));

  it.each(NAMES)("of %s passes publint and attw", async (name) => {
    await succeed(work, tool("publint"), "run", tarball(name), "--strict");
    if (name !== "cli")
      await succeed(work, tool("attw"), tarball(name), "--profile", "node16", "--no-definitely-typed");
  });

  it.each(["npm", "pnpm"])("work when installed with %s", async (manager) => {
    await expectUsable(
      await project(`tarballs-${manager}`, manager, { ...all(), ...OWN }, { overrides: all() }),
      "@mooring",
      [],
    );
  });

  it("of Hetzner bring no Kubernetes client, no test runner and nothing of OpenStack", async () => {
    const dependencies = {
      "@mooring/hetzner": all()["@mooring/hetzner"],
      "@mooring/core": all()["@mooring/core"],
    };
    const { packages } = JSON.parse(
      readFileSync(join(await project("hetzner-only", "npm", dependencies), "package-lock.json"), "utf8"),
    );
    const installed = Object.keys(packages)
      .filter(Boolean)
      .map((path) => path.replace("node_modules/", ""));
    expect(installed.filter((name) => /mooring|kubernetes|openstack|vitest|jest/.test(name))).toEqual([
      "@mooring/core",
      "@mooring/hetzner",
    ]);
    const asked = Object.keys(dependencies).flatMap((name) =>
      Object.keys(packages[`node_modules/${name}`].dependencies),
    );
    expect([...new Set(asked)].sort()).toEqual([
      "@mooring/core",
      "fastest-levenshtein",
      "ipaddr.js",
      "js-yaml",
      "raw-body",
      "undici",
      "zod",
    ]);
  });
});

describe("the root package from a git URL", () => {
  const dependencies = { mooring: `git+file://${ROOT}`, ...OWN };

  it("works with npm, and every code block of the manual type-checks against it", async () => {
    const folder = await project("git-npm", "npm", dependencies);
    await expectUsable(folder, "mooring", codeBlocks());
    const installed = join(folder, "node_modules/mooring");
    expect(readFileSync(join(installed, "dist/bin.LICENSES.txt"), "utf8")).toMatch(
      /== pino .*Permission is hereby/s,
    );
    await succeed(work, tool("publint"), "run", installed, "--strict", "--pack", "false");
    await succeed(
      work,
      "tar",
      "-czf",
      "root.tgz",
      "--transform",
      "s/^mooring/package/",
      "-C",
      join(installed, ".."),
      "mooring",
    );
    await succeed(work, tool("attw"), "root.tgz", "--profile", "node16", "--no-definitely-typed");
  });

  it("works with pnpm", async () => {
    // pnpm builds a git dependency only if that very commit is allowed to.
    const url = `${dependencies.mooring}#${(await succeed(ROOT, "git", "rev-parse", "HEAD")).trim()}`;
    const folder = await project(
      "git-pnpm",
      "pnpm",
      { ...dependencies, mooring: url },
      { onlyBuiltDependencies: [`mooring@${url}`] },
    );
    await expectUsable(folder, "mooring", []);
  });
});
