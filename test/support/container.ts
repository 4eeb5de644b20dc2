// Builds and runs the image with Debian's buildah and runc, which need no daemon and no registry.
import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { cpSync, existsSync, mkdirSync, readFileSync, realpathSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import { onTestFinished } from "vitest";
import { ROOT, run } from "./processes.ts";
import { scratchFolder } from "./scratch.ts";

const CA_BUNDLE = "/etc/ssl/certs/ca-certificates.crt";

async function succeed(file: string, ...args: string[]) {
  const { code, stdout, stderr } = await run(file, args);
  if (code !== 0) throw new Error(`${file} ${args.join(" ")}\n${stdout}${stderr}`);
  return stdout.trim();
}

/** Puts this machine's Node and npm into `root`, with the few programs that the build needs. */
async function fillBase(root: string) {
  const copy = (from: string, to = from) => cpSync(realpathSync(from), join(root, to), { recursive: true });
  const programs = [
    process.execPath,
    ...["sh", "env", "rm", "sed", "dirname", "uname"].map((name) => `/usr/bin/${name}`),
  ];
  for (const program of programs) {
    copy(program, program === process.execPath ? "/usr/bin/node" : program);
    for (const library of (await succeed("ldd", program)).match(/\/\S+/g)) copy(library);
  }
  // The bundler's native part needs this one too.
  copy((await succeed("/sbin/ldconfig", "-p")).match(/\S+\/librt\.so\.1/)[0]);
  copy("/usr/bin/sh", "/bin/sh");
  copy(join(dirname(process.execPath), "../lib/node_modules/npm"), "/usr/lib/npm");
  writeFileSync(join(root, "usr/bin/npx"), '#!/bin/sh\nexec node /usr/lib/npm/bin/npx-cli.js "$@"\n', {
    mode: 0o755,
  });
  copy(CA_BUNDLE);
  for (const folder of ["tmp", "root"]) mkdirSync(join(root, folder), { mode: 0o1777 });
  if (existsSync(join(homedir(), ".npmrc"))) copy(join(homedir(), ".npmrc"), "/root/.npmrc");
}

/** Builds deploy/Dockerfile on a base made here, and gives the image's files and settings. */
export async function buildImage() {
  const store = scratchFolder();
  const storage = [`--root=${store}/root`, `--runroot=${store}/run`, "--storage-driver=vfs"];
  const buildah = (...args: string[]) => succeed("buildah", ...storage, ...args);
  const [, baseName] = readFileSync(join(ROOT, "deploy/Dockerfile"), "utf8").match(/^FROM (\S+)/m);

  const base = await buildah("from", "scratch");
  await fillBase(await buildah("mount", base));
  await buildah("config", "--env=PATH=/usr/bin", `--env=NODE_EXTRA_CA_CERTS=${CA_BUNDLE}`, base);
  await buildah("commit", base, baseName);
  const file = ["--file=deploy/Dockerfile", "--ignorefile=deploy/Dockerfile.dockerignore"];
  await buildah("build", ...file, "--pull-never", "--isolation=chroot", "--tag=mooring", ".");

  const container = await buildah("from", "--pull-never", "mooring");
  const { OCIv1 } = JSON.parse(await buildah("inspect", container));
  return { root: await buildah("mount", container), config: OCIv1.config };
}

/** Runs a Pod's one container as a kubelet would. `env` is what the Pod's own becomes, and `mounts` are folders by path. */
export function runPod(image, pod, env: Record<string, string>, mounts: Record<string, string>) {
  const [{ args, securityContext }] = pod.containers;
  const bundle = scratchFolder();
  const spec = {
    ociVersion: "1.0.2",
    root: { path: image.root, readonly: securityContext.readOnlyRootFilesystem },
    process: {
      args: [...image.config.Entrypoint, ...args],
      cwd: image.config.WorkingDir,
      env: [...image.config.Env, ...Object.entries(env).map((pair) => pair.join("="))],
      user: { uid: pod.securityContext.runAsUser, gid: pod.securityContext.runAsGroup },
      noNewPrivileges: !securityContext.allowPrivilegeEscalation,
      capabilities: {},
    },
    mounts: [
      { destination: "/proc", type: "proc", source: "proc" },
      { destination: "/dev", type: "tmpfs", source: "tmpfs", options: ["mode=755"] },
      ...Object.entries(mounts).map(([destination, source]) => ({
        destination,
        source,
        options: ["rbind", "ro"],
      })),
    ],
    // No network namespace, as under `hostNetwork`.
    linux: { namespaces: ["pid", "ipc", "mount"].map((type) => ({ type })) },
  };
  writeFileSync(join(bundle, "config.json"), JSON.stringify(spec));
  const runc = [`--root=${bundle}/state`];
  const id = `mooring-${randomUUID()}`;
  const child = spawn("runc", [...runc, "run", `--bundle=${bundle}`, id], {
    stdio: ["ignore", "ignore", "pipe"],
  });
  const started = {
    output: "",
    exited: once(child, "close"),
    stop: () => succeed("runc", ...runc, "kill", id, "TERM"),
  };
  child.stderr.on("data", (chunk) => Object.assign(started, { output: started.output + chunk }));
  onTestFinished(async () => void (await run("runc", [...runc, "delete", "--force", id])));
  return started;
}
