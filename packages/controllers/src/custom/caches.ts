import { CloudError } from "@mooring/core";
import {
  isSameKind,
  type Kind,
  type KubeObject,
  kindSchema,
  type ObjectName,
  type Stored,
} from "@mooring/core/internal";
import type { Cache } from "../cluster/cache.ts";
import { type Identified, isNewer, keyOf } from "../cluster/objects.ts";
import { type Filter, matcherOf, selectionOf } from "../cluster/selectors.ts";

/** All that one controller watches. A kind can have several caches, each with its own selection. */
export class Caches {
  readonly #caches: readonly Cache<KubeObject>[];
  readonly #hidden: Cache<KubeObject> | undefined;

  /** `hidden` learns of the controller's writes like the others, and is never read through them. */
  constructor(caches: readonly Cache<KubeObject>[], hidden?: Cache<KubeObject>) {
    this.#caches = [...new Set(caches)];
    this.#hidden = hidden;
  }

  has(kind: Kind): boolean {
    return this.#of(kind).length > 0;
  }

  /** Unlike `get`, it does not mind a kind that is not watched. */
  peek(kind: Kind, metadata: ObjectName): KubeObject | undefined {
    return this.#of(kind).reduce<KubeObject | undefined>(
      (best, cache) => newerOf(best, cache.get(keyOf({ metadata }))),
      undefined,
    );
  }

  get<T>(kind: Kind<T>, name: ObjectName): Stored<T> | undefined {
    this.#covering(kind, name.namespace);
    return this.peek(kind, name) as Stored<T> | undefined;
  }

  list<T>(kind: Kind<T>, filter: Filter | undefined): Stored<T>[] {
    const selection = selectionOf(checkKind(kind), filter);
    const objects = new Map<string, KubeObject>();
    for (const object of this.#covering(kind, selection.namespace).flatMap((cache) => cache.all())) {
      objects.set(keyOf(object), newerOf(objects.get(keyOf(object)), object) ?? object);
    }
    // In the order of their keys, so that a reconcile does not depend on the order in which they came.
    const sorted = [...objects].sort(([a], [b]) => (a < b ? -1 : 1)).map(([, object]) => object);
    return sorted.filter(matcherOf(selection)) as Stored<T>[];
  }

  learn(kind: Kind, asked: Identified, answer: KubeObject | undefined): void {
    for (const cache of this.#of(kind)) cache.learn(asked, answer);
    if (this.#hidden && isSameKind(this.#hidden.source.kind, kind)) this.#hidden.learn(asked, answer);
  }

  #of(kind: Kind): Cache<KubeObject>[] {
    return this.#caches.filter(({ source }) => isSameKind(source.kind, kind));
  }

  /** An empty answer about what is not watched would pass for absence. */
  #covering(kind: Kind, namespace: string | undefined): Cache<KubeObject>[] {
    const caches = this.#of(kind).filter(
      ({ source: { selection } }) => !namespace || (selection.namespace ?? namespace) === namespace,
    );
    if (caches.length > 0) return caches;
    const where = this.has(kind) ? ` in the namespace ${namespace}` : "";
    throw new CloudError(`The controller does not watch the kind ${kind.kind}${where}.`, {
      code: "invalid-argument",
      hint: "Add it to watches, or ask the API server with `await read(…)` or `await readAll(…)`.",
    });
  }
}

const newerOf = (a: KubeObject | undefined, b: KubeObject | undefined) =>
  !a || (b && isNewer(b, a)) ? b : a;

const validKinds = new WeakSet<Kind>();

export function checkKind<T>(kind: Kind<T>): Kind<T> {
  if (validKinds.has(kind)) return kind;
  if (kindSchema.safeParse(kind).success) {
    validKinds.add(kind);
    return kind;
  }
  throw new CloudError("Expected a kind as the first argument.", {
    code: "invalid-argument",
    hint: "Pass one of kinds, such as kinds.Node, or what defineKind gives.",
  });
}
