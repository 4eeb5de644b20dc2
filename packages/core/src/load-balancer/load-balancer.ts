import { KeyedLock } from "../async/limiter.ts";
import { withUrgency } from "../async/urgency.ts";
import type { BalancerResult, LoadBalancer } from "../contract/load-balancer.ts";
import type { Change, Plan } from "../contract/plan.ts";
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
import { readCallOptions } from "../provider/call-options.ts";
import type { ProviderSettings } from "../provider/settings.ts";
import { NodeBackends } from "./backends.ts";
import type { BalancerDriver, BalancerJob, Stage } from "./driver.ts";
import type { Claimant } from "./ownership.ts";
import { describeChange, Progress } from "./progress.ts";

type Operation = "ensure" | "update" | "delete";
type Options = ReturnType<typeof readCallOptions>;

export function createLoadBalancer<S extends Server>(
  driver: BalancerDriver<S>,
  resolver: Resolver<S>,
  settings: ProviderSettings,
): LoadBalancer {
  const { clusterName, clusterID, clock, logger } = settings;
  const lock = new KeyedLock();
  /** By Service UID: what a call has left for the next one. Only one that did not wait leaves an `operation` to resume. */
  const unfinished = new Map<string, { operation?: Operation; progress: Progress; leftAt: number }>();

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
    const backends = new NodeBackends(readNodes(nodes, options), resolver, options.allowEmpty);
    return { service, job: driver.ensure({ ...claimantOf(service), service, backends, backendsOnly }) };
  }

  function resume(uid: string, operation: Operation): Progress {
    for (const [key, { leftAt }] of unfinished) {
      if (clock.now() - leftAt > settings.waitTimeoutMs) unfinished.delete(key);
    }
    const left = unfinished.get(uid);
    unfinished.delete(uid);
    if (left?.operation !== operation) return new Progress(settings, left?.progress);
    left.progress.surveyAgain();
    return left.progress;
  }

  function run(operation: Operation, service: ServiceIdentity, job: BalancerJob, options: Options) {
    if (clusterID === undefined) throw noClusterID("A balancer cannot be written");
    const { wait } = options;
    const work = async (signal: AbortSignal | undefined): Promise<BalancerResult> => {
      const progress = resume(service.uid, operation);
      const changes: Change[] = [];
      const collect = () => {
        for (const change of progress.takeChanges()) {
          changes.push(change);
          logger.info({ service: service.key, ...change }, describeChange(change));
        }
      };
      try {
        while (true) {
          const pauseMs = await progress.advance(job, signal).finally(collect);
          if (pauseMs === undefined) {
            job.onDone?.();
            return resultOf(progress, changes, undefined);
          }
          if (!(typeof wait === "function" ? wait() : wait)) {
            unfinished.set(service.uid, { operation, progress, leftAt: clock.now() });
            return resultOf(progress, changes, pauseMs);
          }
          await clock.sleep(pauseMs, signal);
        }
      } catch (error) {
        progress.giveUp();
        unfinished.set(service.uid, { progress, leftAt: clock.now() });
        throw error;
      }
    };
    return lock.run(service.uid, () => withUrgency(options, work), options.signal);
  }

  const converge =
    (operation: "ensure" | "update"): LoadBalancer["ensure"] =>
    async (input, nodes, options) => {
      const checked = readCallOptions(options);
      const { service, job } = ensureJob(input, nodes, checked, operation === "update");
      return run(operation, service, job, checked);
    };

  return {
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
    ...(driver.listMarked && {
      async listMarked(options) {
        const { signal } = readCallOptions(options);
        if (clusterID === undefined) throw noClusterID("Marked resources cannot be listed");
        return (await driver.listMarked?.(clusterID, signal)) ?? [];
      },
    }),
  };
}

function planOf({ steps, later = [], skipped = [], warnings = [] }: Stage): Plan {
  const changes = [...steps.map(({ change }) => change), ...later];
  const ofSteps = steps.flatMap(({ warning }) => warning ?? []);
  return { changes, skipped: [...skipped], warnings: [...warnings, ...ofSteps] };
}

function resultOf(
  { stage, refusals, warnings }: Progress,
  changes: Change[],
  pauseMs: number | undefined,
): BalancerResult {
  const done = pauseMs === undefined;
  return {
    changes,
    skipped: [...(stage.skipped ?? []), ...refusals],
    warnings: [...(stage.warnings ?? []), ...warnings.values()],
    done,
    // An address that is published early would draw traffic before the balancer can serve it.
    ...(done ? stage.status && { status: stage.status } : { retryAfterMs: pauseMs }),
    annotations: done ? { ...stage.annotations } : {},
  };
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

function noClusterID(refusal: string): CloudError {
  return new CloudError(`${refusal} without a clusterID.`, {
    code: "invalid-config",
    hint: "Connect with clusterID, which tells this cluster's balancers from another's. Use the UID of the kube-system namespace: kubectl get namespace kube-system -o jsonpath='{.metadata.uid}'.",
  });
}
