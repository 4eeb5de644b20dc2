import { randomUUID } from "node:crypto";
import { type Probe, UNKNOWN_ID } from "./probe.ts";

const POOL = { protocol: "TCP", lb_algorithm: "ROUND_ROBIN" };
const MONITOR = { type: "TCP", delay: 5, timeout: 3, max_retries: 1 };
const member = (host: number, fields = {}) => ({
  address: `10.20.0.${host}`,
  protocol_port: 30_080,
  ...fields,
});
const listenerWith = (default_pool) => ({ protocol: "TCP", protocol_port: 80, default_pool });

/** All of it runs on one balancer, since a real one is slow to make. */
export async function probeOctavia(probe: Probe) {
  const { octavia, neutron, ids, wait, fact } = probe;
  const create = (label, expected, fields) =>
    octavia(label, expected, "POST /loadbalancers", {
      loadbalancer: { vip_subnet_id: ids.subnet, ...fields },
    });
  await create("unknown subnet", 400, { vip_subnet_id: UNKNOWN_ID });
  await create("unknown provider", 400, { provider: "none" });
  await create("unknown balancer field", 400, { colour: "red" });
  await create("VIP in use", 500, { vip_address: "10.20.0.1" });
  await create("unnamed pool", "400 Pools must be named", { listeners: [listenerWith(POOL)] });
  const { ports } = await neutron.read(`/ports?network_id=${ids.network}&device_owner=Octavia`);
  fact("ports left behind by a refused create", ports.length, 1);
  for (const port of ports) await neutron.ask(`DELETE /ports/${port.id}`);
  const pool = {
    ...POOL,
    name: "pool",
    members: [member(11, { name: "kept", weight: 5 }), member(12)],
    healthmonitor: MONITOR,
  };
  const { loadbalancer } = await create("create balancer", "201 PENDING_CREATE", {
    name: `Parity-${randomUUID()}`,
    listeners: [listenerWith(pool)],
  });
  const { id } = loadbalancer;
  const settle = () =>
    wait(
      "the balancer",
      async () =>
        !(await octavia.read(`/loadbalancers/${id}`)).loadbalancer?.provisioning_status.startsWith("PENDING"),
    );
  const balancer = {
    ...loadbalancer,
    path: `/loadbalancers/${id}`,
    listenerID: loadbalancer.listeners[0].id,
    poolID: loadbalancer.pools[0].id,
    settle,
  };
  const floatingIPID = await probePending(probe, balancer);
  await settle();
  await probeReads(probe, balancer);
  await probeRefusals(probe, balancer);
  await probeMembers(probe, balancer);
  await probeChanges(probe, balancer);
  await probeDeletion(probe, balancer, floatingIPID);
}

async function probePending({ octavia, neutron, ids }: Probe, { path, poolID, vip_port_id }) {
  await octavia("update while pending", "409 Invalid state PENDING_CREATE", `PUT ${path}`, {
    loadbalancer: { tags: ["a"] },
  });
  await octavia("delete while pending", "409 Invalid state PENDING_CREATE", `DELETE ${path}?cascade=true`);
  await octavia("members while pending", "409 is immutable", `PUT /pools/${poolID}/members`, { members: [] });
  const { floatingip } = await neutron("floating IP while pending", 201, "POST /floatingips", {
    floatingip: { floating_network_id: ids.externalNetwork, port_id: vip_port_id },
  });
  return floatingip.id;
}

async function probeReads(
  { octavia, neutron, asStranger, fact, unlessZed }: Probe,
  { id, name, path, poolID, listenerID, vip_port_id },
) {
  await octavia("balancer", '200 "ACTIVE"', `GET ${path}`);
  await octavia("status tree", 200, `GET ${path}/status`);
  const { pool } = await octavia("pool", 200, `GET /pools/${poolID}`);
  await octavia("monitor", 200, `GET /healthmonitors/${pool.healthmonitor_id}`);
  await octavia("members", 200, `GET /pools/${poolID}/members`);
  await octavia("providers", "200 amphora", "GET /providers");
  for (const key of ["loadbalancer_id", "load_balancer_id"]) {
    await octavia(`listeners by ${key}`, `200 ${listenerID}`, `GET /listeners?${key}=${id}`);
    await octavia(`pools by ${key}`, `200 ${poolID}`, `GET /pools?${key}=${id}`);
  }
  await octavia(
    "unknown balancer",
    `404 Load Balancer ${UNKNOWN_ID} not found.`,
    `GET /loadbalancers/${UNKNOWN_ID}`,
  );
  await octavia("another project's balancer", 403, `GET ${path}`, undefined, asStranger);
  const list = `GET /loadbalancers?name=${name.toUpperCase()}`;
  await octavia("balancer by name", `200 ${id}`, `${list}&fields=id`);
  await octavia("unknown balancer filter", 400, `${list}&colour=red`);
  await octavia("no limit", unlessZed(200, 500), `${list}&limit=0`);
  await octavia("unknown balancer marker", 400, `${list}&marker=${UNKNOWN_ID}`);
  const page = await octavia("full last page of balancers", 200, `${list}&limit=1`);
  fact(
    "next link without filters",
    page.loadbalancers_links.map(({ rel, href }) => [rel, ...new URL(href).searchParams.keys()]),
    [["next", "limit", "marker"]],
  );
  const { port } = await neutron("VIP port", `200 octavia-lb-${id}`, `GET /ports/${vip_port_id}`);
  fact(
    "state of the VIP port",
    [port.device_owner, port.admin_state_up, port.status],
    ["Octavia", false, "DOWN"],
  );
  await neutron("group of the VIP port", 404, `GET /security-groups/${port.security_groups[0]}`);
}

async function probeRefusals({ octavia }: Probe, { id, poolID, listenerID }) {
  const posting = (one, common) => (label, expected, fields) =>
    octavia(label, expected, `POST /${one}s`, { [one]: { ...common, ...fields } });
  const listener = posting("listener", { loadbalancer_id: id, protocol: "TCP", protocol_port: 81 });
  const pool = posting("pool", POOL);
  const monitor = posting("healthmonitor", { ...MONITOR, pool_id: poolID });
  await listener("duplicate listener", "409 already using protocol", { protocol_port: 80 });
  await listener("lower-case protocol", 400, { protocol: "tcp" });
  await listener("headers on TCP", 400, { insert_headers: { "X-Forwarded-For": "true" } });
  await listener("IPv6 sources on IPv4", 400, { allowed_cidrs: ["::/0"] });
  await listener("TLS without a certificate", 400, { protocol: "TERMINATED_HTTPS" });
  await listener("UDP listener on a TCP pool", 400, { protocol: "UDP", default_pool_id: poolID });
  await octavia("new port for a listener", 400, `PUT /listeners/${listenerID}`, {
    listener: { protocol_port: 81 },
  });
  await pool("second default pool", "409 already has a default pool", { listener_id: listenerID });
  await pool("UDP pool on a TCP listener", 400, { listener_id: listenerID, protocol: "UDP" });
  await pool("algorithm of another provider", 501, { loadbalancer_id: id, lb_algorithm: "SOURCE_IP_PORT" });
  await monitor("second monitor", "409 already has a health monitor", {});
  await monitor("eleven retries", 400, { max_retries: 11 });
  await monitor("path on a TCP monitor", 400, { url_path: "/" });
}

async function probeMembers({ octavia, fact }: Probe, { poolID, settle }) {
  const path = `/pools/${poolID}/members`;
  const read = async () =>
    (await octavia.read(path)).members.toSorted((a, b) => a.address.localeCompare(b.address));
  const [before] = await read();
  await octavia("duplicate member", "409 already using ip", `POST ${path}`, { member: member(11) });
  await octavia("member of an unknown subnet", 400, `POST ${path}`, {
    member: member(13, { subnet_id: UNKNOWN_ID }),
  });
  await octavia("duplicate in a batch", 409, `PUT ${path}`, {
    members: [member(11), member(12), member(13), member(13)],
  });
  await octavia("batch", 202, `PUT ${path}`, { members: [member(11), member(13)] });
  await settle();
  const [kept] = await read();
  fact("member after a batch", [kept.id === before.id, kept.name, kept.weight], [true, "kept", 1]);
  await octavia("additive batch", 202, `PUT ${path}?additive_only=true`, { members: [member(14)] });
  await settle();
  fact(
    "members after both batches",
    (await read()).map(({ address }) => address),
    ["10.20.0.11", "10.20.0.13", "10.20.0.14"],
  );
}

async function probeChanges({ octavia }: Probe, { id, path, settle }) {
  async function change(...request: Parameters<typeof octavia>) {
    const reply = await octavia(...request);
    await settle();
    return reply;
  }
  await change("tag balancer", "200 PENDING_UPDATE", `PUT ${path}`, { loadbalancer: { tags: [id] } });
  await octavia("balancer by tag", `200 ${id}`, `GET /loadbalancers?tags=${id}`);
  const { listener } = await change("UDP on the port of TCP", "201 PENDING_CREATE", "POST /listeners", {
    listener: { loadbalancer_id: id, protocol: "UDP", protocol_port: 80, allowed_cidrs: ["10.0.0.0/8"] },
  });
  await change("update listener", "200 PENDING_UPDATE", `PUT /listeners/${listener.id}`, {
    listener: { allowed_cidrs: [] },
  });
  await octavia("listener open to all", '200 "allowed_cidrs":null', `GET /listeners/${listener.id}`);
  const { pool } = await change("create pool", 201, "POST /pools", {
    pool: { ...POOL, protocol: "UDP", listener_id: listener.id, session_persistence: { type: "SOURCE_IP" } },
  });
  await octavia("pool without a monitor", 200, `GET /pools/${pool.id}`);
  await change("create member", 201, `POST /pools/${pool.id}/members`, { member: member(11) });
  await change("timeout above the delay", 201, "POST /healthmonitors", {
    healthmonitor: { ...MONITOR, type: "UDP-CONNECT", pool_id: pool.id, timeout: 9 },
  });
  await change("delete listener", 204, `DELETE /listeners/${listener.id}`);
  await octavia("pool without its listener", '200 "listeners":[]', `GET /pools/${pool.id}`);
  await change("delete pool", 204, `DELETE /pools/${pool.id}`);
  await octavia("deleted pool", 404, `GET /pools/${pool.id}`);
}

async function probeDeletion(
  { octavia, neutron }: Probe,
  { path, vip_port_id, settle },
  floatingIPID: string,
) {
  await octavia("delete without cascade", "400 it has children", `DELETE ${path}`);
  await octavia("delete balancer", 204, `DELETE ${path}?cascade=true`);
  await octavia("delete again", "409 Invalid state PENDING_DELETE", `DELETE ${path}?cascade=true`);
  await settle();
  await octavia("deleted balancer", 404, `GET ${path}`);
  await neutron("deleted VIP port", 404, `GET /ports/${vip_port_id}`);
  await neutron(
    "floating IP of a deleted balancer",
    '200 "port_id":null',
    `GET /floatingips/${floatingIPID}`,
  );
  await neutron.ask(`DELETE /floatingips/${floatingIPID}`);
}
