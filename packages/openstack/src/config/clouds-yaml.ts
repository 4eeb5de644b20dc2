import { access } from "node:fs/promises";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import type { Environment } from "@mooring/core";
import { didYouMean, invalidConfig, listSome, parseYaml, quote, readTextFile } from "@mooring/core/driver";
import type { ClientValues } from "./client-settings.ts";

type Mapping = Readonly<Record<string, unknown>>;

interface CloudsFile {
  readonly path: string;
  readonly entries: Mapping;
}

export interface CloudEntry {
  readonly values: ClientValues;
  /** The files that it was read from. */
  readonly files: readonly string[];
}

const asMapping = (value: unknown): Mapping =>
  typeof value === "object" && value !== null && !Array.isArray(value) ? { ...value } : {};

function searchFolders(env: Environment): string[] {
  const configHome = env.XDG_CONFIG_HOME || join(env.HOME || homedir(), ".config");
  return [process.cwd(), join(configHome, "openstack"), "/etc/openstack"];
}

async function firstExisting(folders: readonly string[], stem: string): Promise<string | undefined> {
  for (const path of folders.flatMap((folder) =>
    ["yaml", "yml", "json"].map((type) => join(folder, `${stem}.${type}`)),
  )) {
    if (
      await access(path).then(
        () => true,
        () => false,
      )
    )
      return path;
  }
  return undefined;
}

async function readCloudsFile(path: string | undefined, topKey: string): Promise<CloudsFile | undefined> {
  if (!path) return undefined;
  // Every value stays text, so that a password such as 0123 or `no` keeps its spelling.
  const document = parseYaml(await readTextFile(path, "the clouds file"), path, { scalars: "text" });
  return { path, entries: asMapping(asMapping(document)[topKey]) };
}

/** Reads one entry: secure.yaml over clouds.yaml over its profile. `undefined` if nothing names or offers one. */
export async function readCloudEntry(
  { file, name }: { file: string | undefined; name: string | undefined },
  env: Environment,
): Promise<CloudEntry | undefined> {
  const folders = searchFolders(env);
  const clouds = await readCloudsFile(
    file || env.OS_CLIENT_CONFIG_FILE || (await firstExisting(folders, "clouds")),
    "clouds",
  );
  if (!clouds && name === undefined) return undefined;
  if (!clouds) {
    const hint = "Put it in one of these folders, or set OS_CLIENT_CONFIG_FILE to its path.";
    throw invalidConfig(
      `The cloud ${quote(name ?? "")} is asked for, but there is no clouds.yaml in ${folders.join(", ")}.`,
      hint,
    );
  }
  const nearby = [...folders, dirname(clouds.path)];
  const secure = await readCloudsFile(
    env.OS_CLIENT_SECURE_FILE || (await firstExisting(nearby, "secure")),
    "clouds",
  );
  const chosen = chooseEntry(clouds, name);
  const layers = [secure, clouds].flatMap((source) => (source ? [layerOf(source, chosen)] : []));
  const profile = firstOf(layers)("profile") ?? firstOf(layers)("cloud");
  const vendors =
    profile && (await readCloudsFile(await firstExisting(nearby, "clouds-public"), "public-clouds"));
  const values = firstOf(vendors ? [...layers, layerOf(vendors, profile.text)] : layers);
  if (profile && !values("auth_url")) {
    throw invalidConfig(
      `${profile.where} names the profile ${quote(profile.text)}, which no clouds-public.yaml defines.`,
      "Add auth_url to the entry. The vendor profiles that come with the openstack command are not built in.",
    );
  }
  return {
    values: withRegion(values),
    files: [clouds, secure, vendors].flatMap((source) => source?.path ?? []),
  };
}

function chooseEntry({ path, entries }: CloudsFile, wanted: string | undefined): string {
  const names = Object.keys(entries);
  const name = wanted ?? (names.length === 1 ? names[0] : undefined);
  if (name !== undefined && names.includes(name)) return name;
  if (names.length === 0)
    throw invalidConfig(
      `${path} has no entries under "clouds:".`,
      "Check its first line and its indentation.",
    );
  const choice = `Name one of ${listSome(names, 10)} with OS_CLOUD or the cloud option.`;
  if (name === undefined) throw invalidConfig(`${path} has several clouds, and none is chosen.`, choice);
  throw invalidConfig(`${path} has no cloud ${quote(name)}.`, didYouMean(name, names) + choice);
}

/** The `openstack` command takes any key inside or beside `auth`, with dashes or underscores. */
function layerOf({ path, entries }: CloudsFile, name: string): ClientValues {
  const entry = asMapping(entries[name]);
  const [firstRegion] = Array.isArray(entry.regions) ? entry.regions : [];
  const pairs = Object.entries({
    first_region: asMapping(firstRegion).name ?? firstRegion,
    ...entry,
    ...asMapping(entry.auth),
  });
  const flat = new Map(pairs.map(([key, value]) => [key.toLowerCase().replaceAll("-", "_"), value]));
  return (key) => {
    const [value, where] = [flat.get(key), `${path}: ${key} of cloud ${quote(name)}`];
    if (value === undefined || value === null || value === "") return undefined;
    if (typeof value === "string") return { text: value, where };
    throw invalidConfig(`${where} is not a single value.`, "If it starts with [ or {, put it in quotes.");
  };
}

export const firstOf =
  (layers: readonly ClientValues[]): ClientValues =>
  (name) =>
    layers.flatMap((layer) => layer(name) ?? [])[0];

/** Falls back on the first of `regions`, and fills the region into a profile's URL. */
function withRegion(values: ClientValues): ClientValues {
  const region = values("region_name") ?? values("first_region");
  return (name) => {
    const written = name === "region_name" ? region : values(name);
    if (name !== "auth_url" || !written || !region) return written;
    return { ...written, text: written.text.replaceAll("{region_name}", () => region.text) };
  };
}
