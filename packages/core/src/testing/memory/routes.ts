import { isDeepStrictEqual } from "node:util";
import type { RouteDriver, RouteEntry } from "../../routes/driver.ts";
import type { MemoryServer, Servers } from "./servers.ts";
import type { FakeCloudState } from "./types.ts";
import type { Send } from "./wire.ts";

export function routeDriver(state: FakeCloudState, servers: Servers, send: Send): RouteDriver<MemoryServer> {
  const allBut = (routes: readonly RouteEntry[]) =>
    state.routes.filter((route) => !routes.some((other) => isDeepStrictEqual(route, other)));
  return {
    read: async (signal) => ({
      routes: await send("GET", "/routes", signal, () => state.routes),
      batches: true,
      nextHopsOf: ({ address }) => [address],
      unused: async (nextHops) => nextHops.filter((nextHop) => !servers.holds(nextHop)),
      add: (routes, signal) =>
        send("POST", "/routes", signal, () => {
          state.routes = [...allBut(routes), ...routes];
        }),
      remove: (routes, signal) =>
        send("DELETE", "/routes", signal, () => {
          state.routes = allBut(routes);
        }),
    }),
  };
}
