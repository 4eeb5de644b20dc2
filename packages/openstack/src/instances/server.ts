import { isDeepStrictEqual } from "node:util";
import type { InstanceDetails, InstanceState } from "@mooring/core";
import { type Server, toLabelValue } from "@mooring/core/driver";
import type { WirePort } from "../api/neutron.ts";
import type { WireServer } from "../api/nova.ts";
import { hasSameItems } from "../api/resources.ts";
import type { OpenStackConfig } from "../config/types.ts";
import { openstackID } from "../provider-id.ts";
import { addressesOfPort, nodeAddresses, type Subport } from "./addresses.ts";

export interface OpenStackServer extends Server {
  readonly wire: WireServer;
  /** Its own ports in the order of its cards, then its trunks' subports. */
  readonly ports: readonly WirePort[];
}

/** A `stopped` server runs nothing until someone starts it, so its Node gets the shutdown taint. */
export const STATUSES: Readonly<Partial<Record<InstanceState, readonly string[]>>> = {
  running: ["ACTIVE", "MIGRATING", "PASSWORD", "VERIFY_RESIZE"],
  stopped: ["SHUTOFF", "SHELVED", "SHELVED_OFFLOADED", "SOFT_DELETED"],
  transitioning: [
    "BUILD",
    "REBOOT",
    "HARD_REBOOT",
    "REBUILD",
    "RESIZE",
    "REVERT_RESIZE",
    "RESCUE",
    "PAUSED",
    "SUSPENDED",
  ],
  error: ["ERROR"],
};

const STATE_OF = new Map(
  Object.entries(STATUSES).flatMap(([state, words]) => words.map((word) => [word, state as InstanceState])),
);

const NO_LABELS = {};

export interface ServerParts {
  readonly ports: readonly WirePort[];
  readonly subports: readonly Subport[];
  readonly flavorName: string | undefined;
}

/** What has not changed since the `earlier` reading of the server is shared with it. */
export function toServer(
  wire: WireServer,
  { ports, subports, flavorName }: ServerParts,
  config: OpenStackConfig,
  region: string | undefined,
  earlier?: OpenStackServer,
): OpenStackServer {
  const addresses = nodeAddresses(wire, ports, subports, config.networking);
  const instanceType = toLabelValue(flavorName) ?? toLabelValue(wire.flavor?.id ?? undefined);
  const allPorts = ports.concat(subports.map(({ port }) => port));
  if (
    earlier?.wire === wire &&
    earlier.instance.instanceType === instanceType &&
    isDeepStrictEqual(earlier.instance.addresses, addresses)
  ) {
    return hasSameItems(allPorts, earlier.ports) ? earlier : { ...earlier, ports: allPorts };
  }
  return {
    instance: {
      providerID: openstackID.format({ id: wire.id, region: config.regionalProviderID ? region : undefined }),
      id: wire.id,
      name: wire.name ?? "",
      state: STATE_OF.get(wire.status) ?? "unknown",
      cloudState: wire.status,
      addresses,
      instanceType,
      zone: toLabelValue(wire["OS-EXT-AZ:availability_zone"] ?? undefined),
      region: toLabelValue(region),
      labels: NO_LABELS,
      details: detailsOf(wire),
    },
    wire,
    systemUUID: wire.id,
    hostnames: hostnamesOf(wire),
    ports: allPorts,
  };
}

/** Nova's list does not show a server's group, and shows its size only from microversion 2.47. */
function detailsOf({ metadata, tags, created, flavor, image, hostId }: WireServer): InstanceDetails {
  return {
    labels: metadata ?? {},
    tags: tags ?? [],
    ...(created && { createdAt: created }),
    ...(flavor?.vcpus && { cpus: flavor.vcpus }),
    ...(flavor?.ram && { memoryMiB: flavor.ram }),
    // The flavor says nothing of the size of a boot volume.
    ...(image && flavor?.disk && { diskGiB: flavor.disk }),
    ...(hostId && { hostID: hostId }),
  };
}

function hostnamesOf({ name, metadata }: WireServer): string[] {
  const names = [sanitise(name ?? "", /[ _.]/g), sanitise(name ?? "", /[ _]/g), metadata?.hostname ?? ""];
  return [...new Set(names.filter(Boolean))];
}

/** The host name that Nova gives a server. Before Wallaby it kept the dots. */
function sanitise(name: string, toDashes: RegExp): string {
  return name
    .slice(0, 63)
    .replace(toDashes, "-")
    .replace(/[^\w.-]/g, "")
    .replace(/^[.-]+|[.-]+$/g, "");
}

export function portHolding(server: OpenStackServer, address: string): WirePort | undefined {
  return server.ports.find((port) => addressesOfPort(port).includes(address));
}
