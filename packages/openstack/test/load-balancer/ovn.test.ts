import { describe, expect, it } from "vitest";
import { ID, webService } from "../../../../test/openstack/balancer-harness.ts";
import { changesOf, codesOf, nodeOf } from "../../../../test/support/objects.ts";
import { setUp, UNUSED_ID } from "../setup.ts";

const STEP_MS = 2_000;
const STICKY = { sessionAffinity: "ClientIP" };
const UDP = ["53/UDP", "54/UDP"];
const MOVED = {
  ports: [
    { port: 80, nodePort: 31_000 },
    { port: 81, nodePort: 30_081 },
  ],
};
const web = (options = {}) => webService({ uid: UNUSED_ID, ports: [80, 81], ...options });

/** A balancer on OVN, with two of three Nodes as its members. */
async function serving({ service = web(), ...loadBalancer } = {}) {
  const config = { loadBalancer: { provider: "ovn", createMonitor: true, ...loadBalancer } };
  const world = await setUp({ servers: 3, config, fake: { pendingMs: STEP_MS } });
  const { annotations } = await world.balancers.ensure(service, world.nodes.slice(0, 2));
  world.fake.requests.length = 0;
  const parts = () => ["loadBalancers", "listeners", "pools", "members", "healthMonitors"].flatMap(world.all);
  const sent = () =>
    world
      .writes()
      .filter(({ path }) => path.includes("/lbaas/"))
      .map(
        ({ method, path, status }) => `${method} ${path.replace(/.*lbaas.|.[0-9a-f-]{36}/g, "")} ${status}`,
      );

  /** The work is over if waiting changes nothing. */
  function expectSettled() {
    const before = structuredClone(parts());
    world.fake.advance(600_000);
    expect(parts()).toEqual(before);
    expect(
      before.filter(({ provisioning_status }) => !/^(ACTIVE|DELETED)$/.test(provisioning_status)),
    ).toEqual([]);
  }
  return { ...world, id: annotations[ID], sent, expectSettled };
}

describe("a change on OVN", () => {
  const CHANGES = {
    "replacing a Node": (balancers, nodes, options) => balancers.update(web(), nodes.slice(1), options),
    "adding a port": (balancers, nodes, options) =>
      balancers.ensure(web({ ports: [80, 81, 82] }), nodes.slice(0, 2), options),
    "removing a port": (balancers, nodes, options) =>
      balancers.ensure(web({ ports: [80] }), nodes.slice(0, 2), options),
    "changing a node port": (balancers, nodes, options) =>
      balancers.ensure(web({ spec: MOVED }), nodes.slice(0, 2), options),
    "editing the monitors": (balancers, nodes, options) =>
      balancers.ensure(web({ annotations: { "health-monitor-delay": "9" } }), nodes.slice(0, 2), options),
    deleting: (balancers, _, options) => balancers.delete(web(), options),
  };

  it.each(Object.keys(CHANGES))(
    "is sent once and finished, also with a restart at each pause: %s",
    async (name) => {
      const [steady, restarted] = [await serving(), await serving()];
      await CHANGES[name](steady.balancers, steady.nodes);
      steady.expectSettled();
      expect(steady.sent().filter((line) => !/ 20\d$/.test(line))).toEqual([]);

      const sent = [];
      for (let done = false; !done; restarted.fake.advance(STEP_MS)) {
        const { loadBalancer } = await restarted.connect();
        ({ done } = await CHANGES[name](loadBalancer, restarted.nodes, { wait: false }));
        sent.push(...restarted.sent());
        if (done) restarted.expectSettled();
      }
      expect(sent.sort()).toEqual(steady.sent().sort());
    },
  );

  it("is waited for before the balancer is deleted, which then stays deleted", async () => {
    const w = await serving({ service: web({ ports: [80] }) });
    await w.balancers.ensure(web({ ports: [80] }), w.nodes.slice(0, 2), { wait: false });
    while (!w.sent().includes("PUT pools/members 202")) {
      w.fake.advance(STEP_MS);
      await w.balancers.ensure(web(), w.nodes.slice(0, 2), { wait: false });
    }
    w.fake.advance(STEP_MS);
    const statuses = (kind) => w.all(kind).map(({ provisioning_status }) => provisioning_status);
    expect([statuses("loadBalancers"), statuses("members")]).toEqual([
      ["ACTIVE"],
      expect.arrayContaining(["PENDING_CREATE"]),
    ]);
    const { loadBalancer } = await w.connect();
    await loadBalancer.delete(web(), { wait: false });
    expect(w.sent()).toEqual([]);
    await loadBalancer.delete(web());
    w.expectSettled();
    expect(w.all("loadBalancers")).toEqual([]);
  });

  it("takes the balancer apart where deletes do not cascade", async () => {
    const w = await serving({ cascadeDelete: false });
    await w.balancers.delete(web());
    w.expectSettled();
    expect([w.all("loadBalancers"), w.sent().filter((line) => !/ 20\d$/.test(line))]).toEqual([[], []]);
  });

  it("is made again if its new member is down although nothing probes it, and no other member is", async () => {
    const w = await serving({ service: web({ ports: [80] }), createMonitor: false });
    const update = (options) => w.balancers.update(web({ ports: [80] }), w.nodes, options);
    await update({ wait: false });
    w.fake.advance(STEP_MS);
    await w.balancers.get(web());
    for (const member of w.all("members")) member.operating_status = "ERROR";
    const added = w.all("members").at(-1);
    expect(changesOf(await update())).toEqual(
      ["create", "delete", "create"].map((action) => `${action} member ${added.address} of 80/TCP`),
    );
  });

  it("is tried again if a listener still has its pool", async () => {
    const w = await serving();
    const body = { faultcode: "Client", faultstring: "This listener already has a default pool." };
    w.fake.failNext({ method: "POST", path: "/pools", status: 409, body, times: 4 });
    await w.balancers.ensure(web({ ports: [80, 81, 82] }), w.nodes);
    expect(w.all("listeners").map(({ default_pool_id }) => Boolean(default_pool_id))).toEqual([
      true,
      true,
      true,
    ]);
  });

  it.each(["ensure", "update"])(
    "is not held up for long by a pool whose report was lost: %s",
    async (call) => {
      const w = await serving({ service: web({ ports: [80] }) });
      for (const kind of ["listeners", "pools"]) w.all(kind)[0].provisioning_status = "PENDING_UPDATE";
      const startedAt = w.fake.clock.now();
      const { warnings } = await w.balancers[call](web({ ports: [80] }), w.nodes);
      expect([warnings, w.sent()]).toEqual([[], ["PUT listeners 200", "POST pools/members 201"]]);
      expect(w.fake.clock.now() - startedAt).toBeLessThan(60_000);
      w.expectSettled();
    },
  );

  it("is given up if its part stays pending, and the part is repaired", async () => {
    const w = await serving();
    const [stuck] = w.all("members");
    stuck.provisioning_status = "PENDING_CREATE";
    const { warnings } = await w.balancers.update(web(), w.nodes);
    expect([codesOf(warnings), w.all("members").length, w.all("members").includes(stuck)]).toEqual([
      ["part-in-error"],
      6,
      false,
    ]);
  });
});

describe("deleting on OVN closes the monitored ports at the same address", () => {
  it("so the monitors are off while a pool goes", async () => {
    const w = await serving();
    await w.balancers.ensure(web({ ports: [80] }), w.nodes.slice(0, 2));
    expect(w.sent()).toEqual([
      "DELETE healthmonitors 204",
      "DELETE healthmonitors 204",
      "PUT pools/members 202",
      "DELETE pools 204",
      "DELETE listeners 204",
      "POST healthmonitors 201",
    ]);
  });

  it("so the monitors are made again after pools that stay in ERROR have been seen to", async () => {
    const w = await serving();
    for (const pool of w.all("pools")) {
      pool.provisioning_status = "ERROR";
      w.fake.failNextPart("pool", "update");
    }
    await w.balancers.ensure(web(), w.nodes.slice(0, 2));
    w.expectSettled();
    expect(w.all("pools").map((pool) => [pool.members.length, Boolean(pool.healthmonitor_id)])).toEqual([
      [2, true],
      [2, true],
    ]);
    expect(w.sent().at(-1)).toBe("POST healthmonitors 201");
  });

  it("so a member with a new node port is made after the old one has gone", async () => {
    const w = await serving();
    const { changes } = await w.balancers.ensure(web({ spec: MOVED }), w.nodes.slice(0, 2));
    expect(changes.map(({ action }) => action)).toEqual(["delete", "create", "delete", "create"]);
  });

  it("so a Service leaves its pool on a balancer that another Service monitors", async () => {
    const w = await serving();
    const guest = webService({ name: "guest", ports: [90], annotations: { "load-balancer-id": w.id } });
    const monitors = w.all("healthMonitors");
    await w.balancers.ensure(guest, w.nodes);
    const { warnings } = await w.balancers.delete(guest);
    expect([codesOf(warnings), w.all("listeners").length, w.all("pools").length]).toEqual([
      ["pool-kept"],
      2,
      3,
    ]);
    expect(w.all("healthMonitors")).toEqual(expect.arrayContaining(monitors));
  });
});

describe("session affinity on OVN", () => {
  const timeouts = (w) =>
    w.all("pools").map(({ session_persistence }) => session_persistence?.persistence_timeout);

  it("is edited without an ERROR, and on TCP with a warning that it has no effect", async () => {
    const w = await serving();
    const result = await w.balancers.ensure(web({ spec: STICKY }), w.nodes.slice(0, 2));
    expect([changesOf(result), result.warnings]).toMatchObject([
      ["update pool 80/TCP", "update pool 81/TCP"],
      [{ code: "ignored-setting", message: expect.stringContaining("ClientIP") }],
    ]);
    w.expectSettled();
  });

  it("has a timeout on UDP, which is put back after a pool has gone and cleared before the affinity", async () => {
    const w = await serving({ service: web({ ports: UDP, spec: STICKY }), createMonitor: false });
    const ensure = (spec) => w.balancers.ensure(web({ ports: UDP.slice(0, 1), spec }), w.nodes.slice(0, 2));
    expect(timeouts(w)).toEqual([10_800, 10_800]);
    const { warnings } = await ensure(STICKY);
    expect([warnings, w.sent().at(-1), timeouts(w)]).toEqual([[], "PUT pools 200", [10_800]]);
    expect(changesOf(await ensure({}))).toEqual(["update pool 53/UDP", "update pool 53/UDP"]);
    expect(w.all("pools")).toMatchObject([{ session_persistence: null }]);
  });
});

describe.each(["ovn", "amphora"])("a part in ERROR on %s", (provider) => {
  const one = web({ ports: [80] });
  const inError = (part) => Object.assign(part, { provisioning_status: "ERROR", operating_status: "ONLINE" });

  it.each(["listeners", "pools", "healthMonitors", "members"])(
    "is reported and repaired while its port serves: %s",
    async (kind) => {
      const w = await serving({ provider, service: one });
      const listeners = w.all("listeners");
      inError(w.all(kind)[0]);
      const { warnings } = await w.balancers.ensure(one, w.nodes.slice(0, 2));
      expect([codesOf(warnings), w.all("listeners"), w.all("members").length]).toEqual([
        ["part-in-error"],
        listeners,
        2,
      ]);
      expect(w.sent().filter((line) => /DELETE (listeners|pools\/members)/.test(line))).toEqual([]);
      w.expectSettled();
    },
  );

  it("does not keep the members from following the Nodes", async () => {
    const w = await serving({ provider, service: one });
    inError(w.all("pools")[0]);
    await w.balancers.update(one, w.nodes);
    expect(w.all("members")).toHaveLength(3);
    w.expectSettled();
  });

  it.each(["listener", "pool", "healthmonitor"])(
    "is made again once, and then reported: %s",
    async (kind) => {
      const w = await serving({ provider, service: one });
      for (let i = 0; i < 2; i++) w.fake.failNextPart(kind);
      await expect(w.balancers.ensure(web(), w.nodes)).rejects.toMatchObject({ code: "action-failed" });
      expect(w.fake.state.pools.get(w.all("listeners")[0].default_pool_id).members).toHaveLength(3);
      await w.balancers.ensure(web(), w.nodes);
      expect(["listeners", "pools", "healthMonitors"].map((name) => w.all(name).length)).toEqual([2, 2, 2]);
      w.expectSettled();
    },
  );

  it("skips the Node whose member keeps failing, and tries it again in the next call", async () => {
    const w = await serving({ provider, service: one });
    const [{ id, address }] = w.all("members");
    inError(w.fake.state.members.get(id));
    w.fake.failNextPart("member", "update");
    w.fake.failNextPart("member", "delete");
    const nodes = [...w.nodes.slice(0, 2), nodeOf(w.fake.addServer({ name: "new" }))];
    const { skipped } = await w.balancers.update(one, nodes);
    expect(skipped).toContainEqual(
      expect.objectContaining({ code: "action-failed", message: expect.stringContaining(address) }),
    );
    expect((await w.balancers.update(one, nodes)).skipped).toEqual([]);
    expect(w.all("members")).toHaveLength(3);
    w.expectSettled();
  });
});

it("refuses port-id on OVN before any write", async () => {
  const { balancers, nodes, writes } = await setUp({ config: { loadBalancer: { provider: "ovn" } } });
  await expect(balancers.ensure(web({ annotations: { "port-id": UNUSED_ID } }), nodes)).rejects.toMatchObject(
    {
      code: "unsupported",
      hint: expect.stringContaining("loadBalancerIP"),
    },
  );
  expect(writes()).toEqual([]);
});

it("update does not pass off a pool that OVN has failed to make as sound", async () => {
  const { fake, balancers, connect, nodes, all, expectSettled } = await serving({
    service: web({ ports: [80] }),
  });
  for (const action of ["create", "delete", "delete"] as const) fake.failNextPart("pool", action);
  await balancers.ensure(web(), nodes).catch(() => {});
  expect(all("pools").map(({ provisioning_status }) => provisioning_status)).toEqual(["ACTIVE", "ERROR"]);

  const { loadBalancer: restarted } = await connect();
  expect((await restarted.update(web(), nodes)).skipped).toMatchObject([{ code: "action-failed" }]);
  await restarted.ensure(web(), nodes);
  expect(all("pools").map(({ members }) => members.length)).toEqual([3, 3]);
  expectSettled();
});
