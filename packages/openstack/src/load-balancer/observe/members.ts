import type { Clock } from "@mooring/core";
import { ExpiringMap } from "@mooring/core/driver";
import {
  poolsIn,
  type WireBalancerState,
  type WireMember,
  type WirePool,
  type WireStatusTree,
} from "../../api/octavia.ts";

/** About how many members are held in memory, or asked for in one list. */
export const MOST_MEMBERS = 100_000;
/** The slow rotation: members are read again after this long, although no list has shown a change. */
const KEEP_MS = 3_600_000;

interface Reading {
  readonly balancerID: string;
  readonly poolID: string;
  readonly updatedAt: string;
  readonly members: readonly WireMember[];
  /** With their subnets and monitor ports, which the status tree leaves out. */
  readonly isFull: boolean;
}

/**
 * The members of each pool as they were last read, for as long as fresh lists confirm them. A member's address and
 * port never change, and its pool lists its ID. Any other write to it moves its balancer's `updated_at`.
 */
export class KnownMembers {
  readonly #byPool: ExpiringMap<Reading>;

  constructor(clock: Clock) {
    this.#byPool = new ExpiringMap(clock, KEEP_MS);
  }

  /** `undefined` if they have to be read. */
  of(balancer: WireBalancerState, pool: WirePool, inFull: boolean): readonly WireMember[] | undefined {
    const known = this.#byPool.get(pool.id);
    if (!known || known.updatedAt !== balancer.updated_at || known.isFull !== inFull) return undefined;
    const ids = new Set(pool.members?.map(({ id }) => id));
    const isSame =
      known.members.length === pool.members?.length && known.members.every(({ id }) => ids.has(id));
    return isSame && isActive(balancer) && isActive(pool) ? known.members : undefined;
  }

  /** `balancer` must have been read before the members, so that a write in between shows as a difference. */
  keep(balancer: WireBalancerState, poolID: string, members: readonly WireMember[], isFull: boolean): void {
    const { updated_at: updatedAt } = balancer;
    this.#byPool.delete(poolID);
    const fits = this.#byPool.size * members.length <= MOST_MEMBERS;
    if (updatedAt && fits && isActive(balancer) && members.every(isActive))
      this.#byPool.set(poolID, { balancerID: balancer.id, poolID, updatedAt, members, isFull });
  }

  /** For a balancer that is being changed. Its `updated_at` counts whole seconds, so it may not move. */
  forget(balancerID: string): void {
    for (const reading of this.#byPool.values())
      if (reading.balancerID === balancerID) this.#byPool.delete(reading.poolID);
  }

  keepTree(balancer: WireBalancerState, tree: WireStatusTree | undefined): void {
    for (const { id, members } of poolsIn(tree)) if (members) this.keep(balancer, id, members, false);
  }
}

const isActive = ({ provisioning_status }: { provisioning_status: string }) =>
  provisioning_status === "ACTIVE";
