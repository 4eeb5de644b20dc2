import { groupBy } from "@mooring/core/driver";
import { type Cloud, where } from "../cloud.ts";
import type { FakeFloatingIP, FakePort } from "../neutron/records.ts";
import type { NovaCall } from "./microversion.ts";
import type { Server } from "./records.ts";

/** The `vm_state` and `power_state` behind a status, where they are not its own name and "running". */
const STATES: Readonly<Record<string, readonly [string, number]>> = {
  BUILD: ["building", 0],
  REBOOT: ["active", 1],
  HARD_REBOOT: ["active", 1],
  SHUTOFF: ["stopped", 4],
  PAUSED: ["paused", 3],
  SUSPENDED: ["suspended", 7],
  SHELVED: ["shelved", 4],
  SHELVED_OFFLOADED: ["shelved_offloaded", 4],
  SOFT_DELETED: ["soft-delete", 4],
};

export const statesOf = ({ status }: Server) => STATES[status] ?? [status.toLowerCase(), 1];

const bookmark = (cloud: Cloud, path: string) => ({ rel: "bookmark", href: `${cloud.url}/compute/${path}` });

export const linksTo = (cloud: Cloud, path: string) => [
  { rel: "self", href: `${cloud.url}/compute/v2.1/${path}` },
  bookmark(cloud, path),
];

function showFlavor({ cloud, minor }: NovaCall, { flavor: { id, name, ...sizes } }: Server) {
  if (minor < 47) return { id, links: [bookmark(cloud, `flavors/${id}`)] };
  return { ...sizes, ephemeral: 0, swap: 0, original_name: name, extra_specs: {} };
}

/** All that Nova lists of a server whose cell does not answer. */
const showUnreachable = (cloud: Cloud, { id, created, projectID }: Server) => ({
  id,
  status: "UNKNOWN",
  tenant_id: projectID,
  created: `${created}Z`,
  links: linksTo(cloud, `servers/${id}`),
});

/** What Nova knows of a server without asking its cell. */
export const showOutline = (call: NovaCall, server: Server) => ({
  ...showUnreachable(call.cloud, server),
  user_id: call.cloud.identities.users.find(({ project }) => project.id === server.projectID)?.id,
  image: { id: server.imageID, links: [bookmark(call.cloud, `images/${server.imageID}`)] },
  flavor: showFlavor(call, server),
  "OS-EXT-AZ:availability_zone": "UNKNOWN",
  "OS-EXT-STS:power_state": 0,
});

/** Reads the ports once for all of the servers. */
export function showServers(call: NovaCall, servers: readonly Server[]): object[] {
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

type FloatingIPsByPort = ReadonlyMap<string | null, readonly FakeFloatingIP[]>;

function showServer(
  call: NovaCall,
  server: Server,
  ports: readonly FakePort[],
  floatingIPs: FloatingIPsByPort,
) {
  const { cloud, minor } = call;
  const { name, status, metadata, accessIPv4, accessIPv6, created } = server;
  const [vmState, powerState] = statesOf(server);
  const hasHost = status !== "SHELVED_OFFLOADED";
  const groups = ports.flatMap((port) =>
    port.security_groups.flatMap((id) => cloud.state.securityGroups.get(id) ?? []),
  );
  return {
    ...showOutline(call, server),
    name,
    status,
    metadata,
    accessIPv4,
    accessIPv6,
    hostId: hasHost ? server.projectID.padEnd(56, "0") : "",
    updated: `${created}Z`,
    addresses: status === "BUILD" ? {} : showAddresses(cloud, ports, floatingIPs),
    ...(["ACTIVE", "BUILD"].includes(status) && { progress: 0 }),
    ...(groups.length > 0 && { security_groups: groups.map((group) => ({ name: group.name })) }),
    config_drive: "",
    key_name: null,
    "OS-DCF:diskConfig": "MANUAL",
    "OS-EXT-AZ:availability_zone": hasHost ? server.zone : "",
    "OS-SRV-USG:launched_at": status === "BUILD" ? null : `${created}.000000`,
    "OS-SRV-USG:terminated_at": null,
    "OS-EXT-STS:task_state": server.task,
    "OS-EXT-STS:vm_state": vmState,
    "OS-EXT-STS:power_state": powerState,
    "os-extended-volumes:volumes_attached": [],
    ...(minor >= 9 && { locked: false }),
    ...(minor >= 19 && { description: name }),
    ...(minor >= 26 && { tags: [] }),
    ...(minor >= 63 && { trusted_image_certificates: null }),
    ...(minor >= 73 && { locked_reason: null }),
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
  const byNetwork = groupBy(ports, (port) => [state.networks.get(port.network_id)?.name]);
  return Object.fromEntries([...byNetwork].map(([name, onIt]) => [name, onIt.flatMap(entriesOf)]));
}
