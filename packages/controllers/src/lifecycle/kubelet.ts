import { unlessNotFound } from "@mooring/core/driver";
import { kinds } from "@mooring/core/internal";
import { conditionOf, isUninitialized } from "../cluster/nodes.ts";
import type { Node } from "../cluster/objects.ts";
import type { ObservedNode } from "../observe/observer.ts";
import type { Settings } from "../settings.ts";

/** A kubelet renews its Lease every ten seconds, and Kubernetes calls it lost after about this long. */
const SILENCE_MS = 40_000;
/** A cloud's API can lag behind a server that has only just been made. */
const NEW_NODE_MS = 900_000;

/** What has been seen of the kubelet of a Node whose server is missing. */
export interface Kubelet {
  /** Its last signs of life, by its own clock: in its Lease, and in the Node's status. */
  readonly heartbeat: readonly (string | undefined)[];
  /** When that heartbeat was first read, and when last. */
  readonly silentSince: number;
  readonly readAt: number;
  /** It differs from the one that was read before. That needs no agreement between the kubelet's clock and ours. */
  readonly isAlive: boolean;
}

export interface NodeWithKubelet extends ObservedNode {
  /** Read only while the Node's server is missing. */
  readonly kubelet?: Kubelet | undefined;
  /** It has just heartbeated after reading `gone`, for the first time. */
  readonly hasRevived?: boolean;
}

export async function readKubelet(
  node: Node,
  earlier: Kubelet | undefined,
  { client, clock }: Settings,
  signal: AbortSignal,
): Promise<Kubelet> {
  const name = { namespace: "kube-node-lease", name: node.metadata.name };
  const lease = await unlessNotFound(client.get(kinds.Lease, name, signal));
  const heartbeat = [lease?.spec?.renewTime, conditionOf(node, "Ready")?.lastHeartbeatTime];
  const readAt = clock.now();
  const isAlive =
    earlier !== undefined && heartbeat.some((time, i) => time !== undefined && time !== earlier.heartbeat[i]);
  return { heartbeat, silentSince: earlier && !isAlive ? earlier.silentSince : readAt, readAt, isAlive };
}

export function hasRecentHeartbeat({ heartbeat }: Kubelet, now: number): boolean {
  return heartbeat.some((time) => time !== undefined && Math.abs(now - Date.parse(time)) < SILENCE_MS);
}

export function hasJustRegistered(node: Node, now: number): boolean {
  return isUninitialized(node) && now - Date.parse(node.metadata.creationTimestamp ?? "") < NEW_NODE_MS;
}
