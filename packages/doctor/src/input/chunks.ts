import type { Origin } from "../kubelet/settings.ts";

/** A stretch of a file that can be parsed on its own. */
export interface Chunk {
  readonly text: string;
  /** Where it starts, from 1. */
  readonly line: number;
}

/** Cuts one piece at a time, so that a file of a million pieces can be given up early. */
export function* cut({ text, line }: Chunk, offsets: Iterable<number>): Generator<Chunk> {
  let [start, next] = [0, line];
  for (const end of offsets) {
    const chunk = { text: text.slice(start, end), line: next };
    yield chunk;
    [start, next] = [end, next + countLines(chunk.text)];
  }
  yield { text: text.slice(start), line: next };
}

export function* offsetsOf(text: string, pattern: RegExp, shift = 0): Generator<number> {
  for (const { index } of text.matchAll(pattern)) yield index + shift;
}

export function countLines(text: string): number {
  let lines = 0;
  for (let i = text.indexOf("\n"); i >= 0; i = text.indexOf("\n", i + 1)) lines++;
  return lines;
}

/** The last line that says anything. */
export const lastLineOf = ({ text, line }: Chunk) => line + countLines(text.trimEnd());

const NAME_CHARACTER = /[A-Za-z0-9_]/;
/** Each search is a pass over the text, which thousands of faults in one chunk must not each pay. */
const MOST_SEARCHES = 100;
const MOST_APPEARANCES = 10_000;

/** Locates a word by its first appearance outside a comment, or else by the start of the chunk. */
export function originOf(file: string, { text, line }: Chunk): Origin {
  function standsAlone(word: string, index: number): boolean {
    const near = text.slice(Math.max(0, index - 200), index);
    const before = near.slice(near.lastIndexOf("\n") + 1);
    const after = text.charAt(index + word.length);
    const isPart = NAME_CHARACTER.test(before.slice(-1)) || NAME_CHARACTER.test(after) || after === "-";
    return !isPart && !/^\s*[#;]/.test(before);
  }
  let searches = 0;
  return {
    locate(word) {
      if (searches++ >= MOST_SEARCHES) return file;
      let index = word ? text.indexOf(word) : -1;
      for (let tries = 0; index >= 0 && !standsAlone(word, index); tries++)
        index = tries < MOST_APPEARANCES ? text.indexOf(word, index + 1) : -1;
      return `${file}:${line + countLines(text.slice(0, Math.max(index, 0)))}`;
    },
  };
}
