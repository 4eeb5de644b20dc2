import { combineProviders } from "@mooring/core";
import { buildNode, buildService } from "@mooring/core/testing";
import { connectOpenStack } from "@mooring/openstack";
import { startFakeOpenStack } from "@mooring/openstack/testing";
import { expect, it, onTestFinished } from "vitest";
import { configFor } from "../packages/openstack/test/setup.ts";
import { inProcess } from "./support/in-process.ts";

const ID = "loadbalancer.openstack.org/load-balancer-id";

async function start(options = {}) {
  const fake = await startFakeOpenStack({ realTime: false, ...options });
  onTestFinished(fake.close);
  const common = { clusterID: "c", clusterCIDRs: ["10.244.0.0/16"], env: {}, clock: fake.clock };
  const connect = (config = {}) =>
    connectOpenStack({ ...common, dispatcher: inProcess(fake), config: configFor(fake, config) });
  return { fake, connect };
}

it("keeps the routes and marks of two members on one router", async () => {
  const { fake, connect } = await start();
  const servers = ["a", "b", "c"].map((name) => fake.addServer({ name }));
  const nodeOf = (server, i, member) =>
    buildNode({ ...server, podCIDRs: [`10.244.${i}.0/24`], labels: { "mooring.provider": member } });
  const config = { routes: { routerID: fake.ids.router } };
  const restart = async () => combineProviders({ a: await connect(config), b: await connect(config) });
  const table = () =>
    fake.state.routers
      .get(fake.ids.router)
      .routes.map(({ destination, nexthop }) => `${destination} ${nexthop}`)
      .sort();

  const nodes = [nodeOf(servers[0], 1, "a"), nodeOf(servers[1], 2, "b")];
  expect((await (await restart()).routes.sync(nodes)).nodes.map(({ state }) => state)).toEqual([
    "routed",
    "routed",
  ]);
  expect(table()).toEqual([`10.244.1.0/24 ${servers[0].address}`, `10.244.2.0/24 ${servers[1].address}`]);
  const { routes } = await restart();
  expect([await routes.sync(nodes), await routes.list()]).toMatchObject([
    { changes: [], skipped: [] },
    { length: 2 },
  ]);

  // The range of one member's deleted Node goes to a Node of the other.
  fake.removeServer(servers[0].id);
  const later = [nodes[1], nodeOf(servers[2], 1, "b")];
  await routes.sync(later);
  expect(table()).toEqual([`10.244.1.0/24 ${servers[2].address}`, `10.244.2.0/24 ${servers[1].address}`]);
  expect((await routes.sync(later)).changes).toEqual([]);
});

it("moves a Service between two regions, without showing one the other's annotations", async () => {
  const regions = { east: await start(), west: await start({ region: "RegionTwo" }) };
  const nodes = Object.entries(regions).map(([name, { fake }]) => buildNode(fake.addServer({ name })));
  const [east, west] = await Promise.all(Object.values(regions).map(({ connect }) => connect()));
  // The fakes would otherwise hand out the same address.
  await west.loadBalancer.ensure(buildService({ name: "other" }), nodes);
  const { loadBalancer } = combineProviders({ east, west });
  const service = buildService({ annotations: {} });
  async function ensure() {
    const { annotations, status, warnings } = await loadBalancer.ensure(service, nodes);
    Object.assign(service.metadata.annotations, annotations);
    service.status = { loadBalancer: status };
    expect(warnings).toEqual([]);
  }
  await ensure();
  service.metadata.annotations["mooring.provider"] = "west";
  await ensure();
  expect(regions.east.fake.state.loadBalancers.size).toBe(1);
  await ensure();
  expect([regions.east.fake.state.loadBalancers.size, regions.east.fake.state.floatingIPs.size]).toEqual([
    0, 0,
  ]);
  expect(regions.west.fake.state.loadBalancers.has(service.metadata.annotations[ID])).toBe(true);
  expect((await loadBalancer.plan(service, nodes)).changes).toEqual([]);
});
