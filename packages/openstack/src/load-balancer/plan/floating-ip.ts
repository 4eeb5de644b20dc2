import { type Claimant, invalidService } from "@mooring/core/driver";
import { neutronWrites, type WireFloatingIP } from "../../api/neutron.ts";
import type { Candidate } from "../find.ts";
import type { Goal } from "../goal.ts";
import { descriptions, hasOurShortMark, readMarks, readShortMark } from "../marks.ts";
import {
  attach,
  isInherited,
  isLeftByRestore,
  isOfPredecessor,
  mark,
  release,
  takeOff,
} from "./floating-ip-steps.ts";
import { change, inTurn, NOTHING, type OpenStackStep, type Part } from "./step.ts";

/** Read only when the balancer does not have the floating IP it should, or may have left one behind. */
export interface FloatingOptions {
  /** All of the project's. */
  readonly existing: readonly WireFloatingIP[];
  /** Where a new one would come from. Unset if the cloud has no external network. */
  readonly source:
    | { readonly networkID: string; readonly subnetIDs: readonly (string | undefined)[] }
    | undefined;
}

export const wantsFloatingIP = ({ spec, family }: Goal) => !spec.internal && family === "IPv4";

export function hasRightFloatingIP({ floatingIPs }: Pick<Candidate, "floatingIPs">, { spec }: Goal): boolean {
  return floatingIPs.some(
    ({ floating_ip_address }) => (spec.service.loadBalancerIP ?? floating_ip_address) === floating_ip_address,
  );
}

/** Comes before everything else, since the Service has asked not to be reachable. */
export function planWithdrawal(candidate: Candidate, goal: Goal): Part {
  const { floatingIPs } = candidate;
  if (!goal.spec.internal || floatingIPs.length === 0) return NOTHING;
  return {
    steps: floatingIPs.map((floatingIP) => takeOff(floatingIP, "the Service is internal", goal, candidate)),
    later: [],
  };
}

/** An internal Service has no use for an address that came off with an earlier balancer. */
export function planSpareRelease(options: FloatingOptions | undefined, { claimant, spec }: Goal): Part {
  if (!options || !spec.internal || spec.annotations["keep-floatingip"]) return NOTHING;
  return { steps: sparesOf(options, claimant).map((spare) => release(spare, "the Service is internal")) };
}

const sparesOf = ({ existing }: FloatingOptions, claimant: Claimant) =>
  existing.filter(({ description, port_id }) => !port_id && hasOurShortMark(description, claimant));

/** Marks what the Go controller allocated, so that it is still found once its balancer is gone. */
export function planFloatingIPMarks(floatingIPs: readonly WireFloatingIP[], { claimant, spec }: Goal): Part {
  const inherited = floatingIPs.filter((item) => isInherited(item, claimant, spec.service.loadBalancerIP));
  return { steps: inherited.map((item) => mark(item, claimant)) };
}

/** Moves the mark of a floating IP along with its balancer's, so that it is still released in the end. */
export function planFloatingIPSuccession(candidate: Candidate, claimant: Claimant): Part {
  const users = readMarks(candidate.balancer).map(({ uid }) => uid);
  const steps = candidate.floatingIPs.flatMap((floatingIP) => {
    if (isOfPredecessor(floatingIP, candidate)) return mark(floatingIP, claimant);
    // The first Service of a shared balancer may have left before the backup was taken.
    const left = readShortMark(floatingIP.description);
    const isOrphaned =
      left &&
      left.clusterID !== claimant.clusterID &&
      !users.includes(left.uid) &&
      candidate.predecessors.some(({ clusterID }) => clusterID === left.clusterID);
    return isOrphaned
      ? mark(floatingIP, { ...claimant, service: { ...claimant.service, uid: left.uid } })
      : [];
  });
  return { steps };
}

const REPLACED = "loadBalancerIP names another";

/** `candidate` is `undefined` while the balancer is only planned. The steps then serve as a forecast. */
export function planFloatingIP(
  candidate: Candidate | undefined,
  options: FloatingOptions | undefined,
  goal: Goal,
): Part {
  if (!options || !wantsFloatingIP(goal)) return NOTHING;
  const { claimant, spec } = goal;
  const { service } = spec;
  const [attached] = candidate?.floatingIPs ?? [];
  // A port that the user supplies can come with its address.
  const onPort = options.existing.filter(({ port_id }) => port_id && port_id === spec.vip.portID);
  if (!candidate && hasRightFloatingIP({ floatingIPs: onPort }, goal)) return NOTHING;
  const spares = sparesOf(options, claimant);
  const chosen = chooseExisting(options, spares, { ...claimant, service });
  const surplus = spec.annotations["keep-floatingip"] ? [] : spares.filter((item) => item !== chosen);
  const releases = surplus.map((item) => release(item, "is a second one for the same Service"));
  if (candidate && hasRightFloatingIP(candidate, goal)) {
    // Addresses from two networks can be attached together. One that was added by hand stays.
    const former = candidate.floatingIPs.filter(
      ({ floating_ip_address: address, description }) =>
        address !== service.loadBalancerIP &&
        (hasOurShortMark(description, claimant) || service.publishedIPs.includes(address)),
    );
    const steps = [...former.map((item) => takeOff(item, REPLACED, goal)), ...releases];
    return { steps, later: former.length > 0 ? [] : undefined };
  }
  if (chosen?.port_id) {
    throw invalidService(
      service,
      `asks for the floating IP ${chosen.floating_ip_address}, which is attached to the port ${chosen.port_id}`,
      "Detach it there, or name another in loadBalancerIP.",
    );
  }
  const binding = {
    port_id: candidate?.balancer.vip_port_id,
    fixed_ip_address: candidate?.balancer.vip_address,
  };
  // Old addresses go only once the new one is known to be there.
  if (!chosen) return allocate(options.source, attached || surplus.length > 0 ? {} : binding, goal);
  if (isLeftByRestore(chosen, claimant)) return { steps: [mark(chosen, claimant)], later: [] };
  // Without `loadBalancerIP`, nothing looks for spares once the balancer has an address, so attaching comes last.
  if (!service.loadBalancerIP) return { steps: [...releases, attach(chosen, binding)], later: [] };
  const isPublished = (item: WireFloatingIP) =>
    item !== chosen && !item.port_id && service.publishedIPs.includes(item.floating_ip_address);
  const former = attached ?? options.existing.find(isPublished) ?? spares.find((item) => item !== chosen);
  const leaving = attached ? [takeOff(attached, REPLACED, goal)] : [];
  // The mark finds the old address once it is detached. Writing it changes the revision, so it has a look of its own.
  return inTurn(
    planFloatingIPMarks(attached ? [attached] : [], goal),
    { steps: [attach(chosen, binding, former)] },
    { steps: [...leaving, ...releases] },
  );
}

/** The one that the Service names, or else one that came off an earlier balancer, the published one first. */
function chooseExisting(
  { existing }: FloatingOptions,
  spares: readonly WireFloatingIP[],
  claimant: Claimant,
): WireFloatingIP | undefined {
  const { loadBalancerIP, publishedIPs } = claimant.service;
  if (loadBalancerIP) return existing.find((item) => item.floating_ip_address === loadBalancerIP);
  const isPublished = (item: WireFloatingIP) => publishedIPs.includes(item.floating_ip_address);
  const isLeftByGo = (item: WireFloatingIP) =>
    !item.port_id && isPublished(item) && isInherited(item, claimant, undefined);
  return (
    spares.find(isPublished) ??
    existing.find((item) => isLeftByGo(item) || isLeftByRestore(item, claimant)) ??
    spares[0]
  );
}

function allocate(
  source: FloatingOptions["source"],
  binding: object,
  { claimant, spec: { service } }: Goal,
): Part {
  if (!source) {
    const message = `Service ${service.key} gets no floating IP, because the cloud shows no external network.`;
    return {
      steps: [],
      warnings: [
        {
          code: "no-floating-network",
          message,
          hint: "Set floating-network-id, or make the Service internal.",
        },
      ],
    };
  }
  const fields = {
    floating_network_id: source.networkID,
    floating_ip_address: service.loadBalancerIP,
    description: descriptions.floatingIP(claimant),
    ...binding,
  };
  const step: OpenStackStep = {
    kind: "neutron",
    writes: source.subnetIDs.map((subnet_id) => neutronWrites.floatingIP.create({ ...fields, subnet_id })),
    change: change(
      "create",
      "floating-ip",
      service.loadBalancerIP ?? `for ${service.key}`,
      `from network ${source.networkID}`,
    ),
  };
  return { steps: [step], later: [] };
}
