import { createManualClock } from "@mooring/core/testing";
import { describe, expect, it } from "vitest";
import { UNUSED_ID } from "../setup.ts";
import { NOTHING, owner, setUpPool, specOf } from "./setup.ts";

const bootVolume = { sizeGiB: 20 };

async function addNamedThings({ fake, cloud }) {
  fake.addKeyPair("admin");
  const group = fake.addServerGroup({ name: "apart" });
  const storage = fake.addNetwork({ name: "storage", subnets: ["10.9.0.0/24"] });
  const body = { security_group: { name: "nodes" } };
  const { security_group } = await cloud.api.request({
    service: "network",
    method: "POST",
    path: "/security-groups",
    body,
  });
  fake.requests.length = 0;
  const spec = {
    zone: "az-b",
    userData: "#cloud-config ü",
    labels: { role: "worker" },
    sshKeys: ["admin"],
    networks: ["storage", fake.ids.network],
    securityGroups: ["nodes"],
    serverGroup: "apart",
    bootVolume: { sizeGiB: 20, type: "ssd" },
    configDrive: true,
  };
  return { spec, group, storage, security_group };
}

describe("creating", () => {
  it("gives Nova every field in one request, and deletes all that was made", async () => {
    const world = await setUpPool({ fake: { pageMax: 2 } });
    const { fake, servers, all, writes, counts } = world;
    const { spec, group, storage, security_group } = await addNamedThings(world);
    fake.addImage({ name: "debian", status: "queued" });
    const image = fake.addImage({ name: "debian" });
    const { instance } = await servers.ensure(specOf({ ...spec, image: "debian" }));

    expect(writes()).toHaveLength(1);
    expect(all("servers")).toMatchObject([
      {
        status: "ACTIVE",
        zone: "az-b",
        key_name: "admin",
        config_drive: true,
        group: group.id,
        metadata: spec.labels,
        user_data: Buffer.from(spec.userData).toString("base64"),
      },
    ]);
    expect(all("volumes")).toMatchObject([{ size: 20, volume_type: "ssd", imageID: image.id }]);
    expect(all("ports").filter(({ device_id }) => device_id === instance.id)).toMatchObject(
      [storage.id, fake.ids.network].map((network_id) => ({
        network_id,
        security_groups: [security_group.id],
      })),
    );
    expect(await servers.plan(specOf({ ...spec, image: image.id, type: "1" }))).toMatchObject({
      changes: [],
      warnings: [],
    });
    await servers.delete({ owner });
    expect(counts()).toEqual(NOTHING);
  });

  it.each([
    [{ type: "m1.smal" }, /Did you mean "m1.small"/],
    [{ image: "dumy" }, /Did you mean "dummy"/],
    [{ image: UNUSED_ID }, /no image/],
    [{ image: "twice" }, /More than one image/],
    [{ image: "uploading" }, /is saving/],
    [{ image: "large" }, /sizeGiB: 8/],
    [{ image: "large", bootVolume: { sizeGiB: 4 } }, /would have 4/],
    [{ image: "hungry" }, /4096 MiB/],
    [{ zone: "az-c" }, /no availability zone/],
    [{ sshKeys: ["a", "b"] }, /ssh_authorized_keys/],
    [{ sshKeys: ["a"] }, /no key pair/],
    [{ networks: ["privat"] }, /Did you mean "private"/],
    [{ securityGroups: ["none"] }, /no security group/],
    [{ securityGroups: [] }, /at least one/],
    [{ serverGroup: "none" }, /no server group/],
    [{ bootVolume: { size: 4 } }, /sizeGiB/],
    [{ userData: "x".repeat(49_150) }, /49,?149/],
    [{ labels: { "example.com/pool": "a" } }, /in place of "\/"/],
    [{ labels: { a: "🙂" } }, /no emoji/],
    [{ name: "a " }, /no space at either end/],
  ])("refuses bad input %# before any write", async (fields, words) => {
    const { fake, servers, writes } = await setUpPool();
    for (const image of [
      { name: "twice" },
      { name: "twice" },
      { name: "uploading", status: "saving" },
      { name: "large", min_disk: 8 },
      { name: "hungry", min_ram: 4096 },
    ])
      fake.addImage(image);
    const error = await servers.ensure(specOf(fields)).catch((thrown) => thrown);
    expect([error.code, `${error.message} ${error.hint}`, writes()]).toEqual([
      "invalid-argument",
      expect.stringMatching(words),
      [],
    ]);
  });

  it.each([
    [{ services: ["compute", "network", "image"] }, bootVolume],
    [{ maxMicroversion: "2.60" }, { ...bootVolume, type: "ssd" }],
  ])("says that a cloud with %j cannot make the boot volume", async (fake, volume) => {
    const { servers } = await setUpPool({ fake });
    await expect(servers.ensure(specOf({ bootVolume: volume }))).rejects.toMatchObject({
      code: "unsupported",
    });
    expect((await servers.ensure(specOf())).done).toBe(true);
  });

  it("takes the network from the settings, or the only one, and never guesses", async () => {
    const { fake, connect, all } = await setUpPool();
    const networkWith = async (name, config) => {
      const { instance } = await (await connect({ config })).servers.ensure(specOf({ name }));
      return all("ports").find(({ device_id }) => device_id === instance.id).network_id;
    };
    const unset = { loadBalancer: { subnetID: undefined } };
    expect(await networkWith("a", unset)).toBe(fake.ids.network);
    const other = fake.addNetwork({ name: "other", subnets: ["10.9.0.0/24"] });
    await expect(networkWith("b", unset)).rejects.toMatchObject({ hint: expect.stringContaining('"other"') });
    expect(await networkWith("c", {})).toBe(fake.ids.network);
    expect(await networkWith("d", { loadBalancer: { memberSubnetID: other.subnetIDs[0] } })).toBe(other.id);
    expect(await networkWith("e", { networking: { internalNetworkNames: ["other"] } })).toBe(other.id);
  });

  it("works on a Nova without microversions", async () => {
    const { servers, counts } = await setUpPool({ fake: { maxMicroversion: "2.1" } });
    expect((await servers.ensure(specOf())).instance).toMatchObject({
      state: "running",
      instanceType: "m1.small",
    });
    await servers.delete({ owner });
    expect(counts()).toEqual(NOTHING);
  });

  it("keeps the user data that Nova quotes out of the error", async () => {
    const { fake, servers } = await setUpPool();
    const userData = "token: abcdef.0123456789abcdef";
    fake.failNext({
      method: "POST",
      status: 400,
      body: { badRequest: { code: 400, message: `Value: ${btoa(userData)}.` } },
    });
    await expect(servers.ensure(specOf({ userData }))).rejects.toThrow(/Value: \[user data\]\.$/);
  });
});

describe("a server that cannot be had", () => {
  it.each([
    ["no-capacity", (fake) => fake.failNextBuild({ code: "no-capacity" })],
    ["action-failed", (fake) => fake.failNextBuild({ message: "Exceeded maximum number of retries." })],
    ["action-failed", (fake) => fake.failNextBuild({ abandonsVolume: true })],
    ["quota-exceeded", (fake) => fake.setQuota("cores", 0)],
    ["quota-exceeded", (fake) => fake.setQuota("port", 0)],
    ["quota-exceeded", (fake) => fake.setQuota("volumes", 0)],
  ])("is %s, and leaves nothing (%#)", async (code, arrange) => {
    const { fake, servers, counts } = await setUpPool();
    arrange(fake);
    await expect(servers.ensure(specOf({ bootVolume }))).rejects.toMatchObject({ code });
    expect(counts()).toEqual(NOTHING);
  });

  it("is not a server that has run and is in ERROR", async () => {
    const { fake, servers } = await setUpPool();
    const { instance } = await servers.ensure(specOf());
    fake.setState(instance.id, "ERROR");
    fake.advance(60_000);
    expect(await servers.ensure(specOf())).toMatchObject({
      changes: [],
      instance: { id: instance.id, state: "error" },
    });
  });
});

describe("volumes", () => {
  it("deletes a boot volume that Nova could not, and never touches one that is meant to stay", async () => {
    const { fake, servers, all } = await setUpPool();
    await servers.ensure(specOf({ bootVolume }));
    const [boot] = all("volumes");
    fake.state.volumes.set("data", { ...structuredClone(boot), id: "data" });
    all("servers")[0].volumes.push({ id: "data", delete_on_termination: false });
    boot.status = "error";
    await servers.delete({ owner });
    expect(all("volumes").map(({ id, metadata }) => [id, metadata])).toEqual([["data", {}]]);
  });

  it("leaves no volume of a server that is deleted while Nova waits for that volume", async () => {
    const { fake, servers, counts } = await setUpPool();
    fake.failNextBuild({ abandonsVolume: true });
    await servers.ensure(specOf({ bootVolume }), { wait: false });
    await servers.ensure(specOf({ name: "a-2" }), { wait: false });
    const { changes } = await servers.delete({ owner }, { wait: false });
    expect(changes.map(({ name }) => name)).toEqual(["a-2"]);
    await servers.delete({ owner });
    expect(counts()).toEqual(NOTHING);
  });

  it("deletes a server whose build is stuck before it has a volume", async () => {
    const { fake, servers, counts } = await setUpPool({ fake: { buildMs: 86_400_000 } });
    fake.failNextBuild({ code: "no-capacity" });
    await servers.ensure(specOf({ bootVolume }), { wait: false });
    await servers.delete({ owner });
    expect(counts()).toEqual(NOTHING);
  });

  it.each([
    ["the server that is gone, is deleted", (boot) => boot.serverID, 0],
    ["another server, stays", () => "another", 1],
  ])("a boot volume that Cinder still has attached to %s", async (_, holderOf, volumes) => {
    const { servers, all, counts } = await setUpPool();
    await servers.ensure(specOf({ bootVolume }));
    const [boot] = all("volumes");
    Object.assign(boot, { status: "reserved", serverID: holderOf(boot) });
    await servers.delete({ owner });
    expect(counts()).toEqual({ ...NOTHING, volumes });
  });

  it("keeps the boot volume of a server that can still be restored", async () => {
    const { fake, servers, all, writes } = await setUpPool();
    const { instance } = await servers.ensure(specOf({ bootVolume }));
    await servers.delete({ owner }, { wait: false });
    all("servers")[0].task = null;
    fake.setState(instance.id, "SOFT_DELETED");
    const before = writes().length;
    expect((await servers.delete({ owner })).changes).toEqual([]);
    expect([writes().length, all("volumes")[0].status]).toEqual([before, "in-use"]);
  });

  it("a volume that Cinder will not delete stops neither other volumes nor a new server", async () => {
    const { fake, servers, all, counts } = await setUpPool();
    for (const name of ["a-1", "a-2"]) await servers.ensure(specOf({ name, bootVolume }));
    for (const volume of all("volumes")) volume.status = "error";
    const body = { badRequest: { code: 400, message: "Invalid volume: Volume must not have snapshots." } };
    fake.failNext({ method: "DELETE", path: all("volumes")[0].id, status: 400, body, times: Infinity });
    await expect(servers.delete({ owner })).rejects.toThrow(/"a-1".*snapshots/);
    expect(counts()).toEqual({ ...NOTHING, volumes: 1 });
    expect(await servers.ensure(specOf())).toMatchObject({
      instance: { state: "running" },
      skipped: [{ hint: expect.stringContaining("snapshot") }],
    });
  });

  it("deletes a server with credentials that Cinder refuses", async () => {
    const { fake, servers, counts } = await setUpPool();
    await servers.ensure(specOf({ bootVolume }));
    fake.failNext({ path: "/block-storage", status: 403, times: Infinity });
    await servers.delete({ owner });
    expect(counts()).toEqual(NOTHING);
  });

  it("does not report a deletion while Cinder may hide a volume that an earlier process left", async () => {
    const { fake, servers, connect, all, counts } = await setUpPool();
    await servers.ensure(specOf({ bootVolume }));
    all("volumes")[0].status = "error";
    await servers.delete({ owner }, { wait: false });
    fake.advance(60_000);
    const restarted = (await connect({ http: { maxAttempts: 1 } })).servers;
    fake.failNext({ path: "/block-storage", status: 503 });
    await expect(restarted.delete({ owner })).rejects.toMatchObject({ code: "unavailable" });
    expect(counts()).toEqual({ ...NOTHING, volumes: 1 });
    await restarted.delete({ owner });
    expect(counts()).toEqual(NOTHING);
  });

  it("makes and deletes servers without one while Cinder is down", async () => {
    const warnings = [];
    const { fake, servers, counts } = await setUpPool({ onWarning: ({ code }) => warnings.push(code) });
    fake.failNext({ path: "/block-storage", status: 503, times: Infinity });
    await servers.ensure(specOf());
    await servers.delete({ owner });
    expect([counts(), warnings]).toEqual([NOTHING, ["cloud-part-down", "cloud-part-down"]]);
  });
});

describe("power", () => {
  it.each(["SHUTOFF", "SHELVED_OFFLOADED", "PAUSED", "SUSPENDED"])(
    "starts a server that is %s",
    async (status) => {
      const { fake, servers } = await setUpPool();
      const { providerID } = fake.addServer({ state: status });
      expect((await servers.power({ providerID }, "start")).instance.state).toBe("running");
    },
  );

  it("reboots softly or not, once each", async () => {
    const { fake, servers, writes } = await setUpPool();
    const { providerID } = fake.addServer();
    for (const action of ["reboot", "reset"]) await servers.power({ providerID }, action);
    expect(writes().map(({ body }) => body.reboot.type)).toEqual(["SOFT", "HARD"]);
  });

  it("reports a stop that Nova accepts and does not carry out", async () => {
    const { fake, servers } = await setUpPool();
    const { providerID } = fake.addServer();
    fake.route("POST", "/servers/{id}/action", () => ({ status: 202 }));
    await expect(servers.power({ providerID }, "stop")).rejects.toMatchObject({ code: "action-failed" });
  });
});

describe("requests", () => {
  it.each([0, 20_000])(
    "makes 50 servers with at most 75, and ensures them with one list (lag %i ms)",
    async (listLagMs) => {
      const clock = createManualClock();
      const world = await setUpPool({ fake: { clock, buildMs: 60_000, listLagMs } });
      const { fake, servers, connect, counts } = world;
      const { spec } = await addNamedThings(world);
      const specs = Array.from({ length: 50 }, (_, i) => specOf({ ...spec, name: `a-${i}` }));
      const making = Promise.all(specs.map((each) => servers.ensure(each)));
      await clock.advance(120_000);
      await making;
      expect(counts()).toEqual({ servers: 50, ports: 100, volumes: 50 });
      expect(fake.requests.length).toBeLessThanOrEqual(75);

      const restarted = await connect();
      await Promise.all(specs.map((each) => restarted.servers.ensure(each)));
      expect(fake.requests.map(({ path }) => path).sort()).toEqual([
        "/compute/v2.1/servers/detail",
        "/network/v2.0/ports",
      ]);
    },
  );

  it("gives a server's details from the list that a lookup reads anyway", async () => {
    const { fake, cloud } = await setUpPool();
    fake.addFlavor({ name: "large", vcpus: 4, ram: 8192, disk: 80 });
    fake.addServer({ flavor: "large", metadata: { pool: "a" }, tags: ["spot"] });
    const [{ labels, details }] = await cloud.instances.list();
    expect([labels, fake.requests.length]).toEqual([{}, 2]);
    expect(details).toEqual({
      labels: { pool: "a" },
      tags: ["spot"],
      createdAt: expect.stringMatching(/Z$/),
      cpus: 4,
      memoryMiB: 8192,
      diskGiB: 80,
      hostID: expect.any(String),
    });
    expect(await cloud.servers.types()).toContainEqual({
      name: "large",
      cpus: 4,
      memoryMiB: 8192,
      diskGiB: 80,
    });
  });
});

it("makes no twin while the list lags behind a create whose answer was lost", async () => {
  const { fake, servers, counts } = await setUpPool({ fake: { listLagMs: 45_000 } });
  fake.failNext({ method: "POST", path: "/servers", when: "after", connection: "drop" });
  await servers.ensure(specOf());
  expect([counts().servers, fake.requests.filter(({ method }) => method !== "GET").length]).toEqual([1, 1]);
});

it("keeps one of the twins that a restart makes while the list lags", async () => {
  const { fake, servers, connect, counts } = await setUpPool({ fake: { listLagMs: 45_000 } });
  await servers.ensure(specOf({ bootVolume }), { wait: false });
  await (await connect()).servers.ensure(specOf({ bootVolume }), { wait: false });
  fake.advance(60_000);
  expect(counts().servers).toBe(2);
  await (await connect()).servers.ensure(specOf({ bootVolume }));
  expect(counts()).toEqual({ servers: 1, ports: 1, volumes: 1 });
});
