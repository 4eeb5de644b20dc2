import { setTimeout } from "node:timers/promises";
import { it, onTestFinished } from "vitest";
import { balancerHarness } from "../openstack/balancer-harness.ts";
import { checkSharedLists } from "../openstack/shared-lists.ts";
import { LAB, openLabAccount, RUNS_SLOW_TESTS } from "../support/lab.ts";

it.runIf(RUNS_SLOW_TESTS).each(LAB === "ovn" ? ["amphora", "ovn"] : ["amphora"])(
  "Services share lists, and see changes to members in them: %s",
  async (provider) => {
    const account = await openLabAccount();
    const harness = balancerHarness(account, await Promise.all(["node-a", "node-b"].map(account.addServer)));
    onTestFinished(() => harness.close().then(account.close));
    await checkSharedLists(harness, { provider }, setTimeout);
  },
);
