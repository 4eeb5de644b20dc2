import type { MarkedResource, MarkedServer } from "@mooring/core";
import type { Service } from "../objects/service.ts";
import { Snapshot, SUBJECTS } from "../snapshot.ts";
import { ClusterCollector, type ClusterReader } from "./cluster.ts";
import type { Fate, Owners } from "./owners.ts";

/** Whose marks are looked for. */
export interface MarkScope {
  readonly clusterID: string;
  /** False if the cluster that was read is known to go by another ID. */
  readonly isOwnID: boolean;
  /** The controller is told of a restore, so more Services may be on their way. */
  readonly isRestoring: boolean;
}

/** The marked resources, set against every Service of the live cluster. */
export interface Marked extends MarkScope {
  /** Those that are marked for no Service of type LoadBalancer, and for no other object that may exist. */
  readonly unowned: readonly MarkedResource[];
  /** Those of them whose owner of another kind has a successor of its name. */
  readonly replaced: ReadonlySet<MarkedResource>;
  readonly services: readonly Service[];
  /** The Services that have a balancer with their own mark. */
  readonly served: ReadonlySet<Service>;
}

/** A marked server whose owner is known to be gone. */
export interface OrphanedServer extends MarkedServer {
  readonly fate: Fate;
  readonly scope: MarkScope;
}

const isGone = (fate: Fate) => fate === "gone" || fate === "replaced";

export async function findOrphanedServers(
  servers: readonly MarkedServer[],
  scope: MarkScope,
  owners: Owners,
): Promise<OrphanedServer[]> {
  const judged = await Promise.all(
    servers.map(async (server) => ({ ...server, scope, fate: await owners.fateOf(server.owner) })),
  );
  return judged.filter(({ fate }) => isGone(fate));
}

/**
 * Gives `undefined` if there is nothing to report, or no certainty. The Services are listed afresh: one may have
 * been made since the first list, and a file may have replaced another in the snapshot.
 */
export async function findUnowned(
  resources: readonly MarkedResource[],
  scope: MarkScope,
  {
    cluster,
    snapshot,
    signal,
    owners,
  }: { cluster: ClusterReader; owners: Owners; snapshot: Snapshot; signal: AbortSignal | undefined },
): Promise<Marked | undefined> {
  const judged = await Promise.all(
    resources.map(async (item) => ({
      item,
      fates: await Promise.all(otherOwnersOf(item).map((owner) => owners.fateOf(owner))),
    })),
  );
  const suspects = judged.flatMap(({ item, fates }) => (fates.every(isGone) ? item : []));
  const replaced = new Set(judged.flatMap(({ item, fates }) => (fates.includes("replaced") ? item : [])));
  if (unownedAmong(suspects, [...snapshot.services.values()]).length === 0) return undefined;
  const services = await listServices(cluster, snapshot, signal);
  if (!services) return undefined;
  const balanced = balancedUIDs(resources);
  const served = new Set(
    services.filter(({ uid, isBalancerType }) => isBalancerType && uid && balanced.has(uid)),
  );
  return { ...scope, unowned: unownedAmong(suspects, services), replaced, services, served };
}

/** `undefined` unless every Service could be read. */
export async function listServices(
  cluster: ClusterReader,
  snapshot: Snapshot,
  signal: AbortSignal | undefined,
) {
  const fresh = new Snapshot();
  const collector = new ClusterCollector(cluster, "cluster", fresh, signal);
  const isListed = await collector.list(SUBJECTS.leaks, "Service", "/api/v1/services");
  if (isListed && fresh.diagnostics.length === 0) return [...fresh.services.values()];
  return void snapshot.skip(SUBJECTS.leaks, "Not every Service could be read.");
}

/** The UIDs of the Services for which a balancer is marked. */
function balancedUIDs(resources: readonly MarkedResource[]): Set<string> {
  return new Set(
    resources.flatMap(({ resource, serviceUIDs }) => (resource === "load-balancer" ? serviceUIDs : [])),
  );
}

/** Its owners that are not Services. */
export const otherOwnersOf = ({ owners = [] }: MarkedResource) =>
  owners.filter(({ group, kind }) => group !== "" || kind !== "Service");

function unownedAmong(resources: readonly MarkedResource[], services: readonly Service[]): MarkedResource[] {
  const owners = new Set(services.filter(({ isBalancerType }) => isBalancerType).map(({ uid }) => uid));
  return resources.filter(({ serviceUIDs }) => !serviceUIDs.some((uid) => owners.has(uid)));
}
