import { addressAt, cidrContains, parseIP } from "@mooring/core/driver";
import { z } from "zod";
import { type Cloud, type Scope, store, where } from "../cloud.ts";
import { firstDuplicate, integerField, textField } from "../requests.ts";
import type { FakeFixedIP, FakeNetwork, FakeSubnet } from "./records.ts";
import { invalidInput, NETWORK, neutronError, newRecord, parse, type Resource } from "./resource.ts";

/** What a tunnel leaves of an Ethernet frame, and the least that IPv4 allows. */
const MTU = { max: 1450, min: 68 };

const networkFields = z
  .strictObject({
    name: textField,
    description: textField,
    admin_state_up: z.boolean(),
    port_security_enabled: z.boolean(),
    mtu: integerField(MTU.min, MTU.max),
  })
  .partial();

export function createNetwork(scope: Scope, fields: Partial<FakeNetwork>): FakeNetwork {
  return store(scope.cloud.state.networks, {
    ...newRecord(scope),
    name: "",
    admin_state_up: true,
    mtu: MTU.max,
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
  adminOnly: {
    shared: false,
    "router:external": false,
    "provider:network_type": undefined,
    "provider:physical_network": undefined,
    "provider:segmentation_id": undefined,
  },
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

export const subnetsOf = ({ state }: Cloud, network: FakeNetwork) =>
  network.subnets.flatMap((id) => state.subnets.get(id) ?? []);

/** Assigns the desired addresses. Without any, a port gets one address of each family that its network has. */
export function assignAddresses(
  cloud: Cloud,
  network: FakeNetwork,
  desiredIPs: readonly Partial<FakeFixedIP>[] | undefined,
): FakeFixedIP[] {
  const subnets = subnetsOf(cloud, network);
  const twice = firstDuplicate(desiredIPs?.flatMap(({ ip_address }) => ip_address ?? []) ?? []);
  if (twice) throw invalidInput(`Duplicate IP address '${twice}'`);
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
