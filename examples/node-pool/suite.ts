// Run it with: npx tsx examples/node-pool/suite.ts
import assert from "node:assert/strict";
import { type TestContext, test } from "node:test";
import { kinds } from "mooring/controllers";
import { createFakeCluster } from "mooring/controllers/testing";
import { createFakeProvider, createManualClock, type FakeProviderOptions } from "mooring/core/testing";
import { type Pool, Pools, poolController } from "./controller.ts";

const MINUTE = 60_000;
const silent = { debug() {}, info() {}, warn() {} };

/** A Pool of two, a few minutes after it was made. */
async function start(t: TestContext, spec: Partial<Pool["spec"]> = {}, options: FakeProviderOptions = {}) {
  const clock = createManualClock();
  const cluster = createFakeCluster({ clock });
  const cloud = createFakeProvider({ clock, buildMs: MINUTE, ...options });
  const stopping = new AbortController();
  const running = poolController({ kubernetes: cluster, servers: cloud.servers, clock, logger: silent }).run(
    stopping.signal,
  );
  t.after(() => {
    stopping.abort();
    return running;
  });

  const metadata = { namespace: "default", name: "web" };
  cluster.create({
    apiVersion: "example.com/v1",
    kind: "Pool",
    metadata,
    spec: { size: 2, type: "small", image: "debian-13", ...spec },
  });
  await clock.advance(2 * MINUTE);
  for (const server of await cloud.servers.list()) cluster.join(server);
  await clock.advance();

  async function resize(size: number) {
    cluster.patch(Pools, "web", { spec: { size } });
    await clock.advance(2 * MINUTE);
  }
  /** A Pod on the second Node, which its budget does not allow to go. */
  function addProtectedPod() {
    const labels = { app: "db" };
    cluster.create({
      apiVersion: "v1",
      kind: "Pod",
      metadata: { name: "db", labels },
      spec: { nodeName: "default-web-1", containers: [{ name: "db" }] },
    });
    cluster.create({
      apiVersion: "policy/v1",
      kind: "PodDisruptionBudget",
      metadata: { name: "db" },
      spec: { minAvailable: 1, selector: { matchLabels: labels } },
    });
  }
  const serverNames = () => cloud.state.servers.map(({ name }) => name).sort();
  const nodeNames = () => cluster.list(kinds.Node).map(({ metadata }) => metadata.name);
  return { clock, cluster, cloud, resize, addProtectedPod, serverNames, nodeNames };
}

test("makes servers, sees their Nodes join, and then writes nothing for a day", async (t) => {
  const { clock, cluster, cloud, serverNames } = await start(t);
  assert.deepEqual(serverNames(), ["default-web-0", "default-web-1"]);
  assert.deepEqual(cluster.get(Pools, "web")?.status, { servers: 2, ready: 2 });

  cloud.requests.length = 0;
  await clock.advance(24 * 60 * MINUTE);
  assert.deepEqual(
    cloud.requests.filter(({ method }) => method !== "GET"),
    [],
  );
});

test("cordons a Node, and deletes its server only once the Pods have left", async (t) => {
  const { clock, cluster, resize, addProtectedPod, serverNames, nodeNames } = await start(t);
  addProtectedPod();
  await resize(1);
  assert.equal(cluster.get(kinds.Node, "default-web-1")?.spec.unschedulable, true);
  assert.equal(serverNames().length, 2);

  cluster.delete(kinds.PodDisruptionBudget, "db");
  await clock.advance(MINUTE);
  assert.deepEqual(
    [serverNames(), nodeNames(), cluster.list(kinds.Pod)],
    [["default-web-0"], ["default-web-0"], []],
  );
});

test("uncordons a Node that is needed after all", async (t) => {
  const { cluster, resize, addProtectedPod } = await start(t);
  addProtectedPod();
  await resize(1);
  await resize(2);
  assert.equal(cluster.get(kinds.Node, "default-web-1")?.spec.unschedulable, undefined);
});

test("leaves nothing when the Pool is deleted", async (t) => {
  const { clock, cluster, serverNames, nodeNames } = await start(t);
  cluster.delete(Pools, "web");
  await clock.advance(MINUTE);
  assert.deepEqual([serverNames(), nodeNames(), cluster.list(Pools)], [[], [], []]);
});

test("leaves no server that someone has renamed", async (t) => {
  const { clock, cluster, cloud, serverNames } = await start(t);
  for (const { id, name } of cloud.state.servers) cloud.updateServer(id, { name: `old-${name}` });
  cluster.delete(Pools, "web");
  await clock.advance(MINUTE);
  assert.deepEqual([serverNames(), cluster.list(Pools)], [[], []]);
});

test("waits for its Secret, and says so", async (t) => {
  const { clock, cluster, cloud } = await start(t, { size: 1, userDataSecret: "join" });
  assert.match(cluster.events[0]?.message ?? "", /no Secret join/);

  cluster.create({
    apiVersion: "v1",
    kind: "Secret",
    metadata: { name: "join" },
    data: { userData: btoa("#!/bin/sh") },
  });
  await clock.advance(10 * MINUTE);
  assert.deepEqual(
    cloud.state.servers.map(({ userData }) => userData),
    ["#!/bin/sh"],
  );
});

test("reports a quota, and still counts the servers that fit", async (t) => {
  const { clock, cluster } = await start(t, { size: 3 }, { maxServers: 2 });
  await clock.advance(5 * MINUTE);
  assert.match(cluster.events[0]?.message ?? "", /quota/i);
  assert.deepEqual(cluster.get(Pools, "web")?.status, { servers: 2, ready: 2 });
});
