import { createHash } from "node:crypto";
import type { Labels } from "../api/balancers.ts";

/**
 * What Mooring has put on a balancer, kept in its labels, because ports, IP targets and settings carry
 * no owner. Only what stands here is ever taken off again. An entry is written before the thing it names.
 */
export type Ledger = ReadonlySet<string>;

/** Settings that are left as they are unless a Service has asked for them before. */
export type StickySetting = "name" | "type" | "private" | "cert";

export const entries = {
  port: (port: number) => `p${port}`,
  // A label value may not end in punctuation, as an IPv6 address can.
  ipTarget: (ip: string) => `t${ip.replace(/::$/, "::0").replaceAll(":", "-")}`,
  network: (id: number) => `n${id}`,
  // A default PTR record looks like any other, so the ledger has to say which name was ours.
  pointer: (name: string) => `r${createHash("sha256").update(name).digest("hex").slice(0, 8)}`,
  setting: (name: StickySetting) => `s${name}`,
};

export const isIPTargetEntry = (entry: string) => entry.startsWith("t");

const LABEL = /^mooring\.made\.\d+$/;
const SEPARATOR = "_";
const MAX_VALUE_LENGTH = 63;

export function readLedger(labels: Labels): Ledger {
  const values = Object.entries(labels).filter(([key]) => LABEL.test(key));
  return new Set(values.flatMap(([, value]) => value.split(SEPARATOR)).filter(Boolean));
}

/** Replaces the ledger among the labels, and leaves the others. */
export function withLedger(labels: Labels, ledger: Iterable<string>): Labels {
  const values: string[] = [];
  for (const entry of [...new Set(ledger)].sort()) {
    const joined = `${values.at(-1)}${SEPARATOR}${entry}`;
    if (values.length > 0 && joined.length <= MAX_VALUE_LENGTH) values[values.length - 1] = joined;
    else values.push(entry);
  }
  const others = Object.entries(labels).filter(([key]) => !LABEL.test(key));
  return Object.fromEntries([...others, ...values.map((value, i) => [`mooring.made.${i + 1}`, value])]);
}
