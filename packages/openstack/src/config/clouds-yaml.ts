import { dirname } from "node:path";
import type { Environment } from "@mooring/core";
import { didYouMean, invalidConfig, listSome, type Problems, quote } from "@mooring/core/driver";
import { type ClientValues, firstOf } from "./client-settings.ts";
import {
  asMapping,
  type CloudsFile,
  firstExisting,
  type Mapping,
  readCloudsFile,
  searchFolders,
  withPlainKeys,
} from "./clouds-files.ts";
import { warnOfSlips } from "./clouds-yaml-warnings.ts";

export interface CloudEntry {
  readonly values: ClientValues;
  /** The files that it was read from. */
  readonly files: readonly string[];
}

export interface EntryChoice {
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
  return { values, files: layers.map(({ path }) => path) };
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
