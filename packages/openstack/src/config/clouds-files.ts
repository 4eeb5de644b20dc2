import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import type { Environment } from "@mooring/core";
import { parseYaml, readTextFile } from "@mooring/core/driver";

export type Mapping = Readonly<Record<string, unknown>>;

/** A clouds.yaml, a secure.yaml or a clouds-public.yaml. */
export interface CloudsFile {
  readonly path: string;
  readonly entries: Mapping;
}

export const asMapping = (value: unknown): Mapping =>
  typeof value === "object" && value !== null && !Array.isArray(value) ? { ...value } : {};

export const homeOf = (env: Environment) => env.HOME || homedir();

export function searchFolders(env: Environment): string[] {
  const usual = join(homeOf(env), ".config");
  const configHomes = new Set([env.XDG_CONFIG_HOME || usual, usual]);
  return [process.cwd(), ...[...configHomes].map((home) => join(home, "openstack")), "/etc/openstack"];
}

export function firstExisting(folders: readonly string[], stem: string): string | undefined {
  return folders
    .flatMap((folder) => ["yaml", "yml", "json"].map((type) => join(folder, `${stem}.${type}`)))
    .find((path) => existsSync(path));
}

export async function readCloudsFile(
  path: string | undefined,
  topKey: string,
): Promise<CloudsFile | undefined> {
  if (!path) return undefined;
  // Every value stays text, so that a password such as 0123 or `no` keeps its spelling.
  const document = parseYaml(await readTextFile(path, "the clouds file"), path, { scalars: "text" });
  return { path, entries: asMapping(withPlainKeys(document)[topKey]) };
}

/** In lower case and with underscores, since `project-name` can only mean `project_name`. */
export function withPlainKeys(value: unknown): Mapping {
  const pairs = Object.entries(asMapping(value));
  return Object.fromEntries(
    pairs.map(([key, item]) => [key.trim().toLowerCase().replaceAll("-", "_"), item]),
  );
}
