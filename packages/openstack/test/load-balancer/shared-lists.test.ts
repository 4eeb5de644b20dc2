import { startFakeOpenStack } from "@mooring/openstack/testing";
import { it, onTestFinished } from "vitest";
import { balancerHarness } from "../../../../test/openstack/balancer-harness.ts";
import { checkSharedLists } from "../../../../test/openstack/shared-lists.ts";
import { openFakeAccount } from "../../../../test/support/fake-account.ts";

it.each([
  ["amphora", {}],
  ["ovn", {}],
  ["amphora", { octaviaFilters: false }],
  ["amphora", { pageMax: 2 }],
])("Services share lists, and see changes to members in them: %s %j", async (provider, options) => {
  const fake = await startFakeOpenStack(options);
  const account = await openFakeAccount(fake);
  const servers = await Promise.all(["node-a", "node-b"].map(account.addServer));
  const harness = balancerHarness(account, servers, { clock: fake.clock });
  onTestFinished(() => harness.close().then(fake.close));
  await checkSharedLists(harness, { provider }, (ms) => fake.clock.sleep(ms));
});
