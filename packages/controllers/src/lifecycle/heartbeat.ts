import { unlessNotFound } from "@mooring/core/driver";
import type { Cluster } from "../cluster/cluster.ts";
import type { Node } from "../cluster/objects.ts";
import { conditionOf, isUninitialized } from "../node/facts.ts";

/** A kubelet renews its Lease every ten seconds, and Kubernetes calls it lost after about this long. */
const SILENCE_MS = 40_000;
/** A cloud's API can lag behind a server that has only just been made. */
const NEW_NODE_MS = 900_000;

/** The kubelet's last signs of life, by its own clock: in its Lease, and in the Node's status. */
export type Heartbeat = readonly (string | undefined)[];

export async function readHeartbeat(
  cluster: Cluster,
  node: Node,
  signal: AbortSignal | undefined,
): Promise<Heartbeat> {
  const name = { namespace: "kube-node-lease", name: node.metadata.name };
  const lease = await unlessNotFound(cluster.get("leases", name, signal));
  return [lease?.spec?.renewTime, conditionOf(node, "Ready")?.lastHeartbeatTime];
}

/** Needs no agreement between the kubelet's clock and ours. */
export function hasBeaten(before: Heartbeat, after: Heartbeat): boolean {
  return after.some((time, i) => time !== undefined && time !== before[i]);
}

export function isRecent(heartbeat: Heartbeat, now: number): boolean {
  return heartbeat.some((time) => time !== undefined && Math.abs(now - Date.parse(time)) < SILENCE_MS);
}

export function hasJustRegistered(node: Node, now: number): boolean {
  return isUninitialized(node) && now - Date.parse(node.metadata.creationTimestamp ?? "") < NEW_NODE_MS;
}
