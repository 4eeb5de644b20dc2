import { createHash } from "node:crypto";
import type { Labels } from "../api/balancers.ts";

/**
 * What Mooring has put on a balancer, kept in its labels, because ports, IP targets and settings carry
 * no owner. Only what stands here is ever taken off again. An entry is written before the thing it names.
 */
export type Ledger = ReadonlySet<string>;

/** Settings that are left as they are unless a Service has asked for them before. */
export type StickySetting = "name" | "type" | "private" | "cert";

/** The network through which a balancer reaches a target. */
export type Path = "private" | "public";

const digest = (text: string) => createHash("sha256").update(text).digest("hex").slice(0, 8);

export const entries = {
  port: (port: number) => `p${port}`,
  // A label value may not end in punctuation, as an IPv6 address can.
  ipTarget: (ip: string) => `t${ip.replace(/::$/, "::0").replaceAll(":", "-")}`,
  network: (id: number) => `n${id}`,
  // A default PTR record looks like any other, so the ledger has to say which name was ours.
  pointer: (name: string) => `r${digest(name)}`,
  setting: (name: StickySetting) => `s${name}`,
  // Targets vanish with their servers, and then nothing else says how they were reached.
  path: (path: Path) => `v${path}`,
  /** The attachment that a balancer leaves, and the change for which it does. */
  move: ({ network, ip }: { network: number; ip: string }, change: string) =>
    `m${network}-${ip}-${digest(change)}`,
};

export const isIPTargetEntry = (entry: string) => entry.startsWith("t");
export const isNetworkEntry = (entry: string) => entry.startsWith("n");
export const isPathEntry = (entry: string) => entry.startsWith("v");
export const isPointerEntry = (entry: string) => entry.startsWith("r");

export const without = (ledger: Ledger, held: ReadonlySet<string>): Ledger =>
  new Set([...ledger].filter((entry) => !held.has(entry)));

/** The attachment to go back to, if the balancer was detached in order to move. */
export function readMove(ledger: Ledger): { network: number; ip: string } | undefined {
  const [, network, ip] = [...ledger].map((entry) => /^m(\d+)-([\d.]+)-/.exec(entry)).find(Boolean) ?? [];
  return ip ? { network: Number(network), ip } : undefined;
}

/** Each try of such a change interrupts the balancer. After this many it pauses for an hour, and then ever longer. */
const PROMPT_TRIES = 3;
const MINUTE_MS = 60_000;
const LONGEST_PAUSE_MINUTES = 24 * 60;

/** What the ledger says of a change that Hetzner has refused after something was taken down for it. */
export interface Refusals {
  readonly count: number;
  readonly isPaused: boolean;
  /** Its entry, if it has one. */
  readonly entries: readonly string[];
  /** The entry to record if it is refused once more. */
  readonly next: string;
}

export function refusalsOf(ledger: Ledger, change: string, now: number): Refusals {
  const key = `x${digest(change)}`;
  const own = [...ledger].filter((entry) => entry.startsWith(key));
  const [, count = 0, lastMinute = 0] = own[0]?.split("-").map(Number) ?? [];
  const minute = Math.floor(now / MINUTE_MS);
  const pause = Math.min(60 * 2 ** (count - PROMPT_TRIES), LONGEST_PAUSE_MINUTES);
  return {
    count,
    isPaused: count >= PROMPT_TRIES && minute < lastMinute + pause,
    entries: own,
    next: `${key}-${count + 1}-${minute}`,
  };
}

export function withRefusal(ledger: Ledger, refusal: string): string[] {
  const [key = ""] = refusal.split("-");
  return [...[...ledger].filter((entry) => !entry.startsWith(key)), refusal];
}

const SEPARATOR = "_";
const MAX_VALUE_LENGTH = 63;

/** A list of entries that runs on through the labels `mooring.NAME.1`, `mooring.NAME.2` and so on. */
function labelList(name: string) {
  const label = new RegExp(`^mooring\\.${name}\\.\\d+$`);
  return {
    read(labels: Labels): ReadonlySet<string> {
      const values = Object.entries(labels).filter(([key]) => label.test(key));
      return new Set(values.flatMap(([, value]) => value.split(SEPARATOR)).filter(Boolean));
    },
    /** Replaces the list among the labels, and leaves the others. */
    write(labels: Labels, list: Iterable<string>): Labels {
      const values: string[] = [];
      for (const entry of [...new Set(list)].sort()) {
        const joined = `${values.at(-1)}${SEPARATOR}${entry}`;
        if (values.length > 0 && joined.length <= MAX_VALUE_LENGTH) values[values.length - 1] = joined;
        else values.push(entry);
      }
      const others = Object.entries(labels).filter(([key]) => !label.test(key));
      return Object.fromEntries([
        ...others,
        ...values.map((value, i) => [`mooring.${name}.${i + 1}`, value]),
      ]);
    },
  };
}

export const { read: readLedger, write: withLedger } = labelList("made");
export const { read: readHolds, write: withHolds } = labelList("held");
