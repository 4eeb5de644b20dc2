import type { Environment, LoadedConfig } from "@mooring/core";
import {
  invalidConfig,
  objectSource,
  Problems,
  readTable,
  type SettingSource,
  settingsOf,
} from "@mooring/core/driver";
import { checkConfig } from "./check.ts";
import {
  authTypeOf,
  CLIENT_NAMES,
  type ClientValues,
  clientSource,
  isKnownAuthType,
  variablesOf,
} from "./client-settings.ts";
import { CLASS_SECTION, type CloudConf, readCloudConf } from "./cloud-conf.ts";
import { firstOf, readCloudEntry } from "./clouds-yaml.ts";
import { placementSettings, SETTINGS, STEERING } from "./settings.ts";
import type { OpenStackConfig, OpenStackConfigInput } from "./types.ts";

export interface OpenStackSources {
  /** The path of a cloud.conf, as the Go controller takes it. */
  readonly cloudConf?: string | undefined;
  /** An entry of clouds.yaml. Default: `OS_CLOUD`. */
  readonly cloud?: string | undefined;
  /** Default `process.env`. */
  readonly env?: Environment | undefined;
  /** Takes the place of files and variables. */
  readonly config?: OpenStackConfigInput | undefined;
}

interface Sourced extends CloudConf {
  /** The files that were read. */
  readonly files: readonly string[];
}

const NOTHING: SettingSource = () => [];
const CLASS_SETTINGS = placementSettings(CLASS_SECTION);

/**
 * Reads and checks the settings, without using the network. All problems are reported in one `CloudError`.
 *
 * @example const { config, warnings } = await loadOpenStackConfig({ cloudConf: "/etc/kubernetes/cloud.conf" });
 */
export async function loadOpenStackConfig(
  sources: OpenStackSources = {},
): Promise<LoadedConfig<OpenStackConfig>> {
  const { config, warnings } = await loadWithFiles(sources);
  return { config, warnings };
}

export async function loadWithFiles(sources: OpenStackSources) {
  const problems = new Problems();
  const { source, classes, files } = sources.config
    ? fromObject(sources.config, problems)
    : await fromFilesAndVariables(sources, problems);
  const { loadBalancer, ...rest } = readTable(SETTINGS, source, problems);
  // For these two, Go lets an empty value override the default.
  const isEmptied = (name: "provider" | "containerStore") =>
    source(SETTINGS.loadBalancer[name], ["loadBalancer", name]).at(-1)?.text === "";
  const config: OpenStackConfig = {
    ...rest,
    requestTimeoutMs: rest.requestTimeoutMs || SETTINGS.requestTimeoutMs.default,
    loadBalancer: {
      ...loadBalancer,
      ...(isEmptied("provider") && { provider: undefined }),
      ...(isEmptied("containerStore") && { containerStore: "external" }),
      classes: Object.fromEntries(
        [...classes].map(([name, own]) => [name, readTable(CLASS_SETTINGS, own, problems)]),
      ),
    },
  };
  checkConfig(config, problems);
  problems.throwIfAny();
  return { config, warnings: problems.warnings, files };
}

function fromObject(input: OpenStackConfigInput, problems: Problems): Sourced {
  const { classes, ...loadBalancer } = input.loadBalancer ?? {};
  const classSource = (name: string, own: unknown) =>
    objectSource(own, CLASS_SETTINGS, `config.loadBalancer.classes.${name}`, problems);
  return {
    source: objectSource(
      typeof input === "object" ? { ...input, loadBalancer } : input,
      SETTINGS,
      "config",
      problems,
    ),
    classes: new Map(Object.entries(classes ?? {}).map(([name, own]) => [name, classSource(name, own)])),
    files: [],
  };
}

async function fromFilesAndVariables(
  { cloudConf, cloud, env = process.env }: OpenStackSources,
  problems: Problems,
): Promise<Sourced> {
  if (![cloudConf, cloud].every((name) => name === undefined || typeof name === "string")) {
    throw invalidConfig(
      "cloudConf and cloud must be strings.",
      "Pass the path of a cloud.conf, or the name of an entry of clouds.yaml.",
    );
  }
  const conf = cloudConf ? await readCloudConf(cloudConf, problems) : { source: NOTHING, classes: new Map() };
  const steering = readTable(STEERING, conf.source, problems);
  const named = cloud || steering.cloud;
  const hasOwnLogin = conf.source(SETTINGS.auth.url, []).some(({ text }) => text !== "");
  // As in Go, a cloud.conf that can sign in is never mixed with the OS_* variables.
  const variables: ClientValues =
    hasOwnLogin || steering.cloud || steering.useClouds ? () => undefined : variablesOf(env);
  const name = named || (hasOwnLogin && !steering.useClouds ? undefined : env.OS_CLOUD?.trim() || undefined);
  const needsYaml = name !== undefined || steering.useClouds || !(hasOwnLogin || variables("auth_url"));
  const entry = needsYaml
    ? await problems.attempt(() => readCloudEntry({ file: steering.cloudsFile, name }, env))
    : undefined;
  if (needsYaml && !entry) problems.throwIfAny();
  const client = entry ? combine(entry.values, variables, Boolean(cloud), problems) : variables;
  refuseUnknownAuthType(client, problems);

  const own = named ? withoutLogin(conf.source, problems) : withTrustee(conf.source);
  const regional: SettingSource = ({ key }) =>
    key === "OS_CCM_REGIONAL" ? [{ text: String(env[key] === "true"), where: key }] : [];
  const layers = [own, clientSource(client), regional];
  return {
    source(setting, path) {
      const all = layers.map((layer) => layer(setting, path));
      return all.find((written) => written.some(({ text }) => text !== "")) ?? all.flat();
    },
    classes: conf.classes,
    files: [...(cloudConf ? [cloudConf] : []), ...(entry?.files ?? [])],
  };
}

/**
 * Under `OS_CLOUD` the variables override the entry, as they do for the `openstack` command.
 * An entry that the program names is taken as it is, and can get only a missing password from them.
 */
function combine(
  entry: ClientValues,
  variables: ClientValues,
  isNamedByProgram: boolean,
  problems: Problems,
): ClientValues {
  if (isNamedByProgram) return (name) => entry(name) ?? (name === "password" ? variables(name) : undefined);
  for (const name of Object.values(CLIENT_NAMES).flat()) {
    const [ofEntry, variable] = [entry(name), variables(name)];
    if (!ofEntry || !variable || ofEntry.text === variable.text) continue;
    problems.warn(
      "suspect-setting",
      `${variable.where} overrides ${ofEntry.where}.`,
      "Unset it, if it is left over from another cloud.",
    );
  }
  return firstOf([variables, entry]);
}

function refuseUnknownAuthType(values: ClientValues, problems: Problems): void {
  const type = authTypeOf(values);
  if (type === undefined || isKnownAuthType(type)) return;
  problems.error(
    `${values("auth_type")?.where} names a way of signing in that is not supported.`,
    "Use password, token or v3applicationcredential. A federated user can create an application credential.",
  );
}

/** Once an entry is named, Go takes all credentials from it. */
function withoutLogin(source: SettingSource, problems: Problems): SettingSource {
  for (const { where } of settingsOf(SETTINGS.auth).flatMap(([setting, path]) => source(setting, path))) {
    problems.warn(
      "suspect-setting",
      `${where} is ignored, because a cloud is named and its credentials count.`,
      "Remove it, or move it to clouds.yaml.",
    );
  }
  return (setting, path) => (path[0] === "auth" ? [] : source(setting, path));
}

function withTrustee(source: SettingSource): SettingSource {
  const usesTrust = source(SETTINGS.auth.trustID, []).some(({ text }) => text !== "");
  const standIns = new Map([
    [SETTINGS.auth.userID.key, STEERING.trusteeID],
    [SETTINGS.auth.password.key, STEERING.trusteePassword],
  ]);
  return (setting, path) => {
    const standIn = usesTrust ? standIns.get(setting.key) : undefined;
    return [
      ...source(setting, path),
      ...(standIn ? source(standIn, path).filter(({ text }) => text !== "") : []),
    ];
  };
}
