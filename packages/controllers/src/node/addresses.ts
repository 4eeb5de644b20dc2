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
  if (provided === undefined) return inObservedOrder(all, observed);
  const ips = readProvidedIPs(provided);
  if (!ips) return invalidProvidedIP(provided);
  const matches = ips.map((ip) => all.filter(({ address }) => canonicalIP(address) === ip));
  if (matches.some((entries) => entries.length === 0)) return notTheServers(provided, instance);
  const chosen = matches.flat();
  const desired = [...chosen, ...all.filter(({ type }) => !chosen.some((entry) => entry.type === type))];
  const kept = inObservedOrder(desired, observed);
  // Which of its two addresses comes first is the kubelet's own choice.
  const leader = kept.find((entry) => chosen.includes(entry));
  return !leader || canonicalIP(leader.address) === ips[0] ? kept : desired;
}

/**
 * The first address of a type is the one that the cluster uses, so those that a Node has keep their order. A new one
 * follows those before it in `desired`, but takes the lead of its type only from an address that is gone.
 */
function inObservedOrder(desired: readonly Address[], observed: readonly Address[]): Address[] {
  const keyOf = ({ type, address }: Address) => `${type} ${canonicalIP(address)}`;
  const byKey = new Map(desired.map((entry) => [keyOf(entry), entry]));
  const ordered = [...new Set(observed.flatMap((entry) => byKey.get(keyOf(entry)) ?? []))];
  let reached = -1;
  for (const entry of desired) {
    if (!ordered.includes(entry)) {
      const isSameType = ({ type }: Address) => type === entry.type;
      const leader = observed.find(isSameType);
      const last = leader && byKey.has(keyOf(leader)) ? ordered.findLastIndex(isSameType) : -1;
      ordered.splice(Math.max(reached, last) + 1, 0, entry);
    }
    reached = Math.max(reached, ordered.indexOf(entry));
  }
  return ordered;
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
