import type { NodeAddress } from "@mooring/core";
import { canonicalIP, cidrContains, compareText, familyOf, parseIP } from "@mooring/core/driver";
import type { WirePort } from "../api/neutron.ts";
import type { WireServer } from "../api/nova.ts";
import type { NetworkingConfig } from "../config/types.ts";

export interface Subport {
  readonly port: WirePort;
  readonly networkName: string;
}

interface Entry {
  readonly network: string;
  readonly address: string;
  readonly floating: boolean;
}

const byFamily = (a: string, b: string) => compareText(familyOf(a) ?? "", familyOf(b) ?? "");

function byValue(a: string, b: string): number {
  return byFamily(a, b) || Number((parseIP(a)?.first ?? 0n) - (parseIP(b)?.first ?? 0n));
}

export const addressesOfPort = (port: WirePort) =>
  port.fixed_ips.map(({ ip_address }) => canonicalIP(ip_address)).sort(byValue);

/**
 * A server's ports in the order of its network cards. Neutron lists them by their random IDs, but Nova lists their
 * addresses in the order in which they were attached. Those that Nova does not show yet come last.
 */
export function inCardOrder(server: WireServer, ports: readonly WirePort[]): WirePort[] {
  const attached = Object.values(server.addresses ?? {}).flatMap((list) =>
    list.map(({ addr }) => canonicalIP(addr)),
  );
  const placeOf = (port: WirePort) =>
    Math.min(
      ...addressesOfPort(port)
        .map((ip) => attached.indexOf(ip))
        .filter((place) => place >= 0),
      attached.length,
    );
  return ports.toSorted(
    (a, b) => placeOf(a) - placeOf(b) || compareText(a.network_id, b.network_id) || compareText(a.id, b.id),
  );
}

/** The Go controller's rules, over inputs that are sorted first, so that every read gives one order. */
export function nodeAddresses(
  server: WireServer,
  ports: readonly WirePort[],
  subports: readonly Subport[],
  config: NetworkingConfig,
): NodeAddress[] {
  let addresses: NodeAddress[] = [];
  const remove = (address: string) => {
    addresses = addresses.filter((other) => other.address !== address);
  };
  function add(type: NodeAddress["type"], address: string | null | undefined): void {
    if (!address || (config.ipv6Disabled && familyOf(address) === "IPv6")) return;
    if (!addresses.some((other) => other.type === type && other.address === address))
      addresses.push({ type, address });
  }

  const entries = entriesOf(server, subports);
  for (const port of ports) {
    // The ports of a stopped server are DOWN. Leaving them out would reorder its addresses.
    const counts = (ip: string) => port.status === "ACTIVE" || entries.some(({ address }) => address === ip);
    for (const ip of addressesOfPort(port).filter(counts)) add("InternalIP", ip);
  }
  for (const ip of [server.accessIPv4, server.accessIPv6]) add("ExternalIP", ip && canonicalIP(ip));
  add("Hostname", server.metadata?.hostname);

  const { publicNetworkNames, internalNetworkNames } = config;
  for (const { network, address, floating } of entries) {
    if (floating) add("ExternalIP", address);
    else if (publicNetworkNames.includes(network)) {
      remove(address);
      add("ExternalIP", address);
    } else if (internalNetworkNames.length === 0 || internalNetworkNames.includes(network))
      add("InternalIP", address);
    else remove(address);
  }
  return sortByRanges(addresses, config.addressSortOrder);
}

function entriesOf(server: WireServer, subports: readonly Subport[]): Entry[] {
  const ofNova = Object.entries(server.addresses ?? {}).flatMap(([network, list]) =>
    list.map((item) => ({
      network,
      address: canonicalIP(item.addr),
      floating: item["OS-EXT-IPS:type"] === "floating",
    })),
  );
  const ofTrunks = subports.flatMap(({ port, networkName }) =>
    addressesOfPort(port).map((address) => ({ network: networkName, address, floating: false })),
  );
  return [...ofNova, ...ofTrunks].sort(
    (a, b) =>
      compareText(a.network, b.network) ||
      Number(a.floating) - Number(b.floating) ||
      byValue(a.address, b.address),
  );
}

function sortByRanges(addresses: NodeAddress[], ranges: readonly string[]): NodeAddress[] {
  const rankOf = ({ address }: NodeAddress) => {
    const rank = ranges.findIndex((range) => cidrContains(range, address));
    return rank < 0 ? ranges.length : rank;
  };
  // Even without ranges, the copy is worth it: it has none of the spare room that pushing leaves.
  return addresses.toSorted(
    (a, b) => rankOf(a) - rankOf(b) || (rankOf(a) < ranges.length ? byValue(a.address, b.address) : 0),
  );
}
