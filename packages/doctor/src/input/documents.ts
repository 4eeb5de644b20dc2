import { type CloudError, isCloudError } from "@mooring/core";
import { parseYamlDocuments } from "@mooring/core/internal";
import { CORE_SCHEMA, load } from "js-yaml";

/** A stretch of a file that can be parsed on its own. */
export interface Piece {
  readonly text: string;
  /** Where it starts, from 1. */
  readonly line: number;
}

export type Parsed = Piece & ({ readonly value: unknown } | { readonly error: CloudError });

/** Ansible's tags, which only mark a string. */
const ANSIBLE_TAG = /(?<=[:-] +)!(vault|unsafe)\b/g;
const BOUNDARY = /^(?:---(?=\s|$)|apiVersion:)/gm;
/** The entries under a List's `items:`, as kubectl prints them, up to the next key. */
const ITEMS = /^items:[ \t]*\n(?=- )/m;
const NEXT_KEY = /^[^-\s#]/gm;
const ALIAS = /(?:: |- |\[|, )\*[\w-]+[ \t]*(?:$|[,\]}#])/m;

/** Parses JSON or YAML piece by piece, so that a broken document or item does not hide the others. */
export function* parseDocuments(text: string, file: string): Generator<Parsed> {
  const whole = { text, line: 1 };
  const isJSON = /^\s*[{[]/.test(text);
  const value = isJSON ? parseJSON(text) : undefined;
  if (value !== undefined) return yield { ...whole, value };
  // `jq` and shell loops print one JSON value after another.
  const pieces =
    isJSON && !/^---/m.test(text) ? cut(whole, offsetsOf(text, /(?<=\}\s*\n)\{/g)) : splitYaml(whole);
  for (const piece of pieces) yield* parsePiece(piece, file);
}

function parseJSON(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    // YAML reads any JSON, and can say on which line it is broken.
    return undefined;
  }
}

/** The bulk of a large dump, which js-yaml reads several times faster than the parser that explains errors. */
function parseListItem(text: string): unknown {
  try {
    return text.startsWith("- apiVersion:") && !text.includes("<<")
      ? load(text, { schema: CORE_SCHEMA })
      : undefined;
  } catch {
    return undefined;
  }
}

function parsePiece(piece: Piece, file: string): Parsed[] {
  const value = piece.text.startsWith("{") ? parseJSON(piece.text) : parseListItem(piece.text);
  if (value !== undefined) return [{ ...piece, value }];
  try {
    const documents = parseYamlDocuments(piece.text.replace(ANSIBLE_TAG, ""), file, {
      firstLine: piece.line,
    });
    return documents.filter(({ value }) => value !== null).map(({ value }) => ({ ...piece, value }));
  } catch (error) {
    if (!isCloudError(error)) throw error;
    return [{ ...piece, error }];
  }
}

/** A second `apiVersion:` starts a document too: `kubectl get -o yaml >> file` writes no `---`. */
function splitYaml(whole: Piece): Piece[] {
  const starts: number[] = [];
  let hasVersion = false;
  for (const { 0: found, index } of whole.text.matchAll(BOUNDARY)) {
    // A directive such as `%YAML 1.2` belongs to the document after it.
    const followsDirective = /^%.*\n$/m.test(whole.text.slice(Math.max(0, index - 12), index));
    if ((found === "---" && !followsDirective) || hasVersion) starts.push(index);
    hasVersion = found !== "---";
  }
  return cut(whole, starts).flatMap(splitList);
}

/** One document for 5,000 Nodes would take gigabytes to parse. Each item becomes an array of one. */
function splitList(document: Piece): Piece[] {
  const { text } = document;
  const items = ITEMS.exec(text);
  if (!items || !/^kind: List$/m.test(text) || ALIAS.test(text)) return [document];
  const start = items.index + items[0].length;
  const [end = text.length] = offsetsOf(text.slice(start), NEXT_KEY).map((offset) => start + offset);
  const entries = offsetsOf(text, /^- /gm).filter((offset) => offset >= start && offset < end);
  return cut(document, [...entries, end]).slice(1, -1);
}

const offsetsOf = (text: string, pattern: RegExp) => Array.from(text.matchAll(pattern), ({ index }) => index);

function cut({ text, line }: Piece, offsets: readonly number[]): Piece[] {
  let next = line;
  return [0, ...offsets].map((start, i) => {
    const piece = { text: text.slice(start, offsets[i]), line: next };
    next += countLines(piece.text);
    return piece;
  });
}

export function countLines(text: string): number {
  let lines = 0;
  for (let i = text.indexOf("\n"); i >= 0; i = text.indexOf("\n", i + 1)) lines++;
  return lines;
}
