import type { Readable, Writable } from "node:stream";
import type { Environment } from "@mooring/core";

/** All that a command has of the outside world. Results go to `stdout`, progress and logs to `stderr`. */
export interface Terminal {
  readonly stdin: Readable;
  readonly stdout: Writable & { readonly isTTY?: boolean };
  readonly stderr: Writable & { readonly isTTY?: boolean };
  readonly env: Environment;
  /** Aborts on SIGINT or SIGTERM. Only once a command has asked for it do these stop ending the process. */
  interruption(): AbortSignal;
}

export function processTerminal(): Terminal {
  // `mooring … | head` closes the pipe early, which is no failure.
  process.stdout.on("error", (error: NodeJS.ErrnoException) => {
    if (error.code !== "EPIPE") throw error;
  });
  return {
    get stdin() {
      return process.stdin;
    },
    stdout: process.stdout,
    stderr: process.stderr,
    env: process.env,
    interruption() {
      const interrupted = new AbortController();
      for (const name of ["SIGINT", "SIGTERM"]) process.once(name, () => interrupted.abort());
      return interrupted.signal;
    },
  };
}

/** Text from a file, a cluster or a cloud must not be able to steer the terminal. */
export function printable(text: string): string {
  return text.replace(/[^\P{Cc}\n\t]|[\u202a-\u202e\u2066-\u2069]/gu, "\ufffd");
}

export function printJSON({ stdout }: Terminal, value: unknown): void {
  stdout.write(`${JSON.stringify(value, undefined, 2)}\n`);
}
