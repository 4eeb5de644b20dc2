import { type Backends, canonicalIP, isOwned } from "@mooring/core/driver";
import type { Signal } from "../api/keystone.ts";
import type { WireFloatingIP } from "../api/neutron.ts";
import type { OpenStackServer } from "../instances/server.ts";
import { annotatedIDOf } from "./claim.ts";
import type { Context } from "./context.ts";
import { featuresOf } from "./features.ts";
import { type Candidate, familiesOf } from "./find.ts";
import { type Goal, goalOf, type Order, placingOf } from "./goal.ts";
import { hasOurShortMark } from "./marks.ts";
import { observeTree } from "./observe/tree.ts";
import { planBalancerRemoval } from "./plan/delete.ts";
import { planFloatingIPMarks, planWithdrawal, wantsFloatingIP } from "./plan/floating-ip.ts";
import { holdAddress, holdPorts, mayHold } from "./plan/holds.ts";
import { planListeners } from "./plan/listeners.ts";
import { portName } from "./plan/members.ts";
import { attempted, combine, inTurn, type Part, postponed, reporting, withFields } from "./plan/step.ts";
import { rosterOf } from "./plan/wanted-members.ts";
import { inError, isBroken, isPending, settling } from "./states.ts";
import { addressesOf } from "./status.ts";
import { surveyNew } from "./survey-new.ts";

/** Clients know it, unlike a new balancer that has never come up. */
export const isInUse = (candidate: Candidate, order: Order) =>
  isOwned(candidate.ownership) &&
  (candidate.floatingIPs.length > 0 ||
    candidate.balancer.id === annotatedIDOf(order.service) ||
    addressesOf(candidate).some((address) => order.service.publishedIPs.includes(address)));

/**
 * A balancer in ERROR takes no changes. It is made again, unless it still serves traffic or other Services.
 * It stays until its successor has every listener and member, where the two can exist together.
 */
export async function surveyReplacement(
  context: Context,
  order: Order,
  broken: Candidate,
  candidates: readonly Candidate[],
  backends: Backends<OpenStackServer>,
  signal: Signal,
) {
  const { apis, failures, refusals } = context;
  const { balancer, isOwner, otherUsers, ownership, floatingIPs } = broken;
  const version = await context.version(signal);
  const goalFor = ({ balancer }: Candidate) =>
    goalOf(order, featuresOf(version, balancer.provider), familiesOf(balancer, order.service));
  if (!isOwner || !isOwned(ownership)) throw inError(balancer);
  const read = (candidate: Candidate, { shape, features }: Goal) =>
    observeTree(apis, candidate, { slots: shape.ports.map(portName), features }, signal);
  const brokenTree = await read(mayHold(broken) ? { ...broken, record: undefined } : broken, goalFor(broken));
  const heldGoalFor = (candidate: Candidate) =>
    holdPorts(broken, brokenTree, holdAddress(broken, goalFor(candidate)));
  const goal = heldGoalFor(broken);
  const isServing = balancer.operating_status === "ONLINE" || balancer.operating_status === "DEGRADED";
  // The floating IP is Neutron's, so it can still come off.
  const withdrawal = planWithdrawal(broken, goal);
  if (isServing || otherUsers > 0) {
    if (withdrawal.steps.length > 0) return withdrawal;
    const isFoundAgain = ({ description, floating_ip_address }: WireFloatingIP) =>
      hasOurShortMark(description, order) || floating_ip_address === order.service.loadBalancerIP;
    const isRenewable = otherUsers === 0 && !mayHold(broken) && floatingIPs.some(isFoundAgain);
    throw inError(
      balancer,
      isRenewable ? "Or delete it, and it is made again with the same floating IP." : "",
    );
  }

  const present = [...brokenTree.members.values()].flat();
  /** The balancer is the only record of what is held, so it cannot go before there is another. */
  function requireNothingHeld(): void {
    if (goal.held.size === 0) return;
    const { key } = order.service;
    throw inError(
      balancer,
      `Or set applyHeld: ["${key}"], and it is made again as the Service says, which changes what has been held back: ${[...goal.held].join(", ")}.`,
    );
  }
  const removal = (isFailure: boolean) =>
    inTurn(
      combine(
        planFloatingIPMarks(floatingIPs, goal),
        planBalancerRemoval(broken, undefined, "is in ERROR", isFailure),
      ),
    );
  /** It serves nobody, so it gives way if the quota has no room for both. */
  function beforeRemoval(building: Part): Part {
    const full = building.refused?.filter(({ error }) => error.code === "quota-exceeded") ?? [];
    if (full.length > 0) {
      requireNothingHeld();
      return withFields(removal(false), { makesRoomFor: full.map(({ subject }) => subject) });
    }
    return building.refused?.length ? reporting(building) : inTurn(building, removal(false));
  }

  const isKnown = isInUse(broken, order);
  const successor = isKnown && candidates.find((other) => other !== broken && other.ownership === "ours");
  if (!successor) {
    const features = featuresOf(version, order.spec.config.provider);
    const predecessor = { candidate: broken, tree: brokenTree };
    const creation = await surveyNew(context, order, backends, features, signal, predecessor);
    // Without our mark, only the annotation finds it once a marked one exists.
    const staysInSight = ownership === "ours" || balancer.id === annotatedIDOf(order.service);
    if (!isKnown || !staysInSight || holdsWantedAddress(broken, goal)) {
      requireNothingHeld();
      return combine(removal(true), postponed(creation));
    }
    const building = attempted(creation, `successor of ${balancer.id}`, refusals);
    return { ...beforeRemoval(building), pending: failures.pause(order.service.uid) };
  }
  if (isPending(successor.balancer))
    return { ...postponed(removal(false)), pending: settling(apis.octavia, successor.balancer.id, false) };
  if (isBroken(successor.balancer))
    return inTurn(planBalancerRemoval(successor, undefined, "is in ERROR", true));
  const next = heldGoalFor(successor);
  const tree = await read(successor, next);
  const { members } = rosterOf(backends, [...present, ...[...tree.members.values()].flat()], placingOf(next));
  // A Node that is refused is left to the next call, and does not keep the address from moving.
  const isBuilt = tree.own.length >= next.shape.ports.length && [...tree.members.values()].flat().length > 0;
  const parts = planListeners(tree, successor, members, next);
  const onlyNodes = isBuilt && parts.steps.length > 0 && parts.steps.every(({ node }) => node !== undefined);
  return onlyNodes ? combine(parts, removal(false)) : beforeRemoval(parts);
}

function holdsWantedAddress({ balancer }: Candidate, goal: Goal): boolean {
  const { vip, service } = goal.spec;
  if (vip.portID) return vip.portID === balancer.vip_port_id;
  return !wantsFloatingIP(goal) && service.loadBalancerIP === canonicalIP(balancer.vip_address ?? "");
}
