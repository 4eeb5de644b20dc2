import type { WireSubnet } from "../../api/neutron.ts";
import type { WireListener } from "../../api/octavia.ts";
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
import { planListenerDeletion } from "./port.ts";
import { type GroupPlan, type GroupSituation, planGroupRemoval } from "./security-group.ts";
import { checkSharing } from "./sharing.ts";
import { combine, inTurn, NOTHING, noting, type Part, postponed, reporting } from "./step.ts";
import { unmetWishes } from "./unmet.ts";
import type { WantedMember } from "./wanted-members.ts";

export interface Situation {
  readonly candidate: Candidate;
  readonly tree: Tree;
  readonly members: readonly WantedMember[];
  readonly group: GroupPlan;
  /** What an earlier Service of this name left. */
  readonly earlier: Pick<GroupSituation, "groups" | "ports">;
  /** Listeners that are to go, and whose certificate is gone. */
  readonly lost: readonly WireListener[];
  readonly floating: FloatingOptions | undefined;
  readonly subnets: ReadonlyMap<string, WireSubnet>;
}

export function planUpdate(
  { candidate, tree, members, group, earlier, lost, floating, subnets }: Situation,
  goal: Goal,
): Part {
  // While one of them is there, any other write to a part would leave the balancer pending for good.
  const unblocking = lost.map((listener) => planListenerDeletion(tree, listener, "has lost its certificate"));
  const parts = planListeners(tree, candidate, members, goal);
  const listeners = lost.length > 0 ? inTurn(combine(...unblocking), parts) : parts;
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
