import type { Clock } from "@mooring/core";
import {
  type BalancerDriver,
  type BalancerJob,
  type Claimant,
  type EnsureRequest,
  isOwned,
  postpone,
} from "@mooring/core/driver";
import type { Signal } from "../api/keystone.ts";
import { isBeingDeleted, isBroken } from "../api/octavia.ts";
import type { LoadBalancerConfig } from "../config/types.ts";
import type { OpenStackServer } from "../instances/server.ts";
import { readLeniently } from "./annotations.ts";
import { createMemory } from "./apply/memory.ts";
import { createApplier } from "./apply/steps.ts";
import { desiredBalancer, desiredFor } from "./desired/balancer.ts";
import { featuresOf } from "./desired/features.ts";
import { backendsLike, subnetIDsOf, withMembers } from "./desired/members.ts";
import { choosePlacement, subnetsToPlace } from "./desired/placement.ts";
import { nodeSelectorOf, type ParsedService, parseService, readSelection } from "./desired/service.ts";
import { countUntaggedUser, findBalancers, pendingOf } from "./observe/balancers.ts";
import { observeLostCertificates, requireCertificate } from "./observe/certificates.ts";
import { type Apis, openCloud } from "./observe/cloud.ts";
import { listFloatingIPs, observeFloatingIPs, observeVacantPort } from "./observe/floating-ips.ts";
import {
  needsFullRead,
  type ObservedBalancer,
  observeBalancer,
  observeForDelete,
  observeListeners,
} from "./observe/listeners.ts";
import { listMarked } from "./observe/marked.ts";
import {
  listGroups,
  observeEarlierGroups,
  observeGroupInEffect,
  observeGroups,
  observeGroupsToDelete,
} from "./observe/security-groups.ts";
import { type Candidate, mayHold, ownListeners } from "./ownership/candidate.ts";
import {
  annotationWarnings,
  checkNamesake,
  chooseToEnsure,
  chooseToReplace,
  chooseToUpdate,
} from "./ownership/choice.ts";
import { planCreate } from "./plan/create.ts";
import { planDelete } from "./plan/delete.ts";
import { planEnsure } from "./plan/ensure.ts";
import { isRollingBack } from "./plan/exchange.ts";
import { holdAddress, holdAsBroken, holdGroup, holdMembers, holdPorts } from "./plan/holds.ts";
import {
  isIrreplaceable,
  planFailedSuccessor,
  planHandover,
  planIrreplaceable,
  planRetirement,
  planSuccessor,
} from "./plan/replace.ts";
import { combine, type OpenStackStep, type PlanInput, withFields } from "./plan/step.ts";
import { oneAtATime, planUpdate } from "./plan/update.ts";
import { annotationsOf, speaksProxy, statusOf } from "./status.ts";

type Request = EnsureRequest<OpenStackServer>;
type Job = BalancerJob<OpenStackStep>;

/** What one survey of `ensure` knows before it turns to a single balancer. */
interface Basis extends Omit<PlanInput, "desired"> {
  readonly parsed: ParsedService;
  readonly version: number;
}

/** Each job parses its Service once. Its `survey` then observes and plans, and `core` has the steps applied. */
export async function createBalancerDriver(
  apis: Apis,
  config: LoadBalancerConfig,
  clock: Clock,
  connecting: Signal,
): Promise<BalancerDriver<OpenStackServer>> {
  const cloud = await openCloud(apis, clock, connecting);
  const memory = createMemory(clock);
  const apply = createApplier(apis, memory);

  function ensure(request: Request): Job {
    const { uid } = request.service;
    const parsed = parseService(request.service, config);
    return {
      async survey(signal) {
        const version = await cloud.version(signal);
        const [{ candidates, namesake }, backends] = await Promise.all([
          findBalancers(cloud, request, "strict", signal),
          request.backends.resolve(parsed.nodeSelector, signal),
        ]);
        const chosen = chooseToEnsure(candidates, request);
        const pending = chosen && pendingOf(cloud, chosen);
        const basis = { request, parsed, version, backends, refusals: memory.refusals.recent() };
        const notices = { warnings: annotationWarnings(candidates, request) };
        if (!chosen || isBeingDeleted(chosen.balancer)) {
          const warning = namesake && checkNamesake(namesake, request, parsed.vip.portID);
          const creation = withFields(await create(basis, undefined, signal), { warning });
          return { ...combine(notices, creation), pending: pending ?? memory.failures.pause(uid) };
        }
        const replacement = chooseToReplace(candidates, chosen, request);
        if (replacement) return replace(basis, replacement.broken, replacement.successor, signal);

        const { status, ...plan } = await reconcile(basis, chosen, candidates, signal);
        return { ...combine(notices, plan), pending, status, annotations: annotationsOf(chosen) };
      },
      apply: (step, signal) => apply(step, uid, signal),
      onDone: () => memory.failures.forget(uid),
    };
  }

  /** For a balancer that takes changes. What a takeover holds decides what is read next, so the two take turns. */
  async function reconcile(
    basis: Basis,
    chosen: Candidate,
    candidates: readonly Candidate[],
    signal: Signal,
  ) {
    const { request, parsed, version, backends } = basis;
    let desired = holdAddress(desiredFor(chosen.balancer, parsed, version), chosen, request);
    const [observed, floatingIPs] = await Promise.all([
      observeBalancer(cloud, chosen, { ...desired, inFull: needsFullRead(chosen, desired) }, signal),
      observeFloatingIPs(cloud, chosen, desired, signal),
    ]);
    desired = withMembers(holdPorts(desired, observed, request), backends, observed.members);
    desired = holdMembers(desired, observed, request);
    const [{ groups, subnets }, earlierGroups, lostCertificates] = await Promise.all([
      observeGroups(cloud, desired, backends, request, signal),
      observeEarlierGroups(cloud, observed, backends, request, signal),
      observeLostCertificates(cloud, observed, desired, signal),
      // An error here would keep the old listener from being made again.
      isRollingBack({ ...basis, desired, observed }) ||
        requireCertificate(cloud, observed.listeners, desired, signal),
    ]);
    desired = holdGroup(desired, observed, groups, subnets, request);
    const surroundings = { candidates, floatingIPs, groups, earlierGroups, subnets, lostCertificates };
    return planEnsure({ ...basis, desired, observed }, surroundings);
  }

  /** For a balancer that is yet to be made. One in place of a `broken` one gets its holds and members. */
  async function create(basis: Basis, broken: ObservedBalancer | undefined, signal: Signal) {
    const { request, parsed, version, backends } = basis;
    const features = featuresOf(version, config.provider);
    const draft = withMembers(desiredBalancer(parsed, features, parsed.service.families), backends);
    const placement = choosePlacement(draft, await cloud.subnets(subnetsToPlace(draft), signal));
    let desired = desiredBalancer(parsed, features, placement.families);
    if (broken) desired = holdAsBroken(desired, broken, request);
    desired = withMembers(desired, backends, broken?.members);
    const [{ groups, subnets }, floatingIPs] = await Promise.all([
      observeGroups(cloud, desired, backends, request, signal),
      observeFloatingIPs(cloud, undefined, desired, signal),
      requireCertificate(cloud, [], desired, signal),
    ]);
    if (broken) desired = holdGroup(desired, broken, groups, subnets, request);
    return planCreate({ ...basis, desired }, { placement, floatingIPs, groups, subnets, broken });
  }

  /** For a balancer in ERROR, which takes no changes. */
  async function replace(
    basis: Basis,
    candidate: Candidate,
    successor: Candidate | undefined,
    signal: Signal,
  ) {
    const { request, parsed, version, backends } = basis;
    const asked = desiredFor(candidate.balancer, parsed, version);
    const broken = await observeBalancer(cloud, candidate, { ...asked, inFull: mayHold(candidate) }, signal);
    const input = { ...basis, desired: holdAsBroken(asked, broken, request), observed: broken };
    if (isIrreplaceable(broken)) return planIrreplaceable(input);
    if (!successor) {
      const creation = await create(basis, broken, signal);
      return planSuccessor(input, creation, memory.failures.pause(request.service.uid));
    }
    const pending = pendingOf(cloud, successor);
    if (pending) return { ...postpone(planRetirement(input)), pending };
    if (isBroken(successor.balancer)) return planFailedSuccessor(successor);

    const held = holdAsBroken(desiredFor(successor.balancer, parsed, version), broken, request);
    const observed = await observeBalancer(cloud, successor, held, signal);
    const desired = withMembers(held, backends, [...broken.members, ...observed.members]);
    return planHandover(input, { ...basis, desired, observed });
  }

  /** It goes by what the balancer has, so nothing in the Service can stop it. */
  function update(request: Request): Job {
    const { service } = request;
    const selection = readSelection(service, config);

    async function follow(candidate: Candidate, resolved: PlanInput["backends"], signal: Signal) {
      const pending = pendingOf(cloud, candidate);
      if (pending) return { steps: [], pending };
      const features = featuresOf(await cloud.version(signal), candidate.balancer.provider);
      const [observed, [ownGroup]] = await Promise.all([
        observeBalancer(cloud, candidate, { ports: service.ports, features, backendsOnly: true }, signal),
        config.manageSecurityGroups || mayHold(candidate) ? listGroups(cloud, request, signal) : [],
      ]);
      const group = await observeGroupInEffect(cloud, ownGroup, observed, resolved, request, signal);
      const backends = selection ? resolved : backendsLike(observed.members, resolved);
      const subnets = await cloud.subnets(group ? subnetIDsOf(backends) : [], signal);
      const refusals = memory.refusals.recent();
      return planUpdate({ service, config, features, backends, refusals, observed, group, subnets });
    }

    return {
      async survey(signal) {
        const [{ candidates }, backends] = await Promise.all([
          findBalancers(cloud, request, "lenient", signal),
          request.backends.resolve(selection?.selector, signal),
        ]);
        const chosen = chooseToUpdate(candidates, request);
        return oneAtATime(await Promise.all(chosen.map((candidate) => follow(candidate, backends, signal))));
      },
      apply: (step, signal) => apply(step, service.uid, signal),
    };
  }

  function remove(claimant: Claimant): Job {
    const { uid } = claimant.service;
    const annotations = readLeniently(claimant.service);
    const cascades = config.cascadeDelete;
    return {
      async survey(signal) {
        const [{ candidates }, ownGroups] = await Promise.all([
          findBalancers(cloud, claimant, "lenient", signal),
          listGroups(cloud, claimant, signal),
        ]);
        const judged = candidates.filter(({ ownership }) => isOwned(ownership));
        const own = await Promise.all(judged.map((candidate) => countUntaggedUser(cloud, candidate, signal)));
        const pending = own.map((candidate) => pendingOf(cloud, candidate)).find(Boolean);
        if (pending) return { steps: [], pending };
        // After the balancers: the address of one that went in between would seem to be in use by a stranger.
        const floatingIPs = await listFloatingIPs(cloud, signal);
        const groups = await observeGroupsToDelete(cloud, ownGroups, own, claimant, signal);
        const portID = own.length === 0 ? annotations["port-id"] : undefined;
        const vacantPortID = await observeVacantPort(cloud, portID, floatingIPs, signal);
        const owned = await Promise.all(own.map((each) => observeForDelete(cloud, each, cascades, signal)));
        return planDelete({
          claimant,
          annotations,
          cascades,
          candidates,
          owned,
          floatingIPs,
          vacantPortID,
          groups,
        });
      },
      apply: (step, signal) => apply(step, uid, signal),
      onDone: () => memory.failures.forget(uid),
    };
  }

  async function get(claimant: Claimant, signal: Signal) {
    const annotations = readLeniently(claimant.service);
    const { candidates } = await findBalancers(cloud, claimant, "lenient", signal);
    const owned = candidates.find(
      ({ ownership, balancer }) => isOwned(ownership) && !isBeingDeleted(balancer),
    );
    if (!owned || !mayHold(owned)) return owned && statusOf(owned, annotations, config);
    // Whether it speaks PROXY may be held, and then only its pools can say.
    const { listeners, pools } = await observeListeners(cloud, owned, signal);
    const isProxied = speaksProxy({ own: ownListeners(listeners, owned, "any"), pools });
    return statusOf(owned, annotations, config, isProxied);
  }

  return {
    ensure: (request) => (request.backendsOnly ? update(request) : ensure(request)),
    delete: remove,
    get,
    listMarked: (clusterID, signal) => listMarked(apis, clusterID, signal),
    nodeSelectorOf: (service) => nodeSelectorOf(service, config),
  };
}
