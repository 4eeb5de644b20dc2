import type { Change } from "@mooring/core";
import { canonicalIP, count, postpone } from "@mooring/core/driver";
import {
  isBroken,
  octaviaWrites,
  type WireListener,
  type WireMember,
  type WirePool,
} from "../../api/octavia.ts";
import type { DesiredBalancer } from "../desired/balancer.ts";
import { membersFor } from "../desired/families.ts";
import { type DesiredPort, unmonitored } from "../desired/ports.ts";
import { childName, portIndexOf, portName, portNameOf } from "../marks.ts";
import type { ObservedBalancer, ObservedListeners, ObservedPool } from "../observe/listeners.ts";
import type { Candidate } from "../ownership/candidate.ts";
import { membersAwaitingMonitor } from "./endpoints.ts";
import { planPoolSettings } from "./ovn.ts";
import { planPoolMembers } from "./repairs.ts";
import {
  change,
  changedFields,
  combine,
  NOTHING,
  type OpenStackPlan,
  type PlanInput,
  type PortInput,
  planFieldUpdate,
  planWrite,
  type Refusals,
  subjectOf,
  type TwoPhasePlan,
} from "./step.ts";

export const poolOf = <Pool>({ pools }: ObservedListeners<Pool>, listener: WireListener | undefined) =>
  pools.get(listener?.default_pool_id ?? "");

export const poolBody = ({ pool, index }: DesiredPort, { request }: PlanInput) => ({
  name: childName("pool", index, request),
  ...pool,
  session_persistence: pool.session_persistence ?? undefined,
});

/** Without a `listener`, it is made as a standby. */
export function planPoolCreation(input: PortInput, listener?: WireListener): OpenStackPlan {
  const { observed, port } = input;
  const parent = listener ? { listener_id: listener.id } : { loadbalancer_id: observed.balancer.id };
  const write = octaviaWrites.pool.create({ ...poolBody(port, input), ...parent });
  return planWrite(observed, write, change("create", "pool", portName(port), port.pool.protocol));
}

/** The changes that fill a pool which does not exist yet. */
export function forecastContents({ desired, port }: PortInput): Change[] {
  const members = membersFor(desired, port);
  const adding = change("update", "members", portName(port), `add ${count(members.length, "member")}`);
  return [
    ...(members.length > 0 ? [adding] : []),
    ...(port.monitor ? [change("create", "monitor", portName(port), port.monitor.type)] : []),
  ];
}

/** Changes a pool that fits in place. */
export function planPool(input: PortInput, pool: ObservedPool) {
  const { desired, refusals, port } = input;
  const options = { serialAPICalls: desired.config.serialAPICalls, refusals };
  const members = planPoolMembers(input, pool, membersFor(desired, port), port, options);
  const monitor = planMonitor(input, pool);
  const waiting = pool.monitor ? 0 : membersAwaitingMonitor(desired, port);
  const rest = change("update", "members", portName(port), `add ${count(waiting, "member")}`);
  return {
    settings: planPoolSettings(input, pool),
    // A monitor of one type must never probe the port that the members have for another.
    contents: combine(
      monitor.first,
      members,
      members.later ? postpone(combine(monitor.last)) : monitor.last,
      waiting > 0 && { later: [rest] },
    ),
  };
}

/** Why a pool cannot be made what the port needs without taking away something that works. */
export function whyPoolUnfit(
  { desired, observed, port }: PortInput,
  pool: ObservedPool,
  mayBeBroken = false,
): string | undefined {
  const monitor = port.monitor && pool.monitor;
  if (pool.protocol !== port.pool.protocol) return "has another protocol";
  if (!mayBeBroken && isBroken(pool)) return "is in ERROR";
  // OVN cannot move a monitor to a listener, so there it is made again on its pool.
  if (!mayBeBroken && !desired.features.ovn && monitor && isBroken(monitor)) return "has a monitor in ERROR";
  // An HTTP monitor that is not desired probes a port on which nothing answers any more, so it goes at once.
  if (monitor && monitor.type !== port.monitor.type && monitor.type !== "HTTP")
    return "has another kind of monitor";
  // The Go controller chooses a member's subnet in two ways, so on adoption only an explicit one is enforced.
  if (observed.adoption && !desired.memberSubnetIsExplicit) return undefined;
  const subnetIDs = new Map(
    desired.members.map(({ address, port, subnetID }) => [address, port && subnetID]),
  );
  const isMisplaced = ({ address, subnet_id }: WireMember) => {
    const subnetID = subnet_id !== undefined && subnetIDs.get(canonicalIP(address));
    return subnetID && subnetID !== (subnet_id ?? observed.balancer.vip_subnet_id);
  };
  return pool.members.some(isMisplaced) ? "has its members in another subnet" : undefined;
}

/** The stray pools that may become a port's pool. */
export function standbyPools({ observed: { strayPools, trials, goTags }, port }: PortInput): ObservedPool[] {
  const isKeptForRollback = ({ id }: WirePool) => trials.some(({ former }) => former.default_pool_id === id);
  return strayPools.filter((pool) => portIndexOf(pool, goTags) === port.index && !isKeptForRollback(pool));
}

/** Gives a pool that is about to lose its listener the name by which it is found afterwards. */
export function planPoolNaming(input: PortInput, pool: WirePool | undefined): OpenStackPlan {
  if (!pool || portIndexOf(pool, input.observed.goTags) !== undefined) return NOTHING;
  return planFieldUpdate(input, "pool", pool.id, { name: poolBody(input.port, input).name });
}

/** Its members and monitor go with it, but providers without a cascade want the monitor gone first. */
export function planPoolRemoval(
  observed: Candidate,
  pool: WirePool | undefined,
  name: string,
  reason: string,
  cascades: boolean,
): OpenStackPlan {
  if (!pool) return NOTHING;
  const monitorID = pool.healthmonitor_id ?? undefined;
  return combine(
    !cascades && monitorID && planMonitorRemoval(observed, monitorID, name, reason),
    planWrite(observed, octaviaWrites.pool.delete(pool.id), change("delete", "pool", name, reason)),
  );
}

/** Removes the Service's pools that have no listener. */
export function planStrayPools(
  observed: ObservedListeners,
  cascades: boolean,
  spared: readonly (WirePool | undefined)[] = [],
): OpenStackPlan {
  const removals = observed.strayPools
    .filter((pool) => portIndexOf(pool, observed.goTags) !== undefined && !spared.includes(pool))
    .map((pool) => planPoolRemoval(observed, pool, pool.id, "has no listener", cascades));
  return combine(...removals);
}

// Health monitors

export const monitorBody = ({ monitor, index }: DesiredPort, { request }: PlanInput) =>
  monitor && { name: childName("monitor", index, request), ...monitor };

/** A port goes without the monitor that its provider has said it does not implement, unless it would lose one. */
export function withoutRefusedMonitors(
  desired: DesiredBalancer,
  observed: ObservedBalancer,
  refusals: Refusals,
): DesiredBalancer {
  const refused = desired.ports.filter((port) => {
    const refusal = refusals.get(subjectOf({ observed, port }));
    const listener = observed.own.find((other) => portNameOf(other) === portName(port));
    return (
      refusal?.resource === "monitor" && refusal.error.status === 501 && !poolOf(observed, listener)?.monitor
    );
  });
  const warnings = refused.map((port) =>
    unmonitored(desired, port, `its provider has no ${port.monitor?.type} monitors`),
  );
  const ports = desired.ports.map((port) =>
    refused.includes(port) ? { ...port, monitor: undefined, monitorPort: undefined } : port,
  );
  return { ...desired, ports, warnings: [...desired.warnings, ...warnings] };
}

function planMonitor(input: PortInput, { id: pool_id, monitor }: ObservedPool): TwoPhasePlan {
  const { observed, port } = input;
  if (monitor && monitor.type === port.monitor?.type && !isBroken(monitor))
    return { last: planFieldUpdate(input, "monitor", monitor.id, changedFields(monitor, port.monitor)) };
  const name = portName(port);
  const write = octaviaWrites.monitor.create({ ...monitorBody(port, input), pool_id });
  return {
    first: monitor && planMonitorRemoval(observed, monitor.id, name, monitor.type),
    last: port.monitor && planWrite(observed, write, change("create", "monitor", name, port.monitor.type)),
  };
}

export const planMonitorRemoval = (observed: Candidate, id: string, name: string, reason: string) =>
  planWrite(observed, octaviaWrites.monitor.delete(id), change("delete", "monitor", name, reason));
