import { combineProviders } from "@mooring/core";
import { createFakeProvider } from "@mooring/core/testing";
import { describe, expect, it } from "vitest";
import { onHetzner, onOpenStack } from "./clouds.ts";
import { HOUR, MINUTE } from "./world.ts";

const LATENCY_MS = 100;

async function settle(world, nodes: number, services: number) {
  world.intercept(async ({ signal }, answer) => world.clock.sleep(LATENCY_MS, signal).then(answer));
  const servers = world.join(nodes);
  for (let i = 0; i < services; i++) world.addService({ name: `s${i}` });
  const controllers = await world.start();
  await world.pass(10 * MINUTE);
  return { controllers, servers };
}

const targetsOf = ({ state }) => [...state.loadBalancers.values()].flatMap(({ targets }) => targets);

/** The same world, with the controllers on a combination of its cloud and an empty one. */
function combined(world) {
  const { clock } = world;
  const other = createFakeProvider({ clock, clusterID: "c", clusterCIDRs: ["10.244.0.0/14"] });
  const start = async () => world.startOn(combineProviders({ own: await world.connect(), other }, { clock }));
  return { ...world, start };
}

const HETZNER = {
  onCloud: () => onHetzner(),
  backendsOf: (fake) => targetsOf(fake).length,
  most: { idle: 60, restart: 20, join: 130 },
};
const OPENSTACK = {
  onCloud: () => onOpenStack({}, { manageSecurityGroups: false }),
  backendsOf: (fake) => fake.state.members.size,
  most: { idle: 250, restart: 130, join: 330 },
};

it.each([
  ["Hetzner", HETZNER],
  ["OpenStack", OPENSTACK],
  [
    "OpenStack with managed groups",
    { ...OPENSTACK, onCloud: () => onOpenStack({}, { manageSecurityGroups: true }) },
  ],
  ["Hetzner in a combination", { ...HETZNER, onCloud: () => HETZNER.onCloud().then(combined) }],
  ["OpenStack in a combination", { ...OPENSTACK, onCloud: () => OPENSTACK.onCloud().then(combined) }],
])("%s, 20 Nodes and 100 Services: cost follows changes", async (_, { onCloud, backendsOf, most }) => {
  const world = await onCloud();
  const { controllers } = await settle(world, 20, 100);
  const restart = () => controllers.stop().then(() => world.start());
  // The second idle hour has the slow rotation.
  for (const [step, action, ms] of [
    ["idle", () => {}, HOUR],
    ["idle", () => {}, HOUR],
    ["restart", restart, 2 * MINUTE],
    ["join", () => world.join(1), 2 * MINUTE],
    ["join", () => world.join(1), 2 * MINUTE],
  ]) {
    expect(await world.cost(action, ms), step).toBeLessThanOrEqual(most[step]);
  }
  expect([backendsOf(world.fake), world.warnings()]).toEqual([2_200, []]);
});

const last = (records) => [...records.values()].at(-1);

/** Each drift comes a minute after a check, and is looked at a minute after the next. */
async function expectRepairs(world, drifts: Record<string, () => unknown>, servingOf: () => unknown) {
  await world.pass(6 * MINUTE);
  const serving = servingOf();
  for (const [name, drift] of Object.entries(drifts)) {
    const end = world.clock.now() + 15 * MINUTE;
    await drift();
    await world.pass(10 * MINUTE);
    expect(servingOf(), name).not.toEqual(serving);
    await world.pass(end - world.clock.now());
    expect(servingOf(), name).toEqual(serving);
  }
}

describe("drift among many Services is repaired at the next check", () => {
  it.each(["amphora", "ovn"])("OpenStack with %s", async (provider) => {
    const world = await onOpenStack({}, { provider });
    const { servers } = await settle(world, 3, 10);
    const { state } = world.fake;
    const { api } = await world.connect();
    const send = (service) => (method, path, body?) =>
      world.clock.finish(api.request({ service, method, path, body }));
    const [octavia, neutron] = [send("load-balancer"), send("network")];
    const members = () => `/lbaas/pools/${last(state.pools).id}/members`;
    const member = () => state.members.get(last(state.pools).members[0].id);
    const portOf = ({ id }) => [...state.ports.values()].find(({ device_id }) => device_id === id);
    const rules = () => [...state.securityGroups.values()].flatMap((group) => group.security_group_rules);

    function servingOf() {
      const listeners = [...state.listeners.values()].map((listener) => {
        const pool = state.pools.get(listener.default_pool_id);
        const { name, vip_port_id } = state.loadBalancers.get(listener.loadbalancers[0].id);
        const isPublic = [...state.floatingIPs.values()].some(({ port_id }) => port_id === vip_port_id);
        const backends = pool?.members
          .map(({ id }) => state.members.get(id))
          .map(({ address, protocol_port }) => `${address}:${protocol_port}`);
        const delay = state.healthMonitors.get(pool?.healthmonitor_id)?.delay;
        return `${name} ${listener.protocol_port} ${isPublic} ${delay} ${backends?.sort()}`;
      });
      return [
        listeners.sort(),
        rules().length,
        servers.map((server) => portOf(server).security_groups.length),
      ];
    }

    await expectRepairs(
      world,
      {
        "member deleted": () => octavia("DELETE", `${members()}/${member().id}`),
        "member moved to another port": async () => {
          const { id, address, subnet_id } = member();
          await octavia("DELETE", `${members()}/${id}`);
          await world.pass(1_000);
          await octavia("POST", members(), { member: { address, subnet_id, protocol_port: 22 } });
        },
        "monitor changed": () =>
          octavia("PUT", `/lbaas/healthmonitors/${last(state.healthMonitors).id}`, {
            healthmonitor: { delay: 999 },
          }),
        "monitor deleted": () => octavia("DELETE", `/lbaas/healthmonitors/${last(state.healthMonitors).id}`),
        "pool deleted": () => octavia("DELETE", `/lbaas/pools/${last(state.pools).id}`),
        "listener deleted": () => octavia("DELETE", `/lbaas/listeners/${last(state.listeners).id}`),
        "floating IP detached": () =>
          neutron("PUT", `/floatingips/${last(state.floatingIPs).id}`, { floatingip: { port_id: null } }),
        "floating IP deleted": () => neutron("DELETE", `/floatingips/${last(state.floatingIPs).id}`),
        "rule deleted": () =>
          neutron(
            "DELETE",
            `/security-group-rules/${rules().findLast(({ port_range_min }) => port_range_min).id}`,
          ),
        "group taken off a port": () => {
          const { id, security_groups } = portOf(servers[0]);
          return neutron("PUT", `/ports/${id}`, { port: { security_groups: security_groups.slice(0, -1) } });
        },
        "balancer deleted": () =>
          world.clock.finish(
            api.request({
              service: "load-balancer",
              method: "DELETE",
              path: `/lbaas/loadbalancers/${last(state.loadBalancers).id}`,
              query: { cascade: "true" },
            }),
          ),
      },
      servingOf,
    );
  });

  it("Hetzner", async () => {
    const world = await onHetzner();
    const { servers } = await settle(world, 3, 10);
    const { loadBalancers } = world.fake.state;
    const { api } = await world.connect();
    const send = (method, path, body?) =>
      world.clock.finish(
        api.request({ method, path: `/load_balancers/${last(loadBalancers).id}${path}`, body }),
      );
    const act = (command, body) => () => send("POST", `/actions/${command}`, body);
    const servingOf = () =>
      [...loadBalancers.values()]
        .map(({ name, services, targets, public_net, private_net }) => {
          const ports = services.map(
            ({ listen_port, destination_port }) => `${listen_port}>${destination_port}`,
          );
          return `${name} ${ports} ${targets.length} ${public_net.enabled} ${private_net.length}`;
        })
        .sort();

    await expectRepairs(
      world,
      {
        "target removed": act("remove_target", { type: "server", server: { id: Number(servers[0].id) } }),
        "port changed": act("update_service", { listen_port: 80, destination_port: 22 }),
        "port deleted": act("delete_service", { listen_port: 80 }),
        "network detached": act("detach_from_network", { network: world.fake.network.id }),
        "balancer deleted": () => send("DELETE", ""),
      },
      servingOf,
    );
  });
});

it("lists the servers once for a new Node, which is then initialised, routed and a backend", async () => {
  const world = await onOpenStack();
  await settle(world, 3, 1);
  await world.pass(MINUTE);
  const { requests, state } = world.fake;
  requests.length = 0;
  world.join(1);
  await world.pass(MINUTE);
  expect({
    lists: requests.filter(({ path }) => path.endsWith("/servers/detail")).length,
    routes: state.routers.get(world.fake.ids.router).routes.length,
    members: state.members.size,
  }).toEqual({ lists: 1, routes: 4, members: 4 });
});
