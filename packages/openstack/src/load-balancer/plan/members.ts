import { canonicalIP, listSome, postpone, type ServicePort } from "@mooring/core/driver";
import { isBroken, octaviaWrites, type WireMember, type WirePool } from "../../api/octavia.ts";
import type { DesiredMember } from "../desired/members.ts";
import { cut, portName } from "../marks.ts";
import type { ObservedBalancer, ObservedPool } from "../observe/listeners.ts";
import type { Candidate } from "../ownership/candidate.ts";
import {
  change,
  inTurn,
  isOverQuota,
  NOTHING,
  type OpenStackPlan,
  type OpenStackStep,
  octaviaStep,
  type Refusals,
  withFields,
} from "./step.ts";

/** Where a pool's members take traffic and probes. */
export interface MemberPort extends ServicePort {
  readonly monitorPort: number | undefined;
}

/** A port as its balancer serves it, which is all that `update` goes by. */
export interface ServedPort extends MemberPort {
  readonly pool: ObservedPool;
  /** The node port that its members have so far. */
  readonly formerNodePort: number;
}

export interface MemberOptions {
  readonly serialAPICalls: boolean;
  readonly refusals: Refusals;
  /** A batch that is refused is tried again member by member, and does not fail the call. */
  readonly skipsRefused?: boolean;
}

interface Diff {
  readonly add: readonly DesiredMember[];
  readonly update: readonly WireMember[];
  readonly remove: readonly WireMember[];
}

export function memberBody({ name, address, subnetID: subnet_id }: DesiredMember, port: MemberPort) {
  return {
    name: cut(name),
    address,
    protocol_port: port.nodePort,
    subnet_id,
    monitor_port: port.monitorPort,
  };
}

/**
 * The addresses that still get new connections, although their Node has left. Their removal may be refused, so
 * their way in is closed only once a survey no longer shows them.
 */
export function leavingAddresses(
  { own, pools }: ObservedBalancer,
  desired: readonly DesiredMember[],
): string[] {
  const staying = new Set(desired.map(({ address }) => address));
  return own
    .flatMap(({ default_pool_id }) => pools.get(default_pool_id ?? "")?.members ?? [])
    .map(({ address }) => canonicalIP(address))
    .filter((address) => !staying.has(address));
}

export function planMembers(
  candidate: Candidate,
  pool: ObservedPool,
  desired: readonly DesiredMember[],
  port: MemberPort,
  { serialAPICalls, refusals, skipsRefused }: MemberOptions,
): OpenStackPlan {
  const keyOf = (address: string, nodePort: number) => `${canonicalIP(address)} ${nodePort}`;
  const existing = new Map(
    pool.members.map((member) => [keyOf(member.address, member.protocol_port), member]),
  );
  const pairs = desired.map((member) => ({
    member,
    observed: existing.get(keyOf(member.address, port.nodePort)),
  }));
  const matched = new Set(pairs.map(({ observed }) => observed));
  const diff = {
    add: pairs.filter(({ observed }) => !observed).map(({ member }) => member),
    update: pairs.flatMap(({ observed }) =>
      observed && (needsUpdate(observed, port) || isBroken(observed)) ? [observed] : [],
    ),
    remove: pool.members.filter((member) => !matched.has(member)),
  };
  if (diff.add.length + diff.update.length + diff.remove.length === 0) return NOTHING;

  const batch = `members of ${pool.id}`;
  const refusal = skipsRefused ? refusals.get(batch) : undefined;
  const swap = `a swap in ${pool.id}`;
  const room = diff.remove.length;
  // Octavia checks the quota only if a batch adds more than it removes, so an even swap cannot leave the pool short.
  if (isOverQuota(refusal) && room > 0 && diff.add.length >= room && !refusals.has(swap)) {
    const fitting = desired.filter((member) => !diff.add.slice(room).includes(member));
    const even = planMembers(candidate, pool, fitting, port, { serialAPICalls, refusals });
    return inTurn(withFields(even, { attempt: { subject: swap } }));
  }
  if (serialAPICalls || refusal || hidesBatch(candidate, pool)) {
    const steps = oneByOne(candidate, pool, diff, port);
    const addition = `a member of ${pool.id}`;
    const isFull = [refusal, refusals.get(addition)].some(isOverQuota);
    return inSafeOrder(steps, { addition, isFull, keepsOne: diff.remove.length < pool.members.length });
  }
  const summary = Object.entries(diff)
    .filter(([, listed]) => listed.length > 0)
    .map(([verb, listed]) => `${verb} ${listSome(listed.map(({ name, address }) => name || address))}`)
    .join("; ");
  const bodies = pairs.map(({ member, observed }) => ({
    ...memberBody(member, port),
    // Left out, a monitor port would stay as it is. OVN drops a member that comes with another subnet than it has.
    ...(observed && {
      monitor_port: port.monitorPort ?? null,
      subnet_id: observed.subnet_id === null ? candidate.balancer.vip_subnet_id : observed.subnet_id,
    }),
  }));
  // In a batch Octavia checks and rewrites every member, which a lone new one need not wait for.
  const [lone] = diff.add.length === 1 && diff.update.length + diff.remove.length === 0 ? diff.add : [];
  const write = lone
    ? octaviaWrites.member(pool.id).create(memberBody(lone, port))
    : octaviaWrites.setMembers(pool.id, bodies);
  const impact = diff.remove.length > 0 ? "interrupts" : undefined;
  const step = octaviaStep(candidate, write, change("update", "members", portName(port), summary, impact));
  return { steps: [skipsRefused ? { ...step, attempt: { subject: batch } } : step] };
}

/**
 * OVN works through every member of a batch, the new ones first, and after the first of those it shows all the others
 * as ACTIVE. Nothing then tells when the batch is finished, unless the pool was empty.
 */
const hidesBatch = ({ balancer }: Candidate, { members }: ObservedPool) =>
  balancer.provider === "ovn" && members.length > 0;

/** From the status tree, `monitor_port` is `undefined`, and known to be right. */
function needsUpdate({ monitor_port }: WireMember, { monitorPort }: MemberPort): boolean {
  return monitor_port !== undefined && (monitor_port ?? undefined) !== monitorPort;
}

function oneByOne(candidate: Candidate, pool: WirePool, diff: Diff, port: MemberPort) {
  const writes = octaviaWrites.member(pool.id);
  const about = (action: "create" | "update" | "delete", address: string, summary: string) =>
    change(
      action,
      "member",
      `${address} of ${portName(port)}`,
      summary,
      action === "delete" ? "interrupts" : undefined,
    );
  return {
    add: diff.add.map((member) => {
      const name = `member_${member.name}_${member.address}_${port.nodePort}`;
      const write = writes.create(memberBody({ ...member, name }, port));
      const what = about("create", member.address, `for Node ${member.name}`);
      return { ...octaviaStep(candidate, write, what), node: member.name };
    }),
    update: diff.update.map((member) =>
      octaviaStep(
        candidate,
        writes.update(member.id, { monitor_port: port.monitorPort ?? null }),
        about("update", member.address, isBroken(member) ? "is in ERROR" : "change its monitor port"),
      ),
    ),
    remove: diff.remove.map(({ id, name, address }) => ({
      ...octaviaStep(candidate, writes.delete(id), about("delete", address, "is not wanted as it is")),
      node: name || address,
    })),
  };
}

/** New members go in before old ones go out, unless the quota is full: then each removal makes room for one. */
function inSafeOrder(
  { add, update, remove }: Record<keyof Diff, readonly OpenStackStep[]>,
  { addition, isFull, keepsOne }: { addition: string; isFull: boolean; keepsOne: boolean },
): OpenStackPlan {
  if (add.length === 0 || remove.length === 0) return { steps: [...add, ...update, ...remove] };
  if (isFull) {
    const swaps = add.flatMap((step, index) => [...remove.slice(index, index + 1), step]);
    return { steps: [...swaps, ...update, ...remove.slice(add.length)] };
  }
  const additions = add.map((step) => ({ ...step, attempt: { subject: addition, onlyForQuota: true } }));
  if (keepsOne) return { steps: [...additions, ...update, ...remove] };
  return { ...postpone({ steps: remove }), steps: additions };
}
