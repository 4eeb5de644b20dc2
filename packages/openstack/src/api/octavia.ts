import { isDeepStrictEqual } from "node:util";
import { type ApiClient, type Query, unlessNotFound, urlPath } from "@mooring/core/driver";
import { z } from "zod";
import { orBadToken, type Signal } from "./keystone.ts";
import { isHidden, octaviaVersion } from "./octavia-version.ts";
import { type ListOptions, type ResourceKind, reader, send, type Write, writer } from "./resources.ts";

const id = z.string();
const text = z.string().nullish();
const number = z.number().nullish();
const tags = z.array(z.string()).nullish();
const provisioning_status = z.string();
const ids = z.array(z.object({ id }));

/** What we read of both a balancer and a listener. */
const commonFields = {
  id,
  name: text,
  description: text,
  tags,
  provisioning_status,
  operating_status: text,
  admin_state_up: z.boolean().nullish(),
};

const balancerSchema = z.compile(
  z.object({
    ...commonFields,
    created_at: text,
    updated_at: text,
    project_id: text,
    provider: text,
    flavor_id: text,
    availability_zone: text,
    vip_address: text,
    vip_port_id: text,
    vip_subnet_id: text,
    vip_network_id: text,
    additional_vips: z.array(z.object({ ip_address: text, subnet_id: text })).nullish(),
  }),
);

const listenerSchema = z.compile(
  z.object({
    ...commonFields,
    loadbalancers: ids,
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
  }),
);

const poolSchema = z.compile(
  z.object({
    id,
    name: text,
    provisioning_status,
    admin_state_up: z.boolean().nullish(),
    loadbalancers: ids,
    protocol: z.string(),
    operating_status: text,
    lb_algorithm: z.string(),
    session_persistence: z.object({ type: z.string(), persistence_timeout: number }).nullish(),
    members: ids.readonly().nullish(),
    healthmonitor_id: text,
  }),
);

const memberSchema = z.compile(
  z.object({
    id,
    name: text,
    provisioning_status,
    operating_status: text,
    admin_state_up: z.boolean().nullish(),
    address: z.string(),
    protocol_port: z.int(),
    /** These two are `undefined` in the status tree, which leaves them out. */
    subnet_id: text,
    monitor_port: number,
  }),
);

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

const partSchema = z.object({ id, provisioning_status });

const stateSchema = balancerSchema.pick({
  id: true,
  provisioning_status: true,
  updated_at: true,
  project_id: true,
});

const poolStatusSchema = partSchema.extend({
  health_monitor: partSchema.partial().nullish(),
  members: z.array(memberSchema).nullish(),
});

const treeSchema = partSchema.extend({
  listeners: z.array(partSchema.extend({ pools: z.array(poolStatusSchema).nullish() })).nullish(),
});

export const statusReply = z.object({ statuses: z.object({ loadbalancer: treeSchema }) });

const quotaReply = z.object({
  quota: z.object({ listener: number, pool: number, member: number, health_monitor: number }),
});

const offerSchema = z.object({ id: text, name: z.string(), enabled: z.boolean().nullish() });
const OFFER_KEYS = { flavors: "flavors", availabilityzones: "availability_zones", providers: "providers" };

export type WireBalancer = z.output<typeof balancerSchema>;
export type WireBalancerState = z.output<typeof stateSchema>;
export type WireListener = z.output<typeof listenerSchema>;
export type WirePool = z.output<typeof poolSchema>;
export type WireMember = z.output<typeof memberSchema>;
export type WireMonitor = z.output<typeof monitorSchema>;
/** The state of a balancer and of its parts. A pool that no listener uses is not in it. */
export type WireStatusTree = z.output<typeof treeSchema>;

export interface Provisioned {
  readonly id: string;
  readonly provisioning_status: string;
}

export const isPending = ({ provisioning_status }: Provisioned) => provisioning_status.startsWith("PENDING_");
export const isBeingDeleted = ({ provisioning_status }: Provisioned) =>
  provisioning_status === "PENDING_DELETE";
export const isBroken = ({ provisioning_status }: Provisioned) => provisioning_status === "ERROR";
/** A part whose last change has failed may still carry traffic as it did before. */
export const isOperating = ({ operating_status }: Pick<WireMember, "operating_status">) =>
  ["ONLINE", "DEGRADED", "NO_MONITOR"].includes(operating_status ?? "");

export const isPartOf =
  (balancerID: string) =>
  ({ loadbalancers }: WireListener | WirePool) =>
    loadbalancers.some(({ id }) => id === balancerID);

export const poolsIn = (tree: WireStatusTree | undefined) =>
  tree?.listeners?.flatMap((listener) => listener.pools ?? []) ?? [];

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

/** What a write changes. */
export interface Target {
  readonly resource: "balancer" | "listener" | "pool" | "monitor" | "member";
  /** Unset for all the members of a pool, and for what has yet to be made. */
  readonly id?: string | undefined;
  /** Set for members. */
  readonly poolID?: string | undefined;
  readonly isDeleted?: boolean;
}

const RESOURCES: Record<string, Target["resource"]> = {
  listeners: "listener",
  pools: "pool",
  healthmonitors: "monitor",
};

export const createdReply = z.record(z.string(), z.object({ id }));

export const createdBalancerReply = z.object({
  loadbalancer: z.object({ id, listeners: z.array(z.unknown()).nullish() }),
});

/** Only the `reply` has the ID of what a write has made. */
export function targetOf({ method, path, body }: Write, reply?: unknown): Target {
  const [collection = "", firstID, members, memberID] = path.split("/").slice(2).map(decodeURIComponent);
  const createdID = Object.values(createdReply.safeParse(reply).data ?? {})[0]?.id;
  const isDeleted = method === "DELETE" || isDeepStrictEqual(body, { members: [] });
  return members
    ? { resource: "member", id: memberID ?? createdID, poolID: firstID, isDeleted }
    : { resource: RESOURCES[collection] ?? "balancer", id: firstID ?? createdID, isDeleted };
}

/** An operator can set Octavia to drop every filter without a word, so each list checks whose its items are. */
export function octaviaApi(client: ApiClient, root: ApiClient) {
  const balancers = reader(client, OCTAVIA.balancers);
  const states = reader(client, { ...OCTAVIA.balancers, schema: stateSchema });
  const monitors = reader(client, OCTAVIA.monitors);
  const version = octaviaVersion(client, root);

  function partsOfBalancer<Part extends WireListener | WirePool>(kind: ResourceKind<Part>) {
    const { get, list } = reader(client, kind);
    return {
      get,
      list,
      of: async (balancerID: string, signal: Signal) =>
        (await list({ loadbalancer_id: balancerID }, signal)).filter(isPartOf(balancerID)),
    };
  }

  return {
    balancers: {
      get: balancers.get,
      /** No more than a poll needs, of every balancer in the project. */
      states: (project_id: string, signal: Signal) =>
        states.list({ project_id, fields: Object.keys(stateSchema.shape) }, signal),
      async list(query: Query & { project_id: string }, signal: Signal, options?: ListOptions<WireBalancer>) {
        const found = await balancers.list(query, signal, options).catch((error) => {
          if (!query.tags || !version.learnFromTagFilter(error)) throw error;
          return [];
        });
        return found.filter(({ project_id }) => (project_id ?? query.project_id) === query.project_id);
      },
    },
    listeners: partsOfBalancer(OCTAVIA.listeners),
    pools: partsOfBalancer(OCTAVIA.pools),
    /** They cannot be listed by balancer. */
    monitors,
    /** A pool that has just gone has none. */
    listMembers: async (poolID: string, signal: Signal) =>
      (await unlessNotFound(reader(client, membersOf(poolID)).list({}, signal))) ?? [],
    /** `undefined` once the balancer is gone. */
    async statusTree(balancerID: string, signal: Signal): Promise<WireStatusTree | undefined> {
      const path = urlPath`/lbaas/loadbalancers/${balancerID}/status`;
      const request = { operation: "get status tree", path, schema: statusReply, signal };
      const tree = (await unlessNotFound(client.request(request)))?.statuses.loadbalancer;
      return tree?.provisioning_status === "DELETED" ? undefined : tree;
    },
    /** Whether the project may have any number of listeners, pools, members and monitors. */
    async hasUnlimitedParts(projectID: string, signal: Signal): Promise<boolean> {
      const path = urlPath`/lbaas/quotas/${projectID}`;
      try {
        const { quota } = await client.request({ operation: "get quota", path, schema: quotaReply, signal });
        return Object.values(quota).every((limit) => limit === -1);
      } catch (error) {
        if (isHidden(error)) return false;
        throw error;
      }
    },
    /** What the operator offers for new balancers. */
    async offers(kind: keyof typeof OFFER_KEYS, signal: Signal) {
      const schema = z.looseObject({ [OFFER_KEYS[kind]]: z.array(offerSchema) });
      const reply = await client.request({
        operation: `list ${kind}`,
        path: `/lbaas/${kind}`,
        schema,
        signal,
      });
      return (reply[OFFER_KEYS[kind]] ?? []).filter(({ enabled }) => enabled !== false);
    },
    version: version.read,
    versionLimit: version.limit,
    send: (write: Write, signal: Signal) => send(client, write, signal).catch(version.learnFrom),
  };
}

export type OctaviaApi = ReturnType<typeof octaviaApi>;

const octaviaErrorBody = z.object({ faultcode: z.string(), faultstring: z.string() });

/** Only the text tells a passing conflict from a lasting one. OVN's pool stays its listener's until it is gone. */
const PASSING = /immutable|PENDING_|already has a default pool/;
/** A part has come or gone since we looked. */
const OVERTAKEN = /already has a health monitor|not a valid option for pool_id/;

const ADDRESS_TAKEN_HINT =
  "Name a free address in loadBalancerIP. If the Service has the port-id annotation, remove it: the OVN provider cannot use an existing port.";

const CERTIFICATE_HINT =
  "Store the certificate and its key in this project as a bundle with no passphrase (openssl pkcs12 -export -inkey tls.key -in tls.crt -passout pass:), or as a container of the type certificate.";

export const octaviaFault = orBadToken((body, status) => {
  const error = octaviaErrorBody.safeParse(body).data;
  if (!error) return undefined;
  const fault = { cloudCode: error.faultcode, message: error.faultstring };
  if (/quota/i.test(fault.message)) return { ...fault, code: "quota-exceeded" };
  if (/PKCS12|Could not retrieve certificate/.test(fault.message))
    return { ...fault, hint: CERTIFICATE_HINT };
  if (OVERTAKEN.test(fault.message)) return { ...fault, code: "conflict" };
  if (status === 409) return { ...fault, code: PASSING.test(fault.message) ? "busy" : "rejected" };
  const isTaken = status === 500 && /already allocated/i.test(fault.message);
  return isTaken ? { ...fault, code: "rejected", hint: ADDRESS_TAKEN_HINT } : fault;
});
