import { type Backends, isOwned } from "@mooring/core/driver";
import type { OpenStackServer } from "../../instances/server.ts";
import type { Candidate } from "../find.ts";
import { type Goal, placingOf } from "../goal.ts";
import { inError } from "../states.ts";
import { planCreation } from "./create.ts";
import { planBalancerRemoval } from "./delete.ts";
import { planFloatingIPMarks, planWithdrawal } from "./floating-ip.ts";
import { combine, type Part, postponed } from "./step.ts";
import { rosterOf } from "./wanted-members.ts";

/** A balancer in ERROR takes no changes. It is made again, unless it still serves traffic or other Services. */
export function planReplacement(candidate: Candidate, backends: Backends<OpenStackServer>, goal: Goal): Part {
  const { balancer, isOwner, otherUsers, ownership, floatingIPs } = candidate;
  if (!isOwner || !isOwned(ownership)) throw inError(balancer);
  const isServing = balancer.operating_status === "ONLINE" || balancer.operating_status === "DEGRADED";
  if (isServing || otherUsers > 0) {
    // The floating IP is Neutron's, so it can still come off.
    const withdrawal = planWithdrawal(candidate, goal);
    if (withdrawal.steps.length > 0) return withdrawal;
    throw inError(balancer);
  }
  const { members } = rosterOf(backends, [], placingOf(goal));
  return combine(
    planFloatingIPMarks(floatingIPs, goal),
    planBalancerRemoval(candidate, undefined, "is in ERROR", true),
    postponed(planCreation({ fields: {}, families: [goal.family] }, members, goal)),
  );
}
