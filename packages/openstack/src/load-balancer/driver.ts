import { type Clock, isCloudError } from "@mooring/core";
import { type BalancerDriver, type BalancerJob, isOwned, SharedRead } from "@mooring/core/driver";
import type { Signal } from "../api/keystone.ts";
import type { LoadBalancerConfig } from "../config/types.ts";
import type { OpenStackServer } from "../instances/server.ts";
import type { Apis } from "./apis.ts";
import { createApplier } from "./apply.ts";
import { Failures } from "./failures.ts";
import { isBeingDeleted } from "./find.ts";
import { listMarked } from "./marked.ts";
import { subnetCache } from "./observe.ts";
import type { OpenStackStep } from "./plan/step.ts";
import { parseBalancerSpec } from "./spec.ts";
import { statusOf } from "./status.ts";
import { type Context, Survey } from "./survey.ts";
import { findLeniently, surveyDeletion } from "./survey-deletion.ts";

export async function createBalancerDriver(
  apis: Apis,
  config: LoadBalancerConfig,
  clock: Clock,
  connecting: Signal,
): Promise<BalancerDriver<OpenStackServer>> {
  const version = new SharedRead(apis.octavia.version, clock);
  const failures = new Failures(clock);
  const context: Context = {
    apis,
    failures,
    lastMembers: new Map(),
    subnets: subnetCache(apis.neutron, clock),
    version: (signal) => version.get(Number.POSITIVE_INFINITY, signal),
  };
  const apply = createApplier(apis);
  // An Octavia that is down must not keep Nodes from being served. The first balancer call asks again.
  await Promise.all([context.version(connecting), context.subnets([], connecting)]).catch((error) => {
    if (!isCloudError(error)) throw error;
  });

  return {
    listMarked: (clusterID, signal) => listMarked(apis, clusterID, signal),
    async get(claimant, signal) {
      const { annotations, candidates } = await findLeniently(context, claimant, signal);
      const own = candidates.find(
        ({ ownership, balancer }) => isOwned(ownership) && !isBeingDeleted(balancer),
      );
      return own && statusOf(own, annotations, config);
    },
    ensure(request): BalancerJob<OpenStackStep> {
      const survey = new Survey(context, request, parseBalancerSpec(request.service, config));
      return {
        survey: (signal) => survey.look(signal),
        async apply(step, signal) {
          survey.rememberMembers();
          const pending = await apply(step, signal);
          if (step.kind === "delete-balancer" && step.failed) failures.record(request.service.uid);
          return pending;
        },
      };
    },
    delete(claimant): BalancerJob<OpenStackStep> {
      failures.forget(claimant.service.uid);
      context.lastMembers.delete(claimant.service.uid);
      return { survey: (signal) => surveyDeletion(context, claimant, config, signal), apply };
    },
  };
}
