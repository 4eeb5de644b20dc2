import { count, invalidService, isOwned, unsupportedService } from "@mooring/core/driver";
import { INTERNAL } from "../annotations.ts";
import { whyLacking } from "../features.ts";
import type { Candidate } from "../find.ts";
import type { Goal } from "../goal.ts";
import { wantsFloatingIP } from "./floating-ip.ts";

/** Throws unless the Service may use a balancer that was made for another. */
export function checkSharing(
  { balancer, ownership, ownTags, otherUsers, floatingIPs }: Candidate,
  goal: Goal,
): void {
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
  const hasJoined = isOwned(ownership) || ownTags.length > 0;
  const cause = config.internal ? "internal-lb from cloud.conf" : INTERNAL;
  const joinedHint = `To keep its address, remove ${cause}. For an internal balancer of its own, with another address, delete the Service and create it again without load-balancer-id.`;
  if (internal)
    throw refuse(
      "is internal, and only a balancer's first Service can keep it so",
      hasJoined ? joinedHint : ownHint,
    );
  if (hasJoined) return;
  if (wantsFloatingIP(goal) && floatingIPs.length === 0)
    throw refuse("that has no floating IP, and only its first Service can give it one");
  if (otherUsers >= config.maxSharedLB)
    throw refuse(
      `that already serves ${count(otherUsers, "Service")}`,
      `Raise max-shared-lb in cloud.conf. Or: ${ownHint}`,
    );
}
