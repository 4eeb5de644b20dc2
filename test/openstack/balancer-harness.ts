import { connectOpenStack } from "@mooring/openstack";
import { expect } from "vitest";
import { nodeOf, prefixed, serviceOf } from "../support/objects.ts";

export const PREFIX = "loadbalancer.openstack.org/";
export const INTERNAL = "service.beta.kubernetes.io/openstack-internal-load-balancer";
export const ID = `${PREFIX}load-balancer-id`;

export const webService = ({ annotations = {}, ...rest } = {}) =>
  serviceOf({ ...rest, annotations: prefixed(PREFIX, annotations) });

/** Drives the provider on one account, in the lab or the fake, and reads the outcome with a bare client. */
export function balancerHarness(account, servers, connectOptions = {}) {
  const nodes = servers.map((server) => nodeOf(server));
  const providers = [];

  async function connect(loadBalancer = {}, options = {}) {
    const cloud = await connectOpenStack({
      config: account.config(loadBalancer),
      env: {},
      clusterID: "cluster-1",
      ...connectOptions,
      ...options,
    });
    providers.push(cloud);
    return cloud.loadBalancer;
  }

  /** The balancer as the cloud has it. Each of `ports` is a listener with its pool, members and monitor. */
  async function inspect(id: string) {
    const get = (path: string) => account.list("load-balancer", path);
    const balancer = await account.settled(id);
    const [listeners, pools] = await Promise.all([
      get(`/listeners?loadbalancer_id=${id}`),
      get(`/pools?loadbalancer_id=${id}`),
    ]);
    const ports = await Promise.all(
      listeners.map(async (listener) => {
        const pool = pools.find((other) => other.id === listener.default_pool_id);
        const members = pool ? await get(`/pools/${pool.id}/members`) : [];
        const monitor = pool?.healthmonitor_id
          ? await get(`/healthmonitors/${pool.healthmonitor_id}`)
          : undefined;
        return [
          listener.protocol_port,
          { listener, pool, members, monitor, addresses: members.map(({ address }) => address).sort() },
        ];
      }),
    );
    expect(pools).toHaveLength(listeners.filter(({ default_pool_id }) => default_pool_id).length);
    const [floatingIP] = await account.list("network", `/floatingips?port_id=${balancer.vip_port_id}`);
    return { balancer, ports: Object.fromEntries(ports), floatingIP };
  }

  /** Ensures, checks that nothing is left to do, and shows the outcome. */
  async function converge(balancers, service, backends = nodes) {
    const result = await balancers.ensure(service, backends);
    expect((await balancers.plan(service, backends)).changes).toEqual([]);
    return { result, ...(await inspect(result.annotations[ID])) };
  }

  const groupsOf = (service) =>
    account.list(
      "network",
      `/security-groups?name=lb-sg-${service.metadata.uid}-default-${service.metadata.name}`,
    );

  /** Everything that is left of a Service. */
  async function remainsOf(service) {
    const { uid } = service.metadata;
    const floatingIPs = await account.list("network", "/floatingips");
    return [
      ...(await account.balancers()).filter(({ tags, description }) =>
        `${tags} ${description}`.includes(uid),
      ),
      ...floatingIPs.filter(({ description }) => description.includes(uid)),
      ...(await groupsOf(service)),
    ];
  }

  return {
    account,
    servers,
    nodes,
    connect,
    inspect,
    converge,
    groupsOf,
    remainsOf,
    close: () => Promise.all(providers.map((cloud) => cloud.close())),
  };
}
