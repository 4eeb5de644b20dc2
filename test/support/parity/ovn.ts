import type { Probe } from "./probe.ts";

const POOL = { protocol: "TCP", lb_algorithm: "SOURCE_IP_PORT" };
const MONITOR = { type: "TCP", delay: 5, timeout: 3, max_retries: 1 };
const AFFINITY = { session_persistence: { type: "SOURCE_IP" } };
const memberAt = (address: string, fields = {}) => ({ address, protocol_port: 30_080, ...fields });
/** So many that the provider is still at work when a client has seen its first report. */
const MEMBERS = [11, 12, 13, 14, 15, 16].map((host) => memberAt(`10.20.0.${host}`));
const listenersWith = (pool) => [
  { protocol: pool.protocol ?? "TCP", protocol_port: 80, default_pool: { ...POOL, name: "pool", ...pool } },
];

/** Every `provisioning_status` in a status tree, the balancer's first. */
const statusesIn = ({ provisioning_status, listeners = [], pools = [], members = [], health_monitor }) => [
  provisioning_status,
  ...[...listeners, ...pools, ...members, ...(health_monitor?.id ? [health_monitor] : [])].flatMap(
    statusesIn,
  ),
];

function creator({ octavia, ids }: Probe) {
  return (label, expected, fields) =>
    octavia(label, expected, "POST /loadbalancers", {
      loadbalancer: { provider: "ovn", vip_subnet_id: ids.subnet, ...fields },
    });
}

async function addSubnet({ neutron, ids }: Probe, cidr: string): Promise<string> {
  const subnet = { network_id: ids.network, cidr, ip_version: cidr.includes(":") ? 6 : 4 };
  return (await neutron.ask("POST /subnets", { subnet })).body.subnet.id;
}

async function portsNamed({ neutron, ids }: Probe, prefix: string) {
  const { ports } = await neutron.read(`/ports?network_id=${ids.network}`);
  return ports.filter(({ name }) => name.startsWith(prefix));
}

function handleOf({ octavia, wait }: Probe, loadbalancer) {
  const path = `/loadbalancers/${loadbalancer.id}`;
  const statuses = async () => statusesIn((await octavia.read(`${path}/status`)).statuses.loadbalancer);
  return {
    ...loadbalancer,
    path,
    listener: `/listeners/${loadbalancer.listeners[0].id}`,
    pool: `/pools/${loadbalancer.pools[0].id}`,
    /** Waits for the balancer alone, and gives the statuses of that moment. */
    untilActive: () =>
      wait("the balancer", async () => {
        const now = await statuses();
        return now[0] === "ACTIVE" && now;
      }),
    settle: () => wait("its parts", async () => !(await statuses()).join().includes("PENDING")),
    untilGone: (part: string) => wait(part, async () => (await octavia.ask(`GET ${part}`)).status === 404),
  };
}

/** The life of one balancer: what is late, what fails, and where. */
export async function probeOVN(probe: Probe) {
  const { octavia, neutron, ids, fact } = probe;
  // A monitor checks only a member that is a port.
  const { body } = await neutron.ask("POST /ports", {
    port: { network_id: ids.network, fixed_ips: [{ ip_address: MEMBERS[0].address }] },
  });
  const { loadbalancer } = await creator(probe)("create balancer", "201 PENDING_CREATE", {
    listeners: listenersWith({ members: MEMBERS }),
  });
  const balancer = handleOf(probe, loadbalancer);
  fact(
    "parts are pending on an ACTIVE balancer",
    (await balancer.untilActive()).includes("PENDING_CREATE"),
    true,
  );
  await balancer.settle();
  await octavia("balancer", '200 "ONLINE"', `GET ${balancer.path}`);
  await octavia("status tree", "200 NO_MONITOR", `GET ${balancer.path}/status`);
  const { port } = await neutron(
    "VIP port",
    `200 ovn-lb-vip-${balancer.id}`,
    `GET /ports/${balancer.vip_port_id}`,
  );
  fact("state of the VIP port", [port.device_owner, port.device_id, port.admin_state_up], ["", "", true]);
  await neutron("group of the VIP port", '200 "default"', `GET /security-groups/${port.security_groups[0]}`);
  await octavia("quota", 200, `GET /quotas/${ids.project}`);
  await probeRefusals(probe, balancer);
  await probePoolUpdates(probe, balancer);
  await probeMonitor(probe, balancer);
  await probePoolDeletion(probe, balancer);
  await octavia("delete balancer", 204, `DELETE ${balancer.path}?cascade=true`);
  await balancer.untilGone(balancer.path);
  fact("ports of a deleted balancer", await portsNamed(probe, "ovn-lb-"), []);
  await neutron.ask(`DELETE /ports/${body.port.id}`);
}

async function probeRefusals({ octavia }: Probe, { id, pool, pools }) {
  const post = (label, expected, kind, fields) =>
    octavia(label, expected, `POST /${kind}s`, { [kind]: fields });
  const listener = { loadbalancer_id: id, protocol: "TCP", protocol_port: 81 };
  await post("HTTP listener", "501 does not support HTTP protocol", "listener", {
    ...listener,
    protocol: "HTTP",
  });
  await post("source ranges", "501 allowed_cidrs", "listener", {
    ...listener,
    allowed_cidrs: ["10.0.0.0/8"],
  });
  await post("round robin", "501 ROUND_ROBIN", "pool", {
    ...POOL,
    loadbalancer_id: id,
    lb_algorithm: "ROUND_ROBIN",
  });
  await post("HTTP monitor", "501 HTTP health monitor type", "healthmonitor", {
    ...MONITOR,
    type: "HTTP",
    pool_id: pools[0].id,
  });
  await octavia("timeout of affinity on TCP", "400 only for UDP", `PUT ${pool}`, {
    pool: { session_persistence: { type: "SOURCE_IP", persistence_timeout: 60 } },
  });
  const add = (label, expected, member) => octavia(label, expected, `POST ${pool}/members`, { member });
  await add("monitor port", "501 monitor address or port", memberAt("10.20.0.30", { monitor_port: 1 }));
  await add("member of the other family", "501 mixing IPv4/IPv6", memberAt("fd00:20::9"));
  await add("member elsewhere without a subnet", "501 Subnet is required", memberAt("10.22.0.9"));
  await octavia("batch with such a member", "501 Subnet is required", `PUT ${pool}/members`, {
    members: [...MEMBERS, memberAt("10.22.0.9")],
  });
}

async function probePoolUpdates({ octavia, wait, fact }: Probe, { pool, untilActive }) {
  /** A quick report can overtake the API's own write, and leave the pool pending. Then the update is sent again. */
  const update = (fields) =>
    wait("an update of the pool", async () => {
      const { status } = await octavia.ask(`PUT ${pool}`, { pool: fields });
      if (status !== 200) return { refused: status };
      const [, listener, now] = await untilActive();
      return now !== "PENDING_UPDATE" && { listener, pool: now };
    });
  fact("pool after affinity alone", (await update(AFFINITY)).pool, "ERROR");
  await octavia("members of a pool in ERROR", "409 Pool ", `PUT ${pool}/members`, { members: MEMBERS });
  fact("after a new name", await update({ name: "new" }), { listener: "PENDING_UPDATE", pool: "ACTIVE" });
  fact("pool after no affinity alone", (await update({ session_persistence: null })).pool, "ERROR");
  fact("pool after affinity and state", (await update({ ...AFFINITY, admin_state_up: true })).pool, "ACTIVE");
}

async function probeMonitor(probe: Probe, { pool, pools, settle, untilActive, untilGone }) {
  const { octavia, neutron, ids, fact } = probe;
  const { healthmonitor } = await octavia("create monitor", 201, "POST /healthmonitors", {
    healthmonitor: { ...MONITOR, pool_id: pools[0].id },
  });
  const path = `/healthmonitors/${healthmonitor.id}`;
  await settle();
  const [port] = await portsNamed(probe, `ovn-lb-hm-${ids.subnet}`);
  await neutron("port of the monitors", "200 ovn-lb-hm:distributed", `GET /ports/${port?.id}`);
  const { members } = await octavia.read(`${pool}/members?address=${MEMBERS[1].address}`);
  fact(
    "monitored member that is no port",
    [members[0].provisioning_status, members[0].operating_status],
    ["ACTIVE", "ERROR"],
  );
  await octavia("delete monitor", 204, `DELETE ${path}`);
  await untilGone(path);
  await untilActive();
  fact("ports after the last monitor", await portsNamed(probe, "ovn-lb-hm-"), []);
}

async function probePoolDeletion({ octavia, fact }: Probe, { pool, listeners, untilActive, untilGone }) {
  const replace = (label, expected) =>
    octavia(label, expected, "POST /pools", { pool: { ...POOL, listener_id: listeners[0].id } });
  await octavia("delete pool", 204, `DELETE ${pool}`);
  fact("pool that awaits deletion", (await untilActive())[2], "ACTIVE");
  await replace("new pool during the deletion", "409 already has a default pool");
  await untilGone(pool);
  await untilActive();
  await replace("new pool after it", 201);
  await untilActive();
}

/** Addresses: of VIPs that are refused, of a balancer with two, and of members in several subnets. */
export async function probeOVNAddresses(probe: Probe) {
  const { octavia, fact } = probe;
  await probeRefusedCreates(probe);
  const [ipv6, elsewhere] = [await addSubnet(probe, "fd00:20::/64"), await addSubnet(probe, "10.22.0.0/24")];
  const { loadbalancer } = await creator(probe)("balancer with two addresses", 201, {
    additional_vips: [{ subnet_id: ipv6 }],
    listeners: listenersWith({ members: [memberAt("10.22.0.9")], healthmonitor: MONITOR }),
  });
  const balancer = handleOf(probe, loadbalancer);
  await balancer.settle();
  await octavia("both addresses", "200 fd00:20:", `GET ${balancer.path}`);
  const ports = await portsNamed(probe, `ovn-lb-vip-additional-1-${balancer.id}`);
  fact(
    "port of the second",
    ports.map(({ fixed_ips }) => fixed_ips.map(({ subnet_id }) => subnet_id === ipv6)),
    [[true]],
  );
  await probeSubnets(probe, balancer, { ipv6, elsewhere });
  const { healthmonitor_id } = (await octavia.read(balancer.pool)).pool;
  await octavia("update monitor", 200, `PUT /healthmonitors/${healthmonitor_id}`, {
    healthmonitor: { delay: 6 },
  });
  fact("listener after a monitor's update", (await balancer.untilActive())[1], "PENDING_UPDATE");
  await octavia("delete balancer", 204, `DELETE ${balancer.path}?cascade=true`);
  await balancer.untilGone(balancer.path);
  fact("ports of a deleted balancer", await portsNamed(probe, "ovn-lb-"), []);
}

async function probeRefusedCreates(probe: Probe) {
  const { neutron, ids, fact } = probe;
  const create = creator(probe);
  await create("VIP in use", "500 already allocated", { vip_address: "10.20.0.1" });
  const { port } = (await neutron.ask("POST /ports", { port: { network_id: ids.network } })).body;
  await create("supplied port", "500 already allocated", { vip_subnet_id: undefined, vip_port_id: port.id });
  await create("SCTP monitor", "501 SCTP health monitor type", {
    listeners: listenersWith({ protocol: "SCTP", healthmonitor: { ...MONITOR, type: "SCTP" } }),
  });
  const left = await portsNamed(probe, "ovn-lb-vip-");
  fact("ports left behind by a refused create", left.length, 1);
  for (const { id } of [port, ...left]) await neutron.ask(`DELETE /ports/${id}`);
}

async function probeSubnets({ octavia, wait, fact }: Probe, { pool, settle }, { ipv6, elsewhere }) {
  const path = `${pool}/members`;
  const read = async () => (await octavia.read(path)).members;
  const [first] = await read();
  fact(
    "member elsewhere, from a populated create",
    [first.subnet_id, first.provisioning_status],
    [null, "ACTIVE"],
  );
  await octavia("its deletion", "501 Subnet is required", `DELETE ${path}/${first.id}`);
  const others = [
    memberAt("10.22.0.10", { subnet_id: elsewhere }),
    memberAt("fd00:20::9", { subnet_id: ipv6 }),
  ];
  await octavia("batch that gives it its subnet", 202, `PUT ${path}`, {
    members: [memberAt(first.address, { subnet_id: elsewhere }), ...others],
  });
  await wait("the member to be lost", async () => (await read()).length === others.length);
  await settle();
  fact("members after that batch", (await read()).map(({ address }) => address).sort(), [
    "10.22.0.10",
    "fd00:20::9",
  ]);
  await octavia("batch that leaves out a known subnet", "501 Subnet is required", `PUT ${path}`, {
    members: [memberAt("10.22.0.10")],
  });
}
