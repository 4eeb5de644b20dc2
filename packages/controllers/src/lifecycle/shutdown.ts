import { hasTaint, isReady, SHUTDOWN_TAINT, withoutTaint } from "../node/facts.ts";
import type { Sighting } from "../node/survey.ts";

/** The taint comes when the server is off and goes when the Node is Ready, not when the server starts to boot. */
export function shutdownPatch({ node, lookup }: Pick<Sighting, "node" | "lookup">) {
  if (lookup.kind !== "found") return undefined;
  if (isReady(node)) return withoutTaint(node, SHUTDOWN_TAINT);
  if (lookup.instance.state !== "stopped" || hasTaint(node, SHUTDOWN_TAINT)) return undefined;
  return { spec: { taints: [...(node.spec.taints ?? []), { key: SHUTDOWN_TAINT, effect: "NoSchedule" }] } };
}
