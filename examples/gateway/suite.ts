// Run it with: npx tsx examples/gateway/suite.ts
import assert from "node:assert/strict";
import { test } from "node:test";
import { kinds } from "mooring/controllers";
import { createFakeCluster } from "mooring/controllers/testing";
import { createManualClock } from "mooring/core/testing";
import { connectHetzner } from "mooring/hetzner";
import { startFakeHetzner } from "mooring/hetzner/testing";
import { Gateways, gatewayController } from "./controller.ts";

test("a Gateway's balancer follows the Nodes through a bad edit, and goes with the Gateway", async (t) => {
  const clock = createManualClock();
  const cluster = createFakeCluster({ clock });
  const fake = await startFakeHetzner({ clock });
  const cloud = await connectHetzner({ env: fake.env, clock, clusterID: "test" });
  t.after(() => Promise.all([cloud.close(), fake.close()]));
  assert.ok(cloud.loadBalancer);
  void gatewayController(cluster, cloud.loadBalancer, clock).run(t.signal);
  const backends = () =>
    [...fake.state.loadBalancers.values()].map(({ targets }) =>
      targets.map((target) => target.type === "server" && target.server.id),
    );

  const old = fake.addServer({ name: "old" });
  cluster.join(old);
  cluster.create({
    apiVersion: "example.com/v1",
    kind: "Gateway",
    metadata: { name: "web" },
    spec: { ports: [{ port: 443, nodePort: 30443 }] },
  });
  await clock.advance(60_000);
  assert.deepEqual(backends(), [[old.id]]);
  assert.ok(cluster.get(Gateways, "web")?.status?.loadBalancer?.ingress[0]?.ip);

  const annotations = { "load-balancer.hetzner.cloud/algorithm-type": "fastest" };
  cluster.patch(Gateways, "web", { metadata: { annotations } });
  await clock.advance(20 * 60_000);
  assert.match(cluster.events[0]?.message ?? "", /algorithm-type/);

  const next = fake.addServer({ name: "new" });
  cluster.join(next);
  cluster.delete(kinds.Node, "old");
  await clock.advance(15_000);
  assert.deepEqual(backends(), [[next.id]]);

  cluster.delete(Gateways, "web");
  await clock.advance(60_000);
  assert.deepEqual([backends(), cluster.list(Gateways)], [[], []]);
});
