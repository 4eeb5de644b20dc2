import {
  createController,
  defineKind,
  type Kubernetes,
  kinds,
  type Node,
  type Pod,
  type ReconcileContext,
  type Stored,
} from "mooring/controllers";
import type { Clock, Instance, Logger, Servers } from "mooring/core";

export interface Pool {
  /** `userDataSecret` names a Secret whose key `userData` makes a server join the cluster. */
  spec: { size: number; type: string; image: string; userDataSecret?: string };
  status?: { servers: number; ready: number };
}

export const Pools = defineKind<Pool>({
  apiVersion: "example.com/v1",
  kind: "Pool",
  plural: "pools",
  namespaced: true,
});

/** On a Node that is being drained, with the UID of its Pool. */
const RETIRING = "example.com/retiring";
const DRAIN_POLL_MS = 10_000;

const isReady = ({ status }: Node) =>
  status.conditions?.some((c) => c.type === "Ready" && c.status === "True");
const prefixOf = ({ metadata }: Stored<Pool>) => `${metadata.namespace}-${metadata.name}-`;
const cordon = (uid: string | null) => ({
  metadata: { labels: { [RETIRING]: uid } },
  spec: { unschedulable: uid ? true : null },
});

/** Keeps `spec.size` servers for each Pool. Each step follows from what exists, so it can be killed at any point. */
export function poolController(options: {
  kubernetes: Kubernetes;
  servers: Servers;
  clock?: Clock;
  logger?: Logger;
}) {
  const { servers, ...rest } = options;

  async function scale(pool: Stored<Pool>, size: number, context: ReconcileContext<Pool>) {
    const { list, patch, patchStatus, remove, signal } = context;
    const { type, image } = pool.spec;
    const names = Array.from({ length: size }, (_, i) => prefixOf(pool) + i);
    const nodesOf = (server: Instance) =>
      list(kinds.Node).filter(({ spec }) => spec.providerID === server.providerID);

    for (const server of await servers.list({ owner: pool }, { signal })) {
      const [node] = nodesOf(server);
      if (names.includes(server.name) || (node && !(await drain(node, pool, context)))) continue;
      await servers.delete({ providerID: server.providerID }, { signal });
    }
    const userData = size > 0 ? await userDataOf(pool, context) : undefined;
    const builds = await Promise.allSettled(
      names.map((name) => servers.ensure({ owner: pool, name, type, image, userData }, { signal })),
    );

    const own = await servers.list({ owner: pool }, { signal });
    for (const node of list(kinds.Node, { labelSelector: { [RETIRING]: pool.metadata.uid } })) {
      const server = own.find(({ providerID }) => providerID === node.spec.providerID);
      if (!server) await remove(kinds.Node, node);
      else if (names.includes(server.name)) await patch(kinds.Node, node, cordon(null));
    }
    await patchStatus({ servers: own.length, ready: own.flatMap(nodesOf).filter(isReady).length });
    for (const build of builds) if (build.status === "rejected") throw build.reason;
    return own.length > size ? { requeueAfterMs: DRAIN_POLL_MS } : undefined;
  }

  return createController({
    ...rest,
    name: "pools",
    for: Pools,
    watches: [
      {
        kind: kinds.Node,
        keysOf: (node, { list }) =>
          list(Pools).filter((pool) => node.metadata.name.startsWith(prefixOf(pool))),
      },
    ],
    finalizer: "example.com/servers",
    resyncMs: 5 * 60_000,
    reconcile: (pool, context) => scale(pool, pool.spec.size, context),
    async finalize(pool, context) {
      const draining = await scale(pool, 0, context);
      // This also finds what no list shows, such as a server whose create got no answer.
      if (!draining) await servers.delete({ owner: pool }, { signal: context.signal });
      return draining;
    },
  });
}

/** Cordons the Node and evicts what it can. Says whether the Node is empty. */
async function drain(
  node: Stored<Node>,
  pool: Stored<Pool>,
  { patch, readAll, evict }: ReconcileContext<Pool>,
) {
  await patch(kinds.Node, node, cordon(pool.metadata.uid));
  const mustLeave = ({ metadata }: Stored<Pod>) =>
    !metadata.ownerReferences?.some(({ kind }) => kind === "DaemonSet" || kind === "Node") &&
    // A kubelet that is down never confirms that a Pod has ended.
    (isReady(node) || !metadata.deletionTimestamp);
  const pods = (await readAll(kinds.Pod, { fieldSelector: { "spec.nodeName": node.metadata.name } })).filter(
    mustLeave,
  );
  for (const pod of pods) await evict(pod);
  return pods.length === 0;
}

async function userDataOf({ spec: { userDataSecret } }: Pool, { read }: ReconcileContext<Pool>) {
  if (!userDataSecret) return undefined;
  const encoded = (await read(kinds.Secret, userDataSecret))?.data?.userData;
  if (!encoded) throw new Error(`There is no Secret ${userDataSecret} with a key userData.`);
  return Buffer.from(encoded, "base64").toString();
}
