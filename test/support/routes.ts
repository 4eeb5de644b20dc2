import { buildNode } from "@mooring/core/testing";
import { expect } from "vitest";
import { startCluster } from "../../packages/hetzner/test/support/cluster.ts";
import { setUp } from "../../packages/openstack/test/setup.ts";

export const CLOUDS = {
  async Hetzner() {
    const { fake, connect, network } = await startCluster({ size: 0 });
    return {
      ...{ fake, connect, limit: 100, markWrites: { method: "PUT" } },
      serverAt: (address) => fake.addServer({ name: `at-${address}`, privateIP: address }),
      table: () => network.routes.map(({ destination, gateway }) => `${destination} ${gateway}`),
      addRoute: (destination, gateway) => network.routes.push({ destination, gateway }),
      clearRoutes: () => network.routes.splice(0),
      marks: () => Object.values(network.labels),
    };
  },
  async OpenStack() {
    const { fake, connect } = await setUp({ servers: 0 });
    const router = fake.state.routers.get(fake.ids.router);
    return {
      ...{ fake, connect, limit: 30, markWrites: { path: "/tags" } },
      serverAt: (address) => fake.addServer({ name: `at-${address}`, ports: [{ addresses: [address] }] }),
      table: () => router.routes.map(({ destination, nexthop }) => `${destination} ${nexthop}`),
      addRoute: (destination, nexthop) => router.routes.push({ destination, nexthop }),
      clearRoutes: () => router.routes.splice(0),
      marks: () => router.tags,
    };
  },
};

export const range = (i) => `10.244.${i}.0/24`;
export const routeOf = ({ spec, status }) => `${spec.podCIDRs[0]} ${status.addresses[0].address}`;

export const CLUSTERS = [
  ["an ID and clusterCIDRs", {}],
  ["no clusterID", { clusterID: undefined }],
  ["no clusterCIDRs", { clusterCIDRs: [] }],
  ["neither", { clusterID: undefined, clusterCIDRs: [] }],
];

export async function arrangeRoutes(kind, options) {
  const cloud = await CLOUDS[kind]();
  const { fake } = cloud;
  const servers = new Map();
  const writes = () => fake.requests.filter(({ method }) => method !== "GET").length;

  function join(cidr, server = fake.addServer({ name: `node-${servers.size}` })) {
    const node = buildNode({ ...server, podCIDRs: [cidr] });
    servers.set(node.metadata.name, server);
    return node;
  }
  const serverOf = (node) => servers.get(node.metadata.name);
  const start = async (more = {}) => (await cloud.connect({ ...options, ...more })).routes;

  /** Syncs, by default after a restart. It must do what was planned, and leave nothing to write. */
  async function sync(nodes, routes?) {
    routes ??= await start();
    const before = writes();
    const plan = await routes.plan(nodes);
    expect(writes()).toBe(before);
    const result = await routes.sync(nodes);
    expect(result.changes).toEqual(plan.changes);
    const after = writes();
    expect([(await routes.sync(nodes)).changes, writes()]).toEqual([[], after]);
    return result;
  }

  /** Deletes the server, and gives its Node as it is a minute later. */
  function lose(node) {
    fake.removeServer(serverOf(node).id);
    return buildNode({ ...serverOf(node), podCIDRs: node.spec.podCIDRs, ready: false });
  }

  const expectRoutes = (nodes, ...others) =>
    expect(cloud.table().toSorted()).toEqual([...nodes.map(routeOf), ...others].sort());
  return { ...cloud, join, serverOf, start, sync, lose, expectRoutes, writes };
}
