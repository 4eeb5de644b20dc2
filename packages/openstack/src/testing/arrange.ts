import { CloudError } from "@mooring/core";
import { canonicalIP, cidrContains, quote } from "@mooring/core/driver";
import { Refusal } from "@mooring/core/testing";
import { type Cloud, hexID, type Scope, where } from "./cloud.ts";
import { addImage } from "./glance.ts";
import { allocateFloatingIP } from "./neutron/floating-ips.ts";
import { createNetwork, networks, subnetsOf } from "./neutron/networks.ts";
import { createPort, removePort } from "./neutron/ports.ts";
import type { FakeNetwork, FakePort, FakeRouter } from "./neutron/records.ts";
import { messageOf } from "./neutron/resource.ts";
import { addInterface, routers } from "./neutron/routers.ts";
import { defaultGroup } from "./neutron/security-groups.ts";
import { createSubnet } from "./neutron/subnets.ts";
import { createTrunk } from "./neutron/trunks.ts";
import type { FakeNovaServer } from "./nova/records.ts";
import {
  boundTo,
  createServer,
  DEFAULT_FLAVOR,
  DEFAULT_IMAGE,
  flavorNamed,
  portsOf,
  removeServer,
} from "./nova/servers.ts";
import type {
  AddedNetwork,
  AddedServer,
  NetworkSpec,
  PortSpec,
  ServerChanges,
  ServerSpec,
  ServerState,
  SubnetSpec,
} from "./types.ts";

export function existing<Item>(item: Item | undefined, what: string, name: string, hint: string): Item {
  if (item) return item;
  throw new CloudError(`The fake has no ${what} ${quote(name)}.`, { code: "not-found", hint });
}

function scopeNamed(cloud: Cloud, name = "demo"): Scope {
  const user = cloud.identities.users.find(({ project }) => project.name === name || project.id === name);
  return { cloud, projectID: existing(user, "project", name, 'Use "demo" or "other".').project.id };
}

function networkNamed({ state }: Cloud, name: string) {
  const network = state.networks.get(name) ?? where(state.networks, (other) => other.name === name)[0];
  return existing(network, "network", name, "Add it with addNetwork.");
}

export const serverWithID = ({ servers }: Cloud, id: string) =>
  existing(servers.get(id), "server", id, "Pass the id that addServer gave.");

/** Turns what Neutron would have answered into an error for the test's author. */
export function explained<Result>(what: string, arrange: () => Result): Result {
  try {
    return arrange();
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    throw new CloudError(`The fake cannot ${what}: ${messageOf(error)}`, {
      code: "rejected",
      hint: "Use free addresses inside the network's subnets. addNetwork makes a network with others.",
    });
  }
}

function addSubnet(scope: Scope, network: FakeNetwork, spec: string | SubnetSpec) {
  const {
    cidr,
    name = `${network.name}-subnet`,
    tags = [],
  } = typeof spec === "string" ? { cidr: spec } : spec;
  const subnet = createSubnet(scope, {
    name,
    cidr,
    network_id: network.id,
    ip_version: cidr.includes(":") ? 6 : 4,
  });
  return Object.assign(subnet, { tags: [...tags] });
}

export function addNetwork(cloud: Cloud, spec: NetworkSpec, router?: FakeRouter): AddedNetwork {
  const { id, name, external = false, shared = false } = spec;
  const scope = external && !spec.project ? { cloud, projectID: hexID() } : scopeNamed(cloud, spec.project);
  const network = createNetwork(scope, { name, shared, "router:external": external, ...(id && { id }) });
  if (external) network.is_default = false;
  try {
    const subnets = (spec.subnets ?? []).map((entry) => addSubnet(scope, network, entry));
    if (spec.routed && router) for (const subnet of subnets) addInterface(scope, router, subnet);
  } catch (error) {
    networks.remove(scope, network);
    throw error;
  }
  return { id: network.id, name, subnetIDs: [...network.subnets] };
}

/** What every fake starts with. Both ranges have room for thousands of addresses. */
export function seed(cloud: Cloud) {
  const scope = scopeNamed(cloud);
  for (const { name } of cloud.identities.users) defaultGroup(scopeNamed(cloud, name));
  flavorNamed(cloud, DEFAULT_FLAVOR);
  addImage(cloud, DEFAULT_IMAGE);
  const external = addNetwork(cloud, {
    name: "public",
    external: true,
    subnets: ["203.0.113.0/24", "198.18.0.0/16"],
  });
  const router = routers.create(scope, {
    name: "router",
    external_gateway_info: { network_id: external.id },
  });
  const network = addNetwork(cloud, { name: "private", subnets: ["10.0.0.0/16"], routed: true }, router);
  return {
    user: cloud.identities.demo.id,
    project: scope.projectID,
    network: network.id,
    subnet: network.subnetIDs[0] ?? "",
    router: router.id,
    externalNetwork: external.id,
    externalSubnet: external.subnetIDs[0] ?? "",
  };
}

export const statusOf = (state: ServerState) =>
  state === "running" ? "ACTIVE" : state === "stopped" ? "SHUTOFF" : state;

function addFloatingIP(scope: Scope, port: FakePort, address: string | true): void {
  const attachment = { port_id: port.id, fixed_ip_address: port.fixed_ips[0]?.ip_address ?? null };
  const network = networkNamed(scope.cloud, "public");
  const isOurs =
    address !== true && subnetsOf(scope.cloud, network).some(({ cidr }) => cidrContains(cidr, address));
  // A test may name any address, even one that the external network does not have.
  const desired = isOurs ? { ip_address: address } : {};
  allocateFloatingIP(scope, network, desired, {
    ...attachment,
    ...(address !== true && { floating_ip_address: address }),
  });
}

function addPort(scope: Scope, spec: PortSpec, device: Partial<FakePort>): FakePort {
  const desiredIPs = spec.addresses?.map((address) => ({ ip_address: canonicalIP(address) }));
  const fields = { ...device, status: spec.status ?? "ACTIVE", port_security_enabled: spec.portSecurity };
  const port = createPort(scope, networkNamed(scope.cloud, spec.network ?? "private"), desiredIPs, fields);
  if (spec.floatingIP) addFloatingIP(scope, port, spec.floatingIP);
  if (spec.subports) addTrunk(scope, port, spec.subports);
  return port;
}

function addTrunk(scope: Scope, parent: FakePort, subports: readonly PortSpec[]): void {
  const sub_ports = subports.map((spec, index) => ({
    port_id: addPort(scope, spec, {}).id,
    segmentation_type: "vlan" as const,
    segmentation_id: 100 + index,
  }));
  createTrunk(scope, { port_id: parent.id, sub_ports }).status = parent.status;
}

const addPorts = (cloud: Cloud, server: FakeNovaServer, specs: readonly PortSpec[]) =>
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
  server: FakeNovaServer,
  { flavor, ports, ...changes }: ServerChanges,
): void {
  const given = Object.entries(changes).filter(([, value]) => value !== undefined);
  Object.assign(server, Object.fromEntries(given), flavor && { flavor: flavorNamed(cloud, flavor) });
  cloud.zones.add(server.zone);
  if (!ports) return;
  for (const { id } of portsOf(cloud, server)) removePort(cloud, id);
  addPorts(cloud, server, ports);
}
