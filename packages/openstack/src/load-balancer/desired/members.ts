import type { Skipped } from "@mooring/core";
import {
  type Backends,
  canonicalIP,
  familyOf,
  type IPFamily,
  type KeptNode,
  likeObserved,
  type NodeFacts,
  type ServicePort,
} from "@mooring/core/driver";
import type { WirePort } from "../../api/neutron.ts";
import type { WireMember } from "../../api/octavia.ts";
import { addressesOfPort } from "../../instances/addresses.ts";
import { type OpenStackServer, portHolding } from "../../instances/server.ts";
import { type FamilySettings, memberFamiliesOf } from "./families.ts";

export type OpenStackBackends = Backends<OpenStackServer>;

export interface DesiredMember {
  readonly name: string;
  readonly address: string;
  /** `undefined` lets Octavia reach it through the balancer's own subnet. */
  readonly subnetID: string | undefined;
  /** The port that holds the address. Unknown for a member that is only kept. */
  readonly port: WirePort | undefined;
  /** The same Node at its first address, where the Go controller puts it, if that is another. */
  readonly atFirstAddress?: DesiredMember;
}

/** How a Node becomes a member. */
interface MemberSettings extends FamilySettings {
  readonly ports: readonly (ServicePort & { readonly monitor?: object | undefined })[];
  /** The subnet through which members are reached. Without it, each is reached in its own. */
  readonly memberSubnetID: string | undefined;
  /** Only then does a member that exists move to its Node's address in that subnet. */
  readonly memberSubnetIsExplicit: boolean;
}

/** The members of one family, and what the balancer has so far, by address. */
interface FamilyInput extends MemberSettings {
  readonly family: IPFamily;
  readonly observed: ReadonlyMap<string, WireMember>;
}

/** Adds members for each Node that is found, and those of `observed` that belong to a Node in doubt. */
export function withMembers<T extends MemberSettings>(
  desired: T,
  backends: OpenStackBackends,
  observed: readonly WireMember[] = [],
): T & { members: DesiredMember[]; skipped: Skipped[] } {
  const families = new Set(desired.ports.flatMap((port) => memberFamiliesOf(desired, port)));
  const byAddress = new Map(observed.map((member) => [canonicalIP(member.address), member]));
  const parts = [...families].map((family) =>
    membersOf({ ...desired, family, observed: byAddress }, backends),
  );
  // A family that no Node has gets one warning, about the balancer's address.
  const served = parts.filter(({ members }) => members.length > 0);
  const skipped = new Set((served.length > 0 ? served : parts.slice(0, 1)).flatMap((part) => part.skipped));
  const members = parts.flatMap((part) => part.members);
  return { ...desired, members, skipped: [...backends.skipped, ...skipped] };
}

function membersOf(input: FamilyInput, backends: OpenStackBackends) {
  const members = new Map<string, DesiredMember>();
  const doubtful = [...backends.kept];
  const skipped: Skipped[] = [];
  for (const { node, server } of backends.found) {
    const member = memberFor(node, server, input);
    if (member) {
      members.set(member.address, member);
    } else {
      doubtful.push({ node, id: undefined, suspects: [server] });
      skipped.push(noAddress(node, input));
    }
  }
  const clues = new Set(doubtful.flatMap(cluesOf));
  let isFrozen = false;
  for (const [address, member] of input.observed) {
    // One that was added by itself has the Go controller's longer name.
    const name = member.name?.replace(/^member_(.+)_[^_]+_\d+$/, "$1") ?? "";
    const isKept = clues.has(address) || clues.has(name);
    if (members.has(address) || familyOf(address) !== input.family || !(isKept || backends.freeze)) continue;
    isFrozen ||= !isKept;
    members.set(address, { name, address, subnetID: member.subnet_id ?? undefined, port: undefined });
  }
  if (isFrozen && backends.freeze) skipped.push(backends.freeze);
  return { members: [...members.values()], skipped };
}

const cluesOf = ({ node, suspects }: KeptNode<OpenStackServer>) =>
  [node.name, ...node.ips, ...suspects.flatMap(({ ports }) => ports.flatMap(addressesOfPort))].filter(
    Boolean,
  );

/** At the Node's address in the members' subnet, or else at its first. Before it has any, its server's count. */
function memberFor(node: NodeFacts, server: OpenStackServer, input: FamilyInput): DesiredMember | undefined {
  const { family, memberSubnetID, memberSubnetIsExplicit, observed } = input;
  const ofServer = (type: string) =>
    server.instance.addresses.filter((item) => item.type === type).map(({ address }) => address);
  const ofFamily = (addresses: string[]) => addresses.filter((ip) => familyOf(ip) === family);
  const choices = ofFamily([
    ...node.internalIPs,
    ...ofServer("InternalIP"),
    ...node.ips,
    ...ofServer("ExternalIP"),
  ]);
  const [first] = choices;
  if (!first) return undefined;
  const at = (address: string) => ({
    name: node.name || server.instance.name,
    address,
    subnetID: subnetFor(address, server, input),
    port: portHolding(server, address),
  });
  const facing = server.ports.filter(({ fixed_ips }) =>
    fixed_ips.some((ip) => ip.subnet_id === memberSubnetID),
  );
  const onSameCard = ofFamily(facing.flatMap(addressesOfPort));
  const nearby = [...choices.filter((ip) => onSameCard.includes(ip)), ...onSameCard];
  // A subnet has one family, so in the other one it can only choose the card.
  const best = nearby.find((ip) => subnetHolding(server, ip) === memberSubnetID) ?? nearby[0] ?? first;
  const stays = !memberSubnetIsExplicit && observed.has(first) && !observed.has(best);
  return stays || best === first ? at(first) : { ...at(best), atFirstAddress: at(first) };
}

const fixedIPsOf = ({ ports }: OpenStackServer) => ports.flatMap(({ fixed_ips }) => fixed_ips);

const subnetHolding = (server: OpenStackServer, address: string) =>
  fixedIPsOf(server).find(({ ip_address }) => canonicalIP(ip_address) === address)?.subnet_id;

type SubnetSettings = Pick<MemberSettings, "features" | "ports" | "memberSubnetID">;

/** OVN looks for the port to probe in the member's subnet, and cannot probe a member whose port is not there. */
const needsOwnSubnet = ({ features, ports }: SubnetSettings) =>
  features.ovn && ports.some(({ monitor }) => monitor);

/** Whether the subnets that members have must be read: to keep a member without a port, or to find a wrong one. */
export function needsMemberSubnets(
  settings: SubnetSettings,
  families: readonly IPFamily[],
  backends: OpenStackBackends,
): boolean {
  const { features, memberSubnetID } = settings;
  const lacks = (family: IPFamily) =>
    backends.found.some(({ server }) => !fixedIPsOf(server).some((ip) => familyOf(ip.ip_address) === family));
  if (backends.freeze || backends.kept.length > 0 || (features.ovn && families.some(lacks))) return true;
  return needsOwnSubnet(settings) && subnetIDsOf(backends).some((id) => id !== (memberSubnetID ?? id));
}

function subnetFor(address: string, server: OpenStackServer, input: FamilyInput): string | undefined {
  const { family, families, features, memberSubnetID, observed } = input;
  const own = subnetHolding(server, address);
  // Another subnet takes a new pool, which a member that works is not worth.
  if (memberSubnetID && observed.get(address)?.subnet_id === memberSubnetID && !needsOwnSubnet(input))
    return memberSubnetID;
  const inSubnet = fixedIPsOf(server).find(({ subnet_id }) => subnet_id === memberSubnetID);
  const subnetFamily = inSubnet ? familyOf(inSubnet.ip_address) : families[0];
  const named = subnetFamily === family ? memberSubnetID : undefined;
  if (!features.ovn) return named ?? own;
  // OVN routes to any subnet by itself, but refuses the whole batch for one member that names none.
  return (
    own ?? named ?? fixedIPsOf(server).find(({ ip_address }) => familyOf(ip_address) === family)?.subnet_id
  );
}

function noAddress(node: NodeFacts, { family }: FamilyInput): Skipped {
  return {
    code: "backend-unreachable",
    message: `Node ${node.name} cannot be an ${family} member: it has no ${family} address.`,
    hint: `Give its server an ${family} address, or leave it out with the node-selector annotation.`,
    node: node.name,
    retryable: false,
  };
}

/** Stands in for a node selector that cannot be read: the Nodes that are like those of the `observed` members. */
export function backendsLike(observed: readonly WireMember[], backends: OpenStackBackends) {
  const addresses = new Set(observed.map(({ address }) => canonicalIP(address)));
  return likeObserved(backends, ({ node, server }) =>
    [...node.ips, ...server.instance.addresses.map(({ address }) => address)].some((ip) => addresses.has(ip)),
  );
}

export const subnetIDsOf = ({ found }: OpenStackBackends) =>
  found.flatMap(({ server }) => server.ports).flatMap(({ fixed_ips }) => fixed_ips.map((ip) => ip.subnet_id));
