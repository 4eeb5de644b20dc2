import { isDeepStrictEqual } from "node:util";
import type { ServicePort } from "@mooring/core/driver";
import type { Signal } from "../../api/keystone.ts";
import {
  isBroken,
  type WireListener,
  type WireMember,
  type WireMonitor,
  type WirePool,
} from "../../api/octavia.ts";
import { type DesiredBalancer, membersRecordOf } from "../desired/balancer.ts";
import type { Features } from "../desired/features.ts";
import { type MembersRecord, portIndexOf, portName, portNameOf, readTrial, type Trial } from "../marks.ts";
import { type Candidate, goesWithService, mayHold, ownListeners } from "../ownership/candidate.ts";
import { type Apis, byID } from "./cloud.ts";

/** A balancer with its listeners and pools, which is all that taking it apart needs. */
export interface ObservedListeners<Pool = WirePool> extends Candidate {
  /** Those of all its Services. */
  readonly listeners: readonly WireListener[];
  /** By ID. */
  readonly pools: ReadonlyMap<string, Pool>;
  /** Pools that no listener uses, as deleting a listener leaves them. */
  readonly strayPools: readonly Pool[];
}

export interface ObservedPool extends WirePool {
  /** Read only for the Service's own pools. */
  readonly members: readonly WireMember[];
  readonly monitor: WireMonitor | undefined;
}

/** A balancer with all that the Service has on it. */
export interface ObservedBalancer extends ObservedListeners<ObservedPool> {
  /** The Service's listeners, apart from its trials. */
  readonly own: readonly WireListener[];
  readonly trials: readonly Trial[];
  /** The trials of ports whose old listener is gone, and whose new one is not there yet. */
  readonly interrupted: readonly Trial[];
  /** Those of all the Service's pools. */
  readonly members: readonly WireMember[];
  /** Set only if the members come from Octavia's status tree, which shows neither subnet nor monitor port. */
  readonly record: MembersRecord | undefined;
}

export async function observeListeners(
  { octavia }: Apis,
  candidate: Candidate,
  signal: Signal,
): Promise<ObservedListeners> {
  const filter = { loadbalancer_id: candidate.balancer.id };
  const [listeners, pools] = await Promise.all([
    octavia.listeners.list(filter, signal),
    octavia.pools.list(filter, signal),
  ]);
  return { ...candidate, listeners, ...indexPools(pools, listeners) };
}

/** Reads nothing of a balancer that goes in one cascade, or that is in ERROR. */
export async function observeForDelete(
  apis: Apis,
  candidate: Candidate,
  cascades: boolean,
  signal: Signal,
): Promise<ObservedListeners> {
  const isWhole = isBroken(candidate.balancer) || (cascades && goesWithService(candidate));
  return isWhole
    ? { ...candidate, listeners: [], ...indexPools([], []) }
    : observeListeners(apis, candidate, signal);
}

function indexPools<Pool extends WirePool>(pools: readonly Pool[], listeners: readonly WireListener[]) {
  const used = new Set(listeners.map(({ default_pool_id }) => default_pool_id));
  return { pools: byID(pools), strayPools: pools.filter(({ id }) => !used.has(id)) };
}

interface Query {
  readonly ports: readonly ServicePort[];
  readonly features: Features;
  /** Leaves out the monitors and the stray pools' members. */
  readonly backendsOnly?: boolean;
  /** Reads each pool's members, although there is a record of what they were given. */
  readonly inFull?: boolean;
}

/** At most four requests, however many ports and members there are, unless the members are read in full. */
export async function observeBalancer(
  apis: Apis,
  candidate: Candidate,
  { ports, features, backendsOnly, inFull }: Query,
  signal: Signal,
): Promise<ObservedBalancer> {
  const { listeners, pools, strayPools } = await observeListeners(apis, candidate, signal);
  const ofService = ownListeners(listeners, candidate, features.tags ? ports.map(portName) : "any");
  const own = ofService.filter((listener) => !readTrial(listener));
  const trials = ofService.flatMap((listener) => readTrial(listener) ?? []);
  const ownPools = [
    ...own.flatMap(({ default_pool_id }) => pools.get(default_pool_id ?? "") ?? []),
    // While a port is between two listeners, only these show which members to keep.
    ...strayPools.filter((pool) => !backendsOnly && portIndexOf(pool, candidate.goTags) !== undefined),
  ];
  const record = inFull ? undefined : candidate.record;
  const [members, monitors] = await Promise.all([
    readMembers(apis, { ...candidate, record }, ownPools, signal),
    readMonitors(apis, backendsOnly ? [] : ownPools, signal),
  ]);
  const filled = [...pools.values()].map((pool) => ({
    ...pool,
    members: members.get(pool.id) ?? [],
    monitor: monitors.find(({ id }) => id === pool.healthmonitor_id),
  }));
  return {
    ...candidate,
    ...indexPools(filled, listeners),
    listeners,
    own,
    trials,
    interrupted: trials.filter(({ standsFor }) => !own.map(portNameOf).includes(standsFor)),
    members: [...members.values()].flat(),
    record,
  };
}

/** What is held must be seen as it is, and so must members that were last given other settings. */
export const needsFullRead = (candidate: Candidate, desired: DesiredBalancer) =>
  mayHold(candidate) || !isDeepStrictEqual(candidate.record, membersRecordOf(desired));

/** By pool. */
async function readMembers(
  { octavia }: Apis,
  { balancer, record }: Candidate,
  pools: readonly WirePool[],
  signal: Signal,
) {
  const brief = record && pools.length > 0 ? await octavia.membersByPool(balancer.id, signal) : undefined;
  const read = async ({ id }: WirePool) =>
    [id, brief?.get(id) ?? (await octavia.listMembers(id, signal))] as const;
  return new Map(await Promise.all(pools.map(read)));
}

async function readMonitors({ octavia, neutron }: Apis, pools: readonly WirePool[], signal: Signal) {
  const [id, ...others] = pools.flatMap(({ healthmonitor_id }) => healthmonitor_id || []);
  // Monitors cannot be listed by balancer.
  if (others.length > 0) return octavia.monitors.list({ project_id: neutron.projectID }, signal);
  const monitor = id && (await octavia.monitors.get(id, signal));
  return monitor ? [monitor] : [];
}
