import type { Origin } from "../kubelet/settings.ts";
import { countLines, type Piece } from "./documents.ts";

const NAME_CHARACTER = /[A-Za-z0-9_]/;
/** Each search is a pass over the text, which thousands of bad objects in one dump must not each pay. */
const MOST_CHARACTERS_SEARCHED = 2 ** 29;

/** Locates a word by its first appearance outside a comment, or else by the start of the piece. */
export function originOf(file: string, { text, line }: Piece): Origin {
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
