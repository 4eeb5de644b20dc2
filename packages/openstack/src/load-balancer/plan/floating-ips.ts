import type { Change } from "@mooring/core";
import { type Claimant, invalidService } from "@mooring/core/driver";
import { neutronWrites, type WireFloatingIP } from "../../api/neutron.ts";
import { keyOf, readLeniently } from "../annotations.ts";
import { hasDesiredAddress, needsFloatingIP } from "../desired/balancer.ts";
import { descriptions, hasOurShortMark, readMarks, readShortMark, shortMark, withMark } from "../marks.ts";
import type { ObservedFloatingIPs } from "../observe/floating-ips.ts";
import {
  type Candidate,
  goesWithService,
  isAllocatedByGo,
  isLeftByRestore,
  isOfCluster,
  isOfPredecessor,
  isReserved,
} from "../ownership/candidate.ts";
import {
  ADOPT,
  change,
  combine,
  type EnsureInput,
  type FloatingIPInput,
  GONE,
  inTurn,
  NOTHING,
  neutronStep,
  type OpenStackPlan,
  type OpenStackStep,
  type PlanInput,
  TWIN,
} from "./step.ts";

const REPLACED = "loadBalancerIP names another";
const INTERNAL_SERVICE = "the Service is internal";

/** `candidate` is `undefined` while the balancer is only planned. The steps then serve as a forecast. */
export function planFloatingIP(input: FloatingIPInput, candidate?: Candidate): OpenStackPlan {
  const { request, desired, floatingIPs: observed } = input;
  const { service, annotations, vip } = desired;
  if (!observed || !needsFloatingIP(desired)) return NOTHING;
  // A port that the user supplies can come with its address.
  const onPort = observed.existing.filter(({ port_id }) => port_id && port_id === vip.portID);
  if (!candidate && hasDesiredAddress(onPort, desired)) return NOTHING;

  const spares = sparesOf(observed, request);
  const chosen = chooseExisting(observed, spares, { ...request, service });
  const surplus = annotations["keep-floatingip"] ? [] : spares.filter((item) => item !== chosen);
  const releases = surplus.map((item) => releaseStep(item, TWIN));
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
  if (!chosen) return planAllocation(input, attached || surplus.length > 0 ? {} : binding);
  if (isLeftByRestore(chosen, request)) return { steps: [markStep(chosen, request)], later: [] };
  // Without `loadBalancerIP`, nothing looks for spares once the balancer has an address, so attaching comes last.
  if (!service.loadBalancerIP) return { steps: [...releases, attachStep(chosen, binding)], later: [] };
  const isPublished = (item: WireFloatingIP) =>
    item !== chosen && !item.port_id && service.publishedIPs.includes(item.floating_ip_address);
  const former = attached ?? observed.existing.find(isPublished) ?? spares.find((item) => item !== chosen);
  const leaving = attached ? [attached] : [];
  // The mark finds the old address once it is detached. Writing it changes the revision, so a survey comes between.
  return inTurn(planFloatingIPMarks(input, leaving), attachStep(chosen, binding, former), {
    steps: [...leaving.map((item) => takeOffStep(input, item, REPLACED)), ...releases],
  });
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

function planAllocation({ request, desired, floatingIPs }: FloatingIPInput, binding: object): OpenStackPlan {
  const [service, sources = []] = [desired.service, floatingIPs?.sources];
  if (sources.length === 0) {
    const message = `Service ${service.key} gets no floating IP, because the cloud shows no external network.`;
    const hint = "Set floating-network-id, or make the Service internal.";
    return { steps: [], warnings: [{ code: "no-floating-network", message, hint }] };
  }
  const fields = {
    floating_ip_address: service.loadBalancerIP,
    description: descriptions.floatingIP(request),
    ...binding,
  };
  const name = service.loadBalancerIP ?? `for ${service.key}`;
  const networks = [...new Set(sources.map(({ networkID }) => networkID))];
  const step: OpenStackStep = {
    kind: "neutron",
    writes: sources.map(({ networkID, subnetID }) =>
      writes.create({ ...fields, floating_network_id: networkID, subnet_id: subnetID }),
    ),
    change: change("create", "floating-ip", name, `from network ${networks.join(" or ")}`),
  };
  return { steps: [step], later: [] };
}

/** Comes before everything else, since the Service has asked not to be reachable. */
export function planWithdrawal(input: EnsureInput): OpenStackPlan {
  const { desired, observed } = input;
  if (!desired.internal || observed.floatingIPs.length === 0) return NOTHING;
  const steps = observed.floatingIPs.map((item) => takeOffStep(input, item, INTERNAL_SERVICE, observed));
  return { steps, later: [] };
}

/** An internal Service has no use for an address that came off with an earlier balancer. */
export function planSpareRelease({
  request,
  desired,
  floatingIPs: observed,
}: FloatingIPInput): OpenStackPlan {
  if (!observed || !desired.internal || desired.annotations["keep-floatingip"]) return NOTHING;
  return { steps: sparesOf(observed, request).map((spare) => releaseStep(spare, INTERNAL_SERVICE)) };
}

/** Marks what the Go controller allocated, so that it is still found once its balancer is gone. */
export function planFloatingIPMarks({ request, desired }: PlanInput, floatingIPs: readonly WireFloatingIP[]) {
  const ofGo = floatingIPs.filter((item) => isAllocatedByGo(item, request, desired.service.loadBalancerIP));
  return { steps: ofGo.map((item) => markStep(item, request)) };
}

/** Moves the mark of a floating IP along with its balancer's, so that it is still released in the end. */
export function planFloatingIPSuccession(candidate: Candidate): OpenStackPlan {
  const { claimant } = candidate;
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

// When the Service is deleted

export interface ReleaseInput {
  readonly claimant: Claimant;
  /** The balancers that the Service is on. */
  readonly owned: readonly Candidate[];
  /** All of the project's. */
  readonly floatingIPs: readonly WireFloatingIP[];
  /** The Service's `port-id`, if that port has outlived its balancer. */
  readonly vacantPortID: string | undefined;
}

/** Releases what was allocated for the Service, wherever it is, unless something else now uses it. */
export function planReleases({ claimant, owned, floatingIPs, vacantPortID }: ReleaseInput): OpenStackPlan {
  const { annotations, publishedIPs, loadBalancerIP } = claimant.service;
  // A value that cannot be read may have meant "keep", and a released address never comes back.
  const keep =
    readLeniently(claimant.service)["keep-floatingip"] ??
    Boolean(annotations[keyOf("keep-floatingip")]?.trim());
  const isOurs = (item: WireFloatingIP) =>
    hasOurShortMark(item.description, claimant) ||
    (publishedIPs.includes(item.floating_ip_address) && isAllocatedByGo(item, claimant, loadBalancerIP));
  const plans = floatingIPs.map((item) => {
    if (!item.port_id || item.port_id === vacantPortID)
      return !keep && isOurs(item) && releaseStep(item, GONE);
    const host = owned.find(({ balancer }) => balancer.vip_port_id === item.port_id);
    return host && (goesWithService(host) ? planOnRemoved : planOnShared)(item, host, keep);
  });
  return combine(...plans);
}

function planOnRemoved(floatingIP: WireFloatingIP, host: Candidate, keep: boolean): OpenStackPlan {
  const { claimant } = host;
  const isMarked = hasOurShortMark(floatingIP.description, claimant);
  const isOurs =
    isMarked ||
    isOfPredecessor(floatingIP, host) ||
    isAllocatedByGo(floatingIP, claimant, claimant.service.loadBalancerIP) ||
    // The last Service on a shared balancer also clears up after the first.
    (!host.isOwner && !isReserved(floatingIP, claimant) && isOfCluster(floatingIP, host));
  const releases = isOurs && !keep;
  if (host.ownership !== "inherited")
    return combine(releases ? releaseStep(floatingIP, GONE) : detachStep(floatingIP, "it stays allocated"));
  // The address is the proof that an unmarked balancer is ours, so it stays on until the balancer is gone.
  if (!releases) return NOTHING;
  return combine(!isMarked && markStep(floatingIP, claimant), {
    later: [releaseStep(floatingIP, GONE).change],
  });
}

function planOnShared(floatingIP: WireFloatingIP, host: Candidate, keep: boolean): OpenStackPlan {
  const { claimant } = host;
  const isMarked = hasOurShortMark(floatingIP.description, claimant) || isOfPredecessor(floatingIP, host);
  const mustStay = keep || (isReserved(floatingIP, claimant) && !isMarked);
  // The last Service of the balancer would otherwise release it.
  if (host.isOwner && mustStay && isOfCluster(floatingIP, host))
    return combine(
      describeStep(floatingIP, descriptions.keptFloatingIP(claimant), "note that it is to be kept"),
    );
  // The last Service knows it only by this cluster's mark.
  return planFloatingIPSuccession(host);
}

// Steps

const writes = neutronWrites.floatingIP;

const about = (
  action: Change["action"],
  { floating_ip_address }: WireFloatingIP,
  summary: string,
  impact: Change["impact"],
) => change(action, "floating-ip", floating_ip_address, summary, impact);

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

const releaseStep = (floatingIP: WireFloatingIP, reason: string) =>
  neutronStep(writes.delete(floatingIP.id), about("delete", floatingIP, reason, "releases-address"));

const detachWrite = ({ id, revision_number }: WireFloatingIP) =>
  writes.update(id, { port_id: null }, revision_number);

const detachStep = (floatingIP: WireFloatingIP, reason: string) =>
  neutronStep(detachWrite(floatingIP), about("update", floatingIP, `detach: ${reason}`, "interrupts"));

const describeStep = (floatingIP: WireFloatingIP, description: string, summary: string) =>
  neutronStep(writes.update(floatingIP.id, { description }), about("update", floatingIP, summary, "mark"));

const markStep = (floatingIP: WireFloatingIP, claimant: Claimant) =>
  describeStep(floatingIP, withMark(floatingIP.description ?? "", shortMark(claimant)), ADOPT);

/** `former` is the address that clients know, whether or not it is still attached. */
function attachStep(floatingIP: WireFloatingIP, binding: object, former?: WireFloatingIP): OpenStackStep {
  return {
    kind: "attach",
    write: writes.update(floatingIP.id, binding, floatingIP.revision_number),
    detach: former?.port_id ? detachWrite(former) : undefined,
    undo: former && writes.update(former.id, binding),
    change: about("update", floatingIP, "attach to the balancer", former?.port_id ? "interrupts" : undefined),
  };
}
