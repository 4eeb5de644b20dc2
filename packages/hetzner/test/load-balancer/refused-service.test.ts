import { hetzner } from "@mooring/hetzner";
import { describe, expect, it } from "vitest";
import { buildAsGo, nodeOf, startCluster, web } from "../support/cluster.ts";

const BAD = { "health-check-retries": "three" };
const PRIVATE = { "use-private-ip": "true" };
const RESTRICTED = { spec: { loadBalancerSourceRanges: ["192.0.2.0/24"] } };

const exceptTargets = ({ targets, labels, ...rest }) => structuredClone(rest);
const pathsOf = ({ targets }) => targets.map(({ use_private_ip }) => (use_private_ip ? "private" : "public"));

describe("the targets of a Service that ensure refuses", () => {
  it.each([
    ["a bad annotation", web(BAD)],
    ["a bad node selector", web({ "node-selector": "a b c" })],
    ["a bad use-private-ip", web({ "use-private-ip": "maybe" })],
    ["a type that does not exist", web({ type: "lb99" })],
    ["a certificate that does not exist", web({ protocol: "https", "http-certificates": "missing" })],
    ["HTTPS without a certificate", web({ protocol: "https" })],
    ["a timeout past the interval", web({ "health-check-interval": "5s", "health-check-timeout": "9s" })],
    ["no public network for public targets", web({ "disable-public-network": "true" })],
    ["an address outside the network", web({ ...PRIVATE, "private-ipv4": "192.168.0.9" })],
    ["too many ports", web({}, { ports: [80, 81, 82, 83, 84, 85] })],
    ["only UDP", web({}, { ports: ["53/UDP"] })],
    ["no node port", web({}, { spec: { ports: [{ port: 80 }] } })],
    ["source ranges", web({}, RESTRICTED)],
    ["a source range that is none", web({}, { spec: { loadBalancerSourceRanges: ["office"] } })],
  ])("follow the Nodes after a restart, and nothing else changes: %s", async (_, service) => {
    const { fake, ensure, connect, servers, nodes, balancer, targets } = await startCluster();
    await ensure();
    const before = exceptTargets(balancer());
    const { loadBalancer } = await connect();
    await expect(loadBalancer.ensure(service, nodes)).rejects.toThrow();

    const fresh = fake.addServer({ name: "fresh" });
    await loadBalancer.update(service, [nodes[1], nodeOf(fresh)]);
    expect(targets()).toEqual([servers[1].id, fresh.id]);
    expect([exceptTargets(balancer()), pathsOf(balancer())]).toEqual([before, ["public", "public"]]);
  });

  it.each([
    ["private", PRIVATE, BAD],
    ["private", PRIVATE, { "use-private-ip": "maybe" }],
    ["private", { ...PRIVATE, "disable-public-network": "true" }, BAD],
    ["public", {}, { ...PRIVATE, ...BAD }],
    ["public", {}, { "use-private-ip": "maybe" }],
  ])("stay %s when every server goes: from %j to %j", async (path, before, edit) => {
    const { fake, cloud, ensure, connect, servers, nodes, join, balancer } = await startCluster();
    await ensure(web(before));
    await cloud.loadBalancer.update(web(edit), nodes);
    for (const { id } of servers) fake.removeServer(id);
    await (await connect()).loadBalancer.update(web(edit), [join("fresh")]);
    expect(pathsOf(balancer())).toEqual([path]);
  });

  it("keep to the selector, and to Nodes like the present ones if it cannot be read", async () => {
    const { cloud, ensure, join, targets } = await startCluster({ size: 0 });
    const [a, b, c, db] = ["edge", "edge", "edge", "db"].map((tier, i) =>
      join(`n${i}`, {}, { labels: { tier } }),
    );
    const idsOf = (...nodes) => nodes.map(({ spec }) => Number(spec.providerID.replace("hcloud://", "")));
    await ensure(web({ "node-selector": "tier=edge" }), [a, db]);
    await cloud.loadBalancer.update(web({ "node-selector": "tier=edge", ...BAD }), [a, b, db]);
    expect(targets()).toEqual(idsOf(a, b));
    await cloud.loadBalancer.update(web({ "node-selector": "tier in edge" }), [b, c, db]);
    expect(targets()).toEqual(idsOf(b, c));
  });

  it("are reached at a node port that has changed", async () => {
    const { cloud, ensure, nodes, balancer } = await startCluster();
    await ensure();
    const ports = [80, 81].map((port) => ({ port, nodePort: 31_000 + port }));
    await cloud.loadBalancer.update(web(BAD, { spec: { ports } }), nodes);
    expect(balancer().services).toMatchObject([
      { listen_port: 80, destination_port: 31_080, health_check: { port: 31_080 } },
    ]);
  });

  it("include dedicated servers, beside one that someone else added", async () => {
    const { fake, cloud, act, ensure, targets } = await startCluster({ size: 0, robot: true });
    const [old, fresh, other] = ["old", "fresh", "other"].map((name) => fake.robot.addServer({ name }));
    await ensure(web(), [nodeOf(old)]);
    await act("add_target", { type: "ip", ip: { ip: other.ipv4 } });
    await cloud.loadBalancer.update(web(BAD), [nodeOf(fresh)]);
    expect(targets()).toEqual([other.ipv4, fresh.ipv4]);
  });

  it("follow on a Go balancer that could not be adopted, which is held as usual once it can", async () => {
    const cluster = await startCluster();
    const { fake, cloud, ensure, balancer, targets } = cluster;
    await buildAsGo(cluster, { service: { proxyprotocol: true }, target: { use_private_ip: true } });
    const fresh = fake.addServer({ name: "fresh" });
    const { status } = await cloud.loadBalancer.update(web(PRIVATE, RESTRICTED), [nodeOf(fresh)]);
    expect([targets(), pathsOf(balancer()), status]).toEqual([[fresh.id], ["private"], undefined]);
    expect((await ensure(web(PRIVATE), [nodeOf(fresh)])).warnings).toMatchObject([{ code: "change-held" }]);
    expect(balancer().services[0].proxyprotocol).toBe(true);
  });

  it("cost one request while they are right", async () => {
    const { cloud, ensure, nodes, requestsOf } = await startCluster();
    await ensure();
    expect(await requestsOf(() => cloud.loadBalancer.update(web(BAD), nodes))).toEqual([
      "GET /load_balancers",
    ]);
  });
});

it("a Service's node selector is told at no request, whatever else is wrong with it", async () => {
  const { cloud, requestsOf } = await startCluster();
  const service = web({ "node-selector": "tier=edge", ...BAD }, { spec: { ports: [{ port: 80 }] } });
  const requests = await requestsOf(async () => {
    for (const { nodeSelectorOf } of [cloud.loadBalancer, hetzner]) {
      expect([{ tier: "edge" }, { tier: "db" }].map(nodeSelectorOf(service))).toEqual([true, false]);
      expect(nodeSelectorOf(web(BAD))).toBeUndefined();
      expect(() => nodeSelectorOf(web({ "node-selector": "a b c" }))).toThrow(/node-selector/);
    }
  });
  expect(requests).toEqual([]);
});
