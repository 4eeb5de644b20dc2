import {
  addressAt,
  type IPRange,
  parseCIDR,
  parseIP,
  rangeContains,
  rangesOverlap,
} from "@mooring/core/driver";
import { z } from "zod";
import { type Scope, store, where } from "../cloud.ts";
import { cidrField, integerField, ipField, routeField, textField } from "../requests.ts";
import { subnetsOf } from "./networks.ts";
import type { FakeSubnet, FakeSubnetPool } from "./records.ts";
import {
  badRequestFor,
  find,
  forbidden,
  invalidInput,
  NETWORK,
  neutronError,
  newRecord,
  parse,
  type Resource,
  SUBNET,
  SUBNET_POOL,
} from "./resource.ts";

const subnetFields = z
  .strictObject({
    name: textField,
    description: textField,
    enable_dhcp: z.boolean(),
    dns_nameservers: z.array(ipField),
    host_routes: z.array(routeField),
    service_types: z.array(textField),
    gateway_ip: ipField.nullable(),
    allocation_pools: z.array(z.strictObject({ start: ipField, end: ipField })),
  })
  .partial();

const prefixLength = integerField(0, 128).optional();
const ipv6Mode = z.enum(["dhcpv6-stateful", "dhcpv6-stateless", "slaac"]).optional();

const newSubnet = subnetFields.extend({
  network_id: z.string(),
  cidr: cidrField.optional(),
  subnetpool_id: z.string().nullish(),
  prefixlen: prefixLength,
  ip_version: integerField(4, 6),
  ipv6_ra_mode: ipv6Mode,
  ipv6_address_mode: ipv6Mode,
});

const rangesOf = (cidrs: readonly string[]) => cidrs.flatMap((cidr) => parseCIDR(cidr) ?? []);
const numberOf = (address: string) => parseIP(address)?.first ?? 0n;
const addressOf = (range: IPRange, number: bigint) => addressAt({ ...range, first: number }, 0);
const bitsOf = (ipVersion: number) => (ipVersion === 4 ? 32 : 128);

/** No host has a range's first address, or in IPv4 its last. */
const hostsOf = ({ first, last, family }: IPRange) =>
  [first + 1n, family === "IPv4" ? last - 1n : last] as const;

/** Every host's address but the gateway's. */
function defaultPools(range: IPRange, gateway: string | null) {
  const [first, last] = hostsOf(range);
  const gap = gateway === null ? -1n : numberOf(gateway);
  const below = { start: first, end: gap - 1n < last ? gap - 1n : last };
  const above = { start: gap + 1n > first ? gap + 1n : first, end: last };
  return [below, above]
    .filter(({ start, end }) => start <= end)
    .map(({ start, end }) => ({ start: addressOf(range, start), end: addressOf(range, end) }));
}

function checkPools({ cidr, gateway_ip, allocation_pools }: FakeSubnet): void {
  const [first, last] = rangesOf([cidr]).flatMap(hostsOf);
  const pools = allocation_pools.map(({ start, end }) => ({
    name: `${start}-${end}`,
    start: numberOf(start),
    end: numberOf(end),
  }));
  for (const [index, { name, start, end }] of pools.entries()) {
    if (start > end)
      throw neutronError(400, "InvalidAllocationPool", `The allocation pool ${name} is not valid.`);
    if (start < (first ?? start) || end > (last ?? end)) {
      const message = `The allocation pool ${name} spans beyond the subnet cidr ${cidr}.`;
      throw neutronError(400, "OutOfBoundsAllocationPool", message);
    }
    const rival = pools.slice(0, index).find((other) => other.start <= end && start <= other.end);
    if (rival) {
      const message = `Found overlapping allocation pools: ${rival.name} ${name} for subnet ${cidr}.`;
      throw neutronError(409, "OverlappingAllocationPools", message);
    }
    if (gateway_ip && start <= numberOf(gateway_ip) && numberOf(gateway_ip) <= end) {
      const message = `Gateway ip ${gateway_ip} conflicts with allocation pool ${name}.`;
      throw neutronError(409, "GatewayConflictWithAllocationPools", message);
    }
  }
}

/** The range that was asked for, or else the pool's first free one of that length. */
function takeFromPool(scope: Scope, poolID: string, cidr: string | undefined, length: number | undefined) {
  const pool = find(scope, SUBNET_POOL, poolID);
  const asked = Number(cidr?.split("/")[1] ?? length ?? pool.default_prefixlen);
  if (asked < Number(pool.min_prefixlen) || asked > Number(pool.max_prefixlen)) {
    const message = `Unable to allocate subnet with prefix length ${asked}, allowed are ${pool.min_prefixlen} to ${pool.max_prefixlen}.`;
    const type = asked < Number(pool.min_prefixlen) ? "Min" : "Max";
    throw neutronError(400, `${type}PrefixSubnetAllocationError`, message);
  }
  const prefixes = rangesOf(pool.prefixes);
  const inPool = where(scope.cloud.state.subnets, (subnet) => subnet.subnetpool_id === poolID);
  const taken = rangesOf(inPool.map((subnet) => subnet.cidr));
  const size = 1n << BigInt(bitsOf(pool.ip_version) - asked);
  // The first free range begins a prefix, or is the next one after a subnet.
  const starts = [
    ...prefixes.map((prefix) => addressOf(prefix, prefix.first)),
    ...taken.map((range) => addressOf(range, (range.last / size + 1n) * size)),
  ];
  const free = rangesOf(cidr ? [cidr] : starts.map((start) => `${start}/${asked}`)).find(
    (range) =>
      prefixes.some((prefix) => rangeContains(prefix, range)) &&
      !taken.some((other) => rangesOverlap(other, range)),
  );
  if (free) return free;
  const message = `Failed to allocate subnet: Insufficient prefix space to allocate subnet size /${asked}.`;
  throw neutronError(500, "SubnetAllocationError", message);
}

export function createSubnet(scope: Scope, body: unknown): FakeSubnet {
  const { prefixlen, ...fields } = parse(newSubnet, body);
  const { cidr, subnetpool_id: poolID, ip_version } = fields;
  const network = find(scope, NETWORK, fields.network_id);
  if (network.project_id !== scope.projectID) throw forbidden("create_subnet");
  if (cidr && prefixlen !== undefined)
    throw badRequestFor("subnets", "cidr and prefixlen must not be supplied together");
  if (!cidr && !poolID)
    throw badRequestFor("subnets", "a subnetpool must be specified in the absence of a cidr");
  const range = poolID ? takeFromPool(scope, poolID, cidr, prefixlen) : parseCIDR(cidr ?? "");
  if (range?.family !== `IPv${ip_version}`)
    throw invalidInput(`cidr '${range?.cidr}' does not match the ip_version '${ip_version}'`);
  const taken = rangesOf(subnetsOf(scope.cloud, network).map((subnet) => subnet.cidr));
  if (taken.some((other) => rangesOverlap(other, range)))
    throw invalidInput(
      `Requested subnet with cidr: ${range.cidr} for network: ${network.id} overlaps with another subnet`,
    );
  const { gateway_ip = addressAt(range, ip_version === 4 ? 1 : 0) } = fields;
  const subnet = {
    ...newRecord(scope),
    name: "",
    subnetpool_id: null,
    enable_dhcp: true,
    ipv6_ra_mode: null,
    ipv6_address_mode: null,
    host_routes: [],
    dns_nameservers: [],
    service_types: [],
    "router:external": network["router:external"],
    allocation_pools: defaultPools(range, gateway_ip),
    ...fields,
    gateway_ip,
    cidr: range.cidr,
  };
  checkPools(subnet);
  network.subnets.push(subnet.id);
  return store(scope.cloud.state.subnets, subnet);
}

/** Hosts choose their own addresses there, so the subnet can go while they hold them. */
const isAutoAddressed = ({ ipv6_address_mode, ipv6_ra_mode }: FakeSubnet) =>
  [ipv6_address_mode, ipv6_ra_mode].some((mode) => mode === "slaac" || mode === "dhcpv6-stateless");

export const subnets: Resource<FakeSubnet> = {
  kind: SUBNET,
  filters: ["name", "network_id", "cidr", "ip_version", "gateway_ip", "enable_dhcp", "subnetpool_id"],
  create: createSubnet,
  changes(_scope, subnet, body) {
    const fields = parse(subnetFields, body);
    checkPools({ ...subnet, ...fields });
    return fields;
  },
  remove({ cloud: { state } }, subnet) {
    const { id, network_id } = subnet;
    const holders = where(state.ports, (port) => port.fixed_ips.some((ip) => ip.subnet_id === id));
    if (holders.some((port) => !isAutoAddressed(subnet) || port.device_owner.startsWith("network:router"))) {
      const message = `Unable to complete operation on subnet ${id}: One or more ports have an IP allocation from this subnet.`;
      throw neutronError(409, "SubnetInUse", message);
    }
    for (const port of holders) port.fixed_ips = port.fixed_ips.filter((ip) => ip.subnet_id !== id);
    const network = state.networks.get(network_id);
    if (network) network.subnets = network.subnets.filter((other) => other !== id);
    state.subnets.delete(id);
  },
};

const lengthField = integerField(0, 128).transform(String);

const poolFields = z
  .strictObject({
    name: textField,
    description: textField,
    prefixes: z.array(cidrField).min(1),
    default_prefixlen: lengthField,
    min_prefixlen: lengthField,
    max_prefixlen: lengthField,
  })
  .partial();

export const subnetPools: Resource<FakeSubnetPool> = {
  kind: SUBNET_POOL,
  filters: ["name", "ip_version", "shared", "is_default"],
  adminOnly: { shared: false, is_default: false },
  create(scope, body) {
    const fields = parse(poolFields.required({ name: true, prefixes: true }), body);
    const ip_version = fields.prefixes.some((prefix) => prefix.includes(":")) ? 6 : 4;
    const { min_prefixlen = ip_version === 4 ? "8" : "64" } = fields;
    return store(scope.cloud.state.subnetPools, {
      ...newRecord(scope),
      ip_version,
      min_prefixlen,
      default_prefixlen: min_prefixlen,
      max_prefixlen: String(bitsOf(ip_version)),
      shared: false,
      is_default: false,
      default_quota: null,
      address_scope_id: null,
      ...fields,
    });
  },
  changes: (_scope, _pool, fields) => parse(poolFields, fields),
  remove({ cloud: { state } }, { id }) {
    if (where(state.subnets, (subnet) => subnet.subnetpool_id === id).length > 0) {
      const message = "Unable to delete subnet pool: Subnet pool has existing allocations.";
      throw neutronError(400, "SubnetPoolDeleteError", message);
    }
    state.subnetPools.delete(id);
  },
};
