import type { Change } from "@mooring/core";
import { type Claimant, invalidService } from "@mooring/core/driver";
import { neutronWrites, type WireFloatingIP } from "../../api/neutron.ts";
import { hasDesiredAddress, needsFloatingIP } from "../desired/balancer.ts";
import { descriptions, hasOurShortMark, readMarks, readShortMark, shortMark, withMark } from "../marks.ts";
import type { ObservedFloatingIPs } from "../observe/floating-ips.ts";
import type { Candidate } from "../ownership/candidate.ts";
import { isAllocatedByGo, isLeftByRestore, isOfPredecessor } from "../ownership/floating-ips.ts";
import {
  change,
  type EnsureInput,
  inTurn,
  NOTHING,
  neutronStep,
  type OpenStackPlan,
  type OpenStackStep,
  type PlanInput,
} from "./step.ts";

const REPLACED = "loadBalancerIP names another";
const INTERNAL_SERVICE = "the Service is internal";

/** `candidate` is `undefined` while the balancer is only planned. The steps then serve as a forecast. */
export function planFloatingIP(
  input: PlanInput,
  candidate: Candidate | undefined,
  observed: ObservedFloatingIPs | undefined,
): OpenStackPlan {
  const { request, desired } = input;
  const { service, annotations, vip } = desired;
  if (!observed || !needsFloatingIP(desired)) return NOTHING;
  // A port that the user supplies can come with its address.
  const onPort = observed.existing.filter(({ port_id }) => port_id && port_id === vip.portID);
  if (!candidate && hasDesiredAddress(onPort, desired)) return NOTHING;

  const spares = sparesOf(observed, request);
  const chosen = chooseExisting(observed, spares, { ...request, service });
  const surplus = annotations["keep-floatingip"] ? [] : spares.filter((item) => item !== chosen);
  const releases = surplus.map((item) => releaseStep(item, "is a second one for the same Service"));
  if (candidate && hasDesiredAddress(candidate.floatingIPs, desired)) {
    // Addresses from two networks can be attached together. One that was added by hand stays.
    const former = candidate.floatingIPs.filter(
      ({ floating_ip_address: address, description }) =>
        address !== service.loadBalancerIP &&
        (hasOurShortMark(description, request) || service.publishedIPs.includes(address)),
    );
    const steps = [...former.map((item) => takeOffStep(input, item, REPLACED)), ...releases];
    return { steps, later: former.length > 0 ? [] : undefined };
  }
  if (chosen?.port_id) {
    throw invalidService(
      service,
      `asks for the floating IP ${chosen.floating_ip_address}, which is attached to the port ${chosen.port_id}`,
      "Detach it there, or name another in loadBalancerIP.",
    );
  }

  const attached = candidate?.floatingIPs[0];
  const binding = {
    port_id: candidate?.balancer.vip_port_id,
    fixed_ip_address: candidate?.balancer.vip_address,
  };
  // Old addresses go only once the new one is known to be there.
  if (!chosen) return planAllocation(input, observed, attached || surplus.length > 0 ? {} : binding);
  if (isLeftByRestore(chosen, request)) return { steps: [markStep(chosen, request)], later: [] };
  // Without `loadBalancerIP`, nothing looks for spares once the balancer has an address, so attaching comes last.
  if (!service.loadBalancerIP) return { steps: [...releases, attachStep(chosen, binding)], later: [] };
  const isPublished = (item: WireFloatingIP) =>
    item !== chosen && !item.port_id && service.publishedIPs.includes(item.floating_ip_address);
  const former = attached ?? observed.existing.find(isPublished) ?? spares.find((item) => item !== chosen);
  const leaving = attached ? [attached] : [];
  // The mark finds the old address once it is detached. Writing it changes the revision, so a survey comes between.
  return inTurn(
    planFloatingIPMarks(input, leaving),
    { steps: [attachStep(chosen, binding, former)] },
    { steps: [...leaving.map((item) => takeOffStep(input, item, REPLACED)), ...releases] },
  );
}

const sparesOf = ({ existing }: ObservedFloatingIPs, claimant: Claimant) =>
  existing.filter(({ description, port_id }) => !port_id && hasOurShortMark(description, claimant));

/** The one that the Service names, or else one that came off an earlier balancer, the published one first. */
function chooseExisting(
  { existing }: ObservedFloatingIPs,
  spares: readonly WireFloatingIP[],
  claimant: Claimant,
): WireFloatingIP | undefined {
  const { loadBalancerIP, publishedIPs } = claimant.service;
  if (loadBalancerIP) return existing.find((item) => item.floating_ip_address === loadBalancerIP);
  const isPublished = (item: WireFloatingIP) => publishedIPs.includes(item.floating_ip_address);
  const isLeftByGo = (item: WireFloatingIP) =>
    !item.port_id && isPublished(item) && isAllocatedByGo(item, claimant, undefined);
  return (
    spares.find(isPublished) ??
    existing.find((item) => isLeftByGo(item) || isLeftByRestore(item, claimant)) ??
    spares[0]
  );
}

function planAllocation(
  { request, desired: { service } }: PlanInput,
  { source }: ObservedFloatingIPs,
  binding: object,
): OpenStackPlan {
  if (!source) {
    const message = `Service ${service.key} gets no floating IP, because the cloud shows no external network.`;
    const hint = "Set floating-network-id, or make the Service internal.";
    return { steps: [], warnings: [{ code: "no-floating-network", message, hint }] };
  }
  const fields = {
    floating_network_id: source.networkID,
    floating_ip_address: service.loadBalancerIP,
    description: descriptions.floatingIP(request),
    ...binding,
  };
  const name = service.loadBalancerIP ?? `for ${service.key}`;
  const step: OpenStackStep = {
    kind: "neutron",
    writes: source.subnetIDs.map((subnet_id) => writes.create({ ...fields, subnet_id })),
    change: change("create", "floating-ip", name, `from network ${source.networkID}`),
  };
  return { steps: [step], later: [] };
}

/** Comes before everything else, since the Service has asked not to be reachable. */
export function planWithdrawal(input: EnsureInput): OpenStackPlan {
  const { desired, observed } = input;
  if (!desired.internal || observed.floatingIPs.length === 0) return NOTHING;
  return {
    steps: observed.floatingIPs.map((item) => takeOffStep(input, item, INTERNAL_SERVICE, observed)),
    later: [],
  };
}

/** An internal Service has no use for an address that came off with an earlier balancer. */
export function planSpareRelease(
  { request, desired }: PlanInput,
  observed: ObservedFloatingIPs | undefined,
): OpenStackPlan {
  if (!observed || !desired.internal || desired.annotations["keep-floatingip"]) return NOTHING;
  return { steps: sparesOf(observed, request).map((spare) => releaseStep(spare, INTERNAL_SERVICE)) };
}

/** Marks what the Go controller allocated, so that it is still found once its balancer is gone. */
export function planFloatingIPMarks(
  { request, desired }: PlanInput,
  floatingIPs: readonly WireFloatingIP[],
): OpenStackPlan {
  const ofGo = floatingIPs.filter((item) => isAllocatedByGo(item, request, desired.service.loadBalancerIP));
  return { steps: ofGo.map((item) => markStep(item, request)) };
}

/** Moves the mark of a floating IP along with its balancer's, so that it is still released in the end. */
export function planFloatingIPSuccession(candidate: Candidate, claimant: Claimant): OpenStackPlan {
  const users = readMarks(candidate.balancer).map(({ uid }) => uid);
  const steps = candidate.floatingIPs.flatMap((floatingIP) => {
    if (isOfPredecessor(floatingIP, candidate)) return markStep(floatingIP, claimant);
    // The first Service of a shared balancer may have left before the backup was taken.
    const left = readShortMark(floatingIP.description);
    const isOrphaned =
      left &&
      left.clusterID !== claimant.clusterID &&
      !users.includes(left.uid) &&
      candidate.predecessors.some(({ clusterID }) => clusterID === left.clusterID);
    return isOrphaned
      ? markStep(floatingIP, { ...claimant, service: { ...claimant.service, uid: left.uid } })
      : [];
  });
  return { steps };
}

// Steps

const writes = neutronWrites.floatingIP;

const about = (action: Change["action"], { floating_ip_address }: WireFloatingIP, summary: string) =>
  change(action, "floating-ip", floating_ip_address, summary);

/** Only what we or the Go controller allocated is ever released. */
export function takeOffStep(
  { request, desired }: PlanInput,
  floatingIP: WireFloatingIP,
  reason: string,
  host?: Candidate,
): OpenStackStep {
  const isOurs =
    (host && isOfPredecessor(floatingIP, host)) ||
    hasOurShortMark(floatingIP.description, request) ||
    isAllocatedByGo(floatingIP, request, desired.service.loadBalancerIP);
  return (isOurs && !desired.annotations["keep-floatingip"] ? releaseStep : detachStep)(floatingIP, reason);
}

export function releaseStep(floatingIP: WireFloatingIP, reason: string): OpenStackStep {
  return neutronStep(writes.delete(floatingIP.id), about("delete", floatingIP, reason));
}

export function detachStep(floatingIP: WireFloatingIP, reason: string): OpenStackStep {
  return neutronStep(
    writes.update(floatingIP.id, { port_id: null }, floatingIP.revision_number),
    about("update", floatingIP, `detach: ${reason}`),
  );
}

export function markStep(floatingIP: WireFloatingIP, claimant: Claimant): OpenStackStep {
  const description = withMark(floatingIP.description ?? "", shortMark(claimant));
  return neutronStep(
    writes.update(floatingIP.id, { description }),
    about("update", floatingIP, "adopt it: add our mark"),
  );
}

/** For an address that stays on a shared balancer, whose last Service would otherwise release it. */
export function keepStep(floatingIP: WireFloatingIP, claimant: Claimant): OpenStackStep {
  const description = descriptions.keptFloatingIP(claimant);
  return neutronStep(
    writes.update(floatingIP.id, { description }),
    about("update", floatingIP, "note that it is to be kept"),
  );
}

/** `former` is the address that clients know, whether or not it is still attached. */
function attachStep(floatingIP: WireFloatingIP, binding: object, former?: WireFloatingIP): OpenStackStep {
  return {
    kind: "attach",
    write: writes.update(floatingIP.id, binding, floatingIP.revision_number),
    detach: former?.port_id ? writes.update(former.id, { port_id: null }, former.revision_number) : undefined,
    undo: former && writes.update(former.id, binding),
    change: about("update", floatingIP, "attach to the balancer"),
  };
}
