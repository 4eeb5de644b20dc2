import type { WireSubnet } from "../../api/neutron.ts";
import type { Candidate } from "../find.ts";
import type { Goal } from "../goal.ts";
import type { Tree } from "../observe/tree.ts";
import {
  type FloatingOptions,
  hasRightFloatingIP,
  planFloatingIP,
  planFloatingIPMarks,
  planFloatingIPSuccession,
  planSpareRelease,
  planWithdrawal,
  wantsFloatingIP,
} from "./floating-ip.ts";
import { planListeners } from "./listeners.ts";
import { planMarks } from "./marking.ts";
import { type GroupPlan, type GroupSituation, planGroupRemoval } from "./security-group.ts";
import { checkSharing } from "./sharing.ts";
import { combine, NOTHING, noting, type Part, postponed, reporting } from "./step.ts";
import { unmetWishes } from "./unmet.ts";
import type { WantedMember } from "./wanted-members.ts";

export interface Situation {
  readonly candidate: Candidate;
  readonly tree: Tree;
  readonly members: readonly WantedMember[];
  readonly group: GroupPlan;
  /** What an earlier Service of this name left. */
  readonly earlier: Pick<GroupSituation, "groups" | "ports">;
  readonly floating: FloatingOptions | undefined;
  readonly subnets: ReadonlyMap<string, WireSubnet>;
}

export function planUpdate(
  { candidate, tree, members, group, earlier, floating, subnets }: Situation,
  goal: Goal,
): Part {
  const listeners = planListeners(tree, candidate, members, goal);
  if (!candidate.isOwner) checkSharing(candidate, goal);
  const forOwner = (plan: () => Part) => (candidate.isOwner ? plan() : NOTHING);
  const exposure = forOwner(() => planFloatingIP(candidate, floating, goal));
  const succession = planFloatingIPSuccession(candidate, goal.claimant);
  const leftover = planGroupRemoval(
    earlier.groups,
    earlier.ports,
    "was made for an earlier Service of this name",
  );
  // Only the members lead to a group of Go's, and they are about to change.
  const groupIDs = candidate.predecessors.length === 0 ? earlier.groups.map(({ id }) => id) : [];
  const isRefused = Boolean(listeners.refused?.length);
  const hasWork = isRefused || [listeners, leftover, succession].some(({ steps }) => steps.length > 0);
  const { marking, closing } = planMarks(candidate, hasWork, groupIDs, goal);
  const last = combine(group.closing, exposure, leftover, closing);
  const withdrawal = forOwner(() => planWithdrawal(candidate, goal));
  const keepsAddress = wantsFloatingIP(goal) && hasRightFloatingIP(candidate, goal);
  const whole = combine(
    // Until the balancer is marked, its address may be all that proves it ours.
    candidate.ownership === "inherited" ? combine(marking, withdrawal) : combine(withdrawal, marking),
    withdrawal.steps.length > 0 ? NOTHING : succession,
    planSpareRelease(floating, goal),
    keepsAddress ? forOwner(() => planFloatingIPMarks(candidate.floatingIPs, goal)) : NOTHING,
    group.opening,
    listeners,
    // The address comes last, so that nothing is reachable before its restrictions are in place.
    listeners.later || group.opening.later ? postponed(last) : isRefused ? NOTHING : last,
    noting({ warnings: unmetWishes(candidate, subnets, goal) }),
  );
  return reporting(whole);
}
