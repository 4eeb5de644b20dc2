import { octaviaWrites, type WirePool } from "../../api/octavia.ts";
import type { Goal } from "../goal.ts";
import { childName } from "../marks.ts";
import type { Tree } from "../observe/tree.ts";
import type { PortShape } from "../port-shape.ts";
import { isBroken } from "../states.ts";
import { portName } from "./members.ts";
import { change, changedFields, NOTHING, octaviaPart, type Part, planFieldUpdate } from "./step.ts";

export const monitorBody = ({ monitor, index }: PortShape, { claimant }: Goal) =>
  monitor && { name: childName("monitor", index, claimant), ...monitor };

export function planMonitorRemoval(
  balancerID: string,
  monitorID: string,
  name: string,
  reason: string,
): Part {
  return octaviaPart(
    balancerID,
    octaviaWrites.monitor.delete(monitorID),
    change("delete", "monitor", name, reason),
  );
}

/** In two parts, because the members must change in between. */
export function planMonitor(
  { balancerID, monitors }: Tree,
  pool: WirePool,
  port: PortShape,
  goal: Goal,
): { outgoing: Part; incoming: Part } {
  const name = portName(port);
  const actual = monitors.get(pool.healthmonitor_id ?? "");
  const wanted = port.monitor;
  if (actual && wanted && actual.type === wanted.type && !isBroken(actual)) {
    const incoming = planFieldUpdate(
      balancerID,
      "monitor",
      { id: actual.id, name },
      changedFields(actual, wanted),
    );
    return { outgoing: NOTHING, incoming };
  }
  const create = octaviaWrites.monitor.create({ ...monitorBody(port, goal), pool_id: pool.id });
  return {
    outgoing: actual ? planMonitorRemoval(balancerID, actual.id, name, actual.type) : NOTHING,
    incoming: wanted
      ? octaviaPart(balancerID, create, change("create", "monitor", name, wanted.type))
      : NOTHING,
  };
}
