import type { Notice } from "@mooring/core";
import {
  canonicalIP,
  cidrContains,
  count,
  ignoredSetting,
  invalidService,
  isOwned,
  needsNewBalancer,
  unsupportedService,
} from "@mooring/core/driver";
import { INTERNAL } from "../annotations.ts";
import { type DesiredBalancer, needsFloatingIP } from "../desired/balancer.ts";
import { AMPHORA_NAMES, whyLacking } from "../desired/features.ts";
import type { Subnets } from "../observe/cloud.ts";
import { addressesOf, type Candidate } from "../ownership/candidate.ts";
import type { EnsureInput, NetworkInput } from "./step.ts";

/** A warning for each setting of the Service that its live balancer cannot follow. */
export function settingWarnings({ desired, observed, subnets }: EnsureInput & NetworkInput): Notice[] {
  if (!observed.isOwner) return addressOfOwner(observed, desired);
  return [
    ...immutableDifferences(observed, desired),
    ...overruledNetwork(observed, desired),
    ...floatingDifferences(observed, subnets, desired),
  ];
}

function addressOfOwner(candidate: Candidate, { service }: DesiredBalancer): Notice[] {
  if (!service.loadBalancerIP || addressesOf(candidate).includes(service.loadBalancerIP)) return [];
  const problem = "sets loadBalancerIP, but shares a balancer, whose first Service decides on the address";
  return [ignoredSetting(service, problem, "Remove it, or set it on that Service.")];
}

function immutableDifferences({ balancer }: Candidate, desired: DesiredBalancer): Notice[] {
  const { service, vip, config } = desired;
  const ownAddress = needsFloatingIP(desired) ? undefined : service.loadBalancerIP;
  const isSecondSubnet = balancer.additional_vips?.some(({ subnet_id }) => subnet_id === vip.subnetID);
  const provider = (name: string | null | undefined) => name?.replace(AMPHORA_NAMES, "amphora");
  const settings: [name: string, observed: string | null | undefined, asked: string | undefined][] = [
    ["port", balancer.vip_port_id, vip.portID],
    ["subnet", balancer.vip_subnet_id, vip.portID || isSecondSubnet ? undefined : vip.subnetID],
    ["network", balancer.vip_network_id, vip.portID || vip.subnetID ? undefined : vip.networkID],
    ["address", canonicalIP(balancer.vip_address ?? ""), ownAddress],
    ["flavor", balancer.flavor_id, desired.flavorID],
    ["availability zone", balancer.availability_zone, desired.availabilityZone],
    ["provider", provider(balancer.provider), provider(config.provider)],
  ];
  return settings.flatMap(([name, observed, asked]) =>
    asked && asked !== observed ? [needsNewBalancer(service, name, observed ?? "none", asked)] : [],
  );
}

function overruledNetwork({ balancer }: Candidate, { service, vip, config }: DesiredBalancer): Notice[] {
  const isChosenByService = vip.networkID !== undefined && vip.networkID !== config.networkID;
  if (!isChosenByService || !vip.subnetID || vip.portID || vip.networkID === balancer.vip_network_id)
    return [];
  const problem = `names the network ${vip.networkID}, but the subnet ${vip.subnetID} comes first`;
  return [ignoredSetting(service, problem, "Name a subnet of that network with the subnet-id annotation.")];
}

/** Neutron does not say which subnet an address is from, so that is checked only if the project sees it. */
function floatingDifferences(candidate: Candidate, subnets: Subnets, desired: DesiredBalancer): Notice[] {
  const [attached] = candidate.floatingIPs;
  const { service, floating } = desired;
  if (!attached || !needsFloatingIP(desired) || service.loadBalancerIP) return [];
  const { floating_network_id: networkID, floating_ip_address: address } = attached;
  if (floating.networkID && floating.networkID !== networkID)
    return [needsNewBalancer(service, "floating network", networkID, floating.networkID)];
  const subnet = [...subnets.values()].find(
    (item) => item.network_id === networkID && cidrContains(item.cidr, address),
  );
  if (!subnet) return [];
  const fits = floating.subnetID
    ? floating.subnetID === subnet.id
    : floating.subnetFilters.every((matches) => matches(subnet));
  const asked = floating.subnetID ?? "one that matches floating-subnet and floating-subnet-tags";
  return fits ? [] : [needsNewBalancer(service, "floating subnet", subnet.id, asked)];
}

/** Throws unless the Service may use a balancer that was made for another. */
export function checkSharing({ desired, observed }: EnsureInput): void {
  const { balancer, ownership, ownTags, otherUsers, floatingIPs } = observed;
  const { service, config, internal, features } = desired;
  const ownHint = "Remove the load-balancer-id annotation to get a balancer of its own.";
  const refuse = (problem: string, hint = ownHint) =>
    invalidService(service, `shares the balancer ${balancer.id}, but ${problem}`, hint);
  if (!features.tags)
    throw unsupportedService(service, `shares a balancer, which ${whyLacking("tags", features)}`, ownHint);
  const hasJoined = isOwned(ownership) || ownTags.length > 0;
  const cause = config.internal ? "internal-lb from cloud.conf" : INTERNAL;
  const joinedHint = `To keep its address, remove ${cause}. For an internal balancer, create a second Service without load-balancer-id.`;
  if (internal)
    throw refuse(
      "is internal, and only a balancer's first Service can keep it so",
      hasJoined ? joinedHint : ownHint,
    );
  if (hasJoined) return;
  if (needsFloatingIP(desired) && floatingIPs.length === 0)
    throw refuse("that has no floating IP, and only its first Service can give it one");
  if (otherUsers >= config.maxSharedLB)
    throw refuse(
      `that already serves ${count(otherUsers, "Service")}`,
      `Raise max-shared-lb in cloud.conf. Or: ${ownHint}`,
    );
}
