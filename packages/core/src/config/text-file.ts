import { createReadStream } from "node:fs";
import { invalidConfig } from "./problems.ts";

/** Real settings and credentials take a few kilobytes, and a bundle of every public CA about 250. */
export const MAX_SETTINGS_BYTES = 2 ** 20;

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
  if (/[\r\n]|-----BEGIN/.test(path.trim()))
    throw invalidConfig(
      `Cannot read ${what}: its contents are given in place of its path.`,
      "Save them in a file, and name that.",
    );
  const chunks: Buffer[] = [];
  try {
    // `end` stops one byte past the limit, also on a device or a pipe that never ends.
    for await (const chunk of createReadStream(path, { end: maxBytes })) chunks.push(chunk);
  } catch (error) {
    const code = String(Object(error).code);
    const [reason, hint] = REASONS[code] ?? [`reading failed with ${code}`, "Check the path."];
    throw invalidConfig(`Cannot read ${what} ${path}: ${reason}.`, hint);
  }
  const bytes = Buffer.concat(chunks);
  if (bytes.length <= maxBytes) return decodeText(bytes, `${what} ${path}`);
  throw invalidConfig(
    `Cannot read ${what} ${path}: it is larger than the limit of ${maxBytes / 2 ** 20} MiB.`,
    "Check that this is the right file.",
  );
}

/** Decodes UTF-8, or UTF-16 with a byte-order mark, and turns every kind of line ending into `\n`. */
export function decodeText(bytes: Uint8Array, name: string): string {
  const mark = Buffer.from(bytes.subarray(0, 2)).toString("hex");
  const encoding = { fffe: "utf-16le", feff: "utf-16be" }[mark] ?? "utf-8";
  const text = new TextDecoder(encoding).decode(bytes).replace(/\r\n?/g, "\n");
  // Guessing a legacy encoding could silently change a password.
  const damagedAt = text.search(/[\0\ufffd]/);
  if (damagedAt < 0) return text;
  const line = text.slice(0, damagedAt).split("\n").length;
  throw invalidConfig(`Cannot read ${name}: line ${line} is not UTF-8 text.`, "Save the file as UTF-8.");
}
