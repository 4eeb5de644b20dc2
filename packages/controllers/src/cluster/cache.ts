import { isCloudError } from "@mooring/core";
import { unlessNotFound } from "@mooring/core/driver";
import { type Kind, type KubeObject, onAbort, type Selection } from "@mooring/core/internal";
import type { Client } from "./client.ts";
import type { WatchEvent } from "./cluster.ts";
import { type Identified, isNewer, keyOf, uidOf, type Write } from "./objects.ts";
import { matcherOf } from "./selectors.ts";

export const MAX_CONFLICTS = 5;

/** Which objects a cache holds, and how much of each. */
export interface Source<T> {
  readonly kind: Kind;
  readonly selection: Selection;
  /** `earlier` is what it gave for the version before. */
  trim(object: KubeObject, earlier?: T): T;
}

/** `before` is unset for a new object and `after` for a deleted one. The two always have one UID. */
export type Listener<T> = (before: T | undefined, after: T | undefined) => void;

/**
 * The latest known state of some objects of one kind. Our own writes show at once, and a late event never undoes them.
 * An object is replaced and never changed, so providers may be told that the Nodes are `immutableNodes`.
 */
export class Cache<T extends Identified> {
  readonly source: Source<T>;
  readonly #client: Client;
  readonly #selects: (object: Identified) => boolean;
  readonly #objects = new Map<string, T>();
  /** By UID, the objects that left ahead of the watch: deleted ones, or ones unselected as of a version. */
  readonly #departed = new Map<string, "deleted" | Identified>();
  readonly #listeners = new Set<Listener<T>>();
  /** How far the list and the watch have come. */
  #reached: Identified = { metadata: { name: "" } };

  constructor(client: Client, source: Source<T>) {
    this.#client = client;
    this.source = source;
    this.#selects = matcherOf(source.selection);
  }

  get(key: string): T | undefined {
    return this.#objects.get(key);
  }

  all(): T[] {
    return [...this.#objects.values()];
  }

  /** Listens until the signal aborts, since a shared cache can outlive a controller. */
  onChange(listener: Listener<T>, signal: AbortSignal): void {
    this.#listeners.add(listener);
    onAbort(signal, () => this.#listeners.delete(listener));
  }

  apply({ type, object }: WatchEvent<KubeObject>): void {
    this.#reach(object.metadata.resourceVersion);
    if (type === "ADDED" || type === "MODIFIED") this.#store(this.#trim(object));
    if (type !== "DELETED") return;
    // An object that leaves the selection is reported as deleted too, and a later write may have brought it back.
    if (!isNewer(this.#current(object) ?? object, object)) this.#remove(object);
  }

  /** Takes in what the API server has just said of an object, where `undefined` means that it is gone. */
  learn(asked: Identified, answer: KubeObject | undefined): T | undefined {
    const known = this.#current(asked);
    if (!answer || uidOf(answer) !== uidOf(asked)) {
      // If another has taken its name, the watch will bring that one.
      this.#departed.set(uidOf(asked), "deleted");
      this.#remove(asked);
      return undefined;
    }
    // The watch has overtaken the answer, and has seen the object go.
    if (!known && !isNewer(answer, this.#reached)) return undefined;
    const trimmed = this.#trim(answer);
    if (this.#selects(answer)) this.#store(trimmed);
    else if (!this.#hasDeparted(answer) && !isNewer(known ?? answer, answer)) {
      this.#departed.set(uidOf(answer), { metadata: answer.metadata });
      this.#remove(answer);
    }
    return trimmed;
  }

  /**
   * Writes the patch that `change` gives for the object's latest state, and asks again if someone else
   * wrote first. Gives the outcome, or `undefined` if the object is gone or has been replaced.
   */
  async edit(object: Identified, change: Write<T>, signal: AbortSignal): Promise<T | undefined> {
    for (let conflicts = 1; ; conflicts++) {
      const current = this.#current(object);
      const patch = current && change(current);
      if (!patch) return current;
      const metadata = { ...patch.metadata, resourceVersion: current.metadata.resourceVersion };
      try {
        const written = this.#client.patch(
          this.source.kind,
          current.metadata,
          { ...patch, metadata },
          signal,
        );
        return await this.#learnFrom(object, written);
      } catch (error) {
        if (!isCloudError(error, "conflict") || conflicts >= MAX_CONFLICTS) throw error;
        await this.refresh(object, signal);
      }
    }
  }

  /** Reads one object from the API server. Gives `undefined` if it is gone or has been replaced. */
  refresh(object: Identified, signal: AbortSignal): Promise<T | undefined> {
    return this.#learnFrom(object, this.#client.get(this.source.kind, object.metadata, signal));
  }

  async #learnFrom(object: Identified, call: Promise<KubeObject>): Promise<T | undefined> {
    const answer = await unlessNotFound(call);
    return this.#current(object) && this.learn(object, answer);
  }

  /** Nothing changes before `finish`, so a list that fails half way does no harm. */
  beginList() {
    const [earlier, departedEarlier] = [new Map(this.#objects), new Map(this.#departed)];
    const listed = new Map<string, T>();
    const add = (object: KubeObject) => void listed.set(keyOf(object), this.#trim(object));
    // The list outranks what was known before it began, even with a lower version: etcd may have been restored.
    const finish = (version: string) => {
      this.#reach(version);
      for (const [uid, mark] of departedEarlier)
        if (this.#departed.get(uid) === mark) this.#departed.delete(uid);
      for (const [key, object] of this.#objects) {
        const isAhead = object !== earlier.get(key) && isNewer(object, this.#reached);
        if (!listed.has(key) && !isAhead) this.#remove(object);
      }
      for (const [key, object] of listed) this.#store(object, this.get(key) === earlier.get(key));
    };
    return { add, finish };
  }

  /** Most versions come twice: in the answer to a write and from the watch, or in one list and the next. */
  #trim(object: KubeObject): T {
    const known = this.#current(object);
    const isKnown = known?.metadata.resourceVersion === object.metadata.resourceVersion;
    return known && isKnown ? known : this.source.trim(object, known);
  }

  #reach(resourceVersion: string): void {
    this.#reached = { metadata: { name: "", resourceVersion } };
  }

  #current(object: Identified): T | undefined {
    const current = this.get(keyOf(object));
    return current && uidOf(current) === uidOf(object) ? current : undefined;
  }

  #hasDeparted(object: Identified): boolean {
    const mark = this.#departed.get(uidOf(object));
    return mark !== undefined && (mark === "deleted" || !isNewer(object, mark));
  }

  #store(object: T, outranks = false): void {
    const known = this.get(keyOf(object));
    if (known === object || this.#hasDeparted(object)) return;
    if (known && !outranks && !isNewer(object, known)) return;
    if (known && uidOf(known) !== uidOf(object)) this.#remove(known);
    const before = this.#current(object);
    this.#objects.set(keyOf(object), object);
    for (const listener of this.#listeners) listener(before, object);
  }

  #remove(object: Identified): void {
    const before = this.#current(object);
    if (!before) return;
    this.#objects.delete(keyOf(object));
    for (const listener of this.#listeners) listener(before, undefined);
  }
}

/** A cache of any type, as one who feeds it sees it. */
export type Fed = Pick<Cache<Identified>, "source" | "beginList" | "apply">;

/** Fills caches of one kind and selection from one list, and gives the version to watch from. */
export async function load(
  client: Client,
  { kind, selection }: Source<unknown>,
  caches: readonly Fed[],
  signal: AbortSignal,
): Promise<string> {
  const listings = caches.map((cache) => cache.beginList());
  let version = "";
  for await (const { items, metadata } of client.pages(kind, selection, signal)) {
    for (const { add } of listings) items.forEach(add);
    version = metadata.resourceVersion;
  }
  signal.throwIfAborted();
  for (const { finish } of listings) finish(version);
  return version;
}
