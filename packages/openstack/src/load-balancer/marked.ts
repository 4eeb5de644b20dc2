import type { MarkedResource } from "@mooring/core";
import type { Mark } from "@mooring/core/driver";
import type { Signal } from "../api/keystone.ts";
import type { Apis } from "./apis.ts";
import { readMarks, readShortMark } from "./marks.ts";

const DELETE_COMMANDS = {
  "load-balancer": ["loadbalancer", "delete", "--cascade"],
  "floating-ip": ["floating", "ip", "delete"],
  "security-group": ["security", "group", "delete"],
};

/** The balancers, floating IPs and security groups that carry one cluster's mark, and no other's. */
export async function listMarked({ octavia, neutron }: Apis, clusterID: string, signal: Signal) {
  const query = { project_id: neutron.projectID };
  const [balancers, floatingIPs, groups] = await Promise.all([
    octavia.balancers.list(query, signal),
    neutron.floatingIPs.list(query, signal),
    neutron.groups.list(query, signal),
  ]);

  function marked(
    resource: keyof typeof DELETE_COMMANDS,
    id: string,
    name: string,
    marks: readonly (Pick<Mark, "clusterID" | "uid"> | undefined)[],
  ): MarkedResource[] {
    const ours = marks.flatMap((mark) => (mark?.clusterID === clusterID ? mark.uid : []));
    if (ours.length === 0 || ours.length < marks.length) return [];
    const deleteCommand = ["openstack", ...DELETE_COMMANDS[resource], id];
    return [{ resource, id, name, serviceUIDs: [...new Set(ours)], deleteCommand }];
  }

  const alive = balancers.filter(({ provisioning_status }) => !provisioning_status.includes("DELETE"));
  // The address of a shared balancer keeps the first Service's mark, and serves the others too.
  const marksByPort = new Map(alive.map((balancer) => [balancer.vip_port_id, readMarks(balancer)]));
  return [
    ...alive.flatMap((item) => marked("load-balancer", item.id, item.name ?? "", readMarks(item))),
    ...floatingIPs.flatMap(({ id, floating_ip_address, description, port_id }) =>
      marked("floating-ip", id, floating_ip_address, [
        readShortMark(description),
        ...((port_id && marksByPort.get(port_id)) || []),
      ]),
    ),
    ...groups.flatMap((item) =>
      marked("security-group", item.id, item.name, [readShortMark(item.description)]),
    ),
  ];
}
