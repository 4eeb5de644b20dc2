import { macOf, reverseName } from "../addresses.ts";
import { INCLUDED_TRAFFIC, ISOS } from "../catalog.ts";
import type { Project } from "../cloud.ts";
import { firewallsOf } from "../firewalls.ts";
import { idsOf, where } from "../kit.ts";
import { diskOf, showDatacenter, showServerType, typeOf } from "../offers.ts";
import { showPlacementGroup } from "../placement-groups.ts";
import { floatingIPsOf } from "../public-ips.ts";
import type { FakeTarget, ServerRecord } from "../records.ts";
import { parseSelector } from "../requests.ts";
import { volumesOf } from "../volumes.ts";

export function showServer(server: ServerRecord, project: Project) {
  const { id, name, created, labels, status, location, private_net } = server;
  const group = project.placementGroups.get(server.placement_group ?? 0);
  return {
    id,
    name,
    created,
    labels,
    status,
    location,
    ...(project.cloud.options.serversHaveDatacenter && { datacenter: showDatacenter(location, project) }),
    server_type: showServerType(typeOf(server, project)),
    public_net: showPublicNet(server, project),
    private_net: private_net.map((attachment) => ({ ...attachment, mac_address: macOf(attachment.ip) })),
    load_balancers: idsOf(
      where(project.loadBalancers, ({ targets }) => targets.some((each) => isTarget(server, each))),
    ),
    protection: { delete: server.protection.delete, rebuild: server.protection.delete },
    image: project.images.get(server.image ?? 0) ?? null,
    iso: ISOS.find((iso) => iso.id === server.iso) ?? null,
    placement_group: group ? showPlacementGroup(group, project) : null,
    backup_window: server.backup_window ?? null,
    volumes: idsOf(volumesOf(project, id)),
    rescue_enabled: project.cloud.clock.now() < (server.rescue?.until ?? 0),
    locked: project.runner.isBusy({ id, type: "server" }),
    primary_disk_size: diskOf(server, project),
    ingoing_traffic: 0,
    outgoing_traffic: 0,
    included_traffic: INCLUDED_TRAFFIC,
  };
}

function showPublicNet(server: ServerRecord, project: Project) {
  const { ipv4, ipv6, primary_ips } = server;
  const [four, six] = [primary_ips.ipv4, primary_ips.ipv6].map((id) => project.primaryIPs.get(id ?? 0));
  const show = (ip: string, primary: typeof four) => ({
    id: primary?.id,
    ip,
    blocked: primary?.blocked ?? false,
  });
  return {
    ipv4: ipv4 ? { ...show(ipv4, four), dns_ptr: four?.dns_ptr[0]?.dns_ptr ?? reverseName(ipv4) } : null,
    ipv6: ipv6 ? { ...show(ipv6, six), dns_ptr: six?.dns_ptr ?? [] } : null,
    floating_ips: idsOf(floatingIPsOf(project, server.id)),
    firewalls: firewallsOf(server, project).map(({ id }) => ({ id, status: "applied" })),
  };
}

function isTarget({ id, labels }: ServerRecord, target: FakeTarget): boolean {
  if (target.type === "label_selector") return parseSelector(target.label_selector.selector)(labels);
  return target.type === "server" && target.server.id === id;
}
