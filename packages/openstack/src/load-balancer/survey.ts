import type { Notice } from "@mooring/core";
import {
  type Backends,
  type EnsureRequest,
  familyOf,
  type IPFamily,
  isOwned,
  noBalancerToUpdate,
  type Stage,
} from "@mooring/core/driver";
import type { Signal } from "../api/keystone.ts";
import type { WireBalancer } from "../api/octavia.ts";
import type { OpenStackServer } from "../instances/server.ts";
import { keyOf } from "./annotations.ts";
import type { Apis } from "./apis.ts";
import { inError, isPending, settling } from "./apply.ts";
import type { Failures } from "./failures.ts";
import { type Features, featuresOf } from "./features.ts";
import { type Candidate, chooseBalancer, findCandidates, isBeingDeleted } from "./find.ts";
import {
  observeFloatingOptions,
  observeGroups,
  observeTree,
  requireCertificate,
  type subnetCache,
} from "./observe.ts";
import { choosePlacement, planCreation, singleStackWarnings } from "./plan/create.ts";
import { goesWithService, planBalancerRemoval } from "./plan/delete.ts";
import { planFloatingIP, planFloatingIPMarks, planSpareRelease, planWithdrawal } from "./plan/floating-ip.ts";
import { planGroup } from "./plan/security-group.ts";
import { combine, type Goal, NOTHING, type OpenStackStep, type Part, postponed } from "./plan/step.ts";
import { planUpdate } from "./plan/update.ts";
import { type KnownMember, rosterOf, type WantedMember } from "./plan/wanted-members.ts";
import { shapeOf } from "./shape.ts";
import type { BalancerSpec } from "./spec.ts";
import { annotationsOf, statusOf } from "./status.ts";

/** What the calls of one provider share. */
export interface Context {
  readonly apis: Apis;
  readonly failures: Failures;
  readonly subnets: ReturnType<typeof subnetCache>;
  /** By Service UID, while it is being changed: a pool that is made again no longer shows whom to keep. */
  readonly lastMembers: Map<string, readonly KnownMember[]>;
  version(signal: Signal): Promise<number>;
}

/** The looks that one `ensure`, `update` or `plan` takes at the cloud. */
export class Survey {
  readonly #context: Context;
  readonly #request: EnsureRequest<OpenStackServer>;
  readonly #spec: BalancerSpec;
  /** The members that the latest look at a live balancer wanted. */
  #members: readonly WantedMember[] | undefined;
  #warnings: Notice[] = [];

  constructor(context: Context, request: EnsureRequest<OpenStackServer>, spec: BalancerSpec) {
    this.#context = context;
    this.#request = request;
    this.#spec = spec;
  }

  async look(signal: Signal): Promise<Stage<OpenStackStep>> {
    const [{ apis, failures }, request, spec] = [this.#context, this.#request, this.#spec];
    const version = await this.#context.version(signal);
    const annotatedID = spec.annotations["load-balancer-id"]?.toLowerCase();
    const hasTags = featuresOf(version, undefined).tags;
    const [candidates, backends] = await Promise.all([
      findCandidates(apis, request, { annotatedID, hasTags }, signal),
      request.backends.resolve(spec.nodeSelector, signal),
    ]);
    const candidate = chooseBalancer(candidates, annotatedID, request);
    const pending =
      candidate && isPending(candidate.balancer)
        ? settling(apis.octavia, candidate.balancer.id, false)
        : undefined;
    const isLive = candidate && !isBeingDeleted(candidate.balancer);
    if (request.backendsOnly && !(isLive && isOwned(candidate.ownership))) throw noBalancerToUpdate(request);

    const isMissing = annotatedID && !candidates.some(({ balancer }) => balancer.id === annotatedID);
    this.#warnings = isMissing ? [this.#replacing(annotatedID)] : [];
    const features = featuresOf(version, isLive ? candidate.balancer.provider : spec.config.provider);
    if (!isLive) {
      return {
        ...(await this.#planNew(backends, features, signal)),
        pending: pending ?? failures.pause(spec.service.uid),
      };
    }
    const goal = this.#goal(features, familiesOf(candidate.balancer, spec));
    if (candidate.balancer.provisioning_status === "ERROR")
      return this.#planReplacement(candidate, backends, goal);
    if (!pending) failures.forget(spec.service.uid);
    const twins = candidates.filter(
      (other) =>
        other !== candidate &&
        other.ownership === "ours" &&
        goesWithService(other) &&
        !isPending(other.balancer),
    );
    return {
      ...combine(
        await this.#planExisting(candidate, backends, goal, signal),
        ...(request.backendsOnly
          ? []
          : twins.map((twin) =>
              planBalancerRemoval(twin, undefined, "is a second one for the same Service"),
            )),
      ),
      pending,
      status: statusOf(candidate, spec.annotations, spec.config),
      annotations: annotationsOf(candidate),
    };
  }

  /** Called before each write, so that a dry run leaves no trace. */
  rememberMembers(): void {
    const known = this.#members?.map(({ name, address, subnetID }) => ({
      name,
      address,
      subnet_id: subnetID,
    }));
    if (known) this.#context.lastMembers.set(this.#spec.service.uid, known);
  }

  #goal(features: Features, families: readonly [IPFamily, ...IPFamily[]]): Goal {
    const [spec, request] = [this.#spec, this.#request];
    const shape = shapeOf(spec, features, families);
    const warnings = [
      ...this.#warnings,
      ...spec.warnings,
      ...shape.warnings,
      ...singleStackWarnings(spec, families),
    ];
    return {
      claimant: request,
      spec,
      shape: { ...shape, warnings },
      features,
      family: families[0],
      backendsOnly: request.backendsOnly,
    };
  }

  async #planNew(backends: Backends<OpenStackServer>, features: Features, signal: Signal): Promise<Part> {
    const [{ apis, subnets }, spec] = [this.#context, this.#spec];
    const draft = rosterOf(backends, [], this.#goal(features, spec.service.families));
    const nodeSubnetID = draft.members.find(({ subnetID }) => subnetID)?.subnetID;
    const searchesSubnets = spec.service.families.includes("IPv6");
    const known = await subnets(
      searchesSubnets ? "fresh" : [spec.vip.subnetID ?? nodeSubnetID ?? []].flat(),
      signal,
    );
    const placement = choosePlacement(spec, nodeSubnetID, known, features);
    const goal = this.#goal(features, placement.families);
    const { members, skipped } = rosterOf(backends, [], goal);
    const [group, floating] = await Promise.all([
      this.#planGroup(members, backends, goal, signal),
      observeFloatingOptions(apis.neutron, undefined, goal, signal),
      requireCertificate(apis, undefined, goal, signal),
    ]);
    return combine(
      planSpareRelease(floating, goal),
      planCreation(placement, members, goal),
      group,
      postponed(planFloatingIP(undefined, floating, goal)),
      { steps: [], skipped, warnings: goal.shape.warnings },
    );
  }

  async #planExisting(
    candidate: Candidate,
    backends: Backends<OpenStackServer>,
    goal: Goal,
    signal: Signal,
  ): Promise<Part> {
    const { apis, lastMembers } = this.#context;
    const { uid } = this.#spec.service;
    const [tree, floating] = await Promise.all([
      observeTree(apis, candidate, goal, signal),
      observeFloatingOptions(apis.neutron, candidate, goal, signal),
    ]);
    const present = [...tree.members.values(), lastMembers.get(uid) ?? []].flat();
    const { members, skipped } = rosterOf(backends, present, goal);
    this.#members = members;
    const [group, subnets] = await Promise.all([
      this.#planGroup(members, backends, goal, signal),
      this.#context.subnets([], signal),
      requireCertificate(apis, tree, goal, signal),
    ]);
    const update = planUpdate({ candidate, tree, members, group, floating, subnets }, goal);
    if (update.steps.length === 0 && !goal.backendsOnly) lastMembers.delete(uid);
    return combine(update, {
      steps: [],
      skipped,
      warnings: goal.shape.warnings,
    });
  }

  /** A balancer in ERROR takes no changes. It is made again, unless it still serves traffic or other Services. */
  #planReplacement(candidate: Candidate, backends: Backends<OpenStackServer>, goal: Goal): Part {
    const { balancer, isOwner, otherUsers, ownership } = candidate;
    const isServing = balancer.operating_status === "ONLINE" || balancer.operating_status === "DEGRADED";
    if (isServing || !isOwner || otherUsers > 0 || !isOwned(ownership) || goal.backendsOnly) {
      const withdrawal =
        isOwner && isOwned(ownership) && !goal.backendsOnly ? planWithdrawal(candidate, goal) : NOTHING;
      if (withdrawal.steps.length > 0) return withdrawal;
      throw inError(balancer);
    }
    const removal = planBalancerRemoval(candidate, undefined, "is in ERROR", true);
    const creation = planCreation(
      { fields: {}, families: [goal.family] },
      rosterOf(backends, [], goal).members,
      goal,
    );
    return combine(planFloatingIPMarks(candidate.floatingIPs, goal), removal, postponed(creation));
  }

  async #planGroup(
    members: readonly WantedMember[],
    backends: Backends<OpenStackServer>,
    goal: Goal,
    signal: Signal,
  ): Promise<Part> {
    const { apis, subnets } = this.#context;
    const manages = goal.spec.config.manageSecurityGroups;
    if (!manages && goal.backendsOnly) return NOTHING;
    const groups = await observeGroups(apis.neutron, goal.claimant, signal);
    // A group cannot be deleted while any port has it, and the servers' ports are not all there are.
    const mustFindEveryPort = groups.length > (manages ? 1 : 0);
    const ports = mustFindEveryPort
      ? await apis.neutron.ports.list(apis.neutron.visible, signal)
      : backends.servers.flatMap((server) => server.ports);
    const subnetIDs = manages ? members.flatMap(({ subnetID }) => subnetID ?? []) : [];
    return planGroup({ groups, ports, subnets: await subnets(subnetIDs, signal) }, members, backends, goal);
  }

  #replacing(id: string): Notice {
    return {
      code: "balancer-replaced",
      message: `The balancer ${id}, which ${keyOf("load-balancer-id")} of Service ${this.#spec.service.key} names, does not exist, so a new one is made.`,
      hint: "If the Service was meant to share a balancer, delete it and create it again with the right ID.",
    };
  }
}

function familiesOf(
  { vip_address, additional_vips }: WireBalancer,
  { service }: BalancerSpec,
): [IPFamily, ...IPFamily[]] {
  const main = familyOf(vip_address ?? "") ?? service.families[0];
  const others = additional_vips?.flatMap(({ ip_address }) => familyOf(ip_address ?? "") ?? []) ?? [];
  return [main, ...new Set(others.filter((family) => family !== main))];
}
