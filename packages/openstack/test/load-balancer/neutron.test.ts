import { describe, expect, it } from "vitest";
import { webService } from "../../../../test/openstack/balancer-harness.ts";
import { inProcess } from "../../../../test/support/in-process.ts";
import { nodeOf } from "../../../../test/support/objects.ts";
import { setUp } from "../setup.ts";
import { groupsIn } from "./scenarios.ts";

describe("without floating-network-id, a floating IP", () => {
  async function behindSecondNetwork() {
    const world = await setUp({ config: { loadBalancer: { floatingNetworkID: undefined } } });
    const { fake } = world;
    const second = fake.addNetwork({
      name: "second",
      external: true,
      shared: true,
      subnets: [{ cidr: "192.0.2.0/24", name: "b" }],
    });
    const router = fake.state.routers.get(fake.ids.router);
    router.external_gateway_info.network_id = second.id;
    const addressFor = async (annotations = {}) =>
      (await world.balancers.ensure(webService({ annotations }), world.nodes)).status.ingress[0].ip;
    return { ...world, router, addressFor };
  }

  it.each([{}, { "floating-subnet": "b" }])(
    "comes from the network of the router, with %o",
    async (annotations) => {
      const { addressFor, writes } = await behindSecondNetwork();
      expect(await addressFor(annotations)).toMatch(/^192\.0\.2\./);
      expect(writes().filter(({ status }) => status >= 400)).toEqual([]);
    },
  );

  it("comes from the network that Neutron accepts, if the router is hidden", async () => {
    const { router, addressFor, all } = await behindSecondNetwork();
    Object.assign(router, { project_id: "operator", tenant_id: "operator" });
    expect(await addressFor()).toMatch(/^192\.0\.2\./);
    expect(all("floatingIPs")).toHaveLength(1);
  });
});

describe("a Node's port", () => {
  const config = { loadBalancer: { manageSecurityGroups: true } };

  /** Another writer, who read the port when we did, wins over our next `times` writes. */
  async function losing(times: number) {
    const { fake, connect, nodes, servers, all } = await setUp({ servers: 1 });
    const rival = { left: times };
    const port = () => fake.state.ports.get(servers[0].portIDs[0]);
    const dispatcher = inProcess(fake, ({ method, path }, answer) => {
      const { security_groups, allowed_address_pairs } = structuredClone(port());
      const reply = answer();
      if (method === "PUT" && path.includes("/ports/") && rival.left-- > 0)
        Object.assign(port(), { security_groups, allowed_address_pairs });
      return reply;
    });
    const cloud = await connect({ config, dispatcher });
    return { cloud, nodes, all, port, rival };
  }

  it("gets a group or an address pair again that was lost to another writer", async () => {
    const { cloud, nodes, all, port, rival } = await losing(2);
    await cloud.loadBalancer.ensure(webService(), nodes);
    expect(port().security_groups).toContain(groupsIn(all)[0].id);
    rival.left = 1;
    await cloud.routes.sync(nodes);
    expect([port().allowed_address_pairs.length, rival.left]).toEqual([1, -1]);
  });

  it("is not taken to have a group that never lasts", async () => {
    const { cloud, nodes, all, port, rival } = await losing(Number.POSITIVE_INFINITY);
    const service = webService();
    const { skipped } = await cloud.loadBalancer.ensure(service, nodes);
    expect(skipped).toMatchObject([{ code: "conflict", node: "node-0", retryable: true }]);
    rival.left = 0;
    await cloud.loadBalancer.ensure(service, nodes);
    expect(port().security_groups).toContain(groupsIn(all)[0].id);
  });

  it("keeps a group that another writer added during our write, though our reply does not show it", async () => {
    const { fake, connect, nodes, servers } = await setUp({ servers: 1 });
    const port = () => fake.state.ports.get(servers[0].portIDs[0]);
    const [theirs] = port().security_groups.splice(0);
    let hasRaced = false;
    const dispatcher = inProcess(fake, ({ method, path }, answer) => {
      const reply = answer();
      if (method !== "PUT" || !path.includes("/ports/") || hasRaced) return reply;
      hasRaced = true;
      port().revision_number++;
      const body = { port: structuredClone(port()) };
      port().security_groups.push(theirs);
      return { ...reply, body };
    });
    const { loadBalancer } = await connect({ config, dispatcher });
    await Promise.all(["a", "b"].map((name) => loadBalancer.ensure(webService({ name }), nodes)));
    expect([port().security_groups.length, port().security_groups.includes(theirs)]).toEqual([3, true]);
  });

  it("gets its group once, though the servers are listed again just before the write", async () => {
    const { fake, connect, nodes } = await setUp({ servers: 1 });
    const late = nodeOf(fake.addServer({ name: "late" }));
    let listAgain: (() => Promise<unknown>) | undefined;
    const dispatcher = inProcess(fake, async ({ method, path }, answer) => {
      if (method === "PUT" && path.includes("/ports/")) await listAgain?.();
      return answer();
    });
    const { loadBalancer } = await connect({ config, dispatcher });
    // The write is slow, and another Service's call finds the list too old meanwhile.
    listAgain = () => {
      listAgain = undefined;
      fake.advance(600_000);
      return loadBalancer.plan(webService({ name: "other" }), [...nodes, late]);
    };
    const { changes } = await loadBalancer.ensure(webService(), nodes);
    expect([listAgain, changes.filter(({ resource }) => resource === "port").length]).toEqual([undefined, 1]);
  });

  it("takes the writes of several Services and the routes one at a time", async () => {
    const { cloud, balancers, nodes, all, writes, fake, servers } = await setUp({ servers: 1, config });
    const services = ["a", "b", "c"].map((name) => webService({ name }));
    await Promise.all([
      ...services.map((service) => balancers.ensure(service, nodes)),
      cloud.routes.sync(nodes),
    ]);
    const port = fake.state.ports.get(servers[0].portIDs[0]);
    expect(port.security_groups).toEqual(expect.arrayContaining(groupsIn(all).map(({ id }) => id)));
    const toPort = writes().filter(({ path }) => path.includes(port.id));
    expect(toPort.map(({ status }) => status)).toEqual([200, 200, 200, 200]);
  });
});
