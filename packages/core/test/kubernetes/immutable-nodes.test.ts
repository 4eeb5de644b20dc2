import { buildNode, buildService, createFakeProvider } from "@mooring/core/testing";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { ServerIndex } from "../../src/instances/server-index.ts";
import { readNodes } from "../../src/kubernetes/node.ts";

const service = buildService();

it("gives one reading for an immutable list, so that calls can share their matching too", () => {
  const [nodes, options] = [[buildNode({ name: "a" })], { immutableNodes: true }];
  expect(readNodes(nodes, options)).toBe(readNodes(nodes, options));
});

it("matches a Node without a providerID once for each list of servers, whichever list of Nodes brings it", async () => {
  const cloud = createFakeProvider({ cacheMs: 10_000 });
  const node = buildNode({ name: "a" });
  const kindAfter = async (maxAgeMs) =>
    (await cloud.instances.lookupAll([node], { immutableNodes: true, maxAgeMs }))[0].kind;
  expect(await kindAfter(0)).toBe("unknown");
  const searches = vi.spyOn(ServerIndex.prototype, "candidates");
  onTestFinished(() => searches.mockRestore());
  cloud.addServer({ name: "a" });
  expect(await kindAfter(10_000)).toBe("unknown");
  expect(searches).not.toHaveBeenCalled();
  expect(await kindAfter(0)).toBe("found");
});

describe.each([
  ["lookupAll", (cloud, ...rest) => cloud.instances.lookupAll(...rest)],
  ["routes.plan", (cloud, ...rest) => cloud.routes.plan(...rest)],
  ["routes.sync", (cloud, ...rest) => cloud.routes.sync(...rest)],
  ["loadBalancer.ensure", (cloud, ...rest) => cloud.loadBalancer.ensure(service, ...rest)],
])("%s", (_, call) => {
  function arrange() {
    const cloud = createFakeProvider();
    const { spec, ...rest } = buildNode(cloud.addServer({ name: "a" }));
    const counter = { reads: 0 };
    const node = {
      ...rest,
      get spec() {
        counter.reads += 1;
        return spec;
      },
    };
    return { cloud, node, counter };
  }

  it("reads an immutable Node once, whichever list brings it", async () => {
    const { cloud, node, counter } = arrange();
    await call(cloud, [node], { immutableNodes: true });
    counter.reads = 0;
    await call(cloud, [null, node], { immutableNodes: true });
    expect(counter.reads).toBe(0);
  });

  it("reads the Nodes afresh without that promise", async () => {
    const { cloud, node, counter } = arrange();
    const nodes = [node];
    await call(cloud, nodes, { immutableNodes: true });
    counter.reads = 0;
    await call(cloud, nodes);
    expect(counter.reads).toBeGreaterThan(0);
  });
});
