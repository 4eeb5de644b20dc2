import { PassThrough, Readable } from "node:stream";
import { runCommandLine } from "../src/program.ts";

/** Starts the command line in this process. `output` grows as it prints, and `interrupt` is its SIGTERM. */
export function startCli(args: string[], { env = {}, stdin = "", isTTY = false } = {}) {
  const output = { stdout: "", stderr: "" };
  const capture = (name: keyof typeof output) =>
    Object.assign(new PassThrough(), { isTTY }).on("data", (chunk) => {
      output[name] += chunk;
    });
  const interrupted = new AbortController();
  const terminal = {
    stdin: Readable.from([Buffer.from(stdin)]),
    stdout: capture("stdout"),
    stderr: capture("stderr"),
    env,
    interruption: () => interrupted.signal,
  };
  const finished = runCommandLine(args, terminal).then(async (code) => {
    await new Promise(setImmediate);
    return { code, ...output };
  });
  return { output, finished, interrupt: () => interrupted.abort() };
}

export const runCli = (...args: Parameters<typeof startCli>) => startCli(...args).finished;
