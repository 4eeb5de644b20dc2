import { createHash } from "node:crypto";
import type { KubeObject } from "@mooring/core/internal";
import type { Source } from "../cluster/cache.ts";

const digestOf = (value: unknown) =>
  createHash("sha256").update(JSON.stringify(value)).digest("hex").slice(0, 8);

/**
 * A controller's finalizer. An object can stop matching the controller's selectors while it has the finalizer, so a
 * controller with selectors also labels what it holds, and watches that label. The label's value stands for the
 * selectors, because the shards of one controller share a finalizer and must not finalize each other's objects.
 */
export class Finalizer {
  /** The objects that this controller was the last to select. Unset if it selects all. */
  readonly held: Source<KubeObject> | undefined;
  readonly #name: string;
  readonly #label: string;
  readonly #value: string;
  /** The UIDs labelled since they were last selected. Two controllers that select one object must not take turns. */
  readonly #labelled = new Set<string>();

  constructor(name: string, source: Source<KubeObject>) {
    const { namespace, labelSelector, fieldSelector } = source.selection;
    this.#name = name;
    this.#label = `${name.split("/")[0]}/held-by-${digestOf(name)}`;
    this.#value = digestOf([labelSelector, fieldSelector]);
    const selection = { namespace, labelSelector: `${this.#label}=${this.#value}`, fieldSelector: undefined };
    this.held = labelSelector || fieldSelector ? { ...source, selection } : undefined;
  }

  isOn({ metadata }: KubeObject): boolean {
    return metadata.finalizers?.includes(this.#name) ?? false;
  }

  /** The patch that a selected object needs before it is reconciled, if any. */
  readonly add = (object: KubeObject) => {
    const { finalizers = [], labels, deletionTimestamp, uid } = object.metadata;
    if (deletionTimestamp) return undefined;
    const holder = labels?.[this.#label];
    const isLabelled = holder === undefined ? !this.held : holder === this.#value || this.#labelled.has(uid);
    if (isLabelled && this.isOn(object)) return undefined;
    return {
      metadata: {
        ...(!this.isOn(object) && { finalizers: [...finalizers, this.#name] }),
        ...(!isLabelled && { labels: { [this.#label]: this.#value } }),
      },
    };
  };

  /** The patch that puts the label back, after someone has replaced all of an object's labels. */
  readonly relabel = (object: KubeObject) =>
    this.isOn(object) && object.metadata.labels?.[this.#label] === undefined
      ? { metadata: { labels: { [this.#label]: this.#value } } }
      : undefined;

  readonly remove = ({ metadata: { finalizers, labels } }: KubeObject) => ({
    metadata: {
      finalizers: finalizers?.filter((name) => name !== this.#name),
      ...(labels?.[this.#label] !== undefined && { labels: { [this.#label]: null } }),
    },
  });

  onAdded({ metadata: { labels, uid } }: KubeObject): void {
    if (labels?.[this.#label] === this.#value) this.#labelled.add(uid);
  }

  onUnselected({ metadata }: KubeObject): void {
    this.#labelled.delete(metadata.uid);
  }
}
