import { combineProviders } from "@mooring/core";
import { createFakeProvider } from "@mooring/core/testing";
import { connectHetzner } from "@mooring/hetzner";
import { startFakeHetzner } from "@mooring/hetzner/testing";
import { connectOpenStack } from "@mooring/openstack";
import { startFakeOpenStack } from "@mooring/openstack/testing";
import { openFakeAccount } from "../support/fake-account.ts";

export function memoryHarness() {
  const fake = createFakeProvider({ provisionMs: 20_000, buildMs: 20_000, cacheMs: 10_000 });
  const { state } = fake;
  return {
    ...fake,
    secrets: ["a-secret-that-it-never-sees"],
    routes: { list: () => state.routes, add: (route) => void state.routes.push(route) },
    balancers: {
      list: () => state.balancers.map((item) => ({ ...item, ports: item.ports.map(({ port }) => port) })),
    },
  };
}

export async function hetznerHarness() {
  const fake = await startFakeHetzner({ actionMs: 3_000 });
  const env = { ...fake.env, HCLOUD_LOAD_BALANCERS_LOCATION: "fsn1" };
  const routes = () => fake.state.networks.get(fake.network.id).routes;
  return {
    ...fake,
    connect: (options) => connectHetzner({ ...options, env, clock: fake.clock }),
    secrets: [env.HCLOUD_TOKEN],
    routes: {
      list: () =>
        routes().map(({ destination, gateway }) => ({ destinationCIDR: destination, nextHop: gateway })),
      add: ({ destinationCIDR, nextHop }) =>
        void routes().push({ destination: destinationCIDR, gateway: nextHop }),
    },
    balancers: {
      list: () =>
        [...fake.state.loadBalancers.values()].map(({ services, targets }) => ({
          ports: services.map(({ listen_port }) => listen_port),
          backends: targets.map(({ server }) => server.id),
        })),
    },
  };
}

export async function openStackHarness() {
  const fake = await startFakeOpenStack({ pendingMs: 3_000 });
  const account = await openFakeAccount(fake);
  const config = account.config();
  return {
    ...fake,
    ...openStackViews(account),
    addServer: ({ name }) => account.addServer(name),
    connect: (options) => connectOpenStack({ ...options, config, env: {}, clock: fake.clock }),
    secrets: [fake.env.OS_PASSWORD],
  };
}

/** The checks work in the first member. The others have no servers, and are down whenever it is. */
export async function combinedHarness(startMain, startOther) {
  const [main, other] = [await startMain(), await startOther()];
  return {
    ...main,
    connect: async (options) =>
      combineProviders({
        main: await main.connect(options),
        // With no Node it has no witness, and would keep every deleted server of its cloud in doubt.
        other: await other.connect({ ...options, trustScope: true }),
      }),
    failNext(fault) {
      for (const each of fault.times === Number.POSITIVE_INFINITY ? [main, other] : [main])
        each.failNext(fault);
    },
    clearFaults() {
      for (const each of [main, other]) each.clearFaults();
    },
    close: () => Promise.all([main.close(), other.close()]),
  };
}

/** Reads and arranges an OpenStack project, the lab's or the fake's, through a client of its own. */
export function openStackViews({ ids, call, list, balancers }) {
  const router = `/routers/${ids.router}`;
  const membersOf = async ({ pools }) =>
    (await Promise.all(pools.map(({ id }) => list("load-balancer", `/pools/${id}/members`)))).flat();
  const listenerOf = async ({ id }) => (await call("load-balancer", "GET", `/listeners/${id}`)).listener;
  async function show(balancer) {
    const listeners = await Promise.all(balancer.listeners.map(listenerOf));
    return {
      ports: listeners.map(({ protocol_port }) => protocol_port),
      backends: (await membersOf(balancer)).map(({ address }) => address),
      sourceRanges: listeners[0]?.allowed_cidrs ?? [],
    };
  }
  return {
    routes: {
      list: async () =>
        (await call("network", "GET", router)).router.routes.map(({ destination, nexthop }) => ({
          destinationCIDR: destination,
          nextHop: nexthop,
        })),
      add: ({ destinationCIDR, nextHop }) =>
        call("network", "PUT", `${router}/add_extraroutes`, {
          router: { routes: [{ destination: destinationCIDR, nexthop: nextHop }] },
        }),
    },
    balancers: { list: async () => Promise.all((await balancers()).map(show)) },
  };
}
