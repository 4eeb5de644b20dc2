import { CloudError } from "@mooring/core";
import { isOwned } from "@mooring/core/driver";
import { octaviaWrites, type WireListener } from "../../api/octavia.ts";
import type { Claim } from "../claim.ts";
import { childName, GO_PREFIX, goName } from "../marks.ts";
import { EVERYONE, type PortShape } from "../shape.ts";
import { portName } from "./members.ts";
import { isBroken, planPool, planPoolRemoval, planStrayPools, poolContents, type Tree } from "./pool.ts";
import { change, changedFields, combine, type Goal, NOTHING, octaviaStep, type Part } from "./step.ts";
import type { WantedMember } from "./wanted-members.ts";

/** `443/TCP`, also for an HTTP listener: Octavia allows one listener for each port and transport. */
export function slotOf({ protocol, protocol_port }: WireListener): string {
  return portName({
    port: protocol_port,
    protocol: protocol === "UDP" || protocol === "SCTP" ? protocol : "TCP",
  });
}

/**
 * Ours by its tag. Old Go releases and old Octavias leave none, so on its own balancer a Service also has
 * the untagged ones. Once the balancer is adopted, an untagged one on another port was added by hand.
 */
export function ownListeners(
  listeners: readonly WireListener[],
  claim: Claim,
  wantedSlots: readonly string[],
  hasTags: boolean,
): WireListener[] {
  const takesUntagged = (listener: WireListener) =>
    claim.isOwner && (!hasTags || claim.adoption === "inherited" || wantedSlots.includes(slotOf(listener)));
  return listeners.filter((listener) => {
    const goTags = listener.tags?.filter((tag) => tag.startsWith(GO_PREFIX)) ?? [];
    return goTags.length > 0 ? goTags.some((tag) => claim.goTags.includes(tag)) : takesUntagged(listener);
  });
}

export function listenerBody(port: PortShape, { claimant, features }: Goal) {
  return {
    name: childName("listener", port.index, claimant),
    protocol: port.listenerProtocol,
    protocol_port: port.port,
    ...port.listener,
    ...(features.tags && { tags: [goName(claimant)] }),
  };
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
  if (goal.backendsOnly) return combine(...ports);

  const surplus = own.filter((listener) => !slots.includes(slotOf(listener)));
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
  return combine(strays, ...ports, ...removals, { steps: [], warnings });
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
  if (goal.backendsOnly) return listener ? planPool(tree, listener, members, port, goal) : NOTHING;
  if (listener && listener.protocol === port.listenerProtocol && !isBroken(listener)) {
    const fields = listenerChanges(listener, claim, port, goal);
    const update = change("update", "listener", name, `change ${Object.keys(fields).join(", ")}`);
    const steps =
      Object.keys(fields).length > 0
        ? [octaviaStep(tree.balancerID, octaviaWrites.listener.update(listener.id, fields), update)]
        : [];
    return combine({ steps }, planPool(tree, listener, members, port, goal));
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

function listenerChanges(
  listener: WireListener,
  { goTags }: Claim,
  port: PortShape,
  { claimant, features, shape, family }: Goal,
): Record<string, unknown> {
  const isOpen =
    !listener.allowed_cidrs?.length ||
    (listener.allowed_cidrs.length === 1 &&
      listener.allowed_cidrs[0] === EVERYONE[family] &&
      port.listener.allowed_cidrs?.length === 1);
  const forwards = listener.insert_headers?.["X-Forwarded-For"] === "true";
  const { "X-Forwarded-For": _, ...otherHeaders } = listener.insert_headers ?? {};
  const { allowed_cidrs, insert_headers, ...plain } = port.listener;
  const wantsForwarding = insert_headers?.["X-Forwarded-For"] !== undefined;
  return {
    ...changedFields(listener, {
      ...plain,
      ...(allowed_cidrs && !(isOpen && shape.sourceRanges.length === 0) && { allowed_cidrs }),
      ...(features.tags && {
        tags: [...(listener.tags ?? []).filter((tag) => !goTags.includes(tag)), goName(claimant)],
      }),
    }),
    ...(insert_headers &&
      forwards !== wantsForwarding && { insert_headers: { ...otherHeaders, ...insert_headers } }),
  };
}

function portTaken(listener: WireListener, { claimant }: Goal): CloudError {
  return new CloudError(
    `Service ${claimant.service.key} wants ${slotOf(listener)}, but another user of its balancer listens there (${listener.id}).`,
    {
      code: "not-owned",
      hint: "Choose another port, or give the Service a balancer of its own.",
    },
  );
}
