import { CloudError, isCloudError } from "@mooring/core";
import { unlessNotFound } from "@mooring/core/driver";
import {
  type Kind,
  type KubeObject,
  kinds,
  type ObjectName,
  type Selection,
  type Stored,
} from "@mooring/core/internal";
import { MAX_CONFLICTS } from "../cluster/cache.ts";
import type { Client } from "../cluster/client.ts";
import { asJSON, differWithin, mergePatch, splitPatch } from "../cluster/merge-patch.ts";
import { copyOf, isSameJSON, withinDepth } from "../cluster/nesting.ts";
import { type Identified, isNewer, keyOf } from "../cluster/objects.ts";
import type { Caches } from "./caches.ts";

/** Says that a patch was worked out from fields that someone else has changed since. */
export class StaleWrite extends CloudError {
  constructor(object: KubeObject) {
    super(`${object.kind} ${keyOf(object)} was changed by someone else in a field that the patch sets.`, {
      code: "conflict",
      hint: "Let this error end the reconcile, which then runs again, or give patch a function.",
    });
  }
}

export type PatchSource = object | ((current: KubeObject) => object | undefined);

/** The requests of one reconcile. Every answer goes into the caches, and no write undoes what it has not seen. */
export class Session {
  readonly #client: Client;
  readonly #caches: Caches;
  readonly #signal: AbortSignal;
  readonly #onWritten: (object: KubeObject) => void;
  /** What the reconcile has been given, the latest last. A write that names only a key is based on that. */
  readonly #shown: (readonly KubeObject[])[] = [];
  /** By UID, each object that it has patched: as it knows it, and as the API server left it. */
  readonly #patched = new Map<string, { known: KubeObject; stored: KubeObject }>();

  constructor(client: Client, caches: Caches, signal: AbortSignal, onWritten: (object: KubeObject) => void) {
    this.#client = client;
    this.#caches = caches;
    this.#signal = signal;
    this.#onWritten = onWritten;
  }

  show<T extends KubeObject>(objects: T[]): T[] {
    this.#shown.push([...objects]);
    return objects;
  }

  /** The reconcile may have edited its copy, and a patch made from that must not seem needless. */
  original(copy: KubeObject): KubeObject {
    const { uid, resourceVersion } = copy.metadata;
    const isIt = ({ metadata }: KubeObject) =>
      metadata.uid === uid && metadata.resourceVersion === resourceVersion;
    return Object.isFrozen(copy) ? copy : (this.#latestShown(isIt) ?? asJSON(copy));
  }

  /** The object of this name as the reconcile last saw it, or else as it is. */
  async find(kind: Kind, name: ObjectName): Promise<KubeObject | undefined> {
    const key = keyOf({ metadata: name });
    const shown = this.#latestShown((object) => isOf(kind, object) && keyOf(object) === key);
    return shown ?? this.#caches.peek(kind, name) ?? this.read(kind, name);
  }

  async read(kind: Kind, name: ObjectName): Promise<KubeObject | undefined> {
    const known = this.#caches.peek(kind, name);
    const object = await unlessNotFound(this.#client.get(kind, name, this.#signal));
    if (known && known.metadata.uid !== object?.metadata.uid) this.#caches.learn(kind, known, undefined);
    return object && this.#take(kind, object);
  }

  async readAll<T>(kind: Kind<T>, selection: Selection): Promise<Stored<T>[]> {
    const objects: Stored<T>[] = [];
    for await (const { items } of this.#client.pages(kind, selection, this.#signal)) objects.push(...items);
    return this.show(objects).map(copyOf);
  }

  async create<T>(kind: Kind<T>, object: Identified): Promise<Stored<T>> {
    const body = withinDepth(object, `The new ${kind.kind}`);
    return this.#take(kind, await this.#client.create<unknown>(kind, body, this.#signal)) as Stored<T>;
  }

  /** Each request carries the version that it is meant for. Gives `undefined` if the object is gone or replaced. */
  async patch(kind: Kind, seen: KubeObject, source: PatchSource): Promise<KubeObject | undefined> {
    const { uid } = seen.metadata;
    const earlier = this.#patched.get(uid);
    let { known, stored } =
      earlier && isNewer(earlier.stored, seen) ? earlier : { known: seen, stored: seen };
    const cached = this.#caches.peek(kind, seen.metadata);
    if (cached?.metadata.uid === uid && isNewer(cached, stored)) stored = cached;

    // A patch with a status takes two requests, and a function is not asked about its own first half.
    let parts: object[] = [];
    let [basis, isHalfWritten] = [known, false];
    for (let conflicts = 1; ; conflicts++) {
      if (!isHalfWritten) {
        basis = typeof source === "function" ? stored : known;
        const patch = typeof source === "function" ? (source(copyOf(stored)) ?? {}) : source;
        parts = splitPatch(asJSON(withinDepth(patch, `The patch of ${kind.kind} ${keyOf(seen)}`)));
      }
      try {
        for (const part of parts) {
          // Even if the write would change nothing: of two who count up from 1, the second must not settle for 2.
          if (differWithin(part, basis, stored)) throw new StaleWrite(stored);
          const written = await this.#write(kind, stored, part);
          if (!written) return undefined;
          const isUndisturbed = known.metadata.resourceVersion === stored.metadata.resourceVersion;
          [known, stored] = [isUndisturbed ? written : mergePatch(known, part), written];
          this.#patched.set(uid, { known, stored });
          [parts, isHalfWritten] = [parts.slice(1), true];
        }
        this.#shown.unshift([stored]);
        return copyOf(stored);
      } catch (error) {
        if (!isCloudError(error, "conflict") || error instanceof StaleWrite || conflicts >= MAX_CONFLICTS)
          throw error;
        const fresh = await this.#refresh(kind, seen);
        if (!fresh) return undefined;
        stored = fresh;
      }
    }
  }

  async remove(kind: Kind, object: KubeObject): Promise<void> {
    const { namespace, name, uid } = object.metadata;
    await this.#end(kind, object, this.#client.delete(kind, { namespace, name, uid }, this.#signal));
  }

  async evict(pod: KubeObject): Promise<boolean> {
    return (await this.#end(kinds.Pod, pod, this.#client.evict(pod.metadata, this.#signal))) ?? true;
  }

  async #write(kind: Kind, stored: KubeObject, patch: object) {
    if (isSameJSON(mergePatch(stored, patch), stored)) return stored;
    const { metadata } = stored;
    const versioned = {
      ...patch,
      metadata: { ...Object(patch).metadata, resourceVersion: metadata.resourceVersion },
    };
    const written = await unlessNotFound(this.#client.patch(kind, metadata, versioned, this.#signal));
    if (written && isNewer(written, stored)) this.#onWritten(written);
    if (!written && "status" in patch && (await this.#refresh(kind, stored))) throw noStatusSubresource(kind);
    // The write that removes the last finalizer is answered with the object that it has deleted.
    const isGone = written?.metadata.deletionGracePeriodSeconds === 0 && !written.metadata.finalizers?.length;
    this.#caches.learn(kind, stored, isGone ? undefined : written);
    return written;
  }

  /** Sends a request that deletes an object, and finds out whether a finalizer or a grace period keeps it for now. */
  async #end<T>(kind: Kind, object: KubeObject, request: Promise<T>): Promise<T | undefined> {
    try {
      const outcome = await request;
      if (outcome !== false && this.#caches.has(kind)) await this.#refresh(kind, object);
      return outcome;
    } catch (error) {
      // A conflict usually says that another has taken the name.
      if (!isCloudError(error, "not-found", "conflict") || (await this.#refresh(kind, object))) throw error;
      return undefined;
    }
  }

  async #refresh(kind: Kind, object: KubeObject): Promise<KubeObject | undefined> {
    const fresh = await unlessNotFound(this.#client.get(kind, object.metadata, this.#signal));
    this.#caches.learn(kind, object, fresh);
    return fresh?.metadata.uid === object.metadata.uid ? fresh : undefined;
  }

  #latestShown(test: (object: KubeObject) => boolean): KubeObject | undefined {
    return this.#shown.findLast((objects) => objects.some(test))?.find(test);
  }

  #take(kind: Kind, object: KubeObject): KubeObject {
    this.#caches.learn(kind, object, object);
    this.show([object]);
    return copyOf(object);
  }
}

const isOf = (kind: Kind, object: KubeObject) =>
  object.kind === kind.kind && object.apiVersion === kind.apiVersion;

function noStatusSubresource({ kind }: Kind): CloudError {
  return new CloudError(`The kind ${kind} has no status subresource.`, {
    code: "unsupported",
    hint: "Add `subresources: { status: {} }` to the version in its CustomResourceDefinition.",
  });
}
