import { describe, expect, it } from "vitest";
import { createPools, Pools } from "./pools.ts";

const [MINUTE, HOUR] = [60_000, 3_600_000];

/** The Pool `a` of team x, and controllers that share a finalizer. */
function createShards() {
  const world = createPools();
  const { cluster, clock } = world;
  const finalized = [];
  cluster.patch(Pools, "a", { metadata: { labels: { team: "x" } } });
  return {
    ...world,
    finalized,
    shard: (labelSelector, definition = {}) =>
      world.start({
        kubernetes: cluster.connect(),
        labelSelector,
        finalizer: "example.com/servers",
        finalize: () => void finalized.push(labelSelector),
        ...definition,
      }),
    async label(labels) {
      cluster.patch(Pools, "a", { metadata: { labels } });
      await clock.advance();
    },
    async remove() {
      cluster.delete(Pools, "a");
      await clock.advance();
    },
  };
}

describe("an object that stops matching the selector", () => {
  it.each([[{ team: "y" }], [{ team: null }], [null]])(
    "by the labels %j is left alone, and finalized when it is deleted",
    async (labels) => {
      const { shard, label, remove, finalized, pool, clock } = createShards();
      const { calls } = await shard("team=x", { resyncMs: MINUTE });
      await label(labels);
      await clock.advance(5 * MINUTE);
      expect([calls, finalized]).toEqual([["a"], []]);
      await remove();
      expect([finalized, pool()]).toEqual([["team=x"], undefined]);
    },
  );

  it("is finalized if all of that happens while the controller is down", async () => {
    const { shard, cluster, remove, finalized, pool } = createShards();
    const definition = { fieldSelector: "spec.size=1" };
    await (await shard(undefined, definition)).stop();
    cluster.patch(Pools, "a", { spec: { size: 2 } });
    await remove();
    await shard(undefined, definition);
    expect([finalized.length, pool()]).toEqual([1, undefined]);
  });

  it("is not in the controller's lists, and is not woken by what finalize writes", async () => {
    const { shard, label, remove, clock } = createShards();
    const listed = [];
    await shard("team=x", {
      async finalize(_, { list, patchStatus }) {
        await patchStatus({ tries: listed.push(list(Pools)) });
        return { requeueAfterMs: HOUR };
      },
    });
    await label({ team: "y" });
    await remove();
    await clock.advance(MINUTE);
    expect(listed).toEqual([[]]);
  });

  it("is finalized only by the shard that has taken it over", async () => {
    const { shard, label, remove, finalized, pool } = createShards();
    for (const team of ["x", "y", "z"]) await shard(`team=${team}`);
    for (const team of ["y", "x", "y"]) await label({ team });
    await remove();
    expect([finalized, pool()]).toEqual([["team=y"], undefined]);
  });
});

it("controllers that select one object do not take turns at labelling it", async () => {
  const { shard, clock, count } = createShards();
  for (const selector of ["team=x", "team", undefined]) await shard(selector, { resyncMs: MINUTE });
  await clock.advance(5 * MINUTE);
  expect(count("patch", "pools")).toBe(3);
});

it("a controller without selectors writes no label, and needs one watch", async () => {
  const { shard, pool, count } = createShards();
  await shard(undefined);
  expect([pool().metadata.labels, count("watch", "pools")]).toEqual([{ team: "x" }, 1]);
});
