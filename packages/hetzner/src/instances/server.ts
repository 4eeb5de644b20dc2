import type { InstanceDetails, InstanceState, NodeAddress, Zone } from "@mooring/core";
import {
  addressAt,
  cidrContains,
  familyOf,
  type NodeFacts,
  parseCIDR,
  type Server,
  toLabelValue,
} from "@mooring/core/driver";
import type { WireRobotServer } from "../api/robot.ts";
import type { WireServer } from "../api/servers.ts";
import type { HetznerConfig } from "../config/types.ts";
import { type HetznerID, hetznerID } from "../provider-id.ts";

export interface HetznerServer extends Server, Readonly<HetznerID> {
  readonly location: string | undefined;
  readonly networkZone: string | undefined;
  readonly publicIPv4: string | undefined;
  readonly publicIPv6Range: string | undefined;
  /** In the configured network: its main address, then its aliases. */
  readonly privateIPs: readonly string[];
  /** The name and the ID of each, for a Cloud server. */
  readonly typeNames?: readonly string[];
  readonly imageNames?: readonly string[];
}

const PROVIDED_BY = "instance.hetzner.cloud/provided-by";

export const STATES: Readonly<Record<string, InstanceState>> = {
  running: "running",
  off: "stopped",
  initializing: "transitioning",
  starting: "transitioning",
  stopping: "transitioning",
  deleting: "transitioning",
  migrating: "transitioning",
  rebuilding: "transitioning",
};

/** The API no longer names data centres, but Nodes and volumes carry these labels. */
const ZONES = new Map([
  ["fsn1", "fsn1-dc14"],
  ["nbg1", "nbg1-dc3"],
  ["hel1", "hel1-dc2"],
  ["ash", "ash-dc1"],
  ["hil", "hil-dc1"],
  ["sin", "sin-dc1"],
]);

/** Cloud IDs and Robot numbers can coincide, so an `Instance.id` tells the two apart. */
export const instanceIDOf = ({ kind, id }: HetznerID) => (kind === "robot" ? `bm-${id}` : String(id));

export const serverNamedBy = (instanceID: string): HetznerID => hetznerID.parse(`hcloud://${instanceID}`);

export function fromCloud(
  wire: WireServer,
  config: HetznerConfig,
  networkID: number | undefined,
): HetznerServer {
  const place = wire.location ?? wire.datacenter?.location;
  const attachment = wire.private_net?.find(({ network }) => network === networkID);
  const server = {
    kind: "cloud",
    id: wire.id,
    location: place?.name,
    networkZone: place?.network_zone,
    publicIPv4: wire.public_net?.ipv4?.ip ?? undefined,
    publicIPv6Range: wire.public_net?.ipv6?.ip ?? undefined,
    privateIPs: attachment ? [attachment.ip, ...(attachment.alias_ips ?? [])] : [],
  } as const;
  return {
    ...server,
    typeNames: namesOf(wire.server_type),
    imageNames: namesOf(wire.image),
    instance: {
      providerID: hetznerID.format(server),
      id: instanceIDOf(server),
      name: wire.name,
      state: Object.hasOwn(STATES, wire.status) ? (STATES[wire.status] ?? "unknown") : "unknown",
      cloudState: wire.status,
      addresses: addressesOf(server, wire.name, config),
      instanceType: toLabelValue(wire.server_type?.name),
      ...placeOf(place?.name, config),
      labels: { [PROVIDED_BY]: "cloud" },
      details: detailsOf(wire),
    },
  };
}

function namesOf(
  entry: { id?: number | null | undefined; name?: string | null | undefined } | null | undefined,
): string[] {
  return [entry?.name, entry?.id].flatMap((word) => (word ? String(word) : []));
}

function detailsOf({
  labels,
  created,
  server_type,
  primary_disk_size,
  placement_group,
}: WireServer): InstanceDetails {
  const { cores, memory } = server_type ?? {};
  return {
    labels: labels ?? {},
    tags: [],
    ...(created && { createdAt: created }),
    ...(cores && { cpus: cores }),
    ...(memory && { memoryMiB: Math.round(memory * 1024) }),
    ...(primary_disk_size && { diskGiB: primary_disk_size }),
    ...(placement_group && { placementGroup: placement_group.name }),
  };
}

/** The zone and region labels of a Cloud server in this location. */
export function placeOf(location: string | undefined, config: HetznerConfig): Zone {
  const zone = location && config.instances.zoneLabelEnabled ? (ZONES.get(location) ?? location) : undefined;
  return { zone: toLabelValue(zone), region: toLabelValue(location) };
}

export function fromRobot(wire: WireRobotServer, config: HetznerConfig): HetznerServer {
  const zone = toLabelValue(wire.dc?.toLowerCase());
  const server = {
    kind: "robot",
    id: wire.server_number,
    location: zone?.split("-")[0],
    networkZone: undefined,
    publicIPv4: wire.server_ip && familyOf(wire.server_ip) === "IPv4" ? wire.server_ip : undefined,
    publicIPv6Range: parseCIDR(`${wire.server_ipv6_net}/64`)?.cidr,
    privateIPs: [],
  } as const;
  const name = wire.server_name ?? "";
  return {
    ...server,
    instance: {
      providerID: hetznerID.format(server, config.robot.providerIDFormat),
      id: instanceIDOf(server),
      name,
      // Robot's list does not say whether a server is on.
      state: "unknown",
      cloudState: wire.status ?? "",
      addresses: addressesOf(server, name, config),
      instanceType: toLabelValue(wire.product?.replaceAll(" ", "-").replace(/[^\w.-]/g, "")),
      zone,
      region: toLabelValue(server.location),
      labels: { [PROVIDED_BY]: "robot" },
    },
  };
}

/** Hetzner assigns a whole /64. Its images take ::1, but a Node may use any address in it. */
export function publicIPv6Of(
  { publicIPv6Range }: Pick<HetznerServer, "publicIPv6Range">,
  node: NodeFacts | undefined,
): string | undefined {
  const range = parseCIDR(publicIPv6Range ?? "");
  return range && (node?.ips.find((ip) => cidrContains(range.cidr, ip)) ?? addressAt(range, 1));
}

/** In the Go controller's order. What the Node claims fills in what the API cannot know. */
export function addressesOf(
  server: Omit<HetznerServer, "instance">,
  name: string,
  { instances: { addressFamily }, robot }: HetznerConfig,
  node?: NodeFacts,
): NodeAddress[] {
  const ipv6 = addressFamily === "ipv4" ? undefined : publicIPv6Of(server, node);
  const ipv4 = addressFamily === "ipv6" ? undefined : server.publicIPv4;
  const external = server.kind === "cloud" ? [ipv4, ipv6] : [ipv6, ipv4];
  const isWantedFamily = (ip: string) =>
    addressFamily === "dualstack" || familyOf(ip)?.toLowerCase() === addressFamily;
  // Robot knows nothing of vSwitch addresses.
  const forwarded = server.kind === "robot" && robot.forwardInternalIPs ? (node?.internalIPs ?? []) : [];
  const internal = [
    server.privateIPs[0],
    ...forwarded.filter((ip) => isWantedFamily(ip) && !external.includes(ip)),
  ];
  const as = (type: NodeAddress["type"], addresses: (string | undefined)[]) =>
    addresses.flatMap((address) => (address ? [{ type, address }] : []));
  return [...as("Hostname", [name]), ...as("ExternalIP", external), ...as("InternalIP", internal)];
}
