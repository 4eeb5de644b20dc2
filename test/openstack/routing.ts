import { connectOpenStack } from "@mooring/openstack";
import { describe, expect, it, onTestFinished } from "vitest";
import { changesOf, codesOf, nodeOf } from "../support/objects.ts";

/** The lab and the fake must both pass this. */
export function describeRouting(harness) {
  describe("routes", () => {
    it("are made with their address pairs, repaired, and removed only where they are ours", async () => {
      const { account, servers, router, setRoutes, pairsOf, setPairs } = await arrange();
      const cloud = await connect();
      const [a, b] = servers;
      const nodes = [nodeOf(a, { podCIDR: "10.244.1.0/24" }), nodeOf(b, { podCIDR: "10.244.2.0/24" })];
      const table = async () =>
        (await router()).routes.map(({ destination, nexthop }) => `${destination} ${nexthop}`).sort();
      const { port: appliance } = await account.call("network", "POST", "/ports", {
        port: { network_id: account.ids.network },
      });
      const others = [
        { destination: "192.168.0.0/16", nexthop: a.address },
        { destination: "10.244.9.0/24", nexthop: appliance.fixed_ips[0].ip_address },
      ];
      const dead = { destination: "10.244.8.0/24", nexthop: "10.20.0.254" };
      await setRoutes([...others, dead]);
      await setPairs(a, "192.168.0.0/16");
      const theirs = others.map(({ destination, nexthop }) => `${destination} ${nexthop}`);

      expect((await cloud.routes.list()).filter(({ blackhole }) => blackhole)).toMatchObject([
        { destinationCIDR: dead.destination, managed: true },
      ]);
      const planned = await cloud.routes.plan(nodes);
      const result = await cloud.routes.sync(nodes);
      expect(result.changes).toEqual(planned.changes);
      expect([result.nodes.map(({ state }) => state), codesOf(result.skipped)]).toEqual([
        ["routed", "routed"],
        ["route-kept"],
      ]);
      expect(await table()).toEqual(
        [`10.244.1.0/24 ${a.address}`, `10.244.2.0/24 ${b.address}`, ...theirs].sort(),
      );
      expect(await pairsOf(a)).toEqual(["10.244.1.0/24", "192.168.0.0/16"]);
      expect((await cloud.routes.sync(nodes)).changes).toEqual([]);

      await setPairs(b);
      expect(changesOf(await cloud.routes.sync(nodes))).toEqual(["create address-pair 10.244.2.0/24"]);

      await cloud.routes.sync([nodeOf(a), nodeOf(b, { podCIDR: "10.244.1.0/24" })]);
      expect(await table()).toEqual([`10.244.1.0/24 ${b.address}`, ...theirs].sort());
      expect([await pairsOf(a), await pairsOf(b)]).toEqual([["192.168.0.0/16"], ["10.244.1.0/24"]]);

      await cloud.routes.delete({ destinationCIDR: "10.244.1.0/24", nextHop: b.address });
      expect([await table(), await pairsOf(b)]).toEqual([theirs.sort(), []]);
      await account.call("network", "DELETE", `/ports/${appliance.id}`);
    });

    it("are known by the router's tags after a restart, so that a range passes to a new Node", async () => {
      const { servers, router, sync, pairsOf } = await arrange();
      const [a, b] = servers;
      await sync("ours", [nodeOf(a, { podCIDR: "10.244.5.0/24" })]);

      const heir = [nodeOf(b, { podCIDR: "10.244.5.0/24" })];
      expect(codesOf((await sync("theirs", heir)).skipped)).toEqual(["route-conflict", "route-kept"]);
      expect(changesOf(await sync("ours", heir))).toEqual([
        "delete address-pair 10.244.5.0/24",
        "delete route 10.244.5.0/24",
        "create route 10.244.5.0/24",
        "create address-pair 10.244.5.0/24",
      ]);
      expect(await pairsOf(a)).toEqual([]);

      await sync("ours", []);
      expect(await router()).toMatchObject({ routes: [], tags: ["by hand"] });
    });

    it("of an earlier controller give their room on a full router once the server is gone, whatever has its address", async () => {
      const { account, servers, router, setRoutes, sync } = await arrange();
      const [a, b] = servers;
      const c = await account.addServer("node-c");
      const others = Array.from({ length: 29 }, (_, i) => ({
        destination: `192.168.${i}.0/24`,
        nexthop: a.address,
      }));
      await setRoutes([...others, { destination: "10.244.3.0/24", nexthop: c.address }]);
      const nodes = [nodeOf(b, { podCIDR: "10.244.2.0/24" }), nodeOf(c, { podCIDR: "10.244.3.0/24" })];
      const cloud = await connect("ours");
      expect(codesOf((await cloud.routes.plan(nodes)).warnings)).toContain("route-table-full");
      expect(codesOf((await cloud.routes.sync(nodes)).skipped)).toEqual(["quota-exceeded"]);

      await account.removeServer(c.id);
      const { port } = await account.call("network", "POST", "/ports", {
        port: { network_id: account.ids.network, fixed_ips: [{ ip_address: c.address }] },
      });
      onTestFinished(() => account.call("network", "DELETE", `/ports/${port.id}`));
      expect(changesOf(await sync("ours", nodes))).toEqual([
        "delete route 10.244.3.0/24",
        "create route 10.244.2.0/24",
        "create address-pair 10.244.2.0/24",
      ]);
      expect(new Set((await router()).routes)).toEqual(
        new Set([...others, { destination: "10.244.2.0/24", nexthop: b.address }]),
      );
    });

    it("are marked in one request when they are many, and only those that fit stay marked", async () => {
      const { servers, router, setPairs } = await arrange();
      await setPairs(servers[0], "10.244.0.0/16");
      const podCIDR = Array.from({ length: 90 }, (_, i) => `10.244.${i}.0/24`).join();
      const { skipped } = await (await connect("ours")).routes.sync([nodeOf(servers[0], { podCIDR })]);
      expect(codesOf(skipped)).toEqual(Array(60).fill("quota-exceeded"));
      const { routes, tags } = await router();
      expect([routes.length, tags.length, tags.includes("by hand")]).toEqual([30, 3, true]);
    });
  });

  async function connect(clusterID?: string) {
    const config = harness().account.config();
    const cloud = await connectOpenStack({ config, env: {}, clusterID, clusterCIDRs: ["10.244.0.0/16"] });
    onTestFinished(() => cloud.close());
    return cloud;
  }

  /** The router starts with no marks. Routes and address pairs are removed after the test. */
  async function arrange() {
    const { account, servers } = harness();
    const path = `/routers/${account.ids.router}`;
    const router = () => account.list("network", path);
    const setRoutes = (routes) => account.call("network", "PUT", path, { router: { routes } });
    const pairsOf = async ({ portID }) =>
      (await account.list("network", `/ports/${portID}`)).allowed_address_pairs
        .map(({ ip_address }) => ip_address)
        .sort();
    const setPairs = ({ portID }, ...ranges) =>
      account.call("network", "PUT", `/ports/${portID}`, {
        port: { allowed_address_pairs: ranges.map((ip_address) => ({ ip_address })) },
      });

    /** Syncs after a restart, and must do what was planned. */
    async function sync(clusterID, nodes) {
      const { routes } = await connect(clusterID);
      const planned = await routes.plan(nodes, { allowEmpty: true });
      const result = await routes.sync(nodes, { allowEmpty: true });
      expect(result.changes).toEqual(planned.changes);
      return result;
    }

    await account.call("network", "PUT", `${path}/tags`, { tags: ["by hand"] });
    onTestFinished(async () => {
      await Promise.all([setRoutes([]), ...servers.map((server) => setPairs(server))]);
    });
    return { account, servers, router, setRoutes, pairsOf, setPairs, sync };
  }
}
