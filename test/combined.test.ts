import { createControllers, kinds } from "@mooring/controllers";
import { createFakeCluster } from "@mooring/controllers/testing";
import { balancerFor, CloudError, combineProviders, connectProviders } from "@mooring/core";
import { buildNode, buildService, createFakeProvider, createManualClock } from "@mooring/core/testing";
import { describe, expect, it } from "vitest";

const OUTAGE = { status: 503, times: Number.POSITIVE_INFINITY };
const kindsOf = (lookups) => lookups.map((lookup) => lookup.code ?? lookup.kind);
const codesOf = (notices) => notices.map(({ code }) => code);

/** Two projects of one cloud, so no providerID says whose it is. Each has one Node. */
function setUp(options = {}) {
  const clock = createManualClock();
  const common = { clock, clusterCIDRs: ["10.244.0.0/16"], ...options };
  const fakes = { east: createFakeProvider(common), west: createFakeProvider(common) };
  const nodes = [];
  function join(member, name, node = {}) {
    const number = nodes.length + 1;
    const server = fakes[member].addServer({ name, id: `${member}-${number}`, address: `10.0.0.${number}` });
    nodes.push(buildNode({ ...server, podCIDRs: [`10.244.${number}.0/24`], ...node }));
    return server;
  }
  const servers = { east: join("east", "e"), west: join("west", "w") };
  const restart = (order = ["east", "west"]) =>
    combineProviders(Object.fromEntries(order.map((name) => [name, fakes[name].connect()])), { clock });
  return { ...fakes, fakes, clock, nodes, servers, join, restart, cloud: restart() };
}

describe("a lookup in a combination", () => {
  it("finds each Node in its member, and reads none by its ID", async () => {
    const { cloud, nodes, east, west, join } = setUp();
    for (let i = 0; i < 20; i++) join(i % 2 ? "east" : "west", `n${i}`);
    const lookups = await cloud.instances.lookupAll(nodes);
    expect(lookups.map(({ instance }) => instance.provider)).toEqual(
      nodes.map(({ spec }) => /east|west/.exec(spec.providerID)[0]),
    );
    await cloud.instances.lookupAll(nodes, { maxAgeMs: 0 });
    expect([east, west].map(({ requests }) => requests.map(({ path }) => path))).toEqual([
      ["/servers", "/servers"],
      ["/servers", "/servers"],
    ]);
    expect(await cloud.instances.list()).toHaveLength(22);
  });

  it("settles a name that two members have only by a UUID or a label", async () => {
    const { cloud, east, west } = setUp();
    east.addServer({ name: "twin", id: "1" });
    const { systemUUID } = west.addServer({ name: "twin", id: "2" });
    const lookUp = (node) => cloud.instances.lookup(buildNode({ name: "twin", ...node }));
    expect(await lookUp({})).toMatchObject({
      kind: "unknown",
      code: "ambiguous-match",
      hint: expect.stringContaining("mooring.provider"),
    });
    expect((await lookUp({ systemUUID })).instance.id).toBe("2");
    expect((await lookUp({ labels: { "mooring.provider": "east" } })).instance.id).toBe("1");
    expect(await lookUp({ labels: { "mooring.provider": "wset" } })).toMatchObject({
      code: "unknown-provider",
      hint: expect.stringContaining("west"),
    });
  });

  it("tells apart two doubles that number their servers alike", async () => {
    const [a, b] = [createFakeProvider(), createFakeProvider()];
    const nodes = [buildNode(a.addServer({ name: "a" })), buildNode(b.addServer({ name: "b" }))];
    const { instances } = combineProviders({ a, b });
    for (const _ of [1, 2])
      expect((await instances.lookupAll(nodes)).map(({ instance }) => instance.provider)).toEqual(["a", "b"]);
  });

  it("leaves alone a Node that no member knows", async () => {
    const { cloud, west } = setUp();
    const strangers = [
      { name: "a" },
      { name: "b", providerID: "aws:///i-1" },
      { name: "c", providerID: "fake://9" },
    ].map(buildNode);
    expect(kindsOf(await cloud.instances.lookupAll([...strangers, 7]))).toEqual([
      "no-match",
      "other-cloud",
      "no-witness",
      "invalid-node",
    ]);
    west.failNext(OUTAGE);
    expect(kindsOf(await cloud.instances.lookupAll(strangers))).toEqual([
      "provider-down",
      "other-cloud",
      "provider-down",
    ]);
  });

  it("calls a server gone only if every member that could have it says so", async () => {
    const { cloud, restart, nodes, east, west, join } = setUp();
    const { id } = join("east", "doomed");
    await cloud.instances.lookupAll(nodes);
    east.removeServer(id);
    west.failNext(OUTAGE);
    for (const each of [cloud, restart()])
      expect(kindsOf(await each.instances.lookupAll(nodes))).toEqual([
        "found",
        "provider-down",
        "provider-down",
      ]);
    west.clearFaults();
    for (const each of [cloud, restart()])
      expect(kindsOf(await each.instances.lookupAll(nodes))).toEqual(["found", "found", "gone"]);
  });

  it("lets neither member vouch for the other's only server", async () => {
    const { restart, nodes, west, servers } = setUp();
    west.removeServer(servers.west.id);
    expect(kindsOf(await restart().instances.lookupAll(nodes))).toEqual(["found", "no-witness"]);
  });

  it("trusts no name while a member is down, and spends no request on that member's Nodes", async () => {
    const { cloud, nodes, east, west, servers } = setUp();
    west.failNext(OUTAGE);
    const joining = [
      buildNode({ name: "x" }),
      buildNode({ name: "y", systemUUID: east.addServer({ name: "y" }).systemUUID }),
    ];
    east.addServer({ name: "x" });
    expect(kindsOf(await cloud.instances.lookupAll([...nodes, ...joining]))).toEqual([
      "found",
      "provider-down",
      "provider-down",
      "found",
    ]);
    expect(east.requests.filter(({ path }) => path.includes(servers.west.id))).toEqual([]);
    await expect(cloud.instances.list()).rejects.toMatchObject({
      code: "unavailable",
      message: expect.stringContaining("west"),
    });
    east.failNext(OUTAGE);
    await expect(cloud.instances.lookupAll(nodes)).rejects.toMatchObject({ code: "unavailable" });
  });

  it("waits once for a member that hangs, and learns to wait for one that is slow", async () => {
    const { cloud, clock, nodes, west } = setUp();
    await cloud.instances.lookupAll(nodes);
    west.failNext({ delayMs: 25_000, times: 9 });
    async function timed() {
      const before = clock.now();
      const lookups = await clock.finish(cloud.instances.lookupAll(nodes));
      return [lookups[0].kind, lookups[1].kind, clock.now() - before];
    }
    expect([await timed(), await timed()]).toEqual([
      ["found", "unknown", 10_000],
      ["found", "unknown", 0],
    ]);
    await clock.advance(15_000);
    expect(await timed()).toEqual(["found", "found", 25_000]);
  });
});

describe("the routes of a combination", () => {
  const rangesIn = ({ state }) => state.routes.map(({ destinationCIDR }) => destinationCIDR).sort();

  it("are each made by the Node's own member, and never for a name that is in doubt", async () => {
    const { cloud, nodes, east, west } = setUp();
    for (const fake of [east, west]) fake.addServer({ name: "twin" });
    const all = [
      ...nodes,
      buildNode({ name: "twin", podCIDRs: ["10.244.9.0/24"] }),
      buildNode({ name: "far", providerID: "aws:///i", podCIDRs: ["10.244.8.0/24"] }),
    ];
    const planned = await cloud.routes.plan(all);
    const result = await cloud.routes.sync(all);
    expect(result).toEqual(planned);
    expect(result.nodes.map(({ state }) => state)).toEqual(["routed", "routed", "failed", "foreign"]);
    expect(codesOf(result.skipped).sort()).toEqual(["ambiguous-match", "other-cloud"]);
    expect([rangesIn(east), rangesIn(west)]).toEqual([["10.244.1.0/24"], ["10.244.2.0/24"]]);
    expect(await cloud.routes.list()).toHaveLength(2);
  });

  it("go on in one member while another is down, whose Nodes are not called unrouted", async () => {
    const { cloud, nodes, east, west, join } = setUp();
    await cloud.routes.sync(nodes);
    join("east", "new");
    west.failNext({ ...OUTAGE, path: "/routes" });
    const { nodes: states, skipped } = await cloud.routes.sync(nodes);
    expect(states.map(({ state }) => state)).toEqual(["routed", "unknown", "routed"]);
    expect(skipped).toMatchObject([{ code: "provider-down", retryable: true }]);
    expect(rangesIn(east)).toHaveLength(2);
  });

  it("do not outlive a Node whose range has gone to another member", async () => {
    const { cloud, nodes, east, west, join, servers } = setUp();
    await cloud.routes.sync(nodes);
    east.removeServer(servers.east.id);
    join("west", "heir", { podCIDRs: ["10.244.1.0/24"] });
    await cloud.routes.sync(nodes.slice(1));
    expect([rangesIn(east), rangesIn(west)]).toEqual([[], ["10.244.1.0/24", "10.244.2.0/24"]]);
  });
});

describe("the balancers of a combination", () => {
  /** A Service, and what a controller would write on it. */
  function serviceIn(world, provider) {
    // The doubles would otherwise hand out the same addresses.
    const ready = world.west
      .connect({ clusterID: "other" })
      .loadBalancer.ensure(buildService({ name: "other" }), []);
    const service = buildService({ annotations: provider ? { "mooring.provider": provider } : {} });
    const { annotations } = service.metadata;
    return {
      service,
      annotate: (name) =>
        name
          ? Object.assign(annotations, { "mooring.provider": name })
          : delete annotations["mooring.provider"],
      places: () =>
        Object.keys(world.fakes).filter((name) =>
          world.fakes[name].state.balancers.some(({ mark }) => mark.uid === service.metadata.uid),
        ),
      async ensure(cloud = world.cloud) {
        await ready;
        const result = await cloud.loadBalancer.ensure(service, world.nodes);
        Object.assign(annotations, result.annotations);
        if (result.status) service.status = { loadBalancer: result.status };
        return result;
      },
    };
  }
  const backendsIn = (fake) => fake.state.balancers.at(-1).backends;

  it.each([
    [undefined, "east"],
    ["west", "west"],
  ])("are made in the member %s, with its Nodes", async (asked, member) => {
    const world = setUp();
    for (const fake of [world.east, world.west]) fake.addServer({ name: "twin" });
    world.nodes.push(buildNode({ name: "twin" }));
    const { ensure, places } = serviceIn(world, asked);
    expect((await ensure()).skipped).toMatchObject([{ node: "twin", code: "ambiguous-match" }]);
    expect([places(), backendsIn(world[member])]).toEqual([[member], [world.servers[member].id]]);
    expect(await world.cloud.loadBalancer.listMarked()).toMatchObject([{ provider: member }]);
  });

  it("default to the first member that has any", async () => {
    const [bare, full] = [createFakeProvider({ loadBalancer: false }), createFakeProvider()];
    await combineProviders({ bare, full }).loadBalancer.ensure(buildService(), []);
    expect(full.state.balancers).toHaveLength(1);
    expect(combineProviders({ bare }).loadBalancer).toBeUndefined();
  });

  it.each([
    [undefined, "west", "west"],
    ["west", "east", "east"],
    ["west", undefined, "east"],
  ])(
    "move from %s to %s, with a restart at every step, and the old one goes last",
    async (from, to, member) => {
      const world = setUp();
      const { service, ensure, annotate, places } = serviceIn(world, from);
      const { status: before } = await ensure();
      annotate(to);
      const { changes } = await world.restart().loadBalancer.plan(service, world.nodes);
      expect(changes.map(({ action }) => action)).toEqual(["create", "delete"]);
      const moved = await ensure(world.restart());
      expect([moved.status, codesOf(moved.skipped), places()]).toEqual([
        expect.not.objectContaining(before),
        ["move-under-way"],
        ["east", "west"],
      ]);
      expect(await world.restart().loadBalancer.get(service)).toEqual(moved.status);
      expect([(await ensure(world.restart())).skipped, places()]).toEqual([[], [member]]);
      expect((await ensure(world.restart())).changes).toEqual([]);
    },
  );

  it("stay where they are when the members change their order or their names", async () => {
    const world = setUp();
    const { ensure, places } = serviceIn(world);
    await ensure();
    expect((await ensure(world.restart(["west", "east"]))).changes).toEqual([]);
    expect((await ensure(combineProviders({ b: world.west, a: world.east }))).changes).toEqual([]);
    world.east.failNext(OUTAGE);
    await expect(ensure(combineProviders({ b: world.west, a: world.east }))).rejects.toMatchObject({
      code: "unavailable",
    });
    expect(places()).toEqual(["east"]);
  });

  it.each([
    ["misspelt", "wset", () => {}, /no provider with balancers/],
    ["for a member without Nodes", "west", ({ nodes }) => nodes.pop(), /has no Node/],
    [
      "for a member that refuses",
      "west",
      ({ west }) => west.failNext({ ...OUTAGE, status: 400, method: "POST" }),
      /400/,
    ],
    ["for a member that is down", "west", ({ west }) => west.failNext(OUTAGE), /./],
  ])("keep serving, and can be deleted, while the annotation is %s", async (_, name, arrange, message) => {
    const world = setUp();
    const { service, ensure, annotate, places } = serviceIn(world);
    await ensure();
    annotate(name);
    arrange(world);
    const cloud = world.restart();
    await expect(ensure(cloud)).rejects.toThrow(message);
    const { id } = world.join("east", "new");
    await cloud.loadBalancer.update(service, world.nodes);
    expect(backendsIn(world.east)).toContain(id);
    world.west.clearFaults();
    await world.restart().loadBalancer.delete(service);
    expect(places()).toEqual([]);
  });

  it("keep the old one while the new one has no backend", async () => {
    const world = setUp();
    const { service, ensure, annotate, places } = serviceIn(world);
    const { status } = await ensure();
    annotate("west");
    world.west.removeServer(world.servers.west.id);
    const { id } = world.join("east", "new");
    expect(codesOf((await ensure()).skipped)).toContain("move-held");
    expect([service.status.loadBalancer, backendsIn(world.east).includes(id)]).toEqual([status, true]);
    annotate("east");
    await ensure(world.restart());
    expect([service.status.loadBalancer, places()]).toEqual([status, ["east"]]);
  });

  it("move away from a member that is down, and the Service cannot go before that has been cleared", async () => {
    const world = setUp();
    const { service, ensure, annotate, places } = serviceIn(world);
    await ensure();
    annotate("west");
    world.east.failNext(OUTAGE);
    const cloud = world.restart();
    expect((await ensure(cloud)).status).toBeDefined();
    await expect(cloud.loadBalancer.delete(service)).rejects.toThrow(/provider east fails/);
    expect(places()).toEqual(["east"]);
    world.east.clearFaults();
    expect((await cloud.loadBalancer.delete(service)).annotations).toEqual({ "mooring.served-by": null });
    expect(places()).toEqual([]);
  });

  it("are deleted while a member that is known to hold nothing is down", async () => {
    const world = setUp();
    const { service, ensure, places } = serviceIn(world);
    await ensure();
    world.west.failNext(OUTAGE);
    await world.clock.advance(60_000);
    await world.cloud.loadBalancer.delete(service);
    expect(places()).toEqual([]);
  });

  it("are not taken for left over by a second member of the same project", async () => {
    const { east, nodes } = setUp();
    const service = buildService();
    await east.loadBalancer.ensure(service, nodes);
    await combineProviders({ a: east.connect(), b: east.connect() }).loadBalancer.ensure(service, nodes);
    expect(east.state.balancers.map(({ id }) => id)).toEqual(["lb-1"]);
  });

  it("cost the other members the same for many Services as for one", async () => {
    const { cloud, nodes, west } = setUp();
    for (let i = 0; i < 20; i++) await cloud.loadBalancer.ensure(buildService({ name: `s${i}` }), nodes);
    expect(west.requests.map(({ path }) => path)).toEqual(["/balancers", "/servers"]);
  });

  it("move for any owner, also one that stores nothing", async () => {
    const { restart, nodes, east, west } = setUp();
    const owner = { apiVersion: "a.example/v1", kind: "Gateway", metadata: { name: "web", uid: "g" } };
    const ensureIn = (name) =>
      restart().loadBalancer.ensure(
        balancerFor(owner, {
          ports: [{ port: 80, nodePort: 30080 }],
          annotations: { "mooring.provider": name },
        }),
        nodes,
      );
    await ensureIn("east");
    await ensureIn("west");
    expect([east, west].map(({ state }) => state.balancers.length)).toEqual([0, 1]);
    await expect(ensureIn("north")).rejects.toThrow(/^Gateway web has the annotation/);
  });
});

describe("the servers of a combination", () => {
  const owner = { apiVersion: "a.example/v1", kind: "Pool", metadata: { name: "pool", uid: "p" } };
  async function withSpec() {
    const world = setUp();
    const [{ name: type }] = await world.cloud.servers.types();
    const ensure = (fields, cloud = world.cloud) =>
      world.clock.finish(cloud.servers.ensure({ owner, name: "s", type, image: "debian-12", ...fields }));
    return { ...world, ensure };
  }

  it("are made in the member that the spec or the owner names, and listed and deleted in all", async () => {
    const { cloud, ensure, clock } = await withSpec();
    const annotated = {
      ...owner,
      metadata: { ...owner.metadata, annotations: { "mooring.provider": "west" } },
    };
    const made = [
      await ensure({ name: "a" }),
      await ensure({ name: "b", provider: "west" }),
      await ensure({ name: "c", owner: annotated }),
    ];
    expect(made.map(({ instance }) => instance.provider)).toEqual(["east", "west", "west"]);
    expect((await cloud.servers.list({ owner })).map(({ name, provider }) => name + provider)).toEqual([
      "aeast",
      "bwest",
      "cwest",
    ]);
    await expect(ensure({ provider: "wset" })).rejects.toMatchObject({ code: "invalid-argument" });
    await clock.finish(cloud.servers.delete({ owner }));
    expect(await cloud.servers.listMarked()).toEqual([]);
  });

  it("are never made a second time in another member", async () => {
    const { cloud, clock, ensure, restart, west } = await withSpec();
    await ensure({ provider: "west" });
    expect(await ensure({}, restart())).toMatchObject({
      changes: [],
      warnings: [],
      instance: { provider: "west" },
    });
    expect(await ensure({ provider: "east" })).toMatchObject({
      changes: [],
      warnings: [{ code: "needs-new-server" }],
    });
    west.failNext(OUTAGE);
    await clock.advance(60_000);
    await expect(ensure({})).rejects.toThrow(/may exist already/);
    await expect(ensure({ provider: "east" })).rejects.toThrow(/may exist already/);
    await ensure({ name: "spare" }, await cloud.member("east"));
    west.clearFaults();
    expect(await cloud.servers.list()).toHaveLength(2);
  });

  it("are stopped and deleted by providerID in whichever member has them", async () => {
    const { cloud, clock, servers, west } = setUp();
    const { providerID } = servers.west;
    const remove = () => clock.finish(cloud.servers.delete({ providerID }, { allowUnmarked: true }));
    expect((await clock.finish(cloud.servers.power({ providerID }, "stop"))).instance).toMatchObject({
      state: "stopped",
      provider: "west",
    });
    west.failNext(OUTAGE);
    await expect(remove()).rejects.toMatchObject({ code: "unavailable" });
    west.clearFaults();
    expect([
      (await remove()).changes.length,
      (await remove()).changes.length,
      await west.instances.list(),
    ]).toEqual([1, 0, []]);
  });
});

describe("the controllers on a combination", () => {
  it("delete a Node whose server went during a restart, though another member has no witness", async () => {
    const { clock, east, servers, restart, join } = setUp();
    const cluster = createFakeCluster({ clock });
    const doomed = join("east", "doomed");
    for (const server of [servers.east, doomed]) cluster.join(server);
    async function runFor(ms) {
      const stop = new AbortController();
      const running = createControllers({ cloud: restart(), kubernetes: cluster, clock }).run(stop.signal);
      await clock.advance(ms);
      stop.abort();
      await clock.finish(running);
    }
    await runFor(60_000);
    east.removeServer(doomed.id);
    cluster.setReady("doomed", false);
    await runFor(600_000);
    expect(cluster.list(kinds.Node).map(({ metadata }) => metadata.name)).toEqual(["e"]);
  });
});

describe("connecting a combination", () => {
  const definitionOf = (connect) => ({ definition: { schemes: ["fake"], connect } });
  const failing = (code) => () => Promise.reject(new CloudError("No.", { code, hint: "Wait." }));

  it("goes on without a member that is down, and takes it in when it is back", async () => {
    const { east, west, clock, nodes } = setUp();
    let connectWest = failing("unreachable");
    const warnings = [];
    const cloud = await connectProviders(
      { west: definitionOf(() => connectWest()), east: definitionOf(async () => east) },
      { clock, onWarning: (warning) => warnings.push(warning) },
    );
    expect([codesOf(warnings), kindsOf(await cloud.instances.lookupAll(nodes))]).toEqual([
      ["provider-down"],
      ["found", "provider-down"],
    ]);
    // The default member is not passed over for being down.
    await expect(cloud.loadBalancer.ensure(buildService(), nodes)).rejects.toMatchObject({
      code: "unreachable",
    });
    connectWest = async () => west;
    await clock.advance(15_000);
    expect(kindsOf(await cloud.instances.lookupAll(nodes))).toEqual(["found", "found"]);
    expect(await cloud.member("west")).toBe(west);
    await cloud.close();
    await expect(west.instances.list()).rejects.toMatchObject({ code: "closed" });
  });

  it("stops at wrong settings, and closes what it has opened", async () => {
    const { east } = setUp();
    const members = { east: definitionOf(async () => east), west: definitionOf(failing("invalid-config")) };
    await expect(connectProviders(members)).rejects.toMatchObject({
      code: "invalid-config",
      message: expect.stringContaining("west"),
    });
    await expect(east.instances.list()).rejects.toMatchObject({ code: "closed" });
    await expect(connectProviders({ a: definitionOf(failing("unreachable")) })).rejects.toMatchObject({
      code: "unreachable",
    });
  });

  it("refuses what is no set of providers", () => {
    const fake = createFakeProvider();
    for (const bad of [{}, [fake], { 1: fake }, { a: Promise.resolve(fake) }, { a: fake, b: fake }])
      expect(() => combineProviders(bad)).toThrow(expect.objectContaining({ code: "invalid-argument" }));
  });
});
