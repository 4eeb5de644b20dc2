import { type Claimant, isOwned, type Stage, skippedBy } from "@mooring/core/driver";
import type { WireFloatingIP } from "../../api/neutron.ts";
import { isBroken, isPending, octaviaWrites, type WireListener } from "../../api/octavia.ts";
import { type Annotations, keyOf } from "../annotations.ts";
import { GO_PREFIX, hasOurShortMark, portNameOf } from "../marks.ts";
import type { ObservedListeners } from "../observe/listeners.ts";
import type { ObservedGroups } from "../observe/security-groups.ts";
import {
  type Candidate,
  goesWithService,
  isAnnotated,
  isTwin,
  ownListeners,
} from "../ownership/candidate.ts";
import { inError, refusalOf } from "../ownership/choice.ts";
import { isAllocatedByGo, isOfCluster, isOfPredecessor, isReserved } from "../ownership/floating-ips.ts";
import {
  detachStep,
  keepStep,
  markStep,
  planFloatingIPSuccession,
  releaseStep,
  takeOffStep,
} from "./floating-ips.ts";
import { planListenerRemoval } from "./listeners.ts";
import { planRetag } from "./marks.ts";
import { planPoolRemoval, planStrayPools } from "./pools.ts";
import { planGroupRemoval } from "./security-groups.ts";
import {
  balancerChange,
  combine,
  type EnsureInput,
  NOTHING,
  type OpenStackPlan,
  type OpenStackStep,
  planWrite,
} from "./step.ts";

interface DeleteInput {
  readonly claimant: Claimant;
  readonly annotations: Annotations;
  readonly cascades: boolean;
  readonly candidates: readonly Candidate[];
  /** The balancers that the Service is on. */
  readonly owned: readonly ObservedListeners[];
  /** All of the project's. */
  readonly floatingIPs: readonly WireFloatingIP[];
  /** The Service's `port-id`, if that port has outlived its balancer. */
  readonly vacantPortID: string | undefined;
  readonly groups: { readonly own: ObservedGroups; readonly earlier: ObservedGroups };
}

const GONE = "its Service is gone";

export function planDelete(input: DeleteInput): Stage<OpenStackStep> {
  const { claimant, candidates, owned, floatingIPs, groups } = input;
  const plan = combine(
    // Only the balancer's marks lead to these, so they go first.
    planGroupRemoval(groups.earlier, GONE),
    ...floatingIPs.map((floatingIP) => planRelease(input, floatingIP)),
    ...owned.map((observed) =>
      goesWithService(observed) ? planTeardown(input, observed) : planLeaving(input, observed),
    ),
    planGroupRemoval(groups.own, GONE),
  );
  const doubtful = candidates.filter(
    ({ ownership, ownTags, isOwner, otherUsers }) =>
      !isOwned(ownership) && (ownTags.length > 0 || (isOwner && otherUsers === 0)),
  );
  const removed = owned.filter(goesWithService).map(({ balancer }) => balancer);
  const stillShares = candidates.some(
    ({ balancer, isOwner }) =>
      isAnnotated(balancer, claimant.service) && !isOwner && !removed.includes(balancer),
  );
  return {
    ...plan,
    skipped: doubtful.map((candidate) => skippedBy(refusalOf(candidate, claimant), undefined)),
    annotations: {
      [keyOf("load-balancer-address")]: null,
      ...(!stillShares && { [keyOf("load-balancer-id")]: null }),
    },
  };
}

/** A twin's floating IP may be the one that clients know, unless the Service has its own back from a restore. */
export function planTwinRemoval(input: EnsureInput, candidates: readonly Candidate[]): OpenStackPlan {
  const { balancer: kept, isRestored } = input.observed;
  const reason = "is a second one for the same Service";
  const removals = candidates
    .filter((other) => other.balancer !== kept && isTwin(other) && !isPending(other.balancer))
    .flatMap((twin) => [
      {
        steps: isRestored ? twin.floatingIPs.map((floatingIP) => takeOffStep(input, floatingIP, reason)) : [],
      },
      planBalancerRemoval(twin, reason),
    ]);
  return combine(...removals);
}

export function planBalancerRemoval(candidate: Candidate, reason: string, cascades = true): OpenStackPlan {
  const { balancer } = candidate;
  const write = octaviaWrites.balancer.delete(balancer.id, cascades ? { cascade: "true" } : undefined);
  return planWrite(candidate, write, balancerChange(balancer, "delete", `${reason} (${balancer.id})`));
}

/** A balancer in ERROR takes no other change than a cascade. */
function planTeardown({ claimant, cascades }: DeleteInput, observed: ObservedListeners): OpenStackPlan {
  const reason = `of Service ${claimant.service.key}`;
  if (cascades || isBroken(observed.balancer)) return planBalancerRemoval(observed, reason);
  return combine(
    ...observed.listeners.map((listener) => planListenerRemoval(observed, listener, reason, false)),
    ...observed.strayPools.map((pool) => planPoolRemoval(observed, pool, pool.id, reason, false)),
    planBalancerRemoval(observed, reason, false),
  );
}

/** Takes a Service off a balancer that stays. Its tags go last, since they are how a later run finds the rest. */
function planLeaving({ cascades }: DeleteInput, observed: ObservedListeners): OpenStackPlan {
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

/** Releases a floating IP that was allocated for the Service, wherever it is, unless something else now uses it. */
function planRelease(input: DeleteInput, floatingIP: WireFloatingIP): OpenStackPlan {
  const { claimant, annotations, owned, vacantPortID } = input;
  // A value that cannot be read may have meant "keep", and a released address never comes back.
  const keep =
    annotations["keep-floatingip"] ?? Boolean(claimant.service.annotations[keyOf("keep-floatingip")]?.trim());
  const { port_id } = floatingIP;
  if (!port_id || port_id === vacantPortID) return keep ? NOTHING : planUnattached(floatingIP, claimant);
  const host = owned.find(({ balancer }) => balancer.vip_port_id === port_id);
  if (!host) return NOTHING;
  return (goesWithService(host) ? planOnRemoved : planOnShared)(floatingIP, host, claimant, keep);
}

function planUnattached(floatingIP: WireFloatingIP, claimant: Claimant): OpenStackPlan {
  const { publishedIPs, loadBalancerIP } = claimant.service;
  const isOurs =
    hasOurShortMark(floatingIP.description, claimant) ||
    (publishedIPs.includes(floatingIP.floating_ip_address) &&
      isAllocatedByGo(floatingIP, claimant, loadBalancerIP));
  return isOurs ? { steps: [releaseStep(floatingIP, GONE)] } : NOTHING;
}

function planOnRemoved(
  floatingIP: WireFloatingIP,
  host: Candidate,
  claimant: Claimant,
  keep: boolean,
): OpenStackPlan {
  const isMarked = hasOurShortMark(floatingIP.description, claimant);
  const isOurs =
    isMarked ||
    isOfPredecessor(floatingIP, host) ||
    isAllocatedByGo(floatingIP, claimant, claimant.service.loadBalancerIP) ||
    // The last Service on a shared balancer also clears up after the first.
    (!host.isOwner && !isReserved(floatingIP, claimant) && isOfCluster(floatingIP, host, claimant));
  const releases = isOurs && !keep;
  if (host.ownership !== "inherited")
    return {
      steps: [releases ? releaseStep(floatingIP, GONE) : detachStep(floatingIP, "it stays allocated")],
    };
  // The address is the proof that an unmarked balancer is ours, so it stays on until the balancer is gone.
  if (!releases) return NOTHING;
  return {
    steps: isMarked ? [] : [markStep(floatingIP, claimant)],
    later: [releaseStep(floatingIP, GONE).change],
  };
}

function planOnShared(
  floatingIP: WireFloatingIP,
  host: Candidate,
  claimant: Claimant,
  keep: boolean,
): OpenStackPlan {
  const isMarked = hasOurShortMark(floatingIP.description, claimant) || isOfPredecessor(floatingIP, host);
  const mustStay = keep || (isReserved(floatingIP, claimant) && !isMarked);
  if (host.isOwner && mustStay && isOfCluster(floatingIP, host, claimant))
    return { steps: [keepStep(floatingIP, claimant)] };
  // The last Service knows it only by this cluster's mark.
  return planFloatingIPSuccession(host, claimant);
}
