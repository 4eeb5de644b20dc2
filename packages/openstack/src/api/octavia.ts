import { type ApiClient, urlPath } from "@mooring/core/driver";
import { z } from "zod";
import { orBadToken, type Signal } from "./keystone.ts";
import { reader, send, versionNumber, type Write, writer } from "./resources.ts";

const id = z.string();
const text = z.string().nullish();
const number = z.number().nullish();
const tags = z.array(z.string()).nullish();
const provisioning_status = z.string();

const balancerSchema = z.object({
  id,
  name: text,
  description: text,
  tags,
  provisioning_status,
  operating_status: text,
  provider: text,
  flavor_id: text,
  availability_zone: text,
  vip_address: text,
  vip_port_id: text,
  vip_subnet_id: text,
  vip_network_id: text,
  additional_vips: z.array(z.object({ ip_address: text })).nullish(),
});

const listenerSchema = z.object({
  id,
  name: text,
  description: text,
  tags,
  provisioning_status,
  protocol: z.string(),
  protocol_port: z.int(),
  default_pool_id: text,
  connection_limit: number,
  insert_headers: z.record(z.string(), z.string()).nullish(),
  default_tls_container_ref: text,
  allowed_cidrs: z.array(z.string()).nullish(),
  timeout_client_data: number,
  timeout_member_data: number,
  timeout_member_connect: number,
  timeout_tcp_inspect: number,
});

const poolSchema = z.object({
  id,
  name: text,
  provisioning_status,
  protocol: z.string(),
  lb_algorithm: z.string(),
  session_persistence: z.object({ type: z.string() }).nullish(),
  healthmonitor_id: text,
});

const memberSchema = z.object({
  id,
  name: text,
  provisioning_status,
  address: z.string(),
  protocol_port: z.int(),
  /** These two are `undefined` in the status tree, which leaves them out. */
  subnet_id: text,
  monitor_port: number,
});

const monitorSchema = z.object({
  id,
  name: text,
  provisioning_status,
  type: z.string(),
  delay: z.number(),
  timeout: z.number(),
  max_retries: z.int(),
  max_retries_down: number,
  http_method: text,
  url_path: text,
  expected_codes: text,
});

export const statusReply = z.object({
  statuses: z.object({
    loadbalancer: z.object({
      listeners: z
        .array(
          z.object({ pools: z.array(z.object({ id, members: z.array(memberSchema).nullish() })).nullish() }),
        )
        .nullish(),
    }),
  }),
});

export type WireBalancer = z.output<typeof balancerSchema>;
export type WireListener = z.output<typeof listenerSchema>;
export type WirePool = z.output<typeof poolSchema>;
export type WireMember = z.output<typeof memberSchema>;
export type WireMonitor = z.output<typeof monitorSchema>;

interface Provisioned {
  readonly provisioning_status: string;
}

export const isPending = ({ provisioning_status }: Provisioned) => provisioning_status.startsWith("PENDING_");
export const isBeingDeleted = ({ provisioning_status }: Provisioned) =>
  provisioning_status === "PENDING_DELETE";
export const isBroken = ({ provisioning_status }: Provisioned) => provisioning_status === "ERROR";

export const OCTAVIA = {
  balancers: {
    path: "/lbaas/loadbalancers",
    many: "loadbalancers",
    one: "loadbalancer",
    schema: balancerSchema,
  },
  listeners: { path: "/lbaas/listeners", many: "listeners", one: "listener", schema: listenerSchema },
  pools: { path: "/lbaas/pools", many: "pools", one: "pool", schema: poolSchema },
  monitors: {
    path: "/lbaas/healthmonitors",
    many: "healthmonitors",
    one: "healthmonitor",
    schema: monitorSchema,
  },
};

export const membersOf = (poolID: string) => ({
  path: urlPath`/lbaas/pools/${poolID}/members`,
  many: "members",
  one: "member",
  schema: memberSchema,
});

export const octaviaWrites = {
  balancer: writer(OCTAVIA.balancers),
  listener: writer(OCTAVIA.listeners),
  pool: writer(OCTAVIA.pools),
  monitor: writer(OCTAVIA.monitors),
  member: (poolID: string) => writer(membersOf(poolID)),
  setMembers: (poolID: string, members: readonly object[]): Write => ({
    operation: "set members",
    method: "PUT",
    path: membersOf(poolID).path,
    body: { members },
  }),
};

const versionsReply = z.object({ versions: z.array(z.object({ id })).min(1) });
export const createdReply = z.object({ loadbalancer: z.object({ id }) });

export function octaviaApi(client: ApiClient, root: ApiClient) {
  return {
    balancers: reader(client, OCTAVIA.balancers),
    listeners: reader(client, OCTAVIA.listeners),
    pools: reader(client, OCTAVIA.pools),
    monitors: reader(client, OCTAVIA.monitors),
    listMembers: (poolID: string, signal: Signal) => reader(client, membersOf(poolID)).list({}, signal),
    /** The members of all pools in one request, by pool. */
    async membersByPool(balancerID: string, signal: Signal): Promise<Map<string, WireMember[]>> {
      const path = urlPath`/lbaas/loadbalancers/${balancerID}/status`;
      const { statuses } = await client.request({
        operation: "get status tree",
        path,
        schema: statusReply,
        signal,
      });
      const pools = statuses.loadbalancer.listeners?.flatMap((listener) => listener.pools ?? []) ?? [];
      return new Map(pools.map((pool) => [pool.id, pool.members ?? []]));
    },
    async version(signal: Signal): Promise<number> {
      const { versions } = await root.request({
        operation: "list versions",
        path: "/",
        schema: versionsReply,
        signal,
      });
      return Math.max(...versions.map((version) => versionNumber(version.id)));
    },
    send: (write: Write, signal: Signal) => send(client, write, signal),
  };
}

export type OctaviaApi = ReturnType<typeof octaviaApi>;

const octaviaErrorBody = z.object({ faultcode: z.string(), faultstring: z.string() });

export const octaviaFault = orBadToken((body, status) => {
  const error = octaviaErrorBody.safeParse(body).data;
  if (!error) return undefined;
  const fault = { cloudCode: error.faultcode, message: error.faultstring };
  if (/quota/i.test(fault.message)) return { ...fault, code: "quota-exceeded" };
  // Only the text tells a passing conflict from a lasting one.
  if (status === 409)
    return { ...fault, code: /immutable|PENDING_/.test(fault.message) ? "busy" : "rejected" };
  return status === 500 && /already allocated/i.test(fault.message) ? { ...fault, code: "rejected" } : fault;
});
