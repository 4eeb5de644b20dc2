import { randomUUID } from "node:crypto";
import { cidrContains } from "@mooring/core/driver";
import { Refusal } from "@mooring/core/testing";
import { z } from "zod";
import { type Cloud, type Scope, where } from "../cloud.ts";
import { subnetsOf } from "../neutron/networks.ts";
import { createPort, removePort } from "../neutron/ports.ts";
import type { FakeFixedIP, FakePort, FakeSubnet } from "../neutron/records.ts";
import { lookUp, messageOf, NETWORK, PORT, SUBNET } from "../neutron/resource.ts";
import { ipField } from "../requests.ts";
import type { FakeLoadBalancer } from "./records.ts";
import { invalid, octaviaError } from "./resource.ts";

export const vipFields = z.object({
  vip_address: ipField.nullish(),
  vip_port_id: z.string().nullish(),
  vip_subnet_id: z.string().nullish(),
  vip_network_id: z.string().nullish(),
  additional_vips: z
    .array(z.strictObject({ subnet_id: z.string(), ip_address: ipField.optional() }))
    .optional(),
});

type DesiredVIP = z.output<typeof vipFields>;
type Owner = Pick<FakeLoadBalancer, "id" | "provider">;

function required<Item>(item: Item | undefined, title: string, id: string): Item {
  if (!item) throw octaviaError(400, `${title} ${id} not found.`);
  return item;
}

const findSubnet = (scope: Scope, id: string) => required(lookUp(scope, SUBNET, id), "Subnet", id);
const findNetwork = (scope: Scope, id: string) => required(lookUp(scope, NETWORK, id), "Network", id);

/** Given only a network, Octavia prefers IPv4. */
function chooseSubnet(scope: Scope, { vip_subnet_id, vip_network_id, vip_address }: DesiredVIP): FakeSubnet {
  if (vip_subnet_id) {
    const subnet = findSubnet(scope, vip_subnet_id);
    if (!vip_network_id || findNetwork(scope, vip_network_id).id === subnet.network_id) return subnet;
    throw octaviaError(400, `Subnet ${vip_subnet_id} not found.`);
  }
  if (!vip_network_id) throw invalid("VIP must contain one of: vip_port_id, vip_network_id, vip_subnet_id.");
  const [subnet] = subnetsOf(scope.cloud, findNetwork(scope, vip_network_id))
    .filter(({ cidr }) => !vip_address || cidrContains(cidr, vip_address))
    .sort((a, b) => a.ip_version - b.ip_version);
  if (!subnet) throw invalid("Supplied network does not contain a subnet.");
  return subnet;
}

type DesiredIP = Pick<FakeFixedIP, "subnet_id"> & Partial<FakeFixedIP>;

function createVIPPort(
  scope: Scope,
  ips: readonly [DesiredIP, ...DesiredIP[]],
  fields: Partial<FakePort>,
): FakePort {
  const network = findNetwork(scope, findSubnet(scope, ips[0].subnet_id).network_id);
  try {
    return createPort(scope, network, ips, fields);
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    // Octavia passes on Neutron's words, and takes the blame for a conflict.
    throw octaviaError(error.reply.status === 409 ? 500 : 400, messageOf(error));
  }
}

/** All addresses are on one port, whose group belongs to Octavia's own project. */
const createAmphoraPort = (scope: Scope, id: string, ips: readonly [DesiredIP, ...DesiredIP[]]) =>
  createVIPPort(scope, ips, {
    name: `octavia-lb-${id}`,
    device_id: `lb-${id}`,
    device_owner: "Octavia",
    admin_state_up: false,
    security_groups: [randomUUID()],
  });

/** Each address has a port of its own, which only its name ties to the balancer. */
function createOVNPorts(scope: Scope, id: string, ips: readonly DesiredIP[]): FakePort[] {
  const ports: FakePort[] = [];
  try {
    for (const [index, ip] of ips.entries()) {
      const name = index === 0 ? `ovn-lb-vip-${id}` : `ovn-lb-vip-additional-${index}-${id}`;
      ports.push(createVIPPort(scope, [ip], { name }));
    }
    return ports;
  } catch (error) {
    for (const port of ports) removePort(scope.cloud, port.id);
    throw error;
  }
}

function addressOn(port: FakePort, { vip_subnet_id, vip_address }: DesiredVIP): FakeFixedIP {
  const found = port.fixed_ips.find(
    ({ subnet_id, ip_address }) =>
      subnet_id === (vip_subnet_id ?? subnet_id) && ip_address === (vip_address ?? ip_address),
  );
  if (!found) throw invalid("Specified VIP address not found on the specified VIP port.");
  return found;
}

function checkAdditional(scope: Scope, main: DesiredIP, additional: readonly DesiredIP[]): void {
  const networkOf = ({ subnet_id }: DesiredIP) => findSubnet(scope, subnet_id).network_id;
  if (additional.some((ip) => networkOf(ip) !== networkOf(main)))
    throw invalid("All VIP subnets must belong to the same network.");
  if (additional.some(({ subnet_id }) => subnet_id === main.subnet_id))
    throw invalid("Duplicate VIP subnet(s) specified. Only one IP can be bound per subnet.");
}

/** The fields of a new balancer that say where it listens. */
export function allocateVIP(scope: Scope, { id, provider }: Owner, desired: DesiredVIP) {
  const { vip_port_id, vip_address, additional_vips: additional = [] } = desired;
  const supplied = vip_port_id ? required(lookUp(scope, PORT, vip_port_id), "Port", vip_port_id) : undefined;
  const main = supplied
    ? addressOn(supplied, desired)
    : { subnet_id: chooseSubnet(scope, desired).id, ip_address: vip_address ?? undefined };
  checkAdditional(scope, main, additional);
  // OVN makes a port even when it is given one, and so finds the address taken.
  const ports =
    provider === "ovn"
      ? createOVNPorts(scope, id, [main, ...additional])
      : [supplied ?? createAmphoraPort(scope, id, [main, ...additional])];
  const [first, ...others] = [main, ...additional].flatMap(({ subnet_id, ip_address }) =>
    ports.flatMap((port) =>
      port.fixed_ips
        .filter((ip) => ip.subnet_id === subnet_id && ip.ip_address === (ip_address ?? ip.ip_address))
        .map((ip) => ({ ...ip, port_id: port.id })),
    ),
  );
  const { ip_address, port_id, subnet_id } = required(first, "Subnet", main.subnet_id);
  return {
    vip_address: ip_address,
    vip_port_id: port_id,
    vip_subnet_id: subnet_id,
    vip_network_id: findSubnet(scope, subnet_id).network_id,
    additional_vips: others.map((ip) => ({ subnet_id: ip.subnet_id, ip_address: ip.ip_address })),
  };
}

/** A port that the caller supplied is left alone. */
export function releaseVIP(cloud: Cloud, { id }: FakeLoadBalancer): void {
  const isOwn = ({ name }: FakePort) => name.endsWith(id) && /^(octavia-lb|ovn-lb-vip)-/.test(name);
  for (const port of where(cloud.state.ports, isOwn)) removePort(cloud, port.id);
}
