import {
  addressAt,
  cidrContains,
  type IPRange,
  parseCIDR,
  parseIP,
  rangesOverlap,
} from "@mooring/core/driver";
import { z } from "zod";
import { type Cloud, type Scope, store, where } from "../cloud.ts";
import { cidrField, integerField, ipField, textField } from "../requests.ts";
import type { FakeFixedIP, FakeNetwork, FakeSubnet } from "./records.ts";
import {
  find,
  forbidden,
  invalidInput,
  NETWORK,
  neutronError,
  newRecord,
  parse,
  type Resource,
  SUBNET,
} from "./resource.ts";

const networkFields = z
  .strictObject({
    name: textField,
    description: textField,
    admin_state_up: z.boolean(),
    port_security_enabled: z.boolean(),
  })
  .partial();

export function createNetwork(scope: Scope, fields: Partial<FakeNetwork>): FakeNetwork {
  return store(scope.cloud.state.networks, {
    ...newRecord(scope),
    name: "",
    admin_state_up: true,
    mtu: 1450,
    status: "ACTIVE",
    subnets: [],
    shared: false,
    port_security_enabled: true,
    "router:external": false,
    availability_zone_hints: [],
    availability_zones: [],
    ipv4_address_scope: null,
    ipv6_address_scope: null,
    ...fields,
  });
}

export const networks: Resource<FakeNetwork> = {
  kind: NETWORK,
  filters: ["name", "status", "shared", "admin_state_up", "mtu", "router:external"],
  create: (scope, fields) => createNetwork(scope, parse(networkFields, fields)),
  changes: (_scope, _network, fields) => parse(networkFields, fields),
  remove({ cloud: { state } }, { id, subnets }) {
    if (where(state.ports, (port) => port.network_id === id).length > 0) {
      const message = `Unable to complete operation on network ${id}. There are one or more ports still in use on the network.`;
      throw neutronError(409, "NetworkInUse", message);
    }
    for (const subnetID of subnets) state.subnets.delete(subnetID);
    state.networks.delete(id);
  },
};

const subnetFields = z
  .strictObject({
    name: textField,
    description: textField,
    enable_dhcp: z.boolean(),
    dns_nameservers: z.array(ipField),
    gateway_ip: ipField.nullable(),
    allocation_pools: z.array(z.strictObject({ start: ipField, end: ipField })),
  })
  .partial();

const newSubnet = subnetFields.extend({
  network_id: z.string(),
  cidr: cidrField,
  ip_version: integerField(4, 6),
  ipv6_ra_mode: z.string().optional(),
  ipv6_address_mode: z.string().optional(),
});

/** IPv4 keeps its first two addresses and its last out of the pool, IPv6 only its first. */
function layoutOf(range: IPRange) {
  const isIPv4 = range.family === "IPv4";
  const end = addressAt({ ...range, first: range.last }, isIPv4 ? -1 : 0);
  return {
    gateway_ip: addressAt(range, isIPv4 ? 1 : 0),
    allocation_pools: [{ start: addressAt(range, isIPv4 ? 2 : 1), end }],
  };
}

export function createSubnet(scope: Scope, body: unknown): FakeSubnet {
  const fields = parse(newSubnet, body);
  const network = find(scope, NETWORK, fields.network_id);
  if (network.project_id !== scope.projectID) throw forbidden("create_subnet");
  const range = parseCIDR(fields.cidr);
  if (range?.family !== `IPv${fields.ip_version}`)
    throw invalidInput(`cidr '${fields.cidr}' does not match the ip_version '${fields.ip_version}'`);
  const taken = subnetsOf(scope.cloud, network).flatMap(({ cidr }) => parseCIDR(cidr) ?? []);
  if (taken.some((other) => rangesOverlap(other, range)))
    throw invalidInput(
      `Requested subnet with cidr: ${range.cidr} for network: ${network.id} overlaps with another subnet`,
    );
  const subnet = store(scope.cloud.state.subnets, {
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
    ...layoutOf(range),
    ...fields,
    cidr: range.cidr,
  });
  network.subnets.push(subnet.id);
  return subnet;
}

export const subnets: Resource<FakeSubnet> = {
  kind: SUBNET,
  filters: ["name", "network_id", "cidr", "ip_version", "gateway_ip", "enable_dhcp", "subnetpool_id"],
  create: createSubnet,
  changes: (_scope, _subnet, fields) => parse(subnetFields, fields),
  remove({ cloud: { state } }, { id, network_id }) {
    if (where(state.ports, (port) => port.fixed_ips.some((ip) => ip.subnet_id === id)).length > 0) {
      const message = `Unable to complete operation on subnet ${id}: One or more ports have an IP allocation from this subnet.`;
      throw neutronError(409, "SubnetInUse", message);
    }
    const network = state.networks.get(network_id);
    if (network) network.subnets = network.subnets.filter((other) => other !== id);
    state.subnets.delete(id);
  },
};

export const subnetsOf = ({ state }: Cloud, network: FakeNetwork) =>
  network.subnets.flatMap((id) => state.subnets.get(id) ?? []);

/** Assigns the desired addresses. Without any, a port gets one address of each family that its network has. */
export function assignAddresses(
  cloud: Cloud,
  network: FakeNetwork,
  desiredIPs: readonly Partial<FakeFixedIP>[] | undefined,
): FakeFixedIP[] {
  const subnets = subnetsOf(cloud, network);
  if (desiredIPs) return desiredIPs.map((desired) => grant(cloud, network, subnets, desired));
  const families = [4, 6].map((version) => subnets.filter((subnet) => subnet.ip_version === version));
  return families.filter((family) => family.length > 0).map((family) => grant(cloud, network, family, {}));
}

function grant(
  cloud: Cloud,
  network: FakeNetwork,
  subnets: readonly FakeSubnet[],
  { subnet_id, ip_address }: Partial<FakeFixedIP>,
): FakeFixedIP {
  const candidates = subnets.filter(({ id }) => id === (subnet_id ?? id));
  if (subnet_id && candidates.length === 0) {
    const message = `Failed to create port on network ${network.id}, because fixed_ips included invalid subnet ${subnet_id}`;
    throw invalidInput(message);
  }
  if (ip_address) return grantAddress(cloud, candidates, ip_address);
  for (const subnet of candidates) {
    const free = nextFree(cloud, subnet);
    if (free) return { subnet_id: subnet.id, ip_address: free };
  }
  const message = `No more IP addresses available on network ${network.id}.`;
  throw neutronError(409, "IpAddressGenerationFailure", message);
}

function grantAddress({ state }: Cloud, subnets: readonly FakeSubnet[], address: string): FakeFixedIP {
  const subnet = subnets.find(({ cidr }) => cidrContains(cidr, address));
  if (!subnet) {
    const message = `IP address ${address} is not a valid IP for any of the subnets on the specified network.`;
    throw neutronError(400, "InvalidIpForNetwork", message);
  }
  if (state.ports.isTaken(subnet.id, address)) {
    const message = `IP address ${address} already allocated in subnet ${subnet.id}`;
    throw neutronError(409, "IpAddressAlreadyAllocated", message);
  }
  return { subnet_id: subnet.id, ip_address: address };
}

/** Goes round each pool, so that a freed address is the last to be used again. */
function nextFree({ state: { ports } }: Cloud, subnet: FakeSubnet): string | undefined {
  for (const pool of subnet.allocation_pools) {
    const [start, end] = [parseIP(pool.start), parseIP(pool.end)];
    if (!start || !end) continue;
    const size = Number(end.first - start.first) + 1;
    const cursor = ports.cursors.get(subnet.id) ?? 0;
    for (let step = cursor; step < cursor + size; step++) {
      const address = addressAt(start, step % size);
      if (ports.isTaken(subnet.id, address)) continue;
      ports.cursors.set(subnet.id, step + 1);
      return address;
    }
  }
  return undefined;
}
