import { abortable } from "@mooring/core/driver";
import type { KubeObject, ObjectName, Page } from "@mooring/core/internal";
import { PAGE_SIZE } from "../cluster/api-server.ts";
import type { Cluster, Scope } from "../cluster/cluster.ts";
import { asJSON } from "../cluster/merge-patch.ts";
import { keyOf } from "../cluster/objects.ts";
import type { Evictions } from "./eviction.ts";
import { apiError, checkFields } from "./rules.ts";
import type { Store } from "./store.ts";
import type { ClusterRequest } from "./types.ts";
import type { Watches } from "./watches.ts";

interface Server {
  readonly store: Store;
  readonly watches: Watches;
  readonly evictions: Evictions;
  /** Logs a request, and lets the test's faults have their way with it. */
  handle(request: ClusterRequest, perform: () => unknown): unknown;
}

export const byKey = (a: KubeObject, b: KubeObject) => (keyOf(a) < keyOf(b) ? -1 : 1);

/** One client's way into a fake cluster. */
export function connect(
  { store, watches, evictions, handle }: Server,
  killed: AbortSignal | undefined,
): Cluster {
  /** By its `continue`, the rest of each list that is under way, as it was when the list began. */
  const unread = new Map<string, Page<KubeObject>>();
  let pages = 0;

  async function call<T>(request: ClusterRequest, signal: AbortSignal | undefined, perform: () => T) {
    const checkAlive = () => {
      signal?.throwIfAborted();
      killed?.throwIfAborted();
    };
    checkAlive();
    const guarded = () => {
      checkAlive();
      return asJSON(perform());
    };
    const answer = Promise.resolve().then(() => handle(request, guarded));
    return abortable(abortable(answer as Promise<T>, signal), killed);
  }

  function page(from: string | undefined, { kind, ...selection }: Scope): Page<KubeObject> {
    const rest = from
      ? unread.get(from)
      : {
          items: store.select(kind, selection).sort(byKey),
          metadata: { resourceVersion: String(store.version) },
        };
    if (!rest) throw apiError(410, "the continue parameter is too old");
    unread.delete(from ?? "");
    const next = rest.items.length > PAGE_SIZE ? String(++pages) : undefined;
    if (next) unread.set(next, { ...rest, items: rest.items.slice(PAGE_SIZE) });
    return { items: rest.items.slice(0, PAGE_SIZE), metadata: { ...rest.metadata, continue: next } };
  }

  const about = (verb: ClusterRequest["verb"], resource: string, metadata: ObjectName) => ({
    verb,
    resource,
    key: keyOf({ metadata }),
  });

  return {
    get: (resource, name, signal, { kind }) =>
      call(about("get", resource, name), signal, () => store.get(kind, name)),
    list: (resource, from, signal, scope) =>
      call({ verb: "list", resource }, signal, () => page(from, scope)),
    async *watch(resource, since, signal, scope) {
      await call({ verb: "watch", resource }, signal, () => checkFields(scope.kind, scope));
      for await (const event of watches.follow(scope, since, signal)) if (!killed?.aborted) yield event;
    },
    create(resource, object, signal, { kind }) {
      const request = about("create", kind.plural, object.metadata);
      if (resource === kind.plural) return call(request, signal, () => store.create(object, kind));
      return call({ ...request, subresource: "eviction" }, signal, () => {
        evictions.evict({ ...object.metadata, ...Object(object).deleteOptions?.preconditions });
        return object;
      });
    },
    replace: (resource, object, signal, { kind }) =>
      call(about("update", resource, object.metadata), signal, () =>
        store.replace(kind, object as KubeObject),
      ),
    patch(resource, name, patch, signal, { kind }) {
      const request = {
        ...about("patch", resource, name),
        ...("status" in patch && { subresource: "status" as const }),
      };
      return call(request, signal, () => store.patch(kind, name, patch));
    },
    delete: (resource, target, signal, { kind }) =>
      call(about("delete", resource, target), signal, () => store.delete(kind, target)),
  };
}
