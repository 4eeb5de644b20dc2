import type { Change, Skipped } from "@mooring/core";
import type { EnsureRequest, Holds, PartialPlan, Step } from "@mooring/core/driver";
import { type WireBalancer, type Write, writes } from "../../api/balancers.ts";
import type { HetznerServer } from "../../instances/server.ts";
import type { DesiredBalancer } from "../desired/balancer.ts";
import type { Catalog } from "../desired/catalog.ts";
import type { TargetContext } from "../desired/targets.ts";
import type { Refusals } from "../marks.ts";
import type { ObservedCertificates } from "../observe.ts";
import type { Candidate } from "../ownership.ts";

/** What every planner is given, also for a Service that `ensure` refuses. */
export interface PlanInput extends TargetContext {
  readonly request: Omit<EnsureRequest<HetznerServer>, "backends">;
  readonly now: number;
}

/** For a Service that could be parsed. */
export interface CreateInput extends PlanInput {
  readonly desired: DesiredBalancer;
  readonly catalog: Catalog;
  readonly certificates: ObservedCertificates;
  /** What a takeover holds back. Absent where nothing can be held. */
  readonly holds?: Holds | undefined;
}

/** For such a Service and its balancer. */
export interface EnsureInput extends CreateInput, Candidate {}

export const isHeld = ({ holds }: CreateInput, setting: string) => holds?.settings.has(setting) === true;

export interface HetznerPlan extends PartialPlan<HetznerStep> {
  /** Its entries of the ledger, once the steps are done. */
  readonly made?: readonly string[];
}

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

export function actionStep({ id }: WireBalancer, command: string, body: Write["body"], change: Change) {
  return { change, write: writes.action("load_balancers", id, command, body) };
}

export function balancerChange({ name }: WireBalancer, summary: string, impact?: Change["impact"]): Change {
  return { action: "update", resource: "load-balancer", name, summary, ...(impact && { impact }) };
}

const INTERRUPTING = ["detach_from_network", "disable_public_interface"];

export function settingStep(balancer: WireBalancer, command: string, body: Write["body"], summary: string) {
  const impact = INTERRUPTING.includes(command) ? "interrupts" : undefined;
  return actionStep(balancer, command, body, balancerChange(balancer, summary, impact));
}

export function deletionStep(
  resource: "load-balancer" | "certificate",
  { id, name }: { id: number; name: string },
  summary: string,
): HetznerStep {
  const write = writes.delete(resource === "certificate" ? "certificates" : "load_balancers", id);
  const change: Change = { action: "delete", resource, name, summary };
  return { change: resource === "certificate" ? change : { ...change, impact: "releases-address" }, write };
}

export function undoWith({ id }: WireBalancer, { next }: Refusals, steps: readonly HetznerStep[]): Undo {
  return { balancerID: id, refusal: next, steps };
}

/** Lets the undo of each step end with `restoring`. */
export function restoringAfter(steps: readonly HetznerStep[], restoring: readonly HetznerStep[]) {
  return steps.map(({ undo, ...step }) => ({
    ...step,
    undo: undo && { ...undo, steps: [...undo.steps, ...restoring] },
  }));
}

/** Says that a change is not tried for now. `change` continues "Hetzner refused to …". */
export function refusedBefore({ request }: PlanInput, change: string): Skipped {
  return {
    code: "change-refused",
    message: `Hetzner refused to ${change} for Service ${request.service.key}. Each try interrupts the balancer, so the next one waits between an hour and a day.`,
    hint: "The earlier refusals say why. To try at once, take the edit back, let that be applied, and make it again.",
    retryable: false,
  };
}
