import { type ApiClient, unlessNotFound, urlPath } from "@mooring/core/driver";
import { z } from "zod";
import { collection, type Signal } from "./client.ts";

export const locationSchema = z.object({ id: z.int(), name: z.string(), network_zone: z.string() });

const placeSchema = z.object({ name: z.string(), network_zone: z.string().optional() });
const addressSchema = z.object({ ip: z.string().nullish() }).nullish();

const serverSchema = z.object({
  id: z.int(),
  name: z.string(),
  status: z.string(),
  server_type: z.object({ name: z.string() }).nullish(),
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

export function serversApi(client: ApiClient) {
  const servers = collection(client, "servers", serverSchema);
  return {
    // In ID order, a new server lands on the last page and moves no other.
    list: (signal: Signal) => servers.list({ sort: "id:asc" }, signal),
    async get(id: number, signal: Signal): Promise<WireServer | undefined> {
      const request = { operation: "get server", path: urlPath`/servers/${id}`, schema: serverReply, signal };
      return (await unlessNotFound(client.request(request)))?.server;
    },
  };
}

export type ServersApi = ReturnType<typeof serversApi>;
