import { type Clock, CloudError } from "@mooring/core";
import {
  kinds,
  type Node,
  type Pod,
  type Stored,
  timestamp,
  UNINITIALIZED_TAINT,
} from "@mooring/core/internal";
import { buildNode } from "@mooring/core/testing";
import { conditionOf, isReady } from "../cluster/nodes.ts";
import { hasEnded, isOfKind } from "./rules.ts";
import type { Change, Store } from "./store.ts";
import type { JoiningServer, JoinOptions } from "./types.ts";

/** What the kubelets of a fake cluster do to their Nodes and Pods. */
export class Kubelets {
  readonly #store: Store;
  readonly #clock: Clock;

  constructor(store: Store, clock: Clock) {
    this.#store = store;
    this.#clock = clock;
  }

  join(server: JoiningServer, { initialized = true, ...options }: JoinOptions = {}): Stored<Node> {
    if (typeof server?.name !== "string") {
      throw new CloudError("Expected a server with a name.", {
        code: "invalid-argument",
        hint: "Pass the instance in the result of servers.ensure, one from servers.list, or what addServer gives.",
      });
    }
    // A kubelet lowers the case of its host name.
    const { name = server.name.toLowerCase(), taints = [] } = options;
    const address = server.address || server.addresses?.find(({ type }) => type === "InternalIP")?.address;
    const node = buildNode({
      ...options,
      name,
      address,
      systemUUID: server.systemUUID,
      providerID: initialized ? server.providerID : undefined,
      taints: initialized
        ? taints
        : [{ key: UNINITIALIZED_TAINT, value: "true", effect: "NoSchedule" }, ...taints],
      since: this.#clock.now(),
    });
    if (initialized && server.addresses) node.status.addresses = [...server.addresses];
    if (!this.#store.find(kinds.Node, { name })) this.#store.create(node);
    return this.#store.get(kinds.Node, { name });
  }

  setReady(name: string, ready: boolean): void {
    const node = this.#store.get(kinds.Node, { name });
    const [old, now, status] = [
      conditionOf(node, "Ready"),
      timestamp(this.#clock.now()),
      ready ? "True" : "Unknown",
    ];
    const condition = {
      type: "Ready",
      status,
      // It is Kubernetes that writes `Unknown`, about a kubelet that has fallen silent.
      lastHeartbeatTime: ready ? now : old?.lastHeartbeatTime,
      lastTransitionTime: old?.status === status ? old.lastTransitionTime : now,
    };
    const others = node.status.conditions?.filter((other) => other !== old) ?? [];
    this.#store.patch(kinds.Node, { name }, { status: { conditions: [condition, ...others] } });
  }

  heartbeat(name: string): void {
    const metadata = { namespace: "kube-node-lease", name };
    const spec = { holderIdentity: name, renewTime: new Date(this.#clock.now()).toISOString() };
    const lease = { apiVersion: kinds.Lease.apiVersion, kind: "Lease", metadata, spec };
    if (this.#store.find(kinds.Lease, metadata)) this.#store.patch(kinds.Lease, metadata, { spec });
    else this.#store.create(lease);
  }

  /** Starts and stops Pods as their Nodes would, in no time. */
  react({ type, object, before }: Change): void {
    if (isOfKind(kinds.Pod, object) && type !== "DELETED") this.#tend(object, type === "ADDED");
    if (!isOfKind(kinds.Node, object)) return;
    const wasReady = before && isOfKind(kinds.Node, before) && isReady(before);
    if (type !== "DELETED" && wasReady === isReady(object)) return;
    for (const pod of this.#store.select(kinds.Pod)) {
      if (pod.spec.nodeName !== object.metadata.name) continue;
      if (type === "DELETED") this.#store.delete(kinds.Pod, pod.metadata, 0);
      else this.#tend(pod, true);
    }
  }

  /** A status that a test has written stands until the Node's readiness changes. */
  #tend(pod: Stored<Pod>, setsStatus: boolean): void {
    const { metadata, spec, status } = pod;
    if (!spec.nodeName) return;
    const node = this.#store.find(kinds.Node, { name: spec.nodeName });
    const isUp = node !== undefined && isReady(node);
    if (metadata.deletionTimestamp) {
      if (isUp) this.#store.delete(kinds.Pod, metadata, 0);
    } else if (setsStatus && !hasEnded(pod) && (isUp || status.phase === "Running")) {
      const conditions = [{ type: "Ready", status: isUp ? "True" : "False" }];
      this.#store.patch(kinds.Pod, metadata, { status: { phase: "Running", conditions } });
    }
  }
}
