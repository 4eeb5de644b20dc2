import type { Claimant } from "@mooring/core/driver";
import { neutronWrites, type WireFloatingIP } from "../../api/neutron.ts";
import { type Claim, knownAddressesOf } from "../claim.ts";
import type { Goal } from "../goal.ts";
import {
  descriptions,
  GO_FLOATING_IP_TEXT,
  hasOurShortMark,
  readShortMark,
  serviceKeyIn,
  shortMark,
  withMark,
} from "../marks.ts";
import { change, neutronStep, type OpenStackStep } from "./step.ts";

const writes = neutronWrites.floatingIP;
const about = (
  action: "create" | "update" | "delete",
  { floating_ip_address }: WireFloatingIP,
  summary: string,
) => change(action, "floating-ip", floating_ip_address, summary);

/** The Go controller allocated it for this Service. One that the Service names was reserved by the user. */
export function isInherited(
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

export function isOfPredecessor({ description }: WireFloatingIP, { predecessors }: Claim): boolean {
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

export function release(floatingIP: WireFloatingIP, reason: string): OpenStackStep {
  return neutronStep(writes.delete(floatingIP.id), about("delete", floatingIP, reason));
}

export function detach(floatingIP: WireFloatingIP, reason: string): OpenStackStep {
  return neutronStep(
    writes.update(floatingIP.id, { port_id: null }, floatingIP.revision_number),
    about("update", floatingIP, `detach: ${reason}`),
  );
}

/** Only what we or the Go controller allocated is ever released. */
export function takeOff(
  floatingIP: WireFloatingIP,
  reason: string,
  { claimant, spec }: Goal,
  host?: Claim,
): OpenStackStep {
  const isOurs =
    (host && isOfPredecessor(floatingIP, host)) ||
    hasOurShortMark(floatingIP.description, claimant) ||
    isInherited(floatingIP, claimant, spec.service.loadBalancerIP);
  return isOurs && !spec.annotations["keep-floatingip"]
    ? release(floatingIP, reason)
    : detach(floatingIP, reason);
}

export function mark(floatingIP: WireFloatingIP, claimant: Claimant): OpenStackStep {
  const description = withMark(floatingIP.description ?? "", shortMark(claimant));
  return neutronStep(
    writes.update(floatingIP.id, { description }),
    about("update", floatingIP, "adopt it: add our mark"),
  );
}

/** For an address that stays on a shared balancer, whose last Service would otherwise release it. */
export function handOver(floatingIP: WireFloatingIP, claimant: Claimant): OpenStackStep {
  const description = descriptions.keptFloatingIP(claimant);
  return neutronStep(
    writes.update(floatingIP.id, { description }),
    about("update", floatingIP, "note that it is to be kept"),
  );
}

/** `former` is the address that clients know, whether or not it is still attached. */
export function attach(floatingIP: WireFloatingIP, binding: object, former?: WireFloatingIP): OpenStackStep {
  return {
    kind: "attach",
    write: writes.update(floatingIP.id, binding, floatingIP.revision_number),
    detach: former?.port_id ? writes.update(former.id, { port_id: null }, former.revision_number) : undefined,
    undo: former && writes.update(former.id, binding),
    change: about("update", floatingIP, "attach to the balancer"),
  };
}
