import {
  type CloudDefinition,
  type ConfigSources,
  type ConnectOptions,
  isCloudError,
  type Logger,
} from "@mooring/core";
import type { IPRange } from "@mooring/core/driver";
import { clusterNameIn, clusterRanges, controllerFlag } from "../case.ts";
import type { Evidence } from "../evidence.ts";
import { suspectSetting } from "../input/text.ts";
import { at } from "../objects/fields.ts";
import { SUBJECTS } from "../subjects.ts";
import { type CloudView, noteCloudFailure, type Run, readCloud } from "./cloud.ts";

/** A cloud to sign in to. The cluster's ID, name and ranges, and what it may take over, default to what it shows. */
export interface CloudAccess
  extends Omit<ConnectOptions, "logger" | "signal" | "clusterCIDRs">,
    ConfigSources {
  readonly definition: CloudDefinition;
}

/** Signs in, reads, and signs out. What the provider logs on the way becomes findings. */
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
      logger: findingLogger(evidence, options.cloudConfig ?? `Cloud/${definition.name}`),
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

function findingLogger({ troubles }: Evidence, source: string): Logger {
  function warn(fields: object, message: string): void {
    const [code, hint] = [at(fields, "code"), at(fields, "hint")];
    if (typeof code !== "string" || typeof hint !== "string") return;
    // The same file may have been given as an input too.
    if (troubles.some((other) => other.message === message)) return;
    const trouble = suspectSetting({ code, message, hint }, source);
    if (code !== "feature-off") return void troubles.push(trouble);
    troubles.push({ ...trouble, code, explains: message.includes("load balancers") ? ["no-balancers"] : [] });
  }
  return { debug() {}, info() {}, warn };
}
