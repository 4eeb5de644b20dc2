import { createControllers, kinds } from "@mooring/controllers";
import { createFakeCluster } from "@mooring/controllers/testing";
import { buildNode, buildService, createFakeProvider, createManualClock } from "@mooring/core/testing";
import { expect, onTestFinished } from "vitest";
import { eventsOf } from "../../../test/support/objects.ts";

export const [SECOND, MINUTE, HOUR] = [1_000, 60_000, 3_600_000];
export const UNINITIALIZED = {
  key: "node.cloudprovider.kubernetes.io/uninitialized",
  value: "true",
  effect: "NoSchedule",
};
export const SHUTDOWN = "node.cloudprovider.kubernetes.io/shutdown";
export const FINALIZER = "service.kubernetes.io/load-balancer-cleanup";

/** An in-memory cluster on a manual clock. Controllers started in it must leave nothing behind when stopped. */
export function createStage() {
  const clock = createManualClock();
  const cluster = createFakeCluster({ clock });
  const logs = [];
  const log = (level) => (fields, message) => void logs.push({ level, message, ...fields });
  const logger = { debug() {}, info: log("info"), warn: log("warn") };
  const stops = [];
  onTestFinished(async () => {
    for (const stop of stops) await stop();
    expect(clock.sleepers).toBe(0);
    expect(
      logs.filter(({ code, message }) => code === "internal-error" || /internal-error/.test(message)),
    ).toEqual([]);
  });

  async function startOn(cloud, options = {}) {
    const controllers = createControllers({
      cloud,
      kubernetes: cluster.connect(),
      clock,
      logger,
      ...options,
    });
    const stopped = new AbortController();
    const running = controllers.run(stopped.signal);
    const stop = () => {
      stopped.abort();
      return clock.finish(running);
    };
    stops.push(stop);
    await clock.advance();
    return { ...controllers, stop };
  }

  return {
    clock,
    cluster,
    logs,
    logger,
    startOn,
    pass: clock.advance,
    node: (name) => cluster.get(kinds.Node, name),
    service: (name = "web") => cluster.get(kinds.Service, `default/${name}`),
    taintsOf: (name) => cluster.get(kinds.Node, name).spec.taints.map(({ key }) => key),
    eventsOf: (name) => eventsOf(cluster, name),
    reasonsOf: (name) => eventsOf(cluster, name).map(({ reason }) => reason),
    messagesOf: (name) =>
      eventsOf(cluster, name)
        .map(({ message }) => message)
        .join("\n"),
    writes: (resource) =>
      cluster.requests.filter(
        (request) => request.resource === resource && !/get|list|watch/.test(request.verb),
      ),
    addService: (options = {}, spec = {}) => {
      const service = buildService(options);
      return cluster.create({ ...service, spec: { ...service.spec, ...spec } });
    },
  };
}

/** A stage with the in-memory cloud. */
export function createWorld(cloudOptions = {}) {
  const stage = createStage();
  const { clock, cluster } = stage;
  const cloud = createFakeProvider({
    clock,
    clusterCIDRs: ["10.244.0.0/16"],
    cacheMs: 10_000,
    ...cloudOptions,
  });

  /** A server, and its Node as it is once initialised. */
  function addNode(name, node = {}, server = {}) {
    const added = cloud.addServer({ name, ...server });
    cluster.create(buildNode({ ...added, ...node, name }));
    return added;
  }

  return {
    ...stage,
    cloud,
    addNode,
    addNodes: (amount) => Array.from({ length: amount }, (_, i) => addNode(`n${i}`)),
    /** A server, and its Node as a kubelet registers it. */
    join: (name, node = {}, server = {}) =>
      addNode(name, { providerID: undefined, address: undefined, taints: [UNINITIALIZED], ...node }, server),
    start: (options = {}) => stage.startOn(cloud, options),
  };
}
