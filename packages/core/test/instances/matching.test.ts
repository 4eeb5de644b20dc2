import { buildNode, createFakeProvider } from "@mooring/core/testing";
import { describe, expect, it } from "vitest";

function cloudOf(names, options) {
  const cloud = createFakeProvider(options);
  const servers = names.map((name) => cloud.addServer({ name }));
  const brief = (lookup) =>
    lookup.kind === "found" ? `${lookup.instance.name} by ${lookup.matchedBy}` : (lookup.code ?? lookup.kind);
  const match = async (...specs) =>
    (await cloud.instances.lookupAll(specs.map(buildNode))).map(brief).join(", ");
  return { cloud, servers, match };
}

describe("by name", () => {
  it.each([
    ["cp1", ["cp1", "cp10"], "cp1 by name"],
    ["cp1", ["cp1", "cp1.example.com"], "cp1 by name"],
    ["cp1", ["cp1.example.com"], "cp1.example.com by hostname"],
    ["cp1.example.com", ["cp1"], "cp1 by hostname"],
    ["cp1.example.com.", ["CP1.Example.com"], "CP1.Example.com by hostname"],
    ["cp1.a.example", ["cp1.b.example"], "no-match"],
    ["cp1", ["cp1.a.example", "cp1.b.example"], "ambiguous-match"],
    ["cp1", ["cp1", "cp1"], "ambiguous-match"],
    ["10.0.0.5", ["10"], "no-match"],
    ["cp.", ["cp1"], "no-match"],
    ["constructor", ["cp1"], "no-match"],
  ])("Node %s among %j is %s", async (name, servers, outcome) => {
    expect(await cloudOf(servers).match({ name })).toBe(outcome);
  });

  it("names the near matches of a Node that matches nothing", async () => {
    const { cloud } = cloudOf(["prod-worker-1-x7", "database"]);
    const { message } = await cloud.instances.lookup({ metadata: { name: "worker-1" } });
    expect(message).toMatch(/Near matches: "prod-worker-1-x7"\.$/);
  });
});

describe("by other evidence", () => {
  it("takes the system UUID in any letter case, and nothing from one that no server has", async () => {
    const { servers, match } = cloudOf(["a", "b"]);
    expect(await match({ name: "x", systemUUID: servers[0].systemUUID.toUpperCase() })).toBe(
      "a by systemUUID",
    );
    expect(await match({ name: "b", systemUUID: "ffffffff" })).toBe("b by name");
  });

  it("lets the UUID choose among namesakes, but not overrule a name", async () => {
    const { servers, match } = cloudOf(["twin", "twin", "other"]);
    const { systemUUID } = servers[1];
    expect(await match({ name: "twin", systemUUID })).toBe("twin by systemUUID");
    expect(await match({ name: "other", systemUUID })).toBe("conflicting-evidence");
  });

  it("uses addresses only when matchBy asks for it", async () => {
    const node = { name: "x", address: "10.0.0.2" };
    expect(await cloudOf(["a"]).match(node)).toBe("no-match");
    expect(await cloudOf(["a"], { matchBy: ["address"] }).match(node)).toBe("a by address");
    expect(await cloudOf(["a"], { matchBy: ["providerID"] }).match({ name: "a" })).toBe("no-match");
  });

  it("goes by the providerID alone when there is one", async () => {
    const { servers, match } = cloudOf(["a", "b"]);
    expect(await match({ ...servers[0], providerID: servers[1].providerID })).toBe("b by providerID");
    expect(await match({ ...servers[0], providerID: "fake://404" })).toBe("gone");
  });

  it.each([
    ["rke2://node-1", "distribution-id"],
    ["aws:///eu-west-1a/i-0abc", "other-cloud"],
    ["4711", "invalid-provider-id"],
    ["fake://1001\n", "invalid-provider-id"],
  ])("explains the providerID %j", async (providerID, code) => {
    expect(await cloudOf(["a"]).match({ name: "a", providerID })).toBe(code);
  });
});

describe("two Nodes that claim one server", () => {
  it("both lose when their evidence is names", async () => {
    expect(await cloudOf(["a"]).match({ name: "a" }, { name: "a.example" })).toBe(
      "server-claimed, server-claimed",
    );
  });

  it("are settled by a providerID or a UUID", async () => {
    const { servers, match } = cloudOf(["a"]);
    const { providerID, systemUUID } = servers[0];
    expect(await match({ name: "a" }, { name: "new", systemUUID })).toBe("server-claimed, a by systemUUID");
    expect(await match({ name: "x", systemUUID }, { name: "y", providerID })).toBe(
      "server-claimed, a by providerID",
    );
  });

  it("do not include one Node that is listed twice", async () => {
    expect(await cloudOf(["a"]).match({ name: "a" }, { name: "a" })).toBe("a by name, a by name");
  });
});

it("answers for the rest when some entries are no Nodes", async () => {
  const { cloud } = cloudOf(["a"]);
  const lookups = await cloud.instances.lookupAll([
    null,
    "a",
    {},
    { kind: "Pod", metadata: { name: "a" } },
    buildNode({ name: "a" }),
  ]);
  expect(lookups.map(({ code, kind }) => code ?? kind)).toEqual([...Array(4).fill("invalid-node"), "found"]);
  await expect(cloud.instances.lookupAll({ items: [] })).rejects.toMatchObject({ code: "invalid-argument" });
});

it("hands out copies, so that a caller cannot change the cache", async () => {
  const { cloud } = cloudOf(["a"], { cacheMs: 60_000 });
  const [first] = await cloud.instances.list();
  first.addresses[0].address = "changed";
  first.labels.changed = "yes";
  expect((await cloud.instances.list())[0]).toMatchObject({ addresses: [{ address: "10.0.0.2" }] });
  expect((await cloud.instances.list())[0].labels).toEqual({});
});
