/** The fake's records, as routes, balancers and the extras that can outlive a balancer. */
export function viewOf(state, router) {
  const all = (records) => [...records.values()];
  const [ports, floatingIPs] = [all(state.ports), all(state.floatingIPs)];
  const isLive = ({ provisioning_status }) => provisioning_status !== "PENDING_DELETE";
  const uidIn = (text) => /mooring:\S+:([^:\s]+)/.exec(text)?.[1];
  const passes = ({ destination, nexthop }) =>
    ports
      .find(({ fixed_ips }) => fixed_ips[0]?.ip_address === nexthop)
      ?.allowed_address_pairs.some(({ ip_address }) => ip_address === destination);

  function portOf(listener) {
    const pool = all(state.pools)
      .filter(isLive)
      .find(({ id }) => id === listener.default_pool_id);
    const members = pool?.members.map(({ id }) => state.members.get(id)) ?? [];
    return {
      port: listener.protocol_port,
      record: [listener, pool, members],
      sourceRanges: listener.allowed_cidrs?.filter((cidr) => cidr !== "0.0.0.0/0") ?? [],
      pool: pool?.id,
      backends: members.filter(isLive).map(({ address }) => address),
    };
  }
  function balancerOf(balancer) {
    const floatingIP = floatingIPs.find(({ port_id }) => port_id === balancer.vip_port_id);
    return {
      id: balancer.id,
      uid: uidIn(balancer.tags.join(" ")),
      record: [balancer, floatingIP],
      address: floatingIP?.floating_ip_address ?? balancer.vip_address,
      isPublic: floatingIP !== undefined,
      isBroken: balancer.provisioning_status === "ERROR",
      ports: balancer.listeners
        .map(({ id }) => state.listeners.get(id))
        .filter((listener) => isLive(listener) && listener.admin_state_up)
        .map(portOf),
    };
  }
  const extra = (kind) => (record) => ({ kind, uid: uidIn(record.description), record });
  return {
    reserved: floatingIPs.filter(({ description }) => !description).map(({ id }) => `floating IP ${id}`),
    routes: router.routes.map((route) => ({
      cidr: route.destination,
      hop: route.nexthop,
      works: passes(route),
    })),
    balancers: all(state.loadBalancers).filter(isLive).map(balancerOf),
    extras: [
      ...floatingIPs.map(extra("floating IP")),
      ...all(state.securityGroups).map(extra("security group")),
      ...all(state.pools)
        .filter(({ listeners }) => listeners.length === 0)
        .map((record) => ({ kind: "pool without a listener", uid: "nobody", record })),
    ].filter(({ uid }) => uid),
  };
}
