import { canonicalIP, count } from "@mooring/core/driver";
import { octaviaWrites, type WireListener, type WireMember, type WirePool } from "../../api/octavia.ts";
import type { Goal } from "../goal.ts";
import { childName, cut } from "../marks.ts";
import type { Tree } from "../observe/tree.ts";
import type { PortShape } from "../port-shape.ts";
import { isBroken } from "../states.ts";
import { planMembers, portName } from "./members.ts";
import { planMonitor, planMonitorRemoval } from "./monitor.ts";
import type { PortState } from "./port.ts";
import {
  change,
  changedFields,
  combine,
  NOTHING,
  octaviaPart,
  type Part,
  planFieldUpdate,
  postponed,
} from "./step.ts";
import type { WantedMember } from "./wanted-members.ts";

export const poolBody = ({ pool, index }: PortShape, { claimant }: Goal) => ({
  name: childName("pool", index, claimant),
  ...pool,
  session_persistence: pool.session_persistence ?? undefined,
});

/** The changes that fill a pool which does not exist yet. */
export function poolContents(port: PortShape, members: readonly WantedMember[]) {
  return [
    ...(members.length > 0
      ? [change("update", "members", portName(port), `add ${count(members.length, "member")}`)]
      : []),
    ...(port.monitor ? [change("create", "monitor", portName(port), port.monitor.type)] : []),
  ];
}

/** Its members and monitor go with it, but providers without a cascade want the monitor gone first. */
export function planPoolRemoval(
  tree: Tree,
  pool: WirePool | undefined,
  name: string,
  reason: string,
  cascades: boolean,
): Part {
  if (!pool) return NOTHING;
  const monitorID = cascades ? undefined : pool.healthmonitor_id;
  return combine(
    monitorID ? planMonitorRemoval(tree.balancerID, monitorID, name, reason) : NOTHING,
    octaviaPart(tree.balancerID, octaviaWrites.pool.delete(pool.id), change("delete", "pool", name, reason)),
  );
}

/** Pools that no listener uses, as deleting a listener by hand leaves them. */
export function strayPools({ pools, listeners }: Tree): WirePool[] {
  return [...pools.values()].filter(
    ({ id }) => !listeners.some((listener) => listener.default_pool_id === id),
  );
}

/** Pools have no tags, so only its name says which Service one was made for, and for which of its ports. */
function positionOf({ name }: WirePool, goTags: readonly string[]): number | undefined {
  const [prefix, index] = /^pool_(\d+)_/.exec(name ?? "") ?? [];
  return prefix && goTags.some((tag) => name === cut(prefix + tag)) ? Number(index) : undefined;
}

export const ownStrayPools = (tree: Tree, goTags: readonly string[]) =>
  strayPools(tree).filter((pool) => positionOf(pool, goTags) !== undefined);

export function planStrayPools(
  tree: Tree,
  goTags: readonly string[],
  cascades: boolean,
  spared: readonly (WirePool | undefined)[] = [],
): Part {
  const strays = ownStrayPools(tree, goTags).filter((pool) => !spared.includes(pool));
  return combine(...strays.map((pool) => planPoolRemoval(tree, pool, pool.id, "has no listener", cascades)));
}

/** The stray pools that may become a port's pool. */
export function standbyPools({ tree, claim, port }: PortState): WirePool[] {
  const isKeptForRollback = ({ id }: WirePool) =>
    tree.trials.some(({ former }) => former.default_pool_id === id);
  return strayPools(tree).filter(
    (pool) => positionOf(pool, claim.goTags) === port.index && !isKeptForRollback(pool),
  );
}

/** Gives a pool that is about to lose its listener the name by which it is found afterwards. */
export function planPoolNaming({ tree, claim, port, goal }: PortState, pool: WirePool): Part {
  const fields = positionOf(pool, claim.goTags) === undefined ? { name: poolBody(port, goal).name } : {};
  return planFieldUpdate(tree.balancerID, "pool", { id: pool.id, name: portName(port) }, fields);
}

export function planPoolCreation({ tree, port, goal }: PortState, listener: WireListener | undefined): Part {
  const parent = listener ? { listener_id: listener.id } : { loadbalancer_id: tree.balancerID };
  const write = octaviaWrites.pool.create({ ...poolBody(port, goal), ...parent });
  return octaviaPart(tree.balancerID, write, change("create", "pool", portName(port), port.pool.protocol));
}

export const hasBrokenPart = ({ members, monitors }: Tree, pool: WirePool) =>
  [pool, monitors.get(pool.healthmonitor_id ?? "") ?? [], members.get(pool.id) ?? []].flat().some(isBroken);

/** Why a pool cannot be made what the port wants without taking away something that works. */
export function whyUnfit(
  { tree, claim, goal, members, port }: PortState,
  pool: WirePool,
  mayBeBroken = false,
): string | undefined {
  const monitor = port.monitor && tree.monitors.get(pool.healthmonitor_id ?? "");
  if (pool.protocol !== port.pool.protocol) return "has another protocol";
  if (!mayBeBroken && isBroken(pool)) return "is in ERROR";
  if (!mayBeBroken && monitor && isBroken(monitor)) return "has a monitor in ERROR";
  // An HTTP monitor that is not wanted probes a port on which nothing answers any more, so it goes at once.
  if (monitor && monitor.type !== port.monitor.type && monitor.type !== "HTTP")
    return "has another kind of monitor";
  // The Go controller chooses a member's subnet in two ways, so on adoption only an explicit one is enforced.
  if (claim.adoption && !goal.spec.memberSubnetIsExplicit) return undefined;
  const wanted = new Map(members.map(({ address, port, subnetID }) => [address, port && subnetID]));
  const isMisplaced = ({ address, subnet_id }: WireMember) => {
    const subnetID = subnet_id !== undefined && wanted.get(canonicalIP(address) ?? address);
    return subnetID && subnetID !== (subnet_id ?? claim.balancer.vip_subnet_id);
  };
  return tree.members.get(pool.id)?.some(isMisplaced) ? "has its members in another subnet" : undefined;
}

/** Changes a pool that fits in place. */
export function planPool({ tree, goal, members, port }: PortState, pool: WirePool) {
  const about = { id: pool.id, name: portName(port) };
  const options = { serialAPICalls: goal.spec.config.serialAPICalls, refusals: goal.refusals };
  const membership = planMembers(tree, pool.id, members, port, options);
  const { outgoing, incoming } = planMonitor(tree, pool, port, goal);
  return {
    settings: planFieldUpdate(tree.balancerID, "pool", about, changedFields(pool, port.pool)),
    // A monitor of one type must never probe the port that the members have for another.
    contents: combine(outgoing, membership, membership.later ? postponed(incoming) : incoming),
  };
}
