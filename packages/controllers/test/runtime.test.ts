import { createControllers, kinds } from "@mooring/controllers";
import { describe, expect, it } from "vitest";
import { apiError } from "../../../test/support/objects.ts";
import { Cache, load } from "../src/cluster/cache.ts";
import { clientOf } from "../src/cluster/client.ts";
import { trimNode } from "../src/cluster/objects.ts";
import { createWorld, HOUR, MINUTE, SECOND } from "./world.ts";

const lists = (world) =>
  world.cluster.requests.filter(({ verb, resource }) => verb === "list" && resource === "nodes");

describe("watches", () => {
  it.each([
    ["has expired", (cluster) => cluster.expireWatches(), 2 * SECOND],
    ["has stalled in silence", (cluster) => cluster.stallWatches(), 80 * SECOND],
    [
      "loses events",
      (cluster) => Object.assign(cluster, { watchDelay: () => Number.POSITIVE_INFINITY }),
      31 * MINUTE,
    ],
  ])("list again when one %s, and see what came and went", async (_, spoil, withinMs) => {
    const world = createWorld();
    const [first] = world.addNodes(2);
    world.addService();
    await world.start();
    spoil(world.cluster);
    const joined = world.join("new");
    world.cluster.delete(kinds.Node, "n1");
    await world.pass(withinMs + 2 * SECOND);
    expect(lists(world)).toHaveLength(2);
    expect(world.cloud.state.balancers[0].backends.toSorted()).toEqual([first.id, joined.id]);
    expect(world.taintsOf("new")).toEqual([]);
  });

  it("resume without a list while they are healthy", async () => {
    const world = createWorld();
    await world.start();
    await world.pass(25 * MINUTE);
    expect(lists(world)).toHaveLength(1);
  });

  it("let nothing be reconciled before every page of the first list is in", async () => {
    const world = createWorld();
    world.addNodes(300);
    world.addService();
    world.cluster.intercept = ({ resource, verb }, perform) => {
      if (verb === "list" && resource === "nodes" && lists(world).length % 2 === 0)
        throw apiError(500, "etcd is down");
      return perform();
    };
    const controllers = await world.start({ stuckAfterMs: MINUTE });
    await world.pass(2 * MINUTE);
    expect(world.cloud.requests).toEqual([]);
    expect(controllers.status()).toMatchObject({ synced: false, stuck: ["watch-nodes"] });
    world.cluster.intercept = (_, perform) => perform();
    await world.pass(20 * SECOND);
    expect(controllers.status()).toMatchObject({ synced: true, stuck: [] });
    expect(world.cloud.state.balancers[0].backends).toHaveLength(300);
  });
});

describe("the cache", () => {
  const nodeAt = (resourceVersion) => ({
    metadata: { name: "a", uid: "u", resourceVersion, managedFields: [{}] },
    status: { images: [{}] },
  });
  const listing = (...items) => ({
    watch() {},
    list: async () => ({ items, metadata: { resourceVersion: "1" } }),
  });

  it("ignores a late event, but believes a list from a restored etcd", async () => {
    const client = clientOf(listing(nodeAt("5")));
    const cache = new Cache(client, { kind: kinds.Node, selection: {}, trim: trimNode });
    cache.apply({ type: "ADDED", object: nodeAt("100") });
    cache.apply({ type: "MODIFIED", object: nodeAt("99") });
    expect(cache.get("a").metadata.resourceVersion).toBe("100");
    await load(client, cache.source, [cache], new AbortController().signal);
    expect(cache.get("a").metadata.resourceVersion).toBe("5");
    expect(JSON.stringify(cache.get("a"))).not.toMatch(/images|managedFields/);
  });
});

describe("a set of controllers", () => {
  it("names a loop that hangs, while the others go on, and cancels it when stopped", async () => {
    const world = createWorld();
    const routes = { sync: (_, { signal }) => world.clock.sleep(9 * HOUR, signal) };
    const controllers = await world.startOn({ ...world.cloud, routes });
    await world.pass(21 * MINUTE);
    world.join("a");
    await world.pass(2 * SECOND);
    expect(controllers.status().stuck).toEqual(["route"]);
    expect(world.taintsOf("a")).toEqual([]);
  });

  it("leaves out what the cloud lacks, and then does not watch Services", async () => {
    const world = createWorld({ routes: false, loadBalancer: false });
    const controllers = await world.start();
    expect(controllers.status().queued).toEqual({ node: 0, lifecycle: 0 });
    expect(world.cluster.requests.filter(({ resource }) => resource === "services")).toEqual([]);
  });

  it("makes an Event again that the API server has dropped, and works on if Events are forbidden", async () => {
    const world = createWorld();
    world.join("a", { providerID: "4711" });
    await world.start({ controllers: ["node"] });
    const [{ metadata }] = world.eventsOf("a");
    world.cluster.delete(kinds.Event, `default/${metadata.name}`);
    await world.pass(6 * MINUTE);
    expect(world.reasonsOf("a")).toEqual(["NodeSkipped"]);

    world.cluster.intercept = ({ resource }, perform) => {
      if (resource === "events") throw apiError(403, "events is forbidden");
      return perform();
    };
    world.join("b");
    await world.pass(2 * SECOND);
    expect(world.taintsOf("b")).toEqual([]);
    expect(world.logs).toContainEqual(
      expect.objectContaining({ code: "forbidden", hint: expect.stringContaining("rbac.yaml") }),
    );
  });

  it.each([
    [{ cloud: Promise.resolve() }, /await the call/],
    [{ kubernetes: "~/.kube/config" }, /Expected a KubeConfig/],
    [{ nodeSelector: "a b" }, /"a b" is not a label selector/],
    [{ nodeselector: "a" }, /nodeselector/],
    [{ controllers: ["nodes"] }, /controllers/],
    [{ deleteNodes: "false" }, /deleteNodes/],
    [{ deletionGraceMs: 0 }, /deletionGraceMs/],
  ])("refuses %j", (options, message) => {
    const { cloud, cluster } = createWorld();
    expect(() => createControllers({ cloud, kubernetes: cluster.connect(), ...options })).toThrow(message);
  });
});
