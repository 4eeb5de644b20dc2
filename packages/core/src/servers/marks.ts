import { hash } from "node:crypto";
import { LABEL_VALUE } from "../kubernetes/labels.ts";
import type { Owner } from "../kubernetes/owner.ts";
import { compareText } from "../text/similar.ts";
import type { CheckedSpec } from "./spec.ts";

// All of this is stored on servers, so later releases must read it as it is. docs/safety.md describes it.

export type Labels = Readonly<Record<string, string>>;

/** What cannot change once a server exists. `extras` stands for all of a cloud's own fields. */
const FIXED_FIELDS = ["type", "image", "zone", "userData", "sshKeys", "networks", "extras"] as const;

export type FixedField = (typeof FIXED_FIELDS)[number];

/** Whose a server is, and what it was made from. */
export interface ServerMark {
  readonly clusterID: string;
  readonly owner: Owner;
  /** The name in its spec, which stays if someone renames the server. */
  readonly name: string;
  /** A digest of each fixed field. */
  readonly digests: readonly string[];
}

const DIGEST_LENGTH = 8;
/** As many whole digests as fit a label's value. */
const PART_LENGTH = 7 * DIGEST_LENGTH;

const digest = (value: unknown) =>
  hash("sha256", JSON.stringify(value, withSortedKeys)).slice(0, DIGEST_LENGTH);

function withSortedKeys(_key: string, value: unknown): unknown {
  if (typeof value !== "object" || value === null || Array.isArray(value)) return value;
  return Object.fromEntries(Object.entries(value).sort(([a], [b]) => compareText(a, b)));
}

/** The same for all calls that mean one server. */
export const keyOf = ({ owner, name }: { owner: Owner; name?: string | undefined }) =>
  JSON.stringify([owner.kind, owner.uid, name]);

export function markFor(spec: CheckedSpec, clusterID: string): ServerMark {
  const { owner, name, sshKeys = [] } = spec;
  const fields = { ...spec, sshKeys: [...new Set(sshKeys)].sort(compareText) };
  // Salted, so that equal user data cannot be recognised from one server to the next.
  const digests = FIXED_FIELDS.map((field) => digest([owner.uid, name, fields[field]]));
  return { clusterID, owner, name, digests };
}

export function changedFields(made: ServerMark, desired: ServerMark): FixedField[] {
  return FIXED_FIELDS.filter((_, i) => i < made.digests.length && made.digests[i] !== desired.digests[i]);
}

/** The mark of a predecessor's server as `spec`'s owner would have made it. A field that differs goes on differing. */
export function carriedOver(made: ServerMark, spec: CheckedSpec, desired: ServerMark): ServerMark {
  const same = markFor({ ...spec, owner: made.owner }, made.clusterID).digests;
  const digests = made.digests.map((old, i) => (old === same[i] && desired.digests[i]) || old);
  return { ...desired, digests };
}

/** Writes marks as labels that every cloud can hold, and reads them back. */
export class MarkFormat {
  readonly #prefix: string;

  constructor(prefix: string) {
    this.#prefix = prefix;
  }

  write({ clusterID, owner, name, digests }: ServerMark): Labels {
    return {
      ...this.#writeText("cluster", clusterID),
      ...this.#writeText("owner-group", owner.group),
      ...this.#writeText("owner-kind", owner.kind),
      ...this.#writeText("owner-namespace", owner.namespace ?? ""),
      ...this.#writeText("owner-name", owner.name),
      ...this.#writeText("owner-uid", owner.uid),
      ...this.#writeText("server", name),
      ...this.#writeText("spec", digests.join(".")),
    };
  }

  /** Keys that the new mark lacks are emptied and not removed, so that one write moves the whole mark. */
  rewrite(from: ServerMark, to: ServerMark): Labels {
    const emptied = Object.keys(this.write(from)).map((key) => [key, ""]);
    return { ...Object.fromEntries(emptied), ...this.write(to) };
  }

  /** `undefined` unless the labels name a cluster, an owner and a server. */
  read(labels: Labels): ServerMark | undefined {
    const text = (key: string) => this.#readText(labels, key);
    const [clusterID, name, namespace] = [this.clusterOf(labels), text("server"), text("owner-namespace")];
    const owner = {
      group: text("owner-group"),
      kind: text("owner-kind"),
      ...(namespace && { namespace }),
      name: text("owner-name"),
      uid: text("owner-uid"),
    };
    if (!clusterID || !name || !owner.kind || !owner.uid) return undefined;
    return { clusterID, owner, name, digests: text("spec").split(".").filter(Boolean) };
  }

  /** Also of a mark that has lost its other labels. */
  clusterOf(labels: Labels): string | undefined {
    return this.#readText(labels, "cluster") || undefined;
  }

  /** A spec's labels, and the ledger of their keys. Only a label in the ledger is ever taken off again. */
  withLedger(labels: Labels): Labels {
    return { ...labels, ...this.#writeParts("labels", Object.keys(labels).map(digest).sort().join("")) };
  }

  /** The keys of the labels that a spec has put on this server, and those of their ledger. */
  ledgerKeys(labels: Labels): string[] {
    const parts = this.#readParts(labels, "labels");
    const ledger = new Set(split(parts.join(""), DIGEST_LENGTH));
    return [
      ...Object.keys(labels).filter((key) => ledger.has(digest(key))),
      ...parts.map((_, i) => this.#partKey("labels", i)),
    ];
  }

  /** Text that is too long for a label, or has the wrong characters, goes in hexadecimal into several. */
  #writeText(key: string, text: string): Labels {
    if (LABEL_VALUE.test(text)) return { [this.#prefix + key]: text };
    return this.#writeParts(key, Buffer.from(text).toString("hex"));
  }

  #readText(labels: Labels, key: string): string {
    return labels[this.#prefix + key] || Buffer.from(this.#readParts(labels, key).join(""), "hex").toString();
  }

  #writeParts(key: string, hex: string): Labels {
    return Object.fromEntries(split(hex, PART_LENGTH).map((part, i) => [this.#partKey(key, i), part]));
  }

  #readParts(labels: Labels, key: string): string[] {
    const parts: string[] = [];
    for (let part = labels[this.#partKey(key, 0)]; part; part = labels[this.#partKey(key, parts.length)]) {
      parts.push(part);
    }
    return parts;
  }

  #partKey(key: string, index: number): string {
    return `${this.#prefix}${key}.${index}`;
  }
}

const split = (text: string, length: number) => text.match(new RegExp(`.{1,${length}}`, "g")) ?? [];
