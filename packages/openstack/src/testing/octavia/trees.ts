import type { Cloud } from "../cloud.ts";
import { resolve } from "./kinds.ts";
import type { FakeLoadBalancer, FakeOctaviaRecord, FakePool } from "./records.ts";
import { asOfVersion } from "./versions.ts";

/** The reply to a create nests whole parts. It never shows their monitors. */
export function showPopulated(cloud: Cloud, balancer: FakeLoadBalancer) {
  const { state } = cloud;
  return {
    ...balancer,
    listeners: resolve(state.listeners, balancer.listeners).map((listener) =>
      asOfVersion(cloud, { ...listener, loadbalancers: undefined }),
    ),
    pools: resolve(state.pools, balancer.pools).map((pool) =>
      asOfVersion(cloud, {
        ...pool,
        loadbalancers: undefined,
        healthmonitor_id: undefined,
        healthmonitor: null,
        members: resolve(state.members, pool.members).map((member) => asOfVersion(cloud, member)),
      }),
    ),
  };
}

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
      ...statusOf(member),
      address: member.address,
      protocol_port: member.protocol_port,
    })),
  };
}

/** A pool that no listener uses is not in it. */
export function showStatusTree(cloud: Cloud, balancer: FakeLoadBalancer) {
  const listeners = resolve(cloud.state.listeners, balancer.listeners).map((listener) => {
    const pool = cloud.state.pools.get(listener.default_pool_id ?? "");
    return { ...statusOf(listener), pools: pool ? [poolStatus(cloud, pool)] : [] };
  });
  return { ...statusOf(balancer), listeners };
}
