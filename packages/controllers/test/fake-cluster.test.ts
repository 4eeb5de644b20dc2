// What the API server has no counterpart of. custom.lab.ts compares the rest with a real one.
import { kinds } from "@mooring/controllers";
import { buildNode, createFakeProvider } from "@mooring/core/testing";
import { expect, it } from "vitest";
import { budgetOf, createPools, Pools, podOf, poolOf } from "./pools.ts";
import { MINUTE } from "./world.ts";

it("joins an Instance or a fake's server, once", async () => {
  const { cluster, clock } = createPools();
  const cloud = createFakeProvider({ clock });
  const server = cloud.addServer({ name: "Worker-1", externalIP: "203.0.113.1" });
  const [instance] = await cloud.instances.list();
  const node = cluster.join(instance, { labels: { pool: "a" } });
  expect(node).toMatchObject({
    metadata: { name: "worker-1", labels: { pool: "a" } },
    spec: { providerID: server.providerID, taints: [] },
    status: { addresses: instance.addresses },
  });
  expect(cluster.join(server)).toEqual(node);
  const { spec, status } = cluster.join(server, { name: "other", initialized: false });
  expect([spec, status.addresses]).toEqual([
    { taints: [expect.objectContaining({ key: "node.cloudprovider.kubernetes.io/uninitialized" })] },
    [{ type: "InternalIP", address: server.address }],
  ]);
  expect(() => cluster.join({ instance })).toThrow("Expected a server with a name");
});

it("times a Node's readiness by the clock, and only when it changes", async () => {
  const { cluster, clock } = createPools();
  cluster.join({ name: "n" });
  const minutes = [];
  for (const ready of [false, false, true, true]) {
    await clock.advance(MINUTE);
    cluster.setReady("n", ready);
    const [{ lastTransitionTime, lastHeartbeatTime }] = cluster.get(kinds.Node, "n").status.conditions;
    minutes.push(
      [lastTransitionTime, lastHeartbeatTime].map((time) => new Date(time).getUTCMinutes()).join(),
    );
  }
  expect(minutes).toEqual(["1,0", "1,0", "3,3", "3,4"]);
  expect(buildNode({ name: "n", ready: false, since: 60_000 }).status.conditions).toMatchObject([
    { lastTransitionTime: "1970-01-01T00:01:00Z", lastHeartbeatTime: "1970-01-01T00:00:10Z" },
  ]);
});

it.each([
  ["is Ready again", (cluster) => cluster.setReady("n", true)],
  ["is deleted", (cluster) => cluster.delete(kinds.Node, "n")],
])("keeps a Pod that was evicted from a dead Node until that %s", async (_, end) => {
  const { cluster, once } = createPools();
  for (const name of ["n", "up"]) cluster.join({ name });
  for (const object of [podOf("p", "n"), podOf("q", "up"), budgetOf({ minAvailable: 1 })])
    cluster.create(object);
  cluster.setReady("n", false);
  expect(await once(async ({ evict }) => [await evict("q"), await evict("p")])).toEqual([false, true]);
  expect(cluster.get(kinds.Pod, "p").metadata.deletionTimestamp).toBe("2030-01-01T00:00:30Z");
  end(cluster);
  expect(cluster.get(kinds.Pod, "p")).toBeUndefined();
});

it("fails just the staged requests, before or after their change, and logs them all", async () => {
  const { cluster, once, pool } = createPools();
  cluster.failNext({
    kind: Pools,
    subresource: "status",
    key: "default/a",
    skip: 1,
    status: 503,
    when: "after",
  });
  const outcomes = await once(async ({ patch, patchStatus }) => {
    cluster.requests.length = 0;
    await patch({ spec: { size: 2 } });
    await patchStatus({ step: 1 });
    return patchStatus({ step: 2 }).catch(({ code }) => code);
  });
  expect([outcomes, pool().status]).toEqual(["unavailable", { step: 2 }]);
  expect(
    cluster.requests.filter(({ verb }) => verb === "patch").map(({ subresource }) => subresource),
  ).toEqual([undefined, "status", "status"]);
  expect(() => cluster.failNext({ method: "PATCH" })).toThrow(/method/);
});

it("gives copies, and refuses what is no manifest", () => {
  const { cluster, pool } = createPools();
  pool().spec.size = 9;
  cluster.create(poolOf("b")).spec.size = 9;
  expect(cluster.list(Pools).map(({ spec }) => spec.size)).toEqual([1, 1]);
  expect(() => cluster.create(Pools, poolOf("c"))).toThrow(
    "Expected an object with apiVersion, kind and metadata",
  );
});
