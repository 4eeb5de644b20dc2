import type { Endpoints, FakeReply } from "@mooring/core/testing";
import { z } from "zod";
import { ok, where } from "../cloud.ts";
import { createPort } from "../neutron/ports.ts";
import type { FakeNetwork, FakePort, FakeSecurityGroup } from "../neutron/records.ts";
import { GROUP, lookUp, NETWORK, PORT, revise } from "../neutron/resource.ts";
import { ipField } from "../requests.ts";
import type { FakeNovaServer } from "./records.ts";
import {
  ACCEPTED,
  findReachable,
  findUnlocked,
  lacking,
  nameField,
  parseBody,
  refuseUnless,
} from "./requests.ts";
import {
  addressesOf,
  boundTo,
  findServer,
  type NovaCall,
  novaError,
  portsOf,
  releasePort,
} from "./servers.ts";

// A server's ports, addresses and security groups, all of which Neutron keeps.

/** A port that exists, or the network and address of one for Nova to make. */
export type Connection =
  { readonly port: FakePort } | { readonly network: FakeNetwork; readonly address?: string | undefined };

export const connectionField = z
  .strictObject({ uuid: z.guid(), port: z.guid().nullable(), fixed_ip: ipField, tag: z.string() })
  .partial();

/** `missing` is the status for what cannot be found. */
export function findConnection(
  call: NovaCall,
  asked: z.output<typeof connectionField>,
  missing: number,
): Connection {
  if (asked.tag !== undefined) throw lacking("tags on a server's devices");
  if (asked.port) {
    if (asked.fixed_ip) throw novaError(400, "Specified Fixed IP cannot be used with a port.");
    const port = lookUp(call, PORT, asked.port);
    if (!port) throw novaError(missing, `Port id ${asked.port} could not be found.`);
    if (port.device_id) throw novaError(409, `Port ${port.id} is still in use.`);
    return { port };
  }
  const network = lookUp(call, NETWORK, asked.uuid ?? "");
  if (!network) throw novaError(missing, `Network ${asked.uuid} could not be found.`);
  if (network.subnets.length === 0)
    throw novaError(400, `Network ${network.id} requires a subnet in order to boot instances on.`);
  const address = asked.fixed_ip;
  if (address && network.subnets.some((id) => call.cloud.state.ports.isTaken(id, address)))
    throw novaError(400, `Fixed IP address ${address} is already in use.`);
  return { network, address };
}

const usableNetworks = ({ cloud, projectID }: NovaCall) =>
  where(cloud.state.networks, (each) => each.project_id === projectID || each.shared);

/** The project's one network, if it has any. */
export function defaultConnections(call: NovaCall): Connection[] {
  const usable = usableNetworks(call);
  if (usable.length <= 1) return usable.map((network) => ({ network }));
  throw novaError(409, "Multiple possible networks found, use a Network ID to be more specific.");
}

/** Only a port that Nova makes gets the groups. */
export function connect(
  call: NovaCall,
  server: FakeNovaServer,
  connection: Connection,
  groups: readonly string[] = [],
): FakePort {
  const bound = { ...boundTo(server), status: "ACTIVE" };
  if ("port" in connection) {
    revise(call.cloud, connection.port, bound);
    server.givenPorts.push(connection.port.id);
    return connection.port;
  }
  const { network, address } = connection;
  const fields = { ...bound, ...(groups.length > 0 && { security_groups: [...groups] }) };
  return createPort(call, network, address ? [{ ip_address: address }] : undefined, fields);
}

export function findSecurityGroup(call: NovaCall, name: string, missing: number): string {
  const { securityGroups } = call.cloud.state;
  const named = where(securityGroups, (each) => each.project_id === call.projectID && each.name === name);
  if (named.length > 1) throw novaError(409, `Multiple security_group matches found for name '${name}'.`);
  const group = lookUp(call, GROUP, name) ?? named[0];
  if (group) return group.id;
  throw novaError(missing, `Security group ${name} not found.`);
}

const groupNamedIn = (call: NovaCall, fields: unknown) =>
  findSecurityGroup(call, parseBody(z.object({ name: nameField }), fields).name, 404);

export function addSecurityGroup(call: NovaCall, server: FakeNovaServer, fields: unknown): FakeReply {
  const id = groupNamedIn(call, fields);
  for (const port of portsOf(call.cloud, server)) {
    if (!port.port_security_enabled)
      throw novaError(
        400,
        "Network requires port_security_enabled and subnet associated in order to apply security groups.",
      );
    revise(call.cloud, port, { security_groups: [...new Set([...port.security_groups, id])] });
  }
  return ACCEPTED;
}

export function removeSecurityGroup(call: NovaCall, server: FakeNovaServer, fields: unknown): FakeReply {
  const id = groupNamedIn(call, fields);
  const ports = portsOf(call.cloud, server).filter((port) => port.security_groups.includes(id));
  if (ports.length === 0)
    throw novaError(404, `Security group ${id} not associated with the instance ${server.id}`);
  for (const port of ports)
    revise(call.cloud, port, { security_groups: port.security_groups.filter((other) => other !== id) });
  return ACCEPTED;
}

const TAKES_INTERFACES = ["ACTIVE", "PAUSED", "SHUTOFF"];

const attachmentBody = z.strictObject({
  interfaceAttachment: z
    .strictObject({
      net_id: z.guid(),
      port_id: z.guid(),
      fixed_ips: z.tuple([z.strictObject({ ip_address: ipField })]),
      tag: z.string(),
    })
    .partial()
    .default({}),
});

const showInterface = ({ minor }: NovaCall, port: FakePort) => ({
  net_id: port.network_id,
  port_id: port.id,
  mac_addr: port.mac_address,
  port_state: port.status,
  fixed_ips: port.fixed_ips,
  ...(minor >= 70 && { tag: null }),
});

function findInterface(call: NovaCall, server: FakeNovaServer, portID: string): FakePort {
  const port = lookUp(call, PORT, portID);
  if (port?.device_id === server.id) return port;
  throw novaError(404, `Port ${portID} is not attached to instance ${server.id}`);
}

const NOVA_NETWORK_FIELDS = "cidr netmask gateway broadcast dns1 dns2 cidr_v6 gateway_v6 netmask_v6".split(
  " ",
);

/** Up to 2.35, Nova passes some requests on to Neutron. */
function requireProxy({ minor }: NovaCall): void {
  if (minor >= 36) throw novaError(404, "The resource could not be found.");
}

function showSecurityGroup({ cloud }: NovaCall, group: FakeSecurityGroup) {
  const { id, name, description, tenant_id, security_group_rules } = group;
  const rules = security_group_rules
    .filter(({ direction }) => direction === "ingress")
    .map((rule) => {
      const remote = cloud.state.securityGroups.get(rule.remote_group_id ?? "");
      return {
        id: rule.id,
        parent_group_id: id,
        ip_protocol: rule.protocol,
        from_port: rule.port_range_min,
        to_port: rule.port_range_max,
        group: remote ? { name: remote.name, tenant_id: remote.tenant_id } : {},
        ip_range: remote ? {} : { cidr: rule.remote_ip_prefix ?? "0.0.0.0/0" },
      };
    });
  return { id, name, description, tenant_id, rules };
}

export const networkingEndpoints: Endpoints<NovaCall> = {
  "GET /servers/:id/os-interface": (call, id) =>
    ok({
      interfaceAttachments: portsOf(call.cloud, findServer(call, id)).map((port) =>
        showInterface(call, port),
      ),
    }),
  "POST /servers/:id/os-interface"(call, id) {
    const server = findUnlocked(call, id);
    const { net_id, port_id, fixed_ips, tag } = parseBody(attachmentBody, call.body).interfaceAttachment;
    if (net_id && port_id) throw novaError(400, "Must not input both network_id and port_id");
    if (fixed_ips && !net_id) throw novaError(400, "Must input network_id when request IP address");
    refuseUnless(server, "attach_interface", TAKES_INTERFACES);
    const asked = { uuid: net_id, port: port_id, fixed_ip: fixed_ips?.[0].ip_address, tag };
    const [connection] =
      net_id || port_id || tag ? [findConnection(call, asked, 404)] : defaultConnections(call);
    if (!connection) throw novaError(400, "No specific network was requested and none are available.");
    return ok({ interfaceAttachment: showInterface(call, connect(call, server, connection)) });
  },
  "GET /servers/:id/os-interface/:port": (call, id, port) =>
    ok({ interfaceAttachment: showInterface(call, findInterface(call, findServer(call, id), port)) }),
  "DELETE /servers/:id/os-interface/:port"(call, id, portID) {
    const server = findUnlocked(call, id);
    const port = findInterface(call, server, portID);
    refuseUnless(server, "detach_interface", TAKES_INTERFACES);
    call.cloud.pending.add(() => releasePort(call.cloud, server, port));
    return ACCEPTED;
  },

  "GET /servers/:id/ips": (call, id) => ok({ addresses: addressesOf(call.cloud, findReachable(call, id)) }),
  "GET /servers/:id/ips/:network"(call, id, network) {
    const addresses = addressesOf(call.cloud, findReachable(call, id));
    if (!Object.hasOwn(addresses, network))
      throw novaError(404, "Instance is not a member of specified network");
    return ok({ [network]: addresses[network] });
  },

  "GET /os-security-groups"(call) {
    requireProxy(call);
    const own = where(call.cloud.state.securityGroups, ({ project_id }) => project_id === call.projectID);
    return ok({ security_groups: own.map((group) => showSecurityGroup(call, group)) });
  },
  "GET /os-security-groups/:id"(call, id) {
    requireProxy(call);
    if (!z.guid().safeParse(id).success) throw novaError(400, "Security group id should be uuid");
    const group = lookUp(call, GROUP, id);
    if (!group) throw novaError(404, `Security group ${id} not found.`);
    return ok({ security_group: showSecurityGroup(call, group) });
  },
  "GET /os-networks"(call) {
    requireProxy(call);
    const blanks = Object.fromEntries(NOVA_NETWORK_FIELDS.map((field) => [field, null]));
    const visible = where(call.cloud.state.networks, ({ id }) => lookUp(call, NETWORK, id) !== undefined);
    return ok({ networks: visible.map(({ id, name }) => ({ id, label: name, ...blanks })) });
  },
};
