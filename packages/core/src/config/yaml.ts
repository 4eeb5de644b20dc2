import { CORE_SCHEMA, FAILSAFE_SCHEMA, loadAll, type State, Type, YAMLException } from "js-yaml";
import type { CloudError } from "../errors/cloud-error.ts";
import { MAX_DEPTH } from "../text/json.ts";
import { invalidConfig } from "./problems.ts";

/** How many values aliases may add to a text. */
const MAX_ALIASED_VALUES = 100_000;

export interface YamlOptions {
  /** `text` leaves numbers and booleans as they are written. Only an empty value or `null` is not text. */
  readonly scalars?: "text" | "typed";
  /** For a text that is a part of a file: the line on which it starts. Default 1. */
  readonly firstLine?: number;
}

export interface YamlDocument {
  readonly value: unknown;
  /** Where it starts, from 1. */
  readonly line: number;
}

const MERGE = new Type("tag:yaml.org,2002:merge", { kind: "scalar", resolve: (text) => text === "<<" });
const NULL = new Type("tag:yaml.org,2002:null", {
  kind: "scalar",
  resolve: (text) => /^(~|null|Null|NULL)?$/.test(text ?? ""),
  construct: () => null,
});
/** Ansible's tags only mark a value. Any other is an error, since it swallows a password that starts with `!`. */
const ANSIBLE_TAGS = ["!vault", "!unsafe"].flatMap((tag) =>
  (["scalar", "sequence", "mapping"] as const).map((kind) => new Type(tag, { kind })),
);
const SCHEMAS = {
  text: FAILSAFE_SCHEMA.extend({ implicit: [NULL, MERGE] }),
  typed: CORE_SCHEMA.extend({ implicit: [MERGE], explicit: ANSIBLE_TAGS }),
};

const HINT = "Check the indentation (spaces, not tabs), and put values with : # @ * or ! in quotes.";

/** What comes along from a web page, and the parser has only obscure words for, often on a later line. */
const PASTING_SLIPS: readonly [RegExp, string][] = [
  [/^```/, "it has a Markdown fence"],
  [/^\s*\/\/ /, "it has a // comment"],
  [/^([ -]*|[^#]*:)\u00a0/, "it has a no-break space in place of a space"],
];

/** Reads every document of a YAML text. Errors give the line, and never its content. */
export function parseYamlDocuments(
  text: string,
  file: string,
  { scalars = "typed", firstLine = 1 }: YamlOptions = {},
): YamlDocument[] {
  const starts: number[] = [];
  let [depth, lastOpened] = [0, 0];
  const options = {
    schema: SCHEMAS[scalars],
    // Of a key that stands twice, the last counts.
    json: true,
    maxDepth: MAX_DEPTH,
    maxTotalMergeKeys: MAX_ALIASED_VALUES,
    listener(event: string, { line }: State) {
      if (event === "close") return void depth--;
      if (depth++ === 0) starts.push(line);
      lastOpened = line;
    },
  };
  const hasAliases = text.includes("*");
  let spare = text.length + MAX_ALIASED_VALUES;
  try {
    return loadAll(text, null, options).map((value, i) => {
      const line = firstLine + (starts[i] ?? 0);
      if (hasAliases) spare -= countValues(value, spare, `${file}:${line}`);
      return { value, line };
    });
  } catch (error) {
    if (!(error instanceof YAMLException)) throw error;
    const lines = text.trimEnd().split("\n");
    // These are noticed only some lines after the value that causes them.
    const isLate = /tag|multiline key|quoted scalar/.test(error.reason);
    const index = Math.min(isLate ? lastOpened : error.mark.line, lines.length - 1);
    for (const [pattern, slip] of PASTING_SLIPS) {
      const found = lines.findLastIndex((line, i) => i <= index && pattern.test(line));
      if (found >= 0)
        throw refuse(
          `${file}:${firstLine + found}`,
          `this is not valid YAML (${slip})`,
          "Correct that line.",
        );
    }
    throw explain(error.reason, `${file}:${firstLine + index}`);
  }
}

/** Reads a text that holds one document. */
export function parseYaml(text: string, file: string, options?: YamlOptions): unknown {
  const [first, second] = parseYamlDocuments(text, file, options).filter(({ value }) => value !== null);
  if (second)
    throw refuse(
      `${file}:${second.line}`,
      "a second YAML document starts here",
      "Keep one document in this file.",
    );
  return first?.value;
}

/** The parser shares an aliased value, so a short text can stand for an endless one, or for a deeper one. */
function countValues(value: unknown, limit: number, place: string): number {
  let count = 0;
  for (let [level, depth] = [[value], 0]; level.length > 0; depth++) {
    if (depth > MAX_DEPTH)
      throw refuse(
        place,
        `an alias (*name) holds itself, or nests this document more than ${MAX_DEPTH} deep`,
      );
    const next: unknown[] = [];
    for (const inner of level) {
      if (typeof inner === "object") for (const child of Object.values(inner ?? {})) next.push(child);
      if (count + next.length > limit)
        throw refuse(place, "this document has an alias (*name) that is used too often");
    }
    count += next.length;
    level = next;
  }
  return count;
}

const refuse = (place: string, problem: string, hint = HINT) =>
  invalidConfig(`${place}: ${problem}.`, hint, place);

function explain(reason: string, place: string): CloudError {
  if (reason.includes("maxDepth"))
    return refuse(place, `it is nested more than ${MAX_DEPTH} deep`, "Check that this is the right file.");
  if (reason.startsWith("unidentified alias"))
    return refuse(place, "this line has an alias (*name) that is not defined");
  // What follows the parser's own words is a quotation, which may be a password.
  return refuse(place, `this is not valid YAML (${reason.replace(/ ?[!":;].*/s, "")})`);
}
