import { type ApiClient, type RouteEntry, urlPath } from "@mooring/core/driver";
import { z } from "zod";
import { actionReply, getAction, pendingAction } from "./actions.ts";
import { collection, type Signal } from "./client.ts";

const networkSchema = z.object({
  id: z.int(),
  name: z.string(),
  ip_range: z.string(),
  labels: z.record(z.string(), z.string()),
  subnets: z.array(z.object({ type: z.string(), ip_range: z.string().nullish() })),
  routes: z.array(z.object({ destination: z.string(), gateway: z.string() })),
  servers: z.array(z.int()),
});

const networkReply = z.object({ network: networkSchema });

export type WireNetwork = z.output<typeof networkSchema>;

export function networksApi(client: ApiClient) {
  const networks = collection(client, "networks", networkSchema);
  return {
    list: networks.list,
    async get(id: number, signal: Signal): Promise<WireNetwork> {
      const request = {
        operation: "get network",
        path: urlPath`/networks/${id}`,
        schema: networkReply,
        signal,
      };
      return (await client.request(request)).network;
    },
    /** Replaces all labels. It is sent once, since a later try would replace newer ones. */
    async setLabels(id: number, labels: WireNetwork["labels"], signal: Signal): Promise<void> {
      await client.request({
        operation: "update network",
        method: "PUT",
        path: urlPath`/networks/${id}`,
        body: { labels },
        schema: z.unknown(),
        repeatable: false,
        signal,
      });
    },
    async changeRoute(id: number, command: "add_route" | "delete_route", route: RouteEntry, signal: Signal) {
      const { action } = await client.request({
        operation: command.replace("_", " "),
        method: "POST",
        path: urlPath`/networks/${id}/actions/${command}`,
        body: { destination: route.destinationCIDR, gateway: route.nextHop },
        schema: actionReply,
        signal,
      });
      return pendingAction(action, (id, stop) => getAction(client, id, stop));
    },
  };
}

export type NetworksApi = ReturnType<typeof networksApi>;
