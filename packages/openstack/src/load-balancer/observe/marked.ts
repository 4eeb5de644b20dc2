import type { MarkedResource } from "@mooring/core";
import { groupBy, type Mark, markedFor } from "@mooring/core/driver";
import type { Signal } from "../../api/keystone.ts";
import { readMarks, readShortMark, serviceKeyIn } from "../marks.ts";
import { addressesOf } from "../ownership/candidate.ts";
import type { Apis } from "./cloud.ts";

export const DELETE_COMMANDS = {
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
    { id, name, addresses }: { id: string; name: string; addresses: string[] },
    marks: readonly (Owner | undefined)[],
  ): MarkedResource[] {
    const ours = marks.flatMap((mark) => (mark?.clusterID === clusterID ? mark : []));
    if (ours.length === 0 || ours.length < marks.length) return [];
    const deleteCommand = ["openstack", ...DELETE_COMMANDS[resource], id];
    return [{ resource, id, name, ...markedFor(ours), addresses, deleteCommand }];
  }

  const alive = balancers.filter(({ provisioning_status }) => !provisioning_status.includes("DELETE"));
  const floatingByPort = groupBy(floatingIPs, ({ port_id }) => (port_id ? [port_id] : []));
  // The address of a shared balancer keeps the first Service's mark, and serves the others too.
  const ownersByPort = new Map(alive.map((balancer) => [balancer.vip_port_id, readMarks(balancer)]));
  return [
    ...alive.flatMap((balancer) => {
      const { id, name, vip_port_id } = balancer;
      const addresses = addressesOf({ balancer, floatingIPs: floatingByPort.get(vip_port_id ?? "") ?? [] });
      return marked("load-balancer", { id, name: name ?? "", addresses }, readMarks(balancer));
    }),
    ...floatingIPs.flatMap(({ id, floating_ip_address: address, description, port_id }) =>
      marked("floating-ip", { id, name: address, addresses: [address] }, [
        ownerIn(description),
        ...((port_id && ownersByPort.get(port_id)) || []),
      ]),
    ),
    ...groups.flatMap(({ id, name, description }) =>
      marked("security-group", { id, name, addresses: [] }, [ownerIn(description)]),
    ),
  ];
}

type Owner = Pick<Mark, "clusterID" | "uid"> & Partial<Mark>;

function ownerIn(description: string | null | undefined): Owner | undefined {
  const mark = readShortMark(description);
  const [namespace, name] = mark?.kind ? [] : (serviceKeyIn(description)?.split("/") ?? []);
  return mark && { ...mark, ...(namespace && name && { namespace, name }) };
}
