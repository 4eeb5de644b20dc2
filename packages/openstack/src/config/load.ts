import type { LoadedConfig } from "@mooring/core";
import { Problems, readTable, refuseStraySources } from "@mooring/core/driver";
import { checkLogin, warnOfSuspects } from "./check.ts";
import { CLASS_SETTINGS } from "./cloud-conf.ts";
import { SETTINGS } from "./settings.ts";
import { fromFilesAndVariables, fromObject } from "./sources.ts";
import type { OpenStackConfig, OpenStackSources } from "./types.ts";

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

/** `confText` stands in for the content of `sources.cloudConf`. */
export async function loadWithFiles(sources: OpenStackSources, confText?: string) {
  refuseStraySources(sources, ["cloudConf", "cloud", "env", "config"]);
  const problems = new Problems();
  const { source, classes, files, lacksLogin } = sources.config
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
  return { config, warnings: problems.warnings, files };
}
