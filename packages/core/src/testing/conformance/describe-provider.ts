import assert from "node:assert/strict";
import { CloudError } from "../../errors/cloud-error.ts";
import { Bench, type Checks } from "./bench.ts";
import type { ProviderUnderTest, TestRunner } from "./harness.ts";
import { instanceChecks } from "./instances.ts";
import { balancerChecks } from "./load-balancer.ts";
import { providerChecks } from "./provider.ts";
import { routeChecks } from "./routes.ts";
import { serverChecks } from "./servers.ts";

const OPTIONAL_CHECKS = { routes: routeChecks, loadBalancer: balancerChecks };

type Capability = keyof typeof OPTIONAL_CHECKS;

/**
 * Registers the conformance suite: the contract of a provider and its safety rules.
 *
 * @example describeProvider({ describe, it }, { name: "My cloud", start: startMyHarness });
 */
export function describeProvider<ID>(runner: TestRunner, subject: ProviderUnderTest<ID>): void {
  if ([runner?.describe, runner?.it, subject?.start].some((part) => typeof part !== "function")) {
    throw new CloudError("describeProvider needs a test runner and a way to start a harness.", {
      code: "invalid-argument",
      hint: "Call describeProvider({ describe, it }, { name, start }).",
    });
  }
  const capabilities = Object.keys(OPTIONAL_CHECKS) as Capability[];
  const declared = capabilities.filter((capability) => !subject.without?.includes(capability));

  const register = (part: string, checks: Checks) =>
    runner.describe(part, () => {
      for (const [title, check] of Object.entries(checks)) {
        runner.it(title, async () => {
          const bench = new Bench(await subject.start());
          await check(bench).finally(() => bench.close());
        });
      }
    });

  runner.describe(subject.name, () => {
    register("provider", {
      // Otherwise `without` could switch off the checks of a capability that is there.
      async "has the capabilities that it declares"(bench) {
        const provider = await bench.connect();
        assert.deepEqual(
          capabilities.filter((capability) => provider[capability]),
          declared,
        );
      },
      ...providerChecks,
    });
    register("instances", instanceChecks);
    for (const capability of declared) register(capability, OPTIONAL_CHECKS[capability]);
    if (subject.servers) register("servers", serverChecks(subject.servers));
  });
}
