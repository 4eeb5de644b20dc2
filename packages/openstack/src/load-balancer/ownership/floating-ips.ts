import type { Claimant } from "@mooring/core/driver";
import type { WireFloatingIP } from "../../api/neutron.ts";
import { GO_FLOATING_IP_TEXT, hasOurShortMark, readShortMark, serviceKeyIn } from "../marks.ts";
import { type Candidate, knownAddressesOf } from "./candidate.ts";

/** The Go controller allocated it for this Service. One that the Service names was reserved by the user. */
export function isAllocatedByGo(
  { description, floating_ip_address }: WireFloatingIP,
  { service }: Claimant,
  reserved: string | undefined,
): boolean {
  return (
    !readShortMark(description) &&
    floating_ip_address !== reserved &&
    description?.includes(`${GO_FLOATING_IP_TEXT} ${service.key} `) === true
  );
}

export function isOfPredecessor({ description }: WireFloatingIP, { predecessors }: Candidate): boolean {
  const mark = readShortMark(description);
  return predecessors.some(({ clusterID, uid }) => clusterID === mark?.clusterID && uid === mark.uid);
}

/** It was the Service's before a restore, and has outlived its balancer. */
export function isLeftByRestore(floatingIP: WireFloatingIP, claimant: Claimant): boolean {
  const { description, port_id, floating_ip_address } = floatingIP;
  // A Service that comes from its manifest knows none.
  const known = knownAddressesOf(claimant.service);
  return (
    !port_id &&
    claimant.restoredFrom !== undefined &&
    readShortMark(description)?.clusterID === claimant.restoredFrom &&
    !hasOurShortMark(description, claimant) &&
    serviceKeyIn(description) === claimant.service.key &&
    (known.length === 0 || known.includes(floating_ip_address))
  );
}

export const isReserved = ({ floating_ip_address }: WireFloatingIP, { service }: Claimant) =>
  floating_ip_address === service.loadBalancerIP;

/** It was allocated for some Service, in this cluster or in the one that it was restored from. */
export function isOfCluster(
  { description }: WireFloatingIP,
  { predecessors }: Candidate,
  { clusterID }: Claimant,
): boolean {
  const markedBy = readShortMark(description)?.clusterID ?? clusterID;
  const isKnown = markedBy === clusterID || predecessors.some((earlier) => earlier.clusterID === markedBy);
  return isKnown && description?.includes(GO_FLOATING_IP_TEXT) === true;
}
