import { addressAt, type IPRange, parseCIDR } from "@mooring/core/driver";
import { limitExceeded } from "./errors.ts";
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
  const gateway = gatewayOf(network.ip_range);
  for (let offset = 1; offset < range.last - range.first; offset++) {
    const address = addressAt(range, offset);
    if (address !== gateway && address !== PUBLIC_GATEWAY) yield address;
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

/** Public addresses of one sort. Those that were given back are used again first. */
class AddressPool {
  readonly #addressOf: (serial: number) => string;
  readonly #size: number;
  readonly #taken = new Set<string>();
  readonly #freed: string[] = [];
  #serial: number;

  constructor(size: number, addressOf: (serial: number) => string, skipped: number) {
    this.#serial = skipped;
    this.#size = size;
    this.#addressOf = addressOf;
  }

  take(): string {
    const freed = this.#freed.shift();
    return freed ? this.#note(freed) : this.takeUnused();
  }

  takeUnused(): string {
    if (this.#serial >= this.#size) throw limitExceeded("public_addresses");
    return this.#note(this.#addressOf(++this.#serial));
  }

  release(address: string | null): void {
    if (address && this.#taken.delete(address)) this.#freed.push(address);
  }

  #note(address: string): string {
    this.#taken.add(address);
    return address;
  }
}

function poolsOf(ipv4: string, ipv6: (group: string) => string, skipped = 0) {
  const range = rangeOf(ipv4);
  return {
    ipv4: new AddressPool(
      Number(range.last - range.first) - 1,
      (serial) => addressAt(range, serial),
      skipped,
    ),
    ipv6: new AddressPool(0xffff, (serial) => ipv6(serial.toString(16)), skipped),
  };
}

// Public addresses come from the benchmarking and documentation ranges, which lead nowhere.
export const createPools = (earlierFakes = 0) => ({
  primary: poolsOf("198.18.0.0/16", (group) => `2001:db8:1:${group}::/64`),
  balancer: poolsOf("198.19.0.0/17", (group) => `2001:db8:2:${group}::1`, (earlierFakes % 16) * 2_000),
  floating: poolsOf("203.0.113.0/24", (group) => `2001:db8:4:${group}::/64`),
});

export const reverseName = (ipv4: string) =>
  `static.${ipv4.split(".").reverse().join(".")}.clients.your-server.example`;

export function macOf(ip: string): string {
  const octets = ip.split(".").map((octet) => Number(octet).toString(16).padStart(2, "0"));
  return ["86", "00", ...octets].join(":");
}
