import { z } from "zod";
import type { Cloud } from "../cloud.ts";
import { textField } from "../fields.ts";
import { invalid, octaviaError } from "./errors.ts";
import { changePart, type Job } from "./job.ts";
import {
  BALANCER,
  balancerOf,
  find,
  LISTENER,
  newRecord,
  POOL,
  referencesTo,
  resolve,
  without,
} from "./kinds.ts";
import { addMembers, parseMembers } from "./members.ts";
import { addMonitor, nestedMonitor } from "./monitors.ts";
import { checkProviderTakes } from "./providers.ts";
import type { FakeListener, FakeLoadBalancer, FakePool } from "./records.ts";
import type { Resource } from "./resource.ts";
import { commonFields, parse } from "./versions.ts";

/** The protocols of the pools that each protocol of listener takes. */
const POOL_PROTOCOLS: Readonly<Record<string, readonly string[]>> = {
  TCP: ["HTTP", "HTTPS", "PROXY", "PROXYV2", "TCP"],
  HTTP: ["HTTP", "PROXY", "PROXYV2"],
  HTTPS: ["HTTPS", "PROXY", "PROXYV2", "TCP"],
  TERMINATED_HTTPS: ["HTTP", "PROXY", "PROXYV2"],
  UDP: ["UDP"],
  SCTP: ["SCTP"],
};

const algorithm = z.enum(["ROUND_ROBIN", "LEAST_CONNECTIONS", "SOURCE_IP", "SOURCE_IP_PORT"]);

const persistence = z.strictObject({
  type: z.enum(["SOURCE_IP", "HTTP_COOKIE", "APP_COOKIE"]),
  cookie_name: textField.nullable().default(null),
  persistence_timeout: z.int().nullable().default(null),
  persistence_granularity: z.string().nullable().default(null),
});

const changeable = commonFields.extend({
  description: textField.optional(),
  lb_algorithm: algorithm.optional(),
  session_persistence: persistence.nullish(),
});

export const nestedPool = changeable.extend({
  protocol: z.enum(["HTTP", "HTTPS", "PROXY", "PROXYV2", "TCP", "UDP", "SCTP"]),
  lb_algorithm: algorithm,
  members: z.array(z.unknown()).optional(),
  healthmonitor: z.unknown().optional(),
});

const newPool = nestedPool.extend({
  listener_id: z.string().optional(),
  loadbalancer_id: z.string().optional(),
});

export function addPool(
  job: Job,
  { members = [], healthmonitor, ...fields }: z.output<typeof nestedPool>,
): FakePool {
  const { scope, balancer } = job;
  checkProviderTakes(balancer, fields);
  const pool = job.create(POOL, {
    ...newRecord(scope, POOL),
    description: "",
    session_persistence: null,
    healthmonitor_id: null,
    loadbalancers: [{ id: balancer.id }],
    listeners: [],
    members: [],
    tls_enabled: false,
    tls_container_ref: null,
    ca_tls_container_ref: null,
    crl_container_ref: null,
    tls_ciphers: null,
    tls_versions: null,
    alpn_protocols: null,
    ...fields,
  });
  job.set(balancer, { pools: [...balancer.pools, { id: pool.id }] });
  addMembers(job, pool, parseMembers(scope, members));
  if (healthmonitor) addMonitor(job, pool, parse(scope, nestedMonitor, healthmonitor));
  return pool;
}

function checkFits(listener: FakeListener, { protocol }: { protocol: string }): void {
  if (!POOL_PROTOCOLS[listener.protocol]?.includes(protocol))
    throw invalid(
      `The pool protocol '${protocol}' is invalid while the listener protocol is '${listener.protocol}'.`,
    );
}

export function setDefaultPool(job: Job, listener: FakeListener, pool: FakePool | undefined): void {
  if (pool) checkFits(listener, pool);
  const former = job.scope.cloud.state.pools.get(listener.default_pool_id ?? "");
  if (former) job.set(former, { listeners: without(former.listeners, listener) });
  if (pool) job.set(pool, { listeners: [...pool.listeners, { id: listener.id }] });
  job.set(listener, { default_pool_id: pool?.id ?? null });
}

export function purgePool({ state }: Cloud, balancer: FakeLoadBalancer, pool: FakePool): void {
  for (const { id } of pool.members) state.members.delete(id);
  for (const listener of resolve(state.listeners, pool.listeners)) listener.default_pool_id = null;
  state.healthMonitors.delete(pool.healthmonitor_id ?? "");
  state.pools.delete(pool.id);
  balancer.pools = without(balancer.pools, pool);
}

export const pools: Resource<FakePool> = {
  kind: POOL,
  filters: ["loadbalancer_id", "load_balancer_id", "protocol", "lb_algorithm"],
  create(scope, body) {
    const { listener_id, loadbalancer_id, ...fields } = parse(scope, newPool, body);
    if (!listener_id && !loadbalancer_id)
      throw invalid("Must provide at least one of: loadbalancer_id, listener_id");
    const listener = listener_id ? find(scope, LISTENER, listener_id) : undefined;
    const balancer = listener ? balancerOf(scope, listener) : find(scope, BALANCER, loadbalancer_id);
    if (listener) checkFits(listener, fields);
    if (scope.cloud.state.pools.has(listener?.default_pool_id ?? ""))
      throw octaviaError(409, "This listener already has a default pool");
    return changePart(scope, balancer, (job) => {
      const pool = addPool(job, fields);
      if (listener) setDefaultPool(job, listener, pool);
      return pool;
    });
  },
  update(scope, pool, body) {
    const fields = parse(scope, changeable, body);
    changePart(scope, balancerOf(scope, pool), (job) => {
      checkProviderTakes(job.balancer, fields);
      job.update(pool, fields);
    });
  },
  remove: (scope, pool) =>
    changePart(scope, balancerOf(scope, pool), (job) =>
      job.remove(pool, () => purgePool(scope.cloud, job.balancer, pool)),
    ),
  show: ({ state }, pool) => ({
    ...pool,
    listeners: referencesTo(resolve(state.listeners, pool.listeners)),
    members: referencesTo(resolve(state.members, pool.members)),
    // Without a monitor, the field is left out.
    healthmonitor_id: state.healthMonitors.get(pool.healthmonitor_id ?? "")?.id,
  }),
};
