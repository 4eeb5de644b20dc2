// Run it with: npx tsx examples/remediation/suite.ts
import assert from "node:assert/strict";
import { type TestContext, test } from "node:test";
import { createFakeCluster } from "mooring/controllers/testing";
import { createFakeProvider, createManualClock } from "mooring/core/testing";
import { remediationController } from "./controller.ts";

const MINUTE = 60_000;
const silent = { debug() {}, info() {}, warn() {} };

/** Two Ready Nodes, `a` and `b`. */
function start(t: TestContext) {
  const clock = createManualClock();
  const cluster = createFakeCluster({ clock });
  const cloud = createFakeProvider({ clock });
  for (const name of ["a", "b"]) cluster.join(cloud.addServer({ name }));
  const stopping = new AbortController();
  const running = remediationController({
    kubernetes: cluster,
    servers: cloud.servers,
    clock,
    logger: silent,
  }).run(stopping.signal);
  t.after(() => {
    stopping.abort();
    return running;
  });
  const reboots = () => cloud.state.servers.map(({ powerActions }) => powerActions.length);
  return { clock, cluster, cloud, reboots };
}

test("reboots after five minutes and not before, and only once", async (t) => {
  const { clock, cluster, reboots } = start(t);
  cluster.setReady("a", false);
  await clock.advance(5 * MINUTE - 1);
  assert.deepEqual(reboots(), [0, 0]);
  await clock.advance(1);
  assert.deepEqual(reboots(), [1, 0]);
  await clock.advance(24 * 60 * MINUTE);
  assert.deepEqual(reboots(), [1, 0]);
});

test("reboots the second Node only when the first is back", async (t) => {
  const { clock, cluster, reboots } = start(t);
  cluster.setReady("a", false);
  await clock.advance(1_000);
  cluster.setReady("b", false);
  await clock.advance(9 * MINUTE);
  assert.deepEqual(reboots(), [1, 0]);
  cluster.setReady("a", true);
  await clock.advance(MINUTE);
  assert.deepEqual(reboots(), [1, 1]);
});

test("tries again if the cloud has refused", async (t) => {
  const { clock, cluster, cloud, reboots } = start(t);
  cloud.failNext({ method: "POST", status: 429 });
  cluster.setReady("a", false);
  await clock.advance(7 * MINUTE);
  assert.deepEqual(
    cluster.events.map(({ reason }) => reason),
    ["ReconcileFailed", "Rebooted"],
  );
  assert.deepEqual(reboots(), [1, 0]);
});
