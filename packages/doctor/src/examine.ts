import { CloudError } from "@mooring/core";
import { type DiagnoseOptions, readOptions } from "./case.ts";
import { reportOn } from "./diagnose.ts";
import { Evidence } from "./evidence.ts";
import { collectInput, type Input } from "./input/files.ts";
import { type ClusterReader, ClusterVisit } from "./live/cluster.ts";
import { type CloudAccess, visitCloud } from "./live/connect.ts";
import { readMachines, readWorkload } from "./live/read-cluster.ts";
import type { Report } from "./report/types.ts";
import { SUBJECTS } from "./subjects.ts";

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
  const evidence = new Evidence();
  const run = { ...checked, evidence, cluster, onProgress, signal };
  signal?.throwIfAborted();

  const workload = cluster && new ClusterVisit(cluster, "cluster", evidence, signal);
  const machines = management
    ? new ClusterVisit(management, "management cluster", evidence, signal)
    : workload;
  // Machines come first: a Node that joins meanwhile then does not seem to be missing.
  if (machines) {
    onProgress("Reading Machines");
    await readMachines(machines, evidence);
    const where = management
      ? "The management cluster has"
      : "No management cluster was given, and this one has";
    if (!evidence.complete.has("Machine")) evidence.skip(SUBJECTS.machines, `${where} no Machine API.`);
  }
  if (workload) await readWorkload(workload, evidence, onProgress);
  for (const input of inputs) {
    signal?.throwIfAborted();
    await collectInput(input, run);
  }
  const seen = cloud && (await visitCloud(cloud, evidence, run));
  return reportOn({
    ...checked,
    ...seen,
    evidence,
    cloud: cloud?.definition,
    kubectl: ["kubectl", ...(cluster?.kubectlFlags ?? [])],
    managementKubectl: ["kubectl", ...((management ?? cluster)?.kubectlFlags ?? [])],
  });
}
