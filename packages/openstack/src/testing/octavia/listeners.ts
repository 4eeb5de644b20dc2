import { familyOf, parseCIDR } from "@mooring/core/driver";
import { z } from "zod";
import { fetchCertificate } from "../barbican.ts";
import type { Scope } from "../cloud.ts";
import { cidrField, integerField, textField } from "../requests.ts";
import type { Job } from "./job.ts";
import { addPool, nestedPool, setDefaultPool } from "./pools.ts";
import { changePart } from "./providers.ts";
import type { FakeListener } from "./records.ts";
import {
  addressesOf,
  BALANCER,
  balancerOf,
  commonFields,
  find,
  invalid,
  invalidOption,
  LISTENER,
  newRecord,
  notFound,
  octaviaError,
  POOL,
  parse,
  type Resource,
  resolve,
  without,
} from "./resource.ts";

const timeout = integerField(0, 2 ** 31 - 1).optional();

const changeable = commonFields.extend({
  description: textField.optional(),
  connection_limit: integerField(-1, 2 ** 31 - 1).optional(),
  default_pool_id: z.string().nullish(),
  default_tls_container_ref: textField.nullish(),
  sni_container_refs: z.array(textField).optional(),
  insert_headers: z.record(z.string(), z.string()).optional(),
  allowed_cidrs: z
    .array(cidrField)
    .nullable()
    .transform((cidrs) => (cidrs?.length ? cidrs : null))
    .optional(),
  timeout_client_data: timeout,
  timeout_member_connect: timeout,
  timeout_member_data: timeout,
  timeout_tcp_inspect: timeout,
});

export const nestedListener = changeable.extend({
  protocol: z.enum(["HTTP", "HTTPS", "TCP", "TERMINATED_HTTPS", "UDP", "SCTP"]),
  protocol_port: integerField(1, 65_535),
  default_pool: z.unknown().optional(),
});

const newListener = nestedListener.extend({ loadbalancer_id: z.string() });

const DEFAULTS = {
  description: "",
  connection_limit: -1,
  default_pool_id: null,
  default_tls_container_ref: null,
  allowed_cidrs: null,
  timeout_client_data: 50_000,
  timeout_member_connect: 5_000,
  timeout_member_data: 50_000,
  timeout_tcp_inspect: 0,
  client_authentication: "NONE",
  client_ca_tls_container_ref: null,
  client_crl_container_ref: null,
  tls_ciphers: null,
  tls_versions: null,
  alpn_protocols: null,
  hsts_max_age: null,
  hsts_include_subdomains: false,
  hsts_preload: false,
};

const transportOf = ({ protocol }: { protocol: string }) =>
  ["UDP", "SCTP"].includes(protocol) ? protocol : "TCP";

function usePool(job: Job, listener: FakeListener, poolID: string | null): void {
  if (poolID && !job.balancer.pools.some(({ id }) => id === poolID)) throw notFound(POOL, poolID);
  setDefaultPool(job, listener, poolID ? find(job.scope, POOL, poolID) : undefined);
}

export function addListener(job: Job, body: z.output<typeof nestedListener>): FakeListener {
  const { scope, balancer } = job;
  const { default_pool, default_pool_id = null, ...fields } = body;
  const siblings = resolve(scope.cloud.state.listeners, balancer.listeners);
  const listener = job.create(LISTENER, {
    l7policies: [],
    ...newRecord(scope, LISTENER),
    ...DEFAULTS,
    updated_at: scope.cloud.timestamp(),
    sni_container_refs: [],
    insert_headers: {},
    loadbalancers: [{ id: balancer.id }],
    ...fields,
  });
  checkListener(job, listener);
  if (
    siblings.some(
      (other) => other.protocol_port === fields.protocol_port && transportOf(other) === transportOf(fields),
    )
  ) {
    const message = `Another Listener on this Load Balancer is already using protocol ${fields.protocol} and protocol_port ${fields.protocol_port}`;
    throw octaviaError(409, message);
  }
  job.set(balancer, { listeners: [...balancer.listeners, { id: listener.id }] });
  usePool(
    job,
    listener,
    default_pool ? addPool(job, parse(scope, nestedPool, default_pool)).id : default_pool_id,
  );
  return listener;
}

export const listeners: Resource<FakeListener> = {
  kind: LISTENER,
  filters: [
    "loadbalancer_id",
    "load_balancer_id",
    "protocol",
    "protocol_port",
    "default_pool_id",
    "connection_limit",
  ],
  create(scope, body) {
    const { loadbalancer_id, ...fields } = parse(scope, newListener, body);
    return changePart(scope, find(scope, BALANCER, loadbalancer_id), (job) => addListener(job, fields));
  },
  update(scope, listener, body) {
    const fields = parse(scope, changeable, body);
    changePart(scope, balancerOf(scope, listener), (job) => {
      if (fields.default_pool_id !== undefined) usePool(job, listener, fields.default_pool_id);
      job.update(LISTENER, listener, fields);
      checkListener(job, listener);
    });
  },
  // Its pool stays behind.
  remove: (scope, listener) =>
    changePart(scope, balancerOf(scope, listener), (job) =>
      job.remove(LISTENER, listener, () => {
        setDefaultPool(job, listener, undefined);
        scope.cloud.state.listeners.delete(listener.id);
        job.balancer.listeners = without(job.balancer.listeners, listener);
      }),
    ),
  show: ({ state }, listener) => ({
    ...listener,
    default_pool_id: state.pools.get(listener.default_pool_id ?? "")?.id ?? null,
  }),
};

function checkCertificate(scope: Scope, { protocol, default_tls_container_ref: reference }: FakeListener) {
  const terminates = protocol === "TERMINATED_HTTPS";
  if (terminates && !reference)
    throw invalid(
      "An SNI or default certificate container reference must be provided for TERMINATED_HTTPS protocol listeners.",
    );
  if (!reference) return;
  if (!terminates)
    throw invalid(`Certificate container references are not allowed on ${protocol} protocol listeners.`);
  const certificate = fetchCertificate(scope, reference);
  if (certificate === "gone") throw octaviaError(400, `Could not retrieve certificate: ['${reference}']`);
  if (certificate === "unusable")
    throw octaviaError(400, "The PKCS12 bundle is unreadable. Please check the PKCS12 bundle validity.");
}

/** Refuses settings that do not go with the listener's protocol or its balancer's addresses. */
function checkListener({ scope, balancer }: Job, listener: FakeListener): void {
  if (
    Object.keys(listener.insert_headers).length > 0 &&
    !["HTTP", "TERMINATED_HTTPS"].includes(listener.protocol)
  )
    throw invalidOption("insert-headers", `a ${listener.protocol} protocol listener.`);
  checkCertificate(scope, listener);
  const families = addressesOf(balancer).map(familyOf);
  const stray = listener.allowed_cidrs?.find((cidr) => !families.includes(parseCIDR(cidr)?.family));
  if (stray)
    throw invalid(`CIDR ${stray} IP version incompatible with all VIPs ${balancer.vip_address} IP version.`);
}
