import { printable, type Terminal } from "./terminal.ts";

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
