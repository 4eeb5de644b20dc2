const PLAIN_WORD = /^[\w@%+:,./-][\w@%+=:,./-]*$/;
const PLAIN_TEXT = /^[ -~]*$/;
const UNPRINTABLE = /[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu;

/** Spells out what could steer a terminal, or forge a line of the report. */
export function visible(text: string): string {
  if (PLAIN_TEXT.test(text)) return text;
  return text.replace(UNPRINTABLE, (character) => `\\u{${character.codePointAt(0)?.toString(16)}}`);
}

/** A command for a POSIX shell, or `undefined` if a word cannot be shown as it is. */
export function shellCommand(words: readonly string[]): string | undefined {
  const line = words
    .map((word) => (PLAIN_WORD.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`))
    .join(" ");
  return visible(line) === line ? line : undefined;
}
