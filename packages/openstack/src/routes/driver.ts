import { CloudError } from "@mooring/core";
import {
  canonicalIP,
  familyOf,
  parseIP,
  quote,
  type RouteDriver,
  type RouteEntry,
} from "@mooring/core/driver";
import type { Signal } from "../api/keystone.ts";
import {
  type NeutronApi,
  neutronWrites,
  toWireRoute,
  type WirePort,
  type WireRouter,
  type WireSubnet,
} from "../api/neutron.ts";
import { type PortEditor, rewrite } from "../api/rewrite.ts";
import { addressesOfPort } from "../instances/addresses.ts";
import type { OpenStackServer } from "../instances/server.ts";
import { addressPairs } from "./address-pairs.ts";
import { routerTags } from "./marks.ts";
import { checkPodTraffic } from "./pod-traffic.ts";

/** Neutron's `max_routes`, unless its operator has changed it. No API tells. */
const DEFAULT_MAX_ROUTES = 30;

const routesOf = (router: WireRouter): RouteEntry[] =>
  router.routes?.map(({ destination, nexthop }) => ({ destinationCIDR: destination, nextHop: nexthop })) ??
  [];

const keyOf = ({ destinationCIDR, nextHop }: RouteEntry) => `${destinationCIDR} ${nextHop}`;

export function createRouteDriver(
  neutron: NeutronApi,
  editor: PortEditor,
  { routerID, atomic, hasAgents }: { routerID: string; atomic: boolean; hasAgents: boolean },
): RouteDriver<OpenStackServer> {
  async function readRouter(signal: Signal): Promise<WireRouter> {
    const router = await neutron.routers.get(routerID, signal);
    if (router) return router;
    throw new CloudError(`Neutron has no router ${quote(routerID)} in this project.`, {
      code: "not-found",
      hint: "Set router-id in [Route] to the ID, not the name, of the router of the Nodes' subnet.",
    });
  }

  /** Without the atomic calls, the whole list is replaced. */
  async function change(
    verb: "add" | "remove",
    routes: readonly RouteEntry[],
    signal: Signal,
  ): Promise<void> {
    if (atomic) return void (await neutron.send(neutronWrites.extraRoutes(routerID, verb, routes), signal));
    const changed = new Set(routes.map(keyOf));
    const write = async (router: WireRouter) => {
      const desired = [
        ...routesOf(router).filter((route) => !changed.has(keyOf(route))),
        ...(verb === "add" ? routes : []),
      ];
      await neutron.send(
        neutronWrites.router.update(routerID, { routes: desired.map(toWireRoute) }, router.revision_number),
        signal,
      );
    };
    await rewrite(await readRouter(signal), write, () => readRouter(signal));
  }

  /** The ports on the router's networks. Where its interfaces are hidden, those that the project can see. */
  const portsBehind = (network_id: string[], signal: Signal) =>
    neutron.ports.list(network_id.length > 0 ? { network_id } : neutron.visible, signal);

  async function unused(hops: readonly string[], network_id: string[], signal: Signal): Promise<string[]> {
    if (network_id.length === 0) return [];
    const [subnets, ports] = await Promise.all([
      neutron.subnets.list({ network_id }, signal),
      portsBehind(network_id, signal),
    ]);
    // A floating address of a failover pair is held through an address pair.
    const inPairs = (port: WirePort) =>
      port.allowed_address_pairs?.map(({ ip_address }) =>
        canonicalIP(ip_address.replace(/\/(32|128)$/, "")),
      ) ?? [];
    const held = new Set(ports.flatMap((port) => [...addressesOfPort(port), ...inPairs(port)]));
    // Only on its own subnets does a project see every port, and only inside the pools does Neutron know every host.
    const own = subnets.filter(({ project_id }) => project_id === neutron.projectID);
    return hops.filter((hop) => !held.has(hop) && own.some((subnet) => isInPool(hop, subnet)));
  }

  /** Neutron is a check on Nova: a server that runs has a port, and its project sees that port. */
  async function vacated(serverIDs: ReadonlyMap<string, string>, networkIDs: string[], signal: Signal) {
    const devices = new Set((await portsBehind(networkIDs, signal)).map(({ device_id }) => device_id));
    return [...serverIDs].flatMap(([hop, id]) => (devices.has(id) ? [] : hop));
  }

  return {
    async read(signal) {
      const [router, routerPorts] = await Promise.all([
        readRouter(signal),
        neutron.ports.list({ device_id: routerID }, signal),
      ]);
      const gatewayIPs = router.external_gateway_info?.external_fixed_ips ?? [];
      const interfaces = routerPorts.filter(
        ({ fixed_ips }) =>
          !fixed_ips.some((ip) => gatewayIPs.some((other) => other.ip_address === ip.ip_address)),
      );
      const attached = interfaces.flatMap(({ fixed_ips }) => fixed_ips);
      const subnetIDs = new Set(attached.map(({ subnet_id }) => subnet_id));
      // On another project's router the interfaces can be hidden. Neutron then decides which hops it takes.
      const isReachable = ({ subnet_id }: { subnet_id: string }) =>
        subnetIDs.size === 0 || subnetIDs.has(subnet_id);
      const networkIDs = [...new Set(interfaces.map((port) => port.network_id))];
      return {
        routes: routesOf(router),
        likelyLimit: DEFAULT_MAX_ROUTES,
        families:
          attached.length > 0 ? attached.flatMap(({ ip_address }) => familyOf(ip_address) ?? []) : undefined,
        batches: true,
        repeatable: true,
        sourceFilter: addressPairs(editor, (stop) => portsBehind(networkIDs, stop)),
        marks: routerTags(neutron, router, readRouter),
        nextHopsOf: ({ ports }) =>
          ports.flatMap((port) =>
            addressesOfPort({ ...port, fixed_ips: port.fixed_ips.filter(isReachable) }),
          ),
        unused: (hops, _, stop) => unused(hops, networkIDs, stop),
        vacated: (serverIDs, stop) => vacated(serverIDs, networkIDs, stop),
        checkTraffic: (routes, stop) => checkPodTraffic(neutron, routes, hasAgents, stop),
        add: (added, stop) => change("add", added, stop),
        remove: (removed, stop) => change("remove", removed, stop),
      };
    },
  };
}

function isInPool(address: string, { allocation_pools }: WireSubnet): boolean {
  const ip = parseIP(address);
  return allocation_pools.some(({ start, end }) => {
    const [first, last] = [parseIP(start), parseIP(end)];
    return ip && first?.family === ip.family && last && first.first <= ip.first && ip.first <= last.first;
  });
}
