import type { Lookup, Notice } from "@mooring/core";
import { whyNotFound } from "@mooring/core/internal";
import { hasTaint, isReady, SHUTDOWN_TAINT, withoutTaint } from "../cluster/nodes.ts";
import type { Node, Patch } from "../cluster/objects.ts";
import { markPatch } from "../observe/mark.ts";
import type { Settings } from "../settings.ts";
import type { Guard } from "./guard.ts";
import { hasJustRegistered, hasRecentHeartbeat, type NodeWithKubelet } from "./kubelet.ts";

/** What the lifecycle controller does about one Node. */
export interface LifecyclePlan {
  /** Its shutdown taint and its mark. */
  readonly patch: Patch | undefined;
  /** The annotations that store a halt. They are written before any Node is deleted. */
  readonly haltPatch: Patch | undefined;
  /** Why nothing can be said of a Node that is not Ready. */
  readonly doubt: Notice | undefined;
  /** Its kubelet runs on another server than the one that it names. */
  readonly replacement: Notice | undefined;
  /** Why it stays although its server is gone. */
  readonly objection: Notice | undefined;
  /** It `goes` if its server is still gone after the grace period, and `waits` while only its kubelet keeps it. */
  readonly fate: "stays" | "waits" | "goes";
}

/** The node controller marks Nodes as it initialises them. Without it, that falls to this one. */
export const isOursToMark = (node: Node, { controllers }: Settings) =>
  Boolean(node.spec.providerID) && !controllers.includes("node");

/** `guard` has reviewed the whole cluster. */
export function planLifecycle(observed: NodeWithKubelet, guard: Guard, settings: Settings): LifecyclePlan {
  const { node, lookup, mark, kubelet } = observed;
  const now = settings.clock.now();
  const taint = shutdownPatch(node, lookup);
  const marking = isOursToMark(node, settings) ? markPatch(node, mark) : undefined;
  const annotations = guard.annotationsFor(observed);
  const replacement = isReady(node) || kubelet?.isAlive ? observed.replacement : undefined;
  const isGone = kubelet && lookup.kind === "gone" && !node.metadata.deletionTimestamp;
  const objection = isGone ? guard.objection(node) : undefined;
  const mayBeAlive =
    isGone && (kubelet.isAlive || hasRecentHeartbeat(kubelet, now) || hasJustRegistered(node, now));
  return {
    patch: (taint ?? marking) && { ...taint, ...marking },
    haltPatch: Object.keys(annotations).length > 0 ? { metadata: { annotations } } : undefined,
    doubt: lookup.kind === "unknown" && !isReady(node) ? whyNotFound(lookup) : undefined,
    replacement,
    objection: replacement ? undefined : objection,
    fate: !isGone || objection || isReady(node) ? "stays" : mayBeAlive ? "waits" : "goes",
  };
}

/** The taint comes when the server is off and goes when the Node is Ready, not when the server starts to boot. */
function shutdownPatch(node: Node, lookup: Lookup): Patch | undefined {
  if (lookup.kind !== "found") return undefined;
  if (isReady(node)) return withoutTaint(node, SHUTDOWN_TAINT);
  if (lookup.instance.state !== "stopped" || hasTaint(node, SHUTDOWN_TAINT)) return undefined;
  return { spec: { taints: [...(node.spec.taints ?? []), { key: SHUTDOWN_TAINT, effect: "NoSchedule" }] } };
}
