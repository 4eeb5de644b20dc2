import { instanceExists, instanceMetadata, instanceShutdown } from "@mooring/core";
import { createProvider } from "@mooring/core/driver";
import { buildNode, createFakeProvider } from "@mooring/core/testing";
import { describe, expect, it } from "vitest";

/** A cloud whose list and whose reads by ID can disagree. IDs that start with `r` are on a second API. */
function arrange(listed, options) {
  const world = { listed, unlisted: [], unreachable: new Map(), reads: [] };
  const serverOf = (id) => ({
    instance: { id, name: id, providerID: `x://${id}`, addresses: [], labels: {} },
  });
  const instances = {
    schemes: ["x"],
    defaultMaxAgeMs: 0,
    idOf: (providerID) => providerID.slice("x://".length),
    apiOf: (id) => (id.startsWith("r") ? "robot" : "cloud"),
    list: async () => ({ servers: world.listed.map(serverOf), unreachable: world.unreachable }),
    async get(id) {
      world.reads.push(id);
      return world.unlisted.includes(id) ? serverOf(id) : undefined;
    },
  };
  const provider = createProvider({ name: "x", instances }, options);
  async function ask(...ids) {
    const lookups = await provider.instances.lookupAll(
      ids.map((id) => buildNode({ name: id, providerID: `x://${id}` })),
    );
    return lookups.map(({ kind, code }) => code ?? kind).join(" ");
  }
  return { world, provider, ask };
}

describe("gone", () => {
  it("is never a miss in the list", async () => {
    const { world, ask } = arrange(["a"]);
    world.unlisted = ["b"];
    expect([await ask("a", "b", "c"), world.reads]).toEqual(["found found gone", ["b", "c"]]);
  });

  it("is read anew each time", async () => {
    const { world, ask } = arrange(["a"]);
    await ask("a", "b");
    world.unlisted = ["b"];
    expect(await ask("a", "b")).toBe("found found");
  });

  it("is not said of a server whose part of the cloud is down", async () => {
    const { world, ask } = arrange(["a"], { trustScope: true });
    world.unreachable.set("b", { kind: "unknown", code: "cloud-part-down" });
    expect([await ask("a", "b"), world.reads]).toEqual(["found cloud-part-down", []]);
  });
});

describe("an earlier gone", () => {
  function withGone(amount) {
    let now = 0;
    const { world, provider } = arrange(["a"], { clock: { now: () => now, sleep: async () => {} } });
    const ids = ["a", ...Array.from({ length: amount }, (_, i) => `n${i}`)];
    const nodes = ids.map((id) => buildNode({ name: id, providerID: `x://${id}` }));
    async function ask(afterMs = 0, reuseGone = ids.map((id) => `x://${id}`)) {
      now += afterMs;
      const lookups = await provider.instances.lookupAll(nodes, { reuseGone });
      return { gone: lookups.filter(({ kind }) => kind === "gone").length, reads: world.reads.splice(0) };
    }
    return { world, ask };
  }

  it("stands only for the IDs in reuseGone, and only while the list lacks the server", async () => {
    const { world, ask } = withGone(3);
    await ask();
    expect(await ask(0, ["x://n0", "x://n2"])).toEqual({ gone: 3, reads: ["n1"] });
    world.listed = ["a", "n0"];
    expect(await ask()).toEqual({ gone: 2, reads: [] });
    world.listed = ["a"];
    expect(await ask()).toEqual({ gone: 3, reads: ["n0"] });
  });

  it("is read again in turn, which finds a server that lists leave out", async () => {
    const { world, ask } = withGone(8);
    await ask();
    world.unlisted = ["n7"];
    expect(await ask(300_000)).toEqual({ gone: 8, reads: ["n0", "n1", "n2", "n3", "n4"] });
    expect(await ask(1_000)).toEqual({ gone: 8, reads: [] });
    expect(await ask(300_000)).toEqual({ gone: 7, reads: ["n0", "n1", "n5", "n6", "n7"] });
  });

  it("is not one that lacked a witness", async () => {
    const { world, ask } = withGone(1);
    world.listed = [];
    await ask();
    Object.assign(world, { listed: ["a"], unlisted: ["n0"] });
    expect((await ask()).gone).toBe(0);
  });

  it("is asked for with an array", async () => {
    await expect(withGone(1).ask(0, true)).rejects.toMatchObject({ code: "invalid-argument" });
  });
});

describe("a witness", () => {
  it("is not just any server of the project, nor one matched by name", async () => {
    const { provider, ask } = arrange(["stranger"]);
    await provider.instances.lookup(buildNode({ name: "stranger" }));
    expect(await ask("a")).toBe("no-witness");
  });

  it("may come from an earlier call, while the cloud still shows it", async () => {
    const { world, ask } = arrange(["a", "b"]);
    await ask("a", "b");
    world.listed = ["a"];
    expect(await ask("b")).toBe("gone");
  });

  it("is lacking when all servers vanish together", async () => {
    const { world, ask } = arrange(["a", "b"]);
    await ask("a", "b");
    world.listed = [];
    expect([await ask("a", "b"), await ask("a")]).toEqual(["no-witness no-witness", "no-witness"]);
  });

  it("vouches only for its own API", async () => {
    expect(await arrange(["a"]).ask("a", "b", "r1")).toBe("found gone no-witness");
  });

  it("is not needed with trustScope", async () => {
    expect(await arrange([], { trustScope: true }).ask("a")).toBe("gone");
  });

  it("is looked for in five reads, however many Nodes the wrong project lacks", async () => {
    const { world, ask } = arrange([]);
    const answers = await ask(...Array.from({ length: 100 }, (_, i) => `n${i}`));
    expect([new Set(answers.split(" ")), world.reads.length]).toEqual([new Set(["no-witness"]), 5]);
  });

  it("lets every missing server be read", async () => {
    expect(await arrange(["a"]).ask(..."abcdefgh")).toBe(`found${" gone".repeat(7)}`);
  });
});

describe("the Go-style functions", () => {
  it("answer for a server that runs, stops and is deleted", async () => {
    const cloud = createFakeProvider();
    const server = cloud.addServer({ name: "a", labels: { tier: "edge" } });
    const node = buildNode({ ...server, providerID: server.providerID.toUpperCase() });
    expect(await instanceMetadata(cloud, node)).toEqual({
      providerID: "FAKE://1001",
      instanceType: "small",
      nodeAddresses: [{ type: "InternalIP", address: server.address }],
      zone: "zone-a",
      region: "region-1",
      additionalLabels: { tier: "edge" },
    });
    expect(await instanceShutdown(cloud, node)).toBe(false);
    cloud.setState(server.id, "stopped");
    expect([await instanceExists(cloud, node), await instanceShutdown(cloud, node)]).toEqual([true, true]);
    cloud.removeServer(server.id);
    expect(await instanceExists(cloud, node)).toBe(false);
    await expect(instanceShutdown(cloud, node)).rejects.toMatchObject({ code: "instance-not-found" });
  });

  it.each([
    [undefined, true],
    ["k3s://a", false],
  ])("throw in doubt about the providerID %s", async (providerID, retryable) => {
    const exists = instanceExists(createFakeProvider(), buildNode({ name: "a", providerID }));
    await expect(exists).rejects.toMatchObject({ code: "instance-not-found", retryable });
  });

  it("say so when the arguments are swapped", async () => {
    await expect(instanceExists(buildNode({ name: "a" }), createFakeProvider())).rejects.toThrow(
      "first argument",
    );
  });
});
