import type { Endpoints } from "@mooring/core/testing";
import { serverActionsReply } from "./actions.ts";
import { macOf, reverseName } from "./addresses.ts";
import { datacenterOf } from "./catalog.ts";
import type { Project, ProjectRequest } from "./cloud.ts";
import { mustFind } from "./errors.ts";
import { floatingIPsOf } from "./floating-ips.ts";
import type { FakeLocation, ServerRecord } from "./records.ts";
import { listReply, ok } from "./requests.ts";
import { showImage, showPlacementGroup, showServerType, typeNamed } from "./server-catalog.ts";

export const serverEndpoints: Endpoints<ProjectRequest> = {
  "GET /v1/servers": ({ project, query }) => {
    const statuses = query.getAll("status");
    const servers = [...project.servers.values()].filter(
      ({ status }) => statuses.length === 0 || statuses.includes(status),
    );
    return listReply("servers", query, servers, (server) => showServer(project, server));
  },

  "GET /v1/servers/actions": ({ project, query }) => serverActionsReply(project.actions, query),

  "GET /v1/servers/:id/actions": ({ project, query }, id) =>
    serverActionsReply(project.actions, query, mustFind(project.servers, id, "server").id),

  "GET /v1/servers/:id": ({ project }, id) =>
    ok({ server: showServer(project, mustFind(project.servers, id, "server")) }),
};

export function showServer(project: Project, server: ServerRecord) {
  const { id, name, created, labels, status, location, ipv4, ipv6, private_net } = server;
  const type = typeNamed(project, server.type);
  const image = project.images.get(server.image ?? 0);
  const group = project.placementGroups.get(server.placement_group ?? 0);
  return {
    id,
    name,
    created,
    labels,
    status,
    location,
    ...(project.cloud.options.serversHaveDatacenter && { datacenter: showDatacenter(server.location) }),
    server_type: showServerType(type),
    public_net: {
      ipv4: ipv4 ? { ip: ipv4, blocked: false, dns_ptr: reverseName(ipv4) } : null,
      ipv6: ipv6 ? { ip: ipv6, blocked: false, dns_ptr: [] } : null,
      floating_ips: floatingIPsOf(project, server.id).map(({ id }) => id),
      firewalls: server.firewalls.map((firewall) => ({ id: firewall, status: "applied" })),
    },
    private_net: private_net.map((attachment) => ({ ...attachment, mac_address: macOf(attachment.ip) })),
    load_balancers: balancersTargeting(project, server.id),
    protection: { delete: server.protection.delete, rebuild: server.protection.delete },
    image: image ? showImage(image) : null,
    iso: null,
    placement_group: group ? showPlacementGroup(project, group) : null,
    backup_window: null,
    volumes: [],
    rescue_enabled: false,
    locked: false,
    primary_disk_size: type.disk,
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

function balancersTargeting(project: Project, serverID: number): number[] {
  return [...project.loadBalancers.values()]
    .filter(({ targets }) =>
      targets.some((target) => target.type === "server" && target.server.id === serverID),
    )
    .map(({ id }) => id);
}
