import { canonicalIP, type Pending, postpone, type Stage } from "@mooring/core/driver";
import type { WireFloatingIP } from "../../api/neutron.ts";
import { needsFloatingIP } from "../desired/balancer.ts";
import { hasOurShortMark } from "../marks.ts";
import { type Candidate, isInUse, isReserved, mayHold } from "../ownership/candidate.ts";
import { inError } from "../ownership/choice.ts";
import { planBalancerRemoval } from "./delete.ts";
import { planFloatingIPMarks, planWithdrawal } from "./floating-ips.ts";
import { planPorts } from "./ports.ts";
import {
  attempted,
  combine,
  type EnsureInput,
  inTurn,
  isOverQuota,
  type OpenStackPlan,
  type OpenStackStep,
  reporting,
  withFields,
} from "./step.ts";

// A balancer in ERROR takes no changes. It is made again, unless it still serves traffic or other Services.
// It stays until its successor has every listener and member, where the two can exist together.
// In each `input` here, `observed` is the broken balancer.

export const isIrreplaceable = ({ balancer, otherUsers }: Candidate) =>
  balancer.operating_status === "ONLINE" || balancer.operating_status === "DEGRADED" || otherUsers > 0;

/** The floating IP is Neutron's, so it can still come off. Anything else is an error. */
export function planIrreplaceable(input: EnsureInput): OpenStackPlan {
  const { request, observed } = input;
  const withdrawal = planWithdrawal(input);
  if (withdrawal.steps.length > 0) return withdrawal;
  const isFoundAgain = (item: WireFloatingIP) =>
    hasOurShortMark(item.description, request) || isReserved(item, request);
  const isRenewable =
    observed.otherUsers === 0 && !mayHold(observed) && observed.floatingIPs.some(isFoundAgain);
  const otherWay = "Or delete it, and it is made again with the same floating IP.";
  throw inError(observed.balancer, isRenewable ? otherWay : "");
}

/** Orders the `creation` of a successor and the removal. `pause` spaces out the tries to build one beside it. */
export function planSuccessor(
  input: EnsureInput,
  creation: OpenStackPlan,
  pause: Pending | undefined,
): Stage<OpenStackStep> {
  const { observed, refusals } = input;
  // Without our mark, only the annotation finds it once a marked one exists.
  const staysInSight = observed.ownership === "ours" || observed.isAnnotated;
  if (isInUse(observed) && staysInSight && !hasAddressOfSuccessor(input)) {
    const building = attempted(creation, `successor of ${observed.balancer.id}`, refusals);
    return { ...beforeRetirement(input, building), pending: pause };
  }
  requireNothingHeld(input);
  return combine(planRetirement(input, true), postpone(creation));
}

export const planFailedSuccessor = (successor: Candidate) =>
  inTurn(withFields(planBalancerRemoval(successor, "is in ERROR"), { isFailure: true }));

/** Finishes the `successor`, and then removes the broken balancer, which frees the floating IP. */
export function planHandover(input: EnsureInput, successor: EnsureInput): OpenStackPlan {
  const { desired, observed } = successor;
  const ports = planPorts(successor);
  // A Node that is refused is left to the next call, and does not keep the address from moving.
  const isBuilt = observed.own.length >= desired.ports.length && observed.members.length > 0;
  const onlyNodes = isBuilt && ports.steps.length > 0 && ports.steps.every(({ node }) => node !== undefined);
  return onlyNodes ? combine(ports, planRetirement(input)) : beforeRetirement(input, ports);
}

export function planRetirement(input: EnsureInput, isFailure = false): OpenStackPlan {
  const removal = withFields(planBalancerRemoval(input.observed, "is in ERROR"), { isFailure });
  return inTurn(combine(planFloatingIPMarks(input, input.observed.floatingIPs), removal));
}

/** The broken balancer serves nobody, so it gives way if the quota has no room for both. */
function beforeRetirement(input: EnsureInput, building: OpenStackPlan): OpenStackPlan {
  const { refused = [] } = building;
  const makesRoomFor = refused.filter(isOverQuota).map(({ subject }) => subject);
  if (makesRoomFor.length === 0)
    return refused.length > 0 ? reporting(building) : inTurn(building, planRetirement(input));
  requireNothingHeld(input);
  return withFields(planRetirement(input), { makesRoomFor });
}

/** The balancer is the only record of what is held, so it cannot go before there is another. */
function requireNothingHeld({ desired: { service, held }, observed }: EnsureInput): void {
  if (held.size === 0) return;
  throw inError(
    observed.balancer,
    `Or set applyHeld: ["${service.key}"], and it is made again as the Service says, which changes what has been held back: ${[...held].join(", ")}.`,
  );
}

function hasAddressOfSuccessor({ desired, observed: { balancer } }: EnsureInput): boolean {
  const { vip, service } = desired;
  if (vip.portID) return vip.portID === balancer.vip_port_id;
  return !needsFloatingIP(desired) && service.loadBalancerIP === canonicalIP(balancer.vip_address ?? "");
}
