import type { Problems } from "@mooring/core/driver";

export interface IniEntry {
  readonly key: string;
  /** `undefined` for a key that stands alone. */
  readonly value: string | undefined;
  readonly line: number;
  /** A `#` or `;` ended the value with no space before it, so it was probably meant as part of it. */
  readonly cutBy?: string | undefined;
}

export interface IniSection {
  readonly name: string;
  readonly subsection: string | undefined;
  readonly line: number;
  readonly entries: IniEntry[];
}

const NAME = String.raw`\p{L}[\p{L}\d_-]*`;
const HEADER = new RegExp(
  String.raw`^\[\s*(${NAME})\s*(?:"((?:[^"\\]|\\["\\])+)"\s*)?\]\s*(?:[#;].*)?$`,
  "u",
);
const KEY = new RegExp(String.raw`^(${NAME})\s*(?:=|(?:[#;].*)?$)`, "u");
const ESCAPES = new Map([
  ["\\", "\\"],
  ['"', '"'],
  ["n", "\n"],
  ["t", "\t"],
]);
const QUOTING_HINT =
  'Put the value in double quotes, and inside them write \\\\ for a backslash and \\" for a quote.';

/** Reads the INI dialect of Go's gcfg. Messages never quote a line, since any line may hold a secret. */
export function parseIni(text: string, file: string, problems: Problems): IniSection[] {
  const sections: IniSection[] = [];
  const lines = text.split("\n");
  for (let i = 0; i < lines.length; i++) {
    const [content, line] = [lines[i]?.trimStart() ?? "", i + 1];
    const complain = (problem: string, hint: string) =>
      problems.error(`${file}:${line}: ${problem}.`, hint, `${file}:${line}`);
    if (/^([#;]|$)/.test(content)) continue;
    if (content.startsWith("[")) {
      const [, name = "", subsection] = HEADER.exec(content) ?? [];
      if (!name)
        complain(
          "this is not a section header",
          'Write [Global] or [LoadBalancerClass "name"], alone on its line.',
        );
      sections.push({ name, subsection: subsection?.replace(/\\(.)/g, "$1"), line, entries: [] });
      continue;
    }
    const [start, key] = KEY.exec(content) ?? [];
    if (start === undefined || key === undefined) {
      complain(
        "this is not a setting",
        "Write each setting as key = value. A clouds.yaml or an openrc file is not a cloud.conf.",
      );
      continue;
    }
    const hasValue = start.endsWith("=") && !/[#;]/.test(start);
    const scanned = hasValue
      ? scanValue(content.slice(start.length), () => lines[++i])
      : { value: undefined };
    const section = sections.at(-1);
    if ("problem" in scanned) complain(scanned.problem, QUOTING_HINT);
    else if (section) section.entries.push({ key, line, ...scanned });
    else complain("this setting stands before any section", "Put a header such as [Global] above it.");
  }
  return sections;
}

function scanValue(
  first: string,
  nextLine: () => string | undefined,
): Pick<IniEntry, "value" | "cutBy"> | { problem: string } {
  let [rest, value, blanks, quoted] = [first.replace(/^[ \t]+/, ""), "", "", false];
  for (let i = 0; i < rest.length; i++) {
    const char = rest.charAt(i);
    if (!quoted && (char === "#" || char === ";")) {
      const followsDirectly =
        i === 0 ? /\S/.test(rest.charAt(1)) : blanks === "" && rest.charAt(i - 1) !== '"';
      return { value, cutBy: followsDirectly ? char : undefined };
    }
    if (!quoted && (char === " " || char === "\t")) {
      blanks += char;
      continue;
    }
    value += blanks;
    blanks = "";
    if (char === '"') quoted = !quoted;
    else if (char !== "\\") value += char;
    else if (!quoted && i === rest.length - 1) [rest, i] = [nextLine() ?? "", -1];
    else {
      const escaped = ESCAPES.get(rest.charAt(++i));
      if (escaped === undefined || (!quoted && escaped !== '"'))
        return { problem: "the value has a stray backslash" };
      value += escaped;
    }
  }
  return quoted ? { problem: "the value opens a double quote and does not close it" } : { value };
}
