import { isDeepStrictEqual } from "node:util";
import type { Signal } from "../../api/keystone.ts";
import type { WireListener, WireMember, WireMonitor, WirePool } from "../../api/octavia.ts";
import type { Apis } from "../apis.ts";
import type { Features } from "../features.ts";
import type { Candidate } from "../find.ts";
import type { MembersRecord } from "../marks.ts";
import { ownListeners } from "../plan/listeners.ts";
import { ownStrayPools } from "../plan/pool.ts";
import { readTrial, type Trial } from "../plan/trial.ts";

/** What hangs below one balancer. */
export interface Tree {
  readonly balancerID: string;
  readonly listeners: readonly WireListener[];
  /** Those of the listeners that are the Service's, apart from its trials. */
  readonly own: readonly WireListener[];
  readonly trials: readonly Trial[];
  readonly pools: ReadonlyMap<string, WirePool>;
  readonly monitors: ReadonlyMap<string, WireMonitor>;
  /** By pool. */
  readonly members: ReadonlyMap<string, readonly WireMember[]>;
  /** What the members were last given, if they come from the status tree, which does not show that. */
  readonly record: MembersRecord | undefined;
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
    own: [],
    trials: [],
    pools: byID(pools),
    monitors: new Map(),
    members: new Map(),
    record: undefined,
  };
}

export interface TreeQuery {
  /** The Service's ports. */
  readonly slots: readonly string[];
  readonly features: Features;
  /** Leaves out the monitors. */
  readonly forBackends?: boolean;
  /** If the members were last given other settings than these, they are read in full. */
  readonly expected?: MembersRecord;
}

/** At most four requests, however many ports and members there are, while the members' settings stay the same. */
export async function observeTree(
  apis: Apis,
  candidate: Candidate,
  { slots, features, forBackends, expected }: TreeQuery,
  signal: Signal,
): Promise<Tree> {
  const { octavia, neutron } = apis;
  const skeleton = await observeSkeleton(apis, candidate.balancer.id, signal);
  const all = ownListeners(skeleton.listeners, candidate, slots, features.tags);
  const own = all.filter((listener) => !readTrial(listener));
  const trials = all.flatMap((listener) => readTrial(listener) ?? []);
  const pools = [
    ...own.flatMap(({ default_pool_id }) => skeleton.pools.get(default_pool_id ?? "") ?? []),
    // While a port is between two listeners, only these show which members to keep.
    ...(forBackends ? [] : ownStrayPools(skeleton, candidate.goTags)),
  ];
  const monitorIDs = forBackends ? [] : pools.flatMap(({ healthmonitor_id }) => healthmonitor_id || []);
  const record = expected && !isDeepStrictEqual(candidate.record, expected) ? undefined : candidate.record;

  async function readMembers() {
    const fromTree =
      record && pools.length > 0 ? await octavia.membersByPool(candidate.balancer.id, signal) : undefined;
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
  return { ...skeleton, own, trials, members, monitors: byID(monitors), record };
}
