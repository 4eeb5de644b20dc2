import { kinds } from "@mooring/controllers";
import { combineProviders } from "@mooring/core";
import { buildNode, buildService, createFakeProvider, createManualClock } from "@mooring/core/testing";
import { connectHetzner } from "@mooring/hetzner";
import { startFakeHetzner } from "@mooring/hetzner/testing";
import { describe, expect, it, onTestFinished } from "vitest";
import { createStage, MINUTE } from "../packages/controllers/test/world.ts";

async function startHetzner(options = {}) {
  const fake = await startFakeHetzner(options);
  onTestFinished(() => fake.close());
  return fake;
}

it.each([
  [5, 25, undefined],
  [7, 30, "too-many-gone"],
])("when %i of a small member's 8 servers vanish, %i of 30 Nodes stay", async (lost, left, halt) => {
  const { clock, cluster, startOn, pass } = createStage();
  const [large, small] = [createFakeProvider({ clock }), createFakeProvider({ clock })];
  const fill = (fake, prefix, length) =>
    Array.from({ length }, (_, i) => fake.addServer({ name: prefix + i }));
  const [many, few] = [fill(large, "large-", 22), fill(small, "small-", 8)];
  for (const server of [...many, ...few]) cluster.join(server);
  const controllers = await startOn(combineProviders({ large, small }, { clock }), {
    controllers: ["lifecycle"],
  });
  for (const { id, name } of few.slice(0, lost)) {
    small.removeServer(id);
    cluster.setReady(name, false);
  }
  await pass(5 * MINUTE);
  expect([cluster.list(kinds.Node).length, controllers.status().deletionHalted?.code]).toEqual([left, halt]);
});

it.each([
  ["in memory", createFakeProvider],
  ["of Hetzner", startHetzner],
])("doubles %s that share a clock give no two servers one ID, in every run alike", async (_, start) => {
  async function idsOn(clock) {
    const first = await start({ clock });
    const fakes = [first, await start({ clock: clock ?? first.clock })];
    return fakes.map((fake) => fake.addServer({ name: "a" }).providerID);
  }
  const ids = await idsOn(createManualClock());
  expect(new Set(ids).size).toBe(2);
  expect([await idsOn(createManualClock()), await idsOn(undefined)]).toEqual([ids, ids]);
});

it.each([
  ["in memory", async (fake) => fake, createFakeProvider],
  [
    "of Hetzner",
    ({ env, clock }) =>
      connectHetzner({ env: { ...env, HCLOUD_LOAD_BALANCERS_LOCATION: "fsn1" }, clock, clusterID: "c" }),
    startHetzner,
  ],
])("doubles %s that share a clock give no two balancers one address", async (_, connect, start) => {
  const clock = createManualClock();
  const addresses = new Set();
  for (const fake of [await start({ clock }), await start({ clock })]) {
    const cloud = await connect(fake);
    const nodes = [buildNode(fake.addServer({ name: "a" }))];
    const { status } = await clock.finish(cloud.loadBalancer.ensure(buildService(), nodes));
    addresses.add(status.ingress[0].ip);
    await cloud.close();
  }
  expect(addresses.size).toBe(2);
});

describe("zones.current in a combination", () => {
  const saying = (zone) => ({ ...createFakeProvider(), zones: { current: async () => zone } });

  it("is the answer of the member whose metadata is there, and otherwise its failure", async () => {
    const fake = await startHetzner();
    const { id } = fake.addServer({ name: "a", location: "nbg1" });
    const metadata = { endpoint: fake.metadataURL(id), timeoutMs: 50_000 };
    const cloud = combineProviders({
      memory: createFakeProvider(),
      hetzner: await connectHetzner({ env: fake.env, clock: fake.clock, metadata }),
    });
    onTestFinished(() => cloud.close());
    fake.failNext({ status: 403, times: Number.POSITIVE_INFINITY });
    const failure = await cloud.zones.current().catch((error) => error);
    expect(failure.code).toMatch(/^(?!unsupported)/);
    fake.clearFaults();
    expect(await cloud.zones.current()).toMatchObject({ region: "nbg1" });
  });

  it("has no region if two members disagree about it", async () => {
    const [east, west] = ["east", "west"].map((region) => saying({ zone: "az-1", region }));
    expect(await combineProviders({ east, west }).zones.current()).toEqual({ zone: "az-1" });
  });
});
