// Run it with: npx tsx examples/integration-test/suite.ts
import assert from "node:assert/strict";
import { test } from "node:test";
import { buildNode, createFakeProvider } from "mooring/core/testing";
import { connectHetzner } from "mooring/hetzner";
import { startFakeHetzner } from "mooring/hetzner/testing";
import { deletedNodes } from "./deleted-nodes.ts";

test("in memory: a stopped server is not a deleted one", async () => {
  const cloud = createFakeProvider();
  const [stopped, deleted] = [cloud.addServer({ name: "stopped" }), cloud.addServer({ name: "deleted" })];
  cloud.setState(stopped.id, "stopped");
  cloud.removeServer(deleted.id);

  assert.deepEqual(await deletedNodes(cloud, [stopped, deleted].map(buildNode)), ["deleted"]);
});

test("over HTTP: a short outage is waited out, and a long one is an error", async (t) => {
  const fake = await startFakeHetzner();
  t.after(() => fake.close());
  // On the fake's clock, the pauses between retries take no time.
  const cloud = await connectHetzner({ env: fake.env, clock: fake.clock });
  t.after(() => cloud.close());
  const nodes = [buildNode(fake.addServer({ name: "worker-1" }))];

  fake.failNext({ status: 503, times: 2 });
  assert.deepEqual(await deletedNodes(cloud, nodes), []);

  fake.failNext({ status: 503, times: Number.POSITIVE_INFINITY });
  await assert.rejects(deletedNodes(cloud, nodes), { code: "unavailable", retryable: true });
});
