import type { Change, Notice, Skipped } from "@mooring/core";
import type { EnsureRequest, Step } from "@mooring/core/driver";
import { type WireBalancer, type Write, writes } from "../../api/balancers.ts";
import type { HetznerServer } from "../../instances/server.ts";
import type { Catalog } from "../catalog.ts";
import type { BalancerSpec } from "../spec.ts";

export interface HetznerStep extends Step {
  readonly write: Write;
  /** Sent in its place if the cloud rejects it. */
  readonly fallback?: Write | undefined;
  /** Its action can take minutes, and nothing that follows needs it. */
  readonly unawaited?: boolean | undefined;
}

/** What every planner is given. */
export interface Goal {
  readonly request: Omit<EnsureRequest<HetznerServer>, "backends">;
  readonly spec: BalancerSpec;
  readonly catalog: Catalog;
  readonly networkID: number | undefined;
  readonly robotEnabled: boolean;
  readonly now: number;
}

/** What one planner adds to the whole. */
export interface Part {
  readonly steps: readonly HetznerStep[];
  /** Its entries of the ledger, once the steps are done. */
  readonly made?: readonly string[];
  readonly skipped?: readonly Skipped[];
  readonly warnings?: readonly Notice[];
}

export function actionStep(
  balancer: WireBalancer,
  command: string,
  body: Write["body"],
  change: Change,
): HetznerStep {
  return { change, write: writes.action("load_balancers", balancer.id, command, body) };
}

export function settingStep(
  balancer: WireBalancer,
  command: string,
  body: Write["body"],
  summary: string,
): HetznerStep {
  return actionStep(balancer, command, body, {
    action: "update",
    resource: "load-balancer",
    name: balancer.name,
    summary,
  });
}

export function deletionStep(
  collection: "load_balancers" | "certificates",
  { id, name }: { id: number; name: string },
  summary: string,
): HetznerStep {
  const resource = collection === "certificates" ? "certificate" : "load-balancer";
  return { change: { action: "delete", resource, name, summary }, write: writes.delete(collection, id) };
}
