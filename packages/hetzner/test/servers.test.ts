import { inspect } from "node:util";
import { describe, expect, it } from "vitest";
import { codesOf, startCluster } from "./support/cluster.ts";

const owner = { apiVersion: "example.com/v1", kind: "Pool", metadata: { name: "workers", uid: "uid-1" } };
const specOf = (changes = {}) => ({ owner, name: "made", type: "cx23", image: "debian-13", ...changes });

async function start(options = {}) {
  const cluster = await startCluster({ size: 0, ...options });
  const { fake, cloud } = cluster;
  return {
    ...cluster,
    ensure: (changes?, more?) => cloud.servers.ensure(specOf(changes), more),
    records: () => [...fake.state.servers.values()],
    writes: () => fake.requests.filter(({ method }) => method !== "GET"),
  };
}

describe("a new server", () => {
  it("gets all that its spec names, in one request", async () => {
    const { fake, ensure, records, writes } = await start({ fake: { buildMs: 20_000, actionMs: 3_000 } });
    const storage = fake.addNetwork({ name: "storage", ipRange: "172.16.0.0/12", subnet: "172.16.0.0/24" });
    const [key, firewall] = [fake.addSSHKey({ name: "admin" }), fake.addFirewall({ name: "nodes" })];
    const group = fake.addPlacementGroup({ name: "spread" });
    const { instance } = await ensure({
      type: "cax21",
      zone: "nbg1-dc3",
      userData: "#cloud-config\n",
      labels: { "example.com/pool": "workers" },
      sshKeys: ["admin", String(key.id)],
      networks: ["kubernetes", String(storage.id)],
      firewalls: ["nodes"],
      placementGroup: "spread",
      publicIPv4: false,
      publicIPv6: false,
    });
    expect(writes()).toHaveLength(1);
    const [record] = records();
    expect(record).toMatchObject({
      ipv4: undefined,
      ipv6: undefined,
      user_data: "#cloud-config\n",
      ssh_keys: ["admin"],
      firewalls: [firewall.id],
      placement_group: group.id,
      private_net: [{ network: fake.network.id }, { network: storage.id }],
    });
    expect(fake.state.images.get(record.image)).toMatchObject({ name: "debian-13", architecture: "arm" });
    expect(instance).toMatchObject({
      state: "running",
      zone: "nbg1-dc3",
      instanceType: "cax21",
      addresses: [{ type: "Hostname" }, { type: "InternalIP", address: "10.0.0.2" }],
      details: {
        labels: { "example.com/pool": "workers" },
        cpus: 4,
        memoryMiB: 8192,
        diskGiB: 80,
        placementGroup: "spread",
      },
    });
    expect(instance.labels).toEqual({ "instance.hetzner.cloud/provided-by": "cloud" });
  });

  it("joins the provider's network unless the spec has its own list", async () => {
    const { fake, ensure, records } = await start();
    await ensure();
    await ensure({ name: "outside", networks: [] });
    expect(records().map(({ private_net }) => private_net.map(({ network }) => network))).toEqual([
      [fake.network.id],
      [],
    ]);
  });

  it("finds a snapshot that was made a moment ago, by its description", async () => {
    const { fake, ensure, records } = await start();
    await ensure({ name: "first" });
    const { id } = fake.addSnapshot({ description: "node 1.34" });
    await ensure({ image: "node 1.34" });
    expect(records()[1].image).toBe(id);
  });

  it("needs no successor if the spec only spells the same things differently", async () => {
    const { ensure, records } = await start();
    await ensure();
    const same = {
      type: "1",
      image: String(records()[0].image),
      zone: "fsn1",
      publicIPv4: true,
      firewalls: [],
    };
    expect((await ensure(same)).warnings).toEqual([]);
    expect(codesOf((await ensure({ publicIPv4: false })).warnings)).toEqual(["needs-new-server"]);
  });
});

it.each([
  [{ type: "cx32" }, /no server type "cx32".*Did you mean "cx33"/],
  [{ image: "ubuntu-24.4" }, /Did you mean "ubuntu-24.04"/],
  [{ image: "for arm" }, /is for arm, and the server type "cx23" is x86/],
  [{ image: "big" }, /needs a disk of 160 GB/],
  [{ image: "twice" }, /More than one image.*Give the ID of one: \d+, \d+/],
  [{ zone: "fsn2" }, /no location "fsn2".*Did you mean "fsn1"/],
  [{ zone: "ash" }, /not offered in ash.*fsn1, nbg1, hel1/],
  [{ sshKeys: ["admin"] }, /no SSH key "admin"/],
  [{ networks: ["kubernets"] }, /Did you mean "kubernetes"/],
  [{ firewalls: ["nodes"] }, /no firewall "nodes"/],
  [{ placementGroup: "spread" }, /no placement group "spread"/],
  [{ publicIPv4: false, publicIPv6: false, networks: [] }, /neither a public address nor a network/],
  [{ publicIPv4: "false" }, /publicIPv4: /],
  [{ labels: { "hetzner.cloud/a": "b" } }, /Hetzner reserves/],
  [{ labels: { "a..b/c": "d" } }, /Use a key/],
  [{ name: "my server" }, /host name/],
  [{ securityGroups: ["default"] }, /no field "securityGroups"/],
])("refuses %j before anything is made", async (changes, text) => {
  const { fake, ensure, writes } = await start();
  fake.addSnapshot({ description: "for arm", architecture: "arm" });
  fake.addSnapshot({ description: "big", disk_size: 160 });
  for (const description of ["twice", "twice"]) fake.addSnapshot({ description });
  const { code, message, hint } = await ensure(changes).catch((error) => error);
  expect([code, `${message} ${hint}`, writes()]).toEqual([
    "invalid-argument",
    expect.stringMatching(text),
    [],
  ]);
});

it("lists the types that can be ordered, with their lowest price", async () => {
  const { fake, cloud, ensure } = await start();
  const deprecation = { announced: "2020-01-01T00:00:00Z", unavailable_after: "2020-04-01T00:00:00Z" };
  for (const location of fake.state.serverTypes.get(1).locations) location.deprecation = deprecation;
  const types = await cloud.servers.types();
  expect(types.map(({ name }) => name)).toEqual(["cx33", "cx43", "cax11", "cax21", "ccx13"]);
  expect(types[2]).toEqual({
    name: "cax11",
    cpus: 2,
    memoryMiB: 4096,
    diskGiB: 40,
    architecture: "arm64",
    zones: ["fsn1", "nbg1", "hel1"],
    hourlyPrice: 0.006,
  });
  expect(types[4].hourlyPrice).toBe(0.006);
  await expect(ensure()).rejects.toThrow('retired the server type "cx23"');
});

describe("a server that Hetzner does not make", () => {
  it("is no-capacity where the type is sold out, at one request, and another location works", async () => {
    const { fake, ensure, writes } = await start();
    fake.state.serverTypes.get(1).locations[0].available = false;
    await expect(ensure({ zone: "fsn1" })).rejects.toMatchObject({
      code: "no-capacity",
      cloudCode: "resource_unavailable",
    });
    expect(writes()).toHaveLength(1);
    expect((await ensure({ zone: "hel1" })).instance.region).toBe("hel1");
  });

  it("is no-capacity in a full placement group, and quota-exceeded at the project's limit", async () => {
    const { fake, ensure } = await start({ fake: { maxServers: 11 } });
    const { id } = fake.addPlacementGroup({ name: "spread" });
    for (let i = 0; i < 10; i++)
      fake.state.servers.get(fake.addServer({ name: `old-${i}` }).id).placement_group = id;
    await expect(ensure({ placementGroup: "spread" })).rejects.toMatchObject({ code: "no-capacity" });
    await ensure();
    await expect(ensure({ name: "twelfth" })).rejects.toMatchObject({ code: "quota-exceeded" });
  });

  it("is not-owned if another has its name", async () => {
    const { fake, ensure, writes } = await start();
    fake.addServer({ name: "made" });
    await expect(ensure()).rejects.toMatchObject({ code: "not-owned" });
    expect(writes()).toEqual([]);
  });

  it.each(["create_server", "start_server"])(
    "is removed after a restart if its %s failed",
    async (command) => {
      const { fake, ensure, connect, records } = await start();
      fake.failNextAction({ command, code: "resource_unavailable" });
      await ensure({}, { wait: false });
      await expect((await connect()).servers.ensure(specOf())).rejects.toMatchObject({ code: "no-capacity" });
      expect(records()).toEqual([]);
    },
  );

  it("is reported if Hetzner removes it itself", async () => {
    const { fake, ensure, records } = await start();
    fake.failNextBuild();
    await ensure({}, { wait: false });
    fake.removeServer(records()[0].id);
    await expect(ensure()).rejects.toMatchObject({ code: "action-failed" });
  });

  it.each([422, 429])("shows no user data that Hetzner quotes with a %i", async (status) => {
    const shown = [];
    const log = (...line) => shown.push(line);
    const { fake, ensure } = await start({ logger: { debug: log, info: log, warn: log } });
    const userData = `#cloud-config\ntoken: k7f3q9.x2m8v5\n${"# padding\n".repeat(100)}`;
    const body = { error: { code: "invalid_input", message: `invalid user_data: ${userData}` } };
    fake.failNext({ method: "POST", status, body, times: Number.POSITIVE_INFINITY });
    shown.push(await ensure({ userData }).catch((error) => error));
    expect(shown.at(-1).message).toContain("invalid user_data: [user data]");
    expect(inspect(shown, { depth: null })).not.toContain("k7f3q9");
  });
});

describe("a server that has run", () => {
  it("stays after a later start has failed", async () => {
    const { fake, cloud, ensure, connect } = await start();
    const { instance } = await ensure();
    await cloud.servers.power(instance, "stop");
    fake.failNextAction({ code: "resource_unavailable" });
    await expect(cloud.servers.power(instance, "start")).rejects.toMatchObject({ code: "no-capacity" });
    fake.failNext({ method: "POST", status: 412 });
    await expect(cloud.servers.power(instance, "start")).rejects.toMatchObject({ code: "no-capacity" });
    expect(await (await connect()).servers.ensure(specOf())).toMatchObject({
      changes: [],
      instance: { state: "stopped" },
    });
  });

  it("keeps a label that someone added since the cached list", async () => {
    const { cloud, ensure, records } = await start();
    await ensure();
    await cloud.instances.list({ maxAgeMs: 0 });
    records()[0].labels.team = "shop";
    await ensure({ labels: { role: "web" } });
    expect(records()[0].labels).toMatchObject({ team: "shop", role: "web" });
  });

  it("gets Hetzner's action for each of ours, and loses power only if it ignores the shutdown", async () => {
    const { cloud, ensure, records } = await start({ fake: { actionMs: 3_000 } });
    const { instance } = await ensure();
    for (const action of ["reboot", "reset", "stop", "start"]) await cloud.servers.power(instance, action);
    records()[0].ignoresShutdown = true;
    expect((await cloud.servers.power(instance, "stop")).instance.state).toBe("stopped");
    expect(records()[0].powerActions).toEqual([
      "reboot",
      "reset",
      "shutdown",
      "poweron",
      "shutdown",
      "poweroff",
    ]);
  });

  it("is not deleted while it is protected", async () => {
    const { cloud, ensure, records } = await start();
    const { instance } = await ensure();
    records()[0].protection.delete = true;
    await expect(cloud.servers.delete(instance)).rejects.toThrow(/"made" was not deleted.*protected/);
  });
});

it("deletes a server that is still being built, once Hetzner allows it", async () => {
  const { cloud, ensure, records } = await start({ fake: { buildMs: 30_000 } });
  await ensure({}, { wait: false });
  await cloud.servers.delete({ owner });
  expect(records()).toEqual([]);
});

it("never takes a dedicated server for the Cloud server of the same number", async () => {
  const { fake, cloud, writes } = await start({ robot: true });
  const metal = fake.robot.addServer({ name: "metal" });
  fake.addServer({ name: "virtual", id: metal.id });
  await expect(cloud.servers.power(metal, "reset")).rejects.toMatchObject({ code: "unsupported" });
  await expect(cloud.servers.delete(metal, { allowUnmarked: true })).rejects.toMatchObject({
    code: "unsupported",
  });
  expect(writes()).toEqual([]);
});
