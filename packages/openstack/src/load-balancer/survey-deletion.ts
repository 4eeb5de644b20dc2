import { type Claimant, isOwned, type Stage, skippedBy } from "@mooring/core/driver";
import type { Signal } from "../api/keystone.ts";
import type { LoadBalancerConfig } from "../config/types.ts";
import { keyOf } from "./annotations.ts";
import type { Apis } from "./apis.ts";
import { goesWithService } from "./claim.ts";
import type { Context } from "./context.ts";
import { type Candidate, findLeniently, refusalOf } from "./find.ts";
import { observeGroups, observeGroupsOf, observeNotedGroups } from "./observe/groups.ts";
import { observeSkeleton } from "./observe/tree.ts";
import { planBalancerRemoval, planLeaving } from "./plan/delete.ts";
import { ownListeners } from "./plan/listeners.ts";
import { planGroupRemoval } from "./plan/security-group.ts";
import { combine, type OpenStackStep } from "./plan/step.ts";
import { planFloatingIPSweep } from "./plan/sweep.ts";
import { inError, isBroken, isPending, settling } from "./states.ts";

export async function surveyDeletion(
  context: Context,
  claimant: Claimant,
  { cascadeDelete }: LoadBalancerConfig,
  signal: Signal,
): Promise<Stage<OpenStackStep>> {
  const { apis } = context;
  const { neutron, octavia } = apis;
  const { service } = claimant;
  const [{ annotations, annotatedID, candidates }, ownGroups] = await Promise.all([
    findLeniently(context, claimant, signal),
    observeGroups(neutron, claimant, signal),
  ]);
  const owned = await Promise.all(
    candidates
      .filter(({ ownership }) => isOwned(ownership))
      .map((candidate) => countUntaggedUser(apis, candidate, signal)),
  );
  const busy = owned.find(({ balancer }) => isPending(balancer));
  if (busy) return { steps: [], pending: settling(octavia, busy.balancer.id, false) };
  // After the balancers: the address of one that went in between would seem to be in use by a stranger.
  const floatingIPs = await neutron.floatingIPs.list({ project_id: neutron.projectID }, signal);

  async function planFor(candidate: Candidate) {
    const skeleton = () => observeSkeleton(apis, candidate.balancer.id, signal);
    if (!goesWithService(candidate)) {
      if (isBroken(candidate.balancer)) throw inError(candidate.balancer);
      return planLeaving(candidate, await skeleton(), cascadeDelete);
    }
    const cascades = cascadeDelete || isBroken(candidate.balancer);
    return planBalancerRemoval(
      candidate,
      cascades ? undefined : await skeleton(),
      `of Service ${service.key}`,
    );
  }
  // A value that cannot be read may have meant "keep", and a released address never comes back.
  const keep =
    annotations["keep-floatingip"] ?? Boolean(service.annotations[keyOf("keep-floatingip")]?.trim());
  const doomed = owned.filter(goesWithService);
  const predecessors = owned.flatMap((candidate) => candidate.predecessors);
  const earlierGroups = [
    ...(await observeGroupsOf(neutron, predecessors, claimant, signal)),
    ...(await observeNotedGroups(neutron, owned, claimant, signal)),
  ];
  const ports =
    ownGroups.length + earlierGroups.length > 0 ? await neutron.ports.list(neutron.visible, signal) : [];
  const portID = annotations["port-id"];
  const mayBeVacant = owned.length === 0 && floatingIPs.some(({ port_id }) => port_id && port_id === portID);
  const vacantPortID = mayBeVacant && !(await isBalancerPort(apis, portID, signal)) ? portID : undefined;
  const doubtful = candidates.filter(
    ({ ownership, ownTags, isOwner, otherUsers }) =>
      !isOwned(ownership) && (ownTags.length > 0 || (isOwner && otherUsers === 0)),
  );
  const stillShares = candidates.some(
    (candidate) =>
      candidate.balancer.id === annotatedID &&
      !candidate.isOwner &&
      !doomed.some(({ balancer }) => balancer === candidate.balancer),
  );
  const plan = combine(
    // Only the balancer's marks lead to these, so they go first.
    planGroupRemoval(earlierGroups, ports, "its Service is gone"),
    planFloatingIPSweep(floatingIPs, { claimant, owned, keep, vacantPortID }),
    ...(await Promise.all(owned.map(planFor))),
    planGroupRemoval(ownGroups, ports, "its Service is gone"),
  );
  return {
    ...plan,
    skipped: doubtful.map((candidate) => skippedBy(refusalOf(candidate, claimant), undefined)),
    annotations: {
      [keyOf("load-balancer-address")]: null,
      ...(!stillShares && { [keyOf("load-balancer-id")]: null }),
    },
  };
}

/** An old Go release leaves no tag on its balancer, so only its listeners show that a sharer is not the last. */
async function countUntaggedUser(apis: Apis, candidate: Candidate, signal: Signal): Promise<Candidate> {
  if (candidate.isOwner || !goesWithService(candidate)) return candidate;
  const listeners = await apis.octavia.listeners.list({ loadbalancer_id: candidate.balancer.id }, signal);
  return ownListeners(listeners, candidate, [], true).length < listeners.length
    ? { ...candidate, otherUsers: 1 }
    : candidate;
}

async function isBalancerPort({ octavia, neutron }: Apis, portID: string | undefined, signal: Signal) {
  const balancers = await octavia.balancers.list({ project_id: neutron.projectID }, signal);
  return balancers.some((item) => item.vip_port_id === portID && item.provisioning_status !== "DELETED");
}
