import {
  type BalancerDriver,
  type Claimant,
  type EnsureRequest,
  isOwned,
  type ListingJob,
  type Patience,
  postpone,
  SharedLists,
} from "@mooring/core/driver";
import type { Signal } from "../../api/keystone.ts";
import { isBeingDeleted, isBroken, type WireListener } from "../../api/octavia.ts";
import type { LoadBalancerConfig } from "../../config/types.ts";
import { inspect } from "../../inspect/balancer.ts";
import { listUnmarked } from "../../inspect/unmarked.ts";
import type { OpenStackServer } from "../../instances/server.ts";
import { readLeniently } from "../annotations.ts";
import { createMemory } from "../apply/memory.ts";
import { createApplier, isBuild } from "../apply/send.ts";
import {
  choosePlacement,
  type DesiredBalancer,
  desiredBalancer,
  desiredFor,
  subnetsToPlace,
} from "../desired/balancer.ts";
import { silentFamiliesOf } from "../desired/families.ts";
import { featuresOf } from "../desired/features.ts";
import { backendsLike, type OpenStackBackends, subnetIDsOf, withMembers } from "../desired/members.ts";
import { nodeSelectorOf, type ParsedService, parseService, readSelection } from "../desired/service.ts";
import { countUntaggedUser, findBalancers } from "../observe/balancers.ts";
import { observeCertificates, observeLostCertificates, requireCertificate } from "../observe/certificates.ts";
import { type Apis, hasUnlimitedParts, openCloud, type Reader } from "../observe/cloud.ts";
import { listFloatingIPs, observeFloatingIPs, observeVacantPort } from "../observe/floating-ips.ts";
import {
  needsFullRead,
  type ObservedBalancer,
  observeBalancer,
  observeForDelete,
} from "../observe/listeners.ts";
import { listMarked } from "../observe/marked.ts";
import { KnownMembers } from "../observe/members.ts";
import { createPolls } from "../observe/polls.ts";
import {
  listGroups,
  observeEarlierGroups,
  observeGroupInEffect,
  observeGroups,
  observeGroupsToDelete,
} from "../observe/security-groups.ts";
import { createWaiter } from "../observe/settling.ts";
import { type Candidate, mayHold, ownListeners } from "../ownership/candidate.ts";
import {
  annotationWarnings,
  checkNamesake,
  chooseToEnsure,
  chooseToReplace,
  chooseToUpdate,
} from "../ownership/choice.ts";
import { mayBeCreatedWhole, planCreate } from "../plan/create.ts";
import { planDelete } from "../plan/delete.ts";
import { awaitingMonitors, blindPortsOf, withEndpoints } from "../plan/endpoints.ts";
import { planEnsure } from "../plan/ensure.ts";
import { isRollingBack } from "../plan/exchange.ts";
import { holdAddress, holdAsBroken, holdGroup, holdMembers, holdPorts } from "../plan/holds.ts";
import { afterCertificateChecks, needsCertificates, stoppingAtLost } from "../plan/listeners.ts";
import { withoutRefusedMonitors } from "../plan/pools.ts";
import {
  isIrreplaceable,
  planFailedSuccessor,
  planHandover,
  planIrreplaceable,
  planRetirement,
  planSuccessor,
} from "../plan/replace.ts";
import {
  changesBackends,
  combine,
  type OpenStackPlan,
  type OpenStackStep,
  type PlanInput,
  withFields,
} from "../plan/step.ts";
import { blindServedPorts, oneAtATime, planUpdate } from "../plan/update.ts";
import { annotationsOf, observedReach, speaksProxy, statusOf } from "../status.ts";
import { type Creation, surveyAfterBuild, surveyDuringBuild } from "./creation.ts";

type Request = EnsureRequest<OpenStackServer>;
type Job = ListingJob<OpenStackStep>;

/** What one survey of `ensure` knows before it turns to a single balancer. */
interface Basis extends Omit<PlanInput, "desired"> {
  readonly parsed: ParsedService;
  readonly version: number;
  readonly request: Request;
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

/** Each job parses its Service once. Its `survey` then observes and plans, and `core` has the steps applied. */
export async function createBalancerDriver(
  apis: Apis,
  config: LoadBalancerConfig,
  patience: Patience,
  connecting: Signal,
): Promise<BalancerDriver<OpenStackServer>> {
  const { clock } = patience;
  const lists = new SharedLists(clock, changesBackends);
  const shared = { lists, members: new KnownMembers(clock) };
  const polls = createPolls(apis, shared, patience);
  const readerFor = await openCloud(apis, shared, clock, connecting);
  const memory = createMemory(clock);
  const apply = createApplier(apis, memory, polls);
  const isStalled = (id: string) => memory.parts.stalled.has(id);
  const pendingOf = createWaiter(polls, memory.parts.stalled);

  async function resolveBackends(request: Request, selector: ParsedService["nodeSelector"], signal: Signal) {
    const backends = await request.backends.resolve(selector, signal);
    apis.editor.catchUp(backends.servers);
    return backends;
  }

  /** The certificates that are in use are worth a request only if something is to change. */
  async function guarded(reader: Reader, { steps }: OpenStackPlan, listeners: readonly WireListener[]) {
    if (!steps.some(needsCertificates)) return steps;
    const { lost, inDoubt } = await observeCertificates(reader, config, listeners, clock);
    return lost.length > 0 ? stoppingAtLost(steps, lost) : afterCertificateChecks(steps, inDoubt);
  }

  function ensure(request: Request): Job {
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
          resolveBackends(request, parsed.nodeSelector, signal),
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
        if (replacement) return replace(reader, basis, replacement.broken, replacement.successor);

        const { status, ...plan } = await reconcile(reader, basis, chosen, candidates);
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
  async function reconcile(reader: Reader, basis: Basis, chosen: Candidate, candidates: Candidate[]) {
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
    const staying = observed.own.filter(
      (listener) => listener.default_tls_container_ref === desired.tlsReference,
    );
    return { ...plan, steps: await guarded(reader, plan, staying), pending: pendingOf(observed) };
  }

  /** For a balancer that is yet to be made. One in place of a `broken` one gets its holds and members. */
  async function create(reader: Reader, basis: Basis, broken?: ObservedBalancer) {
    const { parsed, version, backends } = basis;
    const offer = { ...parsed, features: featuresOf(version, config.provider) };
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
  async function replace(reader: Reader, basis: Basis, candidate: Candidate, successor?: Candidate) {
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

  /** It goes by what the balancer has, so nothing in the Service can stop it. */
  function update(request: Request): Job {
    const { service } = request;
    const selection = readSelection(service, config);

    async function follow(reader: Reader, candidate: Candidate, resolved: OpenStackBackends) {
      const pending = pendingOf(candidate);
      if (pending) return { steps: [], pending };
      const features = featuresOf(await reader.version(), candidate.balancer.provider);
      const [observed, [ownGroup]] = await Promise.all([
        observeBalancer(reader, candidate, {
          ports: service.ports,
          features,
          backends: resolved,
          backendsOnly: true,
          isStalled,
        }),
        config.manageSecurityGroups || mayHold(candidate) ? listGroups(reader) : [],
      ]);
      const group = await observeGroupInEffect(reader, observed, resolved, ownGroup);
      const backends = selection ? resolved : backendsLike(observed.members, resolved);
      const subnets = await reader.subnets(group ? subnetIDsOf(backends) : []);
      const isBlind = blindServedPorts({ service, features, observed }).length > 0;
      const plan = planUpdate({
        endpoints: isBlind ? await request.endpoints?.(reader.signal) : undefined,
        ...memory.recall(service.uid),
        service,
        config,
        features,
        backends,
        observed,
        group,
        subnets,
      });
      return { ...plan, steps: await guarded(reader, plan, observed.own), pending: pendingOf(observed) };
    }

    return {
      async survey(signal, listed) {
        const reader = readerFor(request, signal, listed);
        const [{ candidates }, backends] = await Promise.all([
          findBalancers(reader, "lenient"),
          resolveBackends(request, selection?.selector, signal),
        ]);
        const chosen = chooseToUpdate(candidates, request);
        return oneAtATime(await Promise.all(chosen.map((candidate) => follow(reader, candidate, backends))));
      },
      apply: (step, signal) => apply(step, service.uid, signal),
      onDone: () => memory.parts.forget(service.uid),
    };
  }

  function remove(claimant: Claimant): Job {
    const { uid } = claimant.service;
    const portID = readLeniently(claimant.service)["port-id"];
    const cascades = config.cascadeDelete;
    return {
      async survey(signal) {
        const reader = readerFor(claimant, signal);
        const [{ candidates }, ownGroups] = await Promise.all([
          findBalancers(reader, "lenient"),
          listGroups(reader),
        ]);
        const judged = candidates.filter(({ ownership }) => isOwned(ownership));
        const own = await Promise.all(judged.map((candidate) => countUntaggedUser(reader, candidate)));
        const pending = own.map(pendingOf).find(Boolean);
        if (pending) return { steps: [], pending };
        // After the balancers: the address of one that went in between would seem to be in use by a stranger.
        const floatingIPs = await listFloatingIPs(reader);
        const groups = await observeGroupsToDelete(reader, ownGroups, own);
        const vacantPortID =
          own.length > 0 ? undefined : await observeVacantPort(reader, portID, floatingIPs);
        const owned = await Promise.all(
          own.map((candidate) => observeForDelete(reader, candidate, { cascades, isStalled })),
        );
        const plan = planDelete({ claimant, cascades, candidates, owned, floatingIPs, vacantPortID, groups });
        return { ...plan, pending: owned.map(pendingOf).find(Boolean) };
      },
      apply: (step, signal) => apply(step, uid, signal),
      onDone: () => memory.forget(uid),
    };
  }

  async function get(claimant: Claimant, signal: Signal) {
    const reader = readerFor(claimant, signal);
    const annotations = readLeniently(claimant.service);
    const { candidates } = await findBalancers(reader, "lenient");
    const owned = candidates.find(
      ({ ownership, balancer }) => isOwned(ownership) && !isBeingDeleted(balancer),
    );
    if (!owned) return undefined;
    if (!mayHold(owned) && !owned.balancer.additional_vips?.length)
      return statusOf(owned, annotations, config, []);
    // Only the pools can say whether a second address answers, and whether PROXY is spoken where that may be held.
    const features = featuresOf(await reader.version(), owned.balancer.provider);
    const [observed, [group]] = await Promise.all([
      observeBalancer(reader, owned, { ports: [], features, backendsOnly: true }),
      features.ovn ? listGroups(reader) : [],
    ]);
    const silent = silentFamiliesOf(observedReach(observed, features, group));
    const served = { ...observed, own: ownListeners(observed.listeners, owned, "any") };
    return statusOf(owned, annotations, config, silent, mayHold(owned) ? speaksProxy(served) : undefined);
  }

  return {
    ensure: (request) => lists.share(request, request.backendsOnly ? update(request) : ensure(request)),
    delete: (claimant) => lists.share(claimant, remove(claimant)),
    get,
    listMarked: (clusterID, signal) => listMarked(apis, clusterID, signal),
    listUnmarked: (clusterName, signal) => listUnmarked(apis, clusterName, signal),
    inspect: (claimant, signal) => inspect(readerFor(claimant, signal), config, clock.now()),
    nodeSelectorOf: (service) => nodeSelectorOf(service, config),
  };
}
