import { canonicalIP, listSome, type ServicePort } from "@mooring/core/driver";
import { octaviaWrites, type WireListener, type WireMember } from "../../api/octavia.ts";
import { cut } from "../marks.ts";
import type { Tree } from "../observe/tree.ts";
import type { RefusalLog } from "../refusals.ts";
import {
  change,
  inTurn,
  NOTHING,
  type OpenStackStep,
  octaviaStep,
  type Part,
  postponed,
  withFields,
} from "./step.ts";
import type { WantedMember } from "./wanted-members.ts";

/** Where a pool's members take traffic and probes. */
export interface MemberPort extends ServicePort {
  readonly monitorPort: number | undefined;
}

export interface MemberOptions {
  readonly serialAPICalls: boolean;
  readonly refusals: RefusalLog;
  /** A batch that is refused is tried again member by member, and does not fail the call. */
  readonly skipsRefused?: boolean;
}

interface Diff {
  readonly add: readonly WantedMember[];
  readonly update: readonly WireMember[];
  readonly remove: readonly WireMember[];
}

type Port = Pick<ServicePort, "port" | "protocol">;

export const portName = ({ port, protocol }: Port) => `${port}/${protocol}`;

/** TCP also for an HTTP listener: Octavia allows one listener for each port and transport. */
export const portOf = ({ protocol, protocol_port }: WireListener): Port => ({
  port: protocol_port,
  protocol: protocol === "UDP" || protocol === "SCTP" ? protocol : "TCP",
});

export const slotOf = (listener: WireListener) => portName(portOf(listener));

export function memberBody({ name, address, subnetID }: WantedMember, { nodePort, monitorPort }: MemberPort) {
  return {
    name: cut(name),
    address,
    protocol_port: nodePort,
    subnet_id: subnetID,
    monitor_port: monitorPort,
  };
}

export function planMembers(
  tree: Tree,
  poolID: string,
  wanted: readonly WantedMember[],
  port: MemberPort,
  { serialAPICalls, refusals, skipsRefused }: MemberOptions,
): Part {
  const { balancerID, members } = tree;
  const present = members.get(poolID) ?? [];
  const keyOf = (address: string, nodePort: number) => `${canonicalIP(address)} ${nodePort}`;
  const existing = new Map(present.map((member) => [keyOf(member.address, member.protocol_port), member]));
  const pairs = wanted.map((member) => ({
    member,
    actual: existing.get(keyOf(member.address, port.nodePort)),
  }));
  const matched = new Set(pairs.map(({ actual }) => actual));
  const diff = {
    add: pairs.filter(({ actual }) => !actual).map(({ member }) => member),
    update: pairs.flatMap(({ actual }) => (actual && needsUpdate(actual, port) ? [actual] : [])),
    remove: present.filter((member) => !matched.has(member)),
  };
  if (diff.add.length + diff.update.length + diff.remove.length === 0) return NOTHING;

  const batch = `members of ${poolID}`;
  const refusal = skipsRefused ? refusals.get(batch) : undefined;
  const swap = `a swap in ${poolID}`;
  const room = diff.remove.length;
  // Octavia checks the quota only if a batch adds more than it removes, so an even swap cannot leave the pool short.
  if (refusal?.code === "quota-exceeded" && room > 0 && diff.add.length >= room && !refusals.get(swap)) {
    const fitting = wanted.filter((member) => !diff.add.slice(room).includes(member));
    const even = planMembers(tree, poolID, fitting, port, { serialAPICalls, refusals });
    return inTurn(withFields(even, { attempt: { subject: swap } }));
  }
  if (serialAPICalls || refusal) {
    const steps = oneByOne(balancerID, poolID, diff, port);
    const addition = `a member of ${poolID}`;
    const isFull = [refusal, refusals.get(addition)].some((error) => error?.code === "quota-exceeded");
    return inSafeOrder(steps, { addition, isFull, keepsOne: diff.remove.length < present.length });
  }
  const summary = Object.entries(diff)
    .filter(([, listed]) => listed.length > 0)
    .map(([verb, listed]) => `${verb} ${listSome(listed.map(({ name, address }) => name || address))}`)
    .join("; ");
  const bodies = pairs.map(({ member, actual }) => ({
    ...memberBody(member, port),
    // Left out, a monitor port would stay as it is. A member that is there keeps its subnet.
    ...(actual && { monitor_port: port.monitorPort ?? null, subnet_id: actual.subnet_id ?? member.subnetID }),
  }));
  const write = octaviaWrites.setMembers(poolID, bodies);
  const step = octaviaStep(balancerID, write, change("update", "members", portName(port), summary));
  return { steps: [skipsRefused ? { ...step, attempt: { subject: batch } } : step] };
}

/** From the status tree, `monitor_port` is `undefined`, and known to be right. */
function needsUpdate({ monitor_port }: WireMember, { monitorPort }: MemberPort): boolean {
  return monitor_port !== undefined && (monitor_port ?? undefined) !== monitorPort;
}

function oneByOne(balancerID: string, poolID: string, diff: Diff, port: MemberPort) {
  const writes = octaviaWrites.member(poolID);
  const about = (action: "create" | "update" | "delete", address: string, summary: string) =>
    change(action, "member", `${address} of ${portName(port)}`, summary);
  return {
    add: diff.add.map((member) => {
      const name = `member_${member.name}_${member.address}_${port.nodePort}`;
      const write = writes.create(memberBody({ ...member, name }, port));
      const what = about("create", member.address, `for Node ${member.name}`);
      return { ...octaviaStep(balancerID, write, what), node: member.name };
    }),
    update: diff.update.map(({ id, address }) =>
      octaviaStep(
        balancerID,
        writes.update(id, { monitor_port: port.monitorPort ?? null }),
        about("update", address, "change its monitor port"),
      ),
    ),
    remove: diff.remove.map(({ id, name, address }) => ({
      ...octaviaStep(balancerID, writes.delete(id), about("delete", address, "is not wanted as it is")),
      node: name || address,
    })),
  };
}

/** New members go in before old ones go out, unless the quota is full: then each removal makes room for one. */
function inSafeOrder(
  { add, update, remove }: Record<keyof Diff, readonly OpenStackStep[]>,
  { addition, isFull, keepsOne }: { addition: string; isFull: boolean; keepsOne: boolean },
): Part {
  if (add.length === 0 || remove.length === 0) return { steps: [...add, ...update, ...remove] };
  if (isFull) {
    const swaps = add.flatMap((step, index) => [...remove.slice(index, index + 1), step]);
    return { steps: [...swaps, ...update, ...remove.slice(add.length)] };
  }
  const additions = add.map((step) => ({ ...step, attempt: { subject: addition, onlyForQuota: true } }));
  if (keepsOne) return { steps: [...additions, ...update, ...remove] };
  return { ...postponed({ steps: remove }), steps: additions };
}
