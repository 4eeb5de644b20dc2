import type { V1Node, V1ObjectMeta, V1Pod } from "@kubernetes/client-node";
import {
  createController,
  defineKind,
  type Kubernetes,
  kinds,
  type ReconcileContext,
  type Stored,
} from "@mooring/controllers";
import { createFakeCluster } from "@mooring/controllers/testing";
import type { CloudProvider, Instance, OwnerLike } from "@mooring/core";
import { buildNode, createFakeProvider } from "@mooring/core/testing";
import { expectTypeOf } from "vitest";

declare const kubernetes: Kubernetes;
declare const cloud: CloudProvider;
declare const instance: Instance;

interface Pool {
  spec: { size: number };
  status?: { ready?: number; names?: string[] };
}
/** As a generator writes it. */
interface Generated extends Pool {
  apiVersion?: string;
  kind?: string;
  metadata?: V1ObjectMeta;
}

const definition = { apiVersion: "example.com/v1", kind: "Pool", plural: "pools", namespaced: true };
const Pools = defineKind<Pool>(definition);
const Nodes = defineKind<V1Node>(kinds.Node);

createController({
  name: "pools",
  kubernetes,
  for: Pools,
  watches: [
    { kind: kinds.Node, keysOf: (node) => [node.spec.providerID, node.metadata.labels?.pool] },
    { kind: kinds.Pod, keysOf: (pod, { list }) => (pod.spec.nodeName ? list(Pools) : []) },
    { kind: Nodes, keysOf: (node: V1Node) => [node.metadata?.name] },
    { kind: kinds.Secret },
  ],
  async reconcile(pool, { list, patch, patchStatus, create, evict, readAll }) {
    expectTypeOf(pool).toExtend<OwnerLike>();
    expectTypeOf(list(Nodes)).toExtend<V1Node[]>();
    await cloud.instances.lookupAll([...list(kinds.Node), ...list(Nodes)]);
    await patchStatus({ ready: pool.spec.size, names: null });
    await patchStatus(({ status }) => ({ ready: (status?.ready ?? 0) + 1 }));
    await patch({ metadata: { labels: { a: "b", c: null } } });
    await patch(kinds.Node, "a", { spec: { unschedulable: true } });
    await patch(kinds.Node, "a", ({ spec }) => ({
      spec: { taints: [...(spec.taints ?? []), { key: "a", effect: "NoSchedule" }] },
    }));
    await patch(Nodes, "a", { spec: { unschedulable: true }, metadata: { annotations: { a: null } } });
    await create(kinds.Secret, { metadata: { generateName: "a-" }, stringData: { a: "b" } }, { owned: true });
    for (const pod of await readAll(defineKind<V1Pod>(kinds.Pod))) await evict(pod);
    // @ts-expect-error: a status has no such field.
    await patchStatus({ redy: 1 });
    // @ts-expect-error: the field is a boolean.
    await patch(kinds.Node, "a", { spec: { unschedulable: "true" } });
    // @ts-expect-error: a Pool needs its spec.
    await create(Pools, { metadata: { name: "a" } });
    if (pool.spec.size > 0) return { requeueAfterMs: 1_000 };
    return undefined;
  },
});

async function reconcile(pool: Stored<Generated>, { patchStatus }: ReconcileContext<Generated>) {
  expectTypeOf(pool).toExtend<OwnerLike>();
  await patchStatus({ ready: 1 });
}
createController({ name: "a", kubernetes, for: defineKind<Generated>(definition), reconcile });
createController({ name: "a", kubernetes, for: Nodes, reconcile: (node: V1Node) => void node });
createController({
  name: "a",
  kubernetes,
  for: defineKind(definition),
  reconcile: async (_, { patchStatus }) => void (await patchStatus({ a: 1 })),
});

const cluster = createFakeCluster();
expectTypeOf(cluster).toExtend<Kubernetes>();
expectTypeOf(cluster.get(Pools, "a")?.status?.ready).toEqualTypeOf<number | undefined>();
cluster.create(buildNode({ name: "a" }));
cluster.create({ apiVersion: "example.com/v1", kind: "Pool", metadata: { name: "a" }, spec: { size: 1 } });
cluster.patch(Pools, "a", { spec: { size: 2 } });
cluster.join(instance);
cluster.join(createFakeProvider().addServer({ name: "a" }));
