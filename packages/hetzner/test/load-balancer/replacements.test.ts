import { describe, expect, it } from "vitest";
import { changesOf, codesOf, nodeOf, refusing, startCluster, web } from "../support/cluster.ts";

const HOUR = 3_600_000;
const ALWAYS = { times: Number.POSITIVE_INFINITY };
const PRIVATE = web({ "use-private-ip": "true" });
const at = (ip: string) => web({ "use-private-ip": "true", "private-ipv4": ip });
const privateOnes = ({ targets }) => targets.filter(({ use_private_ip }) => use_private_ip).length;

/** Calls `ensure` as a busy controller does, and lets `check` see the balancer between any two writes. */
async function stepwise({ cloud, fake }, service, nodes, check = () => {}) {
  while (true) {
    const result = await cloud.loadBalancer.ensure(service, nodes, { wait: false });
    check();
    if (result.done) return result;
    fake.advance(result.retryAfterMs);
  }
}

describe("a target that changes between public and private", () => {
  it("is planned for every Node", async () => {
    const { cloud, ensure, nodes } = await startCluster({ size: 3 });
    await ensure();
    const changes = changesOf(await cloud.loadBalancer.plan(PRIVATE, nodes));
    expect(changes.filter((change) => change.startsWith("update target"))).toHaveLength(3);
  });

  it("stays as it is if its server is not in the network", async () => {
    const { ensure, join, nodes, balancer, targets } = await startCluster();
    const all = [...nodes, join("outside", { privateIP: null })];
    await ensure(web(), all);
    expect((await ensure(PRIVATE, all)).skipped).toMatchObject([
      { code: "backend-unreachable", node: "outside" },
    ]);
    expect([targets().length, privateOnes(balancer())]).toEqual([3, 2]);
  });

  it.each([
    ["request", (fake, skip) => fake.failNext(refusing("add_target", { skip }))],
    ["action", (fake) => fake.failNextAction({ command: "add_target" })],
  ])("comes back if the %s is refused, while the others change, and follows later", async (_, refuse) => {
    for (const [size, skip] of [
      [1, 0],
      [3, 0],
      [3, 2],
    ]) {
      const cluster = await startCluster({ size });
      const { fake, ensure, nodes, balancer, targets } = cluster;
      await ensure();
      refuse(fake, skip);
      expect((await stepwise(cluster, PRIVATE, nodes)).skipped).toHaveLength(1);
      expect([targets().length, privateOnes(balancer())]).toEqual([size, size - 1]);
      await ensure(PRIVATE);
      expect(privateOnes(balancer())).toBe(size);
      expect(balancer().labels["mooring.made.1"]).toBe(`n${fake.network.id}_p80_vprivate`);
    }
  });

  it("is the only one lost while Hetzner takes no target at all", async () => {
    const { cloud, fake, ensure, nodes, balancer, targets } = await startCluster({ size: 3 });
    await ensure();
    fake.failNext(refusing("add_target", ALWAYS));
    for (let i = 0; i < 5; i++) {
      expect(codesOf((await cloud.loadBalancer.ensure(PRIVATE, nodes)).skipped)).toContain("backends-kept");
      expect(targets()).toHaveLength(2);
    }
    fake.clearFaults();
    fake.advance(24 * HOUR);
    await ensure(PRIVATE);
    expect(privateOnes(balancer())).toBe(3);
  });

  it("is added before its other address goes, for a dedicated server", async () => {
    const { cloud, fake, ensure, network, targets } = await startCluster({ size: 0, robot: true });
    const metal = fake.robot.addServer({ name: "metal" });
    const nodes = [
      { ...nodeOf(metal), status: { addresses: [{ type: "InternalIP", address: "10.1.0.2" }] } },
    ];
    await ensure(web(), nodes);
    expect(codesOf((await cloud.loadBalancer.ensure(PRIVATE, nodes)).skipped)).toEqual(["rejected"]);
    expect(targets()).toEqual([metal.ipv4]);
    network.subnets.push({ ...network.subnets[0], type: "vswitch", ip_range: "10.1.0.0/24", vswitch_id: 1 });
    await ensure(PRIVATE, nodes);
    expect(targets()).toEqual(["10.1.0.2"]);
  });
});

describe("the last targets", () => {
  it("stay until Hetzner has taken a successor", async () => {
    const { cloud, fake, ensure, join, servers, targets } = await startCluster();
    await ensure();
    const fresh = [join("fresh")];
    fake.failNext(refusing("add_target"));
    await cloud.loadBalancer.update(web(), fresh);
    expect(targets()).toEqual(servers.map(({ id }) => id));
    await cloud.loadBalancer.update(web(), fresh);
    expect(targets()).toHaveLength(1);
  });

  it("stay if the balancer can reach none of the Nodes", async () => {
    const { ensure, join, targets } = await startCluster();
    await ensure();
    const { skipped } = await ensure(web(), [join("far", { location: "ash" })]);
    expect([codesOf(skipped), targets().length]).toEqual([["backend-unreachable", "backends-kept"], 2]);
  });

  it("make room one by one on a full balancer", async () => {
    const cluster = await startCluster({ size: 50 });
    const { ensure, nodes, servers, targets } = cluster;
    await ensure(web(), nodes.slice(0, 25));
    await stepwise(cluster, web(), nodes.slice(25), () => expect(targets().length).toBeGreaterThan(23));
    expect(targets()).toEqual(servers.slice(25).map(({ id }) => id));
  });
});

describe("a port that has to make way", () => {
  const [FULL, SWAPPED] = [5, 6].map((last) => web({}, { ports: [1, 2, 3, 4, last] }));

  it("comes back if its successor is refused, which is then tried ever more rarely", async () => {
    const { fake, ensure, ports } = await startCluster();
    await ensure(FULL);
    async function refused() {
      fake.failNext(refusing("add_service"));
      await expect(ensure(SWAPPED)).rejects.toMatchObject({ code: "rejected" });
      expect(ports()).toEqual([1, 2, 3, 4, 5]);
    }
    const isPaused = async () => codesOf((await ensure(SWAPPED)).skipped).includes("change-refused");
    for (let i = 0; i < 3; i++) await refused();
    expect(await isPaused()).toBe(true);
    fake.advance(HOUR);
    await refused();
    fake.advance(HOUR);
    expect(await isPaused()).toBe(true);
    fake.advance(HOUR);
    expect([await isPaused(), ports()]).toEqual([false, [1, 2, 3, 4, 6]]);
  });

  it("is replaced once if the answer is lost", async () => {
    const { fake, ensure, ports } = await startCluster();
    await ensure(FULL);
    fake.failNext({ path: "add_service", connection: "drop", when: "after" });
    await ensure(SWAPPED);
    expect(ports()).toEqual([1, 2, 3, 4, 6]);
  });

  it("for a redirect serves until the HTTPS port is accepted", async () => {
    const { ensure, ports } = await startCluster();
    await ensure();
    const redirect = { protocol: "https", "http-certificates": "4711", "http-redirect-http": "true" };
    await expect(ensure(web(redirect, { ports: [443] }))).rejects.toMatchObject({ code: "rejected" });
    expect(ports()).toEqual([80]);
  });

  it("for port 80 gives up only its redirect until that is accepted", async () => {
    const { fake, ensure, ports, writesOf } = await startCluster();
    fake.addCertificate({ name: "bought" });
    await ensure(
      web(
        { protocol: "https", "http-certificates": "bought", "http-redirect-http": "true" },
        { ports: [443] },
      ),
    );
    fake.failNext(refusing("add_service"));
    const writes = await writesOf(() => expect(ensure()).rejects.toMatchObject({ code: "rejected" }));
    expect([writes.filter((write) => write.endsWith("delete_service")), ports()]).toEqual([[], [443]]);
  });
});

describe("a move in the network", () => {
  it.each([
    ["a server's address", { "private-ipv4": "10.0.0.2" }, /the server worker-1 has/],
    ["the gateway's address", { "private-ipv4": "10.0.0.1" }, /the network itself has/],
    ["an address in no subnet", { "private-ipv4": "10.9.0.9" }, /has no subnet/],
    ["a subnet that does not exist", { "private-subnet-ip-range": "10.9.0.0/24" }, /has no subnet/],
  ])("to %s is refused before any write", async (_, annotations, message) => {
    const { ensure, writesOf } = await startCluster();
    await ensure(PRIVATE);
    const service = web({ "use-private-ip": "true", ...annotations });
    expect(await writesOf(() => expect(ensure(service)).rejects.toThrow(message))).toEqual([]);
  });

  it("waits while a Node is in doubt, whose target could not be put back", async () => {
    const { fake, ensure, servers, nodes, writesOf } = await startCluster();
    const unnamed = [nodeOf({ name: "worker-1" }), nodes[1]];
    await ensure(PRIVATE, unnamed);
    fake.updateServer(servers[0].id, { name: "renamed" });
    fake.advance(60_000);
    const refusal = () => expect(ensure(at("10.0.5.5"), unnamed)).rejects.toThrow(/Node worker-1/);
    expect(await writesOf(refusal)).toEqual([]);
  });

  it("to a network that no Node is in is refused before any write", async () => {
    const { fake, ensure, connect, nodes, writesOf } = await startCluster();
    await ensure(PRIVATE);
    fake.addNetwork({ name: "new", ipRange: "172.16.0.0/16", subnet: "172.16.0.0/24" });
    const moved = await connect({ env: { HCLOUD_NETWORK: "new" } });
    const refusal = () => expect(ensure(PRIVATE, nodes, moved)).rejects.toThrow(/none of its Nodes/);
    expect(await writesOf(refusal)).toEqual([]);
  });

  it.each([
    ["request", (fake) => fake.failNext(refusing("attach_to_network"))],
    ["action", (fake) => fake.failNextAction({ command: "attach_to_network" })],
  ])("is undone, targets and all, if the %s is refused", async (_, refuse) => {
    const cluster = await startCluster({ fake: { attachmentLagMs: 4000 } });
    const { fake, ensure, nodes, balancer, targets } = cluster;
    await ensure(at("10.0.5.5"));
    for (let i = 0; i < 3; i++) {
      refuse(fake);
      await expect(stepwise(cluster, at("10.0.5.6"), nodes)).rejects.toThrow(/refused|failed/);
      expect([balancer().private_net[0].ip, targets().length]).toEqual(["10.0.5.5", 2]);
    }
    expect(codesOf((await ensure(at("10.0.5.6"))).skipped)).toEqual(["change-refused"]);
    await ensure(at("10.0.5.5"));
    await ensure(at("10.0.5.6"));
    expect([balancer().private_net[0].ip, targets().length]).toEqual(["10.0.5.6", 2]);
  });

  it.each([
    ["still wanted", "10.0.5.6", "10.0.5.6"],
    ["no longer readable", "ten", "10.0.5.5"],
  ])("that a crash cut off is ended by update, if the address is %s", async (_, asked, outcome) => {
    const { fake, ensure, connect, nodes, balancer, targets } = await startCluster();
    await ensure(at("10.0.5.5"));
    fake.failNext({ path: "attach_to_network", status: 401 });
    await expect(ensure(at("10.0.5.6"))).rejects.toMatchObject({ code: "unauthorized" });
    expect(targets()).toEqual([]);
    await (await connect()).loadBalancer.update(at(asked), nodes);
    expect([balancer().private_net[0].ip, privateOnes(balancer())]).toEqual([outcome, 2]);
  });
});

describe("a smaller type", () => {
  it("gives back the targets that left for it, if it is refused", async () => {
    const { fake, ensure, targets } = await startCluster({ size: 27 });
    await ensure(web({ type: "lb21" }));
    fake.failNext(refusing("change_type"));
    await expect(ensure(web({ type: "lb11" }))).rejects.toMatchObject({ code: "rejected" });
    expect(targets()).toHaveLength(27);
  });

  it("is refused before any write if the ports or other people's targets fill it", async () => {
    const { fake, act, ensure, writesOf } = await startCluster();
    const ports = [1, 2, 3, 4, 5, 6];
    await ensure(web({ type: "lb21" }, { ports }));
    for (let i = 0; i < 25; i++) fake.addServer({ name: `extra-${i}`, labels: { role: "extra" } });
    await act("add_target", { type: "label_selector", label_selector: { selector: "role=extra" } });
    const writes = await writesOf(async () => {
      await expect(ensure(web({ type: "lb11" }, { ports }))).rejects.toThrow(/needs 6 ports/);
      await expect(ensure(web({ type: "lb11" }))).rejects.toThrow(/would all go to others/);
    });
    expect(writes).toEqual([]);
  });
});

it("no Node loses its target because someone's label selector has outgrown the type", async () => {
  const { fake, act, ensure, nodes, join } = await startCluster();
  await ensure();
  await act("add_target", { type: "label_selector", label_selector: { selector: "role=extra" } });
  for (let i = 0; i < 25; i++) fake.addServer({ name: `extra-${i}`, labels: { role: "extra" } });
  expect(await ensure(web(), [...nodes, join("new")])).toMatchObject({
    changes: [],
    warnings: [{ code: "target-limit" }],
  });
});

describe("a managed certificate that cannot be issued", () => {
  const https = (more) => web({ protocol: "https", ...more });
  const MANAGED = https({ "certificate-type": "managed", "http-managed-certificate-domains": "a.example" });

  it.each([
    ["plain HTTP", web({ protocol: "http" })],
    ["an uploaded certificate", https({ "http-certificates": "bought" })],
  ])("does not replace %s", async (_, before) => {
    const { fake, ensure, balancer, certificates } = await startCluster({ fake: { issuanceMs: 60_000 } });
    fake.addCertificate({ name: "bought" });
    await ensure(before);
    const services = structuredClone(balancer().services);
    fake.failNextAction({ command: "create_certificate" });
    await expect(ensure(MANAGED)).rejects.toMatchObject({ code: "action-failed" });
    expect(codesOf((await ensure(MANAGED)).warnings)).toEqual(["certificate-failed"]);
    expect(balancer().services).toEqual(services);

    fake.advance(HOUR);
    expect((await ensure(MANAGED)).skipped).toMatchObject([{ code: "certificate-pending", retryable: true }]);
    fake.advance(60_000);
    await ensure(MANAGED);
    expect(balancer().services).toMatchObject([
      { protocol: "https", http: { certificates: [certificates()[1].id] } },
    ]);
  });
});
