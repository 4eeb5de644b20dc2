import type { Clock } from "@mooring/core";
import {
  type BalancerDriver,
  type BalancerJob,
  type EnsureRequest,
  isOwned,
  likePresent,
  noBalancerToUpdate,
  type Stage,
} from "@mooring/core/driver";
import type { BalancersApi } from "../api/balancers.ts";
import type { Signal } from "../api/client.ts";
import type { HetznerConfig } from "../config/types.ts";
import type { HetznerServer } from "../instances/server.ts";
import { ID_ANNOTATION } from "./annotations.ts";
import { applyStep } from "./apply.ts";
import { openCatalog } from "./catalog.ts";
import { type Candidate, chooseBalancer, findBalancers, isUsable } from "./find.ts";
import { listMarked } from "./marked.ts";
import {
  awaitingAddress,
  checkAttachment,
  listCertificatesOf,
  observeCertificates,
  settledTargets,
} from "./observe.ts";
import { planBackendsOnly, presentPathsOf } from "./plan/backends-only.ts";
import { planCertificates } from "./plan/certificates.ts";
import { planCreation } from "./plan/create.ts";
import { planDeletion, planTwinRemoval } from "./plan/delete.ts";
import { holdsOf } from "./plan/holds.ts";
import { ledgerOf } from "./plan/labels.ts";
import { planNetwork } from "./plan/network.ts";
import { wantedPaths } from "./plan/paths.ts";
import { planType } from "./plan/settings.ts";
import type { Goal, HetznerStep } from "./plan/step.ts";
import { planUpdate } from "./plan/update.ts";
import { isTargetOf } from "./plan/wanted-targets.ts";
import { type BalancerSpec, nodeSelectorOf, parseBalancerSpec, readHetznerAnnotations } from "./spec.ts";
import { statusOf } from "./status.ts";

type Request = EnsureRequest<HetznerServer>;

export async function createBalancerDriver(
  api: BalancersApi,
  { config, networkID, clock }: { config: HetznerConfig; networkID: number | undefined; clock: Clock },
  connecting: Signal,
): Promise<BalancerDriver<HetznerServer>> {
  const catalogFor = await openCatalog(api, clock, connecting);
  const cluster = { networkID, robotEnabled: config.robot.enabled };

  async function surveyWhole(
    request: Request,
    spec: BalancerSpec,
    signal: Signal,
  ): Promise<Stage<HetznerStep>> {
    const { candidates, warnings } = await findBalancers(api, request, signal);
    const candidate = chooseBalancer(candidates, request);
    const goal = { ...cluster, request, spec, catalog: await catalogFor(spec, signal), now: clock.now() };
    const twins = candidates.slice(1).filter(({ ownership }) => ownership === "ours");
    const stage = candidate
      ? withTwinsRemoved(await surveyExisting(api, candidate, goal, signal), candidate, twins)
      : await surveyNew(api, goal, signal);
    return {
      ...stage,
      pending: candidate && awaitingAddress(api, candidate.balancer),
      skipped: [...spec.skipped, ...(stage.skipped ?? [])],
      warnings: [...spec.warnings, ...warnings, ...(stage.warnings ?? [])],
      annotations: candidate && { [ID_ANNOTATION]: String(candidate.balancer.id) },
    };
  }

  async function surveyBackends(request: Request, signal: Signal): Promise<Stage<HetznerStep>> {
    const { service, backends: source } = request;
    const { candidates } = await findBalancers(api, request, signal);
    // Until `ensure` has taken over a predecessor's balancer, the Service's own is the one that is published.
    const candidate = candidates.find(({ ownership }) => isOwned(ownership)) ?? candidates.find(isUsable);
    if (!candidate) throw noBalancerToUpdate(request);
    const { balancer } = candidate;
    const { annotations, unreadable } = readHetznerAnnotations(service, config.loadBalancers, "lenient");
    const goal = { ...cluster, request, annotations, unreadable, now: clock.now() };
    const selector = goal.annotations["node-selector"];
    const backends =
      settledTargets(balancer, source, { selector, paths: presentPathsOf(candidate, goal) }, goal) ??
      (await source.resolve(selector, signal));
    const lacksSelector = "found" in backends && goal.unreadable.includes("node-selector");
    const chosen = lacksSelector
      ? likePresent(backends, (backend) => isTargetOf(balancer, backend))
      : backends;
    return planBackendsOnly(candidate, chosen, goal);
  }

  const apply: BalancerJob<HetznerStep>["apply"] = (step, signal) => applyStep(api, step, signal);

  return {
    nodeSelectorOf,
    listMarked: (clusterID, signal) => listMarked(api, clusterID, signal),
    async get(claimant, signal) {
      const { candidates } = await findBalancers(api, claimant, signal);
      const best = candidates.find(({ ownership }) => isOwned(ownership));
      const { annotations } = readHetznerAnnotations(claimant.service, config.loadBalancers, "lenient");
      return best && statusOf(best.balancer, annotations);
    },
    ensure(request): BalancerJob<HetznerStep> {
      if (request.backendsOnly) return { survey: (signal) => surveyBackends(request, signal), apply };
      const spec = parseBalancerSpec(request.service, config);
      return { survey: (signal) => surveyWhole(request, spec, signal), apply };
    },
    delete: (claimant): BalancerJob<HetznerStep> => ({
      async survey(signal) {
        // In this order, or a balancer deleted in between would seem to be someone else's that uses the certificate.
        const { candidates } = await findBalancers(api, claimant, signal);
        const certificates = await listCertificatesOf(api, claimant, signal);
        return planDeletion(candidates, certificates, claimant);
      },
      apply,
    }),
  };
}

type WholeGoal = Goal & { readonly request: Request };

async function surveyNew(api: BalancersApi, goal: WholeGoal, signal: Signal): Promise<Stage<HetznerStep>> {
  const certificates = planCertificates(
    await observeCertificates(api, undefined, goal, signal),
    undefined,
    goal,
  );
  const backends = await goal.request.backends.resolve(goal.spec.nodeSelector, signal);
  await checkAttachment(api, undefined, backends, goal, signal);
  return planCreation(backends, certificates, goal);
}

async function surveyExisting(
  api: BalancersApi,
  candidate: Candidate,
  asked: WholeGoal,
  signal: Signal,
): Promise<Stage<HetznerStep>> {
  const { balancer } = candidate;
  const [source, selector, ledger] = [asked.request.backends, asked.spec.nodeSelector, ledgerOf(candidate)];
  const seen = await observeCertificates(api, candidate, asked, signal);
  // Only the servers can tell whether an `ip` target is a Node's.
  const resolved = balancer.targets.some(({ ip }) => ip) ? await source.resolve(selector, signal) : undefined;
  const goal = { ...asked, holds: holdsOf(candidate, seen, resolved, asked) };
  const keepsTargets = [planType, planNetwork].every(
    (plan) => plan(balancer, ledger, goal).steps.length === 0,
  );
  const paths = wantedPaths(balancer, ledger, goal);
  const backends =
    resolved ??
    (keepsTargets ? settledTargets(balancer, source, { selector, paths }, goal) : undefined) ??
    (await source.resolve(selector, signal));
  await checkAttachment(api, candidate, backends, goal, signal);
  return planUpdate(candidate, backends, planCertificates(seen, balancer, goal), goal);
}

/** Twins go last, on a look that shows the chosen balancer finished. One more look finds their certificates free. */
function withTwinsRemoved(stage: Stage<HetznerStep>, { balancer }: Candidate, twins: readonly Candidate[]) {
  if (twins.length === 0) return stage;
  const { steps, skipped = [] } = planTwinRemoval(
    twins.map((twin) => twin.balancer),
    balancer,
  );
  if (stage.steps.length > 0)
    return { ...stage, later: [...(stage.later ?? []), ...steps.map(({ change }) => change)] };
  return { ...stage, steps, later: [], skipped: [...(stage.skipped ?? []), ...skipped] };
}
