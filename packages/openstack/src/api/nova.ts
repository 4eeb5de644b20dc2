import { isCloudError } from "@mooring/core";
import { type ApiClient, type ApiFault, unlessNotFound, urlPath } from "@mooring/core/driver";
import { z } from "zod";
import { orBadToken, type Signal } from "./keystone.ts";
import { type ListOptions, reader, versionNumber, type Write, writer } from "./resources.ts";

const text = z.string().nullish();
const size = z.number().optional();

const serverSchema = z.compile(
  z.object({
    id: z.string(),
    status: z.string(),
    /** Missing, as is most of the rest, while the server's cell is down. */
    name: text,
    tenant_id: text,
    created: text,
    hostId: text,
    /** Has an ID before microversion 2.47, and the rest from then on. */
    flavor: z.object({ id: text, original_name: text, vcpus: size, ram: size, disk: size }).nullish(),
    /** An empty text for a server that boots from a volume. */
    image: z.union([z.object({ id: text }), z.literal("")]).nullish(),
    metadata: z
      .record(
        z.string(),
        text.transform((value) => value ?? ""),
      )
      .nullish(),
    tags: z.array(z.string()).nullish(),
    fault: z.object({ message: text }).nullish(),
    accessIPv4: text,
    accessIPv6: text,
    addresses: z
      .record(z.string(), z.array(z.object({ addr: z.string(), "OS-EXT-IPS:type": text })))
      .nullish(),
    "OS-EXT-AZ:availability_zone": text,
    "OS-EXT-STS:task_state": text,
    "OS-SRV-USG:launched_at": text,
    "os-extended-volumes:volumes_attached": z
      .array(z.object({ id: z.string(), delete_on_termination: z.boolean().optional() }))
      .nullish(),
  }),
);

export type WireServer = z.output<typeof serverSchema>;

export const SERVERS = { path: "/servers", many: "servers", one: "server", schema: serverSchema };
const FLAVORS = {
  path: "/flavors",
  many: "flavors",
  one: "flavor",
  schema: z.object({ id: z.string(), name: z.string() }),
};

export const FLAVOR_DETAILS = {
  ...FLAVORS,
  schema: FLAVORS.schema.extend({ vcpus: z.number(), ram: z.number(), disk: z.number() }),
};

export type WireFlavor = z.output<typeof FLAVOR_DETAILS.schema>;

const createdReply = z.object({ server: z.object({ id: z.string() }) });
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
  const write = (request: Write & { repeatable?: boolean }, signal: Signal) =>
    client.request({ ...request, headers, schema: z.unknown(), signal });
  return {
    takesVolumeType: versionNumber(microversion ?? "2.1") >= versionNumber("2.67"),
    listServers: (signal: Signal, options?: ListOptions<WireServer>) =>
      servers.list({}, signal, { ...options, path: "/servers/detail" }),
    getServer: servers.get,
    listFlavors: (signal: Signal) => reader(client, FLAVORS).list({}, signal),
    listFlavorDetails: (signal: Signal) =>
      reader(client, FLAVOR_DETAILS).list({}, signal, { path: "/flavors/detail" }),
    async createServer(
      request: { body: object; redact(text: string): string },
      signal: Signal,
    ): Promise<string> {
      const call = { operation: "create server", method: "POST", path: "/servers", headers } as const;
      return (await client.request({ ...call, ...request, schema: createdReply, signal })).server.id;
    },
    deleteServer: (id: string, signal: Signal) => unlessNotFound(write(writer(SERVERS).delete(id), signal)),
    act: (id: string, operation: string, body: object, signal: Signal) =>
      write({ operation, method: "POST", path: urlPath`/servers/${id}/action`, body }, signal),
    /** Leaves the other keys as they are, so it is safe to send twice. */
    setMetadata(id: string, metadata: Readonly<Record<string, string>>, signal: Signal) {
      const path = urlPath`/servers/${id}/metadata`;
      return write(
        { operation: "set metadata", method: "POST", path, body: { metadata }, repeatable: true },
        signal,
      );
    },
    removeMetadata(id: string, key: string, signal: Signal) {
      const path = urlPath`/servers/${id}/metadata/${key}`;
      return unlessNotFound(write({ operation: "remove metadata", method: "DELETE", path }, signal));
    },
  };
}

export type NovaApi = ReturnType<typeof novaApi>;

/** Where Nova's words say more than its status. Cinder reports a quota with a 413. */
const MEANINGS: readonly ({ statuses: readonly number[]; words: RegExp } & Pick<
  ApiFault,
  "code" | "hint"
>)[] = [
  { statuses: [403, 413], words: /quota|maximum number of|over the limit/i, code: "quota-exceeded" },
  {
    statuses: [403],
    words: /zero disk/,
    code: "rejected",
    hint: "Set bootVolume, or choose a type that has a disk.",
  },
  { statuses: [409], words: /task_state|vm_state building/, code: "busy" },
  {
    statuses: [409],
    words: /is locked/,
    code: "rejected",
    hint: 'Unlock it with "openstack server unlock".',
  },
  {
    statuses: [409],
    words: /vm_state/,
    hint: "Nova allows this only in other states. Start or reset the server first.",
  },
];

const novaErrorBody = z.record(z.string(), z.object({ code: z.number(), message: z.string() }));

export const novaFault = orBadToken((body, status) => {
  const [entry] = Object.entries(novaErrorBody.safeParse(body).data ?? {});
  if (!entry) return undefined;
  const [cloudCode, { message }] = entry;
  // A wrong path is a 404 too, and must never pass for a deleted server.
  const isAboutThePath =
    status === 404 && (cloudCode !== "itemNotFound" || /^The resource could not be found/.test(message));
  if (isAboutThePath) return undefined;
  const meaning = MEANINGS.find(({ statuses, words }) => statuses.includes(status) && words.test(message));
  return { cloudCode, message, code: meaning?.code, hint: meaning?.hint };
});
