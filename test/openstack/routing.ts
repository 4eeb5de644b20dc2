import { connectOpenStack } from "@mooring/openstack";
import { describe, expect, it, onTestFinished } from "vitest";
import { changesOf, codesOf, nodeOf } from "../support/objects.ts";

/** The lab and the fake must both pass this. */
export function describeRouting(harness) {
  describe("routes", () => {
    it("are made with their address pairs, repaired, and removed only where they are ours", async () => {
      const { account, servers } = harness();
      const cloud = await connectOpenStack({
        config: account.config(),
        env: {},
        clusterCIDRs: ["10.244.0.0/16"],
      });
      const [a, b] = servers;
      const nodes = [nodeOf(a, { podCIDR: "10.244.1.0/24" }), nodeOf(b, { podCIDR: "10.244.2.0/24" })];
      const table = async () =>
        (await account.list("network", `/routers/${account.ids.router}`)).routes
          .map(({ destination, nexthop }) => `${destination} ${nexthop}`)
          .sort();
      const pairs = async ({ portID }) =>
        (await account.list("network", `/ports/${portID}`)).allowed_address_pairs
          .map(({ ip_address }) => ip_address)
          .sort();
      const setPairs = ({ portID }, ...ranges) =>
        account.call("network", "PUT", `/ports/${portID}`, {
          port: { allowed_address_pairs: ranges.map((ip_address) => ({ ip_address })) },
        });
      const { port: appliance } = await account.call("network", "POST", "/ports", {
        port: { network_id: account.ids.network },
      });
      const others = [
        { destination: "192.168.0.0/16", nexthop: a.address },
        { destination: "10.244.9.0/24", nexthop: appliance.fixed_ips[0].ip_address },
      ];
      const dead = { destination: "10.244.8.0/24", nexthop: "10.20.0.254" };
      await account.call("network", "PUT", `/routers/${account.ids.router}`, {
        router: { routes: [...others, dead] },
      });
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
      expect(await pairs(a)).toEqual(["10.244.1.0/24", "192.168.0.0/16"]);
      expect((await cloud.routes.sync(nodes)).changes).toEqual([]);

      await setPairs(b);
      expect(changesOf(await cloud.routes.sync(nodes))).toEqual(["create address-pair 10.244.2.0/24"]);

      await cloud.routes.sync([nodeOf(a), nodeOf(b, { podCIDR: "10.244.1.0/24" })]);
      expect(await table()).toEqual([`10.244.1.0/24 ${b.address}`, ...theirs].sort());
      expect([await pairs(a), await pairs(b)]).toEqual([["192.168.0.0/16"], ["10.244.1.0/24"]]);

      await cloud.routes.delete({ destinationCIDR: "10.244.1.0/24", nextHop: b.address });
      expect([await table(), await pairs(b)]).toEqual([theirs.sort(), []]);
      await account.call("network", "DELETE", `/ports/${appliance.id}`);
      await cloud.close();
    });

    it("are known by the router's tags after a restart, so that a range passes to a new Node", async () => {
      const { account, servers } = harness();
      const [a, b] = servers;
      const path = `/routers/${account.ids.router}`;
      const pairs = async ({ portID }) =>
        (await account.list("network", `/ports/${portID}`)).allowed_address_pairs;
      async function sync(clusterID, nodes) {
        const options = { config: account.config(), env: {}, clusterID, clusterCIDRs: ["10.244.0.0/16"] };
        const cloud = await connectOpenStack(options);
        onTestFinished(() => cloud.close());
        const planned = await cloud.routes.plan(nodes, { allowEmpty: true });
        const result = await cloud.routes.sync(nodes, { allowEmpty: true });
        expect(result.changes).toEqual(planned.changes);
        return result;
      }
      await account.call("network", "PUT", path, { router: { routes: [] } });
      await account.call("network", "PUT", `${path}/tags`, { tags: ["by hand"] });
      await sync("ours", [nodeOf(a, { podCIDR: "10.244.5.0/24" })]);

      const heir = [nodeOf(b, { podCIDR: "10.244.5.0/24" })];
      expect(codesOf((await sync("theirs", heir)).skipped)).toEqual(["route-conflict", "route-kept"]);
      expect(changesOf(await sync("ours", heir))).toEqual([
        "delete address-pair 10.244.5.0/24",
        "delete route 10.244.5.0/24",
        "create route 10.244.5.0/24",
        "create address-pair 10.244.5.0/24",
      ]);
      expect(await pairs(a)).not.toContainEqual(expect.objectContaining({ ip_address: "10.244.5.0/24" }));

      await sync("ours", []);
      expect(await account.list("network", path)).toMatchObject({ routes: [], tags: ["by hand"] });
    });
  });
}
