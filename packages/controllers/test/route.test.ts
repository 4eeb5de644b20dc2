import { kinds } from "@mooring/controllers";
import { buildNode } from "@mooring/core/testing";
import { describe, expect, it } from "vitest";
import { createWorld, HOUR, MINUTE, SECOND } from "./world.ts";

const alone = { controllers: ["route"] };
const pods = (i) => ({ podCIDRs: [`10.244.${i}.0/24`] });
const conditionOf = (node) => node.status.conditions.find(({ type }) => type === "NetworkUnavailable");

describe("the route controller", () => {
  it("routes 200 Nodes that join together in one pass, and keeps their other conditions", async () => {
    const world = createWorld();
    const jobs = [];
    await world.start({ onJob: ({ controller }) => jobs.push(controller) });
    jobs.length = 0;
    for (let i = 0; i < 200; i++) world.join(`n${i}`, pods(i));
    await world.pass(MINUTE);
    expect(world.cloud.state.routes).toHaveLength(200);
    expect(jobs).toEqual(["node", "route"]);
    expect(world.node("n7").status.conditions).toMatchObject([
      { type: "Ready", status: "True" },
      { type: "NetworkUnavailable", status: "False", reason: "RouteCreated" },
    ]);
  });

  it("takes Nodes that were routed before they were initialised in one pass, though they come one by one", async () => {
    const world = createWorld();
    const names = ["a", "b", "c"];
    for (const [i, name] of names.entries()) world.join(name, pods(i));
    const jobs = [];
    await world.start({ ...alone, onJob: (job) => jobs.push(job) });
    expect(world.cloud.state.routes).toHaveLength(3);
    jobs.length = 0;
    for (const name of names) {
      world.cluster.patch(kinds.Node, name, { spec: { taints: [] } });
      await world.pass(2 * SECOND);
    }
    await world.pass(MINUTE);
    expect(jobs).toHaveLength(1);
  });

  it("makes no second pass for Nodes that are initialised as the servers that they were routed to", async () => {
    const world = createWorld();
    for (const [i, name] of ["a", "b"].entries()) world.join(name, pods(i));
    const jobs = [];
    await world.start({ onJob: ({ controller }) => jobs.push(controller) });
    await world.pass(MINUTE);
    expect([world.cloud.state.routes.length, world.node("b").spec.providerID]).toEqual([
      2,
      expect.any(String),
    ]);
    expect(jobs.filter((controller) => controller === "route")).toHaveLength(1);
  });

  it("moves the route of a new Node that is given the ID of another server than its namesake", async () => {
    const world = createWorld();
    // The server lacks this address, so the Node is matched and routed, but not initialised.
    world.join("a", { ...pods(1), annotations: { "alpha.kubernetes.io/provided-node-ip": "192.0.2.1" } });
    const other = world.cloud.addServer({ name: "other" });
    await world.start();
    await world.pass(SECOND);
    const hops = () => world.cloud.state.routes.map(({ nextHop }) => nextHop);
    expect(hops()).toEqual([expect.not.stringMatching(`^${other.address}$`)]);
    world.cluster.patch(kinds.Node, "a", { spec: { providerID: other.providerID } });
    await world.pass(20 * SECOND);
    expect(hops()).toEqual([other.address]);
  });

  it("follows a pod range that comes late and a Node that goes, and repairs drift", async () => {
    const world = createWorld();
    const { id } = world.addNode("a", pods(1));
    world.addNode("b");
    await world.start(alone);
    expect(conditionOf(world.node("b"))).toBeUndefined();
    world.cluster.patch(kinds.Node, "b", { spec: pods(2) });
    world.cloud.removeServer(id);
    world.cluster.delete(kinds.Node, "a");
    await world.pass(2 * SECOND);
    expect(world.cloud.state.routes).toMatchObject([{ destinationCIDR: "10.244.2.0/24" }]);
    world.cloud.state.routes.length = 0;
    await world.pass(10 * MINUTE);
    expect(world.cloud.state.routes).toHaveLength(1);
  });

  it("marks and explains the one Node that cannot be routed, and clears the mark later", async () => {
    const world = createWorld();
    world.addNode("a", pods(1));
    world.addNode("b", pods(2));
    world.cloud.state.routes.push({
      destinationCIDR: "10.244.1.0/24",
      nextHop: world.cloud.addServer({ name: "theirs" }).address,
    });
    await world.start(alone);
    expect(conditionOf(world.node("a"))).toMatchObject({ status: "True", reason: "NoRouteCreated" });
    expect(conditionOf(world.node("b")).status).toBe("False");
    expect(world.messagesOf("a")).toContain("route-conflict");
    await world.pass(HOUR);
    expect(world.logs.filter(({ code }) => code === "route-kept")).toHaveLength(1);
    world.cloud.state.routes.shift();
    await world.pass(10 * MINUTE);
    expect(conditionOf(world.node("a")).status).toBe("False");
  });

  it("never calls a Node unreachable only because its server is in doubt", async () => {
    const world = createWorld();
    const { id } = world.addNode("a", pods(1));
    await world.start(alone);
    world.cloud.removeServer(id);
    world.cluster.create(buildNode({ name: "elsewhere", ...pods(2) }));
    await world.pass(HOUR);
    expect(conditionOf(world.node("a")).status).toBe("False");
    expect(conditionOf(world.node("elsewhere"))).toBeUndefined();
    expect(world.cloud.state.routes).toHaveLength(1);
  });

  it("keeps the route of an unselected Node, even through one of ours", async () => {
    const world = createWorld();
    const gateway = world.addNode("a");
    world.addNode("edge", { ...pods(2), labels: { edge: "" } });
    world.cloud.state.routes.push({ destinationCIDR: "10.244.2.0/24", nextHop: gateway.address });
    await world.start({ ...alone, nodeSelector: "!edge" });
    expect(world.cloud.state.routes).toEqual([
      { destinationCIDR: "10.244.2.0/24", nextHop: gateway.address },
    ]);
  });

  it("routes a waiting Node as soon as a gone one stops being Ready, though it is never deleted", async () => {
    const world = createWorld({ maxRoutes: 2 });
    const { id } = world.addNode("a", pods(1));
    world.addNode("b", pods(2));
    await world.start(alone);
    world.cloud.removeServer(id);
    world.addNode("c", pods(3));
    await world.pass(HOUR);
    expect(conditionOf(world.node("c")).status).toBe("True");
    world.cluster.setReady("a", false);
    await world.pass(2 * SECOND);
    expect(conditionOf(world.node("c")).status).toBe("False");
  });

  it("gives new Nodes the room of gone ones while their deletion is halted", async () => {
    const world = createWorld({ maxRoutes: 10 });
    const old = Array.from({ length: 10 }, (_, i) => world.join(`old${i}`, pods(i)));
    const controllers = await world.start();
    await world.pass(MINUTE);
    for (const [i, { id }] of old.slice(0, 8).entries()) {
      world.cloud.removeServer(id);
      world.cluster.setReady(`old${i}`, false);
    }
    await world.pass(10 * MINUTE);
    const fresh = Array.from({ length: 8 }, (_, i) => `new${i}`);
    for (const [i, name] of fresh.entries()) world.join(name, pods(100 + i));
    await world.pass(15 * SECOND);
    expect(controllers.status().deletionHalted?.code).toBe("too-many-gone");
    expect(fresh.map((name) => conditionOf(world.node(name)).status)).toEqual(Array(8).fill("False"));
  });

  it.each([0, 3, 6])(
    "routes a waiting Node within a minute when a stopped one's server goes (%i)",
    async (minutes) => {
      const world = createWorld({ maxRoutes: 2 });
      const { id } = world.addNode("a", pods(1));
      world.addNode("b", pods(2));
      await world.start(alone);
      world.cluster.setReady("a", false);
      world.addNode("c", pods(3));
      await world.pass(HOUR + minutes * 60 * SECOND);
      expect(conditionOf(world.node("c")).status).toBe("True");
      world.cloud.removeServer(id);
      await world.pass(61 * SECOND);
      expect(conditionOf(world.node("c")).status).toBe("False");
    },
  );

  it("reports a failed pass on the waiting Nodes, and retries within seconds", async () => {
    const world = createWorld();
    world.addNode("a", pods(1));
    world.cloud.failNext();
    await world.start(alone);
    expect(world.reasonsOf("a")).toEqual(["FailedToCreateRoute"]);
    await world.pass(5 * SECOND);
    expect(world.cloud.state.routes).toHaveLength(1);
  });
});
