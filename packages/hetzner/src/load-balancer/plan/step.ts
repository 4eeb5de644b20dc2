import type { Change, Notice, Skipped } from "@mooring/core";
import type { EnsureRequest, Holds, Step } from "@mooring/core/driver";
import { type WireBalancer, type Write, writes } from "../../api/balancers.ts";
import type { HetznerServer } from "../../instances/server.ts";
import type { Catalog } from "../catalog.ts";
import type { BalancerSpec } from "../spec.ts";

export interface HetznerStep extends Step {
  /** Sent first. It takes down what stands in the way of `write`. */
  readonly clearing?: Write | undefined;
  readonly write: Write;
  /** Sent in its place if the cloud rejects it. */
  readonly fallback?: Write | undefined;
  /** Hetzner shows an attachment some seconds after its action has ended. The step lasts until then. */
  readonly shows?: { balancer: WireBalancer; network: number; isAttached: boolean } | undefined;
  /** Set where something had to be taken down first. If the cloud refuses the step, that is put back. */
  readonly undo?: Undo | undefined;
  /** Its action can take minutes, and nothing that follows needs it. */
  readonly unawaited?: boolean | undefined;
}

export interface Undo {
  readonly balancerID: number;
  /** The ledger's entry for the refusal, which keeps `ensure` from interrupting the balancer again and again. */
  readonly refusal: string;
  readonly steps: readonly HetznerStep[];
}

/** What is known of any Service, also of one that `ensure` refuses. */
export interface BackendsGoal {
  readonly request: Omit<EnsureRequest<HetznerServer>, "backends">;
  readonly networkID: number | undefined;
  readonly robotEnabled: boolean;
  readonly now: number;
}

/** What every planner is given. */
export interface Goal extends BackendsGoal {
  readonly spec: BalancerSpec;
  readonly catalog: Catalog;
  /** What a takeover holds back. Absent where nothing can be held. */
  readonly holds?: Holds | undefined;
}

export const isHeld = ({ holds }: Goal, setting: string) => holds?.settings.has(setting) === true;

/** What one planner adds to the whole. */
export interface Part {
  readonly steps: readonly HetznerStep[];
  /** Its entries of the ledger, once the steps are done. */
  readonly made?: readonly string[];
  /** Some steps have to wait for the outcome of these, so there is another look. */
  readonly looksAgain?: boolean;
  readonly skipped?: readonly Skipped[];
  readonly warnings?: readonly Notice[];
}

/** Says that a change is not tried for now. `change` continues "Hetzner refused to …". */
export function refusedBefore({ request }: BackendsGoal, change: string): Skipped {
  return {
    code: "change-refused",
    message: `Hetzner refused to ${change} for Service ${request.service.key}. Each try interrupts the balancer, so the next one waits between an hour and a day.`,
    hint: "The earlier refusals say why. To try at once, take the edit back, let that be applied, and make it again.",
    retryable: false,
  };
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

/** Lets the undo of each step end with `restoring`. */
export function restoringAfter(
  steps: readonly HetznerStep[],
  restoring: readonly HetznerStep[],
): HetznerStep[] {
  return steps.map(({ undo, ...step }) => ({
    ...step,
    undo: undo && { ...undo, steps: [...undo.steps, ...restoring] },
  }));
}
