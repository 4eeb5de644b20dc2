import { ApiClient, type ApiRequest, type Connection } from "mooring/core/driver";
import { z } from "zod";

// Puddle is a made-up cloud. These are the fields that we read from its replies.
export const machine = z.object({
  id: z.string(),
  name: z.string(),
  ip: z.string(),
  status: z.enum(["building", "on", "off"]),
  labels: z.record(z.string(), z.string()),
});
export const size = z.object({
  id: z.string(),
  name: z.string(),
  cpus: z.number(),
  memoryMiB: z.number(),
  diskGiB: z.number(),
});
export const route = z.object({ destinationCIDR: z.string(), nextHop: z.string() });
export const balancer = z.object({
  id: z.string(),
  ip: z.string(),
  ready: z.boolean(),
  mark: z.object({ clusterID: z.string(), namespace: z.string(), name: z.string(), uid: z.string() }),
  ports: z.array(
    z.object({ protocol: z.enum(["TCP", "UDP", "SCTP"]), port: z.number(), nodePort: z.number() }),
  ),
  backends: z.array(z.string()),
});
const failure = z.object({ error: z.string() });

type Signal = AbortSignal | undefined;
type Write = Pick<ApiRequest<unknown>, "method" | "path" | "body" | "redact">;
export type Api = ReturnType<typeof createApi>;

/** `ApiClient` adds deadlines, retries and errors with hints, and keeps the token out of them. */
export function createApi(connection: Connection, url: string, token: string) {
  const client = new ApiClient(connection, {
    service: "Puddle",
    baseURL: url,
    requestIDHeader: "x-request-id",
    credentials: async () => ({ headers: { authorization: `Bearer ${token}` }, secrets: [token] }),
    // Only a 404 with Puddle's own body counts as "no such machine".
    readFault(body) {
      const { data } = failure.safeParse(body);
      return data && { cloudCode: data.error, message: data.error };
    },
  });
  return {
    read: <T>(path: string, schema: z.ZodType<T>, signal: Signal) =>
      client.request({ operation: `read ${path}`, path, schema, signal }),
    create: (write: Write, signal: Signal) =>
      client.request({
        operation: `write ${write.path}`,
        method: "POST",
        ...write,
        schema: z.object({ id: z.string() }),
        signal,
      }),
    write: async (write: Write, signal: Signal) =>
      void (await client.request({
        operation: `write ${write.path}`,
        ...write,
        schema: z.unknown(),
        signal,
      })),
  };
}
