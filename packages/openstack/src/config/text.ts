import type { LoadedConfig } from "@mooring/core";
import { loadWithFiles } from "./load.ts";
import type { OpenStackConfig } from "./types.ts";

const OWN_SECTION = /^[ \t]*\[[ \t]*(global|loadbalancer(class)?|networking|route|metadata)[\]\s"]/im;

/** Reads a text if it is a cloud.conf. This machine's variables take no part, as it may be another's file. */
export function loadCloudConfText(
  text: string,
  file: string,
): Promise<LoadedConfig<OpenStackConfig>> | undefined {
  if (!OWN_SECTION.test(text)) return undefined;
  return loadWithFiles({ cloudConf: file, env: {} }, text).then(({ config, warnings }) => ({
    config,
    warnings,
  }));
}
