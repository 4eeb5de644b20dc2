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

/** Prints `path.to.field  value` for each field that is set. */
export function printFields({ stdout }: Terminal, value: unknown): void {
  const fields = fieldsOf(value, []);
  const width = fields.reduce((widest, [path]) => Math.max(widest, path.length), 0);
  stdout.write(printable(fields.map(([path, text]) => `${path.padEnd(width)}  ${text}\n`).join("")));
}

function fieldsOf(value: unknown, path: readonly string[]): [path: string, text: string][] {
  if (Array.isArray(value)) return value.length > 0 ? [[path.join("."), value.map(textOf).join(", ")]] : [];
  if (typeof value === "object" && value !== null)
    return Object.entries(value).flatMap(([key, child]) => fieldsOf(child, [...path, key]));
  return value === undefined ? [] : [[path.join("."), textOf(value)]];
}

/** Quotes show a stray space, and keep a value on its line. */
function textOf(value: unknown): string {
  return /[\s,]/.test(String(value)) ? JSON.stringify(value) : String(value);
}
