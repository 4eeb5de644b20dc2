import { createController, defineKind, type Kubernetes, kinds } from "mooring/controllers";
import type { Clock } from "mooring/core";

interface Drain {
  spec: { node: string };
  status?: { podsLeft: number };
}

export const Drains = defineKind<Drain>({
  apiVersion: "example.com/v1",
  kind: "Drain",
  plural: "drains",
  namespaced: false,
});

export function drainController(kubernetes: Kubernetes, clock?: Clock) {
  return createController({
    name: "drains",
    kubernetes,
    clock,
    for: Drains,
    watches: [
      {
        kind: kinds.Node,
        keysOf: (node, { list }) => list(Drains).filter(({ spec }) => spec.node === node.metadata.name),
      },
    ],
    finalizer: "example.com/uncordon",
    async reconcile({ spec }, { patch, readAll, evict, patchStatus }) {
      await patch(kinds.Node, spec.node, { spec: { unschedulable: true } });
      const pods = (await readAll(kinds.Pod, { fieldSelector: { "spec.nodeName": spec.node } })).filter(
        // These Pods belong to the Node, and would only come back.
        ({ metadata }) => !metadata.ownerReferences?.some(({ kind }) => ["DaemonSet", "Node"].includes(kind)),
      );
      for (const pod of pods) await evict(pod);
      await patchStatus({ podsLeft: pods.length });
      return pods.length > 0 ? { requeueAfterMs: 30_000 } : undefined;
    },
    async finalize({ spec }, { patch }) {
      await patch(kinds.Node, spec.node, { spec: { unschedulable: null } });
    },
  });
}
