import type { Evidence } from "../evidence.ts";
import { at } from "../objects/fields.ts";
import { SUBJECTS } from "../subjects.ts";
import type { ClusterVisit } from "./cluster.ts";

const MACHINE_APIS = ["cluster.x-k8s.io", "machine.openshift.io"];
const SYSTEM = "/api/v1/namespaces/kube-system";

/** Reads all that the checks use from the cluster of the Nodes, the Machines aside. */
export async function readWorkload(
  visit: ClusterVisit,
  evidence: Evidence,
  onProgress: (step: string) => void,
) {
  async function readAll(subject: string, kind: string, path: string, selector?: string) {
    onProgress(`Reading ${kind}s`);
    if (await visit.list(subject, kind, path, selector)) evidence.complete.add(kind);
  }
  const otherThanNodes = "metadata.namespace!=kube-node-lease";
  await readAll(SUBJECTS.leases, "Lease", "/apis/coordination.k8s.io/v1/leases", otherThanNodes);
  await readAll(SUBJECTS.nodes, "Node", "/api/v1/nodes");
  await readAll(SUBJECTS.services, "Service", "/api/v1/services");
  await readAll(SUBJECTS.events, "Event", "/api/v1/events", "involvedObject.kind=Service");
  await readAll(SUBJECTS.pods, "Pod", `${SYSTEM}/pods`);
  // Listing every Pod of a large cluster is slow, so it is left for when the usual place has no controller.
  if (evidence.complete.has("Pod") && ![...evidence.pods.values()].some((pod) => pod.isController)) {
    evidence.complete.delete("Pod");
    await readAll(SUBJECTS.pods, "Pod", "/api/v1/pods", "metadata.namespace!=kube-system");
  }
  visit.take(await visit.get(SUBJECTS.leaks, SYSTEM));
  visit.take(await visit.get(SUBJECTS.kubelet, `${SYSTEM}/configmaps/kubelet-config`));
  evidence.readAt = visit.startedAt;
}

/** Reads the Machines of whichever platform the cluster has, in the version that it prefers. */
export async function readMachines(visit: ClusterVisit, evidence: Evidence): Promise<void> {
  for (const group of MACHINE_APIS) {
    const version = at(await visit.get(SUBJECTS.machines, `/apis/${group}`), "preferredVersion", "version");
    if (typeof version !== "string") continue;
    // OpenShift prefers v1, which has no Machines.
    const served = group === "machine.openshift.io" ? "v1beta1" : encodeURIComponent(version);
    if (await visit.list(SUBJECTS.machines, "Machine", `/apis/${group}/${served}/machines`)) {
      evidence.complete.add("Machine");
    }
  }
}
