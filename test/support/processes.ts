import { execFile } from "node:child_process";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));

/** For an install elsewhere. Under `npm run`, the variables that are left out would point it back at the checkout. */
export const ENV_OUTSIDE = Object.fromEntries(
  Object.entries(process.env).filter(
    ([key]) =>
      !/^(npm_(package|lifecycle|config_(local_prefix|prefix|loglevel))|INIT_CWD|NODE_PATH)/.test(key),
  ),
);

/** TypeScript 5, which most users have. The `tsc` of the checkout is the native one. */
export const USERS_TSC = join(ROOT, "node_modules/typescript/bin/tsc");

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
