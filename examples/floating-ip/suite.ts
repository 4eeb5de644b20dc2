// Run it with: npx tsx examples/floating-ip/suite.ts
import assert from "node:assert/strict";
import { test } from "node:test";
import { createFakeCluster } from "mooring/controllers/testing";
import { createManualClock, type ManualClock } from "mooring/core/testing";
import { connectHetzner } from "mooring/hetzner";
import { startFakeHetzner } from "mooring/hetzner/testing";
import { connectOpenStack } from "mooring/openstack";
import { startFakeOpenStack } from "mooring/openstack/testing";
import { FloatingIPs, floatingIPController } from "./controller.ts";

// Each gives a cloud with one floating IP, and a way to see which server has it.

async function onHetzner(clock: ManualClock) {
  const fake = await startFakeHetzner({ clock });
  const cloud = await connectHetzner({ env: fake.env, clock });
  await cloud.api.request({
    method: "POST",
    path: "/floating_ips",
    body: { type: "ipv4", home_location: "fsn1" },
  });
  const [record] = fake.state.floatingIPs.values();
  return { fake, cloud, address: record?.ip, holder: () => String(record?.server) };
}

async function onOpenStack(clock: ManualClock) {
  const fake = await startFakeOpenStack({ clock });
  const cloud = await connectOpenStack({ env: fake.env, clock });
  const body = { floatingip: { floating_network_id: fake.ids.externalNetwork } };
  await cloud.api.request({ service: "network", method: "POST", path: "/floatingips", body });
  const [record] = fake.state.floatingIPs.values();
  const holder = () => fake.state.ports.get(record?.port_id ?? "")?.device_id;
  return { fake, cloud, address: record?.floating_ip_address, holder };
}

for (const start of [onHetzner, onOpenStack]) {
  test(`${start.name}: the address leaves a Node that is not Ready, and does not go back`, async (t) => {
    const clock = createManualClock();
    const cluster = createFakeCluster({ clock });
    const { fake, cloud, address, holder } = await start(clock);
    const [a, b] = [fake.addServer({ name: "a" }), fake.addServer({ name: "b" })];
    for (const server of [a, b]) cluster.join(server);
    cluster.create({
      apiVersion: "example.com/v1",
      kind: "FloatingIP",
      metadata: { name: "ingress" },
      spec: { address },
    });
    const stopping = new AbortController();
    const running = floatingIPController({ kubernetes: cluster, cloud, clock }).run(stopping.signal);
    t.after(async () => {
      stopping.abort();
      await running;
      await Promise.all([cloud.close(), fake.close()]);
    });

    await clock.advance(30_000);
    assert.equal(holder(), String(a.id));

    cluster.setReady("a", false);
    await clock.advance(30_000);
    assert.equal(holder(), String(b.id));

    cluster.setReady("a", true);
    await clock.advance(10 * 60_000);
    assert.deepEqual([holder(), cluster.get(FloatingIPs, "ingress")?.status], [String(b.id), { node: "b" }]);
  });
}
