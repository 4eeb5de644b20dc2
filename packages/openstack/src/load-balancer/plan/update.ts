import { count, invalidService, isOwned, unsupportedService } from "@mooring/core/driver";
import type { WireSubnet } from "../../api/neutron.ts";
import { octaviaWrites } from "../../api/octavia.ts";
import { whyLacking } from "../features.ts";
import type { Candidate } from "../find.ts";
import { adoptionTag, goName, isMembersTag, markTag, withMark } from "../marks.ts";
import { membersTagOf } from "./create.ts";
import {
  type FloatingOptions,
  hasRightFloatingIP,
  planFloatingIP,
  planFloatingIPMarks,
  planSpareRelease,
  planWithdrawal,
  wantsFloatingIP,
} from "./floating-ip.ts";
import { planListeners } from "./listeners.ts";
import type { Tree } from "./pool.ts";
import { change, combine, type Goal, NOTHING, octaviaStep, type Part, postponed } from "./step.ts";
import { unmetWishes } from "./unmet.ts";
import type { WantedMember } from "./wanted-members.ts";

export interface Situation {
  readonly candidate: Candidate;
  readonly tree: Tree;
  readonly members: readonly WantedMember[];
  readonly group: Part;
  readonly floating: FloatingOptions | undefined;
  readonly subnets: ReadonlyMap<string, WireSubnet>;
}

export function planUpdate(
  { candidate, tree, members, group, floating, subnets }: Situation,
  goal: Goal,
): Part {
  const listeners = planListeners(tree, candidate, members, goal);
  if (goal.backendsOnly) return combine(group, listeners);
  if (!candidate.isOwner) checkSharing(candidate, goal);
  const forOwner = (plan: () => Part) => (candidate.isOwner ? plan() : NOTHING);
  const exposure = forOwner(() => planFloatingIP(candidate, floating, goal));
  const { marking, closing } = planMarks(candidate, listeners.steps.length > 0, goal);
  const last = combine(exposure, closing);
  const withdrawal = forOwner(() => planWithdrawal(candidate, goal));
  const keepsAddress = wantsFloatingIP(goal) && hasRightFloatingIP(candidate, goal);
  return combine(
    // Until the balancer is marked, its address may be all that proves it ours.
    candidate.ownership === "inherited" ? combine(marking, withdrawal) : combine(withdrawal, marking),
    planSpareRelease(floating, goal),
    keepsAddress ? forOwner(() => planFloatingIPMarks(candidate.floatingIPs, goal)) : NOTHING,
    group,
    listeners,
    // The address comes last, so that nothing is reachable before its restrictions are in place.
    listeners.later || group.later ? postponed(last) : last,
    { steps: [], warnings: unmetWishes(candidate, subnets, goal) },
  );
}

/**
 * `marking` claims the balancer before anything else is written. `closing` records the members' settings,
 * and drops the tag of a former cluster name, once the listeners no longer need either.
 */
function planMarks(
  { balancer, ownTags, ownership, adoption: grounds }: Candidate,
  hasWork: boolean,
  goal: Goal,
): { marking: Part; closing: Part } {
  const { claimant, features } = goal;
  const about = (summary: string) => change("update", "load-balancer", balancer.name ?? balancer.id, summary);
  const adoption = ownership === "ours" ? "restore its tags" : "adopt it: add our mark";
  if (!features.tags) {
    const write = octaviaWrites.balancer.update(balancer.id, {
      description: withMark(balancer.description ?? "", markTag(claimant)),
    });
    return {
      marking: ownership === "ours" ? NOTHING : { steps: [octaviaStep(balancer.id, write, about(adoption))] },
      closing: NOTHING,
    };
  }
  const retag = (from: readonly string[], to: readonly string[], summary: string): Part => {
    const [add, remove] = [to.filter((tag) => !from.includes(tag)), from.filter((tag) => !to.includes(tag))];
    return add.length + remove.length > 0
      ? { steps: [{ kind: "retag", balancerID: balancer.id, add, remove, change: about(summary) }] }
      : NOTHING;
  };
  const final = [goName(claimant), markTag(claimant), membersTagOf(goal)];
  if (!hasWork)
    return {
      marking: retag(
        ownTags,
        final,
        ownTags.includes(markTag(claimant)) ? "bring our tags up to date" : adoption,
      ),
      closing: NOTHING,
    };
  // The record of other settings is voided first, in case the run is cut off and the Service changed back.
  const kept = ownTags.filter((tag) => !isMembersTag(tag, claimant.service) || final.includes(tag));
  const hasFormerTag = ownTags.includes(balancer.name ?? "") && balancer.name !== goName(claimant);
  const added = [
    markTag(claimant),
    hasFormerTag ? [] : goName(claimant),
    grounds ? adoptionTag(claimant.service, grounds) : [],
  ];
  const during = [...new Set([...kept, ...added.flat()])];
  const summary = ownTags.includes(markTag(claimant)) ? "note that its members are changing" : adoption;
  return {
    marking: retag(ownTags, during, summary),
    closing: retag(during, final, "bring our tags up to date"),
  };
}

function checkSharing({ balancer, ownership, otherUsers, floatingIPs }: Candidate, goal: Goal): void {
  const { service, config, internal } = goal.spec;
  const ownHint = "Remove the load-balancer-id annotation to get a balancer of its own.";
  const refuse = (problem: string, hint = ownHint) =>
    invalidService(service, `shares the balancer ${balancer.id}, but ${problem}`, hint);
  if (!goal.features.tags)
    throw unsupportedService(
      service,
      `shares a balancer, which ${whyLacking("tags", goal.features)}`,
      ownHint,
    );
  if (internal) throw refuse("is internal, and only a balancer's first Service can keep it so");
  if (isOwned(ownership)) return;
  if (wantsFloatingIP(goal) && floatingIPs.length === 0)
    throw refuse("that has no floating IP, and only its first Service can give it one");
  if (otherUsers >= config.maxSharedLB)
    throw refuse(
      `that already serves ${count(otherUsers, "Service")}`,
      `Raise max-shared-lb in cloud.conf. Or: ${ownHint}`,
    );
}
