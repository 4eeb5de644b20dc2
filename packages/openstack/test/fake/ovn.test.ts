import { expect, test } from "vitest";
import { setUp } from "./setup.ts";

const POOL = { protocol: "TCP", lb_algorithm: "SOURCE_IP_PORT" };
const MONITOR = { type: "TCP", delay: 1, timeout: 1, max_retries: 1 };
const membersAt = (...hosts: number[]) =>
  hosts.map((host) => ({ address: `10.0.0.${host}`, protocol_port: 1 }));

/** One balancer whose every step takes a second. The parity script covers what does not depend on timing. */
async function withBalancer(pool = {}, options = {}) {
  const cloud = await setUp({ pendingMs: 1000, defaultProvider: "ovn", ...options });
  const { fake, createBalancer } = cloud;
  const default_pool = { ...POOL, name: "pool", members: membersAt(11, 12), ...pool };
  const { loadbalancer } = (
    await createBalancer({ listeners: [{ protocol: "TCP", protocol_port: 80, default_pool }] })
  ).body;
  const statuses = () =>
    ["loadBalancers", "listeners", "pools", "members"]
      .map((kind) =>
        [...fake.state[kind].values()].map((record) => record.provisioning_status.replace("PENDING_", "")),
      )
      .map((each) => each.join(",") || "-")
      .join(" ");
  return {
    ...cloud,
    balancer: `/loadbalancers/${loadbalancer.id}`,
    listener: `/listeners/${loadbalancer.listeners[0].id}`,
    listenerID: loadbalancer.listeners[0].id,
    pool: `/pools/${loadbalancer.pools[0].id}`,
    finish: () => fake.advance(60_000),
    /** The statuses of the balancer, its listener, its pool and its members, after each of the next steps. */
    watch: (steps: number) =>
      Array.from({ length: steps }, () => {
        fake.advance(1000);
        return statuses();
      }),
  };
}

test("a new balancer is ACTIVE before its parts are", async () => {
  const { watch } = await withBalancer();
  expect(watch(5)).toEqual([
    "ACTIVE CREATE CREATE CREATE,CREATE",
    "ACTIVE ACTIVE CREATE CREATE,CREATE",
    "ACTIVE ACTIVE ACTIVE CREATE,CREATE",
    "ACTIVE ACTIVE ACTIVE ACTIVE,CREATE",
    "ACTIVE ACTIVE ACTIVE ACTIVE,ACTIVE",
  ]);
});

test("a batch is worked through one member at a time, and a member that awaits deletion shows ACTIVE", async () => {
  const { octavia, pool, finish, watch } = await withBalancer();
  finish();
  await octavia(`PUT ${pool}/members`, { members: membersAt(12, 13, 14) });
  expect(watch(4)).toEqual([
    "ACTIVE ACTIVE ACTIVE ACTIVE,ACTIVE,ACTIVE,CREATE",
    "ACTIVE ACTIVE ACTIVE ACTIVE,ACTIVE,ACTIVE,ACTIVE",
    "ACTIVE ACTIVE ACTIVE ACTIVE,ACTIVE,ACTIVE,ACTIVE",
    "ACTIVE ACTIVE ACTIVE ACTIVE,ACTIVE,ACTIVE",
  ]);
});

test("a listener keeps its pool until the last member has gone, though all is ACTIVE", async () => {
  const { octavia, pool, listenerID, finish, watch } = await withBalancer();
  const replace = async () =>
    (await octavia("POST /pools", { pool: { ...POOL, listener_id: listenerID } })).status;
  finish();
  await octavia(`DELETE ${pool}`);
  expect(watch(2)).toEqual(["ACTIVE ACTIVE ACTIVE ACTIVE", "ACTIVE ACTIVE ACTIVE -"]);
  expect(await replace()).toBe(409);
  expect(watch(1)).toEqual(["ACTIVE ACTIVE - -"]);
  expect(await replace()).toBe(201);
});

test("a balancer that is deleted during a pool's deletion shows ACTIVE, goes, and comes back without its port", async () => {
  const { fake, octavia, balancer, pool, finish, watch } = await withBalancer({
    members: membersAt(11, 12, 13),
  });
  finish();
  await octavia(`DELETE ${pool}`);
  watch(1);
  expect((await octavia(`DELETE ${balancer}?cascade=true`)).status).toBe(204);
  expect(watch(3)).toEqual(["ACTIVE ACTIVE ACTIVE ACTIVE", "- - - -", "ACTIVE - - -"]);
  expect(fake.state.ports.has((await octavia(`GET ${balancer}`)).body.loadbalancer.vip_port_id)).toBe(false);
  await octavia(`DELETE ${balancer}`);
  expect(watch(2).at(-1)).toBe("- - - -");
});

test.for(["amphora", "ovn"])("on %s, a staged failure lands on the part alone", async (defaultProvider) => {
  const lb_algorithm = defaultProvider === "ovn" ? "SOURCE_IP_PORT" : "ROUND_ROBIN";
  const { fake, octavia, pool, listener, finish, watch } = await withBalancer(
    { lb_algorithm },
    { defaultProvider },
  );
  finish();
  fake.failNextPart("member", "delete");
  fake.failNextPart("listener", "update");
  await octavia(`PUT ${pool}/members`, { members: membersAt(12) });
  finish();
  await octavia(`PUT ${listener}`, { listener: { name: "new" } });
  expect(watch(1)).toEqual(["ACTIVE ERROR ACTIVE ERROR,ACTIVE"]);
});

test("an OVN without monitors refuses them", async () => {
  const { fake, octavia, pool, finish } = await withBalancer({}, { ovnMonitors: false });
  finish();
  const healthmonitor = { ...MONITOR, pool_id: pool.split("/").at(-1) };
  expect((await octavia("POST /healthmonitors", { healthmonitor })).status).toBe(501);
  expect(fake.state.healthMonitors.size).toBe(0);
});

test("filters can be switched off, and the list of versions hidden", async () => {
  const { fake, octavia } = await withBalancer({}, { octaviaFilters: false, octaviaVersionList: false });
  expect((await octavia("GET /listeners?loadbalancer_id=another&colour=red")).body.listeners).toHaveLength(1);
  expect((await fetch(`${fake.url}/load-balancer`)).status).toBe(404);
});
