import type { Claimant } from "@mooring/core/driver";
import type { WireFloatingIP } from "../../api/neutron.ts";
import { octaviaWrites } from "../../api/octavia.ts";
import type { Candidate } from "../find.ts";
import { GO_FLOATING_IP_TEXT, GO_PREFIX, hasOurShortMark, readShortMark } from "../marks.ts";
import { detach, isInherited, release } from "./floating-ip.ts";
import { ownListeners, planListenerRemoval } from "./listeners.ts";
import type { Tree } from "./pool.ts";
import { change, combine, type OpenStackStep, type Part } from "./step.ts";

/** A balancer that was made for no Service, such as one from Terraform, outlives all that share it. */
export const goesWithService = ({ balancer, isOwner, otherUsers }: Candidate) =>
  otherUsers === 0 && (isOwner || balancer.name?.startsWith(GO_PREFIX) === true);

/** `tree` is needed only where there is no cascade. */
export function planBalancerRemoval(
  { balancer }: Candidate,
  tree: Tree | undefined,
  reason: string,
  failed = false,
): Part {
  const write = octaviaWrites.balancer.delete(balancer.id, tree ? undefined : { cascade: "true" });
  const removal: OpenStackStep = {
    kind: "delete-balancer",
    balancerID: balancer.id,
    write,
    failed,
    change: change("delete", "load-balancer", balancer.name ?? balancer.id, `${reason} (${balancer.id})`),
  };
  return combine(
    ...(tree?.listeners.map((listener) => planListenerRemoval(tree, listener, reason, false)) ?? []),
    { steps: [removal] },
  );
}

/** Takes a Service off a balancer that stays. Its tags go last, since they are how a later run finds the rest. */
export function planLeaving(candidate: Candidate, tree: Tree, cascades: boolean): Part {
  const { balancer, ownTags } = candidate;
  const listeners = ownListeners(tree.listeners, candidate, [], true).map((listener) =>
    planListenerRemoval(tree, listener, "its Service is leaving", cascades),
  );
  const expectsOthers =
    balancer.tags?.some((tag) => tag.startsWith(GO_PREFIX) && !ownTags.includes(tag)) === true;
  const summary = "remove this Service's tags";
  return combine(...listeners, {
    steps: [
      {
        kind: "retag",
        balancerID: balancer.id,
        add: [],
        remove: ownTags,
        expectsOthers,
        change: change("update", "load-balancer", balancer.name ?? balancer.id, summary),
      },
    ],
  });
}

export interface Sweep {
  /** All of the project's. */
  readonly floatingIPs: readonly WireFloatingIP[];
  /** The balancers that are about to be deleted. */
  readonly doomed: readonly Candidate[];
  readonly keep: boolean;
  /** The Service's `loadBalancerIP`. */
  readonly reserved: string | undefined;
}

/** Releases what was allocated for the Service, wherever it is, unless something else now uses it. */
export function planFloatingIPSweep(
  { floatingIPs, doomed, keep, reserved }: Sweep,
  claimant: Claimant,
): Part {
  const doomedPorts = doomed.map(({ balancer }) => balancer.vip_port_id);
  const steps = floatingIPs.flatMap((floatingIP) => {
    const { port_id, description, floating_ip_address } = floatingIP;
    const isOnDoomed = Boolean(port_id) && doomedPorts.includes(port_id);
    const wasPublished = !port_id && claimant.service.publishedIPs.includes(floating_ip_address);
    // The last Service on a shared balancer also clears up after the first.
    const mark = readShortMark(description);
    const isOfFirstService =
      isOnDoomed &&
      doomed.some(({ isOwner }) => !isOwner) &&
      floating_ip_address !== reserved &&
      description?.includes(GO_FLOATING_IP_TEXT) &&
      (!mark || mark.clusterID === claimant.clusterID);
    const isOurs =
      hasOurShortMark(description, claimant) ||
      isOfFirstService ||
      ((isOnDoomed || wasPublished) && isInherited(floatingIP, claimant, reserved));
    if (isOurs && !keep && (isOnDoomed || !port_id)) return [release(floatingIP, "its Service is gone")];
    return isOnDoomed ? [detach(floatingIP, "it stays allocated")] : [];
  });
  return { steps };
}
