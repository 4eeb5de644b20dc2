import { describe, expect, it } from "vitest";
import { changesOf, codesOf, startCluster } from "./support/cluster.ts";

const table = ({ routes }) => routes.map(({ destination, gateway }) => `${destination} ${gateway}`);
const states = ({ nodes }) => nodes.map(({ state }) => state);
const BOTH = ["10.244.1.0/24 10.0.0.2", "10.244.2.0/24 10.0.0.3"];

describe("routes", () => {
  it("are planned without a write, made once, and repaired", async () => {
    const { cloud, nodes, network, writesOf } = await startCluster();
    expect(await writesOf(() => cloud.routes.plan(nodes))).toEqual([]);
    expect(states(await cloud.routes.sync(nodes))).toEqual(["routed", "routed"]);
    expect(await writesOf(() => cloud.routes.sync(nodes))).toEqual([]);
    network.routes[1].gateway = "10.0.0.2";
    await cloud.routes.sync(nodes);
    expect(table(network)).toEqual(BOTH);
  });

  it("can be made and deleted one by one", async () => {
    const { cloud, nodes, network } = await startCluster();
    await cloud.routes.create(nodes[1], "10.244.9.0/24");
    const [route] = await cloud.routes.list();
    expect(route).toMatchObject({ nextHop: "10.0.0.3", providerID: nodes[1].spec.providerID, managed: true });
    await cloud.routes.delete(route);
    await cloud.routes.delete(route);
    expect(network.routes).toEqual([]);
  });

  it("list one through a deleted server as a blackhole, and remove it once its Node has gone", async () => {
    const { cloud, fake, servers, nodes, network } = await startCluster();
    await cloud.routes.sync(nodes);
    fake.removeServer(servers[1].id);
    expect((await cloud.routes.list()).map(({ blackhole }) => blackhole)).toEqual([false, true]);
    expect(codesOf((await cloud.routes.sync(nodes)).skipped)).toEqual(["server-gone"]);
    expect(table(network)).toEqual(BOTH);
    expect(changesOf(await cloud.routes.sync([nodes[0]]))).toEqual(["delete route 10.244.2.0/24"]);
  });

  it("leave static routes, another cluster's, and those through an alias address", async () => {
    const { cloud, fake, nodes, network } = await startCluster();
    fake.addServer({ name: "theirs", privateIP: "10.0.5.1", aliasIPs: ["10.0.5.2"] });
    network.routes.push(
      { destination: "0.0.0.0/0", gateway: "10.0.0.2" },
      { destination: "192.168.0.0/24", gateway: "10.0.9.9" },
      { destination: "10.244.200.0/24", gateway: "10.0.5.1" },
      { destination: "10.244.201.0/24", gateway: "10.0.5.2" },
    );
    const before = table(network);
    expect(codesOf((await cloud.routes.sync(nodes)).skipped)).toEqual(["route-kept", "route-kept"]);
    expect(table(network)).toEqual([...before, ...BOTH]);
  });

  it("keep that of a server which is renamed, or slips out of the list", async () => {
    const { cloud, connect, fake, servers, nodes, network } = await startCluster();
    await cloud.routes.sync(nodes);
    fake.updateServer(servers[0].id, { name: "renamed" });
    await cloud.routes.sync(nodes);
    const body = { servers: [], meta: { pagination: { next_page: null } } };
    const hideServers = () => fake.failNext({ path: /servers$/, status: 200, body });
    hideServers();
    await cloud.routes.sync(nodes);
    network.labels = {};
    const stranger = await connect({ clusterID: "cluster-b" });
    hideServers();
    await stranger.routes.sync([nodes[0]]);
    expect(table(network)).toEqual(BOTH);
  });

  it("serve a dual-stack Node, and skip one that cannot be a next hop", async () => {
    const { cloud, join } = await startCluster({ size: 0 });
    const result = await cloud.routes.sync([
      join("outside", { privateIP: null }, { podCIDR: "10.244.1.0/24" }),
      join("dual", {}, { podCIDR: "10.244.3.0/24,fd00:3::/64" }),
    ]);
    expect(states(result)).toEqual(["failed", "routed"]);
    expect(codesOf([...result.skipped, ...result.warnings])).toEqual(["no-next-hop", "family-unroutable"]);
  });

  it("report a failed action, and go on", async () => {
    const { cloud, fake, nodes } = await startCluster();
    fake.failNextAction({ message: "Switch is down" });
    const result = await cloud.routes.sync(nodes);
    expect(states(result)).toEqual(["failed", "routed"]);
    expect(result.skipped).toMatchObject([
      { code: "action-failed", message: expect.stringContaining("Switch is down") },
    ]);
  });

  it.each(["locked", "conflict", "queue"])("wait for a network that answers %s", async (busy) => {
    const { cloud, api, nodes, network } = await startCluster({ fake: { busy, actionMs: 5000 } });
    const theirs = { destination: "192.168.0.0/24", gateway: "10.0.0.9" };
    await api("POST", `/networks/${network.id}/actions/add_route`, theirs);
    expect(states(await cloud.routes.sync(nodes))).toEqual(["routed", "routed"]);
    expect(table(network).slice(1)).toEqual(BOTH);
  });

  it.each([
    ["before", 3],
    ["after", 2],
  ])("look before sending again, when the connection drops %s the change", async (when, sent) => {
    const { cloud, fake, nodes, network, writesOf } = await startCluster({ fake: { actionMs: 5000 } });
    fake.failNext({ method: "POST", connection: "drop", when });
    const writes = await writesOf(() => cloud.routes.sync(nodes));
    expect(writes).toEqual(["PUT /networks/N", ...Array(sent).fill("POST /networks/N/actions/add_route")]);
    expect(table(network)).toEqual(BOTH);
  });

  it("take 200 Nodes in one pass, and stop asking at the limit of 100", async () => {
    const { cloud, nodes, network, requestsOf } = await startCluster({ size: 200 });
    let result: object;
    const requests = await requestsOf(async () => {
      result = await cloud.routes.sync(nodes);
    });
    expect(network.routes).toHaveLength(100);
    expect(codesOf(result.skipped)).toEqual(Array(100).fill("quota-exceeded"));
    expect(requests.filter((request) => request === "GET /networks/N")).toHaveLength(3);
    expect(requests.filter((request) => request === "PUT /networks/N")).toHaveLength(1);
    expect(requests.filter((request) => request.startsWith("POST"))).toHaveLength(101);
  });

  it("go on past one whose action never ends", async () => {
    const { cloud, fake, nodes } = await startCluster();
    const action = {
      id: 1,
      command: "add_route",
      status: "running",
      progress: 0,
      resources: [],
      error: null,
    };
    const body = { action: { ...action, started: "2025-01-01T00:00:00Z", finished: null } };
    fake.failNext({ path: "/v1/actions/", status: 200, body, times: 10 });
    const start = fake.clock.now();
    expect(await cloud.routes.sync(nodes)).toMatchObject({
      nodes: [{ state: "failed" }, { state: "routed" }],
      skipped: [{ code: "timeout", retryable: true }],
    });
    expect(fake.clock.now() - start).toBeLessThan(90_000);
  });

  it("are made outside the network's range, with a warning that servers will not use them", async () => {
    const { cloud, nodes, network } = await startCluster();
    network.ip_range = "10.0.0.0/16";
    const [plan, result] = [await cloud.routes.plan(nodes), await cloud.routes.sync(nodes)];
    expect(table(network)).toEqual(BOTH);
    expect(result.warnings).toMatchObject([
      { code: "pod-cidr-outside-network", message: expect.stringContaining("10.0.0.0/16") },
    ]);
    expect(plan.warnings).toEqual(result.warnings);
  });

  it("are marked in labels of a fixed format, beside the network's others", async () => {
    const { cloud, nodes, network } = await startCluster();
    network.labels = { team: "a" };
    await cloud.routes.sync(nodes);
    expect(network.labels).toEqual({ team: "a", "mooring.routes.1": "34ab3e1c-7f7a9d637a8cc8ec" });
  });
});
