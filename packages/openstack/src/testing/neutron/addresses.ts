import { addressAt, cidrContains, parseIP } from "@mooring/core/driver";
import type { Cloud } from "../cloud.ts";
import { neutronError } from "./errors.ts";
import type { FakeFixedIP, FakeNetwork, FakeSubnet } from "./records.ts";

export const subnetsOf = ({ state }: Cloud, network: FakeNetwork) =>
  network.subnets.flatMap((id) => state.subnets.get(id) ?? []);

/** Grants the wishes. Without any, a port gets one address of each family that its network has. */
export function assignAddresses(
  cloud: Cloud,
  network: FakeNetwork,
  wishes: readonly Partial<FakeFixedIP>[] | undefined,
): FakeFixedIP[] {
  const subnets = subnetsOf(cloud, network);
  if (wishes) return wishes.map((wish) => grant(cloud, network, subnets, wish));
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
    const message = `Invalid input for operation: Failed to create port on network ${network.id}, because fixed_ips included invalid subnet ${subnet_id}.`;
    throw neutronError(400, "InvalidInput", message);
  }
  if (ip_address) return claim(cloud, candidates, ip_address);
  for (const subnet of candidates) {
    const free = nextFree(cloud, subnet);
    if (free) return { subnet_id: subnet.id, ip_address: free };
  }
  const message = `No more IP addresses available on network ${network.id}.`;
  throw neutronError(409, "IpAddressGenerationFailure", message);
}

function claim({ state }: Cloud, subnets: readonly FakeSubnet[], address: string): FakeFixedIP {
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
