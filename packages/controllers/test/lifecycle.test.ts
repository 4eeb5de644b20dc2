import { buildNode } from "@mooring/core/testing";
import { describe, expect, it } from "vitest";
import { apiError } from "../../../test/support/memory-cluster.ts";
import { createWorld, HOUR, MINUTE, SECOND, SHUTDOWN, UNINITIALIZED } from "./world.ts";

const alone = { controllers: ["lifecycle"] };

/** A running controller with `amount` healthy Nodes, n0 and up. */
async function running(amount, options = {}) {
  const world = createWorld();
  const servers = world.addNodes(amount);
  const controllers = await world.start({ ...alone, ...options });
  const lose = (...indexes) => {
    for (const i of indexes) {
      world.cloud.removeServer(servers[i].id);
      world.cluster.setReady(`n${i}`, false);
    }
  };
  const count = () => world.cluster.all("nodes").length;
  return { ...world, servers, controllers, lose, count };
}

describe("the shutdown taint", () => {
  it("comes when the server is off, and goes only when the Node is Ready", async () => {
    const world = await running(2);
    world.cluster.setReady("n0", false);
    await world.pass(10 * SECOND);
    expect(world.taintsOf("n0")).toEqual([]);
    world.cloud.setState(world.servers[0].id, "stopped");
    await world.pass(30 * SECOND);
    expect(world.taintsOf("n0")).toEqual([SHUTDOWN]);
    world.cloud.setState(world.servers[0].id, "running");
    await world.pass(HOUR);
    expect(world.taintsOf("n0")).toEqual([SHUTDOWN]);
    world.cluster.setReady("n0", true);
    await world.pass(2 * SECOND);
    expect(world.taintsOf("n0")).toEqual([]);
  });

  it("stays on another cloud's Node", async () => {
    const world = await running(1);
    world.cluster.requests.length = 0;
    world.addNode("x", { providerID: "aws:///i-1", taints: [{ key: SHUTDOWN, effect: "NoSchedule" }] });
    await world.pass(HOUR);
    expect(world.writes("nodes")).toEqual([]);
  });

  it("costs nothing while every Node is Ready and marked", async () => {
    const world = await running(3);
    expect(world.cloud.requests.splice(0)).toHaveLength(1);
    await world.pass(HOUR);
    expect(world.cloud.requests).toEqual([]);
  });
});

describe("deleting a Node", () => {
  it("takes two reads by ID, a grace period apart", async () => {
    const world = await running(3, { controllers: undefined });
    world.lose(0);
    await world.pass(MINUTE);
    expect(world.node("n0")).toBeDefined();
    await world.pass(20 * SECOND);
    expect(world.node("n0")).toBeUndefined();
    expect(world.reasonsOf("n0")).toContain("DeletingNode");
    expect(world.cloud.requests.filter(({ path }) => path.endsWith(world.servers[0].id))).toHaveLength(2);
  });

  it("starts over after a failure between the two answers", async () => {
    const world = await running(3);
    world.lose(0);
    await world.pass(59 * SECOND);
    world.cloud.failNext();
    await world.pass(50 * SECOND);
    expect(world.node("n0")).toBeDefined();
    await world.pass(MINUTE);
    expect(world.node("n0")).toBeUndefined();
  });

  it("does not happen if the server shows again", async () => {
    const world = await running(3);
    world.lose(0);
    await world.pass(50 * SECOND);
    world.cloud.addServer(world.servers[0]);
    await world.pass(HOUR);
    expect(world.count()).toBe(3);
  });

  it("spares a Node that is Ready, has no providerID, or has only just registered", async () => {
    const world = await running(9);
    world.cloud.removeServer(world.servers[0].id);
    world.cluster.create("nodes", buildNode({ name: "on-premises", ready: false }));
    world.cluster.create(
      "nodes",
      buildNode({ name: "new", providerID: "fake://999", ready: false, taints: [UNINITIALIZED] }),
    );
    await world.pass(14 * MINUTE);
    expect(world.count()).toBe(11);
    for (let i = 0; i < 360; i++) {
      world.cluster.heartbeat("new");
      await world.pass(10 * SECOND);
    }
    expect(world.count()).toBe(11);
    expect(world.messagesOf("on-premises")).toContain("no-match");
  });

  it("waits out a recent heartbeat, however short the grace period", async () => {
    const world = await running(3, { deletionGraceMs: SECOND });
    world.cluster.heartbeat("n0");
    world.lose(0);
    await world.pass(35 * SECOND);
    expect(world.count()).toBe(3);
    await world.pass(10 * SECOND);
    expect(world.count()).toBe(2);
  });

  it("spares a Node that registers again at the last moment", async () => {
    const world = await running(3);
    world.lose(0);
    world.cluster.intercept = ({ verb }, perform) => {
      if (verb !== "delete") return perform();
      world.cluster.delete("nodes", "n0");
      world.addNode("n0");
      return perform();
    };
    await world.pass(HOUR);
    expect(world.reasonsOf("n0")).toEqual(["DeletingNode", "DeletingNodeFailed"]);
    expect(world.count()).toBe(3);
  });

  it("spares a Node that is Ready again, though the watch never said so", async () => {
    const world = await running(3);
    world.lose(0);
    await world.pass(50 * SECOND);
    world.cluster.watchDelay = () => Number.POSITIVE_INFINITY;
    world.cluster.setReady("n0", true);
    await world.pass(10 * MINUTE);
    expect(world.count()).toBe(3);
    expect(world.reasonsOf("n0")).toEqual([]);
  });

  it("takes its witness from a list that is read for the second answer", async () => {
    const world = await running(3);
    world.lose(0);
    await world.pass(59 * SECOND);
    for (const { id } of world.servers.slice(1)) world.cloud.removeServer(id);
    await world.pass(HOUR);
    expect(world.count()).toBe(3);
  });

  it.each([[1], [4], [27]])("never happens when all %i servers vanish together", async (amount) => {
    const world = await running(amount, { controllers: undefined });
    world.lose(...world.servers.keys());
    await world.pass(HOUR);
    expect(world.count()).toBe(amount);
    expect(world.messagesOf("n0")).toContain("no-witness");
  });

  it("needs no witness with trustScope", async () => {
    const world = createWorld({ trustScope: true });
    world.cloud.removeServer(world.addNode("a", { ready: false }).id);
    await world.start({ ...alone, trustScope: true });
    await world.pass(2 * MINUTE);
    expect(world.node("a")).toBeUndefined();
  });

  it("does not happen while the kubelet's Lease cannot be read", async () => {
    const world = await running(3);
    world.cluster.intercept = ({ resource }, perform) => {
      if (resource === "leases") throw apiError(403, "leases is forbidden");
      return perform();
    };
    world.lose(0);
    await world.pass(HOUR);
    expect(world.count()).toBe(3);
    expect(world.messagesOf("n0")).toContain("leases is forbidden");
  });

  it("can be turned off", async () => {
    const world = await running(3, { deleteNodes: false });
    world.lose(0);
    await world.pass(HOUR);
    expect(world.count()).toBe(3);
    expect(world.messagesOf("n0")).toContain("deletion-off");
  });
});

describe("deletion halts", () => {
  it.each([
    [9, 5, 4],
    [9, 6, 9],
    [30, 10, 20],
    [30, 11, 30],
  ])("or not: of %i Nodes with %i gone, %i are left", async (amount, gone, left) => {
    const world = await running(amount);
    world.lose(...Array(gone).keys());
    await world.pass(HOUR);
    expect(world.count()).toBe(left);
    expect(world.controllers.status().deletionHalted?.code).toBe(
      left === amount ? "too-many-gone" : undefined,
    );
  });

  it("until the last server of an outage is back", async () => {
    const world = await running(9);
    world.lose(0, 1, 2, 3, 4, 5);
    for (const server of world.servers.slice(0, 6)) {
      await world.pass(10 * MINUTE);
      world.cloud.addServer(server);
    }
    await world.pass(10 * MINUTE);
    expect(world.count()).toBe(9);
    expect(world.controllers.status().deletionHalted).toBeUndefined();
  });

  it("except for a Node that an operator allows, or under a higher limit", async () => {
    const world = await running(9);
    world.lose(0, 1, 2, 3, 4, 5, 6);
    await world.pass(12 * MINUTE);
    expect(world.messagesOf("n0")).toContain("mooring.allow-deletion=true");
    world.cluster.patch("nodes", "n0", { metadata: { annotations: { "mooring.allow-deletion": "true" } } });
    await world.pass(62 * SECOND);
    expect(world.count()).toBe(8);
    await world.controllers.stop();
    await world.start({ ...alone, maxGoneNodes: 6 });
    await world.pass(2 * MINUTE);
    expect(world.count()).toBe(2);
  });

  it("when a Node heartbeats after reading gone, across restarts, until the mark is removed", async () => {
    const world = await running(9);
    world.lose(0, 1);
    await world.pass(59 * SECOND);
    world.cluster.heartbeat("n1");
    world.cloud.addServer(world.servers[1]);
    await world.pass(10 * MINUTE);
    await world.controllers.stop();
    await world.start(alone);
    await world.pass(HOUR);
    expect(world.count()).toBe(9);
    expect(world.messagesOf("n0")).toMatch(/Node n1 sent a heartbeat.*mooring.deletion-halted/);

    world.cluster.patch("nodes", "n1", { metadata: { annotations: { "mooring.deletion-halted": null } } });
    await world.pass(62 * SECOND);
    expect(world.node("n0")).toBeUndefined();
    expect(world.count()).toBe(8);
  });
});
