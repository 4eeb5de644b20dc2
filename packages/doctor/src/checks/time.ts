import { count } from "@mooring/core/driver";
import type { CheckContext } from "../context.ts";
import { timeOf } from "../objects/fields.ts";
import type { Snapshot } from "../snapshot.ts";

/** Joining, initialising and making a balancer can each take a few minutes. */
const YOUNG_MS = 300_000;
const OVERDUE_MS = 900_000;

const UNITS = [
  ["day", 86_400_000],
  ["hour", 3_600_000],
  ["minute", 60_000],
] as const;

export function duration(ms: number): string {
  const [unit, size] = UNITS.find(([, size]) => ms >= 2 * size) ?? ["second", 1_000];
  return count(Math.max(0, Math.floor(ms / size)), unit);
}

/** A remark for an object of a live cluster whose problem may pass by itself. */
export function ifYoung({ readAt }: Snapshot, created: Date | string | null | undefined): string {
  const age = readAt === undefined ? YOUNG_MS : readAt - (timeOf(created) ?? 0);
  return age < YOUNG_MS ? ` It is only ${duration(age)} old, so this may pass.` : "";
}

/** When the cluster was looked at. For a dump, that is no earlier than the last sign of life in it. */
export function observedAt({ readAt, nodes, leases }: Snapshot): number | undefined {
  const signs = [
    ...Array.from(nodes.values(), ({ heartbeatAt }) => heartbeatAt ?? 0),
    ...Array.from(leases.values(), (lease) => (lease.isController ? 0 : (lease.renewedAt ?? 0))),
  ];
  return readAt ?? (signs.reduce((latest, time) => Math.max(latest, time), 0) || undefined);
}

/** Whether something happened so lately that the controllers may not have caught up with it. */
export function isRecent(context: CheckContext, time: Date | string | number | null | undefined): boolean {
  return ageOf(context, time) < YOUNG_MS;
}

/** Whether an object has waited for longer than any cloud takes. */
export const isOverdue = (context: CheckContext, created: Date | string | null | undefined) =>
  ageOf(context, created) > OVERDUE_MS;

/** Finding the time of a dump takes a pass over its Nodes. */
const clocks = new WeakMap<Snapshot, number | undefined>();

/** `NaN` if that is not known. The cloud is read at the present time, however old a dump is. */
function ageOf({ snapshot, observed }: CheckContext, time: unknown): number {
  if (!clocks.has(snapshot))
    clocks.set(snapshot, snapshot.readAt ?? (observed ? Date.now() : observedAt(snapshot)));
  const now = clocks.get(snapshot);
  return (now ?? Number.NaN) - ((typeof time === "number" ? time : timeOf(time)) ?? Number.NaN);
}

/** A new object that only waits its turn with a running controller is no fault. */
export function isAwaitingController(
  context: CheckContext,
  created: Date | string | null | undefined,
): boolean {
  const { pods, leases } = context.snapshot;
  if (!isRecent(context, created)) return false;
  return (
    [...pods.values()].some(({ isController, running }) => isController && running) ||
    [...leases.values()].some(
      ({ isController, holder, renewedAt }) => isController && holder && isRecent(context, renewedAt),
    )
  );
}
