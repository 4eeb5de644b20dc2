import type { Notice } from "@mooring/core";
import { canonicalIP, cidrContains, ignoredSetting, needsNewBalancer } from "@mooring/core/driver";
import type { WireSubnet } from "../../api/neutron.ts";
import { AMPHORA_NAMES } from "../features.ts";
import type { Candidate } from "../find.ts";
import type { Goal } from "../goal.ts";
import { addressesOf } from "../status.ts";
import { wantsFloatingIP } from "./floating-ip.ts";

/** A warning for each wish of the Service that its live balancer cannot grant. */
export function unmetWishes(
  candidate: Candidate,
  subnets: ReadonlyMap<string, WireSubnet>,
  goal: Goal,
): Notice[] {
  if (!candidate.isOwner) return addressOfOwner(candidate, goal);
  return [
    ...immutableDifferences(candidate, goal),
    ...overruledNetwork(candidate, goal),
    ...floatingDifferences(candidate, subnets, goal),
  ];
}

function addressOfOwner(candidate: Candidate, { spec: { service } }: Goal): Notice[] {
  if (!service.loadBalancerIP || addressesOf(candidate).includes(service.loadBalancerIP)) return [];
  const problem = "sets loadBalancerIP, but shares a balancer, whose first Service decides on the address";
  return [ignoredSetting(service, problem, "Remove it, or set it on that Service.")];
}

function immutableDifferences({ balancer }: Candidate, goal: Goal): Notice[] {
  const { service, vip, config } = goal.spec;
  const provider = (name: string | null | undefined) => name?.replace(AMPHORA_NAMES, "amphora");
  const settings: [name: string, actual: string | null | undefined, wanted: string | undefined][] = [
    ["port", balancer.vip_port_id, vip.portID],
    ["subnet", balancer.vip_subnet_id, vip.portID ? undefined : vip.subnetID],
    ["network", balancer.vip_network_id, vip.portID || vip.subnetID ? undefined : vip.networkID],
    [
      "address",
      canonicalIP(balancer.vip_address ?? ""),
      wantsFloatingIP(goal) ? undefined : service.loadBalancerIP,
    ],
    ["flavor", balancer.flavor_id, goal.shape.flavorID],
    ["availability zone", balancer.availability_zone, goal.shape.availabilityZone],
    ["provider", provider(balancer.provider), provider(config.provider)],
  ];
  return settings.flatMap(([name, actual, wanted]) =>
    wanted && wanted !== actual ? [needsNewBalancer(service, name, actual ?? "none", wanted)] : [],
  );
}

function overruledNetwork({ balancer }: Candidate, { spec: { service, vip, config } }: Goal): Notice[] {
  const isChosenByService = vip.networkID !== undefined && vip.networkID !== config.networkID;
  if (!isChosenByService || !vip.subnetID || vip.portID || vip.networkID === balancer.vip_network_id)
    return [];
  const problem = `names the network ${vip.networkID}, but the subnet ${vip.subnetID} comes first`;
  return [ignoredSetting(service, problem, "Name a subnet of that network with the subnet-id annotation.")];
}

/** Neutron does not say which subnet an address is from, so that is checked only if the project sees it. */
function floatingDifferences(
  { floatingIPs: [attached] }: Candidate,
  subnets: ReadonlyMap<string, WireSubnet>,
  goal: Goal,
): Notice[] {
  const { service, floating } = goal.spec;
  if (!attached || !wantsFloatingIP(goal) || service.loadBalancerIP) return [];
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
  const wanted = floating.subnetID ?? "one that matches floating-subnet and floating-subnet-tags";
  return fits ? [] : [needsNewBalancer(service, "floating subnet", subnet.id, wanted)];
}
