import { isIP } from "node:net";
import ipaddr from "ipaddr.js";

/** As Kubernetes spells it. */
export type IPFamily = "IPv4" | "IPv6";

/** A range of addresses. A single address is a range of one. */
export interface IPRange {
  /** The canonical spelling, host bits cleared, such as `10.244.3.0/24`. */
  readonly cidr: string;
  readonly family: IPFamily;
  readonly first: bigint;
  readonly last: bigint;
}

/** The family of an address, or `undefined` if the text is not one. */
export function familyOf(address: string): IPFamily | undefined {
  const version = address.includes("%") ? 0 : isIP(address);
  if (version === 0) return undefined;
  return version === 4 ? "IPv4" : "IPv6";
}

/** One spelling for each address, for comparing. Other text is returned as it is. */
export function canonicalIP(address: string): string {
  return familyOf(address) === "IPv6" ? ipaddr.parse(address).toString() : address;
}

/** Reads `address/prefix`. Shorthands such as `10.1/16` and octal parts are refused. */
export function parseCIDR(text: string): IPRange | undefined {
  const [, address = "", prefixText] = /^([^/]+)\/(\d{1,3})$/.exec(text) ?? [];
  const family = familyOf(address);
  const prefix = Number(prefixText);
  const bits = family === "IPv4" ? 32 : 128;
  if (!family || prefix > bits) return undefined;
  const network = (family === "IPv4" ? ipaddr.IPv4 : ipaddr.IPv6).networkAddressFromCIDR(text);
  const first = network.toByteArray().reduce((value, byte) => (value << 8n) | BigInt(byte), 0n);
  const last = first + (1n << BigInt(bits - prefix)) - 1n;
  return { cidr: `${network.toString()}/${prefix}`, family, first, last };
}

/** Reads one address as a range of one. */
export function parseIP(address: string): IPRange | undefined {
  return parseCIDR(`${address}/${familyOf(address) === "IPv4" ? 32 : 128}`);
}

/** The address `offset` places after the first of the range. */
export function addressAt(range: IPRange, offset: number): string {
  const value = range.first + BigInt(offset);
  const length = range.family === "IPv4" ? 4 : 16;
  const bytes = Array.from({ length }, (_, i) => Number((value >> BigInt(8 * (length - 1 - i))) & 0xffn));
  return ipaddr.fromByteArray(bytes).toString();
}

/** Whether every address of `inner` lies in `outer`. */
export function rangeContains(outer: IPRange, inner: IPRange): boolean {
  return outer.family === inner.family && outer.first <= inner.first && inner.last <= outer.last;
}

/** Whether the ranges have an address in common. */
export function rangesOverlap(a: IPRange, b: IPRange): boolean {
  return a.family === b.family && a.first <= b.last && b.first <= a.last;
}

/** Whether `address` lies in `cidr`. False if either cannot be read. */
export function cidrContains(cidr: string, address: string): boolean {
  const outer = parseCIDR(cidr);
  const inner = parseIP(address);
  return outer !== undefined && inner !== undefined && rangeContains(outer, inner);
}
