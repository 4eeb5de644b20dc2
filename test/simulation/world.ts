import { randomUUID } from "node:crypto";
import { kinds } from "@mooring/controllers";
import { createFakeCluster } from "@mooring/controllers/testing";
import { buildNode, buildService } from "@mooring/core/testing";
import { ControllerProcess } from "./controller.ts";
import { Deadlines } from "./deadlines.ts";
import { Monitor } from "./monitor.ts";
import { Network } from "./network.ts";

export const SECOND = 1_000;
export const MINUTE = 60_000;
/** How often the deadlines are checked while no write or happening causes a check. */
const TICK_MS = 5 * SECOND;

export const UNINITIALIZED = {
  key: "node.cloudprovider.kubernetes.io/uninitialized",
  value: "true",
  effect: "NoSchedule",
};
const ANNOUNCED = { key: "ToBeDeletedByClusterAutoscaler", value: "1", effect: "NoSchedule" };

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
  /** A bad edit: one of the cloud's `mistakes`. */
  mistake: undefined,
  /** The ID of another Service's balancer. */
  shares: undefined,
  /** A setting that is off, but whose annotation says "True", which the Go controller ignores. */
  misspelled: undefined,
};

/** A cloud, a cluster and a controller, with the truth about each machine and each Service. */
export class World {
  readonly machines = [];
  /** Deleted ones included. `versions` is everything that a Service has ever asked for. */
  readonly services = [];
  /** A restored Service is found by its earlier UID too. */
  readonly servicesByUID = new Map();
  /** The marks by which the other cluster knows its routes. */
  readonly foreignMarks = [];
  readonly monitor = new Monitor(this);
  readonly deadlines = new Deadlines(this);
  readonly network = new Network(this);
  readonly controller = new ControllerProcess(this);
  readonly clock;
  readonly random;
  readonly cloud;
  readonly cluster;
  /** Changes the provider before the controllers get it. */
  readonly sabotage;
  /** Adds a line to the trace, if one is kept. */
  readonly note;
  /** The other members, if the cloud is one of a combination. */
  partners;
  #nodesMade = 0;
  #requestsSeen = 0;

  constructor({ clock, random, cloud, sabotage = (provider) => provider, trace }) {
    Object.assign(this, { clock, random, cloud, sabotage, cluster: createFakeCluster({ clock }) });
    this.note = (text, body?) =>
      trace?.(`${new Date(clock.now()).toISOString().slice(11, 23)} ${text} ${JSON.stringify(body) ?? ""}`);
    this.cluster.observe(({ type, object }) => {
      if (object.kind === "Node" && type === "DELETED") this.#onNodeDeleted(object.metadata.name);
      if (object.kind === "Node" && type === "MODIFIED") this.#onNodeChanged(object);
    });
  }

  /** Lets time pass, with an eye on the deadlines. */
  async pass(ms: number) {
    const { clock, deadlines, monitor, network } = this;
    const end = clock.now() + ms;
    do {
      await clock.advance(Math.min(TICK_MS, end - clock.now()));
      if (deadlines.isWaiting || network.requests > this.#requestsSeen) monitor.observe();
      this.#requestsSeen = network.requests;
    } while (clock.now() < end);
  }

  /** Something that people or the cloud do. */
  happen(title: string, change: (world: World) => void) {
    this.note(title.toUpperCase());
    this.monitor.excuse(() => change(this));
  }

  nodesOf = ({ nodes }) => nodes.map(({ name }) => this.cluster.get(kinds.Node, name));

  objectOf({ name, uid }) {
    const object = this.cluster.get(kinds.Service, `default/${name}`);
    return object?.metadata.uid === uid ? object : undefined;
  }

  /** A server that has no Node yet. With `address`, it gets that of a server that is gone. */
  addMachine({ name = `worker-${this.machines.length + 1}`, address = undefined } = {}) {
    const machine = {
      ...this.cloud.addServer(name, address),
      serverName: name,
      isAlive: true,
      isRunning: true,
      /** Its Nodes that exist. */
      nodes: [],
      /** Every range that its Nodes have had. */
      podCIDRs: [],
      /** Until the next convergence, a backend or a route to its address may be its predecessor's. */
      isHeir: address !== undefined,
    };
    this.machines.push(machine);
    return machine;
  }

  join({ knowsID = false, podCIDR = undefined, ...server } = {}) {
    const machine = this.addMachine(server);
    this.register(machine, knowsID, podCIDR);
    return machine;
  }

  /** The kubelet registers under the machine's present name. A Node of an earlier name stays behind. */
  register(machine, knowsID, podCIDR = `10.244.${++this.#nodesMade}.0/24`) {
    for (const { name } of machine.nodes) this.cluster.setReady(name, false);
    machine.liveSince = this.clock.now();
    machine.nodes.push({ name: machine.name, podCIDR, knowsID, since: machine.liveSince });
    machine.podCIDRs.push(podCIDR);
    const providerID = knowsID ? machine.providerID : undefined;
    this.cluster.create(buildNode({ ...machine, providerID, podCIDRs: [podCIDR], taints: [UNINITIALIZED] }));
  }

  /** The pod ranges of deleted Nodes, which Kubernetes may hand out again. */
  freeRanges() {
    const taken = this.machines.flatMap(({ nodes }) => nodes.map(({ podCIDR }) => podCIDR));
    return this.machines.flatMap(({ podCIDRs }) => podCIDRs).filter((cidr) => !taken.includes(cidr));
  }

  /** The addresses of deleted servers, which the cloud may hand out again. */
  freeAddresses() {
    const addresses = this.machines.filter(({ isAlive }) => !isAlive).map(({ address }) => address);
    return addresses.filter((address) => !this.cloud.isInUse(address, this.machines));
  }

  setPower(machine, isRunning) {
    Object.assign(machine, { isRunning, liveSince: this.clock.now() });
    if (machine.isAlive) this.cloud.fake.setState(machine.id, isRunning ? "running" : "stopped");
    if (machine.nodes.some(({ name }) => name === machine.name))
      this.cluster.setReady(machine.name, isRunning);
  }

  vanish(machine) {
    this.cloud.fake.removeServer(machine.id);
    machine.isAlive = false;
    this.setPower(machine, false);
  }

  /** The autoscaler says that it is about to delete the server. */
  announce(machine) {
    machine.isAnnounced = true;
    for (const { metadata, spec } of this.nodesOf(machine))
      this.cluster.patch(kinds.Node, metadata.name, {
        spec: { taints: [...(spec.taints ?? []), ANNOUNCED] },
      });
  }

  /** Someone deletes a Node with kubectl. */
  evict(machine, name) {
    machine.isEvicted = true;
    machine.nodes = machine.nodes.filter((node) => node.name !== name);
    this.cluster.delete(kinds.Node, name);
  }

  /** A new server gets the name of one that is gone. If the old Node is still there, its kubelet takes that over. */
  reuseName(old) {
    const machine = this.addMachine({ name: old.name });
    const node = old.nodes.find(({ name }) => name === old.name);
    if (!node) return this.register(machine, true);
    node.takenBy = machine;
    this.cluster.setReady(old.name, true);
    const nodeInfo = { systemUUID: machine.systemUUID ?? randomUUID() };
    this.cluster.patch(kinds.Node, old.name, { status: { nodeInfo } });
    void this.#sendHeartbeats(old, node);
  }

  createService(name, changes = {}) {
    const service = {
      name,
      number: this.services.length,
      versions: [{ ...PLAIN_SERVICE, ...changes }],
      settled: 0,
    };
    this.services.push(service);
    this.store(service, this.manifestOf(name, service.versions[0]));
    return service;
  }

  /** Creates the Service's object, which gives it a new UID. */
  store(service, manifest) {
    service.uid = this.cluster.create(manifest).metadata.uid;
    this.servicesByUID.set(service.uid, service);
  }

  /** With `wanted: false`, the Service becomes a NodePort. */
  changeService(service, changes) {
    const { name, versions } = service;
    const before = this.cloud.annotationsFor(versions.at(-1));
    versions.push({ ...versions.at(-1), ...changes });
    const { metadata, spec } = this.manifestOf(name, versions.at(-1));
    const removed = Object.fromEntries(Object.keys(before).map((key) => [key, null]));
    this.cluster.patch(kinds.Service, `default/${name}`, {
      metadata: { annotations: { ...removed, ...metadata.annotations } },
      spec,
    });
  }

  deleteService(service) {
    service.versions.push({ ...service.versions.at(-1), wanted: false });
    service.isDeleted = true;
    this.cluster.delete(kinds.Service, `default/${service.name}`);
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

  async #sendHeartbeats(owner, node) {
    while (owner.nodes.includes(node)) {
      this.cluster.heartbeat(node.name);
      await this.clock.sleep(10 * SECOND);
    }
    if (node.takenBy) this.happen(`${node.name} registers anew`, () => this.register(node.takenBy, true));
  }

  /** A Node that was taken over before it had a providerID rightly becomes the new server's. */
  #onNodeChanged({ metadata: { name }, spec }) {
    const isTaken = (node) =>
      node.name === name && node.takenBy && node.takenBy.providerID === spec.providerID;
    const old = this.machines.find(({ nodes }) => nodes.some(isTaken));
    if (!old) return;
    const node = old.nodes.find(isTaken);
    old.nodes = old.nodes.filter((other) => other !== node);
    node.takenBy.liveSince = this.clock.now();
    node.takenBy.nodes.push(node);
    node.takenBy.podCIDRs.push(node.podCIDR);
    node.takenBy = undefined;
  }

  #onNodeDeleted(name) {
    const machine = this.machines.find(({ nodes }) => nodes.some((node) => node.name === name));
    if (!machine) return;
    machine.nodes = machine.nodes.filter((node) => node.name !== name);
    if (machine.isAlive) this.monitor.fail("living", `Node ${name} was deleted`);
  }
}
