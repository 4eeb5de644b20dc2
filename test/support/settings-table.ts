import type { Setting } from "@mooring/core/driver";
import { markdownTable } from "./docs.ts";

const code = (text: string) => (text ? `\`${text}\`` : "");

function defaultOf({ default: value }: Setting, path: string[]): string {
  return path.at(-1)?.endsWith("Ms") && value !== undefined ? `${value / 1000}s` : String(value ?? "");
}

/** The reference table of these settings, each with its path in the typed configuration. */
export function settingsTable(
  heading: string,
  settings: [Setting, string[]][],
  nameOf = (key: string) => key,
): string {
  return markdownTable(
    [heading, "In `config`", "Takes", "Default", "Meaning"],
    settings.map(([setting, path]) => [
      code(nameOf(setting.key)),
      code(path.join(".")),
      setting.type.accepts,
      code(defaultOf(setting, path)),
      setting.meaning,
    ]),
  );
}
