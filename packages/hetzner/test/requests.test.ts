import { describe, expect, it } from "vitest";
import { startCluster, web } from "./support/cluster.ts";

const twoPorts = (annotations = {}, more = {}) => web(annotations, { ports: [80, 443], ...more });

describe("requests, counted at the server", () => {
  it("are 3 to connect", async () => {
    const { connect, requestsOf } = await startCluster();
    const requests = await requestsOf(connect);
    expect(requests.toSorted()).toEqual(["GET /load_balancer_types", "GET /locations", "GET /networks"]);
  });

  it("are 20 to look up 1,000 Nodes, however many callers ask", async () => {
    const { cloud, nodes, requestsOf } = await startCluster({ size: 1000 });
    const requests = await requestsOf(async () => {
      const asked = [cloud.instances.lookupAll(nodes), ...nodes.map((node) => cloud.instances.lookup(node))];
      const lookups = (await Promise.all(asked)).flat();
      expect(lookups.filter(({ kind }) => kind === "found")).toHaveLength(2000);
    });
    expect(requests).toEqual(Array(20).fill("GET /servers"));
  });

  it("are 6 to create a two-port balancer for 25 Nodes", async () => {
    const { cloud, nodes, requestsOf, targets, ports } = await startCluster({ size: 25 });
    expect(await requestsOf(() => cloud.loadBalancer.ensure(twoPorts(), nodes))).toEqual([
      "GET /load_balancers",
      "GET /certificates",
      "GET /servers",
      "POST /load_balancers",
      "GET /actions/N",
      "GET /load_balancers",
    ]);
    expect([targets().length, ports()]).toEqual([25, [80, 443]]);
  });

  it.each(["ensure", "update", "plan"])("are 1 for an unchanged %s, even after a restart", async (method) => {
    const { ensure, connect, nodes, requestsOf } = await startCluster({ size: 25 });
    const service = twoPorts({ "use-private-ip": "true", type: "lb21", "private-ipv4": "10.0.7.7" });
    await ensure(service);
    const { loadBalancer } = await connect();
    expect(await requestsOf(() => loadBalancer[method](service, nodes))).toEqual(["GET /load_balancers"]);
  });

  it("are 3 for each balancer when a Node joins, beside one list of servers for them all", async () => {
    const { cloud, fake, ensure, nodes, join, requestsOf } = await startCluster();
    const services = ["a", "b", "c"].map((name) => twoPorts({}, { name, uid: `uid-${name}` }));
    for (const service of services) await ensure(service);
    fake.advance(60_000);
    const more = [...nodes, join("new")];
    const requests = await requestsOf(async () => {
      for (const service of services) await cloud.loadBalancer.update(service, more);
    });
    const each = ["GET /load_balancers", "POST /load_balancers/N/actions/add_target", "GET /actions/N"];
    expect(requests).toEqual([...each.toSpliced(1, 0, "GET /servers"), ...each, ...each]);
  });

  it("are 2 for an unchanged pass over the routes", async () => {
    const { cloud, nodes, requestsOf } = await startCluster({ size: 5 });
    await cloud.routes.sync(nodes);
    expect(await requestsOf(() => cloud.routes.sync(nodes))).toEqual(["GET /networks/N", "GET /servers"]);
  });

  it("are 4 to delete a balancer", async () => {
    const { cloud, ensure, requestsOf } = await startCluster();
    await ensure();
    expect(await requestsOf(() => cloud.loadBalancer.delete(web()))).toHaveLength(4);
  });
});

describe("the hourly budget", () => {
  async function timeOf(reads: number, { cloud, fake }) {
    const start = fake.clock.now();
    for (let i = 0; i < reads; i++) await cloud.instances.list({ maxAgeMs: 0 });
    return fake.clock.now() - start;
  }

  it("is drawn on at once while it is ample", async () => {
    expect(await timeOf(30, await startCluster())).toBe(0);
  });

  it("recovers when another client has nearly spent it, because we take half the refill", async () => {
    const cluster = await startCluster();
    cluster.fake.spendBudget(3590);
    expect(await timeOf(31, cluster)).toBe(60_000);
    expect(cluster.fake.requests.filter(({ status }) => status === 429)).toEqual([]);
  });

  it("is waited for when it is empty", async () => {
    const { cloud, fake } = await startCluster();
    fake.spendBudget(3600);
    expect(await cloud.instances.list()).toHaveLength(2);
    expect(fake.requests.slice(-2).map(({ status }) => status)).toEqual([429, 200]);
  });
});
