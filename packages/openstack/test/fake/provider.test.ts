import { connectOpenStack } from "@mooring/openstack";
import { startFakeOpenStack } from "@mooring/openstack/testing";
import { expect, onTestFinished, test } from "vitest";
import { openFakeAccount } from "../../../../test/support/fake-account.ts";
import { nodeOf, serviceOf } from "../../../../test/support/objects.ts";

test("carries the provider through a balancer's life, and an account leaves nothing behind", async () => {
  const fake = await startFakeOpenStack();
  onTestFinished(fake.close);
  const portsBefore = [...fake.state.ports.keys()];
  const account = await openFakeAccount(fake);
  const nodes = [nodeOf(await account.addServer("node-1"))];
  const provider = await connectOpenStack({
    config: account.config({ manageSecurityGroups: true, createMonitor: true }),
    clock: fake.clock,
    clusterID: "test-cluster",
  });
  onTestFinished(() => provider.close());
  const service = serviceOf({ ports: [80, "53/UDP"] });

  await provider.loadBalancer.ensure(service, nodes);
  expect([...fake.state.members.values()].map((member) => member.protocol_port)).toEqual([30_080, 30_053]);
  expect(fake.state.floatingIPs.size).toBe(1);

  await provider.loadBalancer.delete(service);
  await account.close();
  const { loadBalancers, listeners, pools, members, healthMonitors, floatingIPs, ports } = fake.state;
  for (const records of [loadBalancers, listeners, pools, members, healthMonitors, floatingIPs])
    expect(records.size).toBe(0);
  expect([...ports.keys()]).toEqual(portsBefore);
});
