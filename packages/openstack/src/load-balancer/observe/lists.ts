import {
  type ListReader,
  parseCIDR,
  type SharedList,
  type SharedLists,
  type Step,
} from "@mooring/core/driver";
import type { Signal } from "../../api/keystone.ts";
import { NEUTRON, type NeutronApi, type WireSubnet } from "../../api/neutron.ts";
import { OCTAVIA, type OctaviaApi, type WireBalancer } from "../../api/octavia.ts";
import { byID, type ListOptions } from "../../api/resources.ts";
import { MOST_MEMBERS } from "./members.ts";

/** The project's lists, as one survey may use them. Each gives `undefined` if the Service is to ask for itself. */
export type Listed = ReturnType<ReturnType<typeof openLists>>;

interface Lister<T> {
  list(query: { project_id: string }, signal: Signal, options: ListOptions<T>): Promise<T[]>;
}

/** Octavia has no list of a project's members. Everything else that a balancer consists of is in one of these. */
export function openLists(
  { octavia, neutron }: { octavia: OctaviaApi; neutron: NeutronApi },
  lists: Pick<SharedLists<Step>, "add">,
) {
  /** Only the fields that we read are asked for, so that an item which has not changed is known at a glance. */
  function listOf<T extends { id: string }>(api: Lister<T>, { schema }: { schema: { shape: object } }) {
    const query = { project_id: neutron.projectID, fields: Object.keys(schema.shape) };
    let latest = new Map<string, T>();
    const earlier = (id: string) => latest.get(id);
    return lists.add(async (signal) => {
      const items = await api.list(query, signal, { earlier });
      latest = byID(items);
      return items;
    });
  }
  const balancers = listOf(octavia.balancers, OCTAVIA.balancers);
  const listeners = listOf(octavia.listeners, OCTAVIA.listeners);
  const pools = listOf(octavia.pools, OCTAVIA.pools);
  const monitors = listOf(octavia.monitors, OCTAVIA.monitors);
  const floatingIPs = listOf(neutron.floatingIPs, NEUTRON.floatingIPs);
  const groups = listOf(neutron.groups, NEUTRON.groups);
  const externalNetworks = lists.add((signal) => listExternalNetworks(neutron, signal));
  const hasUnlimitedParts = lists.add((signal) => octavia.hasUnlimitedParts(neutron.projectID, signal));

  /** An admin can reach another project's balancer by its ID, and these lists lack its parts. */
  async function partsOf<T>({ id, project_id }: WireBalancer, list: SharedList<T>, reader?: ListReader) {
    reader?.dependOn(id);
    return project_id === neutron.projectID ? reader?.get(list) : undefined;
  }

  return (reader: ListReader | undefined) => ({
    acceptsEarlier: reader?.acceptsEarlier ?? false,
    async balancers(matches: (balancer: WireBalancer) => boolean) {
      const found = (await reader?.get(balancers))?.filter(matches);
      if (!found?.length) return found;
      // Another Service may have written to one of them since that list began.
      for (const { id } of found) reader?.dependOn(id);
      return (await reader?.get(balancers))?.filter(matches);
    },
    listeners: (balancer: WireBalancer) => partsOf(balancer, listeners, reader),
    /** A pool comes with the ID of each member, which is too much for one reply when there are very many. */
    pools: async (balancer: WireBalancer, membersEach: number) =>
      balancers.size * membersEach > MOST_MEMBERS ? undefined : partsOf(balancer, pools, reader),
    monitors: (balancer: WireBalancer) => partsOf(balancer, monitors, reader),
    floatingIPs: async () => reader?.get(floatingIPs),
    groups: async () => reader?.get(groups),
    externalNetworks: async () => reader?.get(externalNetworks),
    hasUnlimitedParts: async () => reader?.get(hasUnlimitedParts),
  });
}

export const isIPv4 = ({ cidr }: WireSubnet) => parseCIDR(cidr)?.family === "IPv4";

/** The IDs of those with IPv4. A subnet that the project may not read is taken to have it. */
export async function listExternalNetworks(neutron: NeutronApi, signal: Signal): Promise<string[]> {
  const networks = await neutron.networks.list({ "router:external": "true" }, signal);
  if (networks.length === 0) return [];
  const subnets = await neutron.subnets.list({ network_id: networks.map(({ id }) => id) }, signal);
  const ipv6 = new Set(subnets.filter((subnet) => !isIPv4(subnet)).map(({ id }) => id));
  return networks.filter((network) => network.subnets.some((id) => !ipv6.has(id))).map(({ id }) => id);
}
