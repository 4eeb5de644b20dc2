import { isCloudError } from "@mooring/core";
import type { ApiClient } from "@mooring/core/driver";
import { z } from "zod";
import { orBadToken, type Signal } from "./keystone.ts";
import { reader, versionNumber } from "./resources.ts";

const text = z.string().nullish();

const serverSchema = z.object({
  id: z.string(),
  status: z.string(),
  /** Missing, as is most of the rest, while the server's cell is down. */
  name: text,
  tenant_id: text,
  flavor: z.object({ id: text, original_name: text }).nullish(),
  metadata: z.object({ hostname: text }).nullish(),
  accessIPv4: text,
  accessIPv6: text,
  addresses: z.record(z.string(), z.array(z.object({ addr: z.string(), "OS-EXT-IPS:type": text }))).nullish(),
  "OS-EXT-AZ:availability_zone": text,
});

export type WireServer = z.output<typeof serverSchema>;

export const SERVERS = { path: "/servers", many: "servers", one: "server", schema: serverSchema };
export const FLAVORS = {
  path: "/flavors",
  many: "flavors",
  one: "flavor",
  schema: z.object({ id: z.string(), name: z.string() }),
};

const versionReply = z.object({ version: z.object({ version: z.string() }) });

/** 2.69 shows servers whose cell is down instead of hiding them. 2.47 names a server's flavor. */
const WANTED_MICROVERSIONS = ["2.69", "2.47"];

/** `undefined` for a Nova that has neither, or does not say. */
export async function chooseMicroversion(root: ApiClient, signal: Signal): Promise<string | undefined> {
  try {
    const { version } = await root.request({
      operation: "get version",
      path: "/v2.1/",
      schema: versionReply,
      signal,
    });
    return WANTED_MICROVERSIONS.find((wanted) => versionNumber(wanted) <= versionNumber(version.version));
  } catch (error) {
    if (isCloudError(error, "bad-response", "not-found", "forbidden")) return undefined;
    throw error;
  }
}

export function novaApi(client: ApiClient, microversion: string | undefined) {
  const headers = microversion
    ? { "openstack-api-version": `compute ${microversion}`, "x-openstack-nova-api-version": microversion }
    : undefined;
  const servers = reader(client, SERVERS, headers);
  return {
    listServers: (signal: Signal) => servers.list({}, signal, "/servers/detail"),
    getServer: servers.get,
    listFlavors: (signal: Signal) => reader(client, FLAVORS).list({}, signal),
  };
}

const novaErrorBody = z.record(z.string(), z.object({ code: z.number(), message: z.string() }));

export const novaFault = orBadToken((body, status) => {
  const [entry] = Object.entries(novaErrorBody.safeParse(body).data ?? {});
  if (!entry) return undefined;
  const [cloudCode, { message }] = entry;
  // A wrong path is a 404 too, and must never pass for a deleted server.
  const isAboutThePath =
    status === 404 && (cloudCode !== "itemNotFound" || /^The resource could not be found/.test(message));
  if (isAboutThePath) return undefined;
  // Nova says this with a 403, and Cinder with a 413.
  const isQuota = (status === 403 || status === 413) && /quota|maximum number of/i.test(message);
  return { cloudCode, message, code: isQuota ? "quota-exceeded" : undefined };
});
