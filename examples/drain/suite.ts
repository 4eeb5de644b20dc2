import assert from "node:assert/strict";
import { test } from "node:test";
import { kinds } from "mooring/controllers";
import { createFakeCluster } from "mooring/controllers/testing";
import { createManualClock } from "mooring/core/testing";
import { Drains, drainController } from "./drains.ts";

test("a Drain waits for a disruption budget, and uncordons its Node when deleted", async (t) => {
  const clock = createManualClock();
  const cluster = createFakeCluster({ clock });
  void drainController(cluster, clock).run(t.signal);

  const labels = { app: "web" };
  const addPod = (name: string, nodeName: string) =>
    cluster.create({ apiVersion: "v1", kind: "Pod", metadata: { name, labels }, spec: { nodeName } });
  for (const name of ["old", "new"]) cluster.join({ name });
  addPod("web-1", "old");
  cluster.create({
    apiVersion: "policy/v1",
    kind: "PodDisruptionBudget",
    metadata: { name: "web" },
    spec: { minAvailable: 1, selector: { matchLabels: labels } },
  });

  cluster.create({
    apiVersion: "example.com/v1",
    kind: "Drain",
    metadata: { name: "a" },
    spec: { node: "old" },
  });
  await clock.advance(3_600_000);
  assert.equal(cluster.get(kinds.Node, "old")?.spec.unschedulable, true);
  assert.equal(cluster.get(Drains, "a")?.status?.podsLeft, 1);

  addPod("web-2", "new");
  await clock.advance(60_000);
  assert.equal(cluster.get(Drains, "a")?.status?.podsLeft, 0);

  cluster.delete(Drains, "a");
  await clock.advance();
  assert.equal(cluster.get(kinds.Node, "old")?.spec.unschedulable, undefined);
});
