import { kinds } from "@mooring/controllers";
import { buildNode } from "@mooring/core/testing";
import { describe, expect, it } from "vitest";
import { apiError } from "../../../test/support/objects.ts";
import { createWorld, HOUR, MINUTE, SECOND, SHUTDOWN, UNINITIALIZED } from "./world.ts";

const alone = { controllers: ["lifecycle"] };
const HALTED = "mooring.deletion-halted";
const upTo = (amount) => [...Array(amount).keys()];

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
  const count = () => world.cluster.list(kinds.Node).length;
  const halt = () => controllers.status().deletionHalted;
  /** Lets time pass while these Nodes' kubelets renew their Leases. */
  async function beat(names, ms) {
    for (let left = ms; left > 0; left -= 10 * SECOND) {
      for (const name of names) world.cluster.heartbeat(name);
      await world.pass(10 * SECOND);
    }
  }
  const annotate = (name, annotations) =>
    world.cluster.patch(kinds.Node, name, { metadata: { annotations } });
  return { ...world, servers, controllers, lose, count, halt, beat, annotate };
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
    world.cluster.create(buildNode({ name: "on-premises", ready: false }));
    world.cluster.create(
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
      world.cluster.delete(kinds.Node, "n0");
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
    world.cluster.patch(kinds.Node, "n0", { status: { conditions: [{ type: "Ready", status: "True" }] } });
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
    world.cluster.patch(kinds.Node, "n0", {
      metadata: { annotations: { "mooring.allow-deletion": "true" } },
    });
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

    world.cluster.patch(kinds.Node, "n1", { metadata: { annotations: { "mooring.deletion-halted": null } } });
    await world.pass(62 * SECOND);
    expect(world.node("n0")).toBeUndefined();
    expect(world.count()).toBe(8);
  });
});

describe("an announced deletion", () => {
  const taint = (key, effect = "NoSchedule") => ({ spec: { taints: [{ key, effect }] } });
  const ofMachine = { metadata: { annotations: { "cluster.x-k8s.io/machine": "m" } } };
  const AUTOSCALER = taint("ToBeDeletedByClusterAutoscaler");

  async function scaledDown(patch) {
    const world = await running(12);
    for (const i of upTo(8)) world.cluster.patch(kinds.Node, `n${i}`, patch);
    world.lose(...upTo(9));
    await world.pass(2 * MINUTE);
    return world;
  }

  it.each([
    AUTOSCALER,
    taint("karpenter.sh/disrupted"),
    taint("karpenter.sh/disruption"),
    taint("node.cluster.x-k8s.io/outdated-revision", "PreferNoSchedule"),
    { metadata: { annotations: { "cluster.x-k8s.io/delete-machine": "" } } },
    { ...ofMachine, spec: { unschedulable: true } },
  ])("halts nothing: %j", async (patch) => {
    expect((await scaledDown(patch)).count()).toBe(3);
  });

  it.each([
    taint("DeletionCandidateOfClusterAutoscaler", "PreferNoSchedule"),
    taint("karpenter.sh/unregistered"),
    { spec: { unschedulable: true } },
    ofMachine,
  ])("is not made by %j", async (patch) => {
    expect((await scaledDown(patch)).count()).toBe(12);
  });

  it("includes Nodes that wait for a finalizer", async () => {
    const world = await running(12);
    for (const i of upTo(8)) {
      world.cluster.patch(kinds.Node, `n${i}`, { metadata: { finalizers: ["karpenter.sh/termination"] } });
      world.cluster.delete(kinds.Node, `n${i}`);
    }
    world.lose(...upTo(9));
    await world.pass(2 * MINUTE);
    expect([world.count(), world.node("n8"), world.halt()]).toEqual([11, undefined, undefined]);
  });

  it("goes on during a halt, and does not raise the limit for the rest", async () => {
    const world = await running(30);
    for (const i of upTo(20)) world.cluster.patch(kinds.Node, `n${i}`, AUTOSCALER);
    world.lose(...upTo(26));
    await world.pass(10 * MINUTE);
    expect([world.count(), world.halt()?.code]).toEqual([10, "too-many-gone"]);
  });

  it("spares a Node whose server exists, or whose kubelet is alive", async () => {
    const world = await running(4);
    for (const name of ["n0", "n1"]) world.cluster.patch(kinds.Node, name, AUTOSCALER);
    world.cluster.setReady("n0", false);
    world.lose(1);
    await world.beat(["n1"], HOUR);
    expect(world.count()).toBe(4);
  });
});

describe("too-many-gone", () => {
  it("ends after an hour in which the servers stay gone and the kubelets silent", async () => {
    const world = await running(9);
    world.lose(...upTo(7));
    await world.pass(59 * MINUTE);
    expect(world.count()).toBe(9);
    await world.pass(7 * MINUTE);
    expect([world.count(), world.halt()]).toEqual([2, undefined]);
  });

  it("lets each Node go in its turn while servers keep vanishing", async () => {
    const world = await running(20, { maxGoneNodes: 2 });
    world.lose(0, 1, 2);
    for (let i = 3; i < 12; i++) {
      world.lose(i);
      await world.pass(8 * MINUTE);
    }
    expect([world.node("n0"), world.halt()?.code]).toEqual([undefined, "too-many-gone"]);
    expect(world.node("n6")).toBeDefined();
  });

  it("counts its hour afresh when the witnesses vanish too", async () => {
    const world = await running(9);
    world.lose(...upTo(7));
    await world.pass(40 * MINUTE);
    for (const { id } of world.servers.slice(7)) world.cloud.removeServer(id);
    await world.pass(10 * MINUTE);
    for (const server of world.servers.slice(7)) world.cloud.addServer(server);
    await world.pass(55 * MINUTE);
    expect(world.count()).toBe(9);
    await world.pass(20 * MINUTE);
    expect(world.count()).toBe(2);
  });

  it.each([
    ["is Ready", (world) => world.cluster.setReady("n0", true), []],
    ["heartbeats", () => {}, ["n0"]],
  ])("lasts while one of the denied Nodes %s", async (_, arrange, beating) => {
    const world = await running(9);
    world.lose(...upTo(7));
    arrange(world);
    await world.beat(beating, 3 * HOUR);
    expect(world.count()).toBe(9);
  });

  it("is lifted by doing what its hint says", async () => {
    const world = await running(9);
    world.lose(...upTo(7));
    await world.pass(10 * MINUTE);
    const [, key, value] = /annotate it with (\S+)=(\w+)/.exec(world.halt().hint);
    world.cluster.delete(kinds.Node, "n0");
    for (let i = 1; i < 7; i++) world.annotate(`n${i}`, { [key]: value });
    await world.pass(5 * SECOND);
    expect([world.count(), world.halt()]).toEqual([2, undefined]);
  });
});

describe("heartbeat-after-gone", () => {
  /** The cloud denies the servers of `alive`, whose kubelets go on. */
  async function denied(alive = [0]) {
    const world = await running(9);
    const names = alive.map((i) => `n${i}`);
    world.lose(...alive);
    await world.beat(names, 5 * MINUTE);
    expect(world.halt()?.code).toBe("heartbeat-after-gone");
    return { ...world, names };
  }

  it("ends as soon as no server is missing, and can come again", async () => {
    const world = await denied();
    world.cloud.addServer(world.servers[0]);
    await world.beat(["n0"], 6 * MINUTE);
    expect([world.halt(), Object.keys(world.node("n0").metadata.annotations)]).toEqual([
      undefined,
      ["mooring.server-seen"],
    ]);
    world.cloud.removeServer(world.servers[0].id);
    await world.beat(["n0"], 11 * MINUTE);
    expect(world.halt()?.code).toBe("heartbeat-after-gone");
  });

  it("ends an hour after its server is back, if others are still missing", async () => {
    const world = await denied();
    world.lose(1);
    world.cloud.addServer(world.servers[0]);
    await world.pass(59 * MINUTE);
    expect(world.count()).toBe(9);
    await world.pass(8 * MINUTE);
    expect([world.count(), world.node("n1"), world.halt()]).toEqual([8, undefined, undefined]);
  });

  it("ends an hour after the kubelet has fallen silent", async () => {
    const world = await denied();
    await world.beat(["n0"], 2 * HOUR);
    await world.pass(59 * MINUTE);
    expect(world.count()).toBe(9);
    await world.pass(15 * MINUTE);
    expect([world.count(), world.halt()]).toEqual([8, undefined]);
  });

  it.each([[[0]], [upTo(7)]])(
    "of the Nodes %j is lifted for good by the command in its hint",
    async (alive) => {
      const world = await denied(alive);
      const [, target, key] = /kubectl annotate nodes? (\S+) (\S+)-$/.exec(world.halt().hint);
      for (const name of target === "--all" ? world.names : [target]) world.annotate(name, { [key]: null });
      await world.beat(world.names, 20 * MINUTE);
      expect(world.halt()).toBeUndefined();
      await world.controllers.stop();
      await world.start(alone);
      await world.beat(world.names, 20 * MINUTE);
      world.lose(8);
      await world.beat(world.names, 2 * MINUTE);
      expect([world.count(), world.node("n8")]).toEqual([8, undefined]);
    },
  );

  it("is honoured as release 0.1.0 stored it, on a Node with no other mark", async () => {
    const world = await running(4);
    const annotations = { [HALTED]: "2026-01-01T00:00:00.000Z" };
    world.cluster.create(buildNode({ name: "old", providerID: "fake://9", annotations }));
    world.lose(0);
    await world.beat(["old"], 2 * HOUR);
    expect([world.count(), world.halt()?.code]).toEqual([5, "heartbeat-after-gone"]);
    world.annotate("old", { [HALTED]: null });
    await world.beat(["old"], 20 * MINUTE);
    expect([world.count(), world.halt()]).toEqual([4, undefined]);
  });
});

describe("a server that is replaced while its Node stays", () => {
  const withUUID = (systemUUID) => ({ status: { nodeInfo: { systemUUID } } });

  describe.each([
    ["alone", alone.controllers],
    ["with the others", undefined],
  ])("%s", (_, controllers) => {
    it.each([
      ["the same name and a new UUID", "n0", (server) => server.systemUUID],
      ["the same name and the same UUID", "n0", () => undefined],
      ["another name and a UUID that the cloud does not tell", "z", () => "new-machine"],
    ])("is that Node's trouble, with %s", async (_title, name, uuidOf) => {
      const world = await running(4, { controllers });
      world.lose(0);
      await world.pass(50 * SECOND);
      const server = world.cloud.addServer({ name });
      if (uuidOf(server)) world.cluster.patch(kinds.Node, "n0", withUUID(uuidOf(server)));
      world.cluster.setReady("n0", true);
      await world.beat(["n0"], 10 * MINUTE);
      world.lose(1);
      await world.beat(["n0"], 2 * MINUTE);
      expect([world.count(), world.node("n1")]).toEqual([3, undefined]);
      expect(world.reasonsOf("n0")).not.toContain("NodeDeletionHalted");
      expect(world.messagesOf("n0")).toMatch(
        /kubectl delete node n0, and restart the kubelet.*\(server-replaced\)/,
      );
    });
  });

  it("is told from an outage even if the list is older than the heartbeat", async () => {
    const world = await running(4);
    world.lose(0);
    await world.pass(50 * SECOND);
    world.cluster.intercept = ({ resource }, perform) => {
      if (resource !== "leases") return perform();
      world.cluster.intercept = (_, next) => next();
      world.cloud.addServer({ name: "n0" });
      world.cluster.heartbeat("n0");
      return perform();
    };
    await world.pass(20 * SECOND);
    expect(world.reasonsOf("n0")).toEqual(["ServerReplaced"]);
  });

  it("is reported if the Node never stopped being Ready, and the hint brings it back", async () => {
    const world = await running(3, { controllers: undefined });
    world.cloud.removeServer(world.servers[0].id);
    const { providerID } = world.cloud.addServer({ name: "n0" });
    await world.beat(["n0"], 6 * MINUTE);
    expect(world.reasonsOf("n0")).toContain("ServerReplaced");
    world.cluster.delete(kinds.Node, "n0");
    world.cluster.create(buildNode({ name: "n0", taints: [UNINITIALIZED] }));
    await world.beat(["n0"], 10 * SECOND);
    expect([world.node("n0").spec.providerID, world.taintsOf("n0")]).toEqual([providerID, []]);
  });

  it("halts nothing when a whole pool is replaced", async () => {
    const world = await running(12);
    world.lose(...upTo(9));
    await world.pass(30 * SECOND);
    const names = upTo(8).map((i) => world.cloud.addServer({ name: `n${i}` }).name);
    await world.beat(names, 3 * MINUTE);
    expect([world.count(), world.node("n8"), world.halt()]).toEqual([11, undefined, undefined]);
  });

  it("loses the halt that release 0.1.0 left on it", async () => {
    const world = await running(3);
    world.cloud.addServer({ name: "old" });
    const annotations = { [HALTED]: "2026-01-01T00:00:00.000Z" };
    world.cluster.create(buildNode({ name: "old", providerID: "fake://9", annotations }));
    world.lose(0);
    await world.beat(["old"], 2 * MINUTE);
    expect([world.node("n0"), world.node("old").metadata.annotations]).toEqual([undefined, undefined]);
    expect(world.messagesOf("old")).toContain("server-replaced");
  });

  it("is not assumed from a namesake that is another Node's server", async () => {
    const world = await running(4);
    world.cloud.updateServer(world.servers[1].id, { name: "n0" });
    world.lose(0);
    await world.beat(["n0"], 5 * MINUTE);
    expect(world.halt()?.code).toBe("heartbeat-after-gone");
  });
});
