import { type CloudDefinition, CloudError } from "@mooring/core";
import { type IPRange, parseCIDR, quote } from "@mooring/core/driver";
import { minorOf } from "./kubelet/releases.ts";
import type { ObservedCloud } from "./live/cloud.ts";
import type { CloudOfService } from "./live/members.ts";
import type { Snapshot } from "./snapshot.ts";

/** What the checks need to know besides the objects. */
export interface DiagnoseOptions {
  /** The clouds whose providerIDs, annotations and settings can be checked. */
  readonly clouds: readonly CloudDefinition[];
  /** The version to check the kubelet's settings for, such as `1.31`. Default: the one that the input shows. */
  readonly kubernetesVersion?: string | undefined;
  /** The ranges that the route controller is given. Default: the `--cluster-cidr` of its Pod. */
  readonly clusterCIDRs?: readonly string[] | undefined;
  /** Whose Machines to check, as `name` or `namespace/name`. Default: the clusters that the Nodes are in. */
  readonly machineCluster?: string | undefined;
}

/** All that a check may look at. */
export interface CheckContext {
  readonly snapshot: Snapshot;
  readonly clouds: readonly CloudDefinition[];
  /** The cloud that was named, or the only one that the input points at. */
  readonly cloud: CloudDefinition | undefined;
  /** The settings of that cloud, if they are known. */
  readonly cloudConfig: unknown;
  /** In a combination, which has no one cloud. */
  readonly cloudOf?: CloudOfService | undefined;
  readonly observed: ObservedCloud | undefined;
  /** The minor release that was asked for. */
  readonly release: number | undefined;
  readonly clusterCIDRs: readonly IPRange[];
  readonly machineCluster: string | undefined;
  /** The words that start a command for the cluster of the Nodes, and for that of the Machines. */
  readonly kubectl: readonly string[];
  readonly managementKubectl: readonly string[];
}

const refuse = (message: string, hint: string) => new CloudError(message, { code: "invalid-argument", hint });

/** Checks the options, before anything is read. */
export function readOptions(options: DiagnoseOptions) {
  const { clouds, kubernetesVersion, clusterCIDRs = [], machineCluster } = options ?? {};
  if (!Array.isArray(clouds) || !Array.isArray(clusterCIDRs)) {
    throw refuse(
      "clouds and clusterCIDRs must be arrays.",
      "Pass options such as { clouds: [openstack, hetzner] }.",
    );
  }
  const release = kubernetesVersion === undefined ? undefined : minorOf(String(kubernetesVersion));
  if (kubernetesVersion !== undefined && (release === undefined || typeof kubernetesVersion !== "string")) {
    throw refuse(
      `${quote(String(kubernetesVersion))} is not a Kubernetes version.`,
      'Give text such as "1.31" or "v1.31.4".',
    );
  }
  const ranges = clusterCIDRs.map((text) => {
    const range = parseCIDR(String(text).trim());
    if (range) return range;
    throw refuse(`The cluster CIDR ${quote(String(text))} is not a range.`, "Write it like 10.244.0.0/16.");
  });
  return { clouds: clouds as readonly CloudDefinition[], release, clusterCIDRs: ranges, machineCluster };
}

export function cloudOfID(providerID: string | undefined, clouds: readonly CloudDefinition[]) {
  const scheme = providerID?.split("://", 1)[0]?.trim().toLowerCase() ?? "";
  return clouds.find(({ schemes }) => schemes.includes(scheme));
}

/** The cloud of the Nodes, or failing that of the Machines or the settings, if there is only one. */
export function inferCloud({ nodes, machines, cloudConfigs }: Snapshot, clouds: readonly CloudDefinition[]) {
  const clues = [
    () => Array.from(nodes.values(), ({ providerID }) => cloudOfID(providerID, clouds)),
    () => Array.from(machines.values(), ({ identity }) => cloudOfID(identity.providerID, clouds)),
    () => cloudConfigs.map(({ cloud }) => cloud),
  ];
  for (const clue of clues) {
    const [first, second] = new Set(clue().filter(Boolean));
    if (first) return second ? undefined : first;
  }
  return undefined;
}
