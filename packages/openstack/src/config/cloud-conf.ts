import {
  didYouMean,
  invalidConfig,
  type Problems,
  quote,
  readTextFile,
  type Setting,
  type SettingSource,
  settingsOf,
  type Written,
} from "@mooring/core/driver";
import { type IniEntry, type IniSection, parseIni } from "./ini.ts";
import { boolean, placementSettings, SETTINGS, STEERING } from "./settings.ts";

const CLASS_SECTION = "LoadBalancerClass";
export const CLASS_SETTINGS = placementSettings(CLASS_SECTION);

export interface CloudConf {
  readonly source: SettingSource;
  readonly classes: ReadonlyMap<string, SettingSource>;
}

type Values = Map<string, Written[]>;

const KNOWN = new Map(
  [SETTINGS, STEERING, CLASS_SETTINGS]
    .flatMap((table) => settingsOf(table))
    .map(([item]) => [item.key, item]),
);
const KEYS = [...KNOWN.keys()].map((key) => key.split("."));
const SECTIONS = ["Global", "LoadBalancer", CLASS_SECTION, "Networking", "Route", "Metadata"];
/** The storage plugins share this file, and old releases had more keys. */
const UNUSED_SECTIONS = ["blockstorage", "keymanager"];
const UNUSED_KEYS = ["LoadBalancer.use-octavia", "LoadBalancer.node-security-group"];
/** Lists that are written on one line. */
const ONE_LINE_LISTS = ["Networking.address-sort-order", "Metadata.search-order"];
/** The Go controller starts with a bad value in these, so we do too. */
const FORGIVEN = ["Networking.address-sort-order", "LoadBalancer.lb-method"];

/** The same as for a file. */
const MAX_LENGTH = 2 ** 20;

/** Reads a cloud.conf as the Go controller does, and warns where that is probably not what was meant. */
export async function readCloudConf(file: string, problems: Problems, given?: string): Promise<CloudConf> {
  const values: Values = new Map();
  const classes = new Map<string, Values>();
  if (given !== undefined && given.length > MAX_LENGTH)
    throw invalidConfig(
      `Cannot read ${file}: it is larger than the limit of 1 MiB.`,
      "Check that this is the right file.",
    );
  const text = given ?? (await readTextFile(file, "the cloud.conf"));
  if (text.trim() === "")
    problems.warn("suspect-setting", `${file} is empty.`, "Check what writes or mounts it.");
  for (const section of parseIni(text, file, problems)) {
    const name = knownSection(section, file, problems);
    if (!name) continue;
    const target = section.subsection === undefined ? values : (classes.get(section.subsection) ?? new Map());
    if (section.subsection !== undefined) classes.set(section.subsection, target);
    for (const entry of section.entries) readEntry(entry, name, `${file}:${entry.line}`, target, problems);
  }
  return {
    source: sourceOf(values),
    classes: new Map([...classes].map(([name, own]) => [name, sourceOf(own)])),
  };
}

/** Go knows only the `tenant-` spellings, so they come first where a file has both. */
const sourceOf =
  (values: Values): SettingSource =>
  ({ key }) =>
    values.get(key) ?? values.get(key.replace(".tenant-", ".project-")) ?? [];

function knownSection(
  { name, subsection, line }: IniSection,
  file: string,
  problems: Problems,
): string | undefined {
  const known = SECTIONS.find((section) => section.toLowerCase() === name.toLowerCase());
  const ignore = (problem: string, hint: string) =>
    void problems.warn(
      "unknown-setting",
      `${file}:${line}: ${problem}, so its settings are ignored.`,
      hint,
      `${file}:${line}`,
    );
  if (name === "" || UNUSED_SECTIONS.includes(name.toLowerCase())) return undefined;
  if (!known)
    return ignore(
      `there is no section [${name}]`,
      `${didYouMean(name, SECTIONS)}The sections are ${SECTIONS.join(", ")}.`,
    );
  if ((known === CLASS_SECTION) === (subsection !== undefined)) return known;
  if (subsection === undefined) return ignore(`[${known}] has no name`, `Write [${known} "name"].`);
  return ignore(`[${known}] takes no name, but has ${quote(subsection)}`, `Write [${known}].`);
}

function readEntry(
  entry: IniEntry,
  section: string,
  place: string,
  values: Values,
  problems: Problems,
): void {
  const name = entry.key.toLowerCase().replaceAll("_", "-");
  const key = `${section}.${name}`;
  const setting = KNOWN.get(key.replace("Global.project-", "Global.tenant-"));
  if (!setting) {
    if (!UNUSED_KEYS.includes(key)) warnOfUnknownKey(entry, { section, name, place }, KEYS, problems);
    return;
  }
  const where = `${place}: ${name}`;
  const suspect = (problem: string, hint: string) =>
    problems.warn("suspect-setting", `${where} ${problem}.`, hint, place);
  const isList = Array.isArray(setting.default) && !ONE_LINE_LISTS.includes(key);
  if (entry.value === undefined && (isList || setting.type === boolean)) {
    values.set(key, isList ? [] : [{ text: "true", where, place }]);
  } else if (entry.value === undefined) {
    problems.error(`${where} has no value.`, "Write it as key = value.", place);
  } else {
    warnOfSpelling(entry, setting, suspect);
    const before = values.get(key) ?? [];
    if (!isList && before.some(({ text }) => text !== entry.value) && !ONE_LINE_LISTS.includes(key)) {
      suspect("is set a second time, and this value replaces the first", "Remove one of the two.");
    }
    const written = isList ? before : [];
    for (const text of textsOf(entry.value, setting, suspect)) written.push({ text, where, place });
    values.set(key, written);
  }
}

function textsOf(value: string, { key, type }: Setting, suspect: Warn): string[] {
  if (key === "Global.tls-insecure") {
    if (value !== "true" && boolean.parse(value))
      suspect("is not exactly true, so certificates are still verified", "Write true, or remove it.");
    return [String(value === "true")];
  }
  const texts = ONE_LINE_LISTS.includes(key) ? value.split(/[\s,]+/).filter(Boolean) : [value];
  if (!FORGIVEN.includes(key)) return texts;
  const valid = texts.filter((text) => text === "" || type.parse(text) !== undefined);
  if (valid.length < texts.length)
    suspect(`has a value that is not ${type.accepts}, which is ignored`, "Correct it.");
  return valid;
}

/** What a copy from a web page brings along. */
export const INVISIBLE = /(?![ \t\n])[\s\p{Cf}\p{Cc}]/u;

type Warn = (problem: string, hint: string) => void;

/** Values that Go reads without complaint, and otherwise than their author thinks. */
function warnOfSpelling({ value = "", cutBy }: IniEntry, setting: Setting, suspect: Warn): void {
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
function warnOfUnknownKey(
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
