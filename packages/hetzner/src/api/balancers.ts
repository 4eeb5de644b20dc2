import { type ApiClient, unlessNotFound, urlPath } from "@mooring/core/driver";
import { z } from "zod";
import { type Action, actionSchema, getAction, inBatches } from "./actions.ts";
import { collection, PAGE_SIZE, type Signal } from "./client.ts";
import { locationSchema } from "./servers.ts";

const labelsSchema = z.record(z.string(), z.string());

const typeSchema = z.object({
  id: z.int(),
  name: z.string(),
  max_services: z.int(),
  max_targets: z.int(),
  max_assigned_certificates: z.int(),
  deprecation: z.object({ unavailable_after: z.string() }).nullish(),
});

const serviceSchema = z.object({
  protocol: z.string(),
  listen_port: z.int(),
  destination_port: z.int(),
  proxyprotocol: z.boolean(),
  health_check: z.object({
    protocol: z.string(),
    port: z.int(),
    interval: z.number(),
    timeout: z.number(),
    retries: z.int(),
    http: z
      .object({
        domain: z.string().nullish(),
        path: z.string().optional(),
        status_codes: z.array(z.string()).nullish(),
        tls: z.boolean().optional(),
      })
      .nullish(),
  }),
  http: z
    .object({
      cookie_name: z.string(),
      cookie_lifetime: z.int(),
      timeout_idle: z.int(),
      sticky_sessions: z.boolean(),
      redirect_http: z.boolean(),
      certificates: z.array(z.int()),
    })
    .partial()
    .nullish(),
});

const healthSchema = z
  .array(z.object({ listen_port: z.int().optional(), status: z.string().optional() }))
  .nullish();

const targetSchema = z.object({
  type: z.string(),
  server: z.object({ id: z.int(), ip: z.string().nullish() }).nullish(),
  ip: z.object({ ip: z.string() }).nullish(),
  use_private_ip: z.boolean().nullish(),
  health_status: healthSchema,
  /** The servers that a label selector matches. */
  targets: z.array(z.object({ health_status: healthSchema })).nullish(),
});

const addressSchema = z.object({ ip: z.string().nullish(), dns_ptr: z.string().nullish() }).nullish();

const balancerSchema = z.object({
  id: z.int(),
  name: z.string(),
  labels: labelsSchema,
  load_balancer_type: typeSchema,
  location: locationSchema,
  algorithm: z.object({ type: z.string() }),
  protection: z.object({ delete: z.boolean() }),
  public_net: z.object({ enabled: z.boolean(), ipv4: addressSchema, ipv6: addressSchema }),
  private_net: z.array(z.object({ network: z.int(), ip: z.string() })),
  services: z.array(serviceSchema),
  targets: z.array(targetSchema),
});

const certificateSchema = z.object({
  id: z.int(),
  name: z.string(),
  labels: labelsSchema,
  type: z.string().optional(),
  created: z.string(),
  domain_names: z.array(z.string()),
  status: z
    .object({
      issuance: z.string().optional(),
      renewal: z.string().optional(),
      error: z.object({ message: z.string().optional() }).nullish(),
    })
    .nullish(),
  used_by: z.array(z.object({ id: z.int() })),
});

/** A network, as far as it decides where a balancer can join it. */
const subnetsSchema = z.object({
  name: z.string(),
  subnets: z.array(
    z.object({
      type: z.string(),
      ip_range: z.string().nullish(),
      network_zone: z.string(),
      gateway: z.string(),
    }),
  ),
});

export type Labels = Readonly<Record<string, string>>;
export type WireBalancer = z.output<typeof balancerSchema>;
export type WireBalancerType = z.output<typeof typeSchema>;
export type WireCertificate = z.output<typeof certificateSchema>;
export type WireLocation = z.output<typeof locationSchema>;
export type WireService = z.output<typeof serviceSchema>;
export type WireSubnets = z.output<typeof subnetsSchema>;
export type WireTarget = z.output<typeof targetSchema>;

/** A write to a balancer or a certificate, as plain data. */
export interface Write {
  readonly operation: string;
  readonly method: "POST" | "PUT" | "DELETE";
  readonly path: string;
  readonly body?: Readonly<Record<string, unknown>> | undefined;
}

type Collection = "load_balancers" | "certificates";

const singular = (name: Collection) => (name === "certificates" ? "certificate" : "load balancer");

export const writes = {
  create: (name: Collection, body: Write["body"]): Write => ({
    operation: `create ${singular(name)}`,
    method: "POST",
    path: `/${name}`,
    body,
  }),
  update: (name: Collection, id: number, body: { name?: string; labels: Labels }): Write => ({
    operation: `update ${singular(name)}`,
    method: "PUT",
    path: urlPath`/${name}/${id}`,
    body,
  }),
  delete: (name: Collection, id: number): Write => ({
    operation: `delete ${singular(name)}`,
    method: "DELETE",
    path: urlPath`/${name}/${id}`,
  }),
  action: (name: Collection, id: number, command: string, body?: Write["body"]): Write => ({
    operation: command.replaceAll("_", " "),
    method: "POST",
    path: urlPath`/${name}/${id}/actions/${command}`,
    body,
  }),
};

/** Some writes answer with an action, some with the resource alone, and some with nothing. */
const writeReply = z.object({ action: actionSchema.nullish() }).optional();

const balancerReply = z.object({ load_balancer: balancerSchema });
const subnetsReply = z.object({ network: subnetsSchema });

export function balancersApi(client: ApiClient) {
  const actions = collection(client, "actions", actionSchema, "/load_balancers/actions");
  return {
    balancers: collection(client, "load_balancers", balancerSchema),
    certificates: collection(client, "certificates", certificateSchema),
    types: collection(client, "load_balancer_types", typeSchema),
    locations: collection(client, "locations", locationSchema),
    async getBalancer(id: number, signal: Signal): Promise<WireBalancer | undefined> {
      const request = { operation: "get load balancer", path: urlPath`/load_balancers/${id}` };
      return (await unlessNotFound(client.request({ ...request, schema: balancerReply, signal })))
        ?.load_balancer;
    },
    async getSubnets(id: number, signal: Signal): Promise<WireSubnets> {
      const request = { operation: "get network", path: urlPath`/networks/${id}` };
      return (await client.request({ ...request, schema: subnetsReply, signal })).network;
    },
    getAction: (id: number, signal: Signal) => getAction(client, id, signal),
    /** Those of these actions that are on a balancer. */
    listActions: (ids: readonly number[], signal: Signal) =>
      inBatches(ids, PAGE_SIZE, (id) => actions.list({ id }, signal)),
    async send(write: Write, signal: Signal): Promise<Action | undefined> {
      const sending = client.request({ ...write, schema: writeReply, signal });
      const reply = await (write.method === "DELETE" ? unlessNotFound(sending) : sending);
      return reply?.action ?? undefined;
    },
  };
}

export type BalancersApi = ReturnType<typeof balancersApi>;
