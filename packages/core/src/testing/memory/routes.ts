import { isDeepStrictEqual } from "node:util";
import { CloudError } from "../../errors/cloud-error.ts";
import type { MarkStore, RouteDriver, RouteEntry } from "../../routes/driver.ts";
import type { MemoryServer, Servers } from "./servers.ts";
import type { FakeCloudState } from "./types.ts";
import type { Send } from "./wire.ts";

export function routeDriver(
  state: FakeCloudState,
  servers: Servers,
  send: Send,
  limit: number | undefined,
): RouteDriver<MemoryServer> {
  const allBut = (routes: readonly RouteEntry[]) =>
    state.routes.filter((route) => !routes.some((other) => isDeepStrictEqual(route, other)));
  const stored = () => ({ values: state.routeMarks, maxLength: 255 });

  function add(routes: readonly RouteEntry[]): void {
    const all = [...allBut(routes), ...routes];
    if (limit !== undefined && all.length > limit) {
      throw new CloudError(`The fake cloud holds at most ${limit} routes.`, {
        code: "quota-exceeded",
        hint: "Raise maxRoutes.",
      });
    }
    state.routes = all;
  }

  const update: MarkStore["update"] = async (edit, signal) => {
    if (!edit(stored())) return;
    await send("PUT", "/marks", signal, () => {
      state.routeMarks = [...(edit(stored()) ?? state.routeMarks)];
    });
  };

  return {
    limit,
    async read(signal) {
      const { routes, marks } = await send("GET", "/routes", signal, () => ({
        routes: state.routes,
        marks: stored(),
      }));
      return {
        routes,
        marks: { ...marks, update },
        batches: true,
        nextHopsOf: ({ address }) => [address],
        unused: async (nextHops) => nextHops.filter((nextHop) => !servers.holds(nextHop)),
        add: (added, stop) => send("POST", "/routes", stop, () => add(added)),
        remove: (removed, stop) =>
          send("DELETE", "/routes", stop, () => {
            state.routes = allBut(removed);
          }),
      };
    },
  };
}
