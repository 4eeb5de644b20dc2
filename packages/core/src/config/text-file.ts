import { createReadStream } from "node:fs";
import { decodeText, readAtMost } from "../text/bytes.ts";
import { invalidConfig } from "./problems.ts";

/** Real settings and credentials take a few kilobytes, and a bundle of every public CA about 250. */
const MAX_SETTINGS_BYTES = 2 ** 20;

const REASONS: Readonly<Record<string, [reason: string, hint: string]>> = {
  ENOENT: [
    "there is no such file",
    "Check the path. In a pod, check that its Secret or volume is mounted there.",
  ],
  ENOTDIR: ["a part of its path is not a folder", "Check the path."],
  EISDIR: [
    "it is a folder",
    "Name the file inside it. A Secret is mounted as a folder with one file for each key.",
  ],
  EACCES: [
    "permission is denied",
    "Let this user read it. In a pod, set the volume's defaultMode or an fsGroup.",
  ],
};

/** Reads a text file as people save it. `what` names it in errors, such as `the CA file`. */
export async function readTextFile(
  path: string,
  what: string,
  maxBytes = MAX_SETTINGS_BYTES,
): Promise<string> {
  // The message below would repeat them, secrets and all.
  if (/[\0\r\n]|-----BEGIN/.test(path.trim()))
    throw invalidConfig(
      `Cannot read ${what}: its contents are given in place of its path.`,
      "Save them in a file, and name that.",
    );
  return readText(createReadStream(path), `${what} ${path}`, maxBytes);
}

/** The same for a stream. Every line of the result ends in `\n`. */
export async function readText(
  source: AsyncIterable<Uint8Array>,
  name: string,
  maxBytes: number,
): Promise<string> {
  const refuse = (reason: string, hint: string) => invalidConfig(`Cannot read ${name}: ${reason}.`, hint);
  const bytes = await readAtMost(source, maxBytes).catch((error: unknown) => {
    const { code, syscall } = Object(error);
    if (!syscall) throw error;
    throw refuse(...(REASONS[code] ?? [`reading failed with ${code}`, "Check the path."]));
  });
  if (!bytes)
    throw refuse(
      `it is larger than the limit of ${maxBytes / 2 ** 20} MiB`,
      "Check that this is the right file.",
    );
  const text = decodeText(bytes).replace(/\r\n?/g, "\n");
  if (text.includes("\0"))
    throw refuse(
      "it has NUL bytes, so it is not UTF-8 text",
      "Check that this is the right file, and save it as UTF-8.",
    );
  return text;
}
