import type { Clock } from "@mooring/core";
import { SharedRead } from "@mooring/core/driver";
import type { Signal } from "../../api/keystone.ts";
import type { NeutronApi, WireSubnet } from "../../api/neutron.ts";

const SUBNET_MISS_MAX_AGE_MS = 10_000;

/** A subnet's range never changes, so the list is read again only for one that it lacks, or when asked to. */
export function subnetCache(neutron: NeutronApi, clock: Clock) {
  const shared = new SharedRead(
    async (signal) => new Map((await neutron.subnets.list({}, signal)).map((subnet) => [subnet.id, subnet])),
    clock,
  );
  return async (
    needed: readonly string[] | "fresh",
    signal: Signal,
  ): Promise<ReadonlyMap<string, WireSubnet>> => {
    const known = await shared.get(needed === "fresh" ? 0 : Number.POSITIVE_INFINITY, signal);
    return needed === "fresh" || needed.every((id) => known.has(id))
      ? known
      : shared.get(SUBNET_MISS_MAX_AGE_MS, signal);
  };
}
