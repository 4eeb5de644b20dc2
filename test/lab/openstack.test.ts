import { afterAll, beforeAll, describe } from "vitest";
import { balancerHarness } from "../openstack/balancer-harness.ts";
import { describeLiveService } from "../openstack/live-service.ts";
import { describePlacement } from "../openstack/placement.ts";
import { describeRouting } from "../openstack/routing.ts";
import { describeTakeovers } from "../openstack/takeovers.ts";
import { openLabAccount, RUNS_SLOW_TESTS } from "../support/lab.ts";

describe.runIf(RUNS_SLOW_TESTS)("on the lab", () => {
  let harness: ReturnType<typeof balancerHarness>;

  beforeAll(async () => {
    const account = await openLabAccount();
    harness = balancerHarness(account, await Promise.all(["node-a", "node-b"].map(account.addServer)));
  });

  afterAll(async () => {
    await harness.close();
    await harness.account.close();
  });

  describeRouting(() => harness);
  describeLiveService(() => harness);
  describePlacement(() => harness);
  describeTakeovers(() => harness);
});
