import { CloudError } from "@mooring/core";
import { type DiagnoseOptions, readOptions } from "./context.ts";
import { reportOn } from "./diagnose.ts";
import { collectInput, type Input } from "./input/files.ts";
import { type CloudAccess, observeCloud } from "./live/cloud.ts";
import { ClusterCollector, type ClusterReader, readMachines, readWorkload } from "./live/cluster.ts";
import type { Report } from "./report.ts";
import { Snapshot, SUBJECTS } from "./snapshot.ts";

/** Where to look. Whatever is left out is reported as not checked. */
export interface ExamineOptions extends DiagnoseOptions {
  /** Files, folders and texts, each of a kind that is told from its content. */
  readonly inputs?: readonly Input[] | undefined;
  /** The cluster of the Nodes. */
  readonly cluster?: ClusterReader | undefined;
  /** The cluster of the Machines. Default: `cluster`. */
  readonly management?: ClusterReader | undefined;
  readonly cloud?: CloudAccess | undefined;
  /** Told of each step as it begins. */
  readonly onProgress?: ((step: string) => void) | undefined;
  readonly signal?: AbortSignal | undefined;
}

/**
 * Reads files, clusters and a cloud, and checks what they hold. It writes nothing. A source that cannot be
 * read becomes a finding, so it rejects only for bad options or the signal.
 *
 * @example const report = await examine({ inputs: ["nodes.yaml"], clouds: [openstack, hetzner] });
 */
export async function examine(options: ExamineOptions): Promise<Report> {
  const checked = readOptions(options);
  const { inputs = [], cluster, management, cloud, onProgress = () => {}, signal } = options;
  if (!Array.isArray(inputs)) {
    throw new CloudError("inputs must be an array.", {
      code: "invalid-argument",
      hint: "Wrap a single path in one.",
    });
  }
  const snapshot = new Snapshot();
  const run = { ...checked, snapshot, cluster, management, onProgress, signal };
  signal?.throwIfAborted();

  const workload = cluster && new ClusterCollector(cluster, "cluster", snapshot, signal);
  const machines = management
    ? new ClusterCollector(management, "management cluster", snapshot, signal)
    : workload;
  // Machines come first: a Node that joins meanwhile then does not seem to be missing.
  if (machines) {
    onProgress("Reading Machines");
    await readMachines(machines, snapshot);
    const where = management
      ? "The management cluster has"
      : "No management cluster was given, and this one has";
    if (!snapshot.complete.has("Machine")) snapshot.skip(SUBJECTS.machines, `${where} no Machine API.`);
  }
  if (workload) await readWorkload(workload, snapshot, onProgress);
  for (const input of inputs) {
    signal?.throwIfAborted();
    await collectInput(input, run);
  }
  const seen = cloud && (await observeCloud(cloud, snapshot, run));
  return reportOn({
    ...checked,
    ...seen,
    snapshot,
    cloud: cloud?.definition,
    kubectl: ["kubectl", ...(cluster?.kubectlFlags ?? [])],
    managementKubectl: ["kubectl", ...((management ?? cluster)?.kubectlFlags ?? [])],
  });
}
