import { canonicalIP, count, listSome } from "@mooring/core/internal";
import { octaviaWrites, type WireMember } from "../../api/octavia.ts";
import type { Goal } from "../goal.ts";
import { cut } from "../marks.ts";
import type { PortShape } from "../port-shape.ts";
import { change, NOTHING, octaviaStep, type Part } from "./step.ts";
import type { WantedMember } from "./wanted-members.ts";

export interface PoolMembers {
  readonly balancerID: string;
  readonly poolID: string;
  readonly present: readonly WireMember[];
  /** Whether a member in another subnet than the wanted one must be moved. */
  readonly enforcesSubnet: boolean;
}

export const portName = ({ port, protocol }: Pick<PortShape, "port" | "protocol">) => `${port}/${protocol}`;

export function memberBody({ name, address, subnetID }: WantedMember, { nodePort, monitorPort }: PortShape) {
  return {
    name: cut(name),
    address,
    protocol_port: nodePort,
    subnet_id: subnetID,
    monitor_port: monitorPort,
  };
}

export function planMembers(
  pool: PoolMembers,
  wanted: readonly WantedMember[],
  asked: PortShape,
  goal: Goal,
): Part {
  const port = goal.backendsOnly ? withPresentMonitorPort(asked, pool.present) : asked;
  const keyOf = (address: string, nodePort: number) => `${canonicalIP(address)} ${nodePort}`;
  const existing = new Map(
    pool.present.map((member) => [keyOf(member.address, member.protocol_port), member]),
  );
  const pairs = wanted.map((member) => ({
    member,
    actual: existing.get(keyOf(member.address, port.nodePort)),
  }));
  const matched = new Set(pairs.map(({ actual }) => actual));
  const isMisplaced = ({ member, actual }: (typeof pairs)[number]) =>
    pool.enforcesSubnet &&
    member.port &&
    member.subnetID &&
    actual?.subnet_id !== undefined &&
    actual.subnet_id !== member.subnetID;
  // A member's subnet cannot be changed. Half are taken out at a time, and the next look puts them back.
  const misplaced = pairs.filter(isMisplaced);
  const moving = misplaced.slice(0, Math.max(1, Math.floor(misplaced.length / 2)));
  const staying = pairs.filter((pair) => !moving.includes(pair));
  const diff = {
    add: staying.filter(({ actual }) => !actual).map(({ member }) => member),
    update: staying.flatMap(({ actual }) => (actual && needsUpdate(actual, port) ? [actual] : [])),
    remove: [
      ...pool.present.filter((member) => !matched.has(member)),
      ...moving.flatMap(({ actual }) => actual ?? []),
    ],
  };
  if (diff.add.length + diff.update.length + diff.remove.length === 0) return NOTHING;
  const later =
    moving.length > 0
      ? [
          change(
            "update",
            "members",
            portName(port),
            `put ${count(misplaced.length, "member")} in the new subnet`,
          ),
        ]
      : undefined;
  if (goal.spec.config.serialAPICalls) return { steps: oneByOne(pool, diff, port), later };

  const summary = Object.entries(diff)
    .filter(([, members]) => members.length > 0)
    .map(([verb, members]) => `${verb} ${listSome(members.map(({ name, address }) => name || address))}`)
    .join("; ");
  const bodies = staying.map(({ member, actual }) => ({
    ...memberBody(member, port),
    // Left out, a monitor port would stay as it is. A member that is there keeps its subnet.
    ...(actual && { monitor_port: port.monitorPort ?? null, subnet_id: actual.subnet_id ?? member.subnetID }),
  }));
  return {
    steps: [
      octaviaStep(
        pool.balancerID,
        octaviaWrites.setMembers(pool.poolID, bodies),
        change("update", "members", portName(port), summary),
      ),
    ],
    later,
  };
}

/** `update` leaves the monitor as it is, so the port that it probes must stay too. */
function withPresentMonitorPort(port: PortShape, [member]: readonly WireMember[]): PortShape {
  return member?.monitor_port === undefined
    ? port
    : { ...port, monitorPort: member.monitor_port ?? undefined };
}

/** From the status tree, `monitor_port` is `undefined`, and known to be right. */
function needsUpdate({ monitor_port }: WireMember, { monitorPort }: PortShape): boolean {
  return monitor_port !== undefined && (monitor_port ?? undefined) !== monitorPort;
}

function oneByOne(
  { balancerID, poolID }: PoolMembers,
  diff: { add: WantedMember[]; update: WireMember[]; remove: WireMember[] },
  port: PortShape,
) {
  const writes = octaviaWrites.member(poolID);
  const about = (action: "create" | "update" | "delete", address: string, summary: string) =>
    change(action, "member", `${address} of ${portName(port)}`, summary);
  return [
    ...diff.add.map((member) => {
      const body = memberBody(
        { ...member, name: `member_${member.name}_${member.address}_${port.nodePort}` },
        port,
      );
      return {
        ...octaviaStep(
          balancerID,
          writes.create(body),
          about("create", member.address, `for Node ${member.name}`),
        ),
        node: member.name,
      };
    }),
    ...diff.update.map(({ id, address }) =>
      octaviaStep(
        balancerID,
        writes.update(id, { monitor_port: port.monitorPort ?? null }),
        about("update", address, "change its monitor port"),
      ),
    ),
    ...diff.remove.map(({ id, address }) =>
      octaviaStep(balancerID, writes.delete(id), about("delete", address, "is not wanted as it is")),
    ),
  ];
}
