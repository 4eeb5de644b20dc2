import { lstatSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import manifest from "../package.json" with { type: "json" };
import { ENV_OUTSIDE, ROOT, run } from "../test/support/processes.ts";
import { megabytes, seconds, table } from "./report.ts";

const EARLIER = { version: "0.1.0", commit: "f58478f" };

/** Gives the user and system time, in milliseconds, of a command and all that it starts. */
async function cpuTimeOf(cwd: string, command: string[]): Promise<number> {
  const script = 'TIMEFORMAT="%U %S"; time "$@"';
  const env = { ...ENV_OUTSIDE, LC_ALL: "C" };
  const { code, stderr } = await run("bash", ["-c", script, "bash", ...command], { cwd, env });
  if (code !== 0) throw new Error(`${command.join(" ")} failed:\n${stderr}`);
  const [user, system] = stderr.trim().split(/\s/).slice(-2).map(Number);
  return (user + system) * 1_000;
}

/** Into an empty project, with an empty cache. */
async function install(work: string, ...specs: string[]): Promise<string[]> {
  const project = mkdtempSync(join(work, "project-"));
  writeFileSync(join(project, "package.json"), "{}");
  const cache = `--cache=${join(project, "cache")}`;
  const cpuMs = await cpuTimeOf(project, ["npm", "install", "--no-audit", cache, ...specs]);
  const modules = join(project, "node_modules");
  const bytes = readdirSync(modules, { recursive: true, encoding: "utf8" })
    .map((path) => lstatSync(join(modules, path)).blocks * 512)
    .reduce((sum, size) => sum + size, 0);
  const { packages } = JSON.parse(readFileSync(join(modules, ".package-lock.json"), "utf8"));
  return [seconds(cpuMs), megabytes(bytes), String(Object.keys(packages).length)];
}

export async function benchInstall(): Promise<string> {
  const work = mkdtempSync(join(tmpdir(), "mooring-bench-"));
  try {
    const packed = join(work, "packed");
    mkdirSync(packed);
    await cpuTimeOf(ROOT, ["npm", "run", "pack", "--", "--pack-destination", packed]);
    const tarballs = ["core", "hetzner"].map((name) =>
      join(packed, `mooring-${name}-${manifest.version}.tgz`),
    );
    const head = (await run("git", ["rev-parse", "HEAD"])).stdout.trim();
    const fromGit = (commit: string) => install(work, `git+file://${ROOT}#${commit}`);
    return table(
      ["Install", "CPU time", "On disk", "Packages"],
      [
        [`From git, release ${EARLIER.version}`, ...(await fromGit(EARLIER.commit))],
        ["From git", ...(await fromGit(head))],
        ["The tarballs of core and Hetzner", ...(await install(work, ...tarballs))],
      ],
    );
  } finally {
    rmSync(work, { recursive: true, force: true });
  }
}
