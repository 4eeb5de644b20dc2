import { existsSync } from "node:fs";
import type { Environment, LoadedConfig } from "@mooring/core";
import {
  didYouMean,
  objectSource,
  Problems,
  readTable,
  readTextFile,
  refuseStraySources,
  type SettingSource,
  settingsOf,
  type Written,
} from "@mooring/core/driver";
import type { HetznerConfig, HetznerConfigInput } from "./types.ts";
import { FILE_VARIABLES, VARIABLES } from "./variables.ts";

/** Where Hetzner's settings come from. */
export interface HetznerSources {
  /** Default `process.env`. */
  readonly env?: Environment | undefined;
  /** Takes the place of the variables. */
  readonly config?: HetznerConfigInput | undefined;
}

const TOKEN_LENGTH = 64;
/** The `hcloud` command has variables of its own, but none under these. */
const OUR_PREFIXES = /^(HCLOUD_(LOAD_BALANCER|INSTANCE|NETWORK|SERVER_CACHE|METRICS)|ROBOT_)/;

/**
 * Reads and checks the settings, without using the network. All problems are reported in one `CloudError`.
 *
 * @example const { config, warnings } = await loadHetznerConfig({ env: process.env });
 */
export async function loadHetznerConfig(sources: HetznerSources = {}): Promise<LoadedConfig<HetznerConfig>> {
  refuseStraySources(sources, ["env", "config"]);
  const problems = new Problems();
  const source = sources.config
    ? objectSource(sources.config, VARIABLES, "config", problems)
    : await environmentSource(sources.env ?? process.env, problems);
  const config = settle(readTable(VARIABLES, source, problems));
  checkCombinations(config, problems);
  problems.throwIfAny();
  return { config, warnings: problems.warnings };
}

/** The files that hold credentials, by the variable that each stands in for. */
export function credentialFiles({ config, env = process.env }: HetznerSources): Map<string, string> {
  const unset = config ? [] : FILE_VARIABLES.filter((key) => !env[key]?.trim());
  return new Map(
    unset.flatMap((key) => (env[`${key}_FILE`]?.trim() ? [[key, String(env[`${key}_FILE`]).trim()]] : [])),
  );
}

async function environmentSource(env: Environment, problems: Problems): Promise<SettingSource> {
  const fromFiles = new Map<string, Written>();
  for (const [key, path] of credentialFiles({ env })) {
    // Whoever mixes up NAME and NAME_FILE would otherwise find the secret in the error.
    if (!/[./\\]/.test(path) && !existsSync(path)) {
      problems.error(
        `${key}_FILE does not name a file.`,
        `Set it to a path, or put the value itself in ${key}.`,
      );
      continue;
    }
    const text = (await problems.attempt(() => readTextFile(path, `${key}_FILE`)))?.trim();
    if (text === "") problems.error(`${key}_FILE names the empty file ${path}.`, "Put the value in it.");
    fromFiles.set(key, { text: text ?? "", where: `The file ${path} (${key}_FILE)` });
  }
  for (const key of FILE_VARIABLES.filter((name) => env[name]?.trim() && env[`${name}_FILE`]))
    problems.warn(
      "suspect-setting",
      `${key}_FILE is ignored, because ${key} is set.`,
      "Keep one of the two.",
    );
  const known = [
    ...settingsOf(VARIABLES).map(([{ key }]) => key),
    ...FILE_VARIABLES.map((key) => `${key}_FILE`),
  ];
  // Kubernetes sets variables such as ROBOT_SERVICE_HOST for every Service in the namespace.
  const isOurs = (key: string) => OUR_PREFIXES.test(key) && !/_(SERVICE_(HOST|PORT)|PORT)(_|$)/.test(key);
  for (const key of Object.keys(env).filter((name) => isOurs(name) && !known.includes(name))) {
    problems.warn(
      "unknown-setting",
      `The variable ${key} does not exist.`,
      `${didYouMean(key, known)}It has no effect.`,
    );
  }
  return ({ key }) => [fromFiles.get(key) ?? { text: String(env[key] ?? "").trim(), where: key }];
}

/** Resolves the settings whose meaning depends on another, and the zeros that stand for "not set". */
function settle({ loadBalancers, robot, ...config }: HetznerConfig): HetznerConfig {
  return {
    ...config,
    routesEnabled: config.routesEnabled && config.network !== undefined,
    loadBalancers: {
      ...loadBalancers,
      healthCheckIntervalMs: loadBalancers.healthCheckIntervalMs || undefined,
      healthCheckTimeoutMs: loadBalancers.healthCheckTimeoutMs || undefined,
      healthCheckRetries: loadBalancers.healthCheckRetries || undefined,
    },
    robot: { ...robot, cacheTimeoutMs: robot.cacheTimeoutMs || VARIABLES.robot.cacheTimeoutMs.default },
  };
}

function checkCombinations(
  { token, loadBalancers, robot, routesEnabled }: HetznerConfig,
  problems: Problems,
): void {
  if (token === "" && !problems.mentions(/HCLOUD_TOKEN|config\.token/)) {
    problems.error(
      "No Hetzner API token is set.",
      "Set HCLOUD_TOKEN or HCLOUD_TOKEN_FILE, or pass config.token.",
    );
  } else if (token !== "" && token.length !== TOKEN_LENGTH) {
    const message = `The API token has ${token.length} characters, where Hetzner's have ${TOKEN_LENGTH}.`;
    problems.warn(
      "suspect-setting",
      message,
      "If it is refused, check that it was copied whole and without quotes.",
    );
  }
  if (loadBalancers.location && loadBalancers.networkZone) {
    problems.error(
      "HCLOUD_LOAD_BALANCERS_LOCATION and HCLOUD_LOAD_BALANCERS_NETWORK_ZONE are both set.",
      "Keep one of the two.",
    );
  }
  const { healthCheckIntervalMs: interval = Number.POSITIVE_INFINITY, healthCheckTimeoutMs = 0 } =
    loadBalancers;
  if (healthCheckTimeoutMs > interval) {
    problems.warn(
      "suspect-setting",
      "HCLOUD_LOAD_BALANCERS_HEALTH_CHECK_TIMEOUT is longer than HCLOUD_LOAD_BALANCERS_HEALTH_CHECK_INTERVAL, which Hetzner refuses, so it is cut to the interval.",
      "Shorten the timeout, or set only one of the two.",
    );
  }
  const isHalfALogin = (robot.user === undefined) !== (robot.password === undefined);
  if (
    robot.enabled &&
    isHalfALogin &&
    !problems.mentions(/ROBOT_(USER|PASSWORD)|config\.robot\.(user|password)/)
  ) {
    problems.error("Only one of ROBOT_USER and ROBOT_PASSWORD is set.", "Set both, or neither.");
  }
  if (robot.enabled && routesEnabled) {
    problems.error(
      "ROBOT_ENABLED cannot be combined with routes, because a network cannot route to dedicated servers.",
      "Set HCLOUD_NETWORK_ROUTES_ENABLED=false, and let the CNI tunnel between Nodes.",
    );
  }
}
