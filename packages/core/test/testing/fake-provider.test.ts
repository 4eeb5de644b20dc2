import { buildNode, buildService, createFakeProvider } from "@mooring/core/testing";
import { expect, it } from "vitest";

const sent = (cloud) => cloud.requests.map(({ method, path, status }) => `${method} ${path} ${status}`);

it("shows each arranged change at once", async () => {
  const cloud = createFakeProvider();
  const server = cloud.addServer({ name: "worker-1", externalIP: "203.0.113.7" });
  const lookup = () => cloud.instances.lookup(buildNode(server));
  expect((await lookup()).instance).toMatchObject({
    state: "running",
    addresses: [
      { type: "InternalIP", address: server.address },
      { type: "ExternalIP", address: "203.0.113.7" },
    ],
  });
  cloud.setState(server.id, "stopped");
  cloud.updateServer(server.id, { zone: "zone b" });
  expect((await lookup()).instance).toMatchObject({ state: "stopped", zone: "zone-b" });
  cloud.removeServer(server.id);
  expect(await lookup()).toEqual({ kind: "gone", providerID: server.providerID });
});

it("reuses the list for cacheMs, on a clock that advance moves", async () => {
  const cloud = createFakeProvider({ cacheMs: 60_000, clock: { now: () => 0, sleep: async () => {} } });
  await cloud.instances.list();
  cloud.addServer({ name: "late" });
  expect(await cloud.instances.list()).toHaveLength(0);
  cloud.advance(60_000);
  expect(await cloud.instances.list()).toHaveLength(1);
});

it.each([
  [undefined, { code: "unavailable", status: 500 }],
  [{ status: 401 }, { code: "unauthorized", retryable: false }],
  [
    { status: 429, headers: { "Retry-After": "7" } },
    { code: "rate-limited", retryAfterMs: 7000 },
  ],
  [{ status: 404, body: "<html>" }, { code: "bad-response" }],
  [{ connection: "drop" }, { code: "unreachable" }],
])("fails the next call with the fault %j", async (fault, error) => {
  const cloud = createFakeProvider();
  cloud.failNext(fault);
  await expect(cloud.instances.list()).rejects.toMatchObject(error);
  await expect(cloud.instances.list()).resolves.toEqual([]);
});

it("hangs until the provider is closed", async () => {
  const cloud = createFakeProvider();
  cloud.failNext({ connection: "hang" });
  const outcome = expect(cloud.instances.list()).rejects.toMatchObject({ code: "closed" });
  await expect.poll(() => cloud.requests).toHaveLength(1);
  await cloud.close();
  await outcome;
});

it("makes the change when only the answer is lost", async () => {
  const cloud = createFakeProvider();
  const server = cloud.addServer({ name: "worker-1" });
  cloud.failNext({ method: "POST", when: "after", connection: "drop" });
  await cloud.loadBalancer.ensure(buildService(), [buildNode(server)]);
  expect(cloud.state.balancers).toMatchObject([{ backends: [server.id], ports: [{ port: 80 }] }]);
  expect(sent(cloud).filter((line) => line.startsWith("POST"))).toEqual(["POST /balancers undefined"]);
});

it("keeps a new balancer pending for provisionMs", async () => {
  const cloud = createFakeProvider({ provisionMs: 90_000 });
  const service = buildService();
  const ensure = () => cloud.loadBalancer.ensure(service, [], { wait: false });
  expect(await ensure()).toMatchObject({ done: false });
  cloud.advance(90_000);
  expect(await ensure()).toMatchObject({ done: true, status: { ingress: [{ ip: "198.18.0.1" }] } });
});

it("leaves out the capabilities that are switched off", () => {
  const cloud = createFakeProvider({ routes: false, loadBalancer: false });
  expect([cloud.routes, cloud.loadBalancer]).toEqual([undefined, undefined]);
});

it("names a slip in the test that uses it", () => {
  const cloud = createFakeProvider();
  cloud.addServer({ name: "a", id: "7" });
  expect(() => cloud.addServer({ name: "b", id: "7" })).toThrow('already has a server "7"');
  expect(() => cloud.addServer("b")).toThrow("needs a name");
  expect(() => cloud.setState("8", "stopped")).toThrow('no server "8"');
});
