import { postpone } from "@mooring/core/driver";
import { isBeingDeleted, isBroken } from "../../api/octavia.ts";
import { isBuild } from "../apply/send.ts";
import {
  choosePlacement,
  type DesiredBalancer,
  desiredBalancer,
  desiredFor,
  subnetsToPlace,
} from "../desired/balancer.ts";
import { featuresOf } from "../desired/features.ts";
import { withMembers } from "../desired/members.ts";
import { type ParsedService, parseService } from "../desired/service.ts";
import { findBalancers } from "../observe/balancers.ts";
import { observeLostCertificates, requireCertificate } from "../observe/certificates.ts";
import { hasUnlimitedParts, type Reader } from "../observe/cloud.ts";
import { observeFloatingIPs } from "../observe/floating-ips.ts";
import { needsFullRead, type ObservedBalancer, observeBalancer } from "../observe/listeners.ts";
import { observeEarlierGroups, observeGroups } from "../observe/security-groups.ts";
import { type Candidate, mayHold } from "../ownership/candidate.ts";
import {
  annotationWarnings,
  checkNamesake,
  chooseToEnsure,
  chooseToReplace,
  findAddressHolder,
} from "../ownership/choice.ts";
import { mayBeCreatedWhole, planCreate } from "../plan/create.ts";
import { awaitingMonitors, blindPortsOf, withEndpoints } from "../plan/endpoints.ts";
import { planEnsure } from "../plan/ensure.ts";
import { isRollingBack } from "../plan/exchange.ts";
import { holdAddress, holdAsBroken, holdGroup, holdMembers, holdPorts } from "../plan/holds.ts";
import { withoutRefusedMonitors } from "../plan/pools.ts";
import {
  isIrreplaceable,
  planFailedSuccessor,
  planHandover,
  planIrreplaceable,
  planRetirement,
  planSuccessor,
} from "../plan/replace.ts";
import { combine, type PlanInput, withFields } from "../plan/step.ts";
import { annotationsOf } from "../status.ts";
import { type Context, guardingCertificates, type Job, type Request, resolveBackends } from "./context.ts";
import { type Creation, surveyAfterBuild, surveyDuringBuild } from "./creation.ts";

/** What one survey of `ensure` knows before it turns to a single balancer. */
interface Basis extends Omit<PlanInput, "desired"> {
  readonly parsed: ParsedService;
  readonly version: number;
  readonly request: Request;
}

/** The Service is parsed once. Each `survey` then observes and plans, and `core` has the steps applied. */
export function ensureJob(context: Context, request: Request): Job {
  const { config, memory, readerFor, apply, pendingOf } = context;
  const { uid } = request.service;
  const parsed = parseService(request.service, config);
  // Each of these speaks only to the next survey, and any later one reads everything.
  let next: { planned?: PlanInput; building?: Creation; built?: Creation } = {};
  return {
    async survey(signal, listed) {
      const reader = readerFor(request, signal, listed);
      const { building, built } = next;
      next = building ? { built: building } : {};
      if (building) return surveyDuringBuild(reader, building);
      const [{ candidates, namesake }, backends] = await Promise.all([
        findBalancers(reader, "strict"),
        resolveBackends(context, request, parsed.nodeSelector, signal),
      ]);
      const exposure = built && (await surveyAfterBuild(reader, built, candidates));
      if (exposure) return exposure;
      const version = await reader.version();
      const chosen = chooseToEnsure(candidates);
      const pending = chosen && pendingOf(chosen);
      const basis = { request, parsed, version, backends, ...memory.recall(uid) };
      const notices = { warnings: annotationWarnings(candidates, request) };
      if (!chosen || isBeingDeleted(chosen.balancer)) {
        const warning = namesake && checkNamesake(namesake, parsed.vip.portID);
        const { plan, desired } = await create(reader, basis);
        next = { planned: { ...basis, desired } };
        return {
          ...combine(notices, withFields(plan, { warning })),
          pending: pending ?? memory.failures.pause(uid),
        };
      }
      const replacement = chooseToReplace(candidates, chosen);
      if (replacement) return replace(context, reader, basis, replacement.broken, replacement.successor);
      // Going on now would allocate a second floating IP, and clients know the first.
      const holder = findAddressHolder(candidates, chosen);
      if (holder) return { steps: [], pending: pendingOf(holder) };

      const { status, ...plan } = await reconcile(context, reader, basis, chosen, candidates);
      return {
        ...combine(notices, plan),
        pending: plan.pending,
        status,
        annotations: annotationsOf(chosen),
      };
    },
    async apply(step, signal) {
      const pending = await apply(step, uid, signal);
      if (!next.planned || !isBuild(pending)) return pending;
      // The next survey does the waiting, with what can be done meanwhile.
      next = { building: { input: next.planned, build: pending } };
      return undefined;
    },
    onDone: () => memory.forget(uid),
  };
}

/** For a balancer that takes changes. What a takeover holds decides what is read next, so the two take turns. */
async function reconcile(
  context: Context,
  reader: Reader,
  basis: Basis,
  chosen: Candidate,
  candidates: Candidate[],
) {
  const { isStalled, pendingOf } = context;
  const { parsed, version, backends } = basis;
  let desired = holdAddress(desiredFor(chosen.balancer, parsed, version), chosen);
  const [observed, floatingIPs] = await Promise.all([
    observeBalancer(reader, chosen, {
      ...desired,
      backends,
      isStalled,
      inFull: needsFullRead(chosen, desired),
    }),
    observeFloatingIPs(reader, desired, chosen),
  ]);
  desired = withoutRefusedMonitors(holdPorts(desired, observed), observed, basis.refusals);
  desired = withMembers(desired, backends, observed.members);
  desired = await followEndpoints(reader, basis, holdMembers(desired, observed), observed);
  // An error about the new certificate would keep the old listener from being made again.
  const checksCertificate = !isRollingBack({ ...basis, desired, observed });
  const [security, earlierGroups, lostCertificates] = await Promise.all([
    observeGroups(reader, desired, backends),
    observeEarlierGroups(reader, observed, backends),
    observeLostCertificates(reader, desired, observed),
    checksCertificate && requireCertificate(reader, desired, observed.listeners),
  ]);
  desired = holdGroup(desired, observed, security);
  const input = { ...basis, ...security, desired, observed, floatingIPs };
  const plan = planEnsure({ ...input, candidates, earlierGroups, lostCertificates });
  // The exchange that made a trial listener sees to its certificate.
  const listeners = observed.listeners.filter(
    (each) => !observed.trials.some(({ listener }) => listener === each),
  );
  return {
    ...plan,
    steps: await guardingCertificates(context, reader, plan.steps, { ...observed, listeners }),
    pending: pendingOf(observed),
  };
}

/** For a balancer that is yet to be made. One in place of a `broken` one gets its holds and members. */
async function create(reader: Reader, basis: Basis, broken?: ObservedBalancer) {
  const { parsed, version, backends } = basis;
  const offer = { ...parsed, features: featuresOf(version, parsed.config.provider) };
  const draft = withMembers(desiredBalancer({ ...offer, families: parsed.service.families }), backends);
  const placement = choosePlacement(draft, await reader.subnets(subnetsToPlace(draft)), broken?.balancer);
  let desired = desiredBalancer({ ...offer, families: placement.families });
  if (broken) desired = holdAsBroken(desired, broken);
  desired = await followEndpoints(reader, basis, withMembers(desired, backends, broken?.members));
  const [security, floatingIPs, isWhole] = await Promise.all([
    observeGroups(reader, desired, backends),
    observeFloatingIPs(reader, desired),
    mayBeCreatedWhole(desired) && hasUnlimitedParts(reader),
    requireCertificate(reader, desired),
  ]);
  if (broken) desired = holdGroup(desired, broken, security);
  return {
    desired,
    plan: planCreate({ ...basis, ...security, desired, floatingIPs, isWhole }, placement, broken),
  };
}

/** For a balancer in ERROR, which takes no changes. */
async function replace(
  context: Context,
  reader: Reader,
  basis: Basis,
  candidate: Candidate,
  successor?: Candidate,
) {
  const { memory, isStalled, pendingOf } = context;
  const { request, parsed, version, backends } = basis;
  const asked = desiredFor(candidate.balancer, parsed, version);
  const broken = await observeBalancer(reader, candidate, {
    ...asked,
    backends,
    inFull: mayHold(candidate),
  });
  const input = { ...basis, desired: holdAsBroken(asked, broken), observed: broken };
  if (isIrreplaceable(broken)) return planIrreplaceable(input);
  if (!successor) {
    const { plan } = await create(reader, basis, broken);
    return planSuccessor(input, plan, memory.failures.pause(request.service.uid));
  }
  const pending = pendingOf(successor);
  if (pending) return { ...postpone(planRetirement(input)), pending };
  if (isBroken(successor.balancer)) return planFailedSuccessor(successor);

  const held = holdAsBroken(desiredFor(successor.balancer, parsed, version), broken);
  const observed = await observeBalancer(reader, successor, { ...held, backends, isStalled });
  const members = [...broken.members, ...observed.members];
  const filled = withMembers(withoutRefusedMonitors(held, observed, basis.refusals), backends, members);
  const desired = await followEndpoints(reader, basis, filled, observed);
  return { ...planHandover(input, { ...basis, desired, observed }), pending: pendingOf(observed) };
}

/** The caller is asked where the pods are only if a port depends on that. */
async function followEndpoints(
  reader: Reader,
  { request, backends }: Basis,
  desired: DesiredBalancer,
  observed?: ObservedBalancer,
) {
  const endpoints = blindPortsOf(desired).length > 0 ? await request.endpoints?.(reader.signal) : undefined;
  const input = { endpoints, backends, observed };
  return withEndpoints(request.endpoints ? awaitingMonitors(desired, input) : desired, input);
}
