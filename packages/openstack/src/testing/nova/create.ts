import { randomUUID } from "node:crypto";
import { canonicalIP } from "@mooring/core/driver";
import { type FakeReply, Refusal } from "@mooring/core/testing";
import { z } from "zod";
import { hexID, isAtQuota, store, where } from "../cloud.ts";
import { lookUpImage } from "../glance.ts";
import { unwrap } from "../requests.ts";
import type { NovaBuildFailure } from "../types.ts";
import { findKeyPair } from "./key-pairs.ts";
import {
  type Connection,
  connect,
  connectionField,
  defaultConnections,
  findConnection,
  findSecurityGroup,
} from "./networking.ts";
import type { FakeFlavor, FakeNovaServer } from "./records.ts";
import {
  checkMetadataQuota,
  lacking,
  metadataField,
  nameField,
  parseBody,
  refuseEarlyFields,
  tagsField,
} from "./requests.ts";
import {
  createServer,
  linksTo,
  type NovaCall,
  newReservationID,
  novaError,
  portsOf,
  releasePort,
} from "./servers.ts";

const MAX_COUNT = 1000;

const LACKING = [
  "personality",
  "block_device_mapping",
  "trusted_image_certificates",
  "host",
  "hypervisor_hostname",
];

export function refuseLackingFields({ body }: NovaCall, key: string): void {
  const field = LACKING.find((each) => unwrap(unwrap(body, key), each) !== undefined);
  if (field) throw lacking(`the field ${field}`);
}

export const userDataField = z.base64().max(65_535);

/** What a new server, an update and a rebuild all take. */
export const settingsFields = z
  .strictObject({
    name: nameField,
    description: z.string().max(255).nullable(),
    hostname: z.hostname(),
    accessIPv4: z.ipv4(),
    accessIPv6: z.ipv6().transform(canonicalIP),
    "OS-DCF:diskConfig": z.enum(["AUTO", "MANUAL"]),
  })
  .partial();

/** The microversion that brought a setting. */
export const SINCE = { description: 19, hostname: 90 };

/** There is no guest to give it to, so it shows only in the reply, as in Nova. */
export const passwordField = z.string().default(() => hexID().slice(0, 12));

const flag = z.union([z.boolean(), z.stringbool()]);
const integer = z.coerce.number().int();

const bootVolume = z.strictObject({
  boot_index: integer.pipe(z.literal(0)),
  source_type: z.literal("image"),
  destination_type: z.literal("volume"),
  uuid: z.string(),
  volume_size: integer.positive(),
  volume_type: z.string().optional(),
  delete_on_termination: flag.default(false),
});

const createBody = z.strictObject({
  server: settingsFields.extend({
    name: nameField,
    adminPass: passwordField,
    imageRef: z.guid().or(z.literal("")).default(""),
    flavorRef: z.union([z.string(), z.int().transform(String)]),
    networks: z.union([z.array(connectionField), z.enum(["auto", "none"])]).optional(),
    security_groups: z.array(z.strictObject({ name: nameField })).default([]),
    block_device_mapping_v2: z.array(z.unknown()).default([]),
    availability_zone: nameField.optional(),
    metadata: metadataField.default({}),
    tags: tagsField.default([]),
    key_name: nameField.optional(),
    user_data: userDataField.optional(),
    config_drive: flag.default(false),
    min_count: integer.positive().default(1),
    max_count: integer.positive().optional(),
    return_reservation_id: flag.default(false),
  }),
  "os:scheduler_hints": z.looseObject({ group: z.guid().optional() }).default({}),
});

type Fields = z.output<typeof createBody>["server"];
type BootVolume = z.output<typeof bootVolume>;

function readRequest(call: NovaCall) {
  const { body, minor } = call;
  refuseLackingFields(call, "server");
  refuseEarlyFields(call, "server", { ...SINCE, tags: 52 });
  const { server, "os:scheduler_hints": hints } = parseBody(createBody, body);
  if (Object.keys(hints).some((key) => key !== "group")) throw lacking("other scheduler hints than group");
  const { min_count, max_count = min_count } = server;
  if (min_count > max_count) throw novaError(400, "min_count must be <= max_count");
  if (minor >= 37 ? server.networks === undefined : typeof server.networks === "string")
    throw novaError(400, "Invalid input for field/attribute networks.");
  return { fields: server, groupID: hints.group };
}

function readBootVolume({ block_device_mapping_v2: devices, imageRef }: Fields, minor: number) {
  // The `openstack` command spells out the local disk that Nova would make anyway.
  const local = z.object({ uuid: z.literal(imageRef), destination_type: z.literal("local") });
  const [device, ...others] = devices.filter((each) => !local.safeParse(each).success);
  if (device === undefined) return undefined;
  const { data } = bootVolume.safeParse(device);
  if (!data || others.length > 0) throw lacking("other block devices than one boot volume from an image");
  if (data.volume_type !== undefined && minor < 67)
    throw novaError(400, "Additional properties are not allowed ('volume_type' was unexpected)");
  if (imageRef) throw novaError(400, "Block Device Mapping is Invalid: Boot sequence is not valid.");
  return data;
}

function findConnections(call: NovaCall, { networks = "auto" }: Fields): Connection[] {
  if (networks === "none") return [];
  if (networks === "auto" || networks.length === 0) return defaultConnections(call);
  return networks.map((asked) => findConnection(call, asked, 400));
}

export function checkImage(call: NovaCall, id: string, flavor: FakeFlavor, volume?: BootVolume): void {
  if (!id) throw novaError(400, "Missing imageRef attribute");
  const image = lookUpImage(call, id);
  if (!image) throw novaError(400, "Can not find requested image");
  if (image.status !== "active") throw novaError(400, `Image ${id} is not active.`);
  if (image.min_ram > flavor.ram) throw novaError(400, "Flavor's memory is too small for requested image.");
  if (!volume && flavor.disk === 0)
    throw novaError(403, "Only volume-backed servers are allowed for flavors with zero disk.");
  if (image.min_disk > (volume?.volume_size ?? flavor.disk))
    throw novaError(400, "The disk is smaller than the minimum size specified in image metadata.");
}

/** As many servers as the quotas allow, and no fewer than `min_count`. */
function countAllowed({ cloud, projectID }: NovaCall, flavor: FakeFlavor, fields: Fields): number {
  let count = fields.max_count ?? fields.min_count;
  const costs = { instances: () => 1, cores: (of: FakeFlavor) => of.vcpus, ram: (of: FakeFlavor) => of.ram };
  for (const resource of ["instances", "cores", "ram"] as const) {
    const limit = cloud.quotas.get(resource) ?? -1;
    if (limit < 0) continue;
    const own = where(cloud.servers, (server) => server.projectID === projectID);
    const used = own.reduce((sum, server) => sum + costs[resource](server.flavor), 0);
    const asked = costs[resource](flavor) * fields.min_count;
    count = Math.min(count, Math.floor((limit - used) / costs[resource](flavor)));
    if (used + asked <= limit) continue;
    const message = `Quota exceeded for ${resource}: Requested ${asked}, but already used ${used} of ${limit} ${resource}`;
    throw novaError(403, message);
  }
  if (count > MAX_COUNT) throw lacking(`more than ${MAX_COUNT} servers in one request`);
  return count;
}

export function create(call: NovaCall): FakeReply {
  const { cloud, minor } = call;
  const { fields, groupID } = readRequest(call);
  const { availability_zone: zone, key_name, flavorRef } = fields;
  const flavor = cloud.flavors.get(flavorRef);
  if (!flavor) throw novaError(400, `Flavor ${flavorRef} could not be found.`);
  const volume = readBootVolume(fields, minor);
  checkImage(call, volume?.uuid ?? fields.imageRef, flavor, volume);
  if (zone !== undefined && !cloud.zones.has(zone))
    throw novaError(400, "The requested availability zone is not available");
  if (key_name !== undefined && !findKeyPair(call, key_name))
    throw novaError(400, "Invalid key_name provided.");
  if (groupID !== undefined && cloud.state.serverGroups.get(groupID)?.project_id !== call.projectID)
    throw novaError(400, `Instance group ${groupID} could not be found.`);
  const connections = findConnections(call, fields);
  const groups = fields.security_groups.map(({ name }) => findSecurityGroup(call, name, 400));
  checkMetadataQuota(fields.metadata);
  const count = countAllowed(call, flavor, fields);
  if (count > 1 && connections.some((each) => "port" in each || each.address))
    throw novaError(400, "Unable to launch multiple instances with a single configured port or address.");
  if (connections.some((each) => "network" in each) && isAtQuota(call, "port", cloud.state.ports.values()))
    throw novaError(403, "Maximum number of ports exceeded");

  const { "OS-DCF:diskConfig": diskConfig = "MANUAL", adminPass } = fields;
  const reservationID = newReservationID();
  const [id] = Array.from({ length: count }, (_, index) => {
    const server = createServer(call, {
      ...fields,
      name: count > 1 ? `${fields.name}-${index + 1}` : fields.name,
      description: minor >= 19 ? (fields.description ?? null) : fields.name,
      imageID: fields.imageRef,
      reservationID,
      diskConfig,
      flavor,
      zone,
      group: groupID,
      status: "BUILD",
      listedAt: cloud.clock.now() + cloud.options.listLagMs,
    });
    build(call, server, { connections, groups, volume });
    return server.id;
  });
  if (fields.return_reservation_id) return { status: 202, body: { reservation_id: reservationID } };
  const created = {
    id,
    links: linksTo(cloud, `servers/${id}`),
    "OS-DCF:diskConfig": diskConfig,
    security_groups: groups.length > 0 ? fields.security_groups : [{ name: "default" }],
    adminPass,
  };
  return { status: 202, body: { server: created } };
}

interface Parts {
  readonly connections: readonly Connection[];
  readonly groups: string[];
  readonly volume: BootVolume | undefined;
}

/** What Nova does once it has answered. Whatever goes wrong here ends in `ERROR`, with a fault. */
function build(call: NovaCall, server: FakeNovaServer, parts: Parts): void {
  const { cloud } = call;
  const failure = cloud.buildFailures.shift();
  const fault =
    failure?.code === "no-capacity"
      ? `No valid host was found. ${failure.message ?? ""}`
      : allocate(call, server, parts, failure);
  server.task = "spawning";
  cloud.pending.after(cloud.options.buildMs ?? cloud.options.pendingMs, () => {
    if (server.task !== "spawning") return;
    Object.assign(server, { task: null, status: fault ? "ERROR" : "ACTIVE", launched: !fault, fault });
    if (fault) for (const port of portsOf(cloud, server)) releasePort(cloud, server, port);
  });
}

/** Makes the ports and the boot volume, and gives the fault if the build is to fail. */
function allocate(
  call: NovaCall,
  server: FakeNovaServer,
  { connections, groups, volume }: Parts,
  failure?: NovaBuildFailure,
) {
  const { cloud, projectID: project_id } = call;
  const aborted = (reason: string) => `Build of instance ${server.id} aborted: ${reason}`;
  try {
    for (const connection of connections) connect(call, server, connection, groups);
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    return aborted("Failed to allocate the network(s), not rescheduling.");
  }
  if (volume && isAtQuota(call, "volumes", cloud.state.volumes.values()))
    return aborted("VolumeLimitExceeded: Maximum number of volumes allowed exceeded for quota 'volumes'.");
  const staged = failure && aborted(failure.message ?? "The hypervisor failed to start it.");
  if (!volume) return staged;

  const { volume_size: size, volume_type = "__DEFAULT__", uuid: imageID, delete_on_termination } = volume;
  const fields = {
    id: randomUUID(),
    project_id,
    size,
    volume_type,
    imageID,
    serverID: server.id,
    metadata: {},
  };
  const made = store(cloud.state.volumes, {
    ...fields,
    status: failure?.abandonsVolume ? "downloading" : "in-use",
  });
  if (failure?.abandonsVolume) {
    cloud.pending.after((cloud.options.buildMs ?? cloud.options.pendingMs) + 60_000, () => {
      made.status = "available";
    });
    return aborted(
      `Volume ${made.id} did not finish being created even after we waited 187 seconds or 61 attempts. And its status is downloading.`,
    );
  }
  server.volumes.push({ id: made.id, delete_on_termination });
  return staged;
}
