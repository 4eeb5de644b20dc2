import { count } from "@mooring/core/driver";
import {
  octaviaWrites,
  type WireListener,
  type WireMember,
  type WireMonitor,
  type WirePool,
} from "../../api/octavia.ts";
import { childName, cut } from "../marks.ts";
import type { PortShape } from "../shape.ts";
import { planMembers, portName } from "./members.ts";
import {
  change,
  changedFields,
  combine,
  type Goal,
  NOTHING,
  octaviaStep,
  type Part,
  postponed,
} from "./step.ts";
import type { WantedMember } from "./wanted-members.ts";

/** What hangs below one balancer. */
export interface Tree {
  readonly balancerID: string;
  readonly listeners: readonly WireListener[];
  readonly pools: ReadonlyMap<string, WirePool>;
  readonly monitors: ReadonlyMap<string, WireMonitor>;
  /** By pool. */
  readonly members: ReadonlyMap<string, readonly WireMember[]>;
  readonly enforcesSubnet: boolean;
}

export const isBroken = ({ provisioning_status }: { provisioning_status: string }) =>
  provisioning_status === "ERROR";

export const poolBody = ({ pool, index }: PortShape, { claimant }: Goal) => ({
  name: childName("pool", index, claimant),
  ...pool,
  session_persistence: pool.session_persistence ?? undefined,
});

export const monitorBody = ({ monitor, index }: PortShape, { claimant }: Goal) =>
  monitor && { name: childName("monitor", index, claimant), ...monitor };

/** The changes that fill a pool which does not exist yet. */
export function poolContents(port: PortShape, members: readonly WantedMember[]) {
  return [
    ...(members.length > 0
      ? [change("update", "members", portName(port), `add ${count(members.length, "member")}`)]
      : []),
    ...(port.monitor ? [change("create", "monitor", portName(port), port.monitor.type)] : []),
  ];
}

/** Its members and monitor go with it, but providers without a cascade want the monitor gone first. */
export function planPoolRemoval(
  tree: Tree,
  pool: WirePool | undefined,
  name: string,
  reason: string,
  cascades: boolean,
): Part {
  if (!pool) return NOTHING;
  const monitorID = cascades ? undefined : pool.healthmonitor_id;
  const monitor = monitorID
    ? [
        octaviaStep(
          tree.balancerID,
          octaviaWrites.monitor.delete(monitorID),
          change("delete", "monitor", name, reason),
        ),
      ]
    : [];
  return {
    steps: [
      ...monitor,
      octaviaStep(
        tree.balancerID,
        octaviaWrites.pool.delete(pool.id),
        change("delete", "pool", name, reason),
      ),
    ],
  };
}

/** Pools that no listener uses, as deleting a listener by hand leaves them. */
export function strayPools({ pools, listeners }: Tree): WirePool[] {
  return [...pools.values()].filter(
    ({ id }) => !listeners.some((listener) => listener.default_pool_id === id),
  );
}

/** Pools have no tags, so only its name says which Service a stray one was made for. */
export function planStrayPools(tree: Tree, goTags: readonly string[], cascades: boolean): Part {
  const removals = strayPools(tree).map((pool) => {
    const prefix = /^pool_\d+_/.exec(pool.name ?? "")?.[0];
    const isOwn = prefix !== undefined && goTags.some((tag) => pool.name === cut(prefix + tag));
    return isOwn ? planPoolRemoval(tree, pool, pool.id, "has no listener", cascades) : NOTHING;
  });
  return combine(...removals);
}

export function planPool(
  tree: Tree,
  listener: WireListener,
  members: readonly WantedMember[],
  port: PortShape,
  goal: Goal,
): Part {
  const { balancerID, enforcesSubnet } = tree;
  const pool = tree.pools.get(listener.default_pool_id ?? "");
  const name = portName(port);
  const memberPart = () =>
    pool
      ? planMembers(
          { balancerID, poolID: pool.id, present: tree.members.get(pool.id) ?? [], enforcesSubnet },
          members,
          port,
          goal,
        )
      : NOTHING;
  if (goal.backendsOnly) return memberPart();

  if (!pool || isBroken(pool) || pool.protocol !== port.pool.protocol) {
    const removal = planPoolRemoval(
      tree,
      pool,
      name,
      pool && isBroken(pool) ? "is in ERROR" : "has another protocol",
      goal.spec.config.cascadeDelete,
    );
    const write = octaviaWrites.pool.create({ ...poolBody(port, goal), listener_id: listener.id });
    return combine(removal, {
      steps: [octaviaStep(balancerID, write, change("create", "pool", name, port.pool.protocol))],
      later: poolContents(port, members),
    });
  }
  const fields = changedFields(pool, port.pool);
  const summary = `change ${Object.keys(fields).join(", ")}`;
  const update =
    Object.keys(fields).length > 0
      ? [
          octaviaStep(
            balancerID,
            octaviaWrites.pool.update(pool.id, fields),
            change("update", "pool", name, summary),
          ),
        ]
      : [];
  const [membersPart, { outgoing, incoming }] = [memberPart(), planMonitor(tree, pool, port, goal)];
  // A monitor of one type must never probe the port that the members have for another.
  return combine(
    { steps: update },
    outgoing,
    membersPart,
    membersPart.later ? postponed(incoming) : incoming,
  );
}

function planMonitor(
  { balancerID, monitors }: Tree,
  pool: WirePool,
  port: PortShape,
  goal: Goal,
): { outgoing: Part; incoming: Part } {
  const [name, actual, wanted] = [portName(port), monitors.get(pool.healthmonitor_id ?? ""), port.monitor];
  const step = (...[write, what]: [Parameters<typeof octaviaStep>[1], ReturnType<typeof change>]) => ({
    steps: [octaviaStep(balancerID, write, what)],
  });
  if (actual && wanted && actual.type === wanted.type && !isBroken(actual)) {
    const fields = changedFields(actual, wanted);
    const summary = `change ${Object.keys(fields).join(", ")}`;
    return {
      outgoing: NOTHING,
      incoming:
        Object.keys(fields).length > 0
          ? step(octaviaWrites.monitor.update(actual.id, fields), change("update", "monitor", name, summary))
          : NOTHING,
    };
  }
  return {
    outgoing: actual
      ? step(octaviaWrites.monitor.delete(actual.id), change("delete", "monitor", name, actual.type))
      : NOTHING,
    incoming: wanted
      ? step(
          octaviaWrites.monitor.create({ ...monitorBody(port, goal), pool_id: pool.id }),
          change("create", "monitor", name, wanted.type),
        )
      : NOTHING,
  };
}
