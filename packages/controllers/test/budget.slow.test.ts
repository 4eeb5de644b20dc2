import { kinds } from "@mooring/controllers";
import { describe, expect, it } from "vitest";
import { onHetzner, onOpenStack } from "./clouds.ts";
import { createWorld, HOUR, MINUTE, SECOND } from "./world.ts";

const idle = () => {};
const isRouted = ({ status }) => status.conditions.some(({ reason }) => reason === "RouteCreated");

it("OpenStack, 25 Nodes and one Service: each step keeps to its budget", async () => {
  const world = await onOpenStack();
  world.join(25);
  let controllers;
  const start = async () => {
    await controllers?.stop();
    controllers = await world.start();
  };
  const costs = {
    start: await world.cost(start, MINUTE),
    create: await world.cost(() => world.addService({ ports: [80, 443] }), MINUTE),
    addNode: await world.cost(() => world.join(1), MINUTE),
    idleHour: await world.cost(idle, HOUR),
    restart: await world.cost(start, MINUTE),
  };
  expect(
    world.fake.requests.filter(({ method, path }) => method !== "GET" && !path.includes("/auth/")),
  ).toEqual([]);
  expect([world.fake.state.members.size, world.warnings()]).toEqual([52, []]);
  for (const [step, most] of Object.entries({
    start: 45,
    create: 60,
    addNode: 30,
    idleHour: 120,
    restart: 25,
  })) {
    expect(costs[step], step).toBeLessThanOrEqual(most);
  }
});

it("OpenStack, 1,000 Nodes: an idle hour takes at most 100 requests", async () => {
  const world = await onOpenStack();
  world.join(1_000);
  await world.cost(world.start, MINUTE);
  expect([world.fake.state.routers.get(world.fake.ids.router).routes.length, world.warnings()]).toEqual([
    1_000,
    [],
  ]);
  expect(await world.cost(idle, HOUR)).toBeLessThanOrEqual(100);
});

it("Hetzner, 100 Nodes of which one is not Ready, and 20 Services: an idle hour takes at most 150 requests", async () => {
  const world = await onHetzner(() => ({ HCLOUD_LOAD_BALANCERS_TYPE: "lb31" }));
  world.join(100);
  for (let i = 0; i < 20; i++) world.addService({ name: `s${i}` });
  await world.cost(world.start, 10 * MINUTE);
  expect([world.fake.state.loadBalancers.size, world.warnings()]).toEqual([20, []]);
  // The hour in which the Node fails is the dearest.
  expect(await world.cost(() => world.cluster.setReady("n0", false), HOUR)).toBeLessThanOrEqual(150);
});

it("Hetzner, 40 Services on a low budget: a new Node is initialised and routed ahead of their backends", async () => {
  const world = await onHetzner();
  const [old] = world.join(8);
  for (let i = 0; i < 40; i++) world.addService({ name: `s${i}` });
  await world.cost(world.start, 2 * MINUTE);
  world.fake.spendBudget(3_000);
  await world.cost(() => world.leave(old), 20 * SECOND);
  const [{ name }] = world.join(1);
  expect(await world.secondsUntil(() => world.taintsOf(name).length === 0)).toBeLessThanOrEqual(2);
  expect(await world.secondsUntil(() => isRouted(world.node(name)))).toBeLessThanOrEqual(10);
});

it("Hetzner, on a low budget: a new Node does not wait for the lookup of one that has failed", async () => {
  const world = await onHetzner();
  world.join(2);
  await world.cost(world.start, MINUTE);
  world.fake.spendBudget(3_000);
  for (let i = 0; i < 1_000; i++) world.fake.addServer({ name: `other-${i}` });
  await world.cost(() => world.cluster.setReady("n0", false), 8 * SECOND);
  const [{ name }] = world.join(1);
  expect(await world.secondsUntil(() => world.taintsOf(name).length === 0)).toBeLessThanOrEqual(2);
});

it("Hetzner, on a low budget: the checks of an idle cluster leave the reserve alone", async () => {
  const world = await onHetzner();
  world.join(3);
  await world.cost(world.start, MINUTE);
  const times = [];
  world.intercept((_request, answer) => {
    times.push(world.clock.now());
    const reply = answer();
    return { ...reply, headers: { ...reply.headers, "RateLimit-Remaining": "500" } };
  });
  await world.pass(HOUR);
  // The first answer is what tells of the budget.
  const gaps = times.slice(2).map((time, i) => time - times[i + 1]);
  expect(gaps.length).toBeGreaterThan(10);
  expect(Math.min(...gaps)).toBeGreaterThanOrEqual(2 * SECOND);
});

it.each([
  ["OpenStack", onOpenStack, "/load-balancer"],
  ["Hetzner", onHetzner, "/load_balancer"],
])("%s: controllers that start while the balancers' API hangs serve Nodes", async (_, onCloud, path) => {
  const world = await onCloud();
  const [{ name }] = world.join(1);
  world.addService();
  world.hang(path, MINUTE);
  const start = world.clock.now();
  await world.start();
  await world.secondsUntil(() => isRouted(world.node(name)));
  expect(world.clock.now() - start).toBeLessThanOrEqual(20 * SECOND);

  world.intercept((_request, answer) => answer());
  await world.pass(5 * MINUTE);
  expect(world.service().status.loadBalancer.ingress).not.toEqual([]);
});

describe("a rolling replacement on a low Hetzner budget", () => {
  it.each([
    [40, 2_700],
    [40, 3_300],
    [100, 2_400],
  ])("leaves none of %i balancers without a target, with %i requests spent", async (services, spent) => {
    const world = await onHetzner();
    const old = world.join(8);
    for (let i = 0; i < services; i++) world.addService({ name: `s${i}` });
    await world.start();
    await world.pass(MINUTE);
    world.fake.spendBudget(spent);
    const balancers = () => [...world.fake.state.loadBalancers.values()];
    for (const server of old) {
      world.join(1);
      await world.pass(30 * SECOND);
      world.leave(server);
      expect(balancers().filter(({ targets }) => targets.length === 0).length).toBe(0);
      await world.pass(30 * SECOND);
    }
    await world.pass(HOUR);
    expect(balancers().map(({ targets }) => targets.length)).toEqual(Array(services).fill(8));
  });

  it("does not keep a new Service from its address", async () => {
    const world = await onHetzner();
    world.join(2);
    for (let i = 0; i < 40; i++) world.addService({ name: `s${i}` });
    await world.start();
    await world.pass(MINUTE);
    world.fake.spendBudget(3_300);
    world.join(10);
    await world.pass(30 * SECOND);
    world.addService();
    expect(await world.secondsUntil(() => world.service().status?.loadBalancer?.ingress)).toBeLessThan(600);
  });
});

it("a halt costs few requests in all controllers, with 200 Nodes gone", async () => {
  const world = createWorld();
  const servers = Array.from({ length: 210 }, (_, i) =>
    world.addNode(`n${i}`, { podCIDRs: [`10.244.${i}.0/24`] }),
  );
  for (const name of ["a", "b", "c"]) world.addService({ name });
  const first = await world.start();
  await world.pass(MINUTE);
  await first.stop();
  for (const { id, name } of servers.slice(10)) {
    world.cloud.removeServer(id);
    world.cluster.setReady(name, false);
  }
  const reads = () => world.cloud.requests.splice(0).filter(({ path }) => path.startsWith("/servers")).length;
  reads();
  const controllers = await world.start();
  await world.pass(4 * MINUTE);
  expect(reads()).toBeLessThanOrEqual(220);
  world.cluster.requests.length = 0;
  await world.pass(55 * MINUTE);
  expect(controllers.status().deletionHalted?.code).toBe("too-many-gone");
  expect(reads()).toBeLessThanOrEqual(90);
  expect(world.cluster.requests.filter(({ resource }) => resource === "leases").length).toBeLessThanOrEqual(
    800,
  );

  await world.pass(10 * MINUTE);
  expect(world.cluster.list(kinds.Node)).toHaveLength(10);
  const paths = new Set(world.cloud.requests.map(({ path }) => path));
  expect(servers.slice(10).filter(({ id }) => !paths.has(`/servers/${id}`))).toEqual([]);
});
