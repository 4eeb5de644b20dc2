import type { Clock } from "@mooring/core";
import {
  type BackendSource,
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
import { applyStep } from "./apply.ts";
import { createCatalog } from "./catalog.ts";
import { type Candidate, chooseBalancer, findCandidates } from "./find.ts";
import { listMarked } from "./marked.ts";
import {
  awaitingAddress,
  checkAttachment,
  listCertificatesOf,
  observeCertificates,
  observeTargets,
} from "./observe.ts";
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
    const stage = await planWhole(api, candidate, request.backends, goal, signal);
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
      warnings: [...spec.warnings, ...(stage.warnings ?? [])],
    };
  }

  const apply: BalancerJob<HetznerStep>["apply"] = (step, signal) => applyStep(api, step, signal);

  return {
    listMarked: (clusterID, signal) => listMarked(api, clusterID, signal),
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
        // In this order, or a balancer deleted in between would seem to be someone else's that uses the certificate.
        const candidates = await findCandidates(api, claimant, signal);
        const certificates = await listCertificatesOf(api, claimant, signal);
        return planDeletion(candidates, certificates, claimant);
      },
      apply,
    }),
  };
}

/** Reads what else the plan needs, and plans the balancer's creation or its update. */
async function planWhole(
  api: BalancersApi,
  candidate: Candidate | undefined,
  source: BackendSource<HetznerServer>,
  goal: Goal,
  signal: Signal,
): Promise<Stage<HetznerStep>> {
  const seen = await observeCertificates(api, candidate, goal, signal);
  const certificates = planCertificates(seen, candidate?.balancer.id, goal);
  if (!candidate) {
    const backends = await source.resolve(goal.spec.nodeSelector, signal);
    await checkAttachment(api, candidate, backends.servers, goal, signal);
    return planCreation(backends, certificates, goal);
  }
  const targets = await observeTargets(candidate, source, goal, signal);
  if ("servers" in targets) await checkAttachment(api, candidate, targets.servers, goal, signal);
  return planUpdate(candidate, targets, certificates, goal);
}
