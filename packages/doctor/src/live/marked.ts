import type { MarkedResource } from "@mooring/core";
import type { Service } from "../objects/service.ts";
import { Snapshot, SUBJECTS } from "../snapshot.ts";
import { ClusterCollector, type ClusterReader } from "./cluster.ts";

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
  /** Those that are marked for no Service of type LoadBalancer. */
  readonly unowned: readonly MarkedResource[];
  readonly services: readonly Service[];
  /** The Services that have a balancer with their own mark. */
  readonly served: ReadonlySet<Service>;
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
  }: { cluster: ClusterReader; snapshot: Snapshot; signal: AbortSignal | undefined },
): Promise<Marked | undefined> {
  const unchecked = new Set(resources.flatMap(otherKindsOf));
  if (unchecked.size > 0) {
    const kinds = [...unchecked].sort().join(" or ");
    snapshot.skip(SUBJECTS.leaks, `The balancers that belong to a ${kinds} were not checked.`);
  }
  if (unownedAmong(resources, [...snapshot.services.values()]).length === 0) return undefined;
  const fresh = new Snapshot();
  const collector = new ClusterCollector(cluster, "cluster", fresh, signal);
  if (
    !(await collector.list(SUBJECTS.leaks, "Service", "/api/v1/services")) ||
    fresh.diagnostics.length > 0
  ) {
    snapshot.skip(SUBJECTS.leaks, "Not every Service could be read.");
    return undefined;
  }
  const services = [...fresh.services.values()];
  const balanced = balancedUIDs(resources);
  const served = new Set(
    services.filter(({ uid, isBalancerType }) => isBalancerType && uid && balanced.has(uid)),
  );
  return { ...scope, unowned: unownedAmong(resources, services), services, served };
}

/** The UIDs of the Services for which a balancer is marked. */
export function balancedUIDs(resources: readonly MarkedResource[]): Set<string> {
  return new Set(
    resources.flatMap(({ resource, serviceUIDs }) => (resource === "load-balancer" ? serviceUIDs : [])),
  );
}

const otherKindsOf = ({ owners = [] }: MarkedResource) =>
  owners.flatMap(({ group, kind }) => (group === "" && kind === "Service" ? [] : kind));

function unownedAmong(resources: readonly MarkedResource[], services: readonly Service[]): MarkedResource[] {
  const owners = new Set(services.filter(({ isBalancerType }) => isBalancerType).map(({ uid }) => uid));
  return resources.filter(
    (item) => otherKindsOf(item).length === 0 && !item.serviceUIDs.some((uid) => owners.has(uid)),
  );
}
