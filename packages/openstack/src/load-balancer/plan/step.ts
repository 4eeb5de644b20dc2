import type { Change, CloudError } from "@mooring/core";
import { type Claimant, combinePlans, type PartialPlan, postpone, type Step } from "@mooring/core/driver";
import type { WirePort } from "../../api/neutron.ts";
import { octaviaWrites, type WireBalancer, type WireListener } from "../../api/octavia.ts";
import type { Write } from "../../api/resources.ts";
import type { DesiredBalancer } from "../desired/balancer.ts";
import type { OpenStackBackends } from "../desired/members.ts";
import type { DesiredPort } from "../desired/ports.ts";
import { portName, type Trial } from "../marks.ts";
import type { Subnets } from "../observe/cloud.ts";
import type { ObservedFloatingIPs } from "../observe/floating-ips.ts";
import type { ObservedBalancer, ObservedPool } from "../observe/listeners.ts";
import type { ObservedGroups } from "../observe/security-groups.ts";
import type { Candidate } from "../ownership/candidate.ts";

/** What every planner of `ensure` is given. */
export interface PlanInput {
  readonly request: Claimant;
  readonly desired: DesiredBalancer;
  readonly backends: OpenStackBackends;
  readonly refusals: Refusals;
  readonly partFailures: PartFailures;
}

/** For a balancer that exists. */
export interface EnsureInput extends PlanInput {
  readonly observed: ObservedBalancer;
}

export interface FloatingIPInput extends PlanInput {
  readonly floatingIPs: ObservedFloatingIPs | undefined;
}

export interface GroupInput extends PlanInput {
  readonly groups: ObservedGroups;
  readonly subnets: Subnets;
}

/** What Neutron has for the Service, whether or not its balancer exists. */
export interface NetworkInput extends FloatingIPInput, GroupInput {}

/** For one port of the Service, and how far the cloud has got with it. */
export interface PortInput extends EnsureInput {
  readonly port: DesiredPort;
  readonly listener: WireListener | undefined;
  /** The listener's pool. Between two listeners, it is the old one's. */
  readonly pool: ObservedPool | undefined;
  /** The pool that the port is to have, if that exists. It has no listener while it is being filled. */
  readonly target: ObservedPool | undefined;
  readonly trial: Trial | undefined;
}

// Steps

type Action =
  /** The `whole` write has the balancer's parts too. The `bare` one is sent if there is none, or it is refused. */
  | { readonly kind: "create-balancer"; readonly whole: Write | undefined; readonly bare: Write }
  /** The writes are tried in turn, until one is accepted. */
  | { readonly kind: "neutron"; readonly writes: readonly Write[] }
  /** Leaves the balancer pending. */
  | { readonly kind: "octavia"; readonly balancer: WireBalancer; readonly write: Write }
  /** The tags are read again just before, since the balancer's other Services change them too. */
  | {
      readonly kind: "retag";
      readonly balancerID: string;
      readonly add: readonly string[];
      readonly remove: readonly string[];
      readonly expectsOthers?: boolean;
      /** Set when a Service joins: how many may then be on the balancer. */
      readonly maxUsers?: number;
    }
  /** Attaches a floating IP. The old one is detached afterwards, or once it is known to be all that is in the way. */
  | {
      readonly kind: "attach";
      readonly write: Write;
      readonly detach: Write | undefined;
      /** Puts the old address back if the new one is refused. */
      readonly undo: Write | undefined;
    }
  | {
      readonly kind: "group-port";
      readonly port: WirePort;
      readonly groupID: string;
      readonly attach: boolean;
      /** It is the last of a run for one group, so all of their ports are read back after it. */
      readonly endsRun: boolean;
    }
  /** Sends nothing, and ends the call with the first of these. */
  | { readonly kind: "report"; readonly refused: readonly Refusal[] };

/** What follows from a step, mostly for the provider's memory. */
interface Consequences {
  /** If the cloud refuses the step, that is remembered, and there is another survey. */
  readonly attempt?: { readonly subject: string; readonly onlyForQuota?: boolean } | undefined;
  /** If its part ends in ERROR, the next survey takes that back, and does not repair it. */
  readonly isTentative?: boolean;
  /** It only tests whether Octavia can load a certificate, so a refusal may pass with Barbican's outage. */
  readonly checksCertificate?: boolean;
  /** It gives a listener another certificate, so it can be sent although the old one is gone. */
  readonly renewsCertificate?: boolean;
  /** It removes a new listener or pool that has failed, which counts as a refusal. */
  readonly gaveUp?: Refusal;
  /** Subjects that a quota has stopped, and that are worth another try after it. */
  readonly makesRoomFor?: readonly string[];
  /** It removes a balancer that ended in ERROR, so the next one has to wait. */
  readonly isFailure?: boolean;
  /** The Service has a balancer that came up, so earlier failures stop counting. */
  readonly endsFailures?: boolean;
}

export type OpenStackStep = Step & Action & Consequences;

export function change(
  action: Change["action"],
  resource: string,
  name: string,
  summary: string,
  impact?: Change["impact"],
): Change {
  return { action, resource, name, summary, ...(impact && { impact }) };
}

// Summaries that several resources share.
export const ADOPT = "adopt it: add our mark";
export const REWRITE = "is not ACTIVE: write it again";
export const GONE = "its Service is gone";
export const TWIN = "is a second one for the same Service";

export const balancerChange = (
  { id, name }: WireBalancer,
  action: Change["action"],
  summary: string,
  impact?: Change["impact"],
) => change(action, "load-balancer", name ?? id, summary, impact);

export function octaviaStep({ balancer }: Candidate, write: Write, change: Change): OpenStackStep {
  return { kind: "octavia", balancer, write, change };
}

export function neutronStep(write: Write, change: Change): OpenStackStep {
  return { kind: "neutron", writes: [write], change };
}

// Plans

export interface OpenStackPlan extends PartialPlan<OpenStackStep> {
  /** The changes that are left out because the cloud has refused them. See `reporting`. */
  readonly refused?: readonly (Refusal & { readonly change: Change })[] | undefined;
}

/** For a resource that changes both before and after the members do. */
export interface TwoPhasePlan {
  readonly first?: OpenStackPlan | undefined;
  readonly last?: OpenStackPlan | undefined;
}

/** It changes members, or puts a group on a Node's port, which is written with `If-Match` and read back. */
export const changesBackends = (step: OpenStackStep) =>
  step.kind === "group-port" ? step.attach : ["member", "members"].includes(step.change.resource);

export const NOTHING: OpenStackPlan = { steps: [] };

/** A plan of one write to a balancer. */
export const planWrite = (candidate: Candidate, write: Write, what: Change): OpenStackPlan => ({
  steps: [octaviaStep(candidate, write, what)],
});

/** Sends the `fields` that differ, if there are any. */
export function planFieldUpdate(
  { desired, observed, port }: PortInput,
  resource: "listener" | "pool" | "monitor",
  id: string,
  fields: object,
  impact?: Change["impact"],
): OpenStackPlan {
  const names = Object.keys(fields);
  const isMark = names.every((name) => name === "tags" || name === "name");
  if (names.length === 0) return NOTHING;
  const what = change(
    "update",
    resource,
    portName(port),
    `change ${names.join(", ")}`,
    isMark ? "mark" : impact,
  );
  const plan = planWrite(observed, octaviaWrites[resource].update(id, fields), what);
  // OVN then leaves the listener pending, and the next survey writes it again.
  const forgetsListener = desired.features.ovn && resource === "monitor";
  return forgetsListener ? { ...plan, later: [change("update", "listener", portName(port), REWRITE)] } : plan;
}

/** The desired fields that differ. The order of a list does not count, and neither does how "none" is spelled. */
export function changedFields(observed: object, desired: object): Record<string, unknown> {
  const spell = (value: unknown) => {
    const isEmpty =
      value === undefined || value === null || (typeof value === "object" && Object.keys(value).length === 0);
    return isEmpty ? "" : JSON.stringify(Array.isArray(value) ? value.toSorted() : value);
  };
  const current = new Map(Object.entries(observed));
  return Object.fromEntries(
    Object.entries(desired).filter(([field, value]) => spell(current.get(field)) !== spell(value)),
  );
}

/** A plan, a single step, or what a condition leaves of one. */
type Addition = Partial<OpenStackPlan> | OpenStackStep | false | "" | undefined;

/** `combinePlans`, which also keeps the plans' refusals. */
export function combine(...additions: readonly Addition[]): OpenStackPlan {
  const plans = additions.map(
    (each): Partial<OpenStackPlan> => (each && "kind" in each ? { steps: [each] } : each || {}),
  );
  return { ...combinePlans(...plans), refused: plans.flatMap(({ refused = [] }) => refused) };
}

/** Only the first plan that has steps is sent, and the next survey sees what has become of it. */
export function inTurn(...additions: readonly Addition[]): OpenStackPlan {
  const plans = additions.map((each) => combine(each));
  const first = plans.findIndex(({ steps }) => steps.length > 0);
  return combine(...plans.map((plan, index) => (index === first ? plan : postpone(plan))), { later: [] });
}

/** Leaves `plan` to the survey after `work`. If no work can be done, it is not to be expected. */
export const forecastAfter = (work: OpenStackPlan, plan: OpenStackPlan): OpenStackPlan =>
  work.steps.length > 0 && plan.steps.length > 0 ? postpone(plan) : NOTHING;

export function withFields(plan: OpenStackPlan, fields: Consequences & Omit<Step, "change">): OpenStackPlan {
  return { ...plan, steps: plan.steps.map((step) => ({ ...step, ...fields })) };
}

// Refusals: a step is `attempted`, the cloud refuses it, the next survey plans around it, and `reporting` ends the call.

export interface Refusal {
  /** Names what was attempted, such as the members of one pool. */
  readonly subject: string;
  /** The kind of resource that the refused step was for. */
  readonly resource?: string;
  readonly error: CloudError;
  /** The trial that had to go before the rollback that it records. */
  readonly trial?: Trial;
}

/** The recent ones, by subject. */
export type Refusals = ReadonlyMap<string, Refusal>;

/** How often a write has left a part in ERROR during this call, by `failureKey`. */
export type PartFailures = ReadonlyMap<string, number>;

export const isOverQuota = (refusal: Refusal | undefined) => refusal?.error.code === "quota-exceeded";

/** Other settings for the port make another subject, so that they are not blamed for an earlier refusal. */
export const subjectOf = ({ observed, port }: Pick<PortInput, "observed" | "port">, concern = "port") =>
  `${concern} of ${observed.balancer.id} ${JSON.stringify(port)}`;

/** Lets a refusal stop this plan and no other. A step for one Node keeps its own way of failing. */
export function attempted(plan: OpenStackPlan, subject: string, refusals: Refusals): OpenStackPlan {
  const [refusal, [first]] = [refusals.get(subject), plan.steps];
  if (refusal && first)
    return { ...plan, steps: [], later: undefined, refused: [{ ...refusal, change: first.change }] };
  const steps = plan.steps.map((step) =>
    step.attempt || step.node !== undefined ? step : { ...step, attempt: { subject } },
  );
  return { ...plan, steps };
}

/** Ends the call with the plan's first refusal, once nothing else can be done. */
export function reporting(plan: OpenStackPlan): OpenStackPlan {
  const { steps, later, refused = [] } = plan;
  const isUnderWay = later && steps.some(({ node }) => node === undefined);
  if (!refused[0] || isUnderWay) return plan;
  return { ...plan, steps: [...steps, { kind: "report", refused, change: refused[0].change }] };
}
