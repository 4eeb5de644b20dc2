import { clusterIDOf, type KubeConfigLike } from "@mooring/controllers";
import type { CloudProvider, ConnectOptions } from "@mooring/core";
import { clouds } from "../../command.ts";
import { connectOptionsOf, type RunFlags } from "./flags.ts";

export async function connectCloud(
  flags: RunFlags,
  kubernetes: KubeConfigLike,
  options: ConnectOptions,
): Promise<CloudProvider> {
  const clusterID = flags.clusterId || (await clusterIDOf(kubernetes, options));
  const given = connectOptionsOf(flags);
  const http = { ...given.http, ...options.http };
  return clouds.connect(flags.cloudProvider, { ...given, ...options, http, clusterID });
}
