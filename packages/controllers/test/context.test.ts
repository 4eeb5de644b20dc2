import { kinds } from "@mooring/controllers";
import { describe, expect, it } from "vitest";
import { budgetOf, createPools, Pools, podOf } from "./pools.ts";
import { HOUR, MINUTE, SECOND } from "./world.ts";

const namesOf = (objects) => objects.map(({ metadata }) => metadata.name);
const taint = (key) => ({ key, effect: "NoSchedule" });
const nodes = { watches: [{ kind: kinds.Node }] };

describe("the cache", () => {
  it("shows each write at once, and the late events of the watch undo none", async () => {
    const { cluster, clock, start } = createPools();
    cluster.watchDelay = () => SECOND;
    const seen = [];
    let look = () => [];
    await start({
      watches: [{ kind: kinds.ConfigMap, labelSelector: "ours", keysOf: () => void seen.push(look()) ?? [] }],
      async reconcile(_, { create, patch, remove, list }) {
        look = () => namesOf(list(kinds.ConfigMap)).join();
        const label = (name, ours) => patch(kinds.ConfigMap, name, { metadata: { labels: { ours } } });
        for (const name of ["back", "deleted", "held", "left"]) {
          const finalizers = name === "held" ? ["a.io/b"] : [];
          await create(kinds.ConfigMap, { metadata: { name, labels: { ours: "" }, finalizers } });
        }
        await create(kinds.ConfigMap, { metadata: { name: "not-ours" } });
        await Promise.all([remove(kinds.ConfigMap, "deleted"), remove(kinds.ConfigMap, "held")]);
        await Promise.all([label("left", null), label("back", null)]);
        expect(list(kinds.ConfigMap)).toMatchObject([
          { metadata: { deletionTimestamp: expect.any(String) } },
        ]);
        await label("back", "again");
        await patch(kinds.ConfigMap, "held", { metadata: { finalizers: null } });
        seen.length = 0;
      },
    });
    expect(look()).toBe("back");
    await clock.advance(HOUR);
    expect([look(), seen, cluster.events]).toEqual(["back", [], []]);
  });

  it("keeps what was created while a list was under way", async () => {
    const { cluster, clock, once } = createPools();
    const { create, list } = await once(async (context) => context, { watches: [{ kind: kinds.ConfigMap }] });
    cluster.watchDelay = () => Number.POSITIVE_INFINITY;
    cluster.intercept = async ({ verb, resource }, perform) => {
      const answer = perform();
      if (verb === "list" && resource === "configmaps")
        await create(kinds.ConfigMap, { metadata: { name: "c" } });
      return answer;
    };
    cluster.expireWatches();
    await clock.advance(2 * SECOND);
    expect(namesOf(list(kinds.ConfigMap))).toEqual(["c"]);
  });

  it("does not bring back what was deleted before the answer to its creation came", async () => {
    const { cluster, once } = createPools();
    const { create, list } = await once(async (context) => context, { watches: [{ kind: kinds.ConfigMap }] });
    cluster.intercept = async (_, perform) => {
      const answer = perform();
      cluster.delete(kinds.ConfigMap, "c");
      await new Promise(setImmediate);
      return answer;
    };
    await create(kinds.ConfigMap, { metadata: { name: "c" } });
    expect(list(kinds.ConfigMap)).toEqual([]);
  });

  it("cannot be changed, while the object under reconciliation is a copy to edit", async () => {
    const { cluster, once, pool } = createPools();
    cluster.join({ name: "n" });
    await once(async ({ get, patch }, own) => {
      expect(() => get(kinds.Node, "n").spec.taints.push(taint("a"))).toThrow(TypeError);
      own.spec.size = 5;
      await patch(Pools, own, { spec: own.spec });
    }, nodes);
    expect(pool().spec.size).toBe(5);
  });
});

describe("a patch", () => {
  it("goes through beside a change to another field, and sends nothing if it changes nothing", async () => {
    const { cluster, once, count } = createPools();
    cluster.join({ name: "n" });
    await once(async ({ get, patch }) => {
      const node = get(kinds.Node, "n");
      cluster.setReady("n", false);
      for (const unschedulable of [true, true, null, true])
        await patch(kinds.Node, node, { spec: { unschedulable } });
    }, nodes);
    expect([cluster.get(kinds.Node, "n").spec.unschedulable, count("patch", "nodes")]).toEqual([true, 4]);
  });

  it.each([
    ["the object", 0, (node) => node],
    ["its name", 0, () => "n"],
    ["its name, with the watch behind", MINUTE, () => "n"],
  ])("never undoes a change that it has not seen, given %s", async (_, delayMs, keyOf) => {
    const { cluster, clock, start, warnings } = createPools();
    cluster.join({ name: "n" });
    cluster.watchDelay = () => delayMs;
    await start({
      ...nodes,
      async reconcile(_, { list, patch }) {
        const [node] = list(kinds.Node);
        if (node.spec.taints.length === 0)
          cluster.patch(kinds.Node, "n", { spec: { taints: [taint("theirs")] } });
        await new Promise(setImmediate);
        await patch(kinds.Node, keyOf(node), () => ({ spec: { unschedulable: true } }));
        await patch(kinds.Node, keyOf(node), { spec: { taints: [...node.spec.taints, taint("ours")] } });
      },
    });
    await clock.advance(2 * SECOND);
    expect(cluster.get(kinds.Node, "n").spec.taints).toEqual([taint("theirs"), taint("ours")]);
    expect([warnings, cluster.events]).toEqual([[], []]);
  });

  it("is worked out again by a function, and writes the status and the rest", async () => {
    const { cluster, once } = createPools();
    const written = await once(({ patch }) => {
      cluster.patch(Pools, "a", { spec: { size: 10 } });
      return patch(({ spec }) => ({ spec: { size: spec.size + 1 }, status: { from: spec.size } }));
    });
    expect(written).toMatchObject({ spec: { size: 11 }, status: { from: 10 } });
  });
});

it("leaves alone a later object of the same name, and takes one that is gone in its stride", async () => {
  const { cluster, once } = createPools();
  cluster.create(podOf("p"));
  const outcomes = await once(async ({ read, patch, remove, evict }) => {
    const pod = await read(kinds.Pod, "p");
    cluster.delete(kinds.Pod, "p");
    cluster.create(podOf("p"));
    const all = (key) => [
      patch(kinds.Pod, key, { metadata: { labels: null } }),
      remove(kinds.Pod, key),
      evict(key),
    ];
    return Promise.all([...all(pod), ...all("absent")]);
  });
  expect(outcomes).toEqual([undefined, undefined, true, undefined, undefined, true]);
  expect(cluster.get(kinds.Pod, "p").metadata.labels).toEqual({ app: "web" });
});

describe("an eviction", () => {
  it.each([{ minAvailable: 2 }, { minAvailable: "50%" }, { maxUnavailable: 1 }])(
    "waits for the budget %j",
    async (budget) => {
      const { cluster, clock, start } = createPools();
      for (const name of ["old", "new"]) cluster.join({ name });
      for (const pod of [podOf("a", "old"), podOf("b", "old"), podOf("c", "new"), budgetOf(budget)])
        cluster.create(pod);
      await start({
        async reconcile(_, { readAll, evict }) {
          for (const pod of await readAll(kinds.Pod, { fieldSelector: { "spec.nodeName": "old" } }))
            if (!(await evict(pod))) return { requeueAfterMs: MINUTE };
          return undefined;
        },
      });
      await clock.advance(10 * MINUTE);
      expect(namesOf(cluster.list(kinds.Pod))).toEqual(["b", "c"]);
      cluster.create(podOf("d", "new"));
      await clock.advance(MINUTE);
      expect([namesOf(cluster.list(kinds.Pod)), cluster.events]).toEqual([["c", "d"], []]);
    },
  );

  it("throws if the API server only sheds load", async () => {
    const { cluster, once } = createPools();
    cluster.create(podOf("p"));
    cluster.failNext({ subresource: "eviction", status: 429 });
    await expect(once(({ evict }) => evict("p"))).rejects.toMatchObject({ code: "rate-limited" });
  });
});

it("records Events about its own object and about others", async () => {
  const { cluster, clock, once } = createPools();
  const node = cluster.join({ name: "n" });
  await once(async ({ event }) => {
    event("Normal", "Scaled", "Added n");
    event("Warning", "Slow", "It is late", node);
  });
  await clock.advance();
  expect(cluster.events).toMatchObject([
    { type: "Normal", message: "Added n", involvedObject: { kind: "Pool" } },
    { type: "Warning", reason: "Slow", involvedObject: { kind: "Node", uid: node.metadata.uid } },
  ]);
});

it.each([
  [({ list }) => list(kinds.Pod), /does not watch the kind Pod/],
  [({ get }) => get(Pools, "other/a"), /does not watch the kind Pool in the namespace other/],
  [({ list }) => list("nodes"), /Expected a kind/],
  [({ readAll }) => readAll(kinds.Pod, { labels: { a: "b" } }), /"labels" is not a valid part of a filter/],
  [
    ({ readAll }) => readAll(kinds.Pod, { fieldSelector: { "spec.nodeName": undefined } }),
    /value for spec.nodeName/,
  ],
  [({ remove }) => remove(kinds.Node, ""), /cannot be the name/],
  [({ remove }) => remove(kinds.Pod, "../nodes"), /cannot be the name/],
  [({ patch }) => patch(kinds.Node, { spec: {} }), /Expected a patch/],
  [({ event }) => event("Scaled", "Added one"), /Expected a type, a reason and a message/],
  [
    ({ create }) => create(kinds.Node, { metadata: { name: "n" } }, { owned: true }),
    /can own only objects in that/,
  ],
])("refuses %s", async (call, message) => {
  await expect(
    createPools().once(async (context) => call(context), { namespace: "default" }),
  ).rejects.toThrow(message);
});
