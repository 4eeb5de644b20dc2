import { addressAt, type IPRange, parseCIDR } from "@mooring/core/driver";
import type { FakeAttachment, FakeNetwork } from "./records.ts";

/** The gateway of every server's public interface, which no network may use. */
export const PUBLIC_GATEWAY = "172.31.1.1";

/** For ranges that are already in the state: a bad one is the test's mistake, not a client's. */
export function rangeOf(cidr: string): IPRange {
  const range = parseCIDR(cidr);
  if (!range) throw new RangeError(`"${cidr}" is not a CIDR range`);
  return range;
}

export const PRIVATE_RANGES = ["10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16"];

export const gatewayOf = (ipRange: string) => addressAt(rangeOf(ipRange), 1);

export const isReserved = (network: FakeNetwork, address: string) =>
  address === gatewayOf(network.ip_range) || address === PUBLIC_GATEWAY;

/** Whether a member of the subnet may have this address. */
export function isHostAddress(network: FakeNetwork, subnet: string, address: string): boolean {
  const { first, last } = rangeOf(subnet);
  const value = rangeOf(`${address}/32`).first;
  return first < value && value < last && !isReserved(network, address);
}

/** The addresses that members of the subnet may have, lowest first. */
export function* hostAddresses(network: FakeNetwork, subnet: string): Generator<string, undefined> {
  const range = rangeOf(subnet);
  for (let offset = 1; offset < range.last - range.first; offset++) {
    const address = addressAt(range, offset);
    if (!isReserved(network, address)) yield address;
  }
}

interface Member {
  readonly private_net: readonly (FakeAttachment & { alias_ips?: readonly string[] })[];
}

export function attachmentTo(network: number | undefined, member: Member) {
  return member.private_net.find((attachment) => attachment.network === network);
}

/** The addresses, aliases included, that these servers or balancers hold in a network. */
export function addressesHeld(network: number, members: Iterable<Member>): string[] {
  return [...members].flatMap((member) => {
    const attachment = attachmentTo(network, member);
    return attachment ? [attachment.ip, ...(attachment.alias_ips ?? [])] : [];
  });
}

// Public addresses come from the benchmarking and documentation ranges, which lead nowhere.
export const serverAddresses = (serial: number) => ({
  ipv4: addressAt(rangeOf("198.18.0.0/16"), serial),
  ipv6: `2001:db8:1:${serial.toString(16)}::/64`,
});

export const balancerAddresses = (serial: number) => ({
  ipv4: addressAt(rangeOf("198.19.0.0/17"), serial),
  ipv6: `2001:db8:2:${serial.toString(16)}::1`,
});

export const reverseName = (ipv4: string) =>
  `static.${ipv4.split(".").reverse().join(".")}.clients.your-server.example`;

export function macOf(ip: string): string {
  const octets = ip.split(".").map((octet) => Number(octet).toString(16).padStart(2, "0"));
  return ["86", "00", ...octets].join(":");
}
