import { isCloudError } from "@mooring/core";
import { unlessNotFound } from "@mooring/core/driver";
import type { Cluster, WatchEvent } from "./cluster.ts";
import { type KubeObject, keyOf, type Resources, uidOf, type Write } from "./objects.ts";

const MAX_CONFLICTS = 5;

export type Watched = "nodes" | "services";

/** `before` is unset for a new object and `after` for a deleted one. The two always have one UID. */
export type Listener<T> = (before: T | undefined, after: T | undefined) => void;

/**
 * The latest known state of one resource. Our own writes show at once, and a late event never undoes them.
 * An object is replaced and never changed, so providers may be told that the Nodes are `immutableNodes`.
 */
export class Cache<R extends Watched> {
  readonly resource: R;
  readonly #cluster: Cluster;
  readonly #trim: (object: Resources[R]) => Resources[R];
  readonly #objects = new Map<string, Resources[R]>();
  /** Deleted objects of which the watch may still have events to deliver. */
  #buried = new Set<string>();
  readonly #listeners: Listener<Resources[R]>[] = [];

  constructor(cluster: Cluster, resource: R, trim: (object: Resources[R]) => Resources[R]) {
    this.#cluster = cluster;
    this.resource = resource;
    this.#trim = trim;
  }

  get(key: string): Resources[R] | undefined {
    return this.#objects.get(key);
  }

  all(): Resources[R][] {
    return [...this.#objects.values()];
  }

  onChange(listener: Listener<Resources[R]>): void {
    this.#listeners.push(listener);
  }

  /** Lists everything, and gives the version to watch from. A list that fails half way changes nothing. */
  async load(signal: AbortSignal | undefined): Promise<string> {
    const earlier = new Map(this.#objects);
    const listed = new Map<string, Resources[R]>();
    let cursor: { resourceVersion: string; continue?: string } | undefined;
    do {
      const page = await this.#cluster.list(this.resource, cursor?.continue, signal);
      for (const object of page.items) {
        const known = this.get(keyOf(object));
        const isKnown = known?.metadata.resourceVersion === object.metadata.resourceVersion;
        listed.set(keyOf(object), known && isKnown ? known : this.#trim(object));
      }
      cursor = page.metadata;
    } while (cursor.continue);

    for (const [key, object] of this.#objects) if (!listed.has(key)) this.#remove(object);
    // The list outranks what was known before it began, even with a lower version: etcd may have been restored.
    for (const [key, object] of listed) this.#store(object, this.get(key) === earlier.get(key));
    this.#buried = new Set([...listed.values()].map(uidOf).filter((uid) => this.#buried.has(uid)));
    return cursor.resourceVersion;
  }

  apply({ type, object }: WatchEvent<Resources[R]>): void {
    if (type === "ADDED" || type === "MODIFIED") this.#store(this.#trim(object));
    if (type !== "DELETED") return;
    this.#remove(object);
    this.#buried.delete(uidOf(object));
  }

  /**
   * Writes the patch that `change` gives for the object's latest state, and asks again if someone else
   * wrote first. Gives the outcome, or `undefined` if the object is gone or has been replaced.
   */
  async edit(
    object: KubeObject,
    change: Write<Resources[R]>,
    signal: AbortSignal,
  ): Promise<Resources[R] | undefined> {
    for (let conflicts = 1; ; conflicts++) {
      const current = this.#current(object);
      const patch = current && change(current);
      if (!patch) return current;
      const metadata = { ...patch.metadata, resourceVersion: current.metadata.resourceVersion };
      try {
        const written = this.#cluster.patch(this.resource, current.metadata, { ...patch, metadata }, signal);
        return this.#learn(object, await unlessNotFound(written));
      } catch (error) {
        if (!isCloudError(error, "conflict") || conflicts >= MAX_CONFLICTS) throw error;
        await this.refresh(object, signal);
      }
    }
  }

  /** Reads one object from the API server. Gives `undefined` if it is gone or has been replaced. */
  async refresh(object: KubeObject, signal: AbortSignal): Promise<Resources[R] | undefined> {
    return this.#learn(
      object,
      await unlessNotFound(this.#cluster.get(this.resource, object.metadata, signal)),
    );
  }

  #current(object: KubeObject): Resources[R] | undefined {
    const current = this.get(keyOf(object));
    return current && uidOf(current) === uidOf(object) ? current : undefined;
  }

  #learn(asked: KubeObject, answer: Resources[R] | undefined): Resources[R] | undefined {
    if (!this.#current(asked)) return undefined;
    if (answer && uidOf(answer) === uidOf(asked)) {
      const trimmed = this.#trim(answer);
      this.#store(trimmed);
      return trimmed;
    }
    // If another has taken its name, the watch will bring that one.
    this.#buried.add(uidOf(asked));
    this.#remove(asked);
    return undefined;
  }

  #store(object: Resources[R], outranks = false): void {
    const known = this.get(keyOf(object));
    if (known === object || this.#buried.has(uidOf(object))) return;
    if (known && !outranks && !isNewer(object, known)) return;
    if (known && uidOf(known) !== uidOf(object)) this.#remove(known);
    const before = this.#current(object);
    this.#objects.set(keyOf(object), object);
    for (const listener of this.#listeners) listener(before, object);
  }

  #remove(object: KubeObject): void {
    const before = this.#current(object);
    if (!before) return;
    this.#objects.delete(keyOf(object));
    for (const listener of this.#listeners) listener(before, undefined);
  }
}

/** Versions of one resource are decimal numbers of any length. */
function isNewer({ metadata: a }: KubeObject, { metadata: b }: KubeObject): boolean {
  const [ours = "", theirs = ""] = [a.resourceVersion, b.resourceVersion];
  return ours.length === theirs.length ? ours > theirs : ours.length > theirs.length;
}
