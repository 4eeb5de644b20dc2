import { CloudError } from "@mooring/core";
import { isOwned } from "@mooring/core/driver";
import { octaviaWrites, type WireListener } from "../../api/octavia.ts";
import { type Claim, wrongClusterName } from "../claim.ts";
import type { Goal } from "../goal.ts";
import { clusterNameIn, GO_PREFIX } from "../marks.ts";
import type { Tree } from "../observe/tree.ts";
import type { PortShape } from "../port-shape.ts";
import { isBroken } from "../states.ts";
import { listenerBody, listenerChanges } from "./listener-fields.ts";
import { portName, slotOf } from "./members.ts";
import { planPool, planPoolRemoval, planStrayPools, poolContents } from "./pool.ts";
import { change, combine, NOTHING, noting, octaviaStep, type Part, planFieldUpdate } from "./step.ts";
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
  const removal = octaviaStep(
    tree.balancerID,
    octaviaWrites.listener.delete(listener.id),
    change("delete", "listener", slotOf(listener), reason),
  );
  // Deleting a listener leaves its pool behind, with nothing to find it by.
  return combine(
    planPoolRemoval(tree, tree.pools.get(listener.default_pool_id ?? ""), slotOf(listener), reason, cascades),
    { steps: [removal] },
  );
}

export function planListeners(tree: Tree, claim: Claim, members: readonly WantedMember[], goal: Goal): Part {
  const slots = goal.shape.ports.map(portName);
  const own = ownListeners(tree.listeners, claim, slots, goal.features.tags);
  const others = tree.listeners.filter((listener) => !own.includes(listener));
  const clash = others.find((listener) => slots.includes(slotOf(listener)));
  if (clash) throw portTaken(clash, goal);
  const ports = goal.shape.ports.map((port) =>
    planPort(
      tree,
      own.find((listener) => slotOf(listener) === portName(port)),
      claim,
      members,
      port,
      goal,
    ),
  );

  const surplus = own.filter(
    (listener) => !slots.includes(slotOf(listener)) && !goal.held.has(slotOf(listener)),
  );
  const handMade = others.filter(
    ({ tags }) =>
      claim.isOwner && isOwned(claim.ownership) && !tags?.some((tag) => tag.startsWith(GO_PREFIX)),
  );
  const warnings = handMade.map((listener) => ({
    code: "foreign-part",
    message: `The balancer also listens on ${slotOf(listener)}, which was not set up for Service ${goal.claimant.service.key}.`,
    hint: `It is left alone. Remove it with: openstack loadbalancer listener delete ${listener.id}`,
  }));
  const removals = surplus.map((listener) =>
    planListenerRemoval(tree, listener, "is no longer a port of the Service", goal.spec.config.cascadeDelete),
  );
  const strays = planStrayPools(tree, claim.goTags, goal.spec.config.cascadeDelete);
  return combine(strays, ...ports, ...removals, noting({ warnings }));
}

function planPort(
  tree: Tree,
  listener: WireListener | undefined,
  claim: Claim,
  members: readonly WantedMember[],
  port: PortShape,
  goal: Goal,
): Part {
  const name = portName(port);
  if (listener && listener.protocol === port.listenerProtocol && !isBroken(listener)) {
    const fields = listenerChanges(listener, claim, port, goal);
    const update = planFieldUpdate(tree.balancerID, "listener", { id: listener.id, name }, fields);
    return combine(update, planPool(tree, listener, claim, members, port, goal));
  }
  // The old one must go first, because it holds the port.
  const reason = listener && isBroken(listener) ? "is in ERROR" : "has another protocol";
  const write = octaviaWrites.listener.create({
    ...listenerBody(port, goal),
    loadbalancer_id: tree.balancerID,
  });
  return combine(
    listener ? planListenerRemoval(tree, listener, reason, goal.spec.config.cascadeDelete) : NOTHING,
    {
      steps: [octaviaStep(tree.balancerID, write, change("create", "listener", name, port.listenerProtocol))],
      later: [change("create", "pool", name, port.pool.protocol), ...poolContents(port, members)],
    },
  );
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
