import type { Pending } from "@mooring/core/driver";
import type { Signal } from "../../api/keystone.ts";
import {
  isBroken,
  isPending,
  type OctaviaApi,
  type Provisioned,
  poolsIn,
  type Target,
  type WireBalancer,
  type WireStatusTree,
} from "../../api/octavia.ts";
import { AMPHORA_NAMES } from "../desired/features.ts";
import { inError } from "../ownership/choice.ts";
import type { Polls } from "./polls.ts";

// Amphora keeps the balancer pending until a change is complete. OVN reports it ACTIVE after the first piece of the
// work, and takes the next write beside the rest. Both report a failure on the part. So we watch the parts.

/** An ACTIVE balancer whose parts make no progress for this long has dropped their change. */
const STALL_MS = 120_000;
/** The same, for parts that can only be forgotten. */
const FORGOTTEN_MS = 5_000;

export const BUILD = "create balancer";
/** A new amphora is a server that has to boot, and any other change takes seconds. */
const POLL_GAP_MS = { build: 4_000, change: 500 };

/** Whether the balancer is pending for as long as any of its parts is. */
export const settlesAsOne = ({ provider }: Pick<WireBalancer, "provider">) =>
  AMPHORA_NAMES.test(provider ?? "");

export type Part = Provisioned & {
  readonly address?: string;
  readonly operating_status?: string | null | undefined;
};

/** How a wait has ended. */
export interface Outcome {
  /** The awaited parts that are in ERROR. */
  readonly failed: readonly Part[];
  /** Those that are no longer worth waiting for. */
  readonly stalled: readonly Part[];
}

export interface Watch {
  readonly balancer: Pick<WireBalancer, "id" | "provider">;
  readonly targets: readonly Target[];
  /** The wait is for a write of ours, which has failed if the balancer ends in ERROR. */
  readonly isOwnWrite?: boolean;
  /** Set for a write that has just been accepted, such as `create member`. */
  readonly kind?: string;
  onEnd?(outcome: Outcome): void;
}

/** Waits until the balancer takes changes, the targets have settled, and those that were deleted are gone. */
export function awaiting({ octavia, clock, follow }: Polls, watch: Watch): Pending {
  const { balancer, targets, isOwnWrite, kind, onEnd } = watch;
  const ofParts = targets.filter(({ resource }) => resource !== "balancer");
  const goes = targets.some(({ resource, isDeleted }) => resource === "balancer" && isDeleted);
  const poll = follow(balancer.id, ofParts.length > 0, settlesAsOne(balancer));
  let progress: { left: number; at: number } | undefined;
  let isAsPlanned = true;

  async function isDone(signal: Signal): Promise<boolean> {
    const tree = await poll(signal);
    if (!tree || tree.provisioning_status === "DELETED") return true;
    if (isBroken(tree) && isOwnWrite) throw inError(tree);
    if (isBroken(tree)) return true;
    if (isPending(tree)) return false;

    const isUnprobed = balancer.provider === "ovn" && !poolsIn(tree).some((pool) => pool.health_monitor?.id);
    const reading = ofParts.map(async (target) => {
      const parts =
        partsIn(tree, target) ?? (settlesAsOne(balancer) ? [] : await read(octavia, target, signal));
      const isAdded = isOwnWrite && isUnprobed && target.resource === "member" && !target.isDeleted;
      return parts.map((part) => ({ ...(isAdded ? failingIfDown(part) : part), goes: target.isDeleted }));
    });
    const parts = (await Promise.all(reading))
      .flat()
      .filter((part) => part.provisioning_status !== "DELETED");
    // What is being deleted can show ACTIVE again before it goes.
    const left = goes ? [tree] : parts.filter((part) => isPending(part) || (part.goes && !isBroken(part)));
    if (progress?.left !== left.length) progress = { left: left.length, at: clock.now() };
    const isOver = left.every((part) => isForgotten(balancer, part) && !ofParts.some(({ poolID }) => poolID));
    if (left.length > 0 && clock.now() - progress.at < (isOver ? FORGOTTEN_MS : STALL_MS)) return false;
    const outcome = { failed: parts.filter(isBroken), stalled: left };
    isAsPlanned = outcome.failed.length + left.length === 0;
    onEnd?.(outcome);
    return true;
  }

  const gapMs = kind === BUILD ? POLL_GAP_MS.build : POLL_GAP_MS.change;
  return {
    subject: `the balancer ${balancer.id} to settle`,
    isDone,
    needsSurvey: () => !isAsPlanned,
    timing: kind === undefined ? undefined : { kind, since: clock.now(), gapMs },
  };
}

/** Gives the function that says what to wait for before a balancer takes a change, if anything. */
export const createWaiter =
  (polls: Polls, stalledIDs: Set<string>) =>
  ({ balancer, unsettled = [] }: { balancer: WireBalancer; unsettled?: readonly Target[] }) => {
    if (!isPending(balancer) && unsettled.length === 0) return undefined;
    return awaiting(polls, {
      balancer,
      targets: isPending(balancer) ? [] : unsettled,
      onEnd({ stalled }) {
        for (const { id } of stalled) stalledIDs.add(id);
      },
    });
  };

/** The tree saves a request for each part. `undefined` if it cannot tell, as for a pool that has no listener. */
function partsIn(tree: WireStatusTree, { resource, id, poolID }: Target): Part[] | undefined {
  const pools = poolsIn(tree);
  const isMeant = (part: { id?: string | undefined }) => id === undefined || part.id === id;
  if (resource === "listener") return tree.listeners?.filter(isMeant) ?? [];
  if (resource === "member") return pools.find((pool) => pool.id === poolID)?.members?.filter(isMeant);
  const listed = resource === "pool" ? pools : pools.flatMap(({ health_monitor }) => health_monitor ?? []);
  const { provisioning_status } = listed.find(isMeant) ?? {};
  return id && provisioning_status ? [{ id, provisioning_status }] : undefined;
}

async function read(octavia: OctaviaApi, { resource, id, poolID }: Target, signal: Signal): Promise<Part[]> {
  if (poolID)
    return (await octavia.listMembers(poolID, signal)).filter((member) => member.id === (id ?? member.id));
  const part = id && (await (resource === "pool" ? octavia.pools : octavia.monitors).get(id, signal));
  return part ? [part] : [];
}

/**
 * For a listener, a pool or a monitor of an ACTIVE balancer. OVN finishes an update of these in one piece, but can
 * leave them pending for good: it does not report on the listener after an update of its monitor, and its report on a
 * pool is lost if that comes before Octavia has stored the request.
 */
export const isForgotten = (
  { provider }: Pick<WireBalancer, "provider">,
  { provisioning_status }: Provisioned,
) => provider === "ovn" && provisioning_status === "PENDING_UPDATE";

/**
 * OVN shows a member that it has failed to add as ACTIVE and down. That says so only of a member that was just added
 * where nothing probes it: a monitor that has been deleted can leave one that serves in the same state.
 */
export const failingIfDown = <Member extends Part>(member: Member): Member =>
  member.operating_status === "ERROR" && !isPending(member)
    ? { ...member, provisioning_status: "ERROR" }
    : member;

interface PoolState extends Provisioned {
  readonly members?: readonly Provisioned[] | null | undefined;
  readonly monitor?: Provisioned | undefined;
}

/** The parts that a change is still under way on, whoever asked for it. */
export function unsettledParts(listeners: readonly Provisioned[], pools: readonly PoolState[]): Target[] {
  const pending = (resource: Target["resource"], parts: readonly Provisioned[]) =>
    parts.filter(isPending).map(({ id }) => ({ resource, id }));
  return [
    ...pending("listener", listeners),
    ...pending("pool", pools),
    ...pending(
      "monitor",
      pools.flatMap(({ monitor }) => monitor ?? []),
    ),
    ...pools
      .filter(({ members }) => members?.some(isPending))
      .map(({ id }) => ({ resource: "member" as const, poolID: id })),
  ];
}
