import { isDeepStrictEqual } from "node:util";
import { CloudError, isCloudError } from "@mooring/core";
import { invalidService, quote, type ServicePort, unsupportedService } from "@mooring/core/driver";
import { isBarbicanReference } from "../../api/barbican.ts";
import {
  isBroken,
  type WireListener,
  type WireMember,
  type WireMonitor,
  type WirePool,
} from "../../api/octavia.ts";
import { keyOf } from "../annotations.ts";
import { type DesiredBalancer, membersRecordOf } from "../desired/balancer.ts";
import type { Features } from "../desired/features.ts";
import type { OpenStackBackends } from "../desired/members.ts";
import { type MembersRecord, portIndexOf, portName, portNameOf, readTrial, type Trial } from "../marks.ts";
import { type Candidate, goesWithService, mayHold, ownListeners } from "../ownership/candidate.ts";
import { byID, type Reader } from "./cloud.ts";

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
  /** Set if the members may come from Octavia's status tree, which shows neither subnet nor monitor port. */
  readonly record: MembersRecord | undefined;
}

export async function observeListeners({ octavia, signal }: Reader, candidate: Candidate) {
  const filter = { loadbalancer_id: candidate.balancer.id };
  const [listeners, pools] = await Promise.all([
    octavia.listeners.list(filter, signal),
    octavia.pools.list(filter, signal),
  ]);
  return { ...candidate, listeners, ...indexPools(pools, listeners) };
}

/** Reads nothing of a balancer that goes in one cascade, or that is in ERROR. */
export async function observeForDelete(reader: Reader, candidate: Candidate, cascades: boolean) {
  const isWhole = isBroken(candidate.balancer) || (cascades && goesWithService(candidate));
  if (!isWhole) return observeListeners(reader, candidate);
  return { ...candidate, listeners: [], ...indexPools([], []) };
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
}

/** At most four requests, however many ports and members there are, unless the members are read in full. */
export async function observeBalancer(
  reader: Reader,
  candidate: Candidate,
  { ports, features, backendsOnly, inFull, backends }: Query,
): Promise<ObservedBalancer> {
  const { listeners, pools, strayPools } = await observeListeners(reader, candidate);
  const ofService = ownListeners(listeners, candidate, features.tags ? ports.map(portName) : "any");
  const own = ofService.filter((listener) => !readTrial(listener));
  const trials = ofService.flatMap((listener) => readTrial(listener) ?? []);
  const ownPools = [
    ...own.flatMap(({ default_pool_id }) => pools.get(default_pool_id ?? "") ?? []),
    // While a port is between two listeners, only these show which members to keep.
    ...strayPools.filter((pool) => !backendsOnly && portIndexOf(pool, candidate.goTags) !== undefined),
  ];
  const record = inFull ? undefined : candidate.record;
  // OVN needs every member's subnet in a batch, and only its member tells the subnet of a Node in doubt.
  const needsSubnets = features.ovn || Boolean(backends?.freeze ?? backends?.kept.length);
  const [members, monitors] = await Promise.all([
    readMembers(reader, { ...candidate, record: needsSubnets ? undefined : record }, ownPools),
    readMonitors(reader, backendsOnly ? [] : ownPools),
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
async function readMembers({ octavia, signal }: Reader, { balancer, record }: Candidate, pools: WirePool[]) {
  const brief = record && pools.length > 0 ? await octavia.membersByPool(balancer.id, signal) : undefined;
  const read = async ({ id }: WirePool) =>
    [id, brief?.get(id) ?? (await octavia.listMembers(id, signal))] as const;
  return new Map(await Promise.all(pools.map(read)));
}

async function readMonitors({ octavia, neutron, signal }: Reader, pools: WirePool[]) {
  const [id, ...others] = pools.flatMap(({ healthmonitor_id }) => healthmonitor_id || []);
  // Monitors cannot be listed by balancer.
  if (others.length > 0) return octavia.monitors.list({ project_id: neutron.projectID }, signal);
  const monitor = id && (await octavia.monitors.get(id, signal));
  return monitor ? [monitor] : [];
}

// Certificates

/** Gives a clearer error than Octavia would, and before any write. */
export async function requireCertificate(
  { barbican, signal }: Reader,
  desired: DesiredBalancer,
  listeners: readonly WireListener[] = [],
): Promise<void> {
  const { tlsReference: reference, service, config } = desired;
  const isInUse = listeners.some((listener) => listener.default_tls_container_ref === reference);
  if (!reference || isInUse || config.containerStore !== "barbican") return;
  const otherStore = "If the certificate is kept elsewhere, set container-store = external in cloud.conf.";
  if (!barbican)
    throw unsupportedService(
      service,
      "asks for TLS termination, but the catalog has no key manager",
      otherStore,
    );
  if (!isBarbicanReference(reference)) {
    throw invalidService(
      service,
      `has a ${keyOf("default-tls-container-ref")} that does not end in /containers/<uuid> or /secrets/<uuid>`,
      otherStore,
    );
  }
  if (await barbican.has(reference, signal)) return;
  throw new CloudError(
    `Service ${service.key} names a certificate that Barbican does not have: ${quote(reference)}.`,
    { code: "not-found", hint: "Store it in Barbican, in this project, or correct the reference." },
  );
}

/** The Service's listeners that are to go anyway, and whose certificate Barbican no longer has. */
export async function observeLostCertificates(
  { barbican, signal }: Reader,
  { config, ports, held, tlsReference }: DesiredBalancer,
  { own, trials }: ObservedBalancer,
): Promise<WireListener[]> {
  if (!barbican || config.containerStore !== "barbican") return [];
  const staysOnTLS = (name: string) =>
    ports.find((port) => portName(port) === name)?.listener.default_tls_container_ref ?? held.has(name);
  const leaving = [
    ...own.filter((listener) => !staysOnTLS(portNameOf(listener))),
    ...trials
      .map(({ listener }) => listener)
      .filter(({ default_tls_container_ref }) => default_tls_container_ref !== tlsReference),
  ];
  const references = new Set(
    leaving.flatMap(({ default_tls_container_ref }) => default_tls_container_ref ?? []),
  );
  // Octavia may be allowed to read what we may not.
  const unlessHidden = (error: unknown) => isCloudError(error, "forbidden") || Promise.reject(error);
  const lost = new Set<unknown>();
  for (const reference of [...references].filter(isBarbicanReference))
    if (!(await barbican.has(reference, signal).catch(unlessHidden))) lost.add(reference);
  return leaving.filter(({ default_tls_container_ref }) => lost.has(default_tls_container_ref));
}
