import { isOwned, type Stage, skippedBy } from "@mooring/core/driver";
import { isBroken, isPending, octaviaWrites, type WireListener, type WirePool } from "../../api/octavia.ts";
import { keyOf } from "../annotations.ts";
import { GO_PREFIX, portIndexOf, portNameOf } from "../marks.ts";
import type { ObservedListeners } from "../observe/listeners.ts";
import type { ObservedGroups } from "../observe/security-groups.ts";
import { type Candidate, goesWithService, isTwin, ownListeners } from "../ownership/candidate.ts";
import { inError, refusalOf } from "../ownership/choice.ts";
import { planReleases, type ReleaseInput, takeOffStep } from "./floating-ips.ts";
import { planListenerRemoval } from "./listeners.ts";
import { planRetag } from "./marks.ts";
import { withSafePoolRemoval } from "./ovn.ts";
import { planPoolRemoval, planStrayPools } from "./pools.ts";
import { planGroupRemoval } from "./security-groups.ts";
import {
  balancerChange,
  combine,
  type EnsureInput,
  GONE,
  type OpenStackPlan,
  type OpenStackStep,
  planWrite,
  TWIN,
} from "./step.ts";

interface DeleteInput extends ReleaseInput {
  readonly cascades: boolean;
  readonly candidates: readonly Candidate[];
  readonly owned: readonly ObservedListeners[];
  readonly groups: { readonly own: ObservedGroups; readonly earlier: ObservedGroups };
}

export function planDelete(input: DeleteInput): Stage<OpenStackStep> {
  const { candidates, owned, groups } = input;
  const whole = combine(
    // Only the balancer's marks lead to these, so they go first.
    planGroupRemoval(groups.earlier, GONE),
    planReleases(input),
    ...owned.map((observed) =>
      (goesWithService(observed) ? planTeardown : planLeaving)(observed, input.cascades),
    ),
    planGroupRemoval(groups.own, GONE),
  );
  const plan = owned.reduce(
    (safe, observed) =>
      withSafePoolRemoval(observed, safe, goesWithService(observed) ? "balancer goes" : isOwnPool(observed)),
    whole,
  );
  const doubtful = candidates.filter(
    ({ ownership, ownTags, isOwner, otherUsers }) =>
      !isOwned(ownership) && (ownTags.length > 0 || (isOwner && otherUsers === 0)),
  );
  const removed = owned.filter(goesWithService).map(({ balancer }) => balancer);
  const stillShares = candidates.some(
    ({ balancer, isOwner, isAnnotated }) => isAnnotated && !isOwner && !removed.includes(balancer),
  );
  return {
    ...plan,
    skipped: doubtful.map((candidate) => skippedBy(refusalOf(candidate), undefined)),
    annotations: {
      [keyOf("load-balancer-address")]: null,
      ...(!stillShares && { [keyOf("load-balancer-id")]: null }),
    },
  };
}

const isOwnPool =
  ({ goTags }: Candidate) =>
  (pool: WirePool) =>
    portIndexOf(pool, goTags) !== undefined;

/** A twin's floating IP may be the one that clients know, unless the Service has its own back from a restore. */
export function planTwinRemoval(input: EnsureInput, candidates: readonly Candidate[]): OpenStackPlan {
  const { balancer: kept, isRestored } = input.observed;

  const removals = candidates
    .filter((other) => other.balancer !== kept && isTwin(other) && !isPending(other.balancer))
    .flatMap((twin) => [
      ...(isRestored ? twin.floatingIPs.map((floatingIP) => takeOffStep(input, floatingIP, TWIN)) : []),
      planBalancerRemoval(twin, TWIN),
    ]);
  return combine(...removals);
}

export function planBalancerRemoval(candidate: Candidate, reason: string, cascades = true): OpenStackPlan {
  const { balancer } = candidate;
  const write = octaviaWrites.balancer.delete(balancer.id, cascades ? { cascade: "true" } : undefined);
  // Its own address goes with it, and is the one that clients know unless it has a floating IP.
  const impact = candidate.floatingIPs.length > 0 ? "interrupts" : "releases-address";
  return planWrite(
    candidate,
    write,
    balancerChange(balancer, "delete", `${reason} (${balancer.id})`, impact),
  );
}

/** A balancer in ERROR takes no other change than a cascade. */
function planTeardown(observed: ObservedListeners, cascades: boolean): OpenStackPlan {
  const reason = `of Service ${observed.claimant.service.key}`;
  if (cascades || isBroken(observed.balancer)) return planBalancerRemoval(observed, reason);
  return combine(
    ...observed.listeners.map((listener) => planListenerRemoval(observed, listener, reason, false)),
    ...observed.strayPools.map((pool) => planPoolRemoval(observed, pool, pool.id, reason, false)),
    planBalancerRemoval(observed, reason, false),
  );
}

/** Takes a Service off a balancer that stays. Its tags go last, since they are how a later run finds the rest. */
function planLeaving(observed: ObservedListeners, cascades: boolean): OpenStackPlan {
  const { balancer, ownTags, adoption, listeners } = observed;
  if (isBroken(balancer)) throw inError(balancer);
  // Until it is adopted, a balancer from an old Go release has no tag of this Service, and untagged listeners. One
  // that its first Service has just left looks the same, so there only a listener's name shows that Go made it.
  const isGos = ({ name }: WireListener) => ownTags.length > 0 || name?.includes(balancer.name ?? "");
  const untagged = adoption === "inherited" ? listeners.filter(isGos).map(portNameOf) : [];
  const expectsOthers =
    balancer.tags?.some((tag) => tag.startsWith(GO_PREFIX) && !ownTags.includes(tag)) === true;
  return combine(
    ...ownListeners(listeners, observed, untagged).map((listener) =>
      planListenerRemoval(observed, listener, "its Service is leaving", cascades),
    ),
    planStrayPools(observed, cascades),
    planRetag(balancer, ownTags, [], "remove this Service's tags", { expectsOthers }),
  );
}
