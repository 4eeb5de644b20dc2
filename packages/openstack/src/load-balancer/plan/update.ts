import type { Notice } from "@mooring/core";
import {
  canonicalIP,
  count,
  invalidService,
  isOwned,
  needsNewBalancer,
  unsupportedService,
} from "@mooring/core/driver";
import { octaviaWrites } from "../../api/octavia.ts";
import { AMPHORA_NAMES, whyLacking } from "../features.ts";
import type { Candidate } from "../find.ts";
import { goName, isMembersTag, markTag, withMark } from "../marks.ts";
import { membersTagOf } from "./create.ts";
import {
  type FloatingOptions,
  planFloatingIP,
  planFloatingIPMarks,
  planSpareRelease,
  planWithdrawal,
  wantsFloatingIP,
} from "./floating-ip.ts";
import { planListeners } from "./listeners.ts";
import type { Tree } from "./pool.ts";
import { change, combine, type Goal, NOTHING, octaviaStep, type Part, postponed } from "./step.ts";
import type { WantedMember } from "./wanted-members.ts";

export interface Situation {
  readonly candidate: Candidate;
  readonly tree: Tree;
  readonly members: readonly WantedMember[];
  readonly group: Part;
  readonly floating: FloatingOptions | undefined;
}

export function planUpdate({ candidate, tree, members, group, floating }: Situation, goal: Goal): Part {
  const listeners = planListeners(tree, candidate, members, goal);
  if (goal.backendsOnly) return combine(group, listeners);
  if (!candidate.isOwner) checkSharing(candidate, goal);
  const forOwner = (plan: () => Part) => (candidate.isOwner ? plan() : NOTHING);
  const exposure = forOwner(() => planFloatingIP(candidate, floating, goal));
  const { marking, closing } = planMarks(candidate, listeners.steps.length > 0, goal);
  const last = combine(exposure, closing);
  return combine(
    forOwner(() => planWithdrawal(candidate, goal)),
    planSpareRelease(floating, goal),
    marking,
    forOwner(() => planFloatingIPMarks(candidate, goal)),
    group,
    listeners,
    // The address comes last, so that nothing is reachable before its restrictions are in place.
    listeners.later || group.later ? postponed(last) : last,
    { steps: [], warnings: candidate.isOwner ? immutableDifferences(candidate, goal) : [] },
  );
}

/**
 * `marking` claims the balancer before anything else is written. `closing` records the members' settings,
 * and drops the tag of a former cluster name, once the listeners no longer need either.
 */
function planMarks(
  { balancer, ownTags, ownership }: Candidate,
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
  const during = [...new Set([...kept, markTag(claimant), ...(hasFormerTag ? [] : [goName(claimant)])])];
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

function immutableDifferences({ balancer }: Candidate, goal: Goal): Notice[] {
  const { service, vip, config } = goal.spec;
  const provider = (name: string | null | undefined) => name?.replace(AMPHORA_NAMES, "amphora");
  const settings: [name: string, actual: string | null | undefined, wanted: string | undefined][] = [
    ["port", balancer.vip_port_id, vip.portID],
    ["subnet", balancer.vip_subnet_id, vip.portID ? undefined : vip.subnetID],
    ["network", balancer.vip_network_id, vip.portID || vip.subnetID ? undefined : vip.networkID],
    [
      "address",
      canonicalIP(balancer.vip_address ?? ""),
      wantsFloatingIP(goal) ? undefined : service.loadBalancerIP,
    ],
    ["flavor", balancer.flavor_id, goal.shape.flavorID],
    ["availability zone", balancer.availability_zone, goal.shape.availabilityZone],
    ["provider", provider(balancer.provider), provider(config.provider)],
  ];
  return settings.flatMap(([name, actual, wanted]) =>
    wanted && wanted !== actual ? [needsNewBalancer(service, name, actual ?? "none", wanted)] : [],
  );
}
