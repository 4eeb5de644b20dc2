import type { Skipped } from "@mooring/core";
import {
  type Backends,
  canonicalIP,
  familyOf,
  type IPFamily,
  type KeptNode,
  likeObserved,
  type NodeFacts,
} from "@mooring/core/driver";
import type { WirePort } from "../../api/neutron.ts";
import type { WireMember } from "../../api/octavia.ts";
import { addressesOfPort } from "../../instances/addresses.ts";
import { type OpenStackServer, portHolding } from "../../instances/server.ts";

export type OpenStackBackends = Backends<OpenStackServer>;

export interface DesiredMember {
  readonly name: string;
  readonly address: string;
  /** `undefined` lets Octavia reach it through the balancer's own subnet. */
  readonly subnetID: string | undefined;
  /** The port that holds the address. Unknown for a member that is only kept. */
  readonly port: WirePort | undefined;
}

/** How a Node becomes a member. */
interface MemberSettings {
  readonly family: IPFamily;
  /** The subnet through which all members are reached. Without it, each is reached in its own. */
  readonly memberSubnetID: string | undefined;
}

/** Adds a member for each Node that is found, and those of `observed` that belong to a Node in doubt. */
export function withMembers<T extends MemberSettings>(
  desired: T,
  backends: OpenStackBackends,
  observed: readonly WireMember[] = [],
): T & { members: DesiredMember[]; skipped: Skipped[] } {
  const members = new Map<string, DesiredMember>();
  const doubtful = [...backends.kept];
  const skipped = [...backends.skipped];
  for (const { node, server } of backends.found) {
    const member = memberFor(node, server, desired);
    if (member) {
      members.set(member.address, member);
    } else {
      doubtful.push({ node, id: undefined, suspects: [server] });
      skipped.push(noAddress(node, desired));
    }
  }
  const clues = new Set(doubtful.flatMap(cluesOf));
  let isFrozen = false;
  for (const member of observed) {
    const [name, address] = [member.name ?? "", canonicalIP(member.address)];
    const isKept = clues.has(address) || clues.has(name);
    if (members.has(address) || !(isKept || backends.freeze)) continue;
    isFrozen ||= !isKept;
    members.set(address, {
      name,
      address,
      subnetID: member.subnet_id ?? desired.memberSubnetID,
      port: undefined,
    });
  }
  if (isFrozen && backends.freeze) skipped.push(backends.freeze);
  return { ...desired, members: [...members.values()], skipped };
}

const cluesOf = ({ node, suspects }: KeptNode<OpenStackServer>) =>
  [node.name, ...node.ips, ...suspects.flatMap(({ ports }) => ports.flatMap(addressesOfPort))].filter(
    Boolean,
  );

/** The Node's own first address, as in the Go controller. Before it has any, its server's. */
function memberFor(
  node: NodeFacts,
  server: OpenStackServer,
  { family, memberSubnetID }: MemberSettings,
): DesiredMember | undefined {
  const ofServer = (type: string) =>
    server.instance.addresses.filter((item) => item.type === type).map(({ address }) => address);
  const choices = [...node.internalIPs, ...ofServer("InternalIP"), ...node.ips, ...ofServer("ExternalIP")];
  const address = choices.find((ip) => familyOf(ip) === family);
  if (!address) return undefined;
  const port = portHolding(server, address);
  const ownSubnet = port?.fixed_ips.find(({ ip_address }) => canonicalIP(ip_address) === address)?.subnet_id;
  return { name: node.name || server.instance.name, address, subnetID: memberSubnetID ?? ownSubnet, port };
}

function noAddress(node: NodeFacts, { family }: MemberSettings): Skipped {
  return {
    code: "backend-unreachable",
    message: `Node ${node.name} cannot be a member: it has no ${family} address.`,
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
