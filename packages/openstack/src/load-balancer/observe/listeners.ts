import { isDeepStrictEqual } from "node:util";
import type { ServicePort } from "@mooring/core/driver";
import {
  isBroken,
  isPartOf,
  isPending,
  type Provisioned,
  poolsIn,
  type Target,
  type WireListener,
  type WireMember,
  type WireMonitor,
  type WirePool,
} from "../../api/octavia.ts";
import { byID } from "../../api/resources.ts";
import { type DesiredBalancer, familiesOf, membersRecordOf } from "../desired/balancer.ts";
import type { Features } from "../desired/features.ts";
import { needsMemberSubnets, type OpenStackBackends } from "../desired/members.ts";
import { type MembersRecord, portIndexOf, portName, portNameOf, readTrial, type Trial } from "../marks.ts";
import { type Candidate, goesWithService, mayHold, ownListeners } from "../ownership/candidate.ts";
import type { Reader } from "./cloud.ts";
import { isForgotten, settlesAsOne, unsettledParts } from "./settling.ts";

/** A balancer with its listeners and pools, which is all that taking it apart needs. */
export interface ObservedListeners<Pool = WirePool> extends Candidate {
  /** Those of all its Services. */
  readonly listeners: readonly WireListener[];
  /** By ID. */
  readonly pools: ReadonlyMap<string, Pool>;
  /** Pools that no listener uses, as deleting a listener leaves them. */
  readonly strayPools: readonly Pool[];
}

/** Nothing may be written to a balancer that has any `unsettled` parts. */
export interface Settling {
  readonly unsettled: readonly Target[];
}

/** Whether a wait for this part has been given up. */
type IsStalled = (id: string) => boolean;

/** A part whose change the cloud has dropped is repaired like one whose change has failed. */
function failingStalled<Part extends Provisioned>(parts: readonly Part[], isStalled: IsStalled): Part[] {
  const failed = { provisioning_status: "ERROR" };
  const neverMade = { ...failed, operating_status: "ERROR" };
  return parts.map((part) =>
    isPending(part) && isStalled(part.id)
      ? { ...part, ...(part.provisioning_status === "PENDING_CREATE" ? neverMade : failed) }
      : part,
  );
}

export interface ObservedPool extends WirePool {
  /** Read only for the Service's own pools. */
  readonly members: readonly WireMember[];
  readonly monitor: WireMonitor | undefined;
}

/** A balancer with all that the Service has on it. */
export interface ObservedBalancer extends ObservedListeners<ObservedPool>, Settling {
  /** The Service's listeners, apart from its trials. */
  readonly own: readonly WireListener[];
  readonly trials: readonly Trial[];
  /** The trials of ports whose old listener is gone, and whose new one is not there yet. */
  readonly interrupted: readonly Trial[];
  /** Those of all the Service's pools. */
  readonly members: readonly WireMember[];
  /** Set if the members may come from Octavia's status tree, which shows neither subnet nor monitor port. */
  readonly record: MembersRecord | undefined;
}

async function observeListeners({ octavia, listed, signal }: Reader, candidate: Candidate, backends = 0) {
  const { balancer } = candidate;
  const { id } = balancer;
  const [listeners, pools] = await Promise.all([
    listed.listeners(balancer).then((all) => all?.filter(isPartOf(id)) ?? octavia.listeners.of(id, signal)),
    listed.pools(balancer, backends).then((all) => all?.filter(isPartOf(id)) ?? octavia.pools.of(id, signal)),
  ]);
  return { ...candidate, listeners, ...indexPools(pools, listeners) };
}

/** Reads nothing of a balancer that is in ERROR, or that goes in one cascade and shows itself whether it is busy. */
export async function observeForDelete(
  reader: Reader,
  candidate: Candidate,
  { cascades, isStalled }: { cascades: boolean; isStalled: IsStalled },
): Promise<ObservedListeners & Settling> {
  const { balancer } = candidate;
  const isWhole = cascades && goesWithService(candidate);
  if (isBroken(balancer) || (isWhole && settlesAsOne(balancer)))
    return { ...candidate, listeners: [], ...indexPools([], []), unsettled: [] };
  const observed = await observeListeners(reader, candidate);
  if (settlesAsOne(balancer)) return { ...observed, unsettled: [] };
  // OVN's late report on a part would bring the deleted balancer back.
  const tree = byID(poolsIn(await reader.octavia.statusTree(balancer.id, reader.signal)));
  const pools = failingStalled([...observed.pools.values()], isStalled).map(async (pool) => {
    const { members, health_monitor } = tree.get(pool.id) ?? {};
    const { id, provisioning_status } = health_monitor ?? {};
    return {
      ...pool,
      members: failingStalled(
        members ?? (await reader.octavia.listMembers(pool.id, reader.signal)),
        isStalled,
      ),
      monitor: failingStalled(id && provisioning_status ? [{ id, provisioning_status }] : [], isStalled)[0],
    };
  });
  const unsettled = unsettledParts(
    failingStalled(observed.listeners, isStalled).filter((listener) => !isForgotten(balancer, listener)),
    await Promise.all(pools),
  );
  return { ...observed, unsettled };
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
  readonly backends?: OpenStackBackends;
  readonly isStalled?: IsStalled;
}

/** At most four requests, however many ports and members there are, unless the members are read in full. */
export async function observeBalancer(
  reader: Reader,
  candidate: Candidate,
  { ports, features, backendsOnly, inFull, backends, isStalled = () => false }: Query,
): Promise<ObservedBalancer> {
  const { pools, strayPools, ...listed } = await observeListeners(reader, candidate, backends?.found.length);
  // A forgotten listener has not failed, and neither has its pool. Writing the listener again ends both.
  const forgotten = new Set(
    [
      ...listed.listeners,
      ...[...pools.values()].filter((pool) => isStalled(pool.id) && !strayPools.includes(pool)),
    ]
      .filter((part) => isForgotten(candidate.balancer, part))
      .map(({ id }) => id),
  );
  const hasFailed = (id: string) => isStalled(id) && !forgotten.has(id);
  const listeners = failingStalled(listed.listeners, hasFailed);
  const ofService = ownListeners(listeners, candidate, features.tags ? ports.map(portName) : "any");
  const own = ofService.filter((listener) => !readTrial(listener));
  const trials = ofService.flatMap((listener) => readTrial(listener) ?? []);
  const ownPools = [
    ...own.flatMap(({ default_pool_id }) => pools.get(default_pool_id ?? "") ?? []),
    // While a port is between two listeners, only these show which members to keep.
    ...strayPools.filter((pool) => !backendsOnly && portIndexOf(pool, candidate.goTags) !== undefined),
  ];
  const record = inFull ? undefined : candidate.record;
  const families = familiesOf(candidate.balancer, { families: ["IPv4"] });
  const needsSubnets =
    backends && needsMemberSubnets({ ports, features, memberSubnetID: record?.subnetID }, families, backends);
  const [members, monitors] = await Promise.all([
    readMembers(reader, { ...candidate, record: needsSubnets ? undefined : record }, ownPools),
    readMonitors(reader, candidate, backendsOnly ? [] : ownPools),
  ]);
  // A monitor can go between the two reads.
  const wasRead = ({ id }: WirePool) => !backendsOnly && ownPools.some((pool) => pool.id === id);
  const hasLostMonitor = (pool: WirePool) =>
    wasRead(pool) && !monitors.some(({ id }) => id === pool.healthmonitor_id);
  const filled = failingStalled([...pools.values()], hasFailed).map((pool) => ({
    ...pool,
    ...(hasLostMonitor(pool) && { healthmonitor_id: null }),
    members: failingStalled(members.get(pool.id) ?? [], isStalled),
    monitor: failingStalled(monitors, isStalled).find(({ id }) => id === pool.healthmonitor_id),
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
    unsettled: unsettledParts(listeners, filled).filter(({ id }) => !forgotten.has(id ?? "")),
  };
}

/** What is held must be seen as it is, and so must members that were last given other settings. */
export const needsFullRead = (candidate: Candidate, desired: DesiredBalancer) =>
  mayHold(candidate) || !isDeepStrictEqual(candidate.record, membersRecordOf(desired));

/** By pool. */
async function readMembers(reader: Reader, { balancer, record }: Candidate, pools: WirePool[]) {
  const { octavia, knownMembers, listed, signal } = reader;
  const known = pools.map((pool) =>
    listed.acceptsEarlier ? knownMembers.of(balancer, pool, !record) : undefined,
  );
  const tree =
    record && known.includes(undefined) ? await octavia.statusTree(balancer.id, signal) : undefined;
  const brief = byID(poolsIn(tree));
  const read = async ({ id }: WirePool, index: number) => {
    const shown = brief.get(id)?.members;
    if (known[index] && !shown) return [id, known[index]] as const;
    const members = shown ?? (await octavia.listMembers(id, signal));
    if (listed.acceptsEarlier) knownMembers.keep(balancer, id, members, !shown);
    return [id, members] as const;
  };
  return new Map(await Promise.all(pools.map(read)));
}

async function readMonitors(
  { octavia, neutron, listed, signal }: Reader,
  { balancer }: Candidate,
  pools: WirePool[],
) {
  const ids = pools.flatMap(({ healthmonitor_id }) => healthmonitor_id || []);
  const [first, second] = ids;
  if (!first) return [];
  const all =
    (await listed.monitors(balancer)) ??
    (second
      ? await octavia.monitors.list({ project_id: balancer.project_id ?? neutron.projectID }, signal)
      : [(await octavia.monitors.get(first, signal)) ?? []].flat());
  return all.filter(({ id }) => ids.includes(id));
}
