import { didYouMean, type Problems, quote } from "@mooring/core/driver";
import { ALL_CLIENT_NAMES } from "./client-settings.ts";
import { INVISIBLE } from "./cloud-conf-warnings.ts";
import type { Mapping } from "./clouds-files.ts";

/** `place` names a key of the entry in messages. */
export function warnOfSlips(settings: Mapping, place: (key: string) => string, problems: Problems): void {
  for (const [key, value] of Object.entries(settings)) {
    if (!ALL_CLIENT_NAMES.includes(key)) {
      const suggestion = suggestionFor(key);
      if (suggestion)
        problems.warn(
          "unknown-setting",
          `${place(quote(key))} is ignored.`,
          `${suggestion}Correct or remove it.`,
        );
    } else if (typeof value === "string" && (INVISIBLE.test(value) || /^[‘“].*[’”]$/.test(value))) {
      const message = `${place(key)} has curly quotes or an invisible character, as part of the value.`;
      problems.warn("suspect-setting", message, "Type the line anew.");
    }
  }
}

/** An entry may hold any key for other tools, so only one that is nearly ours is suspect. */
function suggestionFor(key: string): string {
  const named = ALL_CLIENT_NAMES.filter((known) => known === `${key}_name`);
  const alike = ALL_CLIENT_NAMES.filter((known) => Math.abs(known.length - key.length) <= 1);
  return didYouMean(key, named.length > 0 ? named : alike);
}
