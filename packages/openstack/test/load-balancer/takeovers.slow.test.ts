import { describe, expect, it } from "vitest";
import { ID, INTERNAL, PREFIX, webService } from "../../../../test/openstack/balancer-harness.ts";
import { codesOf, nodeOf } from "../../../../test/support/objects.ts";
import { setUp } from "../setup.ts";
import { byHand, groupsIn, leftByGo } from "./scenarios.ts";

const grouped = { config: { loadBalancer: { manageSecurityGroups: true } } };
const RESTORED = { clusterID: "cluster-2", restoredFrom: "cluster-1" };

const annotated = (service, annotations) => ({
  ...service,
  metadata: { ...service.metadata, annotations: { ...service.metadata.annotations, ...annotations } },
});
const remainsOf = ({ all }) => [...all("loadBalancers"), ...all("floatingIPs"), ...groupsIn(all)];
const groupIDsOn = ({ all }, server) => all("ports").find((p) => p.device_id === server.id).security_groups;

/** Runs `ensure` in a new process that ends after so many changes. Says whether it got to the end. */
async function ensureCutOff({ connect }, options, service, nodes, changes) {
  const stop = new AbortController();
  let left = changes;
  const logger = { debug() {}, warn() {}, info: () => --left === 0 && stop.abort() };
  const { loadBalancer } = await connect({ ...options, logger });
  try {
    return (await loadBalancer.ensure(service, nodes, { signal: stop.signal })).done;
  } catch (error) {
    if (!stop.signal.aborted) throw error;
    return false;
  }
}

/** `api` shares the balancer of `web`. */
async function shared(options = {}) {
  const world = await setUp(options);
  const web = webService();
  const { annotations, status } = await world.balancers.ensure(web, world.nodes);
  const api = webService({ name: "api", ports: [443], annotations });
  await world.balancers.ensure(api, world.nodes);
  return { ...world, web, api, annotations, status };
}

describe("a Service that shares a balancer of the Go controller", () => {
  async function sharer() {
    const world = await shared();
    const [balancer] = world.all("loadBalancers");
    balancer.tags = balancer.tags.filter((tag) => !tag.startsWith("mooring"));
    return { ...world, api: { ...world.api, status: { loadBalancer: world.status } } };
  }

  it("is taken over although it spells internal as True, and is never told to give up its address", async () => {
    const { balancers, api, nodes, status } = await sharer();
    for (const _ of [1, 2]) {
      const result = await balancers.ensure(annotated(api, { [INTERNAL]: "True" }), nodes);
      expect([result.status, codesOf(result.warnings)]).toEqual([status, ["change-held"]]);
    }
    await expect(balancers.ensure(annotated(api, { [INTERNAL]: "true" }), nodes)).rejects.toMatchObject({
      hint: expect.stringContaining(`To keep its address, remove ${INTERNAL}.`),
    });
  });

  it("is found by its tag and address if it has lost its annotation", async () => {
    const { balancers, api, nodes, status } = await sharer();
    const bare = { ...api, metadata: { ...api.metadata, annotations: {} } };
    expect((await balancers.ensure(bare, nodes)).status).toEqual(status);
  });
});

it("get shows the status that ensure gave while the PROXY protocol is held", async () => {
  const { balancers, published, nodes } = await leftByGo();
  const service = annotated(published, { [`${PREFIX}proxy-protocol`]: "True" });
  const before = await balancers.get(service);
  const { status } = await balancers.ensure(service, nodes);
  expect([before, await balancers.get(service)]).toEqual([status, status]);
});

it("a takeover is planned as marks, and source ranges interrupt traffic only where they narrow", async () => {
  const { balancers, published, nodes } = await leftByGo();
  async function impactsOf(loadBalancerSourceRanges?) {
    const service = { ...published, spec: { ...published.spec, loadBalancerSourceRanges } };
    const { changes } = await balancers.ensure(service, nodes);
    return [...new Set(changes.map(({ impact }) => impact))];
  }
  expect(await impactsOf()).toEqual(["mark"]);
  expect(await impactsOf(["192.0.2.0/24"])).toContain("interrupts");
  expect(await impactsOf(["192.0.0.0/8"])).not.toContain("interrupts");
});

it("a held port follows an edit of the source ranges, and keeps its own until then", async () => {
  const { balancers, published, nodes, all } = await leftByGo({}, { ports: [80, 81] });
  all("listeners")[1].allowed_cidrs = ["192.0.0.0/8"];
  const ranges = () => all("listeners").map(({ allowed_cidrs }) => allowed_cidrs);
  const before = ranges();
  const spec = { ...published.spec, ports: published.spec.ports.slice(0, 1) };
  for (const _ of [1, 2]) await balancers.ensure({ ...published, spec }, nodes);
  expect(ranges()).toEqual(before);
  const loadBalancerSourceRanges = ["192.0.2.0/24"];
  await balancers.ensure({ ...published, spec: { ...spec, loadBalancerSourceRanges } }, nodes);
  expect(ranges()).toEqual([loadBalancerSourceRanges, loadBalancerSourceRanges]);
});

describe("update", () => {
  it("puts a held security group on a new Node", async () => {
    const world = await leftByGo(grouped);
    const { connect, published, nodes, fake, all } = world;
    const { loadBalancer } = await connect({ config: {} });
    await loadBalancer.ensure(published, nodes);
    const server = fake.addServer({ name: "new" });
    await loadBalancer.update(published, [nodeOf(server)]);
    expect(groupIDsOn(world, server)).toContain(groupsIn(all)[0].id);
  });

  it.each([
    ["amphora", "Mooring"],
    ["ovn", "Mooring"],
    ["amphora", "Go"],
  ])("opens the way to a restored Service that is refused (%s, from %s)", async (provider, maker) => {
    const local = (nodePort, healthCheckNodePort) => ({
      ports: [{ port: 80, nodePort }],
      externalTrafficPolicy: "Local",
      healthCheckNodePort,
    });
    const options = { config: { loadBalancer: { manageSecurityGroups: true, provider } } };
    const world = await setUp(options);
    const { balancers, connect, nodes, fake, all } = world;
    const { annotations } = await balancers.ensure(webService({ spec: local(30080, 32000) }), nodes);
    if (maker === "Go") stripMarks(world);
    const restored = webService({
      spec: local(31080, 32001),
      annotations: { ...annotations, "connection-limit": "many" },
    });
    const server = fake.addServer({ name: "new" });
    const { loadBalancer } = await connect(RESTORED);
    await expect(loadBalancer.ensure(restored, [nodeOf(server)])).rejects.toMatchObject({
      code: "invalid-service",
    });
    await loadBalancer.update(restored, [nodeOf(server)]);
    const open = groupsIn(all)
      .filter(({ id }) => groupIDsOn(world, server).includes(id))
      .flatMap(({ security_group_rules }) => security_group_rules.map((rule) => rule.port_range_min));
    const monitorPort = provider === "ovn" ? null : 32001;
    expect(all("members")).toMatchObject([{ protocol_port: 31080, monitor_port: monitorPort }]);
    expect(open).toEqual(expect.arrayContaining([31080, monitorPort ?? 31080]));
  });
});

function stripMarks({ all }) {
  for (const item of remainsOf({ all })) {
    item.description = item.description.replace(/ mooring:.*/, "");
    item.tags = item.tags?.filter((tag) => !tag.startsWith("mooring"));
  }
}

describe("a Service that is restored from its manifest", () => {
  it.each([
    ["floating IP", {}],
    ["internal address", { [INTERNAL]: "true" }],
  ])("and names its %s is told the earlier cluster's ID", async (_, annotations) => {
    const { balancers, connect, nodes } = await setUp();
    const { status } = await balancers.ensure(webService({ annotations }), nodes);
    const restored = webService({ annotations, spec: { loadBalancerIP: status.ingress[0].ip } });
    const { loadBalancer } = await connect({ clusterID: "cluster-2" });
    await expect(loadBalancer.ensure(restored, nodes)).rejects.toMatchObject({
      code: "not-owned",
      hint: expect.stringContaining('restoredFrom: "cluster-1"'),
    });
    expect((await (await connect(RESTORED)).loadBalancer.ensure(restored, nodes)).status).toEqual(status);
  });

  it("gets its address back even if its balancer was deleted by hand", async () => {
    const { balancers, connect, nodes, fake } = await setUp();
    const { status, annotations } = await balancers.ensure(webService(), nodes);
    await byHand(fake, "DELETE", `/loadbalancers/${annotations[ID]}?cascade=true`);
    await fake.clock.advance(60_000);
    expect((await (await connect(RESTORED)).loadBalancer.ensure(webService(), nodes)).status).toEqual(status);
  });

  it("and has turned internal releases its address once that is allowed", async () => {
    const { balancers, connect, nodes, all } = await setUp();
    await balancers.ensure(webService(), nodes);
    const { loadBalancer } = await connect({ ...RESTORED, applyHeld: ["*"] });
    await loadBalancer.ensure(webService({ annotations: { [INTERNAL]: "true" } }), nodes);
    expect(all("floatingIPs")).toEqual([]);
  });
});

describe("a backup from the Go controller's time", () => {
  it("is refused with the step that covers all Services", async () => {
    const { balancers, published, nodes } = await leftByGo();
    const restored = webService({ annotations: published.metadata.annotations });
    await expect(balancers.ensure(restored, nodes)).rejects.toMatchObject({
      hint: expect.stringContaining("restoredFrom: "),
    });
  });

  it.each(["ensure", "delete"])("leaves no group on the old servers, if %s follows a cut", async (next) => {
    for (let changes = 1, isDone = false; !isDone; changes++) {
      const world = await leftByGo(grouped);
      const { connect, published, fake, all } = world;
      stripMarks(world);
      const restored = webService({ annotations: published.metadata.annotations });
      const nodes = [nodeOf(fake.addServer({ name: "new" }))];
      isDone = await ensureCutOff(world, RESTORED, restored, nodes, changes);
      const { loadBalancer } = await connect(RESTORED);
      if (next === "ensure") {
        await loadBalancer.ensure(restored, nodes);
        expect(groupsIn(all)).toMatchObject([{ name: expect.stringContaining(restored.metadata.uid) }]);
      }
      await loadBalancer.delete(restored);
      expect(remainsOf(world)).toEqual([]);
    }
  });
});

it.each(["web", "api"])(
  "a restored sharer %s that is deleted in mid-takeover leaks nothing",
  async (name) => {
    for (let calls = 1, isDone = false; !isDone; calls++) {
      const world = await shared();
      const { balancers, connect, nodes, annotations, web } = world;
      const again = {
        web: webService({ annotations }),
        api: webService({ name: "api", ports: [443], annotations }),
      };
      if (name === "api") await balancers.delete(web);
      const { loadBalancer } = await connect(RESTORED);
      if (name === "web") await loadBalancer.ensure(again.api, nodes);
      for (let call = 0; call < calls; call++)
        isDone = (await loadBalancer.ensure(again[name], nodes, { wait: false })).done;
      for (const service of [again[name], again.api]) await loadBalancer.delete(service);
      expect(remainsOf(world)).toEqual([]);
    }
  },
);

it("a wrong cluster name can be put right wherever its run was cut off", async () => {
  for (let changes = 1, isDone = false; !isDone; changes++) {
    const world = await leftByGo({}, { ports: [80, 81] });
    const { balancers, published, fake, all } = world;
    isDone = await ensureCutOff(world, { clusterName: "typo" }, published, world.nodes, changes);
    const nodes = [nodeOf(fake.addServer({ name: "new" }))];
    await balancers.update(published, nodes);
    expect(all("members").map(({ name }) => name)).toEqual(["new", "new"]);
    await balancers.ensure(published, nodes);
    expect(JSON.stringify([all("loadBalancers"), all("listeners")])).not.toContain("typo");
  }
});

const LOCAL = { externalTrafficPolicy: "Local", healthCheckNodePort: 32000 };
const MIXED = ["TCP", "UDP"].map((protocol) => ({ port: 53, protocol, nodePort: 30053 }));
const KINDS = {
  "OVN, source ranges and Local": {
    provider: "ovn",
    serviceIn: () => ({ spec: { ...LOCAL, loadBalancerSourceRanges: ["192.0.2.0/24"] } }),
  },
  "OVN and UDP": { provider: "ovn", serviceIn: () => ({ spec: { ports: MIXED } }) },
  "UDP and Local": { serviceIn: () => ({ spec: { ...LOCAL, ports: MIXED } }) },
  TLS: {
    serviceIn: (fake) => ({
      annotations: { "default-tls-container-ref": fake.addSecret(), "x-forwarded-for": "true" },
    }),
  },
  "a host name": {
    serviceIn: () => ({ annotations: { hostname: "web.example.com", "proxy-protocol": "v2" } }),
  },
};

describe.each(Object.entries(KINDS))("a balancer with %s", (_, { provider, serviceIn }) => {
  const options = { config: { loadBalancer: { manageSecurityGroups: true, createMonitor: true, provider } } };

  async function serving() {
    const services = ["compute", "network", "load-balancer", "key-manager"];
    const world = await setUp({ ...options, fake: { services } });
    const described = serviceIn(world.fake);
    const service = webService(described);
    const { status, annotations } = await world.balancers.ensure(service, world.nodes);
    const restored = annotated(webService(described), annotations);
    const published = { ...annotated(service, annotations), status: { loadBalancer: status } };
    return { ...world, status, published, restored };
  }

  it("is taken over from the Go controller by marks alone", async () => {
    const world = await serving();
    stripMarks(world);
    const { changes, warnings, status } = await world.balancers.ensure(world.published, world.nodes);
    const others = changes.filter(({ summary }) => !summary.includes("our mark"));
    expect([others, warnings, status]).toEqual([[], [], world.status]);
  });

  it("comes back in a restore with nothing held, and leaves nothing in the end", async () => {
    const world = await serving();
    const { loadBalancer } = await world.connect(RESTORED);
    const { warnings, status } = await loadBalancer.ensure(world.restored, world.nodes);
    expect([warnings, status, groupsIn(world.all).length]).toEqual([[], world.status, 1]);
    await loadBalancer.delete(world.restored);
    expect(remainsOf(world)).toEqual([]);
  });
});

it("two clusters that share a Go balancer for Services of one name can both take over", async () => {
  const world = await leftByGo();
  const { balancers, connect, published, nodes, fake, all } = world;
  const second = { clusterID: "cluster-2", clusterName: "second" };
  const other = webService({ ports: [81], annotations: published.metadata.annotations });
  await (await connect({ ...second, adopt: ["default/web"] })).loadBalancer.ensure(other, nodes);
  const server = fake.addServer({ name: "new" });
  expect((await balancers.ensure(published, [nodeOf(server)])).status).toEqual(published.status.loadBalancer);
  const { loadBalancer } = await connect(second);
  expect((await loadBalancer.plan(other, nodes)).changes).toEqual([]);
  expect(
    all("members")
      .map(({ name }) => name)
      .sort(),
  ).toEqual(["new", "node-0", "node-1"]);
  const { loadBalancer: misnamed } = await connect({ clusterName: "typo" });
  await expect(misnamed.ensure(published, nodes)).rejects.toMatchObject({
    hint: expect.stringContaining('clusterName: "kubernetes"'),
  });
  await balancers.delete(published);
  expect(await loadBalancer.plan(other, nodes)).toMatchObject({ changes: [] });
  await loadBalancer.delete(other);
  expect(all("loadBalancers")).toEqual([]);
});
