// The programs in the docs and examples of release 0.1.0, taken from git and tried on today's build.
import {
  cpSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { buildNode, buildService } from "@mooring/core/testing";
import { startFakeHetzner } from "@mooring/hetzner/testing";
import { startFakeOpenStack } from "@mooring/openstack/testing";
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from "vitest";
import { codeBlocks } from "../support/manual.ts";
import { ROOT, run, USERS_TSC } from "../support/processes.ts";

const RELEASE = "f58478f";

const folder = mkdtempSync(join(tmpdir(), "mooring-earlier-"));
const inFolder = (path: string) => join(folder, path);
const filesIn = (path: string, ending: string) =>
  readdirSync(inFolder(path), { recursive: true, encoding: "utf8" })
    .filter((name) => name.endsWith(ending))
    .map((name) => join(path, name));

let blocks: { file: string; code: string }[];

async function succeed(file: string, args: string[], options = {}): Promise<string> {
  const { code, stdout, stderr } = await run(file, args, options);
  expect(code, `${file} ${args.join(" ")}\n${stdout}\n${stderr}`).toBe(0);
  return stdout;
}

/** With none of this machine's variables, so that only a fake can be reached. */
const runProgram = (args: string[], env = {}) =>
  succeed(process.execPath, ["--import", "tsx", ...args], { cwd: folder, env: { HOME: folder, ...env } });

beforeAll(async () => {
  // This needs the git history, so a shallow clone fails here.
  await succeed("git", ["archive", "-o", inFolder("release.tar"), RELEASE, "README.md", "docs", "examples"]);
  await succeed("tar", ["-xf", "release.tar"], { cwd: folder });
  writeFileSync(inFolder("package.json"), '{ "type": "module" }');
  mkdirSync(inFolder("node_modules"));
  symlinkSync(ROOT, inFolder("node_modules/mooring"));
  for (const name of ["@kubernetes", "@types", "cli-table3", "tsx", "zod"])
    symlinkSync(join(ROOT, "node_modules", name), inFolder(`node_modules/${name}`));
  blocks = codeBlocks(["README.md", ...filesIn("docs", ".md")], folder);
  for (const { file, code } of blocks) writeFileSync(inFolder(file), code);
});

afterAll(() => rmSync(folder, { recursive: true, force: true }));

it("compiles every example and every code block", async () => {
  const files = [...filesIn("examples", ".ts"), ...blocks.map(({ file }) => file)];
  const compilerOptions = {
    module: "nodenext",
    target: "es2023",
    lib: ["es2023", "esnext.disposable"],
    types: ["node"],
    strict: true,
    noEmit: true,
    skipLibCheck: true,
    allowImportingTsExtensions: true,
  };
  writeFileSync(inFolder("tsconfig.check.json"), JSON.stringify({ compilerOptions, files }));
  expect(files).toHaveLength(15 + 19);
  await succeed(USERS_TSC, ["-p", inFolder("tsconfig.check.json")]);
});

// two-clouds needs a Kubernetes, so it is only compiled.
it.each([
  ["custom-controller/main.ts", /with 0 writes.*with 0 writes/s],
  ["provider-ids/main.ts", /"kind":"robot","id":321.*Write hcloud:\/\/4711\./s],
  ["config-drive/main.ts examples/config-drive/sample", /^--provider-id=openstack:\/\/\/.+\n--node-ip=/],
  ["integration-test/suite.ts", /# pass 2\n# fail 0\n/],
  ["third-cloud/conformance.ts", /# pass [3-9]\d\n# fail 0\n/],
])("runs examples/%s", async (command, output) => {
  expect(await runProgram(["--test-reporter=tap", ...`examples/${command}`.split(" ")])).toMatch(output);
});

/** What a block leaves to its reader: variables, code for what it only declares, and text to put in place of other. */
interface Given {
  env?: object;
  prelude?: string;
  replace?: Record<string, string>;
}

const declaring = (values: object) => `Object.assign(globalThis, ${JSON.stringify(values)});`;

async function onHetzner(): Promise<Given> {
  const fake = await startFakeHetzner();
  onTestFinished(() => fake.close());
  const nodes = [buildNode({ ...fake.addServer({ name: "worker-1" }), podCIDRs: ["10.244.1.0/24"] })];
  const env = { HCLOUD_LOAD_BALANCERS_LOCATION: "fsn1", ...fake.env };
  cpSync(inFolder("examples/failures/healthy-hetzner"), inFolder("dump"), { recursive: true });
  const nodeList = { apiVersion: "v1", kind: "NodeList", items: nodes };
  return {
    env,
    prelude: declaring({ clusterID: "prod", nodes, nodeList, service: buildService({ ports: [80] }) }),
  };
}

async function onOpenStack(): Promise<Given> {
  const fake = await startFakeOpenStack();
  onTestFinished(() => fake.close());
  fake.addServer({ name: "worker-1" });
  const { OS_AUTH_URL, OS_USERNAME, OS_PASSWORD, OS_PROJECT_NAME, OS_USER_DOMAIN_NAME } = fake.env;
  writeFileSync(
    inFolder("cloud.conf"),
    `[Global]\nauth-url=${OS_AUTH_URL}\nusername=${OS_USERNAME}\npassword=${OS_PASSWORD}\ntenant-name=${OS_PROJECT_NAME}
domain-name=${OS_USER_DOMAIN_NAME}\n[Route]\nrouter-id=${fake.ids.router}\n`,
  );
  return {
    replace: { "/etc/kubernetes/cloud.conf": "cloud.conf" },
    prelude: declaring({ clusterID: "prod" }),
  };
}

const after = (prelude: string) => async (): Promise<Given> => ({ prelude });
const alone = after("");

/** A block that prints nothing is followed by a line that shows what it has done. */
const RUNS: Record<string, [given: () => Promise<Given>, output: RegExp, ending?: string]> = {
  "README.md.1": [onOpenStack, /^openstack:\/\/\/.*10\.244\.1\.0\/24/s],
  "docs-adding-a-cloud.md.1": [
    after(`globalThis.sdk = { listServers: async () => [{ instance: {
      providerID: "puddle://1", id: "1", name: "worker-1", state: "running", addresses: [], labels: {} } }] };`),
    /^found\n$/,
    'console.log((await cloud.instances.lookup({ metadata: { name: "worker-1" } })).kind);',
  ],
  "docs-controllers.md.2": [
    after(`const stop = new AbortController();
      Object.assign(globalThis, { signal: stop.signal, reconcile: async (key) => stop.abort(console.log(key)) });`),
    /^default\/web\n$/,
  ],
  "docs-doctor.md.1": [onHetzner, /^\d+ findings$/m, 'console.log(report.findings.length + " findings");'],
  "docs-doctor.md.2": [
    after(
      declaring({
        machine: { metadata: { name: "worker-1" }, spec: { providerID: "hcloud://1" } },
        nodes: [buildNode({ name: "worker-1" })],
      }),
    ),
    /^worker-1 \[\s+\{\s+code:/,
  ],
  "docs-embedding.md.1": [onHetzner, /^hcloud:\/\/\d+ .*ingress: \[\s+\{ ip:/s],
  "docs-embedding.md.2": [
    after(`globalThis.cloud = (await import("mooring/core/testing")).createFakeProvider();
      cloud.failNext({ status: 503 });
      console.error = console.log;`),
    /^unavailable .*Try again in \d+ ms/s,
  ],
  "docs-fake-hetzner.md.1": [alone, /destination: '10\.244\.1\.0\/24'/],
  "docs-fake-openstack.md.1": [alone, /kind: 'found'.*status: 503/s],
  "docs-hetzner.md.1": [onHetzner, /kind: 'found'.*10\.244\.1\.0\/24.*ingress:/s],
  "docs-openstack.md.1": [onOpenStack, /^openstack\n$/, "console.log(cloud.name);"],
  "docs-provider-ids.md.1": [alone, /^Write hcloud:\/\/4711/],
  "docs-testing.md.1": [alone, /^1\n$/, "console.log(cloud.state.balancers.length);"],
};

const ONLY_COMPILED = {
  "docs-controllers.md.1": "needs a Kubernetes",
  "docs-hetzner-settings.md.1": "connects to Hetzner's own endpoint",
  "docs-metadata.md.1": "asks the metadata service of the machine that it runs on",
  "docs-metadata.md.2": "reads the config drive of the machine that it runs on",
  "docs-openstack-settings.md.1": "signs in to the Keystone that it names",
  "docs-testing.md.2": "needs a harness, which third-cloud/conformance.ts supplies to the same call",
};

describe("the code blocks", () => {
  it("are each run, or have a reason why not", () => {
    const accountedFor = Object.keys({ ...RUNS, ...ONLY_COMPILED }).map((name) => `${name}.mts`);
    expect(accountedFor.sort()).toEqual(blocks.map(({ file }) => file).sort());
  });

  it.each(Object.entries(RUNS))("run: %s", async (name, [given, output, ending = ""]) => {
    const { env, prelude, replace = {} } = await given();
    let code = readFileSync(inFolder(`${name}.mts`), "utf8");
    for (const [text, other] of Object.entries(replace)) code = code.replaceAll(text, other);
    writeFileSync(inFolder("run.mts"), [prelude, code, ending].join("\n"));
    expect(await runProgram(["run.mts"], env)).toMatch(output);
  });
});
