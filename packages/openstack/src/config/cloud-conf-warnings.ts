import { didYouMean, type Problems, type Setting } from "@mooring/core/driver";
import type { IniEntry } from "./ini.ts";

/** What a copy from a web page brings along. */
export const INVISIBLE = /(?![ \t\n])[\s\p{Cf}\p{Cc}]/u;

export type Warn = (problem: string, hint: string) => void;

/** Values that Go reads without complaint, and otherwise than their author thinks. */
export function warnOfSpelling({ value = "", cutBy }: IniEntry, setting: Setting, suspect: Warn): void {
  if (cutBy)
    suspect(
      `is cut short at a ${cutBy}, which starts a comment`,
      `If the ${cutBy} is part of the value, put the value in double quotes.`,
    );
  if (/^['‘“].*['’”]$/.test(value))
    suspect(
      "is in single or curly quotes, which become part of the value",
      'Use straight double quotes (").',
    );
  if (INVISIBLE.test(value))
    suspect(
      "has a no-break space or an invisible character, which is part of the value",
      "Type the line anew.",
    );
  if (setting.key.endsWith("-network-name") && /^$|,/.test(value)) {
    suspect(
      value ? "has a comma, which does not separate names" : "is empty, and is ignored",
      "Write one line for each network.",
    );
  }
}

/** `keys` has every known key, as its section and its name. */
export function warnOfUnknownKey(
  { value }: IniEntry,
  { section, name, place }: { section: string; name: string; place: string },
  keys: readonly (readonly string[])[],
  problems: Problems,
): void {
  const home = keys.find(([, key]) => key === name)?.[0];
  const siblings = keys.flatMap(([owner, key]) => (owner === section && key ? [key] : []));
  // A word alone on a line may be the wrapped end of a password, even one that contains a key's name.
  const alike = siblings.filter((key) => Math.abs(key.length - name.length) <= 1);
  const mayShow = home || /^[^=]/.test(value ?? "") || didYouMean(name, alike) !== "";
  problems.warn(
    "unknown-setting",
    `${place}: [${section}] has no key ${mayShow ? name : "of this name"}, so it is ignored.`,
    home ? `Move it to [${home}].` : `${didYouMean(name, siblings)}Correct or remove it.`,
    place,
  );
}
