import {
  canonicalIP,
  groupBy,
  parseCIDR,
  parseIP,
  type RouteEntry,
  rangeContains,
  type SourceFilter,
} from "@mooring/core/driver";
import type { Signal } from "../api/keystone.ts";
import type { WirePort } from "../api/neutron.ts";
import type { PortEditor } from "../api/rewrite.ts";
import { addressesOfPort } from "../instances/addresses.ts";
import type { OpenStackServer } from "../instances/server.ts";

type Holder = Pick<OpenStackServer, "ports">;
type Pairs = NonNullable<WirePort["allowed_address_pairs"]>;

const rangeOf = (text: string) => parseCIDR(text) ?? parseIP(text);
const isFor = (route: RouteEntry, pair: Pairs[number]) =>
  pair.ip_address === route.destinationCIDR ||
  rangeOf(pair.ip_address)?.cidr === rangeOf(route.destinationCIDR)?.cidr;

function checkPort(port: WirePort | undefined, route: RouteEntry) {
  const pairs = port?.port_security_enabled === false ? undefined : port?.allowed_address_pairs;
  if (pairs?.some((pair) => isFor(route, pair))) return "listed";
  const covers = ({ ip_address }: Pairs[number]) => {
    const [allowed, wanted] = [rangeOf(ip_address), rangeOf(route.destinationCIDR)];
    return allowed && wanted && rangeContains(allowed, wanted);
  };
  return !pairs || pairs.some(covers) ? "passes" : "blocked";
}

type PairsEdit = (pairs: Pairs, routes: readonly RouteEntry[], port: WirePort) => Pairs;

const withPairs: PairsEdit = (pairs, routes, port) => [
  ...pairs,
  ...routes
    .filter((route) => checkPort(port, route) === "blocked")
    .map((route) => ({ ip_address: route.destinationCIDR })),
];

const withoutPairs: PairsEdit = (pairs, routes) =>
  pairs.filter((pair) => !routes.some((route) => isFor(route, pair)));

/** Neutron drops a pod's packets unless the port of its Node lists the pod range. */
export function addressPairs(
  editor: PortEditor,
  listPorts: (signal: Signal) => Promise<WirePort[]>,
): SourceFilter<OpenStackServer> {
  const portFor = ({ ports }: Holder, route: RouteEntry) =>
    ports.find((port) => addressesOfPort(port).includes(canonicalIP(route.nextHop)));

  /** One write for each port, however many of the routes go through it. */
  function editsFor(server: Holder, all: readonly RouteEntry[], edit: PairsEdit) {
    return [...groupBy(all, (route) => [portFor(server, route)])].map(([port, routes]) => ({
      port,
      changesFor(current: WirePort) {
        const before = current.allowed_address_pairs ?? [];
        const after = edit(before, routes, current);
        return after.length === before.length ? undefined : { allowed_address_pairs: after };
      },
    }));
  }

  /** It is verified at once, because nothing finds a pair again after its route is gone. */
  async function revoke(server: Holder, routes: readonly RouteEntry[], signal: Signal) {
    const removals = editor.batch();
    for (const edit of editsFor(server, routes, withoutPairs))
      await removals.edit({ isRemoval: true, ...edit }, signal);
    await removals.verify(signal);
  }

  const additions = editor.batch();
  return {
    resource: "address-pair",
    check: (server, route) => checkPort(portFor(server, route), route),
    async allow(server, routes, signal) {
      for (const edit of editsFor(server, routes, withPairs))
        await additions.edit({ isRemoval: false, ...edit }, signal);
    },
    verifyAllowed: additions.verify,
    revoke,
    revokeDetached: async (routes, signal) => revoke({ ports: await listPorts(signal) }, routes, signal),
  };
}
