import { isCloudError } from "@mooring/core";
import {
  cidrContains,
  type Patience,
  type RouteDriver,
  type RouteEntry,
  waitFor,
  whenNotBusy,
} from "@mooring/core/driver";
import type { Signal } from "../api/client.ts";
import type { NetworksApi, WireNetwork } from "../api/networks.ts";
import type { HetznerServer } from "../instances/server.ts";
import { networkLabels } from "./marks.ts";

const ROUTES_PER_NETWORK = 100;
const MAX_SENDS = 3;
/** A route action takes some seconds, so a lost one is given that long to show. */
const SETTLE_MS = 7_000;
/** An action that takes longer than this, or than a tenth of `waitTimeoutMs`, is left to the next run. */
const SLOW_ACTION_MS = 60_000;

export function createRouteDriver(
  api: NetworksApi,
  networkID: number,
  patience: Patience,
): RouteDriver<HetznerServer> {
  const { clock, waitTimeoutMs } = patience;
  const forAction = {
    clock,
    waitTimeoutMs: Math.min(waitTimeoutMs, Math.max(SLOW_ACTION_MS, waitTimeoutMs / 10)),
  };

  async function change(
    command: "add_route" | "delete_route",
    route: RouteEntry,
    signal: Signal,
  ): Promise<void> {
    for (let sends = 1; ; sends++) {
      try {
        const pending = await whenNotBusy(
          () => api.changeRoute(networkID, command, route, signal),
          patience,
          signal,
        );
        return await (pending && waitFor(pending, forAction, signal));
      } catch (error) {
        if (!isCloudError(error) || !(error.mayHaveApplied || error.code === "rejected")) throw error;
        // A route that is already there, or already gone, is refused in the same words as a bad one.
        if (error.mayHaveApplied) await clock.sleep(SETTLE_MS, signal);
        if (hasRoute(await api.get(networkID, signal), route) === (command === "add_route")) return;
        if (!error.mayHaveApplied || sends >= MAX_SENDS) throw error;
      }
    }
  }

  const each =
    (command: Parameters<typeof change>[0]) => async (routes: readonly RouteEntry[], signal: Signal) => {
      for (const route of routes) await change(command, route, signal);
    };

  return {
    limit: ROUTES_PER_NETWORK,
    async read(signal) {
      const network = await api.get(networkID, signal);
      return {
        routes: network.routes.map(({ destination, gateway }) => ({
          destinationCIDR: destination,
          nextHop: gateway,
        })),
        families: ["IPv4"],
        forbidsOverlap: true,
        reach: network.ip_range,
        marks: networkLabels(api, network),
        nextHopsOf: (server) => server.privateIPs,
        unused: async (hops, servers) => unusedAmong(hops, servers, network),
        add: each("add_route"),
        remove: each("delete_route"),
      };
    },
  };
}

function hasRoute({ routes }: WireNetwork, route: RouteEntry): boolean {
  return routes.some(
    ({ destination, gateway }) => destination === route.destinationCIDR && gateway === route.nextHop,
  );
}

/** The network names its servers. If the list had them all, an address that none of them holds is free. */
function unusedAmong(
  hops: readonly string[],
  servers: readonly HetznerServer[],
  network: WireNetwork,
): string[] {
  const listed = new Set(servers.filter(({ privateIPs }) => privateIPs.length > 0).map(({ id }) => id));
  if (!network.servers.every((id) => listed.has(id))) return [];
  const vSwitches = network.subnets.filter(({ type }) => type === "vswitch");
  return hops.filter((hop) => !vSwitches.some(({ ip_range }) => cidrContains(ip_range ?? "", hop)));
}
