import { count } from "@mooring/core/internal";
import { octaviaWrites, type WireListener, type WirePool } from "../../api/octavia.ts";
import type { Claim } from "../claim.ts";
import type { Goal } from "../goal.ts";
import { childName, cut } from "../marks.ts";
import type { Tree } from "../observe/tree.ts";
import type { PortShape } from "../port-shape.ts";
import { isBroken } from "../states.ts";
import { planMembers, portName } from "./members.ts";
import { planMonitor, planMonitorRemoval } from "./monitor.ts";
import {
  change,
  changedFields,
  combine,
  NOTHING,
  octaviaPart,
  octaviaStep,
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

/** Pools have no tags, so only its name says which Service a stray one was made for. */
export function planStrayPools(tree: Tree, goTags: readonly string[], cascades: boolean): Part {
  const removals = strayPools(tree).map((pool) => {
    const prefix = /^pool_\d+_/.exec(pool.name ?? "")?.[0];
    const isOwn = prefix !== undefined && goTags.some((tag) => pool.name === cut(prefix + tag));
    return isOwn ? planPoolRemoval(tree, pool, pool.id, "has no listener", cascades) : NOTHING;
  });
  return combine(...removals);
}

export function planPool(
  tree: Tree,
  listener: WireListener,
  claim: Claim,
  members: readonly WantedMember[],
  port: PortShape,
  goal: Goal,
): Part {
  const { balancerID } = tree;
  const pool = tree.pools.get(listener.default_pool_id ?? "");
  const name = portName(port);

  if (!pool || isBroken(pool) || pool.protocol !== port.pool.protocol) {
    const reason = pool && isBroken(pool) ? "is in ERROR" : "has another protocol";
    const write = octaviaWrites.pool.create({ ...poolBody(port, goal), listener_id: listener.id });
    return combine(planPoolRemoval(tree, pool, name, reason, goal.spec.config.cascadeDelete), {
      steps: [octaviaStep(balancerID, write, change("create", "pool", name, port.pool.protocol))],
      later: poolContents(port, members),
    });
  }
  const update = planFieldUpdate(balancerID, "pool", { id: pool.id, name }, changedFields(pool, port.pool));
  // The Go controller chooses a member's subnet in two ways, so on adoption only an explicit one is enforced.
  const enforcesSubnet = goal.spec.memberSubnetIsExplicit || !claim.adoption;
  const isMisplaced = ({ address, port, subnetID }: WantedMember) =>
    enforcesSubnet &&
    port &&
    subnetID &&
    tree.members
      .get(pool.id)
      ?.some((actual) => actual.address === address && (actual.subnet_id ?? subnetID) !== subnetID);
  // A member's subnet cannot be changed. Half are taken out at a time, and the next look puts them back.
  const misplaced = members.filter(isMisplaced);
  const moving = misplaced.slice(0, Math.max(1, Math.floor(misplaced.length / 2)));
  const staying = members.filter((member) => !moving.includes(member));
  const options = { serialAPICalls: goal.spec.config.serialAPICalls, refusals: goal.refusals };
  const membership = combine(
    planMembers(tree, pool.id, staying, port, options),
    moving.length > 0 ? { steps: [], later: [] } : NOTHING,
  );
  const { outgoing, incoming } = planMonitor(tree, pool, port, goal);
  // A monitor of one type must never probe the port that the members have for another.
  return combine(update, outgoing, membership, membership.later ? postponed(incoming) : incoming);
}
