import { describe, expect, it } from "vitest";
import { changesOf, codesOf } from "./support/objects.ts";
import { arrangeRoutes, CLOUDS, CLUSTERS, range, routeOf } from "./support/routes.ts";

const stateOf = ({ nodes }, { metadata }) => nodes.find(({ name }) => name === metadata.name).state;

describe.each(Object.keys(CLOUDS))("routes on %s", (kind) => {
  const arrange = (options = {}) => arrangeRoutes(kind, options);

  describe.each(CLUSTERS)("of a cluster with %s", (_, options) => {
    it.each([
      ["the same range", range(2), range(2)],
      ["a wider range", range(2), "10.244.2.0/23"],
      ["a range in place of a narrower one", "10.244.2.128/25", range(2)],
    ])("give %s to a new Node after a restart, while the old server lives", async (_, before, after) => {
      const { join, sync, expectRoutes } = await arrange(options);
      const stays = join(range(1));
      await sync([stays, join(before)]);
      const heir = join(after);
      await sync([stays, heir]);
      expectRoutes([stays, heir]);
    });

    it("pass on a range whose next hop has gone to an unrelated server", async () => {
      const { join, sync, lose, serverAt, serverOf, expectRoutes } = await arrange(options);
      const [stays, old] = [join(range(1)), join(range(2))];
      await sync([stays, old]);
      lose(old);
      serverAt(serverOf(old).address);
      const heir = join(range(2));
      await sync([stays, heir]);
      expectRoutes([stays, heir]);
    });

    it("never take a static route, or one of a cluster with the same name and ranges", async () => {
      const { join, start, sync, addRoute, serverOf, expectRoutes } = await arrange(options);
      const [ours, theirs] = [join(range(1)), join(range(2))];
      await sync([theirs], await start("clusterID" in options ? {} : { clusterID: "theirs" }));
      addRoute(range(3), serverOf(theirs).address);
      await sync([ours]);
      const { skipped } = await sync([ours, join(range(2)), join(range(3))]);
      expect(codesOf(skipped.filter(({ node }) => node))).toEqual(["route-conflict", "route-conflict"]);
      expectRoutes([ours, theirs], `${range(3)} ${serverOf(theirs).address}`);
    });
  });

  it("go as soon as no Node wants them, with their marks", async () => {
    const { join, sync, start, marks, expectRoutes } = await arrange();
    const stays = join(range(1));
    await sync([stays, join(range(2))]);
    await sync([stays]);
    expectRoutes([stays]);
    await (await start()).sync([], { allowEmpty: true });
    expect(marks()).toEqual([]);
  });

  it("stay outside clusterCIDRs while no Node needs their range or room", async () => {
    const { join, sync, expectRoutes } = await arrange({ clusterCIDRs: [] });
    const nodes = [join(range(1)), join(range(2))];
    await sync(nodes);
    expect(codesOf((await sync(nodes.slice(1))).warnings)).toEqual(["route-unmanaged"]);
    expectRoutes(nodes);
  });

  it("of an earlier controller become ours once they are seen to serve a Node", async () => {
    const { join, sync, addRoute, fake, expectRoutes } = await arrange();
    const [stays, old] = [join(range(1)), join(range(2))];
    for (const node of [stays, old]) addRoute(...routeOf(node).split(" "));
    for (const port of fake.state.ports?.values() ?? []) port.port_security_enabled = false;
    expect(changesOf(await sync([stays, old]))).toEqual(["update route-marks routes"]);
    const heir = join(range(2));
    await sync([stays, heir]);
    expectRoutes([stays, heir]);
  });

  it.each([true, false])(
    "of an earlier controller are ours if their server is gone (Ready: %s)",
    async (ready) => {
      const { join, sync, addRoute, lose, serverAt, serverOf, expectRoutes } = await arrange();
      const [stays, old] = [join(range(1)), join(range(2))];
      addRoute(...routeOf(old).split(" "));
      const gone = lose(old);
      serverAt(serverOf(old).address);
      await sync([stays, ready ? old : gone]);
      const heir = join(range(2));
      await sync([stays, heir]);
      expectRoutes([stays, heir]);
    },
  );

  it("that nobody has marked stay in a Node's way, and the Node is told which server they lead to", async () => {
    const { join, sync, addRoute, expectRoutes } = await arrange();
    const stranger = join(range(1));
    addRoute(...routeOf(stranger).split(" "));
    const { skipped } = await sync([join(range(1))]);
    expect(skipped[0]).toMatchObject({
      code: "route-conflict",
      message: expect.stringContaining(`the server ${stranger.metadata.name}`),
    });
    expectRoutes([stranger]);
  });

  it("pass to the Node that has their range through `create` too, and to no other", async () => {
    const { join, start, expectRoutes } = await arrange();
    const [stays, old, heir, theirs] = [1, 2, 2, 2].map((i) => join(range(i)));
    const create = async (node, cidr, options?) => (await start(options)).create(node, cidr);
    await create(old, range(2));
    await create(stays, range(1));
    const refusal = { code: "route-refused" };
    await expect(create(stays, range(2))).rejects.toMatchObject(refusal);
    await expect(create(theirs, range(2), { clusterID: "theirs" })).rejects.toMatchObject(refusal);
    expectRoutes([stays, old]);
    await create(heir, range(2));
    expectRoutes([stays, heir]);
  });

  it("that will not fit are foreseen by the plan", async () => {
    const { join, start, lose, limit } = await arrange();
    const [[first, ...rest], routes] = [
      Array.from({ length: limit }, (_, i) => join(range(i))),
      await start(),
    ];
    expect((await routes.plan([first, ...rest])).warnings).toEqual([]);
    await routes.sync([first, ...rest]);
    const nodes = [lose(first), ...rest, ...[200, 201, 202].map((i) => join(range(i)))];
    const [plan, result] = [await routes.plan(nodes), await routes.sync(nodes)];
    expect(codesOf(result.skipped)).toEqual(["server-gone", "quota-exceeded", "quota-exceeded"]);
    if (routes.limit === undefined) {
      const message = expect.stringContaining("no room for 2 ");
      expect(plan.warnings).toMatchObject([{ code: "route-table-full", message }]);
    } else {
      expect(plan.nodes).toEqual(result.nodes);
      expect(plan.changes).toEqual(result.changes);
      expect(plan.skipped).toMatchObject(result.skipped.map(({ code, node }) => ({ code, node })));
      expect((await routes.plan(nodes)).changes).toEqual([]);
    }
  });

  it.each([
    ["restoredFrom", { clusterID: "earlier" }, { restoredFrom: "earlier" }],
    ["its first clusterID", { clusterID: undefined }, {}],
  ])("stay ours when the cluster gets %s", async (_, before, after) => {
    const { join, sync, start, marks, expectRoutes } = await arrange();
    const stays = join(range(1));
    await sync([stays, join(range(2))], await start(before));
    const heir = join(range(2));
    await sync([stays, heir], await start(after));
    expectRoutes([stays, heir]);
    expect(marks()).toHaveLength(1);
  });

  it("become another cluster's when its Node gets both the range and the address", async () => {
    const { join, sync, start, lose, serverAt, serverOf, expectRoutes } = await arrange();
    const [stays, old, routes] = [join(range(1)), join(range(2)), await start()];
    await sync([stays, old], routes);
    const gone = lose(old);
    const theirs = join(range(2), serverAt(serverOf(old).address));
    await sync([theirs], await start({ clusterID: "theirs" }));
    await sync([stays, gone], routes);
    await sync([stays], routes);
    expectRoutes([stays, theirs]);
  });

  it("of another cluster that lead nowhere go only when they are in the way", async () => {
    const { join, sync, start, lose, expectRoutes } = await arrange();
    const theirs = [join(range(1)), join(range(2))];
    const ours = join(range(1));
    await sync(theirs, await start({ clusterID: "theirs" }));
    theirs.forEach(lose);
    await sync([ours]);
    expectRoutes([ours, theirs[1]]);
  });

  it("keep their marks when two clusters write at once", async () => {
    const { join, sync, start, expectRoutes } = await arrange();
    const ids = ["one", "two"];
    const clusters = [await start({ clusterID: ids[0] }), await start({ clusterID: ids[1] })];
    await Promise.all(clusters.map((routes, i) => routes.sync([join(range(i))])));
    const heirs = ids.map((_, i) => join(range(i)));
    for (const [i, clusterID] of ids.entries()) await sync([heirs[i]], await start({ clusterID }));
    expectRoutes(heirs);
  });

  it("are marked however many clusters have left their marks behind", async () => {
    const { join, start, marks, clearRoutes } = await arrange();
    for (let i = 0; i < 12; i++) {
      clearRoutes();
      await (await start({ clusterID: `short-lived-${i}` })).sync([join(range(i))]);
    }
    expect(marks().length).toBeLessThanOrEqual(9);
  });

  it.each([403, 500])("are made and passed on while marks get a %i", async (status) => {
    const { fake, join, start, markWrites, expectRoutes, writes } = await arrange();
    const routes = await start();
    fake.failNext({ ...markWrites, status, times: Number.POSITIVE_INFINITY });
    await routes.sync([join(range(1))]);
    const heir = join(range(1));
    const { skipped } = await routes.sync([heir]);
    expectRoutes([heir]);
    expect(skipped).toMatchObject([{ code: "routes-unmarked", retryable: status === 500 }]);
    const before = writes();
    await routes.sync([heir]);
    expect(writes() > before).toBe(status === 500);

    fake.clearFaults();
    fake.advance(3_600_000);
    expect(changesOf(await routes.sync([heir]))).toEqual(["update route-marks routes"]);
  });

  it("pass from a gone Node that still holds the range, but not while it is Ready", async () => {
    const { join, sync, lose, expectRoutes } = await arrange();
    const [stays, old, heir] = [join(range(1)), join(range(2)), join(range(2))];
    await sync([stays, old]);
    const gone = lose(old);
    expect(stateOf(await sync([stays, old, heir]), heir)).toBe("failed");
    await sync([stays, gone, heir]);
    expectRoutes([stays, heir]);
  });

  it("make room from a gone Node whose address a new Node has, and from none in doubt", async () => {
    const { join, start, sync, lose, limit, serverAt, serverOf, expectRoutes } = await arrange();
    const all = Array.from({ length: limit }, (_, i) => join(range(i)));
    await sync(all);
    const [unmatched, stillReady, old, ...rest] = all;
    const late = join(range(201));
    const doubtful = { ...lose(unmatched), spec: { podCIDRs: [range(0)] } };
    lose(stillReady);
    const gone = lose(old);
    const fresh = join(range(200), serverAt(serverOf(old).address));
    const result = await (await start()).sync([doubtful, stillReady, gone, ...rest, fresh, late]);
    expect(stateOf(result, late)).toBe("failed");
    expectRoutes([unmatched, stillReady, ...rest, fresh]);
  });

  it("cost no write to the marks while the table stays full", async () => {
    const { fake, join, start, limit, markWrites } = await arrange();
    const [nodes, routes] = [Array.from({ length: limit + 2 }, (_, i) => join(range(i))), await start()];
    await routes.sync(nodes);
    fake.failNext({ ...markWrites, status: 403 });
    expect(codesOf((await routes.sync(nodes)).skipped)).toEqual(["quota-exceeded", "quota-exceeded"]);
  });
});
