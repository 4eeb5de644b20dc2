import { kinds, planControllers } from "@mooring/controllers";
import { expect, it } from "vitest";
import { createWorld, FINALIZER, MINUTE } from "./world.ts";

const planOf = ({ cloud, cluster, clock }, options = {}) =>
  planControllers({ cloud, kubernetes: cluster.connect(), clock, ...options });

/** Nodes that the controllers have seen, and whose servers were then deleted while they were down. */
async function addLostNodes(world, names, node = {}) {
  const servers = [...names].map((name) => world.addNode(name, { ready: false, ...node }));
  await (await world.start({ controllers: ["node"] })).stop();
  for (const { id } of servers) world.cloud.removeServer(id);
  world.cloud.requests.length = 0;
  world.cluster.requests.length = 0;
}

const linesOf = (plans) =>
  plans.flatMap(({ object, edits, changes, skipped, error }) =>
    [
      ...edits.filter(({ field }) => !field.startsWith("label")).map(({ field }) => field),
      ...changes.map(({ action, resource }) => `${action} ${resource}`),
      ...[...skipped, ...(error ? [error] : [])].map(({ code }) => code),
    ].map((line) => `${object}: ${line}`),
  );

it("shows what the controllers then do, writes nothing, and is empty afterwards", async () => {
  const world = createWorld();
  await addLostNodes(world, ["gone"]);
  world.join("new", { podCIDRs: ["10.244.1.0/24"] });
  world.addNode("off", { ready: false }, { state: "stopped" });
  world.addService();

  expect(linesOf(await planOf(world))).toEqual(
    expect.arrayContaining([
      "Node/new: providerID",
      "Node/new: addresses",
      "Node/new: annotation mooring.server-seen",
      "Node/new: taint",
      "Node/new: condition NetworkUnavailable",
      "Node/off: taint",
      "Node/gone: the whole Node",
      "Routes: create route",
      "Service/default/web: finalizer",
      "Service/default/web: ingress",
      "Service/default/web: create load-balancer",
    ]),
  );
  expect(world.cloud.requests.filter(({ method }) => method !== "GET")).toEqual([]);
  expect(world.cluster.requests.filter(({ verb }) => verb !== "get" && verb !== "list")).toEqual([]);

  const controllers = await world.start();
  await world.pass(2 * MINUTE);
  await controllers.stop();
  expect(await planOf(world)).toEqual([]);

  world.cluster.delete(kinds.Service, "default/web");
  expect(await planOf(world)).toMatchObject([
    {
      changes: [{ action: "delete" }],
      edits: [{ field: "ingress" }, { field: "finalizer", from: FINALIZER }],
    },
  ]);
});

it("shows a halt in place of deletions, and a bad Service beside the good one", async () => {
  const world = createWorld();
  world.addNode("alive");
  await addLostNodes(world, "abcdef");
  world.addService({ name: "bad", sourceRanges: ["all"] });
  world.addService();
  const lines = linesOf(await planOf(world, { controllers: ["lifecycle", "service"] }));
  expect(lines.filter((line) => line.startsWith("Node"))).toEqual(
    [..."abcdef"].map((name) => `Node/${name}: too-many-gone`),
  );
  expect(lines).toEqual(
    expect.arrayContaining([
      "Service/default/bad: invalid-service",
      "Service/default/web: create load-balancer",
    ]),
  );
});

it("agrees with the lifecycle controller on which Nodes go, which stay, and what it annotates", async () => {
  const world = createWorld();
  const alone = { controllers: ["lifecycle"] };
  await addLostNodes(world, "abcdef", { taints: [{ key: "karpenter.sh/disrupted", effect: "NoSchedule" }] });
  await addLostNodes(world, ["replaced"], { ready: true });
  world.cloud.addServer({ name: "replaced" });
  world.cluster.patch(kinds.Node, "replaced", {
    metadata: { annotations: { "mooring.deletion-halted": "then" } },
  });
  world.addNode("unmarked");
  world.cloud.removeServer(world.addNode("unproven", { ready: false }).id);

  const staying = ["Node/replaced: server-replaced", "Node/unproven: never-seen"];
  expect(linesOf(await planOf(world, alone))).toEqual([
    ...[..."abcdef"].map((name) => `Node/${name}: the whole Node`),
    "Node/replaced: annotation mooring.deletion-halted",
    staying[0],
    "Node/unmarked: annotation mooring.server-seen",
    staying[1],
  ]);
  await world.start(alone);
  await world.pass(2 * MINUTE);
  expect(linesOf(await planOf(world, alone))).toEqual(staying);
});

it("plans a deletion with a LoadBalancer that has no planDelete", async () => {
  const world = createWorld();
  world.addNode("a");
  world.addService();
  await (await world.start()).stop();
  world.cluster.delete(kinds.Service, "default/web");
  const { planDelete: _, ...loadBalancer } = world.cloud.loadBalancer;
  expect(linesOf(await planOf(world, { cloud: { ...world.cloud, loadBalancer } }))).toEqual([
    "Service/default/web: ingress",
    "Service/default/web: finalizer",
    "Service/default/web: delete load-balancer",
  ]);
});

it("shows the condition of a Node in doubt whose route is in place, as the route controller sets it", async () => {
  const world = createWorld();
  const { address } = world.addNode("a", { providerID: "no scheme", podCIDRs: ["10.244.1.0/24"] });
  world.cloud.state.routes.push({ destinationCIDR: "10.244.1.0/24", nextHop: address });
  const routing = { controllers: ["route"] };
  const edit = { field: "condition NetworkUnavailable", to: "False" };
  expect((await planOf(world, routing)).flatMap(({ edits }) => edits)).toEqual([edit]);
  await (await world.start(routing)).stop();
  expect(world.node("a").status.conditions.at(-1)).toMatchObject({
    type: "NetworkUnavailable",
    status: "False",
  });
  expect((await planOf(world, routing)).flatMap(({ edits }) => edits)).toEqual([]);
});
