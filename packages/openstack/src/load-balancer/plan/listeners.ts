import { CloudError } from "@mooring/core";
import { canonicalIP, isOwned } from "@mooring/core/driver";
import type { WireListener } from "../../api/octavia.ts";
import { type Claim, wrongClusterName } from "../claim.ts";
import type { Goal } from "../goal.ts";
import { clusterNameIn, GO_PREFIX } from "../marks.ts";
import type { Tree } from "../observe/tree.ts";
import { portName, slotOf } from "./members.ts";
import { planPoolNaming, planPoolRemoval, planStrayPools } from "./pool.ts";
import {
  isServing,
  needsReplacement,
  type PortState,
  planListenerDeletion,
  planPort,
  portStateOf,
  subjectOf,
} from "./port.ts";
import { combine, inTurn, NOTHING, noting, type Part, postponed, withFields } from "./step.ts";
import { planTrialRemoval } from "./trial.ts";
import type { WantedMember } from "./wanted-members.ts";

/**
 * Ours by its tag. Old Go releases and old Octavias leave none, so on its own balancer a Service also has
 * the untagged ones on its ports. An untagged one on another port was added by hand.
 */
export function ownListeners(
  listeners: readonly WireListener[],
  claim: Claim,
  wantedSlots: readonly string[],
  hasTags: boolean,
): WireListener[] {
  const takesUntagged = (listener: WireListener) =>
    claim.isOwner && (!hasTags || wantedSlots.includes(slotOf(listener)));
  return listeners.filter((listener) => {
    const goTags = listener.tags?.filter((tag) => tag.startsWith(GO_PREFIX)) ?? [];
    return goTags.length > 0 ? goTags.some((tag) => claim.goTags.includes(tag)) : takesUntagged(listener);
  });
}

export function planListenerRemoval(
  tree: Tree,
  listener: WireListener,
  reason: string,
  cascades: boolean,
): Part {
  // Deleting a listener leaves its pool behind, with nothing to find it by.
  return combine(
    planPoolRemoval(tree, tree.pools.get(listener.default_pool_id ?? ""), slotOf(listener), reason, cascades),
    planListenerDeletion(tree, listener, reason),
  );
}

export function planListeners(tree: Tree, claim: Claim, members: readonly WantedMember[], goal: Goal): Part {
  const slots = goal.shape.ports.map(portName);
  const own = [...tree.own, ...tree.trials.map(({ listener }) => listener)];
  const others = tree.listeners.filter((listener) => !own.includes(listener));
  const clash = others.find((listener) => slots.includes(slotOf(listener)));
  if (clash) throw portTaken(clash, goal);
  const states = goal.shape.ports.map((port) => portStateOf(tree, claim, members, port, goal));
  // One port is replaced at a time, so that the quota needs room for only one.
  const [, ...waiting] = states.filter(
    (state) => needsReplacement(state) && !goal.refusals.get(subjectOf(state)),
  );
  const ports = combine(
    ...states.map((state) => (waiting.includes(state) ? postponed(planPort(state)) : planPort(state))),
  );
  const { before, after } = planLeftovers(tree, claim, states, ports, goal);

  const handMade = others.filter(
    ({ tags }) =>
      claim.isOwner && isOwned(claim.ownership) && !tags?.some((tag) => tag.startsWith(GO_PREFIX)),
  );
  const warnings = handMade.map((listener) => ({
    code: "foreign-part",
    message: `The balancer also listens on ${slotOf(listener)}, which was not set up for Service ${goal.claimant.service.key}.`,
    hint: `It is left alone. Remove it with: openstack loadbalancer listener delete ${listener.id}`,
  }));
  return combine(before, ports, after, noting({ warnings }));
}

/** It serves, and has every member that only a pool can show: those of Nodes in doubt. */
function isComplete(state: PortState): boolean {
  const { tree, members, listener, pool } = state;
  const present = new Set(tree.members.get(pool?.id ?? "")?.map(({ address }) => canonicalIP(address)));
  if (members.length === 0) return Boolean(listener && pool);
  return isServing(state) && members.every(({ port, address }) => port || present.has(address));
}

/** Removes what no port of the Service needs. A new port may be the replacement of an old one, and comes first. */
function planLeftovers(tree: Tree, claim: Claim, states: readonly PortState[], ports: Part, goal: Goal) {
  const { cascadeDelete } = goal.spec.config;
  const isListed = (slot: string) =>
    goal.held.has(slot) || states.some(({ port }) => portName(port) === slot);
  const reason = "is no longer a port of the Service";
  const surplus = tree.own.filter((listener) => !isListed(slotOf(listener)));
  const trials = tree.trials
    .filter(({ slot }) => !isListed(slot))
    .map((item) => planTrialRemoval(tree, item));
  const spared = states.flatMap(({ pool, target, trial }) => [
    pool,
    target,
    tree.pools.get(trial?.former.default_pool_id ?? ""),
  ]);
  const strays = planStrayPools(tree, claim.goTags, cascadeDelete, spared);
  const removals = surplus.map((listener) => planListenerRemoval(tree, listener, reason, cascadeDelete));
  const incomplete = states.filter((state) => !isComplete(state));
  if (incomplete.length === 0) return { before: combine(...trials, strays, ...removals), after: NOTHING };

  const makesRoomFor = incomplete
    .map((state) => subjectOf(state))
    .filter((subject) => goal.refusals.get(subject)?.code === "quota-exceeded");
  // A listener whose node port the Service has given up serves nobody. Its pool still shows whom to keep.
  const leadsNowhere = ({ default_pool_id }: WireListener) =>
    !tree.members
      .get(default_pool_id ?? "")
      ?.some(({ protocol_port }) => states.some(({ port }) => port.nodePort === protocol_port));
  const dead = surplus.filter(leadsNowhere).map((listener) => {
    const pool = tree.pools.get(listener.default_pool_id ?? "");
    const naming = pool && incomplete[0] ? planPoolNaming(incomplete[0], pool) : NOTHING;
    return combine(naming, planListenerDeletion(tree, listener, reason));
  });
  const room = [...dead, strays].find(({ steps }) => steps.length > 0);
  if (room && makesRoomFor.length > 0)
    return { before: combine(...trials), after: inTurn(withFields(room, { makesRoomFor })) };
  const rest = combine(strays, ...removals);
  const isUnderWay = rest.steps.length > 0 && ports.steps.length > 0;
  return { before: combine(...trials), after: isUnderWay ? postponed(rest) : NOTHING };
}

function portTaken(listener: WireListener, { claimant }: Goal): CloudError {
  const [otherName] = listener.tags?.flatMap((tag) => clusterNameIn(tag, claimant.service) ?? []) ?? [];
  if (otherName)
    return wrongClusterName(`The listener on ${slotOf(listener)} (${listener.id})`, otherName, claimant);
  return new CloudError(
    `Service ${claimant.service.key} wants ${slotOf(listener)}, but another user of its balancer listens there (${listener.id}).`,
    {
      code: "not-owned",
      hint: "Choose another port, or give the Service a balancer of its own.",
    },
  );
}
