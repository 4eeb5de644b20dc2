import { type ApiClient, unlessNotFound, urlPath } from "@mooring/core/driver";
import { z } from "zod";
import { type Action, actionReply, actionSchema, inBatches } from "./actions.ts";
import { collection, PAGE_SIZE, type Signal } from "./client.ts";

export const locationSchema = z.object({ id: z.int(), name: z.string(), network_zone: z.string() });

const placeSchema = z.object({ name: z.string(), network_zone: z.string().optional() });
const addressSchema = z.object({ ip: z.string().nullish() }).nullish();

const serverSchema = z.object({
  id: z.int(),
  name: z.string(),
  status: z.string(),
  created: z.string().nullish(),
  labels: z.record(z.string(), z.string()).nullish(),
  server_type: z
    .object({
      id: z.int().nullish(),
      name: z.string(),
      cores: z.number().nullish(),
      memory: z.number().nullish(),
    })
    .nullish(),
  /** Smaller than its type's disk after a resize that left the disk alone. */
  primary_disk_size: z.number().nullish(),
  image: z.object({ id: z.int(), name: z.string().nullish() }).nullish(),
  placement_group: z.object({ name: z.string() }).nullish(),
  location: placeSchema.nullish(),
  /** What `location` replaced. Proxies and recordings of the API may still have only this. */
  datacenter: z.object({ location: placeSchema }).nullish(),
  public_net: z.object({ ipv4: addressSchema, ipv6: addressSchema }).nullish(),
  private_net: z
    .array(z.object({ network: z.int(), ip: z.string(), alias_ips: z.array(z.string()).nullish() }))
    .nullish(),
});

const serverReply = z.object({ server: serverSchema });

export type WireServer = z.output<typeof serverSchema>;

/** The request that creates a server, and what keeps its user data out of an error. */
export interface NewServer {
  readonly body: object;
  redact(text: string): string;
}

const createdReply = z.object({
  server: z.object({ id: z.int() }),
  action: actionSchema,
  next_actions: z.array(actionSchema).nullish(),
});

/** `/actions` has no pages, and hcloud-go asks it for this many at a time. */
const ACTIONS_AT_ONCE = 25;

export function serversApi(client: ApiClient) {
  const servers = collection(client, "servers", serverSchema);
  const actions = collection(client, "actions", actionSchema, "/servers/actions");
  return {
    // In ID order, a new server lands on the last page and moves no other.
    list: (signal: Signal) => servers.list({ sort: "id:asc" }, signal),
    async get(id: number, signal: Signal): Promise<WireServer | undefined> {
      const request = { operation: "get server", path: urlPath`/servers/${id}`, schema: serverReply, signal };
      return (await unlessNotFound(client.request(request)))?.server;
    },
    create({ body, redact }: NewServer, signal: Signal) {
      const request = { operation: "create server", method: "POST", path: "/servers" } as const;
      return client.request({ ...request, body, redact, schema: createdReply, signal });
    },
    /** Replaces all labels. It is sent once, since a later try would replace newer ones. */
    async setLabels(id: number, labels: Readonly<Record<string, string>>, signal: Signal): Promise<void> {
      const request = { operation: "update server", method: "PUT", path: urlPath`/servers/${id}` } as const;
      await client.request({ ...request, body: { labels }, schema: z.unknown(), repeatable: false, signal });
    },
    /** `undefined` if it is gone already. */
    async delete(id: number, signal: Signal): Promise<Action | undefined> {
      const request = {
        operation: "delete server",
        method: "DELETE",
        path: urlPath`/servers/${id}`,
      } as const;
      return (await unlessNotFound(client.request({ ...request, schema: actionReply.partial(), signal })))
        ?.action;
    },
    async act(id: number, command: string, signal: Signal): Promise<Action> {
      const path = urlPath`/servers/${id}/actions/${command}`;
      const request = { operation: `${command} server`, method: "POST", path } as const;
      return (await client.request({ ...request, schema: actionReply, signal })).action;
    },
    serverActions: (ids: readonly number[], signal: Signal) =>
      inBatches(ids, PAGE_SIZE, (id) => actions.list({ id }, signal)),
    /** Also those of other resources, such as the one that applies a firewall to a new server. */
    anyActions: (ids: readonly number[], signal: Signal) =>
      inBatches(ids, ACTIONS_AT_ONCE, async (id) => {
        const schema = z.object({ actions: z.array(actionSchema) });
        return (
          await client.request({ operation: "list actions", path: "/actions", query: { id }, schema, signal })
        ).actions;
      }),
    unsuccessfulActions: (signal: Signal) =>
      actions.list({ status: ["running", "error"], sort: "id:asc" }, signal),
    actionsOf: async (id: number, signal: Signal) =>
      (await unlessNotFound(
        collection(client, "actions", actionSchema, urlPath`/servers/${id}/actions`).list(
          { sort: "id:asc" },
          signal,
        ),
      )) ?? [],
  };
}

export type ServersApi = ReturnType<typeof serversApi>;
