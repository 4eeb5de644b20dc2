import { describe, expect, it } from "vitest";
import { inProcess } from "../../../test/support/in-process.ts";
import { changesOf, codesOf, nodeOf } from "../../../test/support/objects.ts";
import { setUp } from "./setup.ts";

const routerOf = (fake) => fake.state.routers.get(fake.ids.router);
const statesOf = ({ nodes }) => nodes.map(({ state }) => state);
const WITHOUT_ATOMIC = {
  neutronExtensions: [
    "extraroute",
    "allowed-address-pairs",
    "port-security",
    "standard-attr-revisions",
    "revision-if-match",
  ],
};

it("routes 200 new Nodes with one write for the routes and one for their marks, in N + 12 requests", async () => {
  const { fake, cloud, nodes, writes } = await setUp({ servers: 200, fake: { maxRoutes: 200 } });
  expect(new Set(statesOf(await cloud.routes.sync(nodes)))).toEqual(new Set(["routed"]));
  expect([fake.requests.length, writes().filter(({ path }) => path.includes("/routers/")).length]).toEqual([
    212, 2,
  ]);
  fake.requests.length = 0;
  await cloud.routes.sync(nodes);
  expect([fake.requests.length, writes()]).toEqual([4, []]);
});

it("lists the route of a deleted server as a blackhole, keeps it while the Node is there, and goes on", async () => {
  const { fake, cloud, nodes, servers } = await setUp({ servers: 3 });
  await cloud.routes.sync(nodes.slice(0, 2));
  fake.removeServer(servers[0].id);
  expect((await cloud.routes.list()).filter(({ blackhole }) => blackhole)).toMatchObject([
    { nextHop: servers[0].address },
  ]);
  const result = await cloud.routes.sync(nodes);
  expect([statesOf(result), codesOf(result.skipped), routerOf(fake).routes.length]).toEqual([
    ["failed", "routed", "routed"],
    ["server-gone"],
    3,
  ]);
  expect(changesOf(await cloud.routes.sync(nodes.slice(1)))).toEqual(["delete route 10.244.0.0/24"]);
});

it("leaves another cluster's routes, though they lie in the same range", async () => {
  const { fake, cloud, connect, nodes } = await setUp();
  await (await connect({ clusterID: "cluster-2" })).routes.sync(nodes.slice(0, 1));
  await cloud.routes.sync(nodes.slice(1));
  expect(await cloud.routes.sync(nodes.slice(1))).toMatchObject({
    changes: [],
    skipped: [{ code: "route-kept" }],
  });
  expect(routerOf(fake).routes).toHaveLength(2);
});

it("leaves a route to an address outside the allocation pool, which Neutron cannot vouch for", async () => {
  const { fake, cloud, nodes } = await setUp();
  const subnet = fake.state.subnets.get(fake.ids.subnet);
  const { end } = subnet.allocation_pools[0];
  subnet.allocation_pools = [
    { start: subnet.allocation_pools[0].start, end: subnet.allocation_pools[0].start },
  ];
  routerOf(fake).routes.push({ destination: "10.244.99.0/24", nexthop: end });
  expect(codesOf((await cloud.routes.sync(nodes)).skipped)).toEqual(["route-kept"]);
});

it("loses nobody's write where routes are not atomic", async () => {
  const { fake, connect, nodes } = await setUp({ servers: 4, fake: WITHOUT_ATOMIC });
  const clouds = await Promise.all(nodes.map((_, i) => connect({ clusterID: `cluster-${i}` })));
  await Promise.all(clouds.map((cloud, i) => cloud.routes.sync([nodes[i]])));
  expect([routerOf(fake).routes.length, routerOf(fake).tags.length]).toEqual([4, 4]);
  expect(fake.requests.some(({ status }) => status === 412)).toBe(true);
});

it("fills the router to its limit, and says which Nodes are left", async () => {
  const { fake, cloud, nodes } = await setUp({ servers: 5, fake: { ...WITHOUT_ATOMIC, maxRoutes: 3 } });
  const result = await cloud.routes.sync(nodes);
  expect([statesOf(result), codesOf(result.skipped)]).toEqual([
    ["routed", "routed", "routed", "failed", "failed"],
    ["quota-exceeded", "quota-exceeded"],
  ]);
  expect(routerOf(fake).routes).toHaveLength(3);
});

it("fails only the Node whose server is not behind the router", async () => {
  const { fake, cloud, nodes } = await setUp();
  const island = fake.addNetwork({ name: "island", subnets: ["192.0.2.0/24"] });
  const stray = nodeOf(fake.addServer({ name: "stray", ports: [{ network: island.id }] }), {
    podCIDR: "10.244.9.0/24",
  });
  const result = await cloud.routes.sync([stray, ...nodes]);
  expect([statesOf(result), codesOf(result.skipped)]).toEqual([
    ["failed", "routed", "routed"],
    ["no-next-hop"],
  ]);
});

it("writes no address pair on a port without port security", async () => {
  const { fake, cloud } = await setUp();
  const node = nodeOf(fake.addServer({ name: "open", ports: [{ portSecurity: false }] }), {
    podCIDR: "10.244.9.0/24",
  });
  expect(changesOf(await cloud.routes.sync([node]))).toEqual(["create route 10.244.9.0/24"]);
});

it("creates one route, and says why it cannot", async () => {
  const { fake, cloud, nodes, servers } = await setUp();
  await cloud.routes.create(nodes[0], "10.244.7.0/24");
  expect(routerOf(fake).routes).toEqual([{ destination: "10.244.7.0/24", nexthop: servers[0].address }]);
  await expect(cloud.routes.create(nodes[1], "10.244.7.0/24")).rejects.toMatchObject({
    code: "route-refused",
  });
  await expect(cloud.routes.create(nodes[1], "10.244.7")).rejects.toMatchObject({ code: "invalid-argument" });
});

it("names the setting when the router does not exist", async () => {
  const { cloud, nodes } = await setUp({ config: { routes: { routerID: "my router" } } });
  await expect(cloud.routes.sync(nodes)).rejects.toMatchObject({
    code: "not-found",
    hint: expect.stringContaining("router-id"),
  });
});

const pairsOf = (fake, { address }) =>
  [...fake.state.ports.values()]
    .find(({ fixed_ips }) => fixed_ips[0].ip_address === address)
    .allowed_address_pairs.map(({ ip_address }) => ip_address);

/** Nova forgets the server, and Neutron keeps its port. */
function removeServerOnly(fake, { id }, device_id) {
  const port = [...fake.state.ports.values()].find((each) => each.device_id === id);
  fake.removeServer(id);
  fake.state.ports.set(port.id, { ...port, device_id });
}

it("marks routes in tags of a fixed format, beside the router's others", async () => {
  const { fake, cloud, nodes } = await setUp();
  routerOf(fake).tags = ["team-a"];
  await cloud.routes.sync(nodes);
  expect(routerOf(fake).tags).toEqual(["team-a", "mooring-routes:4afb32cc-a9e51a2d49c9c877"]);
});

it("changes one tag for one Node, however large the cluster", async () => {
  const { fake, cloud, nodes, writes } = await setUp({ servers: 100, fake: { maxRoutes: 100 } });
  await cloud.routes.sync(nodes);
  fake.requests.length = 0;
  await cloud.routes.sync(nodes.slice(1));
  const tagging = writes().filter(({ path }) => path.includes("/tags"));
  expect(tagging.map(({ method }) => method)).toEqual(["PUT", "DELETE"]);
});

it("routes every Node on a router that has no room for a tag, and says so without asking", async () => {
  const { fake, cloud, nodes, writes } = await setUp();
  routerOf(fake).tags = Array.from({ length: 50 }, (_, i) => `tag-${i}`);
  const result = await cloud.routes.sync(nodes);
  expect([statesOf(result), codesOf(result.skipped)]).toEqual([["routed", "routed"], ["routes-unmarked"]]);
  expect(writes().filter(({ path }) => path.includes("/tags"))).toEqual([]);
});

it("takes the address pair off a port that outlives its server", async () => {
  const { fake, cloud, nodes, servers } = await setUp();
  await cloud.routes.sync(nodes);
  removeServerOnly(fake, servers[0], "");
  await cloud.routes.sync(nodes.slice(1));
  expect([routerOf(fake).routes.length, pairsOf(fake, servers[0])]).toEqual([1, []]);
});

it("lets a narrower range through a port whose wider pair it takes off", async () => {
  const { fake, cloud, servers } = await setUp();
  await cloud.routes.sync([nodeOf(servers[0], { podCIDR: "10.244.0.0/23" })]);
  await cloud.routes.sync([nodeOf(servers[0], { podCIDR: "10.244.1.0/24" })]);
  expect(pairsOf(fake, servers[0])).toEqual(["10.244.1.0/24"]);
});

it.each([
  ["keeps the route while Neutron has a port of that server", true, "failed"],
  ["makes room once its port is detached", false, "routed"],
])("when Nova calls a server deleted, %s", async (_, isAttached, state) => {
  const { fake, cloud, nodes, servers } = await setUp({ servers: 3, fake: { maxRoutes: 2 } });
  await cloud.routes.sync(nodes.slice(0, 2));
  removeServerOnly(fake, servers[0], isAttached ? servers[0].id : "");
  expect(statesOf(await cloud.routes.sync(nodes))[2]).toBe(state);
});

describe("a sync that is given maxAgeMs", () => {
  async function afterLookup() {
    const world = await setUp({ servers: 3 });
    const { fake, cloud, nodes } = world;
    await cloud.routes.sync(nodes.slice(0, 2));
    await cloud.instances.lookupAll(nodes, { maxAgeMs: 0 });
    await fake.clock.sleep(1_000);
    async function sync(cluster, maxAgeMs) {
      fake.requests.length = 0;
      const { changes } = await cloud.routes.sync(cluster, { maxAgeMs });
      const lists = fake.requests.filter(({ path }) => path.endsWith("/servers/detail")).length;
      return {
        lists,
        routes: changes.filter(({ resource }) => resource === "route").map(({ action }) => action),
      };
    }
    return { ...world, sync };
  }

  it("adds a route from a list that began since then", async () => {
    const { nodes, sync } = await afterLookup();
    expect(await sync(nodes, 2_000)).toEqual({ lists: 0, routes: ["create"] });
  });

  it.each([
    ["began earlier", 0, 500],
    ["is more than 30 seconds old", 30_000, 60_000],
  ])("does not use a list that %s", async (_, laterMs, maxAgeMs) => {
    const { fake, nodes, sync } = await afterLookup();
    await fake.clock.sleep(laterMs);
    expect(await sync(nodes, maxAgeMs)).toEqual({ lists: 1, routes: ["create"] });
  });

  it("lists the servers anew before it removes a route", async () => {
    const { nodes, sync } = await afterLookup();
    expect(await sync(nodes.slice(1, 2), 2_000)).toEqual({ lists: 1, routes: ["delete"] });
  });

  it("lists them anew for a Node whose server the list lacks", async () => {
    const { fake, nodes, sync } = await afterLookup();
    fake.addServer({ name: "late" });
    const late = { metadata: { name: "late" }, spec: { podCIDR: "10.244.9.0/24" } };
    expect(await sync([...nodes.slice(0, 2), late], 2_000)).toEqual({ lists: 1, routes: ["create"] });
  });
});

it("sees a port's new address, although the reply to our own write to that port had it first", async () => {
  const { fake, cloud, nodes } = await setUp({ servers: 1 });
  const addresses = async () =>
    (await cloud.instances.lookup(nodes[0], { maxAgeMs: 0 })).instance.addresses.map(
      ({ address }) => address,
    );
  const [first] = await addresses();
  const port = [...fake.state.ports.values()].find(({ fixed_ips }) => fixed_ips[0].ip_address === first);
  const second = first.replace(/\d+$/, "201");
  const shown = structuredClone(fake.state.servers.get(port.device_id));
  port.fixed_ips.push({ ...port.fixed_ips[0], ip_address: second });
  await cloud.routes.sync(nodes, { maxAgeMs: 5_000 });
  expect([port.allowed_address_pairs.length, fake.state.servers.get(port.device_id)]).toEqual([1, shown]);
  expect(await addresses()).toEqual([first, second]);
});

it("gives a Node that comes back its address pair, although a list that began meanwhile still shows the old one", async () => {
  const { fake, connect, nodes } = await setUp();
  const held = [];
  let isSlow = false;
  const dispatcher = inProcess(fake, async ({ method, path, query }, answer) => {
    if (method === "PUT" && path.includes("/ports/") && isSlow) {
      held.lookup = cloud.instances.lookupAll(nodes, { maxAgeMs: 0 });
      await expect.poll(() => held).toHaveLength(1);
      isSlow = false;
    }
    const reply = answer();
    const isList = method === "GET" && path.endsWith("/ports") && !query.has("device_id");
    if (isList && held.lookup && isSlow) await new Promise((release) => held.push(release));
    return reply;
  });
  const cloud = await connect({ dispatcher });
  await cloud.routes.sync(nodes);
  isSlow = true;
  await cloud.routes.sync(nodes.slice(1));
  held[0]();
  await held.lookup;
  await cloud.routes.sync(nodes, { maxAgeMs: 5_000 });
  const pairs = [...fake.state.ports.values()].flatMap((port) => port.allowed_address_pairs ?? []);
  expect(pairs.map(({ ip_address }) => ip_address).sort()).toEqual(["10.244.0.0/24", "10.244.1.0/24"]);
});
