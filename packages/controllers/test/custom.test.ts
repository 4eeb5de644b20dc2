import { createController, createControllers, defineKind, kinds } from "@mooring/controllers";
import { CloudError } from "@mooring/core";
import { buildNode, createFakeProvider } from "@mooring/core/testing";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { createPools, Pools, poolOf } from "./pools.ts";
import { HOUR, MINUTE, SECOND } from "./world.ts";

const FINALIZER = "example.com/servers";
const byLabel = { kind: kinds.Node, keysOf: ({ metadata }) => [metadata.labels?.pool] };

describe("a controller is woken", () => {
  it("by its objects and by the old and new keys of those it watches", async () => {
    const { cluster, clock, start, pool } = createPools();
    cluster.create(poolOf("b"));
    const { calls, status } = await start({
      watches: [byLabel],
      reconcile: async ({ metadata }, { list, patchStatus }) =>
        void (await patchStatus({
          nodes: list(kinds.Node, { labelSelector: { pool: metadata.name } }).length,
        })),
    });
    expect([calls.splice(0), status()]).toEqual([["a", "b"], { synced: true, queued: 0 }]);
    cluster.join({ name: "n" }, { labels: { pool: "a" } });
    cluster.join({ name: "of-no-pool" });
    await clock.advance();
    expect([calls.splice(0), pool().status]).toEqual([["a"], { nodes: 1 }]);
    cluster.patch(kinds.Node, "n", { metadata: { labels: { pool: "b" } } });
    await clock.advance();
    expect([calls, pool().status, pool("b").status]).toEqual([["a", "b"], { nodes: 0 }, { nodes: 1 }]);
  });

  it("by what it owns", async () => {
    const { cluster, clock, start } = createPools();
    await start({
      watches: [{ kind: kinds.ConfigMap }],
      async reconcile(_, { get, create }) {
        if (!get(kinds.ConfigMap, "c"))
          await create(kinds.ConfigMap, { metadata: { name: "c" } }, { owned: true });
      },
    });
    const first = cluster.get(kinds.ConfigMap, "c").metadata.uid;
    cluster.delete(kinds.ConfigMap, "c");
    await clock.advance();
    expect(cluster.get(kinds.ConfigMap, "c").metadata.uid).not.toBe(first);
  });

  it.each([
    [
      "before",
      (cluster) =>
        (cluster.intercept = async (_, perform) => {
          const answer = perform();
          await new Promise(setImmediate);
          return answer;
        }),
    ],
    ["after", (cluster) => (cluster.watchDelay = () => SECOND)],
  ])("not by its own writes, when the watch brings them %s their answers", async (_, arrange) => {
    const { cluster, clock, start, pool } = createPools();
    arrange(cluster);
    const { calls } = await start({
      finalizer: FINALIZER,
      watches: [{ kind: Pools, keysOf: (_, { list }) => list(Pools) }],
      reconcile: async ({ status }, { patchStatus }) =>
        void (await patchStatus({ runs: (status?.runs ?? 0) + 1 })),
    });
    await clock.advance(HOUR);
    expect([calls, pool().status]).toEqual([["a"], { runs: 1 }]);
    cluster.patch(Pools, "a", { status: { runs: 7 } });
    await clock.advance(MINUTE);
    expect(pool().status).toEqual({ runs: 8 });
  });

  it("by an edit that its own write overtook", async () => {
    const { cluster, clock, start, pool } = createPools();
    cluster.watchDelay = () => MINUTE;
    await start({
      async reconcile({ spec }, { patchStatus }) {
        if (spec.size === 1) cluster.patch(Pools, "a", { spec: { size: 2 } });
        await patchStatus({ size: spec.size });
      },
    });
    await clock.advance(SECOND);
    expect(pool().status).toEqual({ size: 2 });
  });

  it.each([
    [{ reconcile: () => ({ requeueAfterMs: 10 * MINUTE }) }, 145],
    [{ resyncMs: HOUR, reconcile: () => ({ requeueAfterMs: 5 * HOUR }) }, 25],
    [{}, 1],
  ])("on time for a day with %o", async (definition, times) => {
    const { clock, start } = createPools();
    const { calls } = await start(definition);
    await clock.advance(24 * HOUR);
    expect(calls).toHaveLength(times);
  });

  it("only for its namespace and its selector", async () => {
    const { cluster, start } = createPools();
    cluster.create(poolOf("ours", { labels: { team: "x" } }));
    cluster.create(poolOf("elsewhere", { namespace: "other", labels: { team: "x" } }));
    expect((await start({ namespace: "default", labelSelector: "team in (x)" })).calls).toEqual(["ours"]);
  });

  it("for as many objects at once as it may", async () => {
    const { cluster, clock, start } = createPools();
    for (const name of ["b", "c"]) cluster.create(poolOf(name));
    const { calls, status } = await start({
      concurrency: 2,
      reconcile: (_, { signal }) => clock.sleep(HOUR, signal),
    });
    expect([calls, status().queued]).toEqual([["a", "b"], 1]);
  });
});

describe("a failure", () => {
  it("is logged, becomes an Event with its hint, and is retried with back-off despite a write of the status", async () => {
    const { cluster, clock, start, warnings } = createPools();
    const { calls } = await start({
      async reconcile(_, { patchStatus, now }) {
        await patchStatus({ triedAt: now() });
        throw new CloudError("No room.", { code: "quota-exceeded", hint: "Raise the quota." });
      },
    });
    await clock.advance(15 * SECOND);
    expect(calls).toHaveLength(5);
    expect(warnings[0]).toMatchObject({ controller: "pools", key: "default/a", message: "No room." });
    expect(cluster.events).toMatchObject([
      {
        type: "Warning",
        reason: "ReconcileFailed",
        message: "No room. Raise the quota. (quota-exceeded)",
        involvedObject: { apiVersion: "example.com/v1", kind: "Pool", namespace: "default", name: "a" },
        source: { component: "pools" },
      },
    ]);
  });

  it("goes to the console with its stack if there is no logger", async () => {
    const warn = vi.spyOn(console, "warn").mockImplementation(() => {});
    onTestFinished(() => warn.mockRestore());
    await createPools().start({ logger: undefined, reconcile: () => JSON.parse("{") });
    expect(warn).toHaveBeenCalledWith(
      expect.stringContaining("JSON"),
      expect.objectContaining({ stack: expect.any(String) }),
    );
  });

  it("is logged once for each object and cause, again after half an hour, and when it has ended", async () => {
    const { cluster, clock, start, warnings } = createPools();
    cluster.create(poolOf("b"));
    const ended = [];
    const logger = {
      debug() {},
      info: ({ key }, message) => message === "The failure has ended." && ended.push(key),
      warn: ({ key }, message) => warnings.push(`${key}: ${message}`),
    };
    let cause = "No room.";
    const reconcile = () => (cause ? Promise.reject(new Error(cause)) : undefined);
    const { calls } = await start({ logger, reconcile });
    await clock.advance(25 * MINUTE);
    expect(calls.length).toBeGreaterThan(20);
    expect(warnings.splice(0)).toEqual(["default/a: No room.", "default/b: No room."]);
    cluster.delete(Pools, "b");
    await clock.advance(10 * MINUTE);
    cause = "No quota.";
    await clock.advance(10 * MINUTE);
    expect([warnings, ended]).toEqual([["default/a: No room.", "default/a: No quota."], ["default/b"]]);
    cause = "";
    await clock.advance(10 * MINUTE);
    expect(ended).toEqual(["default/b", "default/a"]);
  });

  it.each([() => JSON.parse("{"), async () => ["a"], () => ["a/b/c"]])(
    "in keysOf stops no watch: %s",
    async (keysOf) => {
      const { cluster, clock, start, warnings } = createPools();
      const { calls } = await start({ watches: [{ kind: kinds.Node, keysOf }, byLabel] });
      cluster.join({ name: "n" }, { labels: { pool: "a" } });
      cluster.join({ name: "other" });
      await clock.advance();
      expect([calls, warnings]).toMatchObject([["a", "a"], [{ loop: "keysOf", object: "n" }]]);
    },
  );

  it.each([
    [{ kind: Pools, status: 404 }, "unsupported", "Apply the CustomResourceDefinition pools.example.com"],
    [
      { kind: Pools, verb: "list", status: 403 },
      "forbidden",
      '["example.com"], resources: [pools], verbs: [list]',
    ],
    [
      { kind: kinds.Node, verb: "watch", status: 403 },
      "forbidden",
      '[""], resources: [nodes], verbs: [watch]',
    ],
  ])("to start ends the run with what is missing: %j", async (fault, code, hint) => {
    const { cluster, start } = createPools();
    cluster.failNext(fault);
    const { ended } = await start({ watches: [byLabel] });
    expect(await ended).toMatchObject({ code, hint: expect.stringContaining(hint) });
  });

  it("of the API server at the start, or of a permission later on, is outlasted", async () => {
    const { cluster, clock, start, warnings } = createPools();
    cluster.failNext({ status: 503, times: 2 });
    const { calls } = await start();
    await clock.advance(2 * MINUTE);
    cluster.failNext({ status: 403, times: 2 });
    await clock.advance(2 * MINUTE);
    cluster.create(poolOf("b"));
    await clock.advance();
    expect(calls).toEqual(["a", "b"]);
    expect(warnings.map(({ code }) => code)).toEqual(["unavailable", "forbidden", "forbidden"]);
  });
});

describe("a finalizer", () => {
  it("comes before the first reconcile, and goes only once finalize is done, leaving those of others", async () => {
    const { cluster, clock, start, pool } = createPools();
    const seen = new Set();
    const outcomes = [() => JSON.parse("{"), () => ({ requeueAfterMs: MINUTE }), () => {}];
    await start({
      finalizer: FINALIZER,
      reconcile: () => void seen.add(pool().metadata.finalizers[0]),
      finalize() {
        if (outcomes.length === 1)
          cluster.patch(Pools, "a", { metadata: { finalizers: [FINALIZER, "a.io/c"] } });
        return outcomes.shift()();
      },
    });
    cluster.patch(Pools, "a", { metadata: { finalizers: [FINALIZER, "a.io/b", "a.io/c"] } });
    cluster.delete(Pools, "a");
    await clock.advance(MINUTE);
    expect([seen, pool().metadata.finalizers.length]).toEqual([new Set([FINALIZER]), 3]);
    await clock.advance(HOUR);
    expect(pool().metadata.finalizers).toEqual(["a.io/c"]);
    expect(cluster.events.map(({ reason }) => reason)).toEqual(["FinalizeFailed"]);
  });

  it("that cannot be added keeps reconcile from running", async () => {
    const { cluster, start } = createPools();
    cluster.failNext({ verb: "patch", status: 403 });
    expect((await start({ finalizer: FINALIZER })).calls).toEqual([]);
    expect(cluster.events[0].message).toContain("resources: [pools], verbs: [patch]");
  });
});

describe("a watch", () => {
  it("is shared by controllers, and outlives the one that began it", async () => {
    const { cluster, clock, start, count } = createPools();
    const first = await start({ watches: [byLabel] });
    const second = await start({ for: kinds.Node });
    await first.stop();
    cluster.join({ name: "n" }, { labels: { pool: "a" } });
    await clock.advance();
    expect([first.calls, second.calls, count("list", "nodes"), count("watch", "nodes")]).toEqual([
      ["a"],
      ["n"],
      1,
      1,
    ]);
  });

  it("is shared with our own controllers, which alone get trimmed objects", async () => {
    const { cluster, clock, start, count } = createPools();
    const node = buildNode({ name: "n" });
    cluster.create({ ...node, status: { ...node.status, images: [{ names: ["big"] }] } });
    const life = new AbortController();
    const cloud = createFakeProvider({ clock });
    const ours = createControllers({ cloud, kubernetes: cluster, clock, controllers: ["node"] }).run(
      life.signal,
    );
    await clock.advance();
    const images = [];
    await start({ for: kinds.Node, reconcile: ({ status }) => void images.push(status.images) });
    cluster.requests.length = 0;
    await clock.advance(10 * MINUTE);
    expect([images, count("watch", "nodes")]).toEqual([[[{ names: ["big"] }]], 10]);
    life.abort();
    await ours;
  });
});

it.each([
  [{ for: "pools" }, /for: expected a kind/],
  [{ finalize() {} }, /finalizer: finalize needs one/],
  [{ finalizer: "servers" }, /example.com\/servers/],
  [{ labelSelector: "a b" }, /"a b" is not a valid label selector/],
  [{ labelSelector: { a: "b,c=d" } }, /not a valid label value/],
  [{ fieldSelector: "spec.nodeName" }, /not a valid field selector/],
  [{ watches: [kinds.Node] }, /watches.0/],
  [{ resync: 1 }, /resync/],
  [{ kubernetes: Promise.resolve() }, /Expected a KubeConfig/],
])("refuses the definition %o", (part, message) => {
  const definition = { name: "a", kubernetes: createPools().cluster, for: Pools, reconcile() {}, ...part };
  expect(() => createController(definition)).toThrow(message);
});

it.each([
  { plural: "Pools" },
  { plural: "../secrets" },
  { apiVersion: "example.com" },
  { namespaced: undefined },
])("refuses the kind %o", (part) =>
  expect(() => defineKind({ ...Pools, ...part })).toThrow(`Invalid kind: ${Object.keys(part)}`),
);
