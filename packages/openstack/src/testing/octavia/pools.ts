import { z } from "zod";
import type { Cloud, Scope } from "../cloud.ts";
import { integerField, textField } from "../requests.ts";
import type { Job } from "./job.ts";
import { addMembers, parseMembers } from "./members.ts";
import { changeInPool, changePart, changePool } from "./providers.ts";
import type { FakeHealthMonitor, FakeListener, FakeLoadBalancer, FakePool } from "./records.ts";
import {
  BALANCER,
  balancerOf,
  commonFields,
  find,
  invalid,
  invalidOption,
  isAtLeast,
  LISTENER,
  MONITOR,
  newRecord,
  octaviaError,
  POOL,
  parse,
  type Resource,
  referencesTo,
  resolve,
  without,
} from "./resource.ts";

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

const isDatagram = (protocol: string) => ["UDP", "SCTP"].includes(protocol);

function checkPersistence(protocol: string, { session_persistence }: z.output<typeof changeable>): void {
  const { persistence_timeout, persistence_granularity } = session_persistence ?? {};
  if (!isDatagram(protocol) && (persistence_timeout || persistence_granularity))
    throw invalid("persistence_timeout and persistence_granularity is only for UDP protocol pools.");
}

export function addPool(
  job: Job,
  { members = [], healthmonitor, ...fields }: z.output<typeof nestedPool>,
): FakePool {
  const { scope, balancer } = job;
  checkPersistence(fields.protocol, fields);
  const pool = job.create(POOL, {
    description: "",
    ...newRecord(scope, POOL),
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
      if (!listener) return pool;
      job.lock(listener);
      setDefaultPool(job, listener, pool);
      return pool;
    });
  },
  update(scope, pool, body) {
    const fields = parse(scope, changeable, body);
    checkPersistence(pool.protocol, fields);
    changePool(scope, pool, (job) => job.update(POOL, pool, fields));
  },
  remove: (scope, pool) =>
    changePool(scope, pool, (job) =>
      job.remove(POOL, pool, () => purgePool(scope.cloud, job.balancer, pool)),
    ),
  show: ({ state }, pool) => ({
    ...pool,
    listeners: referencesTo(resolve(state.listeners, pool.listeners)),
    members: referencesTo(resolve(state.members, pool.members)),
    // Without a monitor, the field is left out.
    healthmonitor_id: state.healthMonitors.get(pool.healthmonitor_id ?? "")?.id,
  }),
};

const seconds = integerField(0, 2 ** 31 - 1);
const retries = integerField(1, 10);

const monitorFields = commonFields.extend({
  delay: seconds,
  timeout: seconds,
  max_retries: retries,
  max_retries_down: retries.optional(),
  http_method: z
    .enum(["GET", "HEAD", "POST", "PUT", "DELETE", "TRACE", "OPTIONS", "PATCH", "CONNECT"])
    .nullish(),
  url_path: z.string().startsWith("/").nullish(),
  expected_codes: z
    .string()
    .regex(/^\d{3}((\s*,\s*\d{3})*|-\d{3})$/)
    .nullish(),
});

const monitorChanges = monitorFields.partial();
const nestedMonitor = monitorFields.extend({
  type: z.enum(["HTTP", "HTTPS", "PING", "TCP", "TLS-HELLO", "UDP-CONNECT", "SCTP"]),
});
const newMonitor = nestedMonitor.extend({ pool_id: z.string() });

const HTTP_DEFAULTS = { http_method: "GET", url_path: "/", expected_codes: "200" };
const NO_HTTP = { http_method: null, url_path: null, expected_codes: null };

function checkHTTPFields(type: string, fields: Record<string, unknown>): void {
  const misplaced = !type.startsWith("HTTP") && Object.keys(NO_HTTP).find((name) => fields[name]);
  if (misplaced) throw invalidOption(misplaced, `health monitors of type ${type}`);
}

function checkFitsPool({ cloud }: Scope, type: string, { protocol }: FakePool): void {
  const datagramTypes = ["UDP-CONNECT", "SCTP"];
  const forDatagrams = isAtLeast(cloud, 16) ? [...datagramTypes, "TCP", "HTTP"] : datagramTypes;
  const fits = isDatagram(protocol) ? forDatagrams.includes(type) : !datagramTypes.includes(type);
  if (!fits) throw invalid(`The ${type} type is not supported for pools of protocol ${protocol}.`);
}

function addMonitor(job: Job, pool: FakePool, fields: z.output<typeof nestedMonitor>): FakeHealthMonitor {
  checkFitsPool(job.scope, fields.type, pool);
  checkHTTPFields(fields.type, fields);
  if (job.scope.cloud.state.healthMonitors.has(pool.healthmonitor_id ?? ""))
    throw octaviaError(409, "This pool already has a health monitor");
  const monitor = job.create(MONITOR, {
    ...newRecord(job.scope, MONITOR),
    max_retries_down: 3,
    http_version: null,
    domain_name: null,
    ...(fields.type.startsWith("HTTP") ? HTTP_DEFAULTS : NO_HTTP),
    ...fields,
    pools: [{ id: pool.id }],
  });
  job.set(pool, { healthmonitor_id: monitor.id });
  return monitor;
}

const poolOf = (scope: Scope, monitor: FakeHealthMonitor) => find(scope, POOL, monitor.pools[0]?.id);

export const monitors: Resource<FakeHealthMonitor> = {
  kind: MONITOR,
  filters: ["type", "delay", "timeout", "max_retries", "max_retries_down", ...Object.keys(NO_HTTP)],
  create(scope, body) {
    const { pool_id, ...fields } = parse(scope, newMonitor, body);
    const pool = find(scope, POOL, pool_id);
    return changeInPool(scope, pool, (job) => addMonitor(job, pool, fields));
  },
  update(scope, monitor, body) {
    const fields = parse(scope, monitorChanges, body);
    checkHTTPFields(monitor.type, fields);
    changeInPool(scope, poolOf(scope, monitor), (job) => job.update(MONITOR, monitor, fields));
  },
  remove(scope, monitor) {
    const pool = poolOf(scope, monitor);
    changeInPool(scope, pool, (job) =>
      job.remove(MONITOR, monitor, () => {
        scope.cloud.state.healthMonitors.delete(monitor.id);
        pool.healthmonitor_id = null;
      }),
    );
  },
};
