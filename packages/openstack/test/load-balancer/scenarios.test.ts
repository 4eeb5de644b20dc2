import { startFakeOpenStack } from "@mooring/openstack/testing";
import { afterAll, beforeAll } from "vitest";
import { balancerHarness } from "../../../../test/openstack/balancer-harness.ts";
import { describeLiveService } from "../../../../test/openstack/live-service.ts";
import { describePlacement } from "../../../../test/openstack/placement.ts";
import { describeRouting } from "../../../../test/openstack/routing.ts";
import { describeTakeovers } from "../../../../test/openstack/takeovers.ts";
import { openFakeAccount } from "../../../../test/support/fake-account.ts";

let fake;
let harness;

beforeAll(async () => {
  fake = await startFakeOpenStack();
  const account = await openFakeAccount(fake);
  harness = balancerHarness(account, await Promise.all(["node-a", "node-b"].map(account.addServer)), {
    clock: fake.clock,
  });
});

afterAll(async () => {
  await harness.close();
  await fake.close();
});

describeRouting(() => harness);
describeLiveService(() => harness);
describePlacement(() => harness);
describeTakeovers(() => harness);
