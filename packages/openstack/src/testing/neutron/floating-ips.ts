import { familyOf } from "@mooring/core/driver";
import { z } from "zod";
import { type Cloud, type Scope, store, where } from "../cloud.ts";
import { ipField, textField } from "../requests.ts";
import { subnetsOf } from "./networks.ts";
import { createPort, DETACHED, isOn, servicePort } from "./ports.ts";
import type { FakeFixedIP, FakeFloatingIP, FakeNetwork } from "./records.ts";
import {
  badRequestFor,
  FLOATING_IP,
  find,
  forbidden,
  NETWORK,
  neutronError,
  newRecord,
  PORT,
  parse,
  type Resource,
} from "./resource.ts";
import { INTERFACE_OWNER } from "./routers.ts";

const changeable = z
  .strictObject({
    description: textField,
    port_id: z.string().nullable(),
    fixed_ip_address: ipField.nullable(),
  })
  .partial();

const newFloatingIP = changeable.extend({
  floating_network_id: z.string(),
  subnet_id: z.string().nullish(),
  floating_ip_address: ipField.nullish(),
});

const refuse = (reason: string) => badRequestFor("floatingip", reason);

/** Takes an address on the external network, through a port that belongs to no project. */
export function allocateFloatingIP(
  scope: Scope,
  network: FakeNetwork,
  desired: Partial<FakeFixedIP>,
  fields: Partial<FakeFloatingIP>,
): FakeFloatingIP {
  const { cloud } = scope;
  const record = newRecord(scope);
  const holder = servicePort("network:floatingip", record.id);
  const port = createPort({ cloud, projectID: "" }, network, [desired], holder);
  return store(cloud.state.floatingIPs, {
    floating_ip_address: port.fixed_ips[0]?.ip_address ?? "",
    ...record,
    floating_network_id: network.id,
    status: "DOWN",
    dns_domain: "",
    dns_name: "",
    ...DETACHED,
    ...fields,
  });
}

function routerBetween({ state }: Cloud, subnetID: string, externalID: string) {
  return where(state.ports, (port) => port.device_owner === INTERFACE_OWNER && isOn(port, subnetID))
    .map((port) => state.routers.get(port.device_id))
    .find((router) => router?.external_gateway_info?.network_id === externalID);
}

function attachment(scope: Scope, externalID: string, fields: z.output<typeof changeable>, ownID?: string) {
  if (!fields.port_id) return DETACHED;
  const port = find(scope, PORT, fields.port_id);
  const fixed = port.fixed_ips.find(
    ({ ip_address }) =>
      familyOf(ip_address) === "IPv4" && ip_address === (fields.fixed_ip_address ?? ip_address),
  );
  if (!fixed) throw refuse(`Cannot add floating IP to port ${port.id} that has no such fixed IPv4 address`);
  const router = routerBetween(scope.cloud, fixed.subnet_id, externalID);
  if (!router) {
    const message = `External network ${externalID} is not reachable from subnet ${fixed.subnet_id}.  Therefore, cannot associate Port ${port.id} with a Floating IP.`;
    throw neutronError(404, "ExternalGatewayForFloatingIPNotFound", message);
  }
  const isRival = (other: FakeFloatingIP) =>
    other.id !== ownID &&
    other.port_id === port.id &&
    other.fixed_ip_address === fixed.ip_address &&
    other.floating_network_id === externalID;
  if (where(scope.cloud.state.floatingIPs, isRival).length > 0) {
    const message = `Cannot associate floating IP with port ${port.id} using fixed IP ${fixed.ip_address}, as that fixed IP already has a floating IP on external network ${externalID}.`;
    throw neutronError(409, "FloatingIPPortAlreadyAssociated", message);
  }
  return { port_id: port.id, fixed_ip_address: fixed.ip_address, router_id: router.id };
}

export const floatingIPs: Resource<FakeFloatingIP> = {
  kind: FLOATING_IP,
  filters: [
    "floating_ip_address",
    "floating_network_id",
    "router_id",
    "port_id",
    "fixed_ip_address",
    "status",
  ],
  create(scope, body) {
    const fields = parse(newFloatingIP, body);
    if (fields.floating_ip_address) throw forbidden("create_floatingip:floating_ip_address");
    const network = find(scope, NETWORK, fields.floating_network_id);
    if (!network["router:external"]) throw refuse(`Network ${network.id} is not a valid external network`);
    if (!subnetsOf(scope.cloud, network).some((subnet) => subnet.ip_version === 4))
      throw refuse(`Network ${network.id} does not contain any IPv4 subnet`);
    const settings = { description: fields.description ?? "", ...attachment(scope, network.id, fields) };
    return allocateFloatingIP(scope, network, { subnet_id: fields.subnet_id ?? undefined }, settings);
  },
  changes(scope, { id, floating_network_id }, body) {
    const fields = parse(changeable, body);
    // An empty update detaches too.
    const staysAttached = fields.port_id === undefined && fields.description !== undefined;
    return staysAttached ? fields : { ...fields, ...attachment(scope, floating_network_id, fields, id) };
  },
  remove({ cloud: { state } }, { id }) {
    for (const holder of where(state.ports, (port) => port.device_id === id)) state.ports.delete(holder.id);
    state.floatingIPs.delete(id);
  },
  show({ cloud }, floatingIP) {
    const port = cloud.state.ports.get(floatingIP.port_id ?? "");
    if (!port) return { port_details: null, ...floatingIP };
    const { name, network_id, mac_address, admin_state_up, status, device_id, device_owner } = port;
    const port_details = { name, network_id, mac_address, admin_state_up, status, device_id, device_owner };
    return { port_details, ...floatingIP };
  },
};
