import { z } from "zod";
import type { Scope } from "../cloud.ts";
import { integerField } from "../fields.ts";
import { invalid, invalidOption, octaviaError } from "./errors.ts";
import { changePart, type Job } from "./job.ts";
import { balancerOf, find, MONITOR, newRecord, POOL } from "./kinds.ts";
import { checkProviderTakes } from "./providers.ts";
import type { FakeHealthMonitor, FakePool } from "./records.ts";
import type { Resource } from "./resource.ts";
import { commonFields, isAtLeast, parse } from "./versions.ts";

const seconds = integerField(0, 2 ** 31 - 1);
const retries = integerField(1, 10);

const settings = commonFields.extend({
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

const changeable = settings.partial();
export const nestedMonitor = settings.extend({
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
  const fits = ["UDP", "SCTP"].includes(protocol)
    ? forDatagrams.includes(type)
    : !datagramTypes.includes(type);
  if (!fits) throw invalid(`The ${type} type is not supported for pools of protocol ${protocol}.`);
}

export function addMonitor(
  job: Job,
  pool: FakePool,
  fields: z.output<typeof nestedMonitor>,
): FakeHealthMonitor {
  checkFitsPool(job.scope, fields.type, pool);
  checkHTTPFields(fields.type, fields);
  if (job.scope.cloud.state.healthMonitors.has(pool.healthmonitor_id ?? ""))
    throw octaviaError(409, "This pool already has a health monitor");
  checkProviderTakes(job.balancer, fields);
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
    return changePart(scope, balancerOf(scope, pool), (job) => addMonitor(job, pool, fields));
  },
  update(scope, monitor, body) {
    const fields = parse(scope, changeable, body);
    checkHTTPFields(monitor.type, fields);
    changePart(scope, balancerOf(scope, poolOf(scope, monitor)), (job) => job.update(monitor, fields));
  },
  remove(scope, monitor) {
    const pool = poolOf(scope, monitor);
    changePart(scope, balancerOf(scope, pool), (job) =>
      job.remove(monitor, () => {
        scope.cloud.state.healthMonitors.delete(monitor.id);
        pool.healthmonitor_id = null;
      }),
    );
  },
};
