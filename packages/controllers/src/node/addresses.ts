import type { Instance, Notice } from "@mooring/core";
import { canonicalIP, familyOf, listSome, quote } from "@mooring/core/driver";
import { PROVIDED_IP } from "@mooring/core/internal";
import type { Address, Node } from "../cluster/objects.ts";

const isIP = ({ address }: Address) => familyOf(address) !== undefined;

/** The addresses that a Node should have, or why they cannot be told. */
export function addressesFor(node: Node, instance: Instance): readonly Address[] | Notice {
  const observed = node.status.addresses ?? [];
  if (!instance.addresses.some(isIP)) return observed.some(isIP) ? observed : noAddresses(instance);
  const hasHostname = instance.addresses.some(({ type }) => type === "Hostname");
  const known = [
    ...instance.addresses,
    ...observed.filter(({ type }) => type === "Hostname" && !hasHostname),
  ];
  // The API server refuses an entry that is listed twice.
  const all = [...new Map(known.map((entry) => [`${entry.type} ${entry.address}`, entry])).values()];

  const provided = node.metadata.annotations?.[PROVIDED_IP];
  if (provided === undefined) return all;
  const ips = readProvidedIPs(provided);
  if (!ips) return invalidProvidedIP(provided);
  const matches = ips.map((ip) => all.filter(({ address }) => canonicalIP(address) === ip));
  if (matches.some((entries) => entries.length === 0)) return notTheServers(provided, instance);
  const chosen = matches.flat();
  return [...chosen, ...all.filter(({ type }) => !chosen.some((entry) => entry.type === type))];
}

/** One address, or one of each family. A lone `0.0.0.0` or `::` only states a preferred family to the kubelet. */
function readProvidedIPs(text: string): string[] | undefined {
  const ips = text.split(",").map(canonicalIP);
  const families = new Set(ips.map(familyOf));
  if (families.has(undefined) || families.size < ips.length) return undefined;
  if (!ips.some((ip) => ip === "0.0.0.0" || ip === "::")) return ips;
  return ips.length === 1 ? [] : undefined;
}

function noAddresses({ name }: Instance): Notice {
  return {
    code: "no-addresses",
    message: `The cloud shows no IP address for the server ${quote(name)}.`,
    hint: "A new server gets one in a moment. Otherwise attach it to a network, and check the address settings.",
  };
}

function invalidProvidedIP(text: string): Notice {
  return {
    code: "invalid-node-ip",
    message: `The annotation ${PROVIDED_IP} is ${quote(text)}.`,
    hint: "Give the kubelet's --node-ip one address, or one IPv4 and one IPv6 address joined by a comma.",
  };
}

function notTheServers(text: string, { name, addresses }: Instance): Notice {
  const ips = listSome(addresses.filter(isIP).map(({ address }) => address));
  return {
    code: "node-ip-mismatch",
    message: `The kubelet's --node-ip is ${quote(text)}, but the server ${quote(name)} has ${ips}.`,
    hint: "Set --node-ip to one of those, or configure the provider with the network that the address is on.",
  };
}
