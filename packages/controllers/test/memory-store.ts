import { refusal } from "@mooring/core/internal";

export const apiError = (code: number, message: string) =>
  refusal("Kubernetes", code, { kind: "Status", code, message });

export const keyOf = ({ namespace, name }) => (namespace ? `${namespace}/${name}` : name);

export const copy = (value) => value && JSON.parse(JSON.stringify(value));

/** RFC 7386. */
export function mergePatch(target, patch) {
  if (typeof patch !== "object" || patch === null || Array.isArray(patch)) return patch;
  const merged = { ...target };
  for (const [key, value] of Object.entries(patch)) {
    if (value === null) delete merged[key];
    else if (value !== undefined) merged[key] = mergePatch(merged[key], value);
  }
  return merged;
}

/** The objects of an in-memory cluster, under those of the API server's rules that the controllers meet. */
export class MemoryStore {
  version = 0;
  readonly #tables = new Map<string, Map<string, object>>();
  readonly #clock;
  readonly #onChange;

  constructor(clock, onChange: (resource: string, event: { type: string; object: object }) => void) {
    this.#clock = clock;
    this.#onChange = onChange;
  }

  table(resource: string) {
    if (!this.#tables.has(resource)) this.#tables.set(resource, new Map());
    return this.#tables.get(resource);
  }

  read(resource: string, name) {
    const object = this.table(resource).get(keyOf(name));
    if (!object) throw apiError(404, `${resource} "${name.name}" not found`);
    return object;
  }

  create(resource: string, object) {
    if (this.table(resource).has(keyOf(object.metadata))) throw apiError(409, `${resource} already exists`);
    const uid = `${String(this.version + 1).padStart(8, "0")}-0000-4000-8000-000000000000`;
    return this.#commit(
      resource,
      "ADDED",
      mergePatch(copy(object), { metadata: { uid, creationTimestamp: this.#now() } }),
    );
  }

  update(resource: string, object) {
    const old = this.read(resource, object.metadata);
    this.#checkPreconditions(old, object.metadata);
    if (old.spec?.providerID && old.spec.providerID !== object.spec.providerID) {
      throw apiError(422, "spec.providerID: Forbidden: node updates may not change providerID");
    }
    const { uid, resourceVersion } = old.metadata;
    const next = withDefaults(resource, mergePatch(copy(object), { metadata: { uid, resourceVersion } }));
    if (JSON.stringify(next) === JSON.stringify(old)) return old;
    const isReleased = next.metadata.deletionTimestamp && !next.metadata.finalizers?.length;
    return this.#commit(resource, isReleased ? "DELETED" : "MODIFIED", next);
  }

  delete(resource: string, target) {
    const old = this.read(resource, target);
    this.#checkPreconditions(old, target);
    if (!old.metadata.finalizers?.length) this.#commit(resource, "DELETED", old);
    else
      this.update(
        resource,
        mergePatch(old, { metadata: { deletionTimestamp: old.metadata.deletionTimestamp ?? this.#now() } }),
      );
  }

  #checkPreconditions({ metadata }, { uid = metadata.uid, resourceVersion = metadata.resourceVersion }) {
    if (uid !== metadata.uid || resourceVersion !== metadata.resourceVersion) {
      throw apiError(409, "the object has been modified");
    }
  }

  #commit(resource: string, type: string, draft) {
    const object = mergePatch(draft, { metadata: { resourceVersion: String(++this.version) } });
    if (type === "DELETED") this.table(resource).delete(keyOf(object.metadata));
    else this.table(resource).set(keyOf(object.metadata), object);
    this.#onChange(resource, { type, object });
    return object;
  }

  #now() {
    return new Date(this.#clock.now()).toISOString();
  }
}

function withDefaults(resource: string, object) {
  if (resource !== "services") return object;
  if (object.spec.type !== "LoadBalancer") {
    return mergePatch(object, {
      spec: { loadBalancerClass: null },
      status: { loadBalancer: { ingress: null } },
    });
  }
  for (const entry of object.status?.loadBalancer?.ingress ?? []) if (entry.ip) entry.ipMode ??= "VIP";
  return object;
}
