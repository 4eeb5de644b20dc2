import { createRouter, type Endpoints } from "@mooring/core/testing";
import { type Call, type Cloud, ok, type Service } from "../cloud.ts";
import { minorOf } from "../requests.ts";
import { balancers } from "./balancers.ts";
import { listeners } from "./listeners.ts";
import { memberEndpoints } from "./members.ts";
import { monitors, pools } from "./pools.ts";
import { PROVIDERS } from "./providers.ts";
import type { FakeLoadBalancer, FakeOctaviaRecord, FakePool } from "./records.ts";
import { BALANCER, find, forbidden, octaviaErrorBody, resolve, resourceEndpoints } from "./resource.ts";

const statusOf = ({ id, name, provisioning_status, operating_status }: FakeOctaviaRecord) => ({
  id,
  name,
  provisioning_status,
  operating_status,
});

function poolStatus({ state }: Cloud, pool: FakePool) {
  const monitor = state.healthMonitors.get(pool.healthmonitor_id ?? "");
  return {
    ...statusOf(pool),
    ...(monitor && { health_monitor: { ...statusOf(monitor), type: monitor.type } }),
    members: resolve(state.members, pool.members).map((member) => ({
      address: member.address,
      protocol_port: member.protocol_port,
      ...statusOf(member),
    })),
  };
}

/** A pool that no listener uses is not in it. */
function showStatusTree(cloud: Cloud, balancer: FakeLoadBalancer) {
  const listeners = resolve(cloud.state.listeners, balancer.listeners).map((listener) => {
    const pool = cloud.state.pools.get(listener.default_pool_id ?? "");
    return { ...statusOf(listener), pools: pool ? [poolStatus(cloud, pool)] : [] };
  });
  return { ...statusOf(balancer), listeners };
}

function showVersions(cloud: Cloud) {
  const current = minorOf(cloud.options.octaviaVersion);
  return Array.from({ length: current + 1 }, (_, minor) => ({
    id: `v2.${minor}`,
    status: minor === current ? "CURRENT" : "SUPPORTED",
    updated: "2022-08-29T00:00:00Z",
    links: [{ href: `${cloud.url}/load-balancer/v2`, rel: "self" }],
  }));
}

function showQuota({ cloud, projectID }: Call, id: string) {
  if (id !== projectID) throw forbidden();
  const names = {
    loadbalancer: "load_balancer",
    listener: "listener",
    pool: "pool",
    member: "member",
    healthmonitor: "health_monitor",
  } as const;
  const limits = Object.entries(names).map(([kind, name]) => [
    name,
    cloud.quotas.get(kind as keyof typeof names) ?? -1,
  ]);
  return ok({ quota: { ...Object.fromEntries(limits), l7policy: -1, l7rule: -1 } });
}

const endpoints: Endpoints<Call> = {
  ...resourceEndpoints(balancers),
  ...resourceEndpoints(listeners),
  ...resourceEndpoints(pools),
  ...resourceEndpoints(monitors),
  ...memberEndpoints,
  "GET /lbaas/loadbalancers/:id/status": (call, id) =>
    ok({ statuses: { loadbalancer: showStatusTree(call.cloud, find(call, BALANCER, id)) } }),
  "GET /lbaas/quotas/:id": showQuota,
  "GET /lbaas/flavors": ({ cloud }) =>
    ok({ flavors: (cloud.options.octaviaFlavors ?? []).map((id) => ({ id, name: id, enabled: true })) }),
  "GET /lbaas/availabilityzones": ({ cloud }) =>
    ok({ availability_zones: (cloud.options.octaviaZones ?? []).map((name) => ({ name, enabled: true })) }),
  "GET /lbaas/providers": () => ok({ providers: PROVIDERS }),
};

const route = createRouter(endpoints);

export const octavia: Service = {
  name: "octavia",
  versions: ["v2", "v2.0"],
  errorBody: octaviaErrorBody,
  discover: (cloud, path) =>
    path === "" && cloud.options.octaviaVersionList ? ok({ versions: showVersions(cloud) }) : undefined,
  endpoints,
  answer(call) {
    if (!call.projectID) throw forbidden();
    return route(call);
  },
};
