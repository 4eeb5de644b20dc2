import { combineProviders } from "@mooring/core";
import { createFakeClock } from "@mooring/core/testing";
import { describe, expect, it } from "vitest";
import { awkwardCloud, errorOf, LOST, owner, specOf, throwing } from "./cloud.ts";

const codesOf = ({ warnings }) => warnings.map(({ code }) => code);
const IN_EAST = specOf({ provider: "east" });
const IN_WEST = specOf({ provider: "west" });

/** Two clouds that allow equal names, and whose lists lag. */
function setUp() {
  const clock = createFakeClock({ realTime: false });
  const [east, west] = ["east", "west"].map((prefix) => awkwardCloud({ clock, prefix, lagMs: 20_000 }));
  const restart = () => combineProviders({ east: east.connect(), west: west.connect() }, { clock }).servers;
  return { clock, east, west, restart, servers: restart(), ids: () => [...east.ids(), ...west.ids()] };
}

describe("one owner and name are one server in all members", () => {
  it.each([
    ["no member", {}],
    ["another member", { provider: "east" }],
    ["another member and zone", { provider: "east", zone: "b" }],
    ["another zone", { provider: "west", zone: "b" }],
  ])("after it was renamed, for a spec with %s", async (_, changes) => {
    const { servers, restart, west, ids } = setUp();
    await servers.ensure(IN_WEST);
    west.records[0].name = "renamed";
    expect((await restart().plan(specOf(changes))).changes).toEqual([]);
    const { instance } = await restart().ensure(specOf(changes));
    expect([instance.name, instance.provider, ids()]).toEqual(["renamed", "west", ["west1"]]);
  });

  it("and a server that was renamed to that name does not stand in for it", async () => {
    const { servers, restart, west, ids } = setUp();
    await servers.ensure({ ...IN_WEST, name: "other" });
    west.records[0].name = "worker-1";
    await restart().ensure(IN_EAST);
    expect(ids()).toEqual(["east1", "west1"]);
  });

  it("for calls that run side by side", async () => {
    const { servers, ids } = setUp();
    await Promise.all([servers.ensure(IN_WEST), servers.ensure(IN_EAST)]);
    expect(ids()).toEqual(["west1"]);
  });

  it.each([
    ["has made it", "after", "west1"],
    ["has made nothing", "before", "east1"],
  ])("after a create without an answer that %s", async (_, when, id) => {
    const { servers, west, ids } = setUp();
    west[when].create = throwing(LOST());
    await servers.ensure(IN_WEST, { wait: false });
    expect(await servers.ensure(IN_EAST, { wait: false })).toMatchObject({ done: false, changes: [] });
    expect([(await servers.ensure(IN_EAST)).instance.id, ids()]).toEqual([id, [id]]);
  });

  const OUTAGES = {
    "is down": (cloud) => Object.assign(cloud, { outage: errorOf("unavailable") }),
    "shows it only by ID"(cloud) {
      cloud.unreachable.set("west1", { kind: "unknown", code: "cloud-part-down", message: "m", hint: "h" });
      cloud.records[0].madeAt = Number.MAX_VALUE;
    },
  };

  it.each(Object.entries(OUTAGES))("while its member %s", async (_, stage) => {
    const { servers, restart, west, ids } = setUp();
    await servers.ensure(IN_WEST);
    stage(west);
    for (const spec of [IN_EAST, specOf()]) {
      const refusal = { code: "unavailable", hint: expect.stringContaining('member("east")') };
      await expect(restart().plan(spec)).rejects.toMatchObject(refusal);
      await expect(restart().ensure(spec)).rejects.toMatchObject(refusal);
    }
    expect(ids()).toEqual(["west1"]);
  });
});

it("a server that exists gets its labels while another member is down", async () => {
  const { servers, restart, east, west } = setUp();
  await servers.ensure(specOf());
  west.outage = errorOf("unavailable");
  const result = await restart().ensure(specOf({ labels: { role: "db" } }));
  expect([codesOf(result), east.records[0].labels.role]).toEqual([["provider-down"], "db"]);
});

it.each([specOf(), IN_EAST, IN_WEST])("a server that two members have is warned of", async (spec) => {
  const { servers, east, west } = setUp();
  for (const cloud of [east, west]) await cloud.servers.ensure(specOf());
  const result = await servers.ensure(spec);
  expect([result.instance.provider, codesOf(result)]).toEqual([spec.provider ?? "east", ["server-twice"]]);
});

it("delete by providerID removes the disk of a server that is gone, in whichever member", async () => {
  const { clock, servers, restart, west } = setUp();
  const { instance } = await servers.ensure(IN_WEST);
  await servers.delete(instance, { wait: false });
  await clock.sleep(60_000);
  await restart().delete(instance);
  expect(west.disks).toEqual([]);
});

describe("a spec that names another member than its server's", () => {
  it("is done only once that server is built", async () => {
    const { servers, ids } = setUp();
    await servers.ensure(IN_WEST, { wait: false });
    const result = await servers.ensure(IN_EAST);
    expect([result.instance.state, codesOf(result), ids()]).toEqual([
      "running",
      ["needs-new-server"],
      ["west1"],
    ]);
  });

  it("replaces a failed build, and leaves nothing of it", async () => {
    const { clock, servers, restart, west, ids } = setUp();
    west.faults.push(errorOf("no-capacity"));
    await servers.ensure(IN_WEST, { wait: false });
    await clock.sleep(30_000);
    const plan = await restart().plan(IN_EAST);
    const { changes } = await restart().ensure(IN_EAST);
    const actionsOf = (all) => all.map(({ action, resource }) => `${action} ${resource}`);
    expect(actionsOf(plan.changes)).toEqual(["delete server", "create server"]);
    expect(actionsOf(changes)).toEqual(["delete server", "delete disk", "create server"]);
    expect([ids(), west.disks]).toEqual([["east1"], []]);
  });

  it("deletes no failed build on the word of a cached list", async () => {
    const { clock, servers, restart, west, ids } = setUp();
    west.faults.push(errorOf("action-failed"));
    await servers.ensure(IN_WEST, { wait: false });
    await clock.sleep(30_000);
    const restarted = restart();
    await restarted.list();
    west.records[0].fault = undefined;
    await restarted.ensure(IN_EAST);
    expect(ids()).toEqual(["west1"]);
  });

  it("gets a new server once the old one has been deleted", async () => {
    const { servers, west, ids } = setUp();
    await servers.ensure(IN_WEST);
    await servers.delete({ owner }, { wait: false });
    expect((await servers.ensure(IN_EAST)).instance.id).toBe("east1");
    expect([ids(), west.disks]).toEqual([["east1"], []]);
  });
});
