import { type CloudError, isCloudError } from "@mooring/core";
import { invalidConfig } from "@mooring/core/driver";
import { parseYamlDocuments } from "@mooring/core/internal";
import type { Origin } from "../kubelet/settings.ts";

/** A stretch of a file that can be parsed on its own. */
interface Chunk {
  readonly text: string;
  /** Where it starts, from 1. */
  readonly line: number;
}

type Parsed = Chunk & ({ readonly value: unknown } | { readonly error: CloudError });

const JSON_START = /^[\s[]*\{\s*"/;
/** `jq` and shell loops print one value after another. Inside a value, a comma would stand between the two. */
const NEXT_JSON_VALUE = /\n[{[](?<=[}\]]\s*.)/g;
/** A directive such as `%YAML 1.2` belongs to the document after it. */
const YAML_BOUNDARY = /^(?:---(?=\s|$)(?<!^%.*\n---)|apiVersion:)/gm;
/** The entries under a List's `items:`, as kubectl prints them, up to the next key. */
const ITEMS = /^items:[ \t]*\n(?=- )/m;
const NEXT_KEY = /^[^-\s#]/gm;
const ALIAS = /(?:: |- |\[|, )\*[\w-]+[ \t]*(?:$|[,\]}#])/m;

/** Parses JSON or YAML chunk by chunk, so that a broken document or item does not hide the others. */
export function* parseDocuments(text: string, file: string): Generator<Parsed> {
  const isJSON = JSON_START.test(text) && !/^---/m.test(text);
  const [split, parse] = isJSON ? [splitJSON, parseJSON] : [splitYaml, parseYaml];
  for (const chunk of split({ text, line: 1 })) {
    try {
      yield* parse(chunk, file).map((value) => ({ ...chunk, value }));
    } catch (error) {
      if (!isCloudError(error)) throw error;
      yield { ...chunk, error };
    }
  }
}

function parseJSON({ text, line }: Chunk, file: string): unknown[] {
  try {
    return [JSON.parse(text)];
  } catch (error) {
    // The parser either gives a position, or quotes the text around the fault, which may hold a secret.
    const { message } = error as SyntaxError;
    const [, reason, position] = /^([^"]*) (?:in|after) JSON at position (\d+)/.exec(message) ?? [];
    const offset = message.startsWith("Unexpected end") ? text.length : Number(position ?? 0);
    const fault = reason
      ? `this is not valid JSON (${reason})`
      : "the JSON that starts here has a stray character";
    const problem = offset >= text.trimEnd().length ? "the JSON is cut short" : fault;
    const place = `${file}:${line + countLines(text.slice(0, offset))}`;
    throw invalidConfig(
      `${place}: ${problem}.`,
      "Save the output of kubectl again, whole and alone. If it was edited, jq shows where the fault is.",
      place,
    );
  }
}

function parseYaml({ text, line }: Chunk, file: string): unknown[] {
  const documents = parseYamlDocuments(text, file, { firstLine: line });
  return documents.map(({ value }) => value).filter((value) => value !== null);
}

const splitJSON = (whole: Chunk) =>
  cut(
    whole,
    offsetsOf(whole.text, NEXT_JSON_VALUE).map((offset) => offset + 1),
  );

/** A second `apiVersion:` starts a document too: `kubectl get -o yaml >> file` writes no `---`. */
function splitYaml(whole: Chunk): Chunk[] {
  const starts: number[] = [];
  let hasVersion = false;
  for (const { 0: found, index } of whole.text.matchAll(YAML_BOUNDARY)) {
    if (found === "---" || hasVersion) starts.push(index);
    hasVersion = found !== "---";
  }
  return cut(whole, starts).flatMap(splitList);
}

/** Each item becomes an array of one, unless an alias ties it to another. */
function splitList(document: Chunk): Chunk[] {
  const { text } = document;
  const items = ITEMS.exec(text);
  if (!items || !/^kind: List$/m.test(text) || ALIAS.test(text)) return [document];
  const start = items.index + items[0].length;
  const [end = text.length] = offsetsOf(text.slice(start), NEXT_KEY).map((offset) => start + offset);
  const entries = offsetsOf(text, /^- /gm).filter((offset) => offset >= start && offset < end);
  return cut(document, [...entries, end]).slice(1, -1);
}

const offsetsOf = (text: string, pattern: RegExp) => Array.from(text.matchAll(pattern), ({ index }) => index);

function cut({ text, line }: Chunk, offsets: readonly number[]): Chunk[] {
  let next = line;
  return [0, ...offsets].map((start, i) => {
    const chunk = { text: text.slice(start, offsets[i]), line: next };
    next += countLines(chunk.text);
    return chunk;
  });
}

function countLines(text: string): number {
  let lines = 0;
  for (let i = text.indexOf("\n"); i >= 0; i = text.indexOf("\n", i + 1)) lines++;
  return lines;
}

const NAME_CHARACTER = /[A-Za-z0-9_]/;
/** Each search is a pass over the text, which thousands of bad objects in one dump must not each pay. */
const MOST_CHARACTERS_SEARCHED = 2 ** 29;

/** Locates a word by its first appearance outside a comment, or else by the start of the chunk. */
export function originOf(file: string, { text, line }: Chunk): Origin {
  function standsAlone(word: string, index: number): boolean {
    const before = text.slice(Math.max(text.lastIndexOf("\n", index) + 1, index - 200), index);
    const after = text.charAt(index + word.length);
    const isPart = NAME_CHARACTER.test(before.slice(-1)) || NAME_CHARACTER.test(after) || after === "-";
    return !isPart && !/^\s*[#;]/.test(before);
  }
  let searched = 0;
  return {
    locate(word) {
      if (searched > MOST_CHARACTERS_SEARCHED) return file;
      searched += text.length;
      let index = word ? text.indexOf(word) : -1;
      while (index >= 0 && !standsAlone(word, index)) index = text.indexOf(word, index + 1);
      return `${file}:${line + countLines(text.slice(0, Math.max(index, 0)))}`;
    },
  };
}
