/** How deep JSON and YAML may nest. Real documents nest about 15 deep. */
export const MAX_DEPTH = 100;

/** Told of each bracket and comma outside a string. `depth` counts the brackets that are open around it. */
type Visitor = (character: string, offset: number, depth: number) => void;

/**
 * Says what is wrong with the nesting of a JSON text, in one pass that builds nothing. The parser would first build
 * all that stands before the fault.
 */
export function scanJSON(text: string, visit?: Visitor): "too-deep" | "cut-short" | undefined {
  let depth = 0;
  for (let i = 0; i < text.length; i++) {
    const character = text[i];
    if (character === " ") continue;
    if (character === '"') {
      i = endOfString(text, i);
      if (i < 0) return "cut-short";
    } else if (character === "{" || character === "[") {
      visit?.(character, i, depth);
      if (++depth > MAX_DEPTH) return "too-deep";
    } else if (character === "}" || character === "]") {
      depth--;
      visit?.(character, i, depth);
    } else if (character === ",") visit?.(character, i, depth);
  }
  return depth > 0 ? "cut-short" : undefined;
}

function endOfString(text: string, start: number): number {
  for (let end = text.indexOf('"', start + 1); end >= 0; end = text.indexOf('"', end + 1)) {
    let backslashes = 0;
    while (text[end - backslashes - 1] === "\\") backslashes++;
    if (backslashes % 2 === 0) return end;
  }
  return -1;
}
