import { type CloudDefinition, type ConfigSources, type ConnectOptions, isCloudError } from "@mooring/core";
import type { IPRange } from "@mooring/core/driver";
import { clusterNameIn, clusterRanges, controllerFlag } from "../case.ts";
import type { Evidence } from "../evidence.ts";
import { SUBJECTS } from "../subjects.ts";
import { type CloudView, noteCloudFailure, type Run, readCloud } from "./cloud.ts";

/** A cloud to sign in to. The cluster's ID, name and ranges, and what it may take over, default to what it shows. */
export interface CloudAccess
  extends Omit<ConnectOptions, "logger" | "onWarning" | "signal" | "clusterCIDRs">,
    ConfigSources {
  readonly definition: CloudDefinition;
}

/** Signs in, reads, and signs out. The provider's warnings become findings. */
export async function visitCloud(
  { definition, ...options }: CloudAccess,
  evidence: Evidence,
  run: Run & { clusterCIDRs: readonly IPRange[] },
): Promise<{ view?: CloudView; cloudConfig?: unknown }> {
  run.onProgress(`Signing in to ${definition.name}`);
  const ownID = controllerFlag(evidence, "cluster-id") ?? evidence.clusterID;
  const clusterID = options.clusterID ?? ownID;
  const restoredFrom = options.restoredFrom ?? controllerFlag(evidence, "restored-from");
  const scope = { isOwnID: clusterID === (ownID ?? clusterID), isRestoring: restoredFrom !== undefined };
  const listedIn = (flag: string) => controllerFlag(evidence, flag)?.split(",").filter(Boolean);
  try {
    const { config } = await definition.loadConfig({ cloudConfig: options.cloudConfig, env: options.env });
    const provider = await definition.connect({
      ...options,
      clusterID,
      restoredFrom,
      adopt: options.adopt ?? listedIn("adopt"),
      applyHeld: options.applyHeld ?? listedIn("apply-held"),
      clusterName: options.clusterName ?? clusterNameIn(evidence),
      clusterCIDRs: clusterRanges(run.clusterCIDRs, evidence).map(({ cidr }) => cidr),
      onWarning: (warning) =>
        evidence.warnOfSetting(warning, options.cloudConfig ?? `Cloud/${definition.name}`),
      signal: run.signal,
    });
    const view = await readCloud(
      provider,
      evidence,
      clusterID === undefined ? undefined : { ...scope, clusterID },
      run,
    ).finally(() => provider.close());
    return { view, cloudConfig: config };
  } catch (error) {
    if (!isCloudError(error)) throw error;
    const { servers, balancers, routes, leaks } = SUBJECTS;
    for (const subject of [servers, balancers, routes, leaks])
      evidence.skip(subject, "Signing in to the cloud failed.");
    noteCloudFailure(evidence, definition.name, error);
    return {};
  }
}
