import { randomUUID } from "node:crypto";
import { cidrContains } from "@mooring/core/driver";
import { Refusal } from "@mooring/core/testing";
import { z } from "zod";
import type { Cloud, Scope } from "../cloud.ts";
import { ipField, unwrap } from "../fields.ts";
import { subnetsOf } from "../neutron/addresses.ts";
import { lookUp, NETWORK, PORT, SUBNET } from "../neutron/kinds.ts";
import { createPort, removePort } from "../neutron/ports.ts";
import type { FakePort, FakeSubnet } from "../neutron/records.ts";
import { invalid, octaviaError } from "./errors.ts";
import type { FakeLoadBalancer } from "./records.ts";

export const vipFields = z.object({
  vip_address: ipField.nullish(),
  vip_port_id: z.string().nullish(),
  vip_subnet_id: z.string().nullish(),
  vip_network_id: z.string().nullish(),
  additional_vips: z
    .array(z.strictObject({ subnet_id: z.string(), ip_address: ipField.optional() }))
    .optional(),
});

type Wish = z.output<typeof vipFields>;
type Owner = Pick<FakeLoadBalancer, "id" | "provider">;

const portName = ({ id, provider }: Owner) => (provider === "ovn" ? `ovn-lb-vip-${id}` : `octavia-lb-${id}`);

function required<Item>(item: Item | undefined, title: string, id: string): Item {
  if (!item) throw octaviaError(400, `${title} ${id} not found.`);
  return item;
}

const findSubnet = (scope: Scope, id: string) => required(lookUp(scope, SUBNET, id), "Subnet", id);
const findNetwork = (scope: Scope, id: string) => required(lookUp(scope, NETWORK, id), "Network", id);

/** Given only a network, Octavia prefers IPv4. */
function chooseSubnet(scope: Scope, { vip_subnet_id, vip_network_id, vip_address }: Wish): FakeSubnet {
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

function createVIPPort(scope: Scope, owner: Owner, wish: Wish): FakePort {
  const subnet = chooseSubnet(scope, wish);
  const additional = wish.additional_vips ?? [];
  if (additional.some(({ subnet_id }) => findSubnet(scope, subnet_id).network_id !== subnet.network_id))
    throw invalid("All VIP subnets must belong to the same network.");
  if (additional.some(({ subnet_id }) => subnet_id === subnet.id))
    throw invalid(`Duplicate VIP subnet(s) specified. Only one IP can be bound per subnet.`);
  const wishes = [{ subnet_id: subnet.id, ip_address: wish.vip_address ?? undefined }, ...additional];
  const network = findNetwork(scope, subnet.network_id);
  const fields = {
    name: portName(owner),
    device_id: `lb-${owner.id}`,
    device_owner: "Octavia",
    admin_state_up: false,
    // An amphora's group belongs to Octavia's own project.
    security_groups: owner.provider === "ovn" ? undefined : [randomUUID()],
  };
  try {
    return createPort(scope, network, wishes, fields);
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    // Octavia passes on Neutron's words, and takes the blame for a conflict.
    const message = String(unwrap(unwrap(error.reply.body, "NeutronError"), "message"));
    throw octaviaError(error.reply.status === 409 ? 500 : 400, message);
  }
}

export function allocateVIP(scope: Scope, owner: Owner, wish: Wish) {
  const port = wish.vip_port_id
    ? required(lookUp(scope, PORT, wish.vip_port_id), "Port", wish.vip_port_id)
    : createVIPPort(scope, owner, wish);
  const main = port.fixed_ips.find(
    ({ subnet_id, ip_address }) =>
      subnet_id === (wish.vip_subnet_id ?? subnet_id) && ip_address === (wish.vip_address ?? ip_address),
  );
  if (!main) throw invalid("Specified VIP address not found on the specified VIP port.");
  return {
    vip_address: main.ip_address,
    vip_port_id: port.id,
    vip_subnet_id: main.subnet_id,
    vip_network_id: port.network_id,
    additional_vips: wish.vip_port_id ? [] : port.fixed_ips.filter((ip) => ip !== main),
  };
}

/** A port that the caller supplied is left alone. */
export function releaseVIP(cloud: Cloud, balancer: FakeLoadBalancer): void {
  if (cloud.state.ports.get(balancer.vip_port_id)?.name === portName(balancer))
    removePort(cloud, balancer.vip_port_id);
}
