import { randomUUID } from "node:crypto";
import { CloudError } from "@mooring/core";
import { canonicalIP, cidrContains, quote } from "@mooring/core/driver";
import type { Cloud, Scope } from "../cloud.ts";
import { subnetsOf } from "../neutron/addresses.ts";
import { allocateFloatingIP } from "../neutron/floating-ips.ts";
import { createPort, removePort } from "../neutron/ports.ts";
import type { FakePort } from "../neutron/records.ts";
import type { Server } from "../nova/records.ts";
import {
  boundTo,
  createServer,
  DEFAULT_FLAVOR,
  flavorNamed,
  portsOf,
  removeServer,
} from "../nova/servers.ts";
import type { AddedServer, PortSpec, ServerChanges, ServerSpec, ServerState } from "../specs.ts";
import { networkNamed, scopeNamed } from "./lookup.ts";

export const statusOf = (state: ServerState) =>
  state === "running" ? "ACTIVE" : state === "stopped" ? "SHUTOFF" : state;

function addFloatingIP(scope: Scope, port: FakePort, address: string | true): void {
  const attachment = { port_id: port.id, fixed_ip_address: port.fixed_ips[0]?.ip_address ?? null };
  const network = networkNamed(scope.cloud, "public");
  const isOurs =
    address !== true && subnetsOf(scope.cloud, network).some(({ cidr }) => cidrContains(cidr, address));
  // A test may name any address, even one that the external network does not have.
  const wish = isOurs ? { ip_address: address } : {};
  allocateFloatingIP(scope, network, wish, {
    ...attachment,
    ...(address !== true && { floating_ip_address: address }),
  });
}

function addPort(scope: Scope, spec: PortSpec, device: Partial<FakePort>): FakePort {
  const wishes = spec.addresses?.map((address) => ({ ip_address: canonicalIP(address) }));
  const fields = { ...device, status: spec.status ?? "ACTIVE", port_security_enabled: spec.portSecurity };
  const port = createPort(scope, networkNamed(scope.cloud, spec.network ?? "private"), wishes, fields);
  if (spec.floatingIP) addFloatingIP(scope, port, spec.floatingIP);
  if (spec.subports) port.trunk_details = addTrunk(scope, spec.subports);
  return port;
}

function addTrunk(scope: Scope, subports: readonly PortSpec[]) {
  const trunk_id = randomUUID();
  const sub_ports = subports.map((spec, index) => {
    const { id, mac_address } = addPort(scope, spec, { device_id: trunk_id, device_owner: "trunk:subport" });
    return { port_id: id, mac_address, segmentation_type: "vlan", segmentation_id: 100 + index };
  });
  return { trunk_id, sub_ports };
}

const addPorts = (cloud: Cloud, server: Server, specs: readonly PortSpec[]) =>
  specs.map((spec) => addPort({ cloud, projectID: server.projectID }, spec, boundTo(server)));

export function addServer(cloud: Cloud, spec: ServerSpec): AddedServer {
  if (spec.id && cloud.servers.has(spec.id))
    throw new CloudError(`The fake already has a server ${quote(spec.id)}.`, {
      code: "rejected",
      hint: "Leave id out.",
    });
  const server = createServer(scopeNamed(cloud, spec.project), {
    ...spec,
    name: spec.name ?? `server-${cloud.servers.size + 1}`,
    status: statusOf(spec.state ?? "running"),
    flavor: flavorNamed(cloud, spec.flavor ?? DEFAULT_FLAVOR),
  });
  try {
    const ports = addPorts(cloud, server, spec.ports ?? [{}]);
    const { id, name } = server;
    const address = ports[0]?.fixed_ips[0]?.ip_address ?? "";
    return { id, name, providerID: `openstack:///${id}`, address, portIDs: ports.map((port) => port.id) };
  } catch (error) {
    removeServer(cloud, server);
    throw error;
  }
}

export function updateServer(
  cloud: Cloud,
  server: Server,
  { flavor, ports, ...changes }: ServerChanges,
): void {
  const given = Object.entries(changes).filter(([, value]) => value !== undefined);
  Object.assign(server, Object.fromEntries(given), flavor && { flavor: flavorNamed(cloud, flavor) });
  if (!ports) return;
  for (const { id } of portsOf(cloud, server)) removePort(cloud, id);
  addPorts(cloud, server, ports);
}
