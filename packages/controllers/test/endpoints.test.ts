import { defineKind, kinds, planControllers } from "@mooring/controllers";
import { describe, expect, it } from "vitest";
import { onOpenStack } from "./clouds.ts";
import { MINUTE, SECOND } from "./world.ts";

const Slices = defineKind({
  apiVersion: "discovery.k8s.io/v1",
  kind: "EndpointSlice",
  plural: "endpointslices",
  namespaced: true,
});
const LOCAL = { externalTrafficPolicy: "Local", healthCheckNodePort: 32_000 };
const ENDING = { ready: false, serving: true, terminating: true };

/** Three Nodes, and a UDP Service on OVN whose pod is on the first. */
async function setUp(spec = LOCAL) {
  const world = await onOpenStack({}, { provider: "ovn" });
  const { cluster, fake } = world;
  const servers = world.join(3);
  const addSlice = (name, endpoints, namespace = "default") =>
    cluster.create({
      apiVersion: Slices.apiVersion,
      kind: Slices.kind,
      metadata: { name, namespace, labels: { "kubernetes.io/service-name": "web" } },
      endpoints,
    });
  addSlice("web-1", [{ nodeName: "n0" }]);
  addSlice("web-1", [{ nodeName: "n2" }], "other");
  world.addService({ ports: [{ port: 53, protocol: "UDP" }] }, spec);
  return {
    ...world,
    addSlice,
    setEndpoints: (endpoints) => cluster.patch(Slices, "default/web-1", { endpoints }),
    members: () =>
      [...fake.state.members.values()]
        .map((member) => servers.find(({ address }) => address === member.address).name)
        .sort(),
    asked: () => cluster.requests.filter(({ resource }) => resource === Slices.plural).length,
  };
}

describe("the pods of a Service under Local", () => {
  it("are followed: the ready ones, or else those that still serve", async () => {
    const world = await setUp();
    await world.start();
    await world.pass(2 * MINUTE);
    expect([world.members(), world.reasonsOf("web").includes("LoadBalancerWarning")]).toEqual([
      ["n0"],
      false,
    ]);

    world.setEndpoints([
      { nodeName: "n0", conditions: ENDING },
      { nodeName: "n2", conditions: { ready: false, serving: false } },
    ]);
    expect(await world.cost(() => {}, 20 * SECOND)).toBe(0);
    world.addSlice("web-2", [{ nodeName: "n1", conditions: { ready: true } }]);
    await world.pass(20 * SECOND);
    expect(world.members()).toEqual(["n1"]);
    world.cluster.delete(Slices, "default/web-2");
    await world.pass(20 * SECOND);
    expect(world.members()).toEqual(["n0"]);
    world.setEndpoints(null);
    await world.pass(20 * SECOND);
    expect(world.members()).toEqual(["n0"]);
  });

  it("bring back no Node at a restart, even if they cannot be listed at once, and show in the dry run", async () => {
    const world = await setUp();
    const { clock, cluster, fake } = world;
    const first = await world.start();
    await world.pass(2 * MINUTE);
    await first.stop();
    world.setEndpoints([{ nodeName: "n1" }]);
    const cloud = await world.connect();
    const plans = await clock.finish(planControllers({ cloud, kubernetes: cluster.connect(), clock }));
    await cloud.close();
    expect(plans.flatMap(({ changes }) => changes.map(({ action }) => action))).toEqual(["create", "delete"]);

    cluster.failNext({ kind: Slices, status: 503, times: Number.POSITIVE_INFINITY });
    fake.requests.length = 0;
    await world.start();
    await world.pass(MINUTE);
    expect(fake.requests.filter(({ method, path }) => method !== "GET" && path.includes("members"))).toEqual(
      [],
    );
    cluster.clearFaults();
    await world.pass(MINUTE);
    expect(world.members()).toEqual(["n1"]);
  });

  it("are watched only while a Service needs that", async () => {
    const world = await setUp({});
    await world.start();
    await world.pass(2 * MINUTE);
    expect([world.members().length, world.asked()]).toEqual([3, 0]);
    world.cluster.patch(kinds.Service, "default/web", { spec: LOCAL });
    await world.pass(MINUTE);
    expect(world.members()).toEqual(["n0"]);
    world.cluster.patch(kinds.Service, "default/web", { spec: { externalTrafficPolicy: "Cluster" } });
    await world.pass(MINUTE);
    const asked = world.asked();
    await world.pass(3 * MINUTE);
    expect([world.members().length, world.asked()]).toEqual([3, asked]);
  });

  it("are not needed to serve, and are followed once the permission is granted", async () => {
    const world = await setUp();
    world.cluster.failNext({ kind: Slices, status: 403, times: Number.POSITIVE_INFINITY });
    const controllers = await world.start({}, { stuckAfterMs: 100 * SECOND });
    await world.pass(3 * MINUTE);
    expect([world.members().length, controllers.status().stuck]).toEqual([3, []]);
    expect(world.messagesOf("web")).toContain("Grant list and watch on endpointslices");
    world.cluster.clearFaults();
    await world.pass(MINUTE);
    expect(world.members()).toEqual(["n0"]);
  });

  it.each([
    ["throws", () => Promise.reject(new TypeError("no such table"))],
    ["shows none", async () => ({ items: [], metadata: { resourceVersion: "1" } })],
  ])("are not needed with a Cluster of one's own that %s", async (_, listSlices) => {
    const world = await setUp();
    const real = world.cluster.connect();
    const kubernetes = {
      ...real,
      list: (resource, ...rest) => (resource === Slices.plural ? listSlices() : real.list(resource, ...rest)),
      watch: (resource, ...rest) => (resource === Slices.plural ? [] : real.watch(resource, ...rest)),
    };
    await world.start({}, { kubernetes });
    await world.pass(2 * MINUTE);
    expect(world.members()).toHaveLength(3);
    expect(world.messagesOf("web")).toContain("A Cluster of your own must serve them");
  });
});
