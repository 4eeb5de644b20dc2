import type { Change, Notice } from "@mooring/core";
import { postpone } from "@mooring/core/driver";
import { isBroken, octaviaWrites, targetOf, type WireMonitor, type WirePool } from "../../api/octavia.ts";
import type { Write } from "../../api/resources.ts";
import { portName, portNameOf } from "../marks.ts";
import type { ObservedListeners } from "../observe/listeners.ts";
import { planPoolRelease } from "./repairs.ts";
import {
  change,
  changedFields,
  combine,
  inTurn,
  type OpenStackPlan,
  type OpenStackStep,
  octaviaStep,
  type PortInput,
  planFieldUpdate,
} from "./step.ts";

// OVN has one object for all of a balancer's ports of one protocol. The affinity and the addresses that monitors probe
// are kept on that, so a change to one pool reaches the others.

type Pool = WirePool & { readonly monitor?: WireMonitor | undefined };

/** Without `admin_state_up`, OVN puts the pool in ERROR. */
const persistenceFields = (pool: WirePool, session_persistence: object | null) => ({
  session_persistence,
  admin_state_up: pool.admin_state_up ?? true,
});

/** OVN goes by the timeout alone, and keeps it when the persistence is removed. */
const withoutTimeout = (pool: WirePool) =>
  persistenceFields(pool, { ...pool.session_persistence, persistence_timeout: null });

const hasTimeout = (pool: WirePool) => Boolean(pool.session_persistence?.persistence_timeout);

export function planPoolSettings(input: PortInput, pool: WirePool): OpenStackPlan {
  const { session_persistence: persistence, ...plain } = input.port.pool;
  const update = (fields: object) =>
    planFieldUpdate(input, "pool", pool.id, { ...changedFields(pool, plain), ...fields });
  const isSame = pool.session_persistence?.type === persistence?.type;
  if (!input.desired.features.ovn) return update(isSame ? {} : { session_persistence: persistence });
  if (!persistence && hasTimeout(pool)) {
    const last = change("update", "pool", portName(input.port), "remove its session persistence");
    return inTurn(update(withoutTimeout(pool)), { later: [last] });
  }
  const lacksTimeout = persistence?.persistence_timeout && !hasTimeout(pool);
  return update(isSame && !lacksTimeout ? {} : persistenceFields(pool, persistence));
}

/**
 * On OVN, makes the first deletion of a pool in `plan` safe, and leaves what follows it to the next survey.
 *
 * OVN shows a pool that it is emptying as ACTIVE, so the pool is taken apart in writes whose end can be seen. Deleting
 * it also ends the affinity of the other pools, and closes those that have monitors. These settings are therefore taken
 * off first, and the next survey puts them back. That can be done only for the pools that pass `isRestored`.
 */
export function withSafePoolRemoval(
  observed: ObservedListeners<Pool>,
  plan: OpenStackPlan,
  isRestored: ((pool: WirePool) => boolean) | "balancer goes",
): OpenStackPlan {
  if (observed.balancer.provider !== "ovn") return plan;
  const removedBy = (step: OpenStackStep) => {
    const target = step.kind === "octavia" ? targetOf(step.write) : undefined;
    return target?.isDeleted ? target.id : undefined;
  };
  const index = plan.steps.findIndex((step) => observed.pools.has(removedBy(step) ?? ""));
  const deletion = plan.steps[index];
  const pool = deletion && observed.pools.get(removedBy(deletion) ?? "");
  if (!deletion || !pool) return plan;

  const serving = [...observed.pools.values()].filter((other) => !observed.strayPools.includes(other));
  const others = serving.filter((other) => other !== pool && other.protocol === pool.protocol);
  const atRisk = isRestored === "balancer goes" ? [] : others;
  const monitored = atRisk.filter((other) => other.healthmonitor_id && pool.members?.length);
  const sticky = atRisk.filter(hasTimeout);
  // An empty pool that has failed keeps its port from getting another.
  const mayStay = !isBroken(pool) || Boolean(pool.members?.length);
  const isKept = mayStay && isRestored !== "balancer goes" && ![...monitored, ...sticky].every(isRestored);
  // A pool in ERROR takes no change to its monitor, so it has to be repaired first.
  if (isKept || monitored.some(isBroken)) {
    const without = combine(
      { ...plan, steps: plan.steps.toSpliced(index, 1) },
      isKept && { warnings: [poolKept(observed, pool)] },
    );
    return withSafePoolRemoval(observed, without, isRestored);
  }

  const nameOf = ({ id }: WirePool) =>
    observed.listeners.filter((item) => item.default_pool_id === id).map(portNameOf)[0] ?? id;
  const step = (write: Write, what: Change) => octaviaStep(observed, write, what);
  const reason = `while the pool ${pool.id} is deleted`;
  const monitorRemoval = (of: Pool) =>
    of.healthmonitor_id
      ? step(
          octaviaWrites.monitor.delete(of.healthmonitor_id),
          change("delete", "monitor", nameOf(of), reason),
        )
      : [];
  // OVN leaves the balancer pending if a monitor that it has failed to make is deleted alone.
  const isSound = !isBroken(pool) && !(pool.monitor && isBroken(pool.monitor));
  const emptying = change("update", "members", nameOf(pool), `remove all from the pool ${pool.id}`);
  const preparation = [
    ...[...monitored, pool].flatMap((each) => planPoolRelease(observed, each).steps),
    ...[...monitored, ...(isSound ? [pool] : [])].flatMap(monitorRemoval),
    ...sticky.map((other) =>
      step(
        octaviaWrites.pool.update(other.id, withoutTimeout(other)),
        change("update", "pool", nameOf(other), `no affinity ${reason}`),
      ),
    ),
    ...(!isBroken(pool) && pool.members?.length
      ? [step(octaviaWrites.setMembers(pool.id, []), emptying)]
      : []),
  ];
  // An earlier step could put back what the preparation has taken off.
  const isInTheWay = ({ change: { resource, action } }: OpenStackStep) =>
    resource === "monitor" || (resource === "pool" && action === "update");
  const before = plan.steps.slice(0, index);
  const after = [
    ...before.filter((each) => isInTheWay(each) && removedBy(each) !== pool.healthmonitor_id),
    ...plan.steps.slice(index + 1),
  ];
  const restoring = monitored.map((other) =>
    change("create", "monitor", nameOf(other), other.monitor?.type ?? "as it was"),
  );
  return combine(
    { steps: [...before.filter((each) => !isInTheWay(each)), ...preparation, deletion] },
    postpone({ ...plan, steps: after }),
    { later: restoring },
  );
}

function poolKept({ claimant }: ObservedListeners<Pool>, pool: WirePool): Notice {
  return {
    code: "pool-kept",
    message: `Service ${claimant.service.key} has no use for the pool ${pool.id}, but on OVN deleting it would break the monitor or the affinity of another port, which is shared or held.`,
    hint: "The pool carries no traffic, and goes with the balancer.",
  };
}
