const all = (records) => [...records.values()];
const isLive = ({ provisioning_status }) => provisioning_status !== "PENDING_DELETE";
/** OVN adds members one by one, and may fail to. */
const isInOVN = ({ provisioning_status: status, operating_status }) =>
  status === "ACTIVE" || (status !== "PENDING_CREATE" && !["OFFLINE", "ERROR"].includes(operating_status));
const isTheirs = (text) => text.includes("mooring:theirs:");
const uidIn = (text) => /mooring:\S+:([^:\s]+)/.exec(text)?.[1];
const goTagOf = (name) => `kube_service_kubernetes_default_${name}`;

const EVERYONE = "0.0.0.0/0";
const NODE_SUBNET = "10.0.0.0/16";

/** What says nothing of how a part serves: marks, members, and what Octavia keeps for itself. */
const NO_SETTINGS = /^(tags|name|description|members|updated_at|provisioning_status|operating_status)$/;

/**
 * The fake's records, as routes, balancers and the extras that can outlive a balancer.
 * A shared balancer appears once for each of its Services, with that Service's ports.
 * With `groupsFilter`, as on OVN, the source ranges are the rules of the Service's security group.
 */
export function viewOf(state, router, unmarked, groupsFilter) {
  const floatingIPs = all(state.floatingIPs);
  const attached = new Map(floatingIPs.map((floatingIP) => [floatingIP.port_id, floatingIP]));
  const portAt = new Map(all(state.ports).map((port) => [port.fixed_ips[0]?.ip_address, port]));
  const passes = ({ destination, nexthop }) =>
    portAt.get(nexthop)?.allowed_address_pairs.some(({ ip_address }) => ip_address === destination);
  const strays = [];
  const stray = (kind, record) => strays.push({ kind, uid: "nobody", record });
  /** By floating IP, the UIDs of the Services that it serves. */
  const usersOf = new Map();

  const groups = all(state.securityGroups).filter(({ name }) => name.startsWith("lb-sg-"));

  /** Who may reach a port. Monitors probe from the Nodes' own subnet. */
  function sourcesOf(listener, name, balancer) {
    if (!groupsFilter) return listener.allowed_cidrs ?? [EVERYONE];
    return groups
      .filter((group) => group.name.endsWith(`-default-${name}`))
      .filter(({ description }) => isTheirs(description) === balancer.tags.some(isTheirs))
      .flatMap(({ security_group_rules }) => security_group_rules)
      .filter(
        ({ direction, port_range_min }) =>
          direction === "ingress" && port_range_min === 30_000 + listener.protocol_port,
      )
      .map(({ remote_ip_prefix }) => remote_ip_prefix ?? EVERYONE)
      .filter((cidr) => cidr !== NODE_SUBNET);
  }
  function portOf(listener, name, balancer) {
    const sources = [...new Set(sourcesOf(listener, name, balancer))];
    const found = state.pools.get(listener.default_pool_id);
    const pool = found && isLive(found) ? found : undefined;
    const members = pool?.members.map(({ id }) => state.members.get(id)) ?? [];
    return {
      port: listener.protocol_port,
      record: [listener, pool, members],
      // A pool that failed before it had a member takes none, and only `ensure` may replace it.
      isComplete: pool !== undefined && (pool.provisioning_status !== "ERROR" || members.length > 0),
      isClosed: sources.length === 0,
      sourceRanges: sources.includes(EVERYONE) ? [] : sources,
      proxied: pool?.protocol === "PROXY",
      tuned: pool?.lb_algorithm === "LEAST_CONNECTIONS",
      pool: pool?.id,
      backends: members
        .filter((member) => isLive(member) && (balancer.provider !== "ovn" || isInOVN(member)))
        .map(({ address }) => address),
    };
  }
  function settingsOf(ports) {
    const parts = ports.map(({ record: [listener, pool] }) => [
      listener,
      pool,
      state.healthMonitors.get(pool?.healthmonitor_id),
    ]);
    return JSON.stringify(parts, (key, value) => (NO_SETTINGS.test(key) ? undefined : value));
  }
  function balancersOf(balancer) {
    const floatingIP = attached.get(balancer.vip_port_id);
    const marks = balancer.tags.filter((tag) => tag.startsWith("mooring:"));
    // While a restored Service takes over, it can be there under both its UIDs.
    const users = new Map(
      (marks.length > 0 ? marks : [unmarked.get(balancer.id) ?? ""]).map((mark) => mark.split(":").slice(3)),
    );
    usersOf.set(floatingIP, [...users.values()]);
    const listeners = balancer.listeners.map(({ id }) => state.listeners.get(id)).filter(isLive);
    const [first] = users.keys();
    const userOf = ({ tags }) => [...users.keys()].find((name) => tags.includes(goTagOf(name))) ?? first;
    for (const listener of listeners) if (!listener.admin_state_up) stray("disabled listener", listener);
    return [...users].map(([name, uid]) => {
      const ports = listeners
        .filter((item) => item.admin_state_up && userOf(item) === name)
        .map((item) => portOf(item, name, balancer));
      return {
        id: balancer.id,
        uid,
        record: [balancer, floatingIP],
        address: floatingIP?.floating_ip_address ?? balancer.vip_address,
        isPublic: floatingIP !== undefined,
        isBroken: balancer.provisioning_status === "ERROR",
        isMarked: marks.length > 0,
        users: users.size,
        settings: () => settingsOf(ports),
        ports,
      };
    });
  }
  /** On a shared balancer, it outlives the Service that it was made for. */
  function floatingIPOf(record) {
    const [marked, users = []] = [uidIn(record.description), usersOf.get(record)];
    const uid = users.includes(marked) ? marked : (users[0] ?? marked ?? "nobody");
    return { kind: "floating IP", uid, record };
  }

  /** On OVN, deleting it would close the monitored ports of the balancer's other Services. */
  function mustStay(pool) {
    const { provider, pools } = state.loadBalancers.get(pool.loadbalancers[0].id);
    const userOf = ({ name }) => name.split("_").at(-1);
    const others = pools
      .map(({ id }) => state.pools.get(id))
      .filter((other) => userOf(other) !== userOf(pool));
    return provider === "ovn" && others.some(({ healthmonitor_id }) => healthmonitor_id);
  }

  const balancers = all(state.loadBalancers).filter(isLive).flatMap(balancersOf);
  for (const pool of state.pools.values())
    if (pool.listeners.length === 0 && !mustStay(pool)) stray("pool without a listener", pool);
  for (const port of state.ports.values()) {
    const [, id] = /^(?:ovn-lb-vip|octavia-lb)-(.+)/.exec(port.name) ?? [];
    if (id && !state.loadBalancers.has(id)) stray("VIP port", port);
  }
  return {
    reserved: floatingIPs.filter(({ description }) => !description).map(({ id }) => `floating IP ${id}`),
    routeMarks: router.tags,
    routes: router.routes.map((route) => ({
      cidr: route.destination,
      hop: route.nexthop,
      works: passes(route),
    })),
    balancers,
    extras: [
      ...floatingIPs.filter(({ description }) => description).map(floatingIPOf),
      ...groups.map((record) => ({ kind: "security group", uid: record.name.slice(6, 42), record })),
      ...strays,
    ],
  };
}
