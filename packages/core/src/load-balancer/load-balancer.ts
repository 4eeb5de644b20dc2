import type { BalancerResult, LoadBalancer } from "../contract/load-balancer.ts";
import { CloudError } from "../errors/cloud-error.ts";
import type { Server } from "../instances/driver.ts";
import type { Resolver } from "../instances/resolver.ts";
import { readNodes } from "../kubernetes/node.ts";
import {
  readService,
  readServiceIdentity,
  readServiceLeniently,
  type ServiceIdentity,
} from "../kubernetes/service.ts";
import { Loop, planOf } from "../loop/loop.ts";
import { readCallOptions } from "../provider/call-options.ts";
import { noClusterID, type ProviderSettings } from "../provider/settings.ts";
import { NodeBackends } from "./backends.ts";
import type { BalancerDriver, BalancerJob, Stage } from "./driver.ts";
import { askEndpoints } from "./endpoints.ts";
import { speakingOfOwners, speakOfOwner, withOwners } from "./owners.ts";
import type { Claimant } from "./ownership.ts";

type Operation = "ensure" | "update" | "delete";
type Options = ReturnType<typeof readCallOptions>;

export function createLoadBalancer<S extends Server>(
  driver: BalancerDriver<S>,
  resolver: Resolver<S>,
  settings: ProviderSettings,
): LoadBalancer {
  const { clusterName, clusterID } = settings;
  const [inspect, listUnmarked] = [driver.inspect?.bind(driver), driver.listUnmarked?.bind(driver)];
  const loop = new Loop<Stage>(settings);

  function claimantOf(service: ServiceIdentity): Claimant {
    const { adopt, applyHeld, restoredFrom } = settings;
    const appliesHeld = applyHeld.includes("*") || applyHeld.includes(service.key);
    return {
      service,
      clusterName,
      clusterID,
      mayAdopt: adopt.includes(service.key),
      restoredFrom,
      appliesHeld,
    };
  }

  function ensureJob(input: unknown, nodes: unknown, options: Options, backendsOnly: boolean) {
    const service = backendsOnly ? readServiceLeniently(input) : readService(input);
    const backends = new NodeBackends(readNodes(nodes, options), resolver, options);
    const { endpointNodes, maxAgeMs } = options;
    const endpoints =
      endpointNodes && ((signal: AbortSignal | undefined) => askEndpoints(endpointNodes, signal));
    return {
      service,
      job: driver.ensure({ ...claimantOf(service), service, backends, endpoints, backendsOnly, maxAgeMs }),
    };
  }

  async function run(
    operation: Operation,
    service: ServiceIdentity,
    job: BalancerJob,
    options: Options,
  ): Promise<BalancerResult> {
    if (clusterID === undefined) throw noClusterID("A balancer cannot be written");
    const reword = (summary: string) => speakOfOwner(summary, service);
    const call = { key: service.uid, operation, fields: { service: service.key }, reword };
    const { result, stage } = await loop.run(call, job, options);
    // An address that is published early would draw traffic before the balancer can serve it.
    const { status, annotations } = (result.done && stage) || {};
    return { ...result, ...(status && { status }), annotations: { ...annotations } };
  }

  const converge =
    (operation: "ensure" | "update"): LoadBalancer["ensure"] =>
    async (input, nodes, options) => {
      const checked = readCallOptions(options);
      const { service, job } = ensureJob(input, nodes, checked, operation === "update");
      return run(operation, service, job, checked);
    };

  return speakingOfOwners({
    async get(service, options) {
      const { signal } = readCallOptions(options);
      return driver.get(claimantOf(readServiceIdentity(service)), signal);
    },
    async plan(service, nodes, options) {
      const checked = readCallOptions(options);
      const { job } = ensureJob(service, nodes, checked, false);
      return planOf(await job.survey(checked.signal));
    },
    async planDelete(input, options) {
      const service = readServiceIdentity(input);
      const { signal } = readCallOptions(options);
      const stage = await driver.delete(claimantOf(service)).survey(signal);
      // An empty plan would say that there is nothing to delete.
      if (stage.pending && stage.steps.length === 0) throw tooBusyToPlan(service);
      return planOf(stage);
    },
    ensure: converge("ensure"),
    update: converge("update"),
    async delete(input, options) {
      const service = readServiceIdentity(input);
      return run("delete", service, driver.delete(claimantOf(service)), readCallOptions(options));
    },
    ...(driver.nodeSelectorOf && {
      nodeSelectorOf: (service) => driver.nodeSelectorOf?.(readServiceIdentity(service)),
    }),
    ...(inspect && {
      inspect: async (service, options) =>
        inspect(claimantOf(readServiceIdentity(service)), readCallOptions(options).signal),
    }),
    ...(listUnmarked && {
      listUnmarked: async (options) => listUnmarked(clusterName, readCallOptions(options).signal),
    }),
    ...(driver.listMarked && {
      async listMarked(options) {
        const { signal } = readCallOptions(options);
        if (clusterID === undefined) throw noClusterID("Marked resources cannot be listed");
        return withOwners((await driver.listMarked?.(clusterID, signal)) ?? []);
      },
    }),
  });
}

function tooBusyToPlan({ key }: ServiceIdentity): CloudError {
  return new CloudError(
    `The cloud is at work on the balancer of Service ${key}, so its deletion cannot be planned yet.`,
    {
      code: "busy",
      hint: "Try again when the cloud has finished.",
    },
  );
}
