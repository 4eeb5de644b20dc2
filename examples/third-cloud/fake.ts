import { randomUUID } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import { createFakeClock, createRouter, startFakeServer } from "mooring/core/testing";
import type { z } from "zod";
import { balancer, type machine, route } from "./api.ts";

const ok = (body: unknown = {}) => ({ status: 200, body });
const settings = balancer.omit({ id: true, ip: true, ready: true });
const BUILD_MS = 2_000;

/** Puddle's API on a loopback port. The kit adds the request log and the faults. */
export async function startFakePuddle() {
  const token = randomUUID();
  const clock = createFakeClock();
  const machines = new Map<string, z.infer<typeof machine>>();
  const balancers = new Map<string, z.infer<typeof settings> & { readyAt: number }>();
  const network = { routes: [] as z.infer<typeof route>[] };
  let serial = 1;

  function changeRoutes(body: unknown, keep: boolean) {
    const named = route.array().parse(body);
    const others = network.routes.filter((old) => !named.some((item) => isDeepStrictEqual(old, item)));
    network.routes = keep ? [...others, ...named] : others;
    return ok();
  }
  function saveBalancer(id: string, body: unknown) {
    const readyAt = balancers.get(id)?.readyAt ?? clock.now() + BUILD_MS;
    balancers.set(id, { ...settings.parse(body), readyAt });
    return ok();
  }
  const listBalancers = () =>
    [...balancers].map(([id, { readyAt, ...saved }]) => ({
      ...saved,
      id,
      ip: `198.51.100.${id}`,
      ready: clock.now() >= readyAt,
    }));
  const dispatch = createRouter({
    "GET /machines": () => ok([...machines.values()]),
    "GET /machines/:id": (_, id) =>
      machines.has(id) ? ok(machines.get(id)) : { status: 404, body: { error: "not_found" } },
    "GET /routes": () => ok(network.routes),
    "POST /routes/add": ({ body }) => changeRoutes(body, true),
    "POST /routes/remove": ({ body }) => changeRoutes(body, false),
    "GET /balancers": () => ok(listBalancers()),
    "POST /balancers": ({ body }) => saveBalancer(String(++serial), body),
    "PUT /balancers/:id": ({ body }, id) => saveBalancer(id, body),
    "DELETE /balancers/:id": (_, id) => ok({ deleted: balancers.delete(id) }),
  });
  const server = await startFakeServer({
    clock,
    handle: (request) =>
      request.headers.authorization === `Bearer ${token}`
        ? dispatch(request)
        : { status: 401, body: { error: "bad_token" } },
    errorBody: () => ({ error: "staged" }),
  });

  function addServer({ name }: { name: string }) {
    const [id, ip] = [String(++serial), `10.0.0.${serial}`];
    machines.set(id, { id, name, ip, on: true });
    return { id, name, providerID: `puddle://${id}`, address: ip };
  }
  function setState(id: string, state: "running" | "stopped") {
    const found = machines.get(id);
    if (found) found.on = state === "running";
  }
  const removeServer = (id: string) => void machines.delete(id);
  return { ...server, token, network, balancers, addServer, setState, removeServer };
}
