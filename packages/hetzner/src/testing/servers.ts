import type { Endpoints } from "@mooring/core/testing";
import { macOf, reverseName } from "./addresses.ts";
import { datacenterOf } from "./catalog.ts";
import type { Project, ProjectRequest } from "./cloud.ts";
import { mustFind } from "./errors.ts";
import { floatingIPsOf } from "./floating-ips.ts";
import type { FakeLocation, ServerRecord } from "./records.ts";
import { listReply, ok } from "./requests.ts";

const DISK_GB = 40;

export const serverEndpoints: Endpoints<ProjectRequest> = {
  "GET /v1/servers": ({ project, query }) => {
    const statuses = query.getAll("status");
    const servers = [...project.servers.values()].filter(
      ({ status }) => statuses.length === 0 || statuses.includes(status),
    );
    return listReply("servers", query, servers, (server) => showServer(project, server));
  },

  "GET /v1/servers/:id": ({ project }, id) =>
    ok({ server: showServer(project, mustFind(project.servers, id, "server")) }),
};

function showServer(project: Project, { type, ipv4, ipv6, private_net, ...server }: ServerRecord) {
  return {
    ...server,
    ...(project.cloud.options.serversHaveDatacenter && { datacenter: showDatacenter(server.location) }),
    server_type: showServerType(type),
    public_net: {
      ipv4: ipv4 ? { ip: ipv4, blocked: false, dns_ptr: reverseName(ipv4) } : null,
      ipv6: ipv6 ? { ip: ipv6, blocked: false, dns_ptr: [] } : null,
      floating_ips: floatingIPsOf(project, server.id).map(({ id }) => id),
      firewalls: [],
    },
    private_net: private_net.map((attachment) => ({ ...attachment, mac_address: macOf(attachment.ip) })),
    load_balancers: balancersTargeting(project, server.id),
    protection: { delete: false, rebuild: false },
    image: null,
    iso: null,
    placement_group: null,
    backup_window: null,
    volumes: [],
    rescue_enabled: false,
    locked: false,
    primary_disk_size: DISK_GB,
    ingoing_traffic: 0,
    outgoing_traffic: 0,
    included_traffic: 0,
  };
}

function showDatacenter(location: FakeLocation) {
  const server_types = { supported: [1], available: [1], available_for_migration: [1] };
  return {
    id: location.id,
    name: datacenterOf(location),
    description: location.description,
    location,
    server_types,
  };
}

/** Every type has the same hardware here, except that the `cax` line is Arm. */
function showServerType(name: string) {
  return {
    id: 1,
    name,
    description: name.toUpperCase(),
    architecture: name.startsWith("cax") ? "arm" : "x86",
    cpu_type: "shared",
    cores: 2,
    memory: 4,
    disk: DISK_GB,
    storage_type: "local",
    deprecated: false,
    deprecation: null,
    prices: [],
    locations: [],
  };
}

function balancersTargeting(project: Project, serverID: number): number[] {
  return [...project.loadBalancers.values()]
    .filter(({ targets }) =>
      targets.some((target) => target.type === "server" && target.server.id === serverID),
    )
    .map(({ id }) => id);
}
