import { buildNode } from "@mooring/core/testing";
import { describe, expect, it } from "vitest";
import { changesOf, codesOf } from "../../../../test/support/objects.ts";
import { awkwardCloud, errorOf, LOST, owner, specOf, throwing } from "./cloud.ts";

/** Calls again as a controller would, and gives every result. */
async function withoutWaiting({ clock }, call) {
  const results = [await call({ wait: false })];
  while (!results.at(-1).done) {
    clock.advance(results.at(-1).retryAfterMs);
    results.push(await call({ wait: false }));
  }
  return results;
}

describe("a create without an answer", () => {
  it("is not sent again while the list may still show its server", async () => {
    const cloud = awkwardCloud({ lagMs: 50_000 });
    cloud.after.create = throwing(LOST());
    expect(changesOf(await cloud.servers.ensure(specOf()))).toEqual(["create server worker-1"]);
    expect(cloud.ids()).toEqual(["1"]);
  });

  it("is sent again once the list would have shown it", async () => {
    const cloud = awkwardCloud();
    cloud.before.create = throwing(LOST());
    const startedAt = cloud.clock.now();
    await cloud.servers.ensure(specOf());
    expect(cloud.records.map(({ madeAt }) => madeAt - startedAt >= 60_000)).toEqual([true]);
  });

  it.each([
    ["ensure", (servers) => servers.ensure(specOf()), ["1"]],
    ["delete", (servers) => servers.delete({ owner }), []],
  ])("is remembered by the next %s, if the call was cancelled", async (_, next, ids) => {
    const cloud = awkwardCloud({ lagMs: 50_000 });
    const stop = new AbortController();
    cloud.after.create = () => {
      stop.abort(new Error("cancelled"));
      stop.signal.throwIfAborted();
    };
    await expect(cloud.servers.ensure(specOf(), { signal: stop.signal })).rejects.toThrow("cancelled");
    await next(cloud.servers);
    expect([cloud.ids(), cloud.records.length, cloud.disks.length]).toEqual([ids, 1, ids.length]);
  });
});

describe("a list that lags", () => {
  it("hides neither a new server nor a deletion from lookups", async () => {
    const cloud = awkwardCloud({ lagMs: 50_000 });
    const kindOf = async () => (await cloud.instances.lookup(buildNode({ name: "worker-1" }))).kind;
    await cloud.servers.ensure(specOf(), { wait: false });
    expect([await kindOf(), (await cloud.servers.list()).length]).toEqual(["found", 1]);
    const { instance } = await cloud.servers.ensure(specOf());
    await cloud.servers.delete(instance);
    expect([await kindOf(), await cloud.servers.list()]).toEqual(["unknown", []]);
  });

  it("does not hide a new server from delete, nor make delete repeat itself", async () => {
    const cloud = awkwardCloud({ lagMs: 50_000 });
    await cloud.servers.ensure(specOf(), { wait: false });
    await cloud.servers.delete({ owner });
    expect([cloud.ids(), cloud.disks, cloud.writes]).toEqual([[], [], ["create", "delete"]]);
  });

  it("makes no second server if it never shows the first", async () => {
    const cloud = awkwardCloud({ lagMs: Number.POSITIVE_INFINITY });
    await cloud.servers.ensure(specOf());
    expect((await cloud.servers.ensure(specOf())).instance.id).toBe("1");
    expect(cloud.writes).toEqual(["create"]);
  });
});

describe("a delete right after a restart", () => {
  const deletedAt = (time) => ({
    ...owner,
    metadata: { ...owner.metadata, deletionTimestamp: new Date(time).toISOString() },
  });

  it.each([{}, { name: "worker-1" }])("finds the server of the last process's create (%j)", async (name) => {
    const cloud = awkwardCloud({ lagMs: 50_000 });
    await cloud.servers.ensure(specOf(), { wait: false });
    await cloud.connect().servers.delete({ owner: deletedAt(cloud.clock.now()), ...name });
    expect([cloud.ids(), cloud.disks]).toEqual([[], []]);
  });

  it("does not wait for an owner whose servers it has made itself", async () => {
    const cloud = awkwardCloud();
    await cloud.servers.ensure(specOf());
    const startedAt = cloud.clock.now();
    await cloud.servers.delete({ owner: deletedAt(0) });
    expect(cloud.clock.now() - startedAt).toBe(2_000);
  });
});

describe("twins", () => {
  it("are reduced to the oldest, with their disks", async () => {
    const cloud = awkwardCloud();
    await cloud.servers.ensure(specOf());
    cloud.add(cloud.records[0]);
    const result = await cloud.connect().servers.ensure(specOf());
    expect(changesOf(result)).toEqual(["delete server worker-1", "delete disk disk-2"]);
    expect([result.instance.id, cloud.ids()]).toEqual(["1", ["1"]]);
  });

  it("of two processes that start together end as one server", async () => {
    const cloud = awkwardCloud();
    const results = await Promise.all(
      [cloud, cloud.connect()].map(({ servers }) => servers.ensure(specOf())),
    );
    expect([cloud.records.length, cloud.ids()]).toEqual([2, ["1"]]);
    expect(results.map(({ instance }) => instance.id)).toEqual(["1", "1"]);
  });

  it("leave the younger if the older fails to build", async () => {
    const cloud = awkwardCloud();
    cloud.faults.push(errorOf("no-capacity"));
    await cloud.servers.ensure(specOf(), { wait: false });
    cloud.add(cloud.records[0]);
    expect((await cloud.servers.ensure(specOf())).instance.id).toBe("2");
    expect(cloud.ids()).toEqual(["2"]);
  });

  it("are not judged by a cached list", async () => {
    const cloud = awkwardCloud({ buildMs: 0 });
    await cloud.servers.ensure(specOf());
    cloud.add(cloud.records[0]);
    const { servers, instances } = cloud.connect();
    await instances.list();
    cloud.records[0].deletedAt = cloud.clock.now();
    await servers.ensure(specOf());
    expect(cloud.ids()).toEqual(["2"]);
  });

  it("do not include a copy under another name, or another owner's server of this name", async () => {
    const cloud = awkwardCloud();
    cloud.add({ name: "worker-1", labels: {} });
    expect(codesOf((await cloud.servers.ensure(specOf())).warnings)).toEqual(["name-in-use"]);
    cloud.add({ name: "a-clone", labels: cloud.records[1].labels });
    expect((await cloud.servers.ensure(specOf())).instance.id).toBe("2");
    expect(cloud.ids()).toEqual(["1", "2", "3"]);
  });
});

describe("a failed build", () => {
  async function leftBehind(spec = specOf(), message = "No valid host") {
    const cloud = awkwardCloud();
    cloud.faults.push(errorOf("no-capacity", message));
    await cloud.servers.ensure(spec, { wait: false });
    cloud.clock.advance(5_000);
    return { cloud, servers: cloud.connect().servers };
  }

  it("is removed with its disk and reported once, also after a restart and without waiting", async () => {
    const { cloud, servers } = await leftBehind();
    expect(changesOf(await servers.plan(specOf()))).toEqual(["delete server worker-1"]);
    const calls = withoutWaiting(cloud, (options) => servers.ensure(specOf(), options));
    await expect(calls).rejects.toMatchObject({
      code: "no-capacity",
      message: expect.stringContaining("No valid host"),
    });
    expect([cloud.ids(), cloud.disks]).toEqual([[], []]);
    expect((await servers.ensure(specOf())).instance.state).toBe("running");
  });

  it("makes way for a spec with another type", async () => {
    const { cloud, servers } = await leftBehind();
    const result = await servers.ensure(specOf({ type: "large" }));
    expect(changesOf(result)).toEqual([
      "delete server worker-1",
      "delete disk disk-1",
      "create server worker-1",
    ]);
    expect(cloud.ids()).toEqual(["2"]);
  });

  it.each(["token: k7f3q9.x2m8v5", "token: a-newer-one"])(
    "does not echo its user data to a caller with %j",
    async (userData) => {
      const { servers } = await leftBehind(
        specOf({ userData: "token: k7f3q9.x2m8v5" }),
        "bad line k7f3q9.x2m8v5",
      );
      const error = await servers.ensure(specOf({ userData })).catch((thrown) => thrown);
      expect(error.code).toBe("no-capacity");
      expect(error.message + error.stack).not.toContain("k7f3q9");
    },
  );

  it("is not confused with a server that has run and is now in error", async () => {
    const cloud = awkwardCloud();
    await cloud.servers.ensure(specOf());
    cloud.records[0].state = "error";
    expect(await cloud.servers.ensure(specOf())).toMatchObject({ changes: [], instance: { state: "error" } });
  });
});

describe("delete", () => {
  it("goes on past a server that the cloud refuses, and then fails", async () => {
    const cloud = awkwardCloud();
    await Promise.all(["a", "b"].map((name) => cloud.servers.ensure(specOf({ name }))));
    cloud.before.delete = throwing(errorOf("rejected", "It is locked."));
    await expect(cloud.servers.delete({ owner })).rejects.toMatchObject({
      code: "rejected",
      message: 'Server "a" was not deleted, or not all of it. It is locked.',
    });
    expect(cloud.ids()).toEqual(["1"]);
  });

  it("by providerID removes the disk of a server that is gone", async () => {
    const cloud = awkwardCloud();
    const { instance } = await cloud.servers.ensure(specOf());
    cloud.records[0].deletedAt = cloud.clock.now();
    expect(changesOf(await cloud.connect({ clusterID: "two" }).servers.delete(instance))).toEqual([]);
    expect(changesOf(await cloud.servers.delete(instance))).toEqual(["delete disk disk-1"]);
  });

  it("is sent again if the cloud accepts it and keeps the server", async () => {
    const cloud = awkwardCloud();
    await cloud.servers.ensure(specOf());
    cloud.after.delete = () => delete cloud.records[0].deletedAt;
    await cloud.servers.delete({ owner });
    expect([cloud.writes, cloud.ids()]).toEqual([["create", "delete", "delete"], []]);
  });

  it.each([
    [{ owner, nmae: "worker-1" }, /nmae/],
    [{ owner, name: undefined }, /name is undefined/],
    [{ owner, name: "" }, /name/],
    [{ owner, providerID: "awkward://1" }, /providerID/],
    [{ name: "worker-1" }, /owner/],
    [{ providerID: undefined }, /providerID/],
    [undefined, /target/],
  ])("refuses the target %j", async (target, message) => {
    const cloud = awkwardCloud();
    await expect(cloud.servers.delete(target)).rejects.toMatchObject({
      code: "invalid-argument",
      message: expect.stringMatching(message),
    });
  });

  it("refuses another cloud's providerID", async () => {
    await expect(awkwardCloud().servers.delete({ providerID: "aws:///i-1" })).rejects.toMatchObject({
      code: "not-owned",
    });
  });
});

it("neither makes nor gives up a server while a part of the cloud is down", async () => {
  const cloud = awkwardCloud();
  cloud.unreachable.set("7", {
    kind: "unknown",
    code: "cloud-part-down",
    message: "A cell is down.",
    hint: "Wait.",
  });
  const calls = [
    cloud.servers.ensure(specOf()),
    cloud.servers.delete({ owner }),
    cloud.servers.delete({ providerID: "awkward://7" }),
    cloud.servers.get({ owner, name: "worker-1" }),
    cloud.servers.list({ owner }),
  ];
  expect((await Promise.allSettled(calls)).map(({ reason }) => reason?.code)).toEqual(
    Array(5).fill("unavailable"),
  );
  expect(cloud.writes).toEqual([]);
});

it("reports each change once to a caller that does not wait", async () => {
  const cloud = awkwardCloud();
  const results = await withoutWaiting(cloud, (options) => cloud.servers.ensure(specOf(), options));
  expect(results.map(changesOf)).toEqual([["create server worker-1"], [], []]);
  expect(results.at(-1).instance.state).toBe("running");
});

it("ends for a caller that comes back later than waitTimeoutMs each time", async () => {
  const cloud = awkwardCloud();
  const { servers } = cloud.connect({ waitTimeoutMs: 10_000 });
  await servers.ensure(specOf(), { wait: false });
  cloud.clock.advance(30_000);
  expect((await servers.ensure(specOf(), { wait: false })).done).toBe(true);
});

describe("power", () => {
  async function running() {
    const cloud = awkwardCloud();
    const { instance } = await cloud.servers.ensure(specOf());
    cloud.writes.length = 0;
    return { cloud, power: (...args) => cloud.servers.power(instance, ...args) };
  }

  it("waits for a build that nobody else waits for", async () => {
    const cloud = awkwardCloud();
    await cloud.servers.ensure(specOf(), { wait: false });
    await cloud.servers.power({ providerID: "awkward://1" }, "stop");
    expect(cloud.clock.now() - cloud.records[0].madeAt).toBe(8_000);
  });

  it("sends one reboot over calls that do not wait, and another for the next", async () => {
    const { cloud, power } = await running();
    expect((await withoutWaiting(cloud, (options) => power("reboot", options))).length).toBe(2);
    expect(cloud.writes).toEqual(["power"]);
    await power("reboot");
    expect(cloud.writes).toEqual(["power", "power"]);
  });

  it("sends another reboot for a call that waits, once the first has been abandoned", async () => {
    const { cloud, power } = await running();
    await power("reboot", { wait: false });
    await power("reboot");
    expect(cloud.writes).toHaveLength(1);
    await power("reboot", { wait: false });
    cloud.clock.advance(120_000);
    await power("reboot");
    expect(cloud.writes).toHaveLength(3);
  });

  it("does not repeat a reboot that was cancelled before its answer came", async () => {
    const { cloud, power } = await running();
    const stop = new AbortController();
    cloud.after.power = () => {
      stop.abort(new Error("cancelled"));
      stop.signal.throwIfAborted();
    };
    await expect(power("reboot", { signal: stop.signal })).rejects.toThrow("cancelled");
    await expect(power("reboot")).rejects.toMatchObject({ mayHaveApplied: true });
    expect(cloud.writes).toEqual(["power"]);
  });

  it("sends nothing more when a call is repeated after its wait was cancelled", async () => {
    const { cloud, power } = await running();
    const stop = new AbortController();
    cloud.after.power = () => stop.abort(new Error("cancelled"));
    await expect(power("reset", { signal: stop.signal })).rejects.toThrow("cancelled");
    await power("reset");
    expect(cloud.writes).toEqual(["power"]);
  });

  it.each([
    ["reboot", "after", 1],
    ["reset", "before", 0],
    ["stop", "before", 0],
  ])("says that a %s may have been lost, %s it took effect", async (action, when, writes) => {
    const { cloud, power } = await running();
    cloud[when].power = throwing(LOST());
    await expect(power(action)).rejects.toMatchObject({ mayHaveApplied: true });
    expect(cloud.writes.length).toBe(writes);
  });

  it("sees that a stop without an answer has worked, and then has nothing to stop or reboot", async () => {
    const { cloud, power } = await running();
    cloud.after.power = throwing(LOST());
    expect(changesOf(await power("stop"))).toEqual(["update server worker-1"]);
    expect((await power("stop")).changes).toEqual([]);
    await expect(power("reboot")).rejects.toMatchObject({
      code: "rejected",
      hint: 'Use the action "start".',
    });
    await expect(power("restart")).rejects.toMatchObject({ code: "invalid-argument" });
    expect(cloud.writes).toEqual(["power"]);
  });
});
