import type { Signal } from "../../api/keystone.ts";
import type { WireListener, WireMember, WireMonitor, WirePool } from "../../api/octavia.ts";
import type { Apis } from "../apis.ts";
import type { Candidate } from "../find.ts";
import { type Goal, membersTagOf } from "../goal.ts";
import { isMembersTag } from "../marks.ts";
import { ownListeners } from "../plan/listeners.ts";
import { portName } from "../plan/members.ts";

/** What hangs below one balancer. */
export interface Tree {
  readonly balancerID: string;
  readonly listeners: readonly WireListener[];
  readonly pools: ReadonlyMap<string, WirePool>;
  readonly monitors: ReadonlyMap<string, WireMonitor>;
  /** By pool. */
  readonly members: ReadonlyMap<string, readonly WireMember[]>;
  readonly enforcesSubnet: boolean;
}

const byID = <T extends { id: string }>(items: readonly T[]) => new Map(items.map((item) => [item.id, item]));

/** The listeners and pools, which is all that taking a balancer apart needs. */
export async function observeSkeleton({ octavia }: Apis, balancerID: string, signal: Signal): Promise<Tree> {
  const filter = { loadbalancer_id: balancerID };
  const [listeners, pools] = await Promise.all([
    octavia.listeners.list(filter, signal),
    octavia.pools.list(filter, signal),
  ]);
  return {
    balancerID,
    listeners,
    pools: byID(pools),
    monitors: new Map(),
    members: new Map(),
    enforcesSubnet: false,
  };
}

/** At most four requests, however many ports and members there are, while the members' settings stay the same. */
export async function observeTree(
  apis: Apis,
  candidate: Candidate,
  goal: Goal,
  signal: Signal,
): Promise<Tree> {
  const { octavia, neutron } = apis;
  const skeleton = await observeSkeleton(apis, candidate.balancer.id, signal);
  const own = ownListeners(skeleton.listeners, candidate, goal.shape.ports.map(portName), goal.features.tags);
  const pools = own.flatMap(({ default_pool_id }) => skeleton.pools.get(default_pool_id ?? "") ?? []);
  const monitorIDs = goal.backendsOnly ? [] : pools.flatMap(({ healthmonitor_id }) => healthmonitor_id || []);
  const record = candidate.ownTags.find((tag) => isMembersTag(tag, goal.claimant.service));

  async function readMembers() {
    const fromTree =
      record === membersTagOf(goal) && pools.length > 0
        ? await octavia.membersByPool(candidate.balancer.id, signal)
        : undefined;
    return new Map(
      await Promise.all(
        pools.map(
          async ({ id }) => [id, fromTree?.get(id) ?? (await octavia.listMembers(id, signal))] as const,
        ),
      ),
    );
  }
  async function readMonitors() {
    // Monitors cannot be listed by balancer.
    if (monitorIDs.length > 1) return octavia.monitors.list({ project_id: neutron.projectID }, signal);
    return (await Promise.all(monitorIDs.map((id) => octavia.monitors.get(id, signal)))).flatMap(
      (monitor) => monitor ?? [],
    );
  }
  const [members, monitors] = await Promise.all([readMembers(), readMonitors()]);
  // The Go controller chooses a member's subnet in two ways, so on adoption only an explicit one is enforced.
  const enforcesSubnet = !goal.backendsOnly && (goal.spec.memberSubnetIsExplicit || !candidate.adoption);
  return { ...skeleton, members, monitors: byID(monitors), enforcesSubnet };
}
