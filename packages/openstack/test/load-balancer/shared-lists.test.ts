import { startFakeOpenStack } from "@mooring/openstack/testing";
import { expect, it, onTestFinished } from "vitest";
import { balancerHarness, webService } from "../../../../test/openstack/balancer-harness.ts";
import { checkSharedLists } from "../../../../test/openstack/shared-lists.ts";
import { openFakeAccount } from "../../../../test/support/fake-account.ts";
import { inProcess } from "../../../../test/support/in-process.ts";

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

it("Services that are made together do without the lists of a project that Octavia cannot list", async () => {
  const fake = await startFakeOpenStack({ pendingMs: 2_000 });
  const account = await openFakeAccount(fake);
  const refused = [];
  const dispatcher = inProcess(fake, ({ method, path, query }, answer) => {
    const isWhole =
      method === "GET" && path.endsWith("/loadbalancers") && !query.has("tags") && !query.has("name");
    if (!isWhole) return answer();
    refused.push(query.has("fields") ? "poll" : "list");
    return { status: 504, body: "Gateway Timeout" };
  });
  const options = { clock: fake.clock, dispatcher };
  const harness = balancerHarness(account, [fake.addServer({ name: "node-a" })], options);
  onTestFinished(() => harness.close().then(fake.close));
  const balancers = await harness.connect();
  const ensure = (name) => balancers.ensure(webService({ name }), harness.nodes);
  const results = await Promise.all(["a", "b", "c"].map(ensure));
  expect(results.map(({ status }) => status.ingress.length)).toEqual([1, 1, 1]);
  expect(new Set(refused)).toEqual(new Set(["list", "poll"]));
});
