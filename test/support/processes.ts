import { execFile } from "node:child_process";
import { fileURLToPath } from "node:url";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));

/** Runs a program to its end. It never rejects, so that a test can assert on a failure. */
export function run(
  file: string,
  args: string[],
  options = {},
): Promise<{ code: unknown; stdout: string; stderr: string }> {
  return new Promise((resolve) => {
    execFile(file, args, { cwd: ROOT, maxBuffer: 2 ** 26, ...options }, (error, stdout, stderr) =>
      resolve({ code: error?.code ?? error?.signal ?? 0, stdout, stderr }),
    );
  });
}

/** Runs a TypeScript program of the checkout with only these variables. */
export function runTypeScript(path: string, args: string[] = [], env = {}) {
  return run(process.execPath, ["--import", "tsx", path, ...args], {
    env: { PATH: process.env.PATH, ...env },
  });
}
