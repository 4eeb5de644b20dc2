import { z } from "zod";
import { cidrField, integerField, textField } from "../fields.ts";
import { octaviaError } from "./errors.ts";
import { changePart, type Job } from "./job.ts";
import {
  BALANCER,
  balancerOf,
  find,
  LISTENER,
  newRecord,
  notFound,
  POOL,
  resolve,
  without,
} from "./kinds.ts";
import { checkListener } from "./listener-checks.ts";
import { addPool, nestedPool, setDefaultPool } from "./pools.ts";
import { checkProviderTakes } from "./providers.ts";
import type { FakeListener } from "./records.ts";
import type { Resource } from "./resource.ts";
import { commonFields, parse } from "./versions.ts";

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
    ...newRecord(scope, LISTENER),
    ...DEFAULTS,
    updated_at: scope.cloud.timestamp(),
    sni_container_refs: [],
    l7policies: [],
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
  checkProviderTakes(balancer, fields);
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
    const { default_pool_id, ...fields } = parse(scope, changeable, body);
    changePart(scope, balancerOf(scope, listener), (job) => {
      job.update(listener, fields);
      checkListener(job, listener);
      checkProviderTakes(job.balancer, fields);
      if (default_pool_id !== undefined) usePool(job, listener, default_pool_id);
    });
  },
  // Its pool stays behind.
  remove: (scope, listener) =>
    changePart(scope, balancerOf(scope, listener), (job) =>
      job.remove(listener, () => {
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
