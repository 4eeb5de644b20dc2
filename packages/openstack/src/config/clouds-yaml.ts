import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import type { Environment } from "@mooring/core";
import {
  didYouMean,
  invalidConfig,
  listSome,
  type Problems,
  parseYaml,
  quote,
  readTextFile,
} from "@mooring/core/driver";
import { ALL_CLIENT_NAMES, type ClientValues, firstOf } from "./client-settings.ts";
import { INVISIBLE } from "./cloud-conf.ts";

interface CloudEntry {
  readonly values: ClientValues;
  /** The files that it was read from. */
  readonly files: readonly string[];
  /** Where it has settings that the Go controller does not read. */
  readonly ignoredByGo: readonly string[];
}

interface EntryChoice {
  readonly file: string | undefined;
  readonly name: string | undefined;
  /** A region that was chosen elsewhere, and so comes before the entry's own. */
  readonly region: string | undefined;
}

/** What one file says about the entry. */
interface Layer {
  readonly path: string;
  readonly name: string;
  readonly settings: Mapping;
}

/** Reads one entry: secure.yaml over clouds.yaml over its profile. `undefined` if nothing names or offers one. */
export async function readCloudEntry(
  { file, name, region }: EntryChoice,
  env: Environment,
  problems: Problems,
): Promise<CloudEntry | undefined> {
  const folders = searchFolders(env);
  const clouds = await readCloudsFile(
    file || env.OS_CLIENT_CONFIG_FILE || firstExisting(folders, "clouds"),
    "clouds",
  );
  if (!clouds && name === undefined) return undefined;
  if (!clouds) {
    throw invalidConfig(
      `The cloud ${quote(name ?? "")} is asked for, but there is no clouds.yaml in ${folders.join(", ")}.`,
      "Put it in one of these folders, or set OS_CLIENT_CONFIG_FILE to its path.",
    );
  }
  const nearby = [...folders, dirname(clouds.path)];
  const secure = await readCloudsFile(env.OS_CLIENT_SECURE_FILE || firstExisting(nearby, "secure"), "clouds");
  const chosen = chooseEntry(clouds, secure, name);
  const layers = [secure, clouds].flatMap((source) => (source ? [layerOf(source, chosen)] : []));
  const own = firstOf(layers.map(valuesOf));
  const profile = own("profile") ?? own("cloud");
  const vendors = profile && (await readCloudsFile(firstExisting(nearby, "clouds-public"), "public_clouds"));
  if (vendors) layers.push(layerOf(vendors, profile.text));
  const values = inRegion(layers, region);
  if (profile && !values("auth_url")) {
    throw invalidConfig(
      `${profile.where} names the profile ${quote(profile.text)}, which no clouds-public.yaml defines.`,
      "Add auth_url to the entry. The vendor profiles that come with the openstack command are not built in.",
    );
  }
  for (const layer of layers) warnOfSlips(layer.settings, (key) => placeIn(layer, key), problems);
  return { values, files: layers.map(({ path }) => path), ignoredByGo: layers.flatMap(ignoredByGoIn) };
}

function ignoredByGoIn(layer: Layer): string[] {
  const { verify, regions, region_name, trust_id } = layer.settings;
  const inForce = {
    verify: /^(false|no|off|0)$/i.test(String(verify)),
    regions: regions && !region_name,
    trust_id,
  };
  return Object.entries(inForce).flatMap(([key, counts]) => (counts ? placeIn(layer, key) : []));
}

function chooseEntry(
  { path, entries }: CloudsFile,
  secure: CloudsFile | undefined,
  wanted: string | undefined,
): string {
  const names = Object.keys(entries);
  const name = wanted ?? (names.length === 1 ? names[0] : undefined);
  if (name !== undefined && Object.hasOwn({ ...entries, ...secure?.entries }, name)) return name;
  if (names.length === 0)
    throw invalidConfig(
      `${path} has no entries under "clouds:".`,
      "Check its first line and its indentation.",
    );
  const choice = `Name one of ${listSome(names, 10)} with OS_CLOUD or the cloud option.`;
  if (name === undefined) throw invalidConfig(`${path} has several clouds, and none is chosen.`, choice);
  throw invalidConfig(`${path} has no cloud ${quote(name)}.`, didYouMean(name, names) + choice);
}

const layerOf = ({ path, entries }: CloudsFile, name: string): Layer => ({
  path,
  name,
  settings: flatten(entries[name]),
});

/** The `openstack` command takes any key inside or beside `auth`. */
function flatten(entry: unknown): Mapping {
  const { auth, ...beside } = withPlainKeys(entry);
  return { ...beside, ...withPlainKeys(auth) };
}

const placeIn = ({ path, name }: Layer, key: string) => `${path}: ${key} of cloud ${quote(name)}`;

function valuesOf(layer: Layer): ClientValues {
  return (key) => {
    const [value, where] = [layer.settings[key], placeIn(layer, key)];
    if (value === undefined || value === null || value === "") return undefined;
    if (typeof value === "string") return { text: value, where };
    throw invalidConfig(`${where} is not a single value.`, "If it starts with [ or {, put it in quotes.");
  };
}

/** Settles the region, by default the first of `regions`. Its own `values` come first, and it is filled into the URL. */
function inRegion(layers: readonly Layer[], wanted: string | undefined): ClientValues {
  const listed = layers.flatMap((layer) =>
    [layer.settings.regions ?? []].flat().map((item) => {
      const { name = item, values } = asMapping(item);
      return { ...layer, settings: { ...flatten(values), region_name: name } };
    }),
  );
  const regionOf = (layer: Layer) => valuesOf(layer)("region_name");
  // Each file's `region_name` comes before its `regions`, and both before those of a weaker file.
  const own = layers
    .flatMap((layer) => [layer, ...listed.filter(({ path }) => path === layer.path)])
    .map(regionOf);
  const region = wanted ?? own.find(Boolean)?.text;
  const regional = listed.filter((layer) => regionOf(layer)?.text === region);
  const values = firstOf([...regional, ...layers].map(valuesOf));
  return (key) => {
    const written = values(key);
    if (key !== "auth_url" || !written || !region) return written;
    return { ...written, text: written.text.replaceAll("{region_name}", () => region) };
  };
}

type Mapping = Readonly<Record<string, unknown>>;

/** A clouds.yaml, a secure.yaml or a clouds-public.yaml. */
interface CloudsFile {
  readonly path: string;
  readonly entries: Mapping;
}

const asMapping = (value: unknown): Mapping =>
  typeof value === "object" && value !== null && !Array.isArray(value) ? { ...value } : {};

export const homeOf = (env: Environment) => env.HOME || homedir();

function searchFolders(env: Environment): string[] {
  const usual = join(homeOf(env), ".config");
  const configHomes = new Set([env.XDG_CONFIG_HOME || usual, usual]);
  return [process.cwd(), ...[...configHomes].map((home) => join(home, "openstack")), "/etc/openstack"];
}

function firstExisting(folders: readonly string[], stem: string): string | undefined {
  return folders
    .flatMap((folder) => ["yaml", "yml", "json"].map((type) => join(folder, `${stem}.${type}`)))
    .find((path) => existsSync(path));
}

async function readCloudsFile(path: string | undefined, topKey: string): Promise<CloudsFile | undefined> {
  if (!path) return undefined;
  // Every value stays text, so that a password such as 0123 or `no` keeps its spelling.
  const document = parseYaml(await readTextFile(path, "the clouds file"), path, { scalars: "text" });
  return { path, entries: asMapping(withPlainKeys(document)[topKey]) };
}

/** In lower case and with underscores, since `project-name` can only mean `project_name`. */
function withPlainKeys(value: unknown): Mapping {
  const pairs = Object.entries(asMapping(value));
  return Object.fromEntries(
    pairs.map(([key, item]) => [key.trim().toLowerCase().replaceAll("-", "_"), item]),
  );
}

/** `place` names a key of the entry in messages. */
function warnOfSlips(settings: Mapping, place: (key: string) => string, problems: Problems): void {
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
