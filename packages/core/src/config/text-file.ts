import { createReadStream } from "node:fs";
import { stat } from "node:fs/promises";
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

/** What a reader takes. A number is its `maxBytes`. */
export interface TextLimits {
  readonly maxBytes: number;
  /** What to do about a text that is larger. */
  readonly hint?: string;
  /** In a text that matches, a NUL stands for a space. */
  readonly nulSeparated?: RegExp;
}

const limitsOf = (limits: number | TextLimits): TextLimits =>
  typeof limits === "number" ? { maxBytes: limits } : limits;

const tooLarge = (name: string, { maxBytes, hint = "Check that this is the right file." }: TextLimits) =>
  invalidConfig(`Cannot read ${name}: it is larger than the limit of ${maxBytes / 2 ** 20} MiB.`, hint);

/** Reads a text file as people save it. `what` names it in errors, such as `the CA file`. */
export async function readTextFile(
  path: string,
  what: string,
  limits: number | TextLimits = MAX_SETTINGS_BYTES,
): Promise<string> {
  // The message below would repeat them, secrets and all.
  if (/[\0\r\n]|-----BEGIN/.test(path.trim()))
    throw invalidConfig(
      `Cannot read ${what}: its contents are given in place of its path.`,
      "Save them in a file, and name that.",
    );
  // A pipe has no size, and a file that cannot be opened is explained below.
  const { size = 0 } = (await stat(path).catch(() => undefined)) ?? {};
  if (size > limitsOf(limits).maxBytes) throw tooLarge(`${what} ${path}`, limitsOf(limits));
  return readText(createReadStream(path), `${what} ${path}`, limits);
}

/** The same for a stream. Every line of the result ends in `\n`. */
export async function readText(
  source: AsyncIterable<Uint8Array>,
  name: string,
  limits: number | TextLimits,
): Promise<string> {
  const { maxBytes, nulSeparated } = limitsOf(limits);
  const refuse = (reason: string, hint: string) => invalidConfig(`Cannot read ${name}: ${reason}.`, hint);
  const bytes = await readAtMost(source, maxBytes).catch((error: unknown) => {
    const { code, syscall } = Object(error);
    if (!syscall) throw error;
    throw refuse(...(REASONS[code] ?? [`reading failed with ${code}`, "Check the path."]));
  });
  if (!bytes) throw tooLarge(name, limitsOf(limits));
  const text = decodeText(withPlainLineEnds(bytes)).replace(/\r\n?/g, "\n");
  if (nulSeparated?.test(text) && text.length <= MAX_SETTINGS_BYTES) return text.replaceAll("\0", " ");
  if (text.includes("\0"))
    throw refuse(
      "it has NUL bytes, so it is not UTF-8 text",
      "Check that this is the right file, and save it as UTF-8.",
    );
  return text;
}

const [CR, LF] = [0x0d, 0x0a];

/** In place, since replacing in the text takes several times its size. UTF-16, which has NULs, is left to that. */
function withPlainLineEnds(bytes: Buffer): Buffer {
  if (!bytes.includes("\r\n") || bytes.includes(0)) return bytes;
  let length = 0;
  for (let i = 0; i < bytes.length; i++) {
    if (bytes[i] !== CR || bytes[i + 1] !== LF) bytes[length++] = bytes[i] ?? 0;
  }
  return bytes.subarray(0, length);
}
