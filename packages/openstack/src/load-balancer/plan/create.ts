import {
  count,
  familyOf,
  type IPFamily,
  ignoredSetting,
  invalidService,
  parseCIDR,
} from "@mooring/core/driver";
import type { WireSubnet } from "../../api/neutron.ts";
import { octaviaWrites } from "../../api/octavia.ts";
import type { Features } from "../features.ts";
import { descriptions, goName, markTag, membersTag, withMark } from "../marks.ts";
import type { BalancerSpec } from "../spec.ts";
import { wantsFloatingIP } from "./floating-ip.ts";
import { listenerBody } from "./listeners.ts";
import { memberBody, portName } from "./members.ts";
import { monitorBody, poolBody } from "./pool.ts";
import { change, type Goal, type Part } from "./step.ts";
import type { WantedMember } from "./wanted-members.ts";

export const membersTagOf = ({ spec, shape }: Goal) =>
  membersTag(
    spec.service,
    spec.memberSubnetID,
    shape.ports.find(({ monitorPort }) => monitorPort)?.monitorPort,
  );

const familyOfSubnet = ({ cidr }: WireSubnet) => parseCIDR(cidr)?.family;

/** Where a new balancer's addresses go. */
export interface Placement {
  readonly fields: object;
  readonly families: readonly [IPFamily, ...IPFamily[]];
}

export function choosePlacement(
  { vip, service }: BalancerSpec,
  nodeSubnetID: string | undefined,
  subnets: ReadonlyMap<string, WireSubnet>,
  features: Features,
): Placement {
  const [family, secondFamily] = service.families;
  if (vip.portID) return { fields: { vip_port_id: vip.portID }, families: [family] };
  const onNetwork = (networkID: string | undefined, wanted: IPFamily | undefined) =>
    [...subnets.values()].find(
      (subnet) => subnet.network_id === networkID && familyOfSubnet(subnet) === wanted,
    );
  // Given only a network, Octavia takes an IPv4 subnet.
  const subnetID =
    vip.subnetID ??
    (vip.networkID ? (family === "IPv6" ? onNetwork(vip.networkID, family)?.id : undefined) : nodeSubnetID);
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

export function singleStackWarnings({ service }: BalancerSpec, families: readonly IPFamily[]) {
  const missing = service.families.find((family) => !families.includes(family));
  const hint =
    "A second address needs Octavia 2.26 and a subnet of that family on the balancer's network, and is given only at creation.";
  return missing
    ? [ignoredSetting(service, `has the family ${missing}, but its balancer has no such address`, hint)]
    : [];
}

function refuseAddressOfOtherFamily({ spec: { service }, family }: Goal): void {
  if (!service.loadBalancerIP || familyOf(service.loadBalancerIP) === family) return;
  throw invalidService(
    service,
    `has the loadBalancerIP ${service.loadBalancerIP}, but its balancer's address is ${family}`,
    `Name an ${family} address, or none.`,
  );
}

/** One request makes the balancer with its marks and, unless the provider cannot, all its parts. */
export function planCreation(placement: Placement, members: readonly WantedMember[], goal: Goal): Part {
  const { claimant, spec, shape, features } = goal;
  const name = goName(claimant);
  refuseAddressOfOtherFamily(goal);
  const listeners = shape.ports.map((port) => ({
    ...listenerBody(port, goal),
    default_pool: {
      ...poolBody(port, goal),
      members: members.map((member) => memberBody(member, port)),
      healthmonitor: monitorBody(port, goal),
    },
  }));
  const description = descriptions.balancer(claimant);
  const fields = {
    name,
    ...(features.tags
      ? { description, tags: [name, markTag(claimant), membersTagOf(goal)] }
      : { description: withMark(description, markTag(claimant)) }),
    provider: spec.config.provider,
    flavor_id: shape.flavorID,
    availability_zone: shape.availabilityZone,
    ...placement.fields,
    vip_address: wantsFloatingIP(goal) || spec.vip.portID ? undefined : spec.service.loadBalancerIP,
  };
  const summary = `ports ${shape.ports.map(portName).join(", ")}, ${count(members.length, "member")}`;
  const step = {
    kind: "octavia",
    balancerID: undefined,
    change: change("create", "load-balancer", name, summary),
  } as const;
  const bare = octaviaWrites.balancer.create(fields);
  if (spec.config.serialAPICalls) return { steps: [{ ...step, write: bare }], later: [] };
  // Each time Octavia refuses one of the parts, it leaves a port behind. Added one by one, they leave none.
  return {
    steps: [{ ...step, write: octaviaWrites.balancer.create({ ...fields, listeners }), fallback: bare }],
    later: [],
  };
}
