import { type Clock, isCloudError } from "@mooring/core";
import {
  type BalancerDriver,
  type BalancerJob,
  type EnsureRequest,
  isOwned,
  noBalancerToUpdate,
  type Stage,
} from "@mooring/core/driver";
import type { BalancersApi } from "../api/balancers.ts";
import type { Signal } from "../api/client.ts";
import type { HetznerConfig } from "../config/types.ts";
import type { HetznerServer } from "../instances/server.ts";
import { createCatalog } from "./catalog.ts";
import { chooseBalancer, findCandidates } from "./find.ts";
import { awaitingAddress, listCertificatesOf, observeCertificates, observeTargets } from "./observe.ts";
import { planCertificates } from "./plan/certificates.ts";
import { planCreation } from "./plan/create.ts";
import { planBalancerRemoval, planDeletion } from "./plan/delete.ts";
import type { Goal, HetznerStep } from "./plan/step.ts";
import { planBackendsOnly, planUpdate } from "./plan/update.ts";
import { type BalancerSpec, parseBalancerSpec, readHetznerAnnotations } from "./spec.ts";
import { statusOf } from "./status.ts";

export async function createBalancerDriver(
  api: BalancersApi,
  { config, networkID, clock }: { config: HetznerConfig; networkID: number | undefined; clock: Clock },
  connecting: Signal,
): Promise<BalancerDriver<HetznerServer>> {
  const catalogFor = createCatalog(api, clock);
  await catalogFor({}, connecting);

  async function survey(
    request: EnsureRequest<HetznerServer>,
    spec: BalancerSpec,
    signal: Signal,
  ): Promise<Stage<HetznerStep>> {
    const candidates = await findCandidates(api, request, signal);
    const candidate = chooseBalancer(candidates, request);
    const catalog = await catalogFor(spec, signal);
    const goal: Goal = {
      request,
      spec,
      catalog,
      networkID,
      robotEnabled: config.robot.enabled,
      now: clock.now(),
    };
    if (request.backendsOnly) {
      if (!candidate || !isOwned(candidate.ownership)) throw noBalancerToUpdate(request);
      return planBackendsOnly(
        candidate,
        await observeTargets(candidate, request.backends, goal, signal),
        goal,
      );
    }
    const certificates = planCertificates(
      await observeCertificates(api, candidate, goal, signal),
      candidate?.balancer.id,
      goal,
    );
    const stage = candidate
      ? planUpdate(
          candidate,
          await observeTargets(candidate, request.backends, goal, signal),
          certificates,
          goal,
        )
      : planCreation(await request.backends.resolve(spec.nodeSelector, signal), certificates, goal);
    const twins = candidates.slice(1).filter(({ ownership }) => ownership === "ours");
    const surplus = planBalancerRemoval(
      twins.map(({ balancer }) => balancer),
      "is a second one for the same Service",
    );
    return {
      ...stage,
      steps: [...stage.steps, ...surplus.steps],
      pending: candidate && awaitingAddress(api, candidate.balancer),
      skipped: [...spec.skipped, ...(stage.skipped ?? []), ...surplus.skipped],
      warnings: [...spec.warnings, ...certificates.warnings, ...(stage.warnings ?? [])],
    };
  }

  const apply: BalancerJob<HetznerStep>["apply"] = async ({ write, fallback, unawaited }, signal) => {
    try {
      const pending = await api.send(write, signal);
      return unawaited ? undefined : pending;
    } catch (error) {
      if (isCloudError(error) && error.cloudCode === "target_already_defined") return undefined;
      if (fallback && isCloudError(error, "rejected")) return api.send(fallback, signal);
      throw error;
    }
  };

  return {
    async get(claimant, signal) {
      const [best] = await findCandidates(api, claimant, signal);
      if (!best || !isOwned(best.ownership)) return undefined;
      return statusOf(
        best.balancer,
        readHetznerAnnotations(claimant.service, config.loadBalancers, "lenient").annotations,
      );
    },
    ensure(request): BalancerJob<HetznerStep> {
      const spec = parseBalancerSpec(request.service, config);
      return { survey: (signal) => survey(request, spec, signal), apply };
    },
    delete: (claimant): BalancerJob<HetznerStep> => ({
      async survey(signal) {
        const [candidates, certificates] = await Promise.all([
          findCandidates(api, claimant, signal),
          listCertificatesOf(api, claimant, signal),
        ]);
        return planDeletion(candidates, certificates, claimant);
      },
      apply,
    }),
  };
}
