import { randomUUID } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import { createFakeClock, createRouter, Refusal, startFakeServer } from "mooring/core/testing";
import { z } from "zod";
import { balancer, machine, route } from "./api.ts";

const ok = (body: unknown = {}) => ({ status: 200, body });
const settings = balancer.omit({ id: true, ip: true, ready: true });
const labelChange = z.object({ set: machine.shape.labels, remove: z.array(z.string()) });
const BUILD_MS = 2_000;

/** Puddle's API on a loopback port. The kit adds the request log and the faults. */
export async function startFakePuddle() {
  const token = randomUUID();
  const clock = createFakeClock();
  const machines = new Map<string, z.infer<typeof machine> & { readyAt: number }>();
  const balancers = new Map<string, z.infer<typeof settings> & { readyAt: number }>();
  const network = { routes: [] as z.infer<typeof route>[] };
  let serial = 1;

  function findMachine(id: string) {
    const found = machines.get(id);
    if (!found) throw new Refusal({ status: 404, body: { error: "not_found" } });
    if (found.status === "building" && clock.now() >= found.readyAt) found.status = "on";
    return found;
  }
  function createMachine(body: unknown) {
    const { name, labels } = machine.pick({ name: true, labels: true }).parse(body);
    const made = findMachine(addServer({ name }).id);
    return ok(Object.assign(made, { labels, status: "building", readyAt: clock.now() + BUILD_MS }));
  }
  function changeLabels(id: string, { set, remove }: z.infer<typeof labelChange>) {
    const { labels } = findMachine(id);
    for (const key of remove) delete labels[key];
    return ok(Object.assign(labels, set));
  }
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
    "GET /sizes": () => ok([{ id: "s1", name: "drop", cpus: 1, memoryMiB: 1024, diskGiB: 10 }]),
    "GET /images": () => ok([{ id: "i1", name: "debian" }]),
    "GET /machines": () => ok([...machines.keys()].map(findMachine)),
    "GET /machines/:id": (_, id) => ok(findMachine(id)),
    "POST /machines": ({ body }) => createMachine(body),
    "PATCH /machines/:id/labels": ({ body }, id) => changeLabels(id, labelChange.parse(body)),
    "POST /machines/:id/power": ({ body }, id) =>
      ok(setState(id, isDeepStrictEqual(body, { action: "stop" }) ? "stopped" : "running")),
    "DELETE /machines/:id": (_, id) => ok(removeServer(findMachine(id).id)),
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
    machines.set(id, { id, name, ip, status: "on", labels: {}, readyAt: 0 });
    return { id, name, providerID: `puddle://${id}`, address: ip };
  }
  function setState(id: string, state: "running" | "stopped") {
    findMachine(id).status = state === "running" ? "on" : "off";
  }
  const removeServer = (id: string) => void machines.delete(id);
  return { ...server, token, network, balancers, addServer, setState, removeServer };
}
