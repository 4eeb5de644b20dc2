import { expect, test } from "vitest";
import { setUp } from "./setup.ts";

const withListener = (listener = {}, pool = {}) => ({
  listeners: [
    {
      protocol: "TCP",
      protocol_port: 80,
      default_pool: {
        name: "pool",
        protocol: "TCP",
        lb_algorithm: "ROUND_ROBIN",
        members: [{ address: "10.0.0.9", protocol_port: 1 }],
        ...pool,
      },
      ...listener,
    },
  ],
});

const statusesIn = (records) => [...records.values()].map((record) => record.provisioning_status);

test("a write is pending for pendingMs, and a write to a part locks the whole balancer", async () => {
  const { fake, octavia, createBalancer } = await setUp({ pendingMs: 5000 });
  const { pools } = (await createBalancer(withListener())).body.loadbalancer;
  const clearMembers = async () =>
    (await octavia(`PUT /pools/${pools[0].id}/members`, { members: [] })).status;
  fake.advance(4999);
  expect(await clearMembers()).toBe(409);
  fake.advance(1);
  expect(await clearMembers()).toBe(202);
  expect([fake.state.loadBalancers, fake.state.members].flatMap(statusesIn)).toEqual([
    "PENDING_UPDATE",
    "PENDING_DELETE",
  ]);
  fake.advance(5000);
  expect([fake.state.loadBalancers, fake.state.members].flatMap(statusesIn)).toEqual(["ACTIVE"]);
});

test("a balancer in ERROR can only be deleted", async () => {
  const { fake, octavia, createBalancer } = await setUp();
  fake.failNextBalancer();
  const { id } = (await createBalancer()).body.loadbalancer;
  await createBalancer();
  expect(statusesIn(fake.state.loadBalancers)).toEqual(["ERROR", "ACTIVE"]);
  expect((await octavia(`PUT /loadbalancers/${id}`, { loadbalancer: { name: "new" } })).status).toBe(409);
  expect((await octavia(`DELETE /loadbalancers/${id}`)).status).toBe(204);
  expect(statusesIn(fake.state.loadBalancers)).toEqual(["ACTIVE"]);
});

test("a refused write changes nothing", async () => {
  const { fake, octavia, createBalancer } = await setUp();
  const { listeners } = (await createBalancer(withListener())).body.loadbalancer;
  const snapshot = () =>
    JSON.stringify(["loadBalancers", "listeners", "pools", "members"].map((kind) => [...fake.state[kind]]));
  const before = snapshot();
  fake.setQuota("member", 1);
  expect(await createBalancer(withListener())).toMatchObject({
    status: 403,
    body: { faultstring: expect.stringContaining("Quota") },
  });
  expect(
    (
      await octavia(`PUT /listeners/${listeners[0].id}`, {
        listener: { name: "new", allowed_cidrs: ["::/0"] },
      })
    ).status,
  ).toBe(400);
  expect(snapshot()).toBe(before);
});

const ON_OVN = { lb_algorithm: "SOURCE_IP_PORT" };

test.for([
  ["its own algorithm", 201, {}, ON_OVN],
  ["round robin", 501, {}, {}],
  ["source ranges", 501, { allowed_cidrs: ["10.0.0.0/8"] }, ON_OVN],
  ["the PROXY protocol", 501, {}, { ...ON_OVN, protocol: "PROXY" }],
  [
    "an HTTP monitor",
    501,
    {},
    { ...ON_OVN, healthmonitor: { type: "HTTP", delay: 1, timeout: 1, max_retries: 1 } },
  ],
  [
    "a monitor port",
    501,
    {},
    { ...ON_OVN, members: [{ address: "10.0.0.9", protocol_port: 1, monitor_port: 2 }] },
  ],
])("OVN answers %s with %i", async ([, status, listener, pool]) => {
  const { createBalancer } = await setUp();
  expect((await createBalancer({ provider: "ovn", ...withListener(listener, pool) })).status).toBe(status);
});

test.for([
  [1, withListener({ timeout_client_data: 1 })],
  [5, { tags: ["a"] }],
  [12, withListener({ allowed_cidrs: ["10.0.0.0/8"] })],
  [14, { availability_zone: "az-a" }],
  [22, withListener({}, { protocol: "PROXYV2" })],
  [23, withListener({ protocol: "SCTP" }, { protocol: "SCTP" })],
  [26, { additional_vips: [] }],
])("what came with 2.%i is refused before it", async ([minor, fields]) => {
  const statusAt = async (version) =>
    (await (await setUp({ octaviaVersion: `2.${version}` })).createBalancer(fields)).status;
  expect([await statusAt(minor - 1), await statusAt(minor)]).toEqual([400, 201]);
});

test("an old Octavia neither shows tags nor filters by them", async () => {
  const { octavia, createBalancer } = await setUp({ octaviaVersion: "2.4" });
  expect((await createBalancer()).body.loadbalancer).not.toHaveProperty("tags");
  expect((await octavia("GET /loadbalancers?tags=a")).status).toBe(400);
});

test("an additional VIP is on the same port, and so on the same network", async () => {
  const { fake, createBalancer } = await setUp();
  const [ipv4, ipv6] = fake.addNetwork({ name: "dual", subnets: ["10.1.0.0/24", "fd00:1::/64"] }).subnetIDs;
  const additional_vips = [{ subnet_id: ipv6 }];
  const { loadbalancer } = (await createBalancer({ vip_subnet_id: ipv4, additional_vips })).body;
  expect(loadbalancer.additional_vips).toEqual([{ subnet_id: ipv6, ip_address: "fd00:1::1" }]);
  expect(fake.state.ports.get(loadbalancer.vip_port_id).fixed_ips).toHaveLength(2);
  expect((await createBalancer({ additional_vips })).status).toBe(400);
});

test("a port that the caller supplied outlives the balancer", async () => {
  const { fake, neutron, octavia, createBalancer } = await setUp();
  const { port } = (await neutron("POST /ports", { port: { network_id: fake.ids.network } })).body;
  const { loadbalancer } = (await createBalancer({ vip_subnet_id: undefined, vip_port_id: port.id })).body;
  await octavia(`DELETE /loadbalancers/${loadbalancer.id}`);
  expect(loadbalancer.vip_address).toBe(port.fixed_ips[0].ip_address);
  expect([fake.state.loadBalancers.size, fake.state.ports.has(port.id)]).toEqual([0, true]);
});

test("with Barbican, a listener's certificate must be in it", async () => {
  const { fake, barbican, createBalancer } = await setUp({ services: ["load-balancer", "key-manager"] });
  const reference = fake.addSecret();
  const create = (default_tls_container_ref) =>
    createBalancer(
      withListener({ protocol: "TERMINATED_HTTPS", default_tls_container_ref }, { protocol: "HTTP" }),
    );
  expect((await barbican(`GET /containers/${reference.split("/").at(-1)}`)).body.container_ref).toBe(
    reference,
  );
  expect((await barbican("GET /containers/none")).status).toBe(404);
  expect([(await create(reference)).status, (await create(`${reference}0`)).status]).toEqual([201, 400]);
});

test("a record deleted through state is gone from its parents too", async () => {
  const { fake, octavia, createBalancer } = await setUp();
  const { id, listeners } = (await createBalancer(withListener())).body.loadbalancer;
  fake.state.pools.clear();
  expect((await octavia(`GET /loadbalancers/${id}`)).body.loadbalancer.pools).toEqual([]);
  expect((await octavia(`GET /listeners/${listeners[0].id}`)).body.listener.default_pool_id).toBeNull();
  expect((await octavia(`DELETE /loadbalancers/${id}?cascade=true`)).status).toBe(204);
});
