import type { Skipped } from "@mooring/core";
import {
  type Backends,
  canonicalIP,
  cidrContains,
  familyOf,
  type IPFamily,
  type KeptNode,
  type NodeFacts,
} from "@mooring/core/driver";
import type { WirePort, WireSubnet } from "../../api/neutron.ts";
import type { WireMember } from "../../api/octavia.ts";
import { addressesOfPort } from "../../instances/addresses.ts";
import { type OpenStackServer, portHolding } from "../../instances/server.ts";
import type { Tree } from "../observe/tree.ts";

export interface WantedMember {
  readonly name: string;
  readonly address: string;
  /** `undefined` lets Octavia reach it through the balancer's own subnet. */
  readonly subnetID: string | undefined;
  /** The port that holds the address. Unknown for a member that is only kept. */
  readonly port: WirePort | undefined;
}

export type KnownMember = Pick<WireMember, "name" | "address" | "subnet_id">;

/** How a Node becomes a member. */
export interface Placing {
  readonly family: IPFamily;
  /** The subnet through which all members are reached. Without it, each is reached in its own. */
  readonly subnetID: string | undefined;
}

/** The `subnetID` by which the present members were placed. */
export function presentSubnetRule(
  { record, members }: Tree,
  subnets: ReadonlyMap<string, WireSubnet>,
): string | undefined {
  if (record) return record.subnetID;
  const present = [...members.values()].flat();
  const subnet = subnets.get(present[0]?.subnet_id ?? "");
  if (!subnet || present.some(({ subnet_id }) => subnet_id !== subnet.id)) return undefined;
  // If all live in that subnet, both rules fit, and a Node's own subnet is the one that is sure to reach it.
  return present.every(({ address }) => cidrContains(subnet.cidr, address)) ? undefined : subnet.id;
}

export interface Roster {
  readonly members: readonly WantedMember[];
  readonly skipped: readonly Skipped[];
}

/** A member for each Node that is found, and those of `present` that belong to a Node in doubt. */
export function rosterOf(
  backends: Backends<OpenStackServer>,
  present: readonly KnownMember[],
  placing: Placing,
): Roster {
  const placed = backends.found.map(({ node, server }) => ({
    node,
    server,
    member: memberFor(node, server, placing),
  }));
  const unplaced = placed.filter(({ member }) => !member);
  const members = new Map(
    placed.flatMap(({ member }) => (member ? [[member.address, member] as const] : [])),
  );
  const doubtful = [
    ...backends.kept,
    ...unplaced.map(({ node, server }) => ({ node, id: undefined, suspects: [server] })),
  ];
  const keptClues = new Set(doubtful.flatMap(cluesOf));
  let frozen = false;
  for (const { name, address: spelled, subnet_id } of present) {
    const address = canonicalIP(spelled);
    if (members.has(address)) continue;
    const isKept = keptClues.has(address) || keptClues.has(name ?? "");
    if (!isKept && !backends.freeze) continue;
    frozen ||= !isKept;
    members.set(address, {
      name: name ?? "",
      address,
      subnetID: subnet_id ?? placing.subnetID,
      port: undefined,
    });
  }
  const skipped = [
    ...backends.skipped,
    ...unplaced.map(({ node }) => noAddress(node, placing)),
    ...(frozen && backends.freeze ? [backends.freeze] : []),
  ];
  return { members: [...members.values()], skipped };
}

const cluesOf = ({ node, suspects }: KeptNode<OpenStackServer>) =>
  [node.name, ...node.ips, ...suspects.flatMap(({ ports }) => ports.flatMap(addressesOfPort))].filter(
    Boolean,
  );

/** The Node's own first address, as in the Go controller. Before it has any, its server's. */
function memberFor(
  node: NodeFacts,
  server: OpenStackServer,
  { family, subnetID }: Placing,
): WantedMember | undefined {
  const ofServer = (type: string) =>
    server.instance.addresses.filter((item) => item.type === type).map(({ address }) => address);
  const choices = [...node.internalIPs, ...ofServer("InternalIP"), ...node.ips, ...ofServer("ExternalIP")];
  const address = choices.find((ip) => familyOf(ip) === family);
  if (!address) return undefined;
  const port = portHolding(server, address);
  const ownSubnet = port?.fixed_ips.find(({ ip_address }) => canonicalIP(ip_address) === address)?.subnet_id;
  return {
    name: node.name || server.instance.name,
    address,
    subnetID: subnetID ?? ownSubnet,
    port,
  };
}

function noAddress(node: NodeFacts, { family }: Placing): Skipped {
  return {
    code: "backend-unreachable",
    message: `Node ${node.name} cannot be a member: it has no ${family} address.`,
    hint: `Give its server an ${family} address, or leave it out with the node-selector annotation.`,
    node: node.name,
    retryable: false,
  };
}
