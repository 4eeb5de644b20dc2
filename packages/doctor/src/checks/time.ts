import { count } from "@mooring/core/driver";
import { timeOf } from "../objects/fields.ts";
import type { Snapshot } from "../snapshot.ts";

/** Joining, initialising and making a balancer can each take a few minutes. */
const YOUNG_MS = 300_000;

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
