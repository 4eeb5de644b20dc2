import { readOptions } from "@mooring/core/driver";
import { clockOption, type Kind, type KubeObject, kinds, type Stored } from "@mooring/core/internal";
import { z } from "zod";
import type { WatchEvent } from "../cluster/cluster.ts";
import { asJSON, splitPatch } from "../cluster/merge-patch.ts";
import { type Key, nameOf, selectionOf } from "../cluster/selectors.ts";
import { checkKind } from "../custom/caches.ts";
import { byKey, connect } from "./connection.ts";
import { Evictions } from "./eviction.ts";
import { Faults } from "./faults.ts";
import { Kubelets } from "./kubelets.ts";
import { Store } from "./store.ts";
import type { ClusterRequest, FakeCluster, FakeClusterOptions, Manifest } from "./types.ts";
import { Watches } from "./watches.ts";

/**
 * Makes a Kubernetes API in memory, for any kind.
 *
 * @example
 * const kubernetes = createFakeCluster({ clock });
 * const running = createController({ ...definition, kubernetes, clock }).run(signal);
 * kubernetes.create({ apiVersion: "example.com/v1", kind: "Pool", metadata: { name: "a" }, spec: { size: 3 } });
 * await clock.advance(60_000);
 */
export function createFakeCluster(options: FakeClusterOptions = {}): FakeCluster {
  const { clock } = readOptions(z.strictObject({ clock: clockOption }), options);
  const observers: ((change: WatchEvent<KubeObject>) => void)[] = [];
  const faults = new Faults();
  const watches = new Watches(clock, (change) => cluster.watchDelay(change));
  const store: Store = new Store(clock, (change) => {
    watches.publish(change);
    for (const observe of observers) observe(asJSON({ type: change.type, object: change.object }));
    kubelets.react(change);
  });
  const [kubelets, evictions] = [new Kubelets(store, clock), new Evictions(store)];
  const named = (kind: Kind, key: Key) => nameOf(checkKind(kind), key, "default");

  function handle(request: ClusterRequest, perform: () => unknown) {
    cluster.requests.push(request);
    return cluster.intercept(request, () => faults.around(request, perform));
  }

  const cluster: FakeCluster = {
    create: <T extends Manifest>(object: T) => asJSON(store.create(object)) as Stored<T>,
    get: (kind, key) => asJSON(store.find(kind, named(kind, key))),
    list: (kind, filter) => asJSON(store.select(kind, selectionOf(checkKind(kind), filter)).sort(byKey)),
    patch(kind, key, source) {
      const name = named(kind, key);
      let object: KubeObject = store.get(kind, name);
      const patch = typeof source === "function" ? source(asJSON(store.get(kind, name))) : source;
      for (const part of splitPatch(Object(patch))) object = store.patch(kind, name, part);
      return asJSON(object) as Stored<never>;
    },
    delete: (kind, key) => store.delete(kind, named(kind, key)),

    join: (server, joinOptions) => asJSON(kubelets.join(server, joinOptions)),
    setReady: (name, ready) => kubelets.setReady(name, ready),
    heartbeat: (name) => kubelets.heartbeat(name),

    get events() {
      return asJSON(store.select(kinds.Event));
    },
    requests: [],
    observe: (observer) => void observers.push(observer),

    failNext: (fault = {}) => faults.add(fault),
    clearFaults: () => faults.clear(),
    intercept: (_, perform) => perform(),
    watchDelay: () => 0,
    stallWatches: () => watches.stall(),
    expireWatches: () => watches.expire(),
    connect: ({ killed } = {}) => connect({ store, watches, evictions, handle }, killed),
  };
  for (const name of ["kube-system", "kube-node-lease", "default"])
    store.create({ apiVersion: "v1", kind: "Namespace", metadata: { name } });
  return cluster;
}
