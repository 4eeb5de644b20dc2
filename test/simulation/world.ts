import { randomUUID } from "node:crypto";
import { buildNode, buildService } from "@mooring/core/testing";
import { createMemoryCluster } from "../support/memory-cluster.ts";
import { ControllerProcess } from "./controller.ts";
import { Monitor } from "./monitor.ts";
import { Network } from "./network.ts";

const UNINITIALIZED = {
  key: "node.cloudprovider.kubernetes.io/uninitialized",
  value: "true",
  effect: "NoSchedule",
};

export const PLAIN_SERVICE = {
  wanted: true,
  ports: [80],
  sourceRanges: [],
  internal: false,
  proxied: false,
  tuned: false,
  http: false,
  local: false,
  pinned: false,
};

/** A cloud, a cluster and a controller, with the truth about each machine and each Service. */
export class World {
  readonly machines = [];
  /** By UID, deleted ones included. `versions` is everything that a Service has ever asked for. */
  readonly services = new Map();
  readonly monitor = new Monitor(this);
  readonly network = new Network(this);
  readonly controller = new ControllerProcess(this);
  hasDeniedServers = false;
  readonly clock;
  readonly random;
  readonly cloud;
  readonly cluster;
  /** Changes the provider before the controllers get it. */
  readonly sabotage;
  /** Adds a line to the trace, if one is kept. */
  readonly note;
  #nodesMade = 0;

  constructor({ clock, random, cloud, sabotage = (provider) => provider, trace }) {
    Object.assign(this, { clock, random, cloud, sabotage, cluster: createMemoryCluster(clock) });
    this.note = (text, body?) =>
      trace?.(`${new Date(clock.now()).toISOString().slice(11, 23)} ${text} ${JSON.stringify(body) ?? ""}`);
    this.cluster.observe((resource, { type, object }) => {
      const machine = resource === "nodes" && type === "DELETED" && this.#machineOf(object.metadata.name);
      if (machine?.isAlive && !machine.evicted.includes(object.metadata.name))
        this.monitor.fail("living", `Node ${object.metadata.name} was deleted`);
    });
  }

  nodesOf = ({ nodeNames }) => nodeNames.flatMap((name) => this.cluster.get("nodes", name) ?? []);

  objectOf({ name, uid }) {
    const object = this.cluster.get("services", `default/${name}`);
    return object?.metadata.uid === uid ? object : undefined;
  }

  join({ knowsID = false } = {}) {
    const server = this.cloud.addServer(`worker-${this.machines.length + 1}`);
    const machine = {
      ...server,
      serverName: server.name,
      isAlive: true,
      isRunning: true,
      nodeNames: [],
      podCIDRs: [],
      evicted: [],
    };
    this.machines.push(machine);
    this.register(machine, knowsID);
    return machine;
  }

  /** The kubelet registers under the machine's present name. A Node of an earlier name stays behind. */
  register(machine, knowsID) {
    for (const { metadata } of this.nodesOf(machine)) this.cluster.setReady(metadata.name, false);
    const podCIDR = `10.244.${++this.#nodesMade}.0/24`;
    machine.nodeNames.push(machine.name);
    machine.podCIDRs.push(podCIDR);
    const providerID = knowsID ? machine.providerID : undefined;
    this.cluster.create(
      "nodes",
      buildNode({ ...machine, providerID, podCIDRs: [podCIDR], taints: [UNINITIALIZED] }),
    );
  }

  setPower(machine, isRunning) {
    machine.isRunning = isRunning;
    if (machine.isAlive) this.cloud.fake.setState(machine.id, isRunning ? "running" : "stopped");
    if (this.cluster.get("nodes", machine.name)) this.cluster.setReady(machine.name, isRunning);
  }

  vanish(machine) {
    this.cloud.fake.removeServer(machine.id);
    machine.isAlive = false;
    this.setPower(machine, false);
  }

  /** Someone deletes a Node with kubectl. */
  evict(machine, name) {
    machine.evicted.push(name);
    this.cluster.delete("nodes", name);
  }

  createService(name, changes = {}) {
    const spec = { ...PLAIN_SERVICE, ...changes };
    const { uid } = this.cluster.create("services", this.manifestOf(name, spec)).metadata;
    this.services.set(uid, { name, uid, versions: [spec] });
    return this.services.get(uid);
  }

  /** With `wanted: false`, the Service becomes a NodePort. */
  changeService(service, changes) {
    const { name, versions } = service;
    versions.push({ ...versions.at(-1), ...changes });
    const { metadata, spec } = this.manifestOf(name, versions.at(-1));
    this.cluster.patch("services", `default/${name}`, {
      metadata: { annotations: metadata.annotations },
      spec,
    });
  }

  deleteService(service) {
    service.versions.push({ ...service.versions.at(-1), wanted: false });
    service.isDeleted = true;
    this.cluster.delete("services", `default/${service.name}`);
  }

  manifestOf(name, spec) {
    const ports = spec.ports.map((port) => ({ port, nodePort: 30_000 + port }));
    const annotations = this.cloud.annotationsFor(spec);
    const manifest = buildService({
      name,
      uid: randomUUID(),
      ports,
      annotations,
      sourceRanges: spec.sourceRanges,
    });
    Object.assign(manifest.spec, {
      type: spec.wanted ? "LoadBalancer" : "NodePort",
      externalTrafficPolicy: spec.local ? "Local" : "Cluster",
      healthCheckNodePort: spec.local ? 32_000 : 0,
      loadBalancerIP: spec.pinned && !spec.internal ? this.cloud.reservedAddress(name) : "",
    });
    return manifest;
  }

  #machineOf(nodeName) {
    return this.machines.find(({ nodeNames }) => nodeNames.includes(nodeName));
  }
}
