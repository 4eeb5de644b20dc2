import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { describe, expect, it, onTestFinished } from "vitest";
import { codesOf, nodeOf, startCluster, web } from "./support/cluster.ts";

const MINUTE = 60_000;
const OUTAGE = { path: "/robot", status: 503, times: Infinity };
const kinds = (lookups) => lookups.map(({ kind, code }) => code ?? kind);

async function startMixed(options = {}, spec = {}) {
  const cluster = await startCluster({ size: 1, robot: true, ...options });
  const metal = cluster.fake.robot.addServer({ name: "metal-1", ...spec });
  return {
    ...cluster,
    metal,
    all: [...cluster.nodes, nodeOf(metal)],
    robotRequests: () => cluster.fake.requests.filter(({ path }) => path.startsWith("/robot")),
  };
}

describe("a dedicated server", () => {
  it("has the Go controller's labels and addresses, and keeps its vSwitch address", async () => {
    const env = { HCLOUD_INSTANCES_ADDRESS_FAMILY: "dualstack" };
    const { cloud, metal } = await startMixed({ env }, { product: "Dell PowerEdge™ R6515" });
    expect((await cloud.instances.lookup(nodeOf({ ...metal, address: "10.1.0.2" }))).instance).toEqual({
      providerID: "hrobot://321",
      id: "bm-321",
      name: "metal-1",
      state: "running",
      cloudState: "running",
      instanceType: "Dell-PowerEdge-R6515",
      zone: "fsn1-dc10",
      region: "fsn1",
      labels: { "instance.hetzner.cloud/provided-by": "robot" },
      addresses: [
        { type: "Hostname", address: "metal-1" },
        { type: "ExternalIP", address: "2001:db8:3:1::1" },
        { type: "ExternalIP", address: metal.ipv4 },
        { type: "InternalIP", address: "10.1.0.2" },
      ],
    });
  });

  it("gets no made-up IPv6 address, and no InternalIP when forwarding is off", async () => {
    const env = { HCLOUD_INSTANCES_ADDRESS_FAMILY: "dualstack", ROBOT_FORWARD_INTERNAL_IPS: "false" };
    const { cloud, metal } = await startMixed({ env }, { ipv6: null });
    const { instance } = await cloud.instances.lookup(nodeOf({ ...metal, address: "10.1.0.2" }));
    expect(instance.addresses.map(({ address }) => address)).toEqual(["metal-1", metal.ipv4]);
  });

  it.each([
    ["hrobot", "hrobot://321"],
    ["hcloud-bm", "hcloud://bm-321"],
  ])("is found by both spellings and by name, and written as %s", async (format, written) => {
    const { cloud, fake } = await startMixed({ env: { ROBOT_PROVIDER_ID_FORMAT: format } });
    fake.addServer({ name: "same-number", id: 321 });
    for (const providerID of ["hrobot://321", "hcloud://bm-321", undefined]) {
      const { instance } = await cloud.instances.lookup(nodeOf({ name: "metal-1", providerID }));
      expect(instance.providerID).toBe(written);
    }
  });

  it("is not matched by a name that a Cloud server has too", async () => {
    const { cloud, fake } = await startMixed();
    fake.addServer({ name: "metal-1" });
    expect(await cloud.instances.lookup(nodeOf({ name: "metal-1" }))).toMatchObject({
      code: "ambiguous-match",
    });
  });

  it.each([
    ["shut off", "stopped"],
    ["not supported", "unknown"],
    ["no reset", "unknown"],
  ])("whose power reads %s is %s", async (power, state) => {
    const { cloud, metal } = await startMixed({}, { state: power });
    expect(await cloud.instances.lookup(nodeOf(metal))).toMatchObject({ instance: { state } });
  });

  it("survives a rename, and is gone only when Robot says so by number", async () => {
    const { cloud, fake, metal, all } = await startMixed();
    fake.robot.updateServer(metal.id, { name: "recycled" });
    expect(kinds(await cloud.instances.lookupAll(all))).toEqual(["found", "found"]);
    fake.robot.removeServer(metal.id);
    fake.advance(6 * MINUTE);
    expect(kinds(await cloud.instances.lookupAll(all))).toEqual(["found", "gone"]);
  });

  it("is not matched afresh by a name that has just moved to another server", async () => {
    const { cloud, fake, metal } = await startMixed();
    const lookup = () => cloud.instances.lookup(nodeOf({ name: "metal-1" }), { maxAgeMs: 0 });
    expect(await lookup()).toMatchObject({ instance: { providerID: metal.providerID } });
    fake.robot.updateServer(metal.id, { name: "spare" });
    const { providerID } = fake.robot.addServer({ name: "metal-1" });
    expect(await lookup()).toMatchObject({ kind: "unknown", code: "no-match" });
    fake.advance(6 * MINUTE);
    expect(await lookup()).toMatchObject({ instance: { providerID } });
    fake.failNext(OUTAGE);
    expect(await lookup()).toMatchObject({ kind: "unknown", code: "cloud-part-down" });
  });

  it("has no witness in a Cloud server", async () => {
    const { cloud, fake, metal, all } = await startMixed();
    fake.robot.removeServer(metal.id);
    expect(kinds(await cloud.instances.lookupAll(all))).toEqual(["found", "no-witness"]);
  });

  it("is unknown while Robot is not set up", async () => {
    const { cloud, all } = await startMixed({ robot: false });
    expect(kinds(await cloud.instances.lookupAll(all))).toEqual(["found", "robot-not-configured"]);
  });
});

describe("Robot", () => {
  it("puts only its own Nodes in doubt when it is down, and is used again afterwards", async () => {
    const { cloud, fake, all } = await startMixed();
    const nodes = [nodeOf({ name: "worker-1" }), all[1]];
    fake.failNext(OUTAGE);
    expect(kinds(await cloud.instances.lookupAll(nodes))).toEqual(["found", "cloud-part-down"]);
    fake.clearFaults();
    fake.advance(MINUTE);
    expect(kinds(await cloud.instances.lookupAll(nodes))).toEqual(["found", "found"]);
  });

  it("gets one failed login and no more, until the password file changes", async () => {
    const folder = await mkdtemp(join(tmpdir(), "mooring-robot-"));
    onTestFinished(() => rm(folder, { recursive: true }));
    const file = join(folder, "password");
    await writeFile(file, "wrong");
    const env = { ROBOT_PASSWORD: undefined, ROBOT_PASSWORD_FILE: file };
    const { cloud, fake, all, robotRequests } = await startMixed({ env });
    for (let round = 0; round < 5; round++) {
      const lookups = await Promise.all([all[1], all[1]].map((node) => cloud.instances.lookup(node)));
      expect(lookups[0].hint).toContain("ROBOT_PASSWORD");
      fake.advance(20 * MINUTE);
    }
    expect(robotRequests()).toMatchObject([{ status: 401 }]);
    await writeFile(file, fake.robot.env.ROBOT_PASSWORD);
    expect(kinds(await cloud.instances.lookupAll(all))).toEqual(["found", "found"]);
  });

  it("is left alone for a while once it says that the limit is reached", async () => {
    const { cloud, fake, all, robotRequests } = await startMixed({
      env: { ROBOT_RATE_LIMIT_WAIT_TIME: "10m" },
    });
    fake.failNext({ path: "/robot", status: 403 });
    await cloud.instances.lookupAll(all);
    fake.advance(9 * MINUTE);
    await cloud.instances.lookupAll(all);
    expect(robotRequests()).toHaveLength(1);
    fake.advance(2 * MINUTE);
    expect(kinds(await cloud.instances.lookupAll(all))).toEqual(["found", "found"]);
  });

  it("is not asked about the power of a Ready Node", async () => {
    const { cloud, metal, robotRequests } = await startMixed();
    const node = { ...nodeOf(metal), status: { conditions: [{ type: "Ready", status: "True" }] } };
    expect(await cloud.instances.lookup(node)).toMatchObject({ instance: { state: "running" } });
    expect(robotRequests()).toMatchObject([{ path: "/robot/server" }]);
  });

  it("never meets a limit in an hour of checks on ten stopped servers and five removed ones", async () => {
    const { cloud, fake, robotRequests } = await startMixed({ env: { HCLOUD_SERVER_CACHE_MAX_AGE: "4m" } });
    const stopped = Array.from({ length: 10 }, (_, i) =>
      fake.robot.addServer({ name: `m${i}`, state: "shut off" }),
    );
    const removed = [1, 2, 3, 4, 5].map((id) => ({ name: `r${id}`, providerID: `hrobot://${id}` }));
    const nodes = [...stopped, ...removed].map((server) => nodeOf(server));
    for (let elapsed = 0; elapsed < 60 * MINUTE; elapsed += 40_000) {
      const lookups = await cloud.instances.lookupAll(nodes);
      expect(lookups.slice(0, 10).map(({ instance }) => instance.state)).toEqual(Array(10).fill("stopped"));
      fake.advance(40_000);
    }
    expect(robotRequests().length).toBeGreaterThan(600);
    expect(robotRequests().filter(({ status }) => status === 403)).toEqual([]);
  });
});

describe("as a target, a dedicated server", () => {
  const addVSwitch = ({ subnets }) =>
    subnets.push({
      type: "vswitch",
      ip_range: "10.1.0.0/24",
      network_zone: "eu-central",
      gateway: "10.0.0.1",
    });

  it("stands beside Cloud servers, and leaves with its Node", async () => {
    const { ensure, cloud, all, nodes, servers, metal, targets, balancer } = await startMixed();
    await ensure(web(), nodes);
    const labels = { ...balancer().labels };
    await cloud.loadBalancer.update(web(), all);
    expect(targets()).toEqual([servers[0].id, metal.ipv4]);
    await cloud.loadBalancer.update(web(), nodes);
    expect(targets()).toEqual([servers[0].id]);
    expect(balancer().labels).toEqual(labels);
  });

  it.each([
    ["with", {}],
    ["without", { ROBOT_USER: undefined, ROBOT_PASSWORD: undefined }],
  ])("is reached at its vSwitch address, %s Robot's credentials", async (_, env) => {
    const { ensure, network, nodes, servers, metal, targets } = await startMixed({ env });
    addVSwitch(network);
    const all = [...nodes, nodeOf({ ...metal, address: "10.1.0.2" })];
    expect((await ensure(web({ "use-private-ip": "true" }), all)).skipped).toEqual([]);
    expect(targets().toSorted()).toEqual(["10.1.0.2", servers[0].id]);
  });

  it("does not keep the balancer from being made when the cloud refuses it", async () => {
    const { cloud, nodes, servers, metal, targets } = await startMixed();
    const all = [...nodes, nodeOf({ ...metal, address: "10.1.0.2" })];
    const { skipped } = await cloud.loadBalancer.ensure(web({ "use-private-ip": "true" }), all);
    expect(skipped).toMatchObject([{ node: "metal-1", message: expect.stringContaining("vSwitch") }]);
    expect(targets()).toEqual([servers[0].id]);
  });

  it.each([
    ["hrobot://321", "cloud-part-down"],
    [undefined, "no-match"],
  ])("stays while Robot is down, if its Node has the providerID %s", async (providerID, code) => {
    const { ensure, connect, fake, nodes, metal, targets } = await startMixed();
    const all = [...nodes, nodeOf({ name: "metal-1", providerID })];
    await ensure(web(), all);
    fake.failNext(OUTAGE);
    expect(codesOf((await ensure(web(), all, await connect())).skipped)).toEqual([code]);
    expect(targets()).toContain(metal.ipv4);
  });
});
