import type { Environment, LoadedConfig } from "@mooring/core";
import {
  invalidConfig,
  objectSource,
  Problems,
  readTable,
  refuseStraySources,
  type Setting,
  type SettingSource,
  settingsOf,
} from "@mooring/core/driver";
import { checkLogin, warnOfSuspects } from "./check.ts";
import {
  type ClientValues,
  clientSource,
  defaultDomainOf,
  variablesOf,
  withPassword,
  withVariables,
} from "./client-settings.ts";
import { CLASS_SETTINGS, type CloudConf, readCloudConf } from "./cloud-conf.ts";
import { homeOf, readCloudEntry } from "./clouds-yaml.ts";
import { SETTINGS, STEERING } from "./settings.ts";
import type { OpenStackConfig, OpenStackConfigInput, OpenStackSources } from "./types.ts";

/**
 * Reads and checks the settings, without using the network. All problems are reported in one `CloudError`.
 *
 * @example const { config, warnings } = await loadOpenStackConfig({ cloudConf: "/etc/kubernetes/cloud.conf" });
 */
export async function loadOpenStackConfig(
  sources: OpenStackSources = {},
): Promise<LoadedConfig<OpenStackConfig>> {
  return withoutFiles(await loadWithFiles(sources));
}

const withoutFiles = ({ config, warnings }: LoadedConfig<OpenStackConfig>) => ({ config, warnings });

/** `confText` stands in for the content of `sources.cloudConf`. */
export async function loadWithFiles(sources: OpenStackSources, confText?: string) {
  refuseStraySources(sources, ["cloudConf", "cloud", "env", "config"]);
  const problems = new Problems();
  const {
    source,
    classes,
    files,
    lacksLogin,
    ignoredByGo = [],
  } = sources.config
    ? fromObject(sources.config, problems)
    : await fromFilesAndVariables(sources, problems, confText);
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
  if (!lacksLogin) checkLogin(config.auth, problems);
  await warnOfSuspects(config, problems);
  problems.throwIfAny();
  return { config, warnings: problems.warnings, files, ignoredByGo };
}

const OWN_SECTION = /^[ \t]*\[[ \t]*(global|loadbalancer(class)?|networking|route|metadata)[\]\s"]/im;

/** Reads a text if it is a cloud.conf. This machine's variables take no part, as it may be another's file. */
export function loadCloudConfText(
  text: string,
  file: string,
): Promise<LoadedConfig<OpenStackConfig>> | undefined {
  if (!OWN_SECTION.test(text)) return undefined;
  return loadWithFiles({ cloudConf: file, env: {} }, text).then(withoutFiles);
}

interface Sourced extends CloudConf {
  /** The files that were read. */
  readonly files: readonly string[];
  /** The file with the credentials could not be read, so their absence is no news. */
  readonly lacksLogin?: boolean;
  /** Where settings stand that count here, and that a Go controller with the same cloud.conf passes over. */
  readonly ignoredByGo?: readonly string[];
}

const NO_CONF: CloudConf = { source: () => [], classes: new Map() };
const NO_VALUES: ClientValues = () => undefined;

const textIn = (source: SettingSource, setting: Setting) => source(setting, []).at(-1)?.text || undefined;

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

/** cloud.conf comes first, and clouds.yaml and the variables fill in what it lacks. */
async function fromFilesAndVariables(
  { cloudConf, cloud, env = process.env }: OpenStackSources,
  problems: Problems,
  confText?: string,
): Promise<Sourced> {
  if (![cloudConf, cloud].every((name) => name === undefined || typeof name === "string")) {
    throw invalidConfig(
      "cloudConf and cloud must be strings.",
      "Pass the path of a cloud.conf, or the name of an entry of clouds.yaml.",
    );
  }
  const conf = cloudConf ? await readCloudConf(cloudConf, problems, confText) : NO_CONF;
  const steering = readTable(STEERING, conf.source, problems);
  const named = cloud || steering.cloud;
  const hasOwnLogin = textIn(conf.source, SETTINGS.auth.url) !== undefined;
  // As in Go, a cloud.conf that can sign in is never mixed with the OS_* variables.
  const variables = hasOwnLogin || steering.cloud || steering.useClouds ? NO_VALUES : variablesOf(env);
  const name = named || (hasOwnLogin && !steering.useClouds ? undefined : env.OS_CLOUD?.trim() || undefined);
  // A cloud.conf that was left empty must not mean whichever clouds.yaml happens to lie around.
  const needsYaml = name !== undefined || steering.useClouds || !(cloudConf || variables("auth_url"));
  const region = textIn(conf.source, SETTINGS.region) ?? (cloud ? undefined : variables("region_name")?.text);
  const reading = needsYaml
    ? await problems.attempt(async () => ({
        entry: await readCloudEntry({ file: steering.cloudsFile, name, region }, env, problems),
      }))
    : { entry: undefined };
  const entry = reading?.entry;
  const mix = cloud ? withPassword : withVariables;
  const client = entry ? mix(entry.values, variables, problems) : variables;

  const layers = [
    named ? withoutLogin(conf.source, problems) : withTrustee(conf.source),
    clientSource(client, homeOf(env), problems),
    ...(hasOwnLogin && !named ? [] : [defaultDomainOf(client)]),
    regionalSource(env, problems),
  ];
  return {
    source(setting, path) {
      const all = layers.map((layer) => layer(setting, path));
      return all.find((written) => written.at(-1)?.text) ?? all.flat();
    },
    classes: conf.classes,
    files: [...(cloudConf ? [cloudConf] : []), ...(entry?.files ?? [])],
    lacksLogin: reading === undefined,
    ignoredByGo: cloudConf ? [...overlookedIn(conf.source), ...(entry?.ignoredByGo ?? [])] : [],
  };
}

function overlookedIn(source: SettingSource): string[] {
  const { auth, tls } = SETTINGS;
  const placesOf = (setting: Setting) =>
    source(setting, []).flatMap(({ text, where }) => (text ? where : []));
  const ofProject = [auth.projectID, auth.projectName, auth.projectDomainID, auth.projectDomainName];
  return [
    ...ofProject.flatMap(placesOf).filter((where) => /project[-_](id|name|domain)/i.test(where)),
    ...(textIn(source, tls.keyFile) ? [] : placesOf(tls.certFile)),
  ];
}

function regionalSource(env: Environment, problems: Problems): SettingSource {
  const { key } = SETTINGS.regionalProviderID;
  const text = env[key] ?? "";
  if (text !== "true" && SETTINGS.regionalProviderID.type.parse(text.trim()))
    problems.warn(
      "suspect-setting",
      `${key} is not exactly true, so it counts as false.`,
      "Write true, or unset it.",
    );
  return (setting) => (setting.key === key ? [{ text: String(text === "true"), where: key }] : []);
}

/** Once an entry is named, Go takes all credentials from it. */
function withoutLogin(source: SettingSource, problems: Problems): SettingSource {
  for (const { where, place } of settingsOf(SETTINGS.auth).flatMap(([setting, path]) =>
    source(setting, path),
  )) {
    problems.warn(
      "suspect-setting",
      `${where} is ignored, because a cloud is named and its credentials count.`,
      "Remove it, or move it to clouds.yaml.",
      place,
    );
  }
  return (setting, path) => (path[0] === "auth" ? [] : source(setting, path));
}

function withTrustee(source: SettingSource): SettingSource {
  if (!textIn(source, SETTINGS.auth.trustID)) return source;
  const standIns = new Map([
    [SETTINGS.auth.userID.key, STEERING.trusteeID],
    [SETTINGS.auth.password.key, STEERING.trusteePassword],
  ]);
  return (setting, path) => {
    const standIn = standIns.get(setting.key);
    return source(standIn && textIn(source, standIn) ? standIn : setting, path);
  };
}
