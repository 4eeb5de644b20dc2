import { Composer, type CST, type Document, Lexer, LineCounter, Parser } from "yaml";
import { invalidConfig } from "./problems.ts";

/** Real files nest about 15 deep. */
export const MAX_YAML_DEPTH = 100;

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

const HINT = "Check the indentation (spaces, not tabs), and put values with : # @ * or ! in quotes.";

/** What comes along from a web page, and the parser has only obscure words for. */
const PASTING_SLIPS: readonly [RegExp, string][] = [
  [/^\s*```/, "it has a Markdown fence"],
  [/\u00a0/, "it has a no-break space in place of a space"],
];

/** Reads every document of a YAML or JSON text. Errors give the line, and never its content. */
export function parseYamlDocuments(
  text: string,
  file: string,
  { scalars = "typed", firstLine = 1 }: YamlOptions = {},
): YamlDocument[] {
  const lines = new LineCounter();
  const lineAt = (offset: number) => lines.linePos(offset).line + firstLine - 1;
  const schema = scalars === "text" ? { schema: "failsafe", customTags: ["null" as const] } : {};
  const composer = new Composer({ ...schema, merge: true, uniqueKeys: false, logLevel: "silent" });

  function toValue(document: Document.Parsed): YamlDocument {
    // An unknown tag is only a warning, but it swallows a password that starts with `!`.
    const [problem] = [
      ...document.errors,
      ...document.warnings.filter(({ code }) => code === "TAG_RESOLVE_FAILED"),
    ];
    const line = lineAt(problem?.pos[0] ?? document.contents?.range[0] ?? 0);
    if (problem) {
      const content = text.split("\n")[line - firstLine] ?? "";
      const slip = PASTING_SLIPS.find(([pattern]) => pattern.test(content))?.[1];
      const reason = slip ?? problem.code.toLowerCase().replaceAll("_", " ");
      throw invalidConfig(
        `${file}:${line}: this is not valid YAML (${reason}).`,
        slip ? "Correct that line." : HINT,
      );
    }
    try {
      return { value: document.toJS(), line };
    } catch {
      throw invalidConfig(
        `${file}:${line}: this document has an alias (*name) that is undefined or used too often.`,
        HINT,
      );
    }
  }

  return Array.from(composer.compose(tokensOf(text, file, lines, lineAt)), toValue);
}

/** Reads a text that holds one document. */
export function parseYaml(text: string, file: string, options?: YamlOptions): unknown {
  const [first, second] = parseYamlDocuments(text, file, options).filter(({ value }) => value !== null);
  if (second)
    throw invalidConfig(
      `${file}:${second.line}: a second YAML document starts here.`,
      "Keep one document in this file.",
    );
  return first?.value;
}

/** Watches the parser's depth as it goes, since composing a deep document would overflow the stack. */
function* tokensOf(
  text: string,
  file: string,
  lines: LineCounter,
  lineAt: (offset: number) => number,
): Generator<CST.Token> {
  const parser = new Parser(lines.addNewLine);
  lines.addNewLine(0);
  for (const lexeme of new Lexer().lex(text)) {
    yield* parser.next(lexeme);
    if (parser.stack.length > MAX_YAML_DEPTH) {
      const line = lineAt(parser.offset);
      throw invalidConfig(
        `${file}:${line}: it is nested more than ${MAX_YAML_DEPTH} deep.`,
        "Check that this is the right file.",
      );
    }
  }
  yield* parser.end();
}
