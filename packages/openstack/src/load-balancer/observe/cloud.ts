import type { Clock } from "@mooring/core";
import {
  type Claimant,
  type ListReader,
  readAhead,
  type SharedLists,
  SharedRead,
  type Step,
} from "@mooring/core/driver";
import type { BarbicanApi } from "../../api/barbican.ts";
import type { Signal } from "../../api/keystone.ts";
import type { NeutronApi, WireSubnet } from "../../api/neutron.ts";
import type { OctaviaApi, WireBalancer } from "../../api/octavia.ts";
import { byID } from "../../api/resources.ts";
import type { PortEditor } from "../../api/rewrite.ts";
import { type Listed, openLists } from "./lists.ts";
import type { KnownMembers } from "./members.ts";

/** The APIs that a balancer is made with. */
export interface Apis {
  readonly neutron: NeutronApi;
  readonly octavia: OctaviaApi;
  readonly barbican: BarbicanApi | undefined;
  readonly editor: PortEditor;
}

/** What the calls of one provider share. */
export interface Shared {
  readonly lists: Pick<SharedLists<Step>, "add" | "outdate">;
  readonly members: KnownMembers;
}

/** What every observer is given: the cloud, as one survey reads it for one Service. Its methods are cached. */
export interface Reader extends Apis {
  readonly claimant: Claimant;
  readonly signal: Signal;
  readonly listed: Listed;
  readonly knownMembers: KnownMembers;
  version(): Promise<number>;
  /** By ID. A subnet's range never changes, so the list is read again only for one that it lacks, or when asked to. */
  subnets(needed: readonly string[] | "fresh"): Promise<Subnets>;
  /** All of the project's, for the rare searches that Octavia has no filter for. */
  allBalancers(maxAgeMs: number): Promise<readonly WireBalancer[]>;
}

export type Subnets = ReadonlyMap<string, WireSubnet>;

const FOREVER = Number.POSITIVE_INFINITY;
const SUBNET_MISS_MAX_AGE_MS = 10_000;

/** Starts the reads that all calls of one provider share, and gives the function that makes a `Reader`. */
export async function openCloud(apis: Apis, shared: Shared, clock: Clock, connecting: Signal) {
  const { octavia, neutron } = apis;
  const ofProject = { project_id: neutron.projectID };
  const version = new SharedRead(octavia.version, clock);
  const balancers = new SharedRead((signal) => octavia.balancers.list(ofProject, signal), clock);
  const subnets = new SharedRead(async (signal) => byID(await neutron.subnets.list({}, signal)), clock);
  const listedFor = openLists(apis, shared.lists);
  const firstReads = Promise.all([version.get(FOREVER, connecting), subnets.get(FOREVER, connecting)]);
  await readAhead(clock, firstReads, connecting);
  return (claimant: Claimant, signal: Signal, lists?: ListReader): Reader => ({
    ...apis,
    claimant,
    signal,
    listed: listedFor(lists),
    knownMembers: shared.members,
    version: async () => Math.min(await version.get(FOREVER, signal), octavia.versionLimit()),
    allBalancers: (maxAgeMs) => balancers.get(maxAgeMs, signal),
    async subnets(needed) {
      if (needed === "fresh") return subnets.get(0, signal);
      const known = await subnets.get(FOREVER, signal);
      return needed.every((id) => known.has(id)) ? known : subnets.get(SUBNET_MISS_MAX_AGE_MS, signal);
    },
  });
}

export const hasUnlimitedParts = async ({ octavia, neutron, listed, signal }: Reader) =>
  (await listed.hasUnlimitedParts()) ?? octavia.hasUnlimitedParts(neutron.projectID, signal);
