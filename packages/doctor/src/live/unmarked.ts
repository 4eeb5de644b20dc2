import type { Instance, Lookup, UnmarkedResource } from "@mooring/core";
import { canonicalIP } from "@mooring/core/driver";
import type { Service } from "../objects/service.ts";

/** An unmarked resource that no Service accounts for, and that serves no other cluster. */
export interface Leftover extends UnmarkedResource {
  /** It serves this cluster's Nodes, and so is this cluster's. */
  readonly servesNodes: boolean;
  /** The Services were read from the live cluster, and after the resource. */
  readonly isCertain: boolean;
}

export function findLeftovers(
  resources: readonly UnmarkedResource[],
  services: readonly Service[],
  {
    lookups,
    servers,
    isCertain,
  }: { lookups: readonly Lookup[]; servers: readonly Instance[]; isCertain: boolean },
): Leftover[] {
  const ours = new Set(lookups.flatMap((lookup) => (lookup.kind === "found" ? lookup.instance.id : [])));
  const existing = new Set(servers.map(({ id }) => id));
  const users = services.filter(({ isBalancerType }) => isBalancerType);
  const known = new Set(users.flatMap((service) => [service.key, ...service.mentions()]));
  const isInUse = ({ id, name, serviceKeys = [], addresses = [], serviceUIDs }: UnmarkedResource) =>
    [id, name, ...serviceKeys, ...addresses.map(canonicalIP)].some((word) => known.has(word)) ||
    serviceUIDs.some((start) => start && users.some(({ uid }) => uid?.startsWith(start)));
  return resources.flatMap((resource) => {
    const servesNodes = resource.serverIDs.some((id) => ours.has(id));
    if (!servesNodes && resource.serverIDs.some((id) => existing.has(id))) return [];
    // A port that outlived its balancer holds the address that the Service still shows.
    return resource.madeBy === "go" && isInUse(resource) ? [] : { ...resource, servesNodes, isCertain };
  });
}
