import { kinds } from "@mooring/controllers";
import { CloudError } from "@mooring/core";
import { buildNode } from "@mooring/core/testing";
import { describe, expect, it } from "vitest";
import { onHetzner, onOpenStack } from "./clouds.ts";
import { createWorld, HOUR, MINUTE, SECOND, UNINITIALIZED } from "./world.ts";

const HETZNER = "load-balancer.hetzner.cloud/";
const OPENSTACK = "loadbalancer.openstack.org/";

const CLOUDS = {
  hetzner: {
    start: onHetzner,
    selector: `${HETZNER}node-selector`,
    backendsOf: ({ loadBalancers }) =>
      [...loadBalancers.values()].flatMap(({ targets }) => targets.map(({ server }) => server.id)),
    nameOf: ({ id }) => id,
  },
  openstack: {
    start: onOpenStack,
    selector: `${OPENSTACK}node-selector`,
    backendsOf: ({ members }) => [...members.values()].map(({ address }) => address),
    nameOf: ({ address }) => address,
  },
};

const addServices = (world, amount) => {
  for (let i = 0; i < amount; i++) world.addService({ name: `s${i}` });
};

const annotate = (annotations) => ({ metadata: { annotations } });
const portsUpTo = (amount) =>
  Array.from({ length: amount }, (_, i) => ({ protocol: "TCP", port: 80 + i, nodePort: 30_000 + i }));

describe.each([false, true])("the backends of a refused Service follow (with a restart: %s)", (restarts) => {
  it.each([
    ["hetzner", "a bad annotation", annotate({ [`${HETZNER}health-check-retries`]: "three" })],
    ["hetzner", "a bad selector", annotate({ [`${HETZNER}node-selector`]: "a b c" })],
    ["hetzner", "too many ports", { spec: { ports: portsUpTo(6) } }],
    ["hetzner", "source ranges", { spec: { loadBalancerSourceRanges: ["192.0.2.0/24"] } }],
    ["openstack", "a bad annotation", annotate({ [`${OPENSTACK}connection-limit`]: "many" })],
    ["openstack", "a bad selector", annotate({ [`${OPENSTACK}node-selector`]: "a b c" })],
    ["openstack", "a port past the quota", { spec: { ports: portsUpTo(2) } }],
    ["openstack", "a port without a node port", { spec: { ports: [{ protocol: "TCP", port: 80 }] } }],
  ])("on %s, with %s", async (cloud, _, edit) => {
    const { start, backendsOf, nameOf } = CLOUDS[cloud];
    const world = await start();
    const [old] = world.join(1);
    world.addService();
    const controllers = await world.start();
    await world.pass(MINUTE);
    const { status } = world.service();
    if (cloud === "openstack") world.fake.setQuota("listener", 1);
    world.cluster.patch(kinds.Service, "default/web", edit);
    await world.pass(20 * MINUTE);
    expect(world.reasonsOf("web")).toContain("SyncLoadBalancerFailed");

    if (restarts) await controllers.stop();
    const [fresh] = world.join(1);
    if (restarts) await world.start();
    await world.pass(15 * SECOND);
    world.leave(old);
    await world.pass(15 * SECOND);
    expect([backendsOf(world.fake.state), world.service().status]).toEqual([[nameOf(fresh)], status]);
  });
});

it.each([
  ["hetzner", `${HETZNER}health-check-retries`],
  ["openstack", `${OPENSTACK}connection-limit`],
])("on %s, the backends of a refused Service follow even if it has no status", async (cloud, annotation) => {
  const { start, backendsOf, nameOf } = CLOUDS[cloud];
  const world = await start();
  const [old] = world.join(1);
  world.addService();
  await world.cost(world.start, MINUTE);
  const edit = { ...annotate({ [annotation]: "many" }), status: { loadBalancer: null } };
  await world.cost(() => world.cluster.patch(kinds.Service, "default/web", edit), 20 * MINUTE);
  const [fresh] = world.join(1);
  await world.cost(() => world.leave(old), 30 * SECOND);
  expect(backendsOf(world.fake.state)).toEqual([nameOf(fresh)]);
});

describe.each(Object.keys(CLOUDS))("a label on %s", (cloud) => {
  const { start, selector, backendsOf } = CLOUDS[cloud];

  it("costs nothing unless a Service selects on it, and then only that Service's requests", async () => {
    const world = await start();
    world.join(2);
    addServices(world, 5);
    world.addService({ annotations: { [selector]: "!draining" } });
    await world.start();
    await world.pass(MINUTE);
    const label = (labels) => world.cluster.patch(kinds.Node, "n0", { metadata: { labels } });
    expect(await world.cost(() => label({ tick: "1" }), MINUTE)).toBe(0);
    expect(await world.cost(() => label({ draining: "yes" }), MINUTE)).toBeLessThan(20);
    expect(backendsOf(world.fake.state)).toHaveLength(11);
  });
});

describe("a Hetzner balancer with no room for all its Nodes", () => {
  const NOT_READY = { status: { conditions: [{ type: "Ready", status: "Unknown" }] } };

  async function startFull() {
    const world = await onHetzner();
    const old = world.join(25);
    world.addService();
    await world.start();
    await world.pass(MINUTE);
    const spare = world.join(3);
    await world.pass(MINUTE);
    const sparesInUse = () =>
      spare.filter(({ id }) => CLOUDS.hetzner.backendsOf(world.fake.state).includes(id)).length;
    const loseKubelets = () => old.map(({ name }) => world.cluster.patch(kinds.Node, name, NOT_READY));
    return { ...world, old, sparesInUse, loseKubelets };
  }

  it.each([
    ["deleted", (fake, id) => fake.removeServer(id), 3],
    ["stopped", (fake, id) => fake.setState(id, "off"), 25],
  ])("turns to the others when the servers of its targets are %s", async (_, lose, targets) => {
    const world = await startFull();
    for (const { id } of world.old) lose(world.fake, id);
    await world.pass(40 * SECOND);
    world.loseKubelets();
    await world.pass(15 * SECOND);
    expect([world.sparesInUse(), CLOUDS.hetzner.backendsOf(world.fake.state).length]).toEqual([3, targets]);
  });

  it("keeps the target of a Node that is not Ready until its health checks fail", async () => {
    const world = await startFull();
    world.loseKubelets();
    await world.pass(30 * SECOND);
    expect(world.sparesInUse()).toBe(0);
    world.fake.setState(world.old[7].id, "off");
    await world.pass(MINUTE);
    expect(world.sparesInUse()).toBe(1);
    expect(CLOUDS.hetzner.backendsOf(world.fake.state)).not.toContain(world.old[7].id);
  });
});

describe("an API that hangs", () => {
  const isRouted = (node) =>
    node.status.conditions.some(({ type, status }) => type === "NetworkUnavailable" && status === "False");
  const secondsToRoute = (world) => {
    const [{ name }] = world.join(1);
    return world.secondsUntil(() => isRouted(world.node(name)));
  };

  it.each(["while running", "at the start"])("delays no Node if it is Octavia, %s", async (when) => {
    const world = await onOpenStack();
    world.join(2);
    addServices(world, 16);
    const controllers = await world.start();
    await world.pass(MINUTE);
    world.hang("/load-balancer", MINUTE);
    const startedAt = world.clock.now();
    if (when === "at the start") await controllers.stop().then(world.start);
    world.join(1);
    await world.pass(10 * SECOND);
    await secondsToRoute(world);
    expect(world.clock.now() - startedAt).toBeLessThanOrEqual(20 * SECOND);
  });

  it("delays no Node if it is Hetzner's balancers", async () => {
    const world = await onHetzner();
    world.join(1);
    addServices(world, 16);
    await world.start();
    await world.pass(MINUTE);
    world.hang("/load_balancers", 30 * SECOND);
    world.join(1);
    await world.pass(10 * SECOND);
    expect(await secondsToRoute(world)).toBeLessThan(5);
  });

  async function startWithRobot() {
    const world = await onHetzner((fake) => ({ ...fake.robot.env, HCLOUD_NETWORK_ROUTES_ENABLED: "false" }));
    world.fake.robot.addServer({ name: "metal" });
    world.join(1);
    await world.start();
    await world.pass(MINUTE);
    const secondsToInitialize = (name) =>
      world.secondsUntil(() => !world.taintsOf(name).includes(UNINITIALIZED.key));
    return { ...world, secondsToInitialize };
  }

  it.each([
    ["confirms a name", { name: "metal", taints: [UNINITIALIZED] }],
    ["looks for an unlisted server", { name: "cancelled", providerID: "hrobot://7", ready: false }],
  ])("delays no Cloud Node for long if it is Robot's read that %s", async (_, node) => {
    const world = await startWithRobot();
    world.hang("/robot", 30 * SECOND);
    world.cluster.create(buildNode(node));
    expect(await world.secondsToInitialize(world.join(1)[0].name)).toBeLessThan(10);
  });

  it.each([8, 25])("does not keep a dedicated Node waiting if Robot answers after %i s", async (seconds) => {
    const world = await startWithRobot();
    world.intercept(async ({ path, signal }, answer) => {
      if (path.includes("/robot")) await world.clock.sleep(seconds * SECOND, signal);
      return answer();
    });
    world.cluster.create(buildNode({ name: "metal", taints: [UNINITIALIZED] }));
    expect(await world.secondsToInitialize("metal")).toBeLessThan(60);
  });

  it("delays no Node for long if it is Keystone and the token still holds", async () => {
    const world = await onOpenStack({ tokenLifetimeMs: HOUR });
    world.join(2);
    await world.start();
    world.hang("/auth/tokens", MINUTE);
    await world.pass(40 * MINUTE);
    const delays = [];
    while (delays.length < 17) {
      delays.push(await secondsToRoute(world));
      await world.pass(MINUTE - delays.at(-1) * SECOND);
    }
    expect(Math.max(...delays)).toBeGreaterThan(5);
    expect(Math.max(...delays)).toBeLessThan(10);
  });

  it.each([true, false])(
    "delays no Cloud Node for long if it is Robot (its Node Ready: %s)",
    async (ready) => {
      const world = await onHetzner((fake) => ({
        ...fake.robot.env,
        HCLOUD_NETWORK_ROUTES_ENABLED: "false",
      }));
      world.cluster.create(buildNode({ ...world.fake.robot.addServer({ name: "metal" }), ready }));
      await world.start();
      await world.pass(MINUTE);
      world.hang("/robot", 30 * SECOND);
      for (let i = 0; i < 30; i++) {
        const [{ name }] = world.join(1);
        const isInitialized = () => !world.taintsOf(name).includes(UNINITIALIZED.key);
        expect(await world.secondsUntil(isInitialized)).toBeLessThan(15);
        await world.pass(17 * SECOND);
      }
      expect(world.node("metal")).toBeDefined();
    },
  );
});

it.each([
  ["a member", "POST", "/members"],
  ["a route", "PUT", "/routers"],
  ["a Node's server", "GET", "/servers"],
])("one Retry-After of an hour for %s holds nothing up for more than minutes", async (_, method, part) => {
  const world = await onOpenStack();
  world.join(1);
  world.addService();
  await world.start();
  await world.pass(MINUTE);
  const replies = [{ status: 503, headers: { "retry-after": "3600" }, body: "Maintenance" }];
  world.intercept(
    (request, answer) =>
      (request.method === method && request.path.includes(part) && replies.pop()) || answer(),
  );
  world.join(1);
  await world.pass(3 * MINUTE);
  const { members, routers } = world.fake.state;
  expect([replies, members.size, routers.get(world.fake.ids.router).routes.length]).toEqual([[], 2, 2]);
});

describe("on any provider", () => {
  /** Serves one Service, and then lets `replace` stand in for calls of the provider. */
  async function serving(replace, options = {}) {
    const world = createWorld();
    world.addNodes(2);
    world.addService();
    const loadBalancer = { ...world.cloud.loadBalancer };
    await world.startOn({ ...world.cloud, loadBalancer }, options);
    await world.pass(MINUTE);
    Object.assign(loadBalancer, replace(world.cloud.loadBalancer, world));
    return { ...world, edit: (patch) => world.cluster.patch(kinds.Service, "default/web", patch) };
  }
  const NOT_DONE = { done: false, retryAfterMs: 10 * SECOND, changes: [], skipped: [], warnings: [] };

  it("an edit that waits for the cloud makes way for the backends, and is finished afterwards", async () => {
    let isSlow = true;
    const world = await serving(({ ensure }, { clock }) => ({
      async ensure(service, nodes, options) {
        while (isSlow && options.wait()) await clock.sleep(10 * SECOND, options.signal);
        return isSlow ? NOT_DONE : ensure(service, nodes, options);
      },
    }));
    world.edit({ spec: { ports: portsUpTo(2) } });
    await world.pass(MINUTE);
    world.addNode("new");
    await world.pass(15 * SECOND);
    expect(world.cloud.state.balancers).toMatchObject([{ backends: { length: 3 }, ports: { length: 1 } }]);
    isSlow = false;
    await world.pass(15 * SECOND);
    expect(world.cloud.state.balancers[0].ports).toHaveLength(2);
  });

  it("backends that never finish do not keep an edit waiting", async () => {
    const world = await serving(() => ({ update: async () => NOT_DONE }));
    world.addNode("new");
    await world.pass(5 * SECOND);
    world.edit({ spec: { loadBalancerSourceRanges: ["192.0.2.0/24"] } });
    await world.pass(40 * SECOND);
    expect(world.cloud.state.balancers).toMatchObject([{ sourceRanges: ["192.0.2.0/24"] }]);
  });

  it("a balancer that is short of backends goes before the check for drift", async () => {
    const calls = [];
    const world = await serving(
      ({ ensure, update }, { clock }) => ({
        async ensure(service, nodes, options) {
          await clock.sleep(10 * SECOND, options.signal);
          calls.push("ensure");
          return ensure(service, nodes, options);
        },
        update: (...args) => calls.push("update") && update(...args),
      }),
      { serviceConcurrency: 1 },
    );
    addServices(world, 3);
    await world.pass(14 * MINUTE - SECOND);
    calls.length = 0;
    await world.pass(2 * SECOND);
    for (const name of ["x", "y"]) world.addNode(name);
    await world.pass(MINUTE);
    expect(calls.join(" ")).toBe("ensure update update update update ensure ensure ensure");
  });

  it("a Service whose calls both fail is not tried more often for it", async () => {
    let calls = 0;
    const refuse = async () => {
      calls += 1;
      throw new CloudError("No.", { code: "forbidden", hint: "None." });
    };
    const world = await serving(() => ({ ensure: refuse, update: refuse }));
    world.addNode("new");
    await world.pass(HOUR);
    expect(calls).toBeGreaterThan(24);
    expect(calls).toBeLessThan(45);
  });

  const STAYS = { code: "delete-protected", message: "It stays.", hint: "None.", retryable: false };
  it.each([
    ["is deleted", undefined, "DeletedLoadBalancer"],
    ["is protected", { skipped: [STAYS] }, "ReleasedLoadBalancer"],
    ["is shared", { changes: [{ action: "delete", resource: "listener" }] }, "ReleasedLoadBalancer"],
  ])("the last Event of a Service whose balancer %s says so", async (_, outcome, reason) => {
    const result = { ...NOT_DONE, done: true, annotations: {}, ...outcome };
    const world = await serving(() => outcome && { delete: async () => result });
    world.edit({ spec: { type: "NodePort" } });
    await world.pass(MINUTE);
    expect(world.reasonsOf("web").filter((other) => /Deleted|Released/.test(other))).toEqual([reason]);
    expect(/deleted/i.test(world.messagesOf("web"))).toBe(!outcome);
  });
});
