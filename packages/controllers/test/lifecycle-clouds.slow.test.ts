import { kinds } from "@mooring/controllers";
import { buildNode } from "@mooring/core/testing";
import { describe, expect, it } from "vitest";
import { onHetzner, onOpenStack } from "./clouds.ts";
import { HOUR, MINUTE, SECOND, UNINITIALIZED } from "./world.ts";

/** With `base` Nodes, a table has room for one `pool` and not for two. */
const CLOUDS = {
  OpenStack: { open: () => onOpenStack({ maxRoutes: 30 }), base: 10, pool: 12 },
  Hetzner: { open: () => onHetzner(() => ({ HCLOUD_LOAD_BALANCERS_TYPE: "lb31" })), base: 10, pool: 50 },
};

describe.each(Object.entries(CLOUDS))("all controllers on %s", (_, { open, base, pool }) => {
  async function running(amount) {
    const world = await open();
    const servers = world.join(amount);
    world.addService();
    const controllers = await world.start();
    await world.pass(10 * MINUTE);
    const { cluster, fake } = world;
    return {
      ...world,
      servers,
      halt: () => controllers.status().deletionHalted?.code,
      count: () => cluster.list(kinds.Node).length,
      isRouted: ({ name }) =>
        world.node(name).status.conditions.find(({ type }) => type === "NetworkUnavailable")?.status ===
        "False",
      /** Kubernetes takes a while to miss a kubelet. */
      async lose(lost) {
        for (const { id } of lost) fake.removeServer(id);
        await world.pass(40 * SECOND);
        for (const { name } of lost) cluster.setReady(name, false);
      },
      async beat(name, ms) {
        for (let left = ms; left > 0; left -= 10 * SECOND) {
          cluster.heartbeat(name);
          await world.pass(10 * SECOND);
        }
      },
    };
  }

  it("delete a pool that the autoscaler has announced, and route the next one", async () => {
    const world = await running(base + pool);
    const leaving = world.servers.slice(base);
    const taints = [{ key: "ToBeDeletedByClusterAutoscaler", effect: "NoSchedule" }];
    for (const { name } of leaving) world.cluster.patch(kinds.Node, name, { spec: { taints } });
    await world.lose(leaving);
    await world.pass(2 * MINUTE);
    expect([world.count(), world.halt()]).toEqual([base, undefined]);
    expect(leaving.flatMap(({ name }) => world.reasonsOf(name))).not.toContain("NodeDeletionHalted");

    const fresh = world.join(pool);
    await world.pass(5 * MINUTE);
    expect(fresh.filter(world.isRouted)).toHaveLength(pool);
  });

  it("route new Nodes during a halt, which costs little and ends by itself", async () => {
    const world = await running(base + pool);
    await world.lose(world.servers.slice(base));
    await world.pass(5 * MINUTE);
    const fresh = world.join(pool);
    await world.pass(10 * MINUTE);
    expect([world.count(), world.halt()]).toEqual([base + 2 * pool, "too-many-gone"]);
    expect(fresh.filter(world.isRouted)).toHaveLength(pool);

    expect(await world.cost(() => {}, 40 * MINUTE)).toBeLessThanOrEqual(120);
    expect(world.halt()).toBe("too-many-gone");
    await world.pass(15 * MINUTE);
    expect([world.count(), world.halt()]).toEqual([base + pool, undefined]);
  });

  it("report a server that was replaced under its name, go on deleting, and take the Node back", async () => {
    const world = await running(4);
    const [replaced, other] = world.servers;
    await world.lose([replaced]);
    await world.pass(50 * SECOND);
    const successor = world.fake.addServer({ name: replaced.name });
    world.cluster.setReady(replaced.name, true);
    await world.beat(replaced.name, 5 * MINUTE);
    await world.lose([other]);
    await world.beat(replaced.name, 7 * MINUTE);
    expect([world.node(other.name), world.halt()]).toEqual([undefined, undefined]);
    expect(world.messagesOf(replaced.name)).toMatch(/kubectl delete node n0.*\(server-replaced\)/);

    const { podCIDRs } = world.node(replaced.name).spec;
    world.cluster.delete(kinds.Node, replaced.name);
    world.cluster.create(buildNode({ name: replaced.name, podCIDRs, taints: [UNINITIALIZED] }));
    await world.pass(MINUTE);
    expect(world.node(replaced.name).spec.providerID).toBe(successor.providerID);
    expect(world.isRouted(replaced)).toBe(true);
  });

  it("mark the Nodes that an earlier controller initialised, and delete one of them after a restart", async () => {
    const world = await open();
    const [leaving] = ["leaving", "witness"].map((name) => {
      const server = world.fake.addServer({ name });
      world.cluster.create(buildNode(server));
      return server;
    });
    const first = await world.start();
    await world.pass(5 * SECOND);
    await first.stop();
    world.fake.removeServer(leaving.id);
    world.cluster.setReady("leaving", false);
    await world.pass(HOUR);
    await world.start();
    await world.pass(2 * MINUTE);
    expect(world.cluster.list(kinds.Node).map(({ metadata }) => metadata.name)).toEqual(["witness"]);
  });
});
