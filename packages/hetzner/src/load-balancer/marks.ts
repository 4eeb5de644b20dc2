import { createHash } from "node:crypto";
import {
  type Claimant,
  canonicalIP,
  doublingDelayMs,
  type Mark,
  markOf,
  type ServiceIdentity,
} from "@mooring/core/driver";
import type { Labels, WireTarget } from "../api/balancers.ts";

// Whose it is

/** The Go controller's only mark. It stays beside ours, so that a cluster can move back. */
export const GO_LABEL = "hcloud-ccm/service-uid";

/** On a balancer that a restore took over: the earlier cluster's ID. It wins over any made in the meantime. */
export const RESTORED_LABEL = "mooring.restored-from";

/** On a certificate: when Hetzner was last asked to issue it again. */
export const RETRIED_LABEL = "mooring.retried";

const MARK_LABELS = {
  clusterID: "mooring.cluster",
  namespace: "mooring.namespace",
  name: "mooring.name",
  uid: "mooring.uid",
} as const;

/**
 * For an owner that is no Service, these hold its kind and the cluster's ID, and `mooring.cluster` is `ANOTHER_KIND`.
 * Release 0.1.0 knows only Services, and so takes the balancer for another cluster's and not for an orphan.
 */
const OWNER_LABELS = { kind: "mooring.kind", clusterID: "mooring.owner-cluster" } as const;
const ANOTHER_KIND = "of-another-kind";

export const defaultName = ({ uid, owner }: ServiceIdentity) =>
  owner ? `${owner.kind.toLowerCase()}-${uid}` : `a${uid.replaceAll("-", "")}`.slice(0, 32);

export const digest = (text: string) => createHash("sha256").update(text).digest("hex").slice(0, 8);

export function markLabels(claimant: Claimant): Labels {
  const mark = markOf(claimant);
  const ours = Object.entries(MARK_LABELS).map(([field, label]) => [label, mark[field as keyof Mark]]);
  const ofOwner = mark.kind && {
    [MARK_LABELS.clusterID]: ANOTHER_KIND,
    [OWNER_LABELS.clusterID]: mark.clusterID,
    [OWNER_LABELS.kind]: mark.kind,
  };
  return { [GO_LABEL]: mark.uid, ...Object.fromEntries(ours), ...ofOwner };
}

export function readMark(labels: Labels): Mark | undefined {
  const read = (field: keyof typeof MARK_LABELS) => labels[MARK_LABELS[field]] ?? "";
  if (!read("clusterID")) return undefined;
  const mark = {
    clusterID: read("clusterID"),
    namespace: read("namespace"),
    name: read("name"),
    uid: read("uid"),
  };
  const [kind, clusterID] = [labels[OWNER_LABELS.kind], labels[OWNER_LABELS.clusterID]];
  return mark.clusterID === ANOTHER_KIND && kind && clusterID ? { ...mark, kind, clusterID } : mark;
}

/** Queries for what is marked. */
export const marked = {
  /** It also finds what other clusters have for owners that are no Service. */
  forCluster: (clusterID: string) => ({
    label_selector: `${MARK_LABELS.clusterID} in (${clusterID},${ANOTHER_KIND})`,
  }),
  forService: ({ service }: Claimant) => ({ label_selector: `${GO_LABEL}=${service.uid}` }),
  /** For a Service of this name, whatever its cluster and UID. */
  forNamesakes: ({ service }: Claimant) => ({
    label_selector: `${MARK_LABELS.namespace}=${service.namespace},${MARK_LABELS.name}=${service.name}`,
  }),
};

/** Whether the query `forNamesakes` finds these labels. */
export const isForNamesake = (labels: Labels, { service }: Claimant) =>
  labels[MARK_LABELS.namespace] === service.namespace && labels[MARK_LABELS.name] === service.name;

// The ledger

/**
 * What Mooring has put on a balancer, kept in its labels, because ports, IP targets and settings carry
 * no owner. Only what stands here is ever taken off again. An entry is written before the thing it names.
 */
export type Ledger = ReadonlySet<string>;

/** Settings that are left as they are unless a Service has asked for them before. */
export type StickySetting = "name" | "type" | "private" | "cert";

/** The network through which a balancer reaches a target. */
export type Path = "private" | "public";

export interface Attachment {
  readonly network: number;
  readonly ip: string;
}

const PREFIXES = { ipTarget: "t", network: "n", pointer: "r", path: "v" };

export const entries = {
  port: (port: number) => `p${port}`,
  // A label value may not end in punctuation, as an IPv6 address can.
  ipTarget: (ip: string) => `${PREFIXES.ipTarget}${ip.replace(/::$/, "::0").replaceAll(":", "-")}`,
  network: (id: number) => `${PREFIXES.network}${id}`,
  // A default PTR record looks like any other, so the ledger has to say which name was ours.
  pointer: (name: string) => `${PREFIXES.pointer}${digest(name)}`,
  setting: (name: StickySetting) => `s${name}`,
  // Targets vanish with their servers, and then nothing else says how they were reached.
  path: (path: Path) => `${PREFIXES.path}${path}`,
  /** The attachment that a balancer leaves, and the change for which it does. */
  move: ({ network, ip }: Attachment, change: string) => `m${network}-${ip}-${digest(change)}`,
};

export const entriesOfKind = (ledger: Ledger, kind: keyof typeof PREFIXES) =>
  [...ledger].filter((entry) => entry.startsWith(PREFIXES[kind]));

export const ipEntriesOf = (targets: readonly WireTarget[]) =>
  targets.flatMap(({ ip }) => (ip ? [entries.ipTarget(canonicalIP(ip.ip))] : []));

/** The attachment to go back to, if the balancer was detached in order to move. */
export function readMove(ledger: Ledger): Attachment | undefined {
  const [, network, ip] = [...ledger].map((entry) => /^m(\d+)-([\d.]+)-/.exec(entry)).find(Boolean) ?? [];
  return ip ? { network: Number(network), ip } : undefined;
}

/** What the ledger says of a change that Hetzner has refused after something was taken down for it. */
export interface Refusals {
  readonly count: number;
  readonly isPaused: boolean;
  /** Its entry, if it has one. */
  readonly entries: readonly string[];
  /** The entry to record if it is refused once more. */
  readonly next: string;
}

/** Each try of such a change interrupts the balancer. After this many it pauses for an hour, and then ever longer. */
const PROMPT_TRIES = 3;
const PAUSES = { firstMs: 3_600_000, maxMs: 86_400_000 };
const MINUTE_MS = 60_000;

export function refusalsOf(ledger: Ledger, change: string, now: number): Refusals {
  const key = `x${digest(change)}`;
  const own = [...ledger].filter((entry) => entry.startsWith(key));
  const [, count = 0, lastMinute = 0] = own[0]?.split("-").map(Number) ?? [];
  const pausedUntil = lastMinute * MINUTE_MS + doublingDelayMs(PAUSES, count - PROMPT_TRIES + 1);
  return {
    count,
    isPaused: count >= PROMPT_TRIES && now < pausedUntil,
    entries: own,
    next: `${key}-${count + 1}-${Math.floor(now / MINUTE_MS)}`,
  };
}

export function withRefusal(labels: Labels, refusal: string): Labels {
  const [key = ""] = refusal.split("-");
  return withLedger(labels, [...[...readLedger(labels)].filter((entry) => !entry.startsWith(key)), refusal]);
}

// Lists in labels

export const { read: readLedger, write: withLedger } = labelList("made");
export const { read: readHolds, write: withHolds } = labelList("held");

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
