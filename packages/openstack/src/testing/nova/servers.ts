import { randomUUID } from "node:crypto";
import { groupBy } from "@mooring/core/driver";
import { Refusal } from "@mooring/core/testing";
import { type Call, type Cloud, hexID, type Scope, store, where } from "../cloud.ts";
import { removePort } from "../neutron/ports.ts";
import type { FakeFloatingIP, FakePort } from "../neutron/records.ts";
import { revise } from "../neutron/resource.ts";
import { minorOf } from "../requests.ts";
import type { FakeFlavor, FakeNovaServer } from "./records.ts";

const FAULT_NAMES: Readonly<Record<number, string>> = {
  400: "badRequest",
  403: "forbidden",
  404: "itemNotFound",
  409: "conflictingRequest",
  429: "overLimit",
  503: "serviceUnavailable",
};

export const novaErrorBody = (code: number, message: string) => ({
  [FAULT_NAMES[code] ?? "computeFault"]: { code, message },
});

export const novaError = (status: number, message: string) =>
  new Refusal({ status, body: novaErrorBody(status, message) });

export interface NovaCall extends Call {
  /** The `47` of microversion 2.47. */
  readonly minor: number;
}

export function negotiate({ cloud, headers }: Call): number {
  const { maxMicroversion } = cloud.options;
  const modern = /\bcompute\s+([^\s,]+)/i.exec(String(headers["openstack-api-version"]))?.[1];
  const asked = modern ?? String(headers["x-openstack-nova-api-version"] ?? "2.1");
  if (asked === "latest") return minorOf(maxMicroversion);
  if (!/^[1-9]\d*\.\d+$/.test(asked))
    throw novaError(
      400,
      `API Version String ${asked} is of invalid format. Must be of format MajorNum.MinorNum.`,
    );
  const minor = minorOf(asked);
  if (asked.startsWith("2.") && minor >= 1 && minor <= minorOf(maxMicroversion)) return minor;
  throw novaError(
    406,
    `Version ${asked} is not supported by the API. Minimum is 2.1 and maximum is ${maxMicroversion}.`,
  );
}

export const DEFAULT_IMAGE = { id: "00000000-0000-4000-8000-000000000001", name: "dummy" };
const DEFAULT_ZONE = "az-a";
export const DEFAULT_FLAVOR = "m1.small";

/** Adds the flavor if the cloud lacks it. */
export function flavorNamed({ flavors }: Cloud, name: string): FakeFlavor {
  const [known] = where(flavors, (flavor) => flavor.name === name);
  const id = name === DEFAULT_FLAVOR ? "1" : randomUUID();
  return known ?? store(flavors, { id, name, vcpus: 1, ram: 512, disk: 1 });
}

const hostnameOf = (name: string) =>
  name
    .slice(0, 63)
    .toLowerCase()
    .replace(/[ _.]/g, "-")
    .replace(/[^a-z0-9-]/g, "")
    .replace(/^-+|-+$/g, "");

export const newReservationID = () => `r-${hexID().slice(0, 8)}`;

type Given = { readonly [Field in keyof FakeNovaServer]?: Readonly<FakeNovaServer[Field]> | undefined };

export function createServer(
  { cloud, projectID }: Scope,
  fields: Given & Pick<FakeNovaServer, "name" | "flavor">,
): FakeNovaServer {
  const { name, flavor, status = "ACTIVE", zone = DEFAULT_ZONE } = fields;
  cloud.zones.add(zone);
  return store(cloud.servers, {
    id: fields.id ?? randomUUID(),
    projectID,
    imageID: fields.imageID ?? DEFAULT_IMAGE.id,
    created: cloud.timestamp(),
    updated: cloud.timestamp(),
    reservationID: fields.reservationID ?? newReservationID(),
    hostname: fields.hostname ?? hostnameOf(name),
    name,
    description: fields.description === undefined ? name : fields.description,
    status,
    task: null,
    launched: status !== "BUILD",
    fault: undefined,
    zone,
    flavor,
    metadata: fields.metadata ?? {},
    tags: [...(fields.tags ?? [])],
    key_name: fields.key_name ?? null,
    user_data: fields.user_data ?? null,
    config_drive: fields.config_drive ?? false,
    group: fields.group,
    volumes: [],
    givenPorts: [],
    diskConfig: fields.diskConfig ?? "MANUAL",
    lock: undefined,
    accessIPv4: fields.accessIPv4 ?? "",
    accessIPv6: fields.accessIPv6 ?? "",
    reboots: 0,
    listedAt: fields.listedAt ?? Number.NEGATIVE_INFINITY,
    cellDown: false,
  });
}

/** Makes the changes, and notes when. */
export function touch(cloud: Cloud, server: FakeNovaServer, changes: Given): void {
  Object.assign(server, changes, { updated: cloud.timestamp() });
}

export const userOf = ({ identities }: Cloud, projectID: string) =>
  identities.users.find(({ project }) => project.id === projectID)?.id;

export const boundTo = ({ id, zone }: FakeNovaServer) => ({ device_id: id, device_owner: `compute:${zone}` });

export const portsOf = ({ state }: Cloud, { id }: FakeNovaServer) =>
  where(state.ports, (port) => port.device_id === id);

export function releasePort(cloud: Cloud, server: FakeNovaServer, port: FakePort): void {
  if (!server.givenPorts.includes(port.id)) removePort(cloud, port.id);
  else revise(cloud, port, { device_id: "", device_owner: "", status: "DOWN" });
  server.givenPorts = server.givenPorts.filter((id) => id !== port.id);
}

export function removeShelvedImage({ state: { images } }: Cloud, server: FakeNovaServer): void {
  for (const { id } of where(images, (image) => image.instance_uuid === server.id)) images.delete(id);
}

export function removeServer(cloud: Cloud, server: FakeNovaServer): void {
  for (const port of portsOf(cloud, server)) releasePort(cloud, server, port);
  removeShelvedImage(cloud, server);
  for (const { id, delete_on_termination } of server.volumes) {
    const volume = cloud.state.volumes.get(id);
    // Cinder refuses to delete a volume in any other state, and Nova goes on regardless.
    if (volume?.status !== "in-use") continue;
    if (delete_on_termination) cloud.state.volumes.delete(id);
    else volume.status = "available";
  }
  cloud.servers.delete(server.id);
}

export const cellIsDown = () =>
  novaError(500, "Unexpected API Error. <class 'nova.exception.NovaException'>");

export function findServer({ cloud, projectID }: Scope, id: string): FakeNovaServer {
  const server = cloud.servers.get(id);
  if (server?.projectID !== projectID) throw novaError(404, `Instance ${id} could not be found.`);
  return server;
}

/** The `vm_state` and `power_state` behind a status, where they are not its own name and "running". */
const STATES: Readonly<Record<string, readonly [string, number]>> = {
  BUILD: ["building", 0],
  REBOOT: ["active", 1],
  REBUILD: ["active", 1],
  HARD_REBOOT: ["active", 1],
  SHUTOFF: ["stopped", 4],
  PAUSED: ["paused", 3],
  SUSPENDED: ["suspended", 7],
  SHELVED: ["shelved", 4],
  SHELVED_OFFLOADED: ["shelved_offloaded", 4],
  SOFT_DELETED: ["soft-delete", 4],
};

export const statesOf = ({ status }: FakeNovaServer) => STATES[status] ?? [status.toLowerCase(), 1];

const bookmark = (cloud: Cloud, path: string) => ({ rel: "bookmark", href: `${cloud.url}/compute/${path}` });

export const linksTo = (cloud: Cloud, path: string) => [
  { rel: "self", href: `${cloud.url}/compute/v2.1/${path}` },
  bookmark(cloud, path),
];

function showFlavor({ cloud, minor }: NovaCall, { flavor: { id, name, ...sizes } }: FakeNovaServer) {
  if (minor < 47) return { id, links: [bookmark(cloud, `flavors/${id}`)] };
  return { original_name: name, ...sizes, ephemeral: 0, swap: 0, extra_specs: {} };
}

/** All that Nova lists of a server whose cell does not answer. */
const showUnreachable = (cloud: Cloud, { id, created, projectID }: FakeNovaServer) => ({
  id,
  status: "UNKNOWN",
  tenant_id: projectID,
  created: `${created}Z`,
  links: linksTo(cloud, `servers/${id}`),
});

/** What Nova knows of a server without asking its cell. */
export const showOutline = (call: NovaCall, server: FakeNovaServer) => ({
  user_id: userOf(call.cloud, server.projectID),
  ...showUnreachable(call.cloud, server),
  image: server.imageID && { id: server.imageID, links: [bookmark(call.cloud, `images/${server.imageID}`)] },
  flavor: showFlavor(call, server),
  "OS-EXT-AZ:availability_zone": "UNKNOWN",
  "OS-EXT-STS:power_state": 0,
});

/** Only the reply about one server has this. A real list has it for the servers of just one cell. */
export const showFault = ({ status, fault: message, created }: FakeNovaServer) =>
  status === "ERROR" && message !== undefined && { fault: { code: 500, created: `${created}Z`, message } };

/** Reads the ports once for all of the servers. */
export function showServers(call: NovaCall, servers: readonly FakeNovaServer[]): object[] {
  const { state } = call.cloud;
  const ids = new Set(servers.map(({ id }) => id));
  const ports = groupBy(
    where(state.ports, (port) => ids.has(port.device_id)),
    (port) => [port.device_id],
  );
  const floatingIPs = groupBy(state.floatingIPs.values(), (ip) => [ip.port_id]);
  return servers.map((server) =>
    server.cellDown
      ? showUnreachable(call.cloud, server)
      : showServer(call, server, ports.get(server.id) ?? [], floatingIPs),
  );
}

export const showGroups = ({ minor }: NovaCall, { group }: FakeNovaServer) =>
  minor >= 71 && { server_groups: group ? [group] : [] };

const ONLY_WHEN_READ = /^(OS-EXT-(AZ|STS)|OS-SRV-USG|os-extended|config_drive|key_name|security_groups)/;

/** The reply to an update or a rebuild, which says less before 2.75. */
export function showChanged(call: NovaCall, server: FakeNovaServer): object {
  const shown = { ...showServers(call, [server])[0], ...showFault(server), ...showGroups(call, server) };
  if (call.minor >= 75) return shown;
  const kept = Object.entries(shown).filter(([key]) => !ONLY_WHEN_READ.test(key));
  return { ...Object.fromEntries(kept), addresses: addressesOf(call.cloud, server) };
}

/** By the network's name, without each address's type and MAC. */
export function addressesOf(cloud: Cloud, server: FakeNovaServer) {
  const floatingIPs = groupBy(cloud.state.floatingIPs.values(), (ip) => [ip.port_id]);
  const byNetwork = showAddresses(
    cloud,
    server.status === "BUILD" ? [] : portsOf(cloud, server),
    floatingIPs,
  );
  return Object.fromEntries(
    Object.entries(byNetwork).map(([name, all]) => [
      name,
      all.map(({ version, addr }) => ({ version, addr })),
    ]),
  );
}

type FloatingIPsByPort = ReadonlyMap<string | null, readonly FakeFloatingIP[]>;

function showServer(
  call: NovaCall,
  server: FakeNovaServer,
  ports: readonly FakePort[],
  floatingIPs: FloatingIPsByPort,
) {
  const { cloud, minor } = call;
  const { name, status, metadata, accessIPv4, accessIPv6, created } = server;
  const [vmState, powerState] = statesOf(server);
  const hasHost = status !== "SHELVED_OFFLOADED" && server.fault === undefined;
  const groups = ports.flatMap((port) =>
    port.security_groups.flatMap((id) => cloud.state.securityGroups.get(id) ?? []),
  );
  return {
    name,
    ...showOutline(call, server),
    status,
    metadata,
    accessIPv4,
    accessIPv6,
    hostId: hasHost ? server.projectID.padEnd(56, "0") : "",
    updated: `${server.updated}Z`,
    addresses: status === "BUILD" ? {} : showAddresses(cloud, ports, floatingIPs),
    ...(["ACTIVE", "BUILD", "REBUILD"].includes(status) && { progress: 0 }),
    ...(groups.length > 0 && { security_groups: groups.map((group) => ({ name: group.name })) }),
    config_drive: server.config_drive ? "True" : "",
    key_name: server.key_name,
    "OS-DCF:diskConfig": server.diskConfig,
    "OS-EXT-AZ:availability_zone": hasHost ? server.zone : "",
    "OS-SRV-USG:launched_at": server.launched ? `${created}.000000` : null,
    "OS-SRV-USG:terminated_at": null,
    "OS-EXT-STS:task_state": server.task,
    "OS-EXT-STS:vm_state": vmState,
    "OS-EXT-STS:power_state": powerState,
    "os-extended-volumes:volumes_attached": server.volumes.map((volume) =>
      minor >= 3 ? volume : { id: volume.id },
    ),
    ...(minor >= 9 && { locked: server.lock !== undefined }),
    ...(minor >= 19 && { description: server.description }),
    ...(minor >= 26 && { tags: server.tags }),
    ...(minor >= 63 && { trusted_image_certificates: null }),
    ...(minor >= 73 && { locked_reason: server.lock?.reason ?? null }),
    ...(minor >= 90 && { "OS-EXT-SRV-ATTR:hostname": server.hostname }),
  };
}

function showAddresses({ state }: Cloud, ports: readonly FakePort[], floatingIPs: FloatingIPsByPort) {
  const entriesOf = (port: FakePort) => {
    const entry = (addr: string, type: string) => ({
      version: addr.includes(":") ? 6 : 4,
      addr,
      "OS-EXT-IPS:type": type,
      "OS-EXT-IPS-MAC:mac_addr": port.mac_address,
    });
    return [
      ...port.fixed_ips.map((ip) => entry(ip.ip_address, "fixed")),
      ...(floatingIPs.get(port.id) ?? []).map((ip) => entry(ip.floating_ip_address, "floating")),
    ];
  };
  const byNetwork = groupBy(ports, (port) => [state.networks.get(port.network_id)?.name ?? ""]);
  return Object.fromEntries([...byNetwork].map(([name, onIt]) => [name, onIt.flatMap(entriesOf)]));
}
