import { cpSync, mkdirSync, readFileSync, statSync } from "node:fs";
import { basename, join } from "node:path";
import { expect, it } from "vitest";
import { ROOT, run } from "../support/processes.ts";
import { scratchFile, scratchFolder, serveNothing } from "../support/scratch.ts";

const isInContext = (path: string) => !["node_modules", "dist"].includes(basename(path));

/** Follows the Dockerfile without a container engine: each stage is a folder, and this machine's Node stands in for the base. */
async function build() {
  const stages = new Map<string, string>();
  const image = { root: "", workdir: "", user: "", entrypoint: [] };
  for (const [, instruction, rest] of readFileSync(join(ROOT, "deploy/Dockerfile"), "utf8").matchAll(
    /^([A-Z]+) (.+)$/gm,
  )) {
    const words = rest.split(" ");
    if (instruction === "FROM") {
      image.root = scratchFolder();
      stages.set(`--from=${words[2]}`, image.root);
    } else if (instruction === "WORKDIR") {
      image.workdir = join(image.root, rest);
      mkdirSync(image.workdir);
    } else if (instruction === "COPY") {
      const stage = stages.get(words[0]);
      const target = join(image.workdir, words.pop());
      for (const source of words.slice(stage ? 1 : 0).map((path) => join(stage ?? ROOT, path))) {
        const options = { recursive: true, verbatimSymlinks: true, ...(!stage && { filter: isInContext }) };
        cpSync(source, statSync(source).isDirectory() ? target : join(target, basename(source)), options);
      }
    } else if (instruction === "RUN") {
      const { code, stdout, stderr } = await run("sh", ["-c", rest], { cwd: image.workdir });
      expect(code, `${rest}\n${stdout}${stderr}`).toBe(0);
    } else if (instruction === "USER") image.user = rest;
    else if (instruction === "ENTRYPOINT") image.entrypoint = JSON.parse(rest);
    else throw new Error(`This test does not know ${instruction}`);
  }
  return image;
}

it("builds, by the Dockerfile's steps, a program that has all its dependencies", async () => {
  const { workdir, user, entrypoint } = await build();
  expect(user).toMatch(/^[1-9]\d*:/);
  // This gets as far as the API server, which is after everything that `run` loads late.
  const context = { cluster: "c", user: "u" };
  const kubeconfig = JSON.stringify({
    "current-context": "c",
    clusters: [{ name: "c", cluster: { server: await serveNothing(), "insecure-skip-tls-verify": true } }],
    contexts: [{ name: "c", context }],
  });
  const flags = [
    `--kubeconfig=${scratchFile("kubeconfig", kubeconfig)}`,
    "--bind-address=127.0.0.1",
    "--secure-port=26504",
  ];
  for (const first of ["run", "/bin/hcloud-cloud-controller-manager"]) {
    const [program, ...args] = [...entrypoint, first, "--cloud-provider=hcloud", ...flags];
    const { code, stderr } = await run(program, args, { cwd: workdir, env: { PATH: process.env.PATH } });
    expect([code, JSON.parse(stderr).code]).toEqual([1, "unreachable"]);
  }
});
