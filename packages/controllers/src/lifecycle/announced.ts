import type { Node } from "../cluster/objects.ts";
import { hasTaint } from "../node/facts.ts";

const TAINTS = [
  // Not DeletionCandidateOfClusterAutoscaler, which only says that a Node is unneeded at the moment.
  "ToBeDeletedByClusterAutoscaler",
  "karpenter.sh/disrupted",
  // Karpenter's v1beta1. Before that it had no taint, and a deletionTimestamp was its announcement.
  "karpenter.sh/disruption",
  "node.cluster.x-k8s.io/outdated-revision",
];

/** Whether whoever manages this Node has said that its server is about to be deleted. */
export function isAnnounced(node: Node): boolean {
  const { deletionTimestamp, annotations = {} } = node.metadata;
  return (
    deletionTimestamp !== undefined ||
    TAINTS.some((key) => hasTaint(node, key)) ||
    "cluster.x-k8s.io/delete-machine" in annotations ||
    // When Cluster API deletes a Machine, all that shows on the Node is the cordon before the drain.
    ("cluster.x-k8s.io/machine" in annotations && node.spec.unschedulable === true)
  );
}
