import { type CloudError, isCloudError } from "@mooring/core";
import { invalidConfig } from "@mooring/core/driver";
import { MAX_DEPTH, parseYamlDocuments, scanJSON } from "@mooring/core/internal";
import { isRecord } from "../objects/fields.ts";
import { type Chunk, countLines, cut, lastLineOf, offsetsOf } from "./chunks.ts";
import { MAX_CHUNK_BYTES, TOO_LARGE_HINT } from "./limits.ts";

type Parsed = Chunk & ({ readonly value: unknown } | { readonly error: CloudError });

const JSON_START = /^[\s[]*\{\s*"/;

/** Parses JSON or YAML chunk by chunk, so that memory stays small and a broken chunk does not hide the others. */
export function* parseDocuments(text: string, file: string): Generator<Parsed> {
  const whole = { text, line: 1 };
  if (JSON_START.test(text) && !/^---/m.test(text)) {
    for (const value of cut(whole, offsetsOf(text, NEXT_JSON_VALUE, 1))) yield* readJSON(value, file);
  } else {
    for (const document of cut(whole, documentStarts(text))) yield* readYaml(document, file);
  }
}

function attempt(chunk: Chunk, file: string, parse: (chunk: Chunk, file: string) => unknown[]): Parsed[] {
  try {
    if (chunk.text.length <= MAX_CHUNK_BYTES) return parse(chunk, file).map((value) => ({ ...chunk, value }));
    const problem = `what starts here is larger than the limit of ${MAX_CHUNK_BYTES / 2 ** 20} MiB for one object`;
    throw fault(`${file}:${chunk.line}`, problem, TOO_LARGE_HINT);
  } catch (error) {
    if (!isCloudError(error)) throw error;
    return [{ ...chunk, error }];
  }
}

const SAVE_AGAIN = "Save the output of kubectl again, whole and alone.";

const fault = (place: string, problem: string, hint: string) =>
  invalidConfig(`${place}: ${problem}.`, hint, place);

/** Each part of a List's items, as a List of the same kind. */
function* asLists(envelope: unknown, parts: Iterable<Chunk>, parse: (part: Chunk) => Parsed[]) {
  for (const part of parts) {
    for (const parsed of parse(part)) {
      const isWrapped = "value" in parsed && isRecord(envelope);
      yield isWrapped ? { ...parsed, value: { ...envelope, items: parsed.value } } : parsed;
    }
  }
}

// JSON

/** `jq` and shell loops print one value after another. Inside a value, a comma would stand between the two. */
const NEXT_JSON_VALUE = /\n[{[](?<=[}\]]\s*.)/g;
/** How much of a long list is parsed at a time. */
const PART_LENGTH = 2 ** 16;

function* readJSON(chunk: Chunk, file: string): Generator<Parsed> {
  const { text, line } = chunk;
  const { flaw, cuts } = outlineOf(text);
  if (flaw === "too-deep") {
    const problem = `it is nested more than ${MAX_DEPTH} deep`;
    return yield { ...chunk, error: fault(`${file}:${line}`, problem, "Check that this is the right file.") };
  }
  // In a short text the parser can afford to say more, such as where a quote is missing.
  if (flaw && text.length > PART_LENGTH) {
    const problem = "the JSON is cut short, or lacks a quote or a bracket";
    return yield { ...chunk, error: fault(`${file}:${lastLineOf(chunk)}`, problem, SAVE_AGAIN) };
  }
  if (flaw || cuts.length <= 2) return yield* attempt(chunk, file, parseJSON);

  const [head, ...parts] = cut(chunk, cuts);
  const tail = parts.pop();
  const envelopes = attempt({ text: `${head?.text}[${tail?.text}`, line }, file, parseJSON);
  const [envelope] = envelopes;
  if (!envelope || "error" in envelope) return yield* envelopes;
  // Each part starts with the bracket or the comma before its first item.
  yield* asLists(envelope.value, parts, (part) =>
    attempt({ ...part, text: `[${part.text.slice(1)}]` }, file, parseJSON),
  );
}

/** Where to cut an array, or a List's `items`: at both its brackets, and at some commas between them. */
function outlineOf(text: string) {
  const cuts: number[] = [];
  let itemDepth: number | undefined;
  const opensItems = (offset: number, depth: number) =>
    depth === 0 || (depth === 1 && /"items"\s*:\s*$/.test(text.slice(Math.max(0, offset - 40), offset)));
  const flaw = scanJSON(text, (character, offset, depth) => {
    if (cuts.length === 0 && character === "[" && opensItems(offset, depth)) {
      itemDepth = depth + 1;
      cuts.push(offset);
    } else if (depth + 1 === itemDepth) {
      itemDepth = undefined;
      cuts.push(offset);
    } else if (depth === itemDepth && character === "," && offset - (cuts.at(-1) ?? 0) > PART_LENGTH) {
      cuts.push(offset);
    }
  });
  return { flaw, cuts };
}

function parseJSON({ text, line }: Chunk, file: string): unknown[] {
  try {
    return [JSON.parse(text)];
  } catch (error) {
    // The parser either gives a position, or quotes the text around the fault, which may hold a secret.
    const { message } = error as SyntaxError;
    const [, reason, position] = /^([^"]*) (?:in|after) JSON at position (\d+)/.exec(message) ?? [];
    const offset = message.startsWith("Unexpected end") ? text.length : Number(position ?? 0);
    const flaw = reason
      ? `this is not valid JSON (${reason})`
      : "the JSON that starts here has a stray character";
    throw fault(
      `${file}:${line + countLines(text.slice(0, offset))}`,
      offset >= text.trimEnd().length ? "the JSON is cut short" : flaw,
      `${SAVE_AGAIN} If it was edited, jq shows where the fault is.`,
    );
  }
}

// YAML

/** A directive such as `%YAML 1.2` belongs to the document after it. */
const YAML_BOUNDARY = /^(?:---(?=\s|$)(?<!^%.*\n---)|apiVersion:|kind:)/gm;
/** The entries under a List's `items:`, as kubectl prints them or as yq indents them. */
const ITEMS = /^items:[ \t]*\n(?=( *)- )/m;
const NEXT_KEY = /^[^-\s#]/m;
const ALIAS = /(?:: |- |\[|, )\*[\w-]+[ \t]*(?:$|[,\]}#])/m;

/** A second `apiVersion:` or `kind:` starts a document too: `kubectl get -o yaml >> file` writes no `---`. */
function* documentStarts(text: string): Generator<number> {
  const seen = new Set<string>();
  for (const { 0: found, index } of text.matchAll(YAML_BOUNDARY)) {
    if (found === "---" || seen.has(found)) {
      seen.clear();
      yield index;
    }
    seen.add(found);
  }
}

/** Each item of a List is parsed alone, unless an alias ties it to another. */
function* readYaml(document: Chunk, file: string): Generator<Parsed> {
  const { text, line } = document;
  const items = ITEMS.exec(text);
  const kind = /^kind:(.*)/m.exec(text)?.[1];
  // kubectl prints the kind after the items. What is left would pass for a smaller cluster.
  if (items && kind === undefined && /^apiVersion:/m.test(text)) {
    const problem = 'the List is cut short: no "kind: List" follows its items';
    return yield { ...document, error: fault(`${file}:${lastLineOf(document)}`, problem, SAVE_AGAIN) };
  }
  if (!items || !/list/i.test(kind ?? "List") || ALIAS.test(text))
    return yield* attempt(document, file, parseYaml);

  const start = items.index + items[0].length;
  const end = start + (NEXT_KEY.exec(text.slice(start))?.index ?? text.length);
  const head = text.slice(0, start);
  const envelopes = attempt({ text: head + text.slice(end), line }, file, parseYaml);
  const list = { text: text.slice(start, end), line: line + countLines(head) };
  const entries = cut(list, offsetsOf(list.text, new RegExp(`\\n {${items[1]?.length}}- `, "g"), 1));
  const [envelope] = envelopes;
  const value = envelope && "value" in envelope ? envelope.value : undefined;
  yield* asLists(value, entries, (entry) => attempt(entry, file, parseYaml));
  // Its lines were counted without the items.
  if (envelope && "error" in envelope) {
    const problem = "what stands around this List's items is not valid YAML";
    yield { ...envelope, error: fault(`${file}:${lastLineOf(document)}`, problem, SAVE_AGAIN) };
  }
}

function parseYaml({ text, line }: Chunk, file: string): unknown[] {
  const documents = parseYamlDocuments(text, file, { firstLine: line });
  return documents.map(({ value }) => value).filter((value) => value !== null);
}
