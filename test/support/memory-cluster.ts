import type { Clock } from "@mooring/core";
import { abortable } from "@mooring/core/driver";
import { withSignals } from "@mooring/core/internal";
import {
  apiError,
  copy,
  keyOf,
  MemoryStore,
  mergePatch,
} from "../../packages/controllers/test/memory-store.ts";

export { apiError };

const PAGE_SIZE = 250;
/** How many changes a watch can resume across. An older version gets a 410. */
const HISTORY = 2_000;

const nameOf = (key: string) => {
  const [name, namespace] = key.split("/").reverse();
  return { name, namespace };
};

/**
 * A Kubernetes API in memory, on any clock. It has versions, conflicts, preconditions, finalizers, pages and
 * watches. It has no validation, no RBAC and no controllers, allocates no node ports, and never expires an Event.
 *
 * `connect()` gives what the controllers take as `kubernetes`. The other methods act as kubectl would,
 * at once and unlogged, and take keys such as `worker-1` or `default/web`.
 */
export function createMemoryCluster(clock: Clock) {
  const watches = new Set<{ resource: string; isStalled: boolean; push(event): void; end(error?): void }>();
  const observers: ((resource: string, event) => void)[] = [];
  let history = [];
  let compactedAt = 0;
  const store = new MemoryStore(clock, (resource, event) => {
    if (resource === "nodes" || resource === "services")
      history.push({ resource, event, version: store.version });
    if (history.length > 2 * HISTORY)
      [compactedAt, history] = [history.at(-HISTORY - 1).version, history.slice(-HISTORY)];
    for (const watch of watches) if (watch.resource === resource) watch.push(event);
    for (const observe of observers) observe(resource, event);
  });

  async function* watch(resource, { resourceVersion, timeoutSeconds }, signal: AbortSignal) {
    if (Number(resourceVersion) < compactedAt) throw apiError(410, "too old resource version");
    const queue = [];
    let wake = () => {};
    const enqueue = (item) => {
      if (!self.isStalled) queue.push(item);
      wake();
    };
    const self = {
      resource,
      isStalled: false,
      push(event) {
        const delayMs = cluster.watchDelay(resource, event);
        if (delayMs !== Number.POSITIVE_INFINITY) enqueue({ event, at: clock.now() + delayMs });
      },
      end: (error) => enqueue({ error, at: 0 }),
    };
    for (const past of history)
      if (past.resource === resource && past.version > Number(resourceVersion)) self.push(past.event);
    const ended = new AbortController();
    const timeOut = () => {
      enqueue({
        event: { type: "BOOKMARK", object: { metadata: { resourceVersion: String(store.version) } } },
        at: 0,
      });
      self.end(undefined);
    };
    clock.sleep(timeoutSeconds * 1_000, ended.signal).then(timeOut, () => {});
    watches.add(self);
    try {
      while (true) {
        while (queue.length === 0) await abortable(new Promise((resolve) => (wake = resolve)), signal);
        const { event, error, at } = queue.shift();
        if (at > clock.now()) await clock.sleep(at - clock.now(), signal);
        if (error) throw error;
        if (!event) return;
        yield copy(event);
      }
    } finally {
      watches.delete(self);
      ended.abort("ended");
    }
  }

  /** One client. Once `killed` aborts, nothing of it reaches the cluster any more, as when its process has died. */
  function connect({ killed }: { killed?: AbortSignal } = {}) {
    let snapshot = new Map();
    const call = (verb, resource, name, signal, perform) =>
      withSignals([signal, killed], async (either) => {
        const request = { verb, resource, key: name && keyOf(name) };
        cluster.requests.push(request);
        const guarded = () => {
          either.signal.throwIfAborted();
          return copy(perform());
        };
        return abortable(
          Promise.resolve().then(() => cluster.intercept(request, guarded)),
          either.signal,
        );
      });
    function page(resource, from) {
      if (!from)
        snapshot = new Map(snapshot).set(resource, {
          all: [...store.table(resource).values()],
          version: store.version,
        });
      const [{ all, version }, start] = [snapshot.get(resource), Number(from ?? 0)];
      const next = start + PAGE_SIZE < all.length ? String(start + PAGE_SIZE) : undefined;
      if (!next) snapshot.delete(resource);
      return {
        items: all.slice(start, start + PAGE_SIZE),
        metadata: { resourceVersion: String(version), continue: next },
      };
    }
    function patch(resource, name, body) {
      const part =
        "status" in body
          ? { status: body.status, metadata: { resourceVersion: body.metadata?.resourceVersion } }
          : body;
      return store.update(resource, mergePatch(store.read(resource, name), part));
    }
    return {
      get: (resource, name, signal) => call("get", resource, name, signal, () => store.read(resource, name)),
      list: (resource, from, signal) => call("list", resource, undefined, signal, () => page(resource, from)),
      create: (resource, object, signal) =>
        call("create", resource, object.metadata, signal, () => store.create(resource, object)),
      replace: (resource, object, signal) =>
        call("update", resource, object.metadata, signal, () => store.update(resource, object)),
      patch: (resource, name, body, signal) =>
        call("patch", resource, name, signal, () => patch(resource, name, body)),
      delete: (resource, target, signal) =>
        call("delete", resource, target, signal, () => store.delete(resource, target)),
      async *watch(resource, since, signal) {
        await call("watch", resource, undefined, signal, () => {});
        for await (const event of watch(resource, since, signal)) if (!killed?.aborted) yield event;
      },
    };
  }

  const cluster = {
    connect,
    /** Every request of every client. Empty it with `requests.length = 0`. */
    requests: [] as { verb: string; resource: string; key?: string }[],
    /** Replace it to stage faults: throw `apiError(…)` before or after `perform()`, wait, or change the object first. */
    intercept: (_request, perform) => perform(),
    /** Replace it to hold watch events back by so many ms. Order is kept, and `Infinity` drops the event. */
    watchDelay: (_resource, _event) => 0,
    /** The open watches go silent for good, as behind a dead connection. */
    stallWatches() {
      for (const open of watches) open.isStalled = true;
    },
    /** The open watches end with an error, and no earlier version can be resumed from. */
    expireWatches() {
      [compactedAt, history] = [store.version, []];
      for (const open of watches) open.end(apiError(410, "too old resource version"));
    },
    /** Calls back at every stored change, to check what must always hold. */
    observe: (observer) => void observers.push(observer),

    get: (resource, key) => copy(store.table(resource).get(key)),
    all: (resource) => copy([...store.table(resource).values()]),
    create: (resource, object) => copy(store.create(resource, object)),
    patch: (resource, key, patch) =>
      copy(store.update(resource, mergePatch(store.read(resource, nameOf(key)), patch))),
    delete: (resource, key) => store.delete(resource, nameOf(key)),
    /** The Events about the Node or Service of this name. */
    eventsOf: (name) => cluster.all("events").filter(({ involvedObject }) => involvedObject.name === name),
    /** What a kubelet does every ten seconds. */
    heartbeat(name) {
      const lease = {
        metadata: { namespace: "kube-node-lease", name },
        spec: { renewTime: new Date(clock.now()).toISOString() },
      };
      store[store.table("leases").has(keyOf(lease.metadata)) ? "update" : "create"]("leases", lease);
    },
    setReady(name, isReady) {
      const others =
        cluster.get("nodes", name).status.conditions?.filter(({ type }) => type !== "Ready") ?? [];
      const ready = { type: "Ready", status: isReady ? "True" : "Unknown" };
      cluster.patch("nodes", name, { status: { conditions: [ready, ...others] } });
    },
  };
  store.create("namespaces", { metadata: { name: "kube-system" } });
  return cluster;
}
