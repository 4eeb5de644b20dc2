import type { Claimant } from "@mooring/core/driver";
import type { WireFloatingIP } from "../../api/neutron.ts";
import { goesWithService } from "../claim.ts";
import type { Candidate } from "../find.ts";
import { GO_FLOATING_IP_TEXT, hasOurShortMark, readShortMark } from "../marks.ts";
import { planFloatingIPSuccession } from "./floating-ip.ts";
import { detach, handOver, isInherited, isOfPredecessor, mark, release } from "./floating-ip-steps.ts";
import { combine, NOTHING, type Part } from "./step.ts";

/** What decides the fate of the floating IPs when a Service goes. */
export interface Sweep {
  readonly claimant: Claimant;
  /** The balancers that the Service is on. */
  readonly owned: readonly Candidate[];
  readonly keep: boolean;
  /** The Service's `port-id`, if that port has outlived its balancer. */
  readonly vacantPortID: string | undefined;
}

const REASON = "its Service is gone";

/** Releases what was allocated for the Service, wherever it is, unless something else now uses it. */
export function planFloatingIPSweep(floatingIPs: readonly WireFloatingIP[], sweep: Sweep): Part {
  const parts = floatingIPs.map((floatingIP) => {
    const { port_id } = floatingIP;
    if (!port_id || port_id === sweep.vacantPortID) return planSpare(floatingIP, sweep);
    const host = sweep.owned.find(({ balancer }) => balancer.vip_port_id === port_id);
    if (!host) return NOTHING;
    return goesWithService(host)
      ? planOnDoomed(floatingIP, host, sweep)
      : planOnShared(floatingIP, host, sweep);
  });
  return combine(...parts);
}

function planSpare(floatingIP: WireFloatingIP, { claimant, keep }: Sweep): Part {
  const { publishedIPs, loadBalancerIP } = claimant.service;
  const isOurs =
    hasOurShortMark(floatingIP.description, claimant) ||
    (publishedIPs.includes(floatingIP.floating_ip_address) &&
      isInherited(floatingIP, claimant, loadBalancerIP));
  return isOurs && !keep ? { steps: [release(floatingIP, REASON)] } : NOTHING;
}

function planOnDoomed(floatingIP: WireFloatingIP, host: Candidate, { claimant, keep }: Sweep): Part {
  const isMarked = hasOurShortMark(floatingIP.description, claimant);
  const isOurs =
    isMarked ||
    isOfPredecessor(floatingIP, host) ||
    isInherited(floatingIP, claimant, claimant.service.loadBalancerIP) ||
    // The last Service on a shared balancer also clears up after the first.
    (!host.isOwner && !isReserved(floatingIP, claimant) && isOfCluster(floatingIP, host, claimant));
  const releases = isOurs && !keep;
  if (host.ownership !== "inherited")
    return { steps: [releases ? release(floatingIP, REASON) : detach(floatingIP, "it stays allocated")] };
  // The address is the proof that an unmarked balancer is ours, so it stays on until the balancer is gone.
  if (!releases) return NOTHING;
  return { steps: isMarked ? [] : [mark(floatingIP, claimant)], later: [release(floatingIP, REASON).change] };
}

function planOnShared(floatingIP: WireFloatingIP, host: Candidate, { claimant, keep }: Sweep): Part {
  const isMarked = hasOurShortMark(floatingIP.description, claimant) || isOfPredecessor(floatingIP, host);
  const mustStay = keep || (isReserved(floatingIP, claimant) && !isMarked);
  if (host.isOwner && mustStay && isOfCluster(floatingIP, host, claimant))
    return { steps: [handOver(floatingIP, claimant)] };
  // The last Service knows it only by this cluster's mark.
  return planFloatingIPSuccession(host, claimant);
}

const isReserved = ({ floating_ip_address }: WireFloatingIP, { service }: Claimant) =>
  floating_ip_address === service.loadBalancerIP;

/** It was allocated for some Service, in this cluster or in the one that it was restored from. */
function isOfCluster(
  { description }: WireFloatingIP,
  { predecessors }: Candidate,
  { clusterID }: Claimant,
): boolean {
  const markedBy = readShortMark(description)?.clusterID ?? clusterID;
  const isKnown = markedBy === clusterID || predecessors.some((earlier) => earlier.clusterID === markedBy);
  return isKnown && description?.includes(GO_FLOATING_IP_TEXT) === true;
}
