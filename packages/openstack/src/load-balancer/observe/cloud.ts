import type { Clock } from "@mooring/core";
import { readAhead, SharedRead } from "@mooring/core/driver";
import type { BarbicanApi } from "../../api/barbican.ts";
import type { Signal } from "../../api/keystone.ts";
import type { NeutronApi, WireSubnet } from "../../api/neutron.ts";
import type { OctaviaApi, WireBalancer } from "../../api/octavia.ts";
import type { PortEditor } from "../../api/rewrite.ts";

/** The APIs that a balancer is made with. */
export interface Apis {
  readonly neutron: NeutronApi;
  readonly octavia: OctaviaApi;
  readonly barbican: BarbicanApi | undefined;
  readonly editor: PortEditor;
}

/** The APIs, and the reads that all calls of one provider share. */
export interface Cloud extends Apis {
  version(signal: Signal): Promise<number>;
  /** By ID. A subnet's range never changes, so the list is read again only for one that it lacks, or when asked to. */
  subnets(needed: readonly string[] | "fresh", signal: Signal): Promise<Subnets>;
  /** All of the project's, for the rare searches that Octavia has no filter for. */
  allBalancers(maxAgeMs: number, signal: Signal): Promise<readonly WireBalancer[]>;
}

export type Subnets = ReadonlyMap<string, WireSubnet>;

const FOREVER = Number.POSITIVE_INFINITY;
const SUBNET_MISS_MAX_AGE_MS = 10_000;

export async function openCloud(apis: Apis, clock: Clock, connecting: Signal): Promise<Cloud> {
  const { octavia, neutron } = apis;
  const version = new SharedRead(octavia.version, clock);
  const balancers = new SharedRead(
    (signal) => octavia.balancers.list({ project_id: neutron.projectID }, signal),
    clock,
  );
  const subnets = new SharedRead(async (signal) => byID(await neutron.subnets.list({}, signal)), clock);
  await readAhead(
    clock,
    Promise.all([version.get(FOREVER, connecting), subnets.get(FOREVER, connecting)]),
    connecting,
  );
  return {
    ...apis,
    version: (signal) => version.get(FOREVER, signal),
    allBalancers: (maxAgeMs, signal) => balancers.get(maxAgeMs, signal),
    async subnets(needed, signal) {
      if (needed === "fresh") return subnets.get(0, signal);
      const known = await subnets.get(FOREVER, signal);
      return needed.every((id) => known.has(id)) ? known : subnets.get(SUBNET_MISS_MAX_AGE_MS, signal);
    },
  };
}

export const byID = <T extends { id: string }>(items: readonly T[]) =>
  new Map(items.map((item) => [item.id, item]));
