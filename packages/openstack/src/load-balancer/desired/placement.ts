import { type IPFamily, invalidService, parseCIDR } from "@mooring/core/driver";
import type { WireSubnet } from "../../api/neutron.ts";
import type { DesiredBalancer, Families } from "./balancer.ts";

/** Where a new balancer's addresses go. */
export interface Placement {
  readonly fields: object;
  readonly families: Families;
}

const familyOfSubnet = ({ cidr }: WireSubnet) => parseCIDR(cidr)?.family;

const firstMemberSubnetID = ({ members }: DesiredBalancer) =>
  members.find(({ subnetID }) => subnetID)?.subnetID;

/** The subnets that `choosePlacement` needs. An IPv6 one is searched for, so no ID tells whether a cached list lacks it. */
export function subnetsToPlace(draft: DesiredBalancer): string[] | "fresh" {
  const subnetID = draft.vip.subnetID ?? firstMemberSubnetID(draft);
  if (draft.service.families.includes("IPv6")) return "fresh";
  return subnetID ? [subnetID] : [];
}

/** `draft` assumes that the balancer gets every family of its Service. */
export function choosePlacement(draft: DesiredBalancer, subnets: ReadonlyMap<string, WireSubnet>): Placement {
  const { vip, service, features } = draft;
  const [family, secondFamily] = service.families;
  if (vip.portID) return { fields: { vip_port_id: vip.portID }, families: [family] };
  const onNetwork = (networkID: string | undefined, ofFamily: IPFamily | undefined) =>
    [...subnets.values()].find(
      (subnet) => subnet.network_id === networkID && familyOfSubnet(subnet) === ofFamily,
    );
  // Given only a network, Octavia takes an IPv4 subnet.
  const subnetID =
    vip.subnetID ??
    (vip.networkID
      ? family === "IPv6"
        ? onNetwork(vip.networkID, family)?.id
        : undefined
      : firstMemberSubnetID(draft));
  if (!subnetID && !vip.networkID) {
    throw invalidService(
      service,
      "names no subnet, and has no backend to take one from",
      "Set subnet-id in cloud.conf, or as an annotation.",
    );
  }
  const subnet = subnets.get(subnetID ?? "");
  const mainFamily = (subnet && familyOfSubnet(subnet)) ?? family;
  if (!service.families.includes(mainFamily)) {
    throw invalidService(
      service,
      `is ${family}, but its subnet ${subnetID} is ${mainFamily}`,
      `Name an ${family} subnet with the subnet-id annotation.`,
    );
  }
  const otherFamily = secondFamily && service.families.find((other) => other !== mainFamily);
  const second =
    features.additionalVIPs && otherFamily
      ? onNetwork(subnet?.network_id ?? vip.networkID, otherFamily)
      : undefined;
  const networkID = subnet && subnet.network_id !== vip.networkID ? undefined : vip.networkID;
  return {
    fields: {
      vip_subnet_id: subnetID,
      vip_network_id: networkID,
      ...(second && { additional_vips: [{ subnet_id: second.id }] }),
    },
    families: second && otherFamily ? [mainFamily, otherFamily] : [mainFamily],
  };
}
