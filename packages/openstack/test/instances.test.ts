import { createHash } from "node:crypto";
import { inspect } from "node:util";
import { instanceExists, instanceShutdown } from "@mooring/core";
import { describe, expect, it } from "vitest";
import { nodeOf } from "../../../test/support/objects.ts";
import { setUp, UNUSED_ID } from "./setup.ts";

const named = (name, rest = {}) => ({ metadata: { name }, ...rest });
const afresh = { maxAgeMs: 0 };

describe("a reboot does not delete the Node", () => {
  it("matches a Node to a server of another name by its system UUID, also once it is stopped", async () => {
    const { fake, cloud } = await setUp();
    const server = fake.addServer({ name: "prod-worker-1-x7", zone: "az b", flavor: "m1.small" });
    const node = named("worker-1", { status: { nodeInfo: { systemUUID: server.id.toUpperCase() } } });
    expect(await cloud.instances.lookup(node)).toMatchObject({
      matchedBy: "systemUUID",
      instance: {
        providerID: server.providerID,
        instanceType: "m1.small",
        zone: "az-b",
        region: "RegionOne",
        addresses: [{ type: "InternalIP", address: server.address }],
      },
    });
    fake.setState(server.id, "stopped");
    expect([await instanceExists(cloud, node, afresh), await instanceShutdown(cloud, node, afresh)]).toEqual([
      true,
      true,
    ]);
  });

  it("names the near matches of a Node that matches nothing, and never calls it gone", async () => {
    const { fake, cloud } = await setUp();
    fake.addServer({ name: "prod-worker-1-x7" });
    const lookup = await cloud.instances.lookup(named("worker-1"));
    expect([lookup.kind, lookup.message + lookup.hint]).toEqual([
      "unknown",
      expect.stringContaining("prod-worker-1-x7"),
    ]);
    await expect(instanceExists(cloud, named("worker-1"))).rejects.toMatchObject({
      code: "instance-not-found",
    });
  });

  it.each([
    [["compute", "network"], ["routes"]],
    [["compute"], []],
  ])("switches off only the features whose services are missing from %j", async (services, features) => {
    const warnings = [];
    const logger = { debug() {}, info() {}, warn: ({ code }) => warnings.push(code) };
    const { cloud, nodes, servers } = await setUp({ fake: { services }, logger });
    expect(["routes", "loadBalancer"].filter((feature) => feature in cloud)).toEqual(features);
    expect(warnings).toHaveLength(2 - features.length);
    expect((await cloud.instances.lookup(nodes[0])).instance.addresses).toEqual([
      { type: "InternalIP", address: servers[0].address },
    ]);
  });
});

describe("verdicts", () => {
  it("calls a deleted server gone once another vouches for the project", async () => {
    const { fake, cloud, nodes, servers } = await setUp();
    fake.removeServer(servers[0].id);
    expect(await cloud.instances.lookup(nodes[0])).toMatchObject({ kind: "unknown", code: "no-witness" });
    expect((await cloud.instances.lookupAll(nodes)).map(({ kind }) => kind)).toEqual(["gone", "found"]);
  });

  it("calls nothing gone with another project's credentials", async () => {
    const { fake, connect, nodes } = await setUp();
    const cloud = await connect({ login: fake.otherEnv });
    expect((await cloud.instances.lookupAll(nodes)).map(({ code }) => code)).toEqual([
      "no-witness",
      "no-witness",
    ]);
  });

  it("calls nothing gone when an outage makes every server vanish", async () => {
    const { fake, cloud, nodes } = await setUp();
    await cloud.instances.lookupAll(nodes);
    fake.failNext({ path: "/servers/detail", status: 200, body: { servers: [] } });
    fake.failNext({
      path: "/servers/",
      status: 404,
      body: { itemNotFound: { code: 404, message: "Instance could not be found." } },
      times: 2,
    });
    expect((await cloud.instances.lookupAll(nodes, afresh)).map(({ kind }) => kind)).toEqual([
      "unknown",
      "unknown",
    ]);
  });

  it.each([
    ["a proxy's page", "<html>Not Found</html>"],
    [
      "Nova's answer for a wrong path",
      { itemNotFound: { code: 404, message: "The resource could not be found." } },
    ],
  ])("throws for %s instead of a verdict", async (_, body) => {
    const { fake, cloud, nodes } = await setUp();
    fake.failNext({ path: UNUSED_ID, status: 404, body, times: Number.POSITIVE_INFINITY });
    const missing = named("new", { spec: { providerID: `openstack:///${UNUSED_ID}` } });
    await expect(cloud.instances.lookupAll([...nodes, missing])).rejects.toMatchObject({
      code: "bad-response",
    });
  });

  it("finds a server that is newer than the cached list", async () => {
    const { fake, cloud, nodes } = await setUp();
    await cloud.instances.lookupAll(nodes);
    const server = fake.addServer({ name: "late" });
    expect(await cloud.instances.lookup(nodeOf(server))).toMatchObject({
      instance: { addresses: [{ address: server.address }] },
    });
  });

  it.each([
    ["PAUSED", "transitioning"],
    ["SUSPENDED", "transitioning"],
    ["RESIZE", "transitioning"],
    ["SHELVED_OFFLOADED", "stopped"],
    ["SOFT_DELETED", "stopped"],
    ["ERROR", "error"],
  ])("finds a server that is %s", async (cloudState, state) => {
    const { fake, cloud, nodes, servers } = await setUp();
    fake.setState(servers[0].id, cloudState);
    expect(await cloud.instances.lookup(nodes[0])).toMatchObject({
      kind: "found",
      instance: { state, cloudState },
    });
  });

  it("doubts only the Nodes of a cell that is down", async () => {
    const { fake, cloud, nodes, servers } = await setUp();
    fake.setCellDown(servers[0].id);
    expect(await cloud.instances.lookupAll(nodes)).toMatchObject([
      { kind: "unknown", code: "cloud-part-down" },
      { kind: "found" },
    ]);
  });

  it("throws rather than answer from half a list", async () => {
    const { fake, cloud, nodes } = await setUp({ servers: 5, fake: { pageMax: 2 } });
    fake.failNext({ path: "/servers/detail", skip: 1, times: Number.POSITIVE_INFINITY });
    await expect(cloud.instances.lookupAll(nodes)).rejects.toMatchObject({
      code: "unavailable",
      retryable: true,
    });
  });
});

describe("identity", () => {
  it.each([
    ["cp1", "cp1.example.com"],
    ["cp1.example.com", "cp1"],
    ["cp1", "CP1"],
    ["my-node-1-example-com", "My Node_1.example.com"],
  ])("matches Node %s to server %s", async (nodeName, name) => {
    const { fake, cloud } = await setUp();
    const { id } = fake.addServer({ name });
    expect(await cloud.instances.lookup(named(nodeName))).toMatchObject({
      matchedBy: "hostname",
      instance: { id },
    });
  });

  it("picks neither of two servers with one name", async () => {
    const { fake, cloud, servers } = await setUp();
    fake.addServer({ name: servers[0].name });
    expect(await cloud.instances.lookup(named(servers[0].name))).toMatchObject({
      kind: "unknown",
      message: expect.stringContaining(servers[0].id),
    });
  });

  it("reads both forms of an ID, and writes the one that is set", async () => {
    const { cloud, connect, nodes, servers } = await setUp();
    const regional = `openstack://RegionOne/${servers[0].id}`;
    expect(
      (await cloud.instances.lookup(named("a", { spec: { providerID: regional } }))).instance.providerID,
    ).toBe(servers[0].providerID);
    const other = await connect({ config: { regionalProviderID: true } });
    expect((await other.instances.lookup(nodes[0])).instance.providerID).toBe(regional);
  });

  it.each([
    ["rke2://node-1", "foreign", "distribution-id"],
    [`openstack://RegionTwo/${UNUSED_ID}`, "foreign", "other-region"],
    ["openstack:///node-1", "unknown", "invalid-provider-id"],
    ["openstack:///..", "unknown", "invalid-provider-id"],
  ])("says of %s that it is %s", async (providerID, kind, code) => {
    const { cloud, nodes } = await setUp();
    expect(await cloud.instances.lookupAll([named("x", { spec: { providerID } }), nodes[0]])).toMatchObject([
      { kind, code },
      { kind: "found" },
    ]);
  });
});

describe("a region label", () => {
  const [STABLE, BETA] = ["topology.kubernetes.io/region", "failure-domain.beta.kubernetes.io/region"];
  const labelled = (node, labels) => ({ ...node, metadata: { ...node.metadata, labels } });

  it.each([
    [{ [STABLE]: "west" }, "other-region"],
    [{ [BETA]: "west" }, "other-region"],
    [{ [STABLE]: "East-1", [BETA]: "west" }, "other-region"],
    [{ [STABLE]: "East-1" }, "gone"],
    [{ [STABLE]: "east-1", [BETA]: "" }, "gone"],
  ])("of %j makes a missing server %s in the region East (1)", async (labels, answer) => {
    const { fake, cloud, nodes } = await setUp({ fake: { region: "East (1)" } });
    const node = labelled(named("x", { spec: { providerID: `openstack:///${UNUSED_ID}` } }), labels);
    const [{ kind, code }] = await cloud.instances.lookupAll([node, nodes[0]]);
    expect(code ?? kind).toBe(answer);
    expect(fake.requests.some(({ path }) => path.endsWith(UNUSED_ID))).toBe(answer === "gone");
  });

  it("yields to an ID or a UUID that is found here, but not to a name", async () => {
    const { cloud, servers } = await setUp({ servers: 3 });
    const nodes = [
      named("by-id", { spec: { providerID: servers[0].providerID } }),
      named("by-uuid", { status: { nodeInfo: { systemUUID: servers[1].id } } }),
      named(servers[2].name),
    ].map((node) => labelled(node, { [STABLE]: "west" }));
    const lookups = await cloud.instances.lookupAll([...nodes, named(`${servers[2].name}.example.com`)]);
    expect(lookups.map(({ kind }) => kind)).toEqual(["found", "found", "foreign", "found"]);
  });
});

it("gives a digest of Keystone, the project and the region as its scope", async () => {
  const { fake, cloud, servers } = await setUp();
  const text = `${fake.env.OS_AUTH_URL} ${fake.ids.project} RegionOne`;
  const ids = [createHash("sha256").update(text).digest("hex").slice(0, 16)];
  expect(cloud.instances.scopeOf(servers[0].providerID)).toEqual({ api: "", ids });
  expect(cloud.instances.scopeOf("hcloud://1")).toBeUndefined();
});

describe("labels", () => {
  it("follow a resize and a move", async () => {
    const { fake, cloud, nodes, servers } = await setUp();
    fake.updateServer(servers[0].id, { flavor: "4 vCPU (large)", zone: "az-b" });
    expect((await cloud.instances.lookup(nodes[0])).instance).toMatchObject({
      instanceType: "4-vCPU-large",
      zone: "az-b",
    });
    expect(await cloud.zones.of(nodes[0])).toEqual({ zone: "az-b", region: "RegionOne" });
  });

  it("come from the flavor list on an old Nova, and survive a deleted flavor", async () => {
    const { fake, cloud, connect, nodes } = await setUp({ fake: { maxMicroversion: "2.38" } });
    expect((await cloud.instances.lookup(nodes[0])).instance.instanceType).toBe("m1.small");
    fake.removeFlavor("m1.small");
    expect(await (await connect()).instances.lookup(nodes[0])).toMatchObject({
      kind: "found",
      instance: { instanceType: expect.any(String) },
    });
  });
});

describe("requests", () => {
  it("are at most 4 for 1,000 Nodes, also when each is looked up alone", async () => {
    const { fake, cloud, nodes } = await setUp({ servers: 1_000 });
    const lookups = await Promise.all(nodes.map((node) => cloud.instances.lookup(node)));
    expect(lookups.filter(({ kind }) => kind === "found")).toHaveLength(1_000);
    expect(fake.requests).toHaveLength(4);
  });

  it("give the same answers with two items a page", async () => {
    const { cloud, nodes, servers } = await setUp({ servers: 7, fake: { pageMax: 2 } });
    const lookups = await cloud.instances.lookupAll(nodes);
    expect(lookups.map(({ instance }) => instance.addresses[0].address)).toEqual(
      servers.map(({ address }) => address),
    );
  });

  it("leave no secret in the provider", async () => {
    const { fake, cloud } = await setUp();
    expect(inspect(cloud, { depth: 20, showHidden: true })).not.toContain(fake.env.OS_PASSWORD);
  });
});

describe("a list that shares what is unchanged with the one before", () => {
  it.each([
    ["name", { name: "renamed" }],
    ["flavor", { flavor: "m1.large" }],
    ["addresses", { accessIPv4: "203.0.113.9" }],
    ["ports", { ports: [{}, {}] }],
  ])("shows a server's new %s as a first list would", async (_, changes) => {
    const { fake, cloud, connect, servers } = await setUp();
    const before = await cloud.instances.list(afresh);
    fake.updateServer(servers[0].id, changes);
    const after = await cloud.instances.list(afresh);
    expect(after).not.toEqual(before);
    expect(after).toEqual(await (await connect()).instances.list(afresh));
  });

  it.each([
    ["/servers/detail", { servers: [{ id: "a", status: 7 }] }, "servers.0.status: expected string"],
    ["/servers/detail", { servers: [null] }, "servers.0: expected object"],
    ["/ports", {}, "ports: expected array"],
  ])("names what it cannot read in a later reply of %s", async (path, body, problem) => {
    const { fake, cloud } = await setUp();
    await cloud.instances.list(afresh);
    fake.failNext({ path, status: 200, body, times: Number.POSITIVE_INFINITY });
    await expect(cloud.instances.list(afresh)).rejects.toThrow(problem);
  });

  it("shows that a pair which we wrote is gone again, though the port's revision has not moved", async () => {
    const { cloud, nodes, all } = await setUp({ servers: 1 });
    await cloud.routes.sync(nodes);
    const port = all("ports").find(({ allowed_address_pairs }) => allowed_address_pairs.length > 0);
    port.allowed_address_pairs = [];
    await cloud.routes.sync(nodes);
    expect(port.allowed_address_pairs).toMatchObject([{ ip_address: "10.244.0.0/24" }]);
  });
});
