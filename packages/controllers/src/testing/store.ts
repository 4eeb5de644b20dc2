import { isDeepStrictEqual } from "node:util";
import { type Clock, CloudError } from "@mooring/core";
import {
  groupOf,
  type Kind,
  type KindDefinition,
  type KubeObject,
  kinds,
  type ObjectName,
  type Selection,
  type Stored,
  timestamp,
} from "@mooring/core/internal";
import { NO_SUCH_RESOURCE } from "../cluster/api-server.ts";
import type { DeleteTarget, WatchEvent } from "../cluster/cluster.ts";
import { asJSON, mergePatch } from "../cluster/merge-patch.ts";
import { keyOf } from "../cluster/objects.ts";
import { matcherOf } from "../cluster/selectors.ts";
import { apiError, checkFields, rulesOf, validate } from "./rules.ts";
import type { Manifest } from "./types.ts";

export interface Change extends WatchEvent<KubeObject> {
  readonly before: KubeObject | undefined;
}

type Whole = KubeObject & { readonly status?: unknown };

interface Table {
  /** Unset until someone names the kind, since a manifest does not say whether it has namespaces. */
  kind?: KindDefinition;
  objects: Map<string, Whole>;
}

/** The objects of a fake cluster, under the API server's rules. A stored object is replaced and never changed. */
export class Store {
  version = 0;
  readonly #tables = new Map<string, Table>();
  readonly #clock: Clock;
  readonly #onChange: (change: Change) => void;

  constructor(clock: Clock, onChange: (change: Change) => void) {
    this.#clock = clock;
    this.#onChange = onChange;
    for (const kind of Object.values(kinds)) this.#objectsOf(kind);
  }

  find<T>(kind: Kind<T>, metadata: ObjectName): Stored<T> | undefined {
    return this.#objectsOf(kind).get(keyOf({ metadata })) as Stored<T> | undefined;
  }

  get<T>(kind: Kind<T>, name: ObjectName): Stored<T> {
    const object = this.find(kind, name);
    if (!object) throw apiError(404, `${kind.plural} "${name.name}" not found`);
    return object;
  }

  /** In the order of their creation. */
  select<T>(kind: Kind<T>, selection: Selection = {}): Stored<T>[] {
    checkFields(kind, selection);
    return [...this.#objectsOf(kind).values()].filter(matcherOf(selection)) as Stored<T>[];
  }

  create(manifest: Manifest, kind?: KindDefinition): KubeObject {
    if (typeof manifest?.apiVersion !== "string" || typeof manifest.kind !== "string" || !manifest.metadata) {
      throw new CloudError("Expected an object with apiVersion, kind and metadata.", {
        code: "invalid-argument",
        hint: 'Call it like create({ apiVersion: "example.com/v1", kind: "Pool", metadata: { name: "a" } }).',
      });
    }
    if (kind) this.#objectsOf(kind);
    const given = asJSON(manifest) as Whole & { metadata: { generateName?: string } };
    const table = this.#tableOf(given);
    const rules = rulesOf(table.kind);
    const { name, namespace, generateName, resourceVersion } = given.metadata;
    if (resourceVersion) throw apiError(500, "resourceVersion should not be set on objects to be created");
    const serial = this.version + 1;
    const draft = mergePatch(given, {
      metadata: {
        name: name || (generateName && generateName.slice(0, 58) + serial.toString(36).padStart(5, "0")),
        namespace: table.kind && (table.kind.namespaced ? namespace || "default" : null),
        uid: `${String(serial).padStart(8, "0")}-0000-4000-8000-000000000000`,
        generation: rules.hasGeneration ? 1 : null,
        creationTimestamp: timestamp(this.#clock.now()),
        deletionTimestamp: null,
        deletionGracePeriodSeconds: null,
      },
      status: null,
    });
    const object = normalised(mergePatch(draft, { status: rules.firstStatus?.(given) }), table);
    validate(object, undefined, rules);
    if (table.objects.has(keyOf(object))) throw apiError(409, `${given.kind} "${name}" already exists`);
    return this.#commit("ADDED", object, undefined);
  }

  /** One with a `status` goes to that subresource, which ignores the rest. */
  patch(kind: KindDefinition, name: ObjectName, patch: object): KubeObject {
    const old = this.get<unknown>(kind, name);
    const draft: Whole = mergePatch(old, asJSON(patch));
    if (!("status" in patch)) return this.replace(kind, draft, name);
    checkPreconditions(old, draft.metadata);
    return this.#update(old, { ...old, status: draft.status });
  }

  /** Leaves the status alone, and all that only the API server sets. */
  replace(kind: KindDefinition, draft: KubeObject, name: ObjectName = draft.metadata): KubeObject {
    const old: Whole = this.get(kind, name);
    if (keyOf(draft) !== keyOf(old))
      throw apiError(400, "the name of the object does not match the name on the URL");
    checkPreconditions(old, draft.metadata);
    const {
      uid,
      resourceVersion,
      generation,
      creationTimestamp,
      deletionTimestamp,
      deletionGracePeriodSeconds,
    } = old.metadata;
    const kept = {
      uid,
      resourceVersion,
      generation,
      creationTimestamp,
      deletionTimestamp,
      deletionGracePeriodSeconds,
    };
    return this.#update(old, { ...draft, metadata: { ...draft.metadata, ...kept }, status: old.status });
  }

  delete(kind: KindDefinition, target: DeleteTarget, graceSeconds?: number): void {
    const old = this.get<unknown>(kind, target);
    checkPreconditions(old, target);
    const { finalizers, generation, deletionTimestamp, deletionGracePeriodSeconds } = old.metadata;
    const seconds = Math.min(
      graceSeconds ?? rulesOf(kind).graceSeconds?.(old) ?? 0,
      deletionGracePeriodSeconds ?? Infinity,
    );
    if (seconds === 0 && !finalizers?.length) return void this.#commit("DELETED", old, old);
    if (seconds === deletionGracePeriodSeconds) return;
    const metadata = {
      deletionTimestamp: timestamp(this.#clock.now() + seconds * 1_000),
      deletionGracePeriodSeconds: seconds,
      generation: generation && !deletionTimestamp ? generation + 1 : generation,
    };
    this.#commit("MODIFIED", mergePatch(old, { metadata }), old);
  }

  #update(old: Whole, draft: Whole): KubeObject {
    const table = this.#tableOf(old);
    const next = normalised(asJSON(draft), table);
    validate(next, old, rulesOf(table.kind));
    if (isDeepStrictEqual(next, old)) return old;
    const { generation, finalizers, deletionGracePeriodSeconds } = next.metadata;
    if (deletionGracePeriodSeconds === 0 && !finalizers) {
      this.#commit("DELETED", old, old);
      return next;
    }
    const specOf = ({ metadata: _metadata, status: _status, ...spec }: Whole) => spec;
    const isNewSpec = generation && !isDeepStrictEqual(specOf(next), specOf(old));
    return this.#commit(
      "MODIFIED",
      isNewSpec ? mergePatch(next, { metadata: { generation: generation + 1 } }) : next,
      old,
    );
  }

  #commit(type: Change["type"], draft: KubeObject, before: KubeObject | undefined): KubeObject {
    const object = { ...draft, metadata: { ...draft.metadata, resourceVersion: String(++this.version) } };
    const { objects } = this.#tableOf(object);
    if (type === "DELETED") objects.delete(keyOf(object));
    else objects.set(keyOf(object), object);
    this.#onChange({ type, object, before });
    return object;
  }

  #tableOf(named: Pick<KindDefinition, "apiVersion" | "kind">): Table {
    const id = `${groupOf(named)}/${named.kind}`;
    const table = this.#tables.get(id) ?? { objects: new Map() };
    this.#tables.set(id, table);
    return table;
  }

  /** The first use of a kind stands in for its CRD. */
  #objectsOf(kind: KindDefinition): Map<string, Whole> {
    const table = this.#tableOf(kind);
    if (!table.kind) {
      const placed = [...table.objects.values()].map((object) =>
        mergePatch(object, {
          metadata: { namespace: kind.namespaced ? object.metadata.namespace || "default" : null },
        }),
      );
      Object.assign(table, { kind, objects: new Map(placed.map((object) => [keyOf(object), object])) });
    } else if (table.kind.plural !== kind.plural || table.kind.namespaced !== kind.namespaced) {
      throw apiError(404, NO_SUCH_RESOURCE);
    }
    return table.objects;
  }
}

function checkPreconditions({ metadata }: KubeObject, { uid, resourceVersion }: DeleteTarget): void {
  if ((uid && uid !== metadata.uid) || (resourceVersion && resourceVersion !== metadata.resourceVersion)) {
    throw apiError(
      409,
      `the object "${metadata.name}" has been modified; please apply your changes to the latest version`,
    );
  }
}

/** With its kind's defaults, and without the empty lists and maps that the API server drops from metadata. */
function normalised(object: Whole, { kind }: Table): Whole {
  const empty = (["labels", "annotations", "finalizers", "ownerReferences"] as const).filter(
    (field) => Object.keys(object.metadata[field] ?? {}).length === 0,
  );
  const tidy = mergePatch(object, { metadata: Object.fromEntries(empty.map((field) => [field, null])) });
  return rulesOf(kind).withDefaults?.(tidy) ?? tidy;
}
