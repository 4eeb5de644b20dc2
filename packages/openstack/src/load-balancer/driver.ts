import type { Clock } from "@mooring/core";
import { type BalancerDriver, type BalancerJob, isOwned, readAhead } from "@mooring/core/driver";
import type { Signal } from "../api/keystone.ts";
import type { LoadBalancerConfig } from "../config/types.ts";
import type { OpenStackServer } from "../instances/server.ts";
import type { Apis } from "./apis.ts";
import { createApplier } from "./apply.ts";
import { createContext } from "./context.ts";
import { findLeniently } from "./find.ts";
import { listMarked } from "./marked.ts";
import { observeSkeleton } from "./observe/tree.ts";
import { mayHold } from "./plan/holds.ts";
import { ownListeners } from "./plan/listeners.ts";
import { slotOf } from "./plan/members.ts";
import type { OpenStackStep } from "./plan/step.ts";
import { nodeSelectorOf, parseBalancerSpec } from "./spec.ts";
import { isBeingDeleted } from "./states.ts";
import { speaksProxy, statusOf } from "./status.ts";
import { survey } from "./survey.ts";
import { surveyBackends } from "./survey-backends.ts";
import { surveyDeletion } from "./survey-deletion.ts";

export async function createBalancerDriver(
  apis: Apis,
  config: LoadBalancerConfig,
  clock: Clock,
  connecting: Signal,
): Promise<BalancerDriver<OpenStackServer>> {
  const context = createContext(apis, clock);
  const { failures } = context;
  const apply = createApplier(context);
  await readAhead(
    clock,
    Promise.all([context.version(connecting), context.subnets([], connecting)]),
    connecting,
  );

  return {
    listMarked: (clusterID, signal) => listMarked(apis, clusterID, signal),
    nodeSelectorOf: (service) => nodeSelectorOf(service, config),
    async get(claimant, signal) {
      const { annotations, candidates } = await findLeniently(context, claimant, signal);
      const own = candidates.find(
        ({ ownership, balancer }) => isOwned(ownership) && !isBeingDeleted(balancer),
      );
      if (!own || !mayHold(own)) return own && statusOf(own, annotations, config);
      const { listeners, pools } = await observeSkeleton(apis, own.balancer.id, signal);
      const served = ownListeners(listeners, own, listeners.map(slotOf), true);
      return statusOf(own, annotations, config, speaksProxy({ own: served, pools }));
    },
    ensure(request): BalancerJob<OpenStackStep> {
      if (request.backendsOnly)
        return { survey: (signal) => surveyBackends(context, request, config, signal), apply };
      const order = {
        ...request,
        refusals: context.refusals,
        spec: parseBalancerSpec(request.service, config),
      };
      return {
        survey: (signal) => survey(context, order, signal),
        async apply(step, signal) {
          const pending = await apply(step, signal);
          if (step.kind === "delete-balancer" && step.failed) failures.record(request.service.uid);
          return pending;
        },
      };
    },
    delete(claimant): BalancerJob<OpenStackStep> {
      const onDone = () => failures.forget(claimant.service.uid);
      return { survey: (signal) => surveyDeletion(context, claimant, config, signal), apply, onDone };
    },
  };
}
