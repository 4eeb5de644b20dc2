import { randomUUID } from "node:crypto";
import { type FakeReply, Refusal } from "@mooring/core/testing";
import { z } from "zod";
import { type Cloud, hexID, isAtQuota, store, where } from "../cloud.ts";
import { createPort, removePort } from "../neutron/ports.ts";
import type { FakeNetwork } from "../neutron/records.ts";
import { GROUP, lookUp, NETWORK } from "../neutron/resource.ts";
import { unwrap } from "../requests.ts";
import type { NovaBuildFailure } from "../types.ts";
import { findKeyPair } from "./catalog.ts";
import type { FakeFlavor, FakeNovaServer } from "./records.ts";
import { metadataField, nameField, parseBody, tagsField } from "./requests.ts";
import { boundTo, createServer, linksTo, type NovaCall, novaError, portsOf } from "./servers.ts";

const MAX_USER_DATA = 65_535;
const MAX_METADATA_ITEMS = 128;

/** Fields that Nova has and this fake lacks. They answer 501, so that none is dropped in silence. */
const LACKING = [
  "adminPass",
  "personality",
  "OS-DCF:diskConfig",
  "block_device_mapping",
  "return_reservation_id",
  "trusted_image_certificates",
  "host",
  "hypervisor_hostname",
];
/** The microversion that brought a field. */
const SINCE = { description: 19, tags: 52, hostname: 90 };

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
  server: z.strictObject({
    name: nameField,
    description: z.string().max(255).nullish(),
    hostname: z.hostname().optional(),
    imageRef: z.guid().or(z.literal("")).default(""),
    flavorRef: z.union([z.string(), z.int().transform(String)]),
    networks: z.union([z.array(z.unknown()), z.enum(["auto", "none"])]).optional(),
    security_groups: z.array(z.strictObject({ name: nameField })).default([]),
    block_device_mapping_v2: z.array(z.unknown()).default([]),
    availability_zone: nameField.optional(),
    metadata: metadataField.default({}),
    tags: tagsField.default([]),
    key_name: nameField.optional(),
    user_data: z.base64().max(MAX_USER_DATA).optional(),
    config_drive: flag.default(false),
    accessIPv4: z.ipv4().optional(),
    accessIPv6: z.ipv6().optional(),
    min_count: integer.optional(),
    max_count: integer.optional(),
  }),
  "os:scheduler_hints": z.looseObject({ group: z.guid().optional() }).default({}),
});

type Fields = z.output<typeof createBody>["server"];
type BootVolume = z.output<typeof bootVolume>;

const lacking = (what: string) =>
  new Refusal({
    status: 501,
    body: `This fake does not implement ${what} in a new server. The real cloud may.`,
  });

function readRequest({ body, minor }: NovaCall) {
  const given = Object.keys(Object(unwrap(body, "server")));
  const unknown = given.find((key) => LACKING.includes(key));
  if (unknown) throw lacking(unknown);
  const [early] = Object.entries(SINCE).find(([key, since]) => given.includes(key) && minor < since) ?? [];
  if (early) throw novaError(400, `Additional properties are not allowed ('${early}' was unexpected)`);
  const { server, "os:scheduler_hints": hints } = parseBody(createBody, body);
  if (Object.keys(hints).some((key) => key !== "group")) throw lacking("other scheduler hints than group");
  if ((server.max_count ?? server.min_count ?? 1) !== 1) throw lacking("a count above 1");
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

function findNetworks(call: NovaCall, { networks = "auto" }: Fields): FakeNetwork[] {
  if (networks === "none") return [];
  if (networks === "auto" || networks.length === 0) {
    const usable = where(
      call.cloud.state.networks,
      (each) => each.project_id === call.projectID || each.shared,
    );
    if (usable.length <= 1) return usable;
    throw novaError(409, "Multiple possible networks found, use a Network ID to be more specific.");
  }
  return networks.map((entry) => {
    const { data } = z.strictObject({ uuid: z.string() }).safeParse(entry);
    if (!data) throw lacking("a network with more than its uuid");
    const network = lookUp(call, NETWORK, data.uuid);
    if (!network) throw novaError(400, `Network ${data.uuid} could not be found.`);
    if (network.subnets.length > 0) return network;
    throw novaError(400, `Network ${data.uuid} requires a subnet in order to boot instances on.`);
  });
}

function findSecurityGroup(call: NovaCall, name: string): string {
  const { securityGroups } = call.cloud.state;
  const named = where(securityGroups, (each) => each.project_id === call.projectID && each.name === name);
  if (named.length > 1) throw novaError(409, `Multiple security_group matches found for name '${name}'.`);
  const group = lookUp(call, GROUP, name) ?? named[0];
  if (group) return group.id;
  throw novaError(400, `Security group ${name} not found.`);
}

function checkImage({ state }: Cloud, id: string, flavor: FakeFlavor, volume: BootVolume | undefined): void {
  if (!id) throw novaError(400, "Missing imageRef attribute");
  const image = state.images.get(id);
  if (!image) throw novaError(400, "Can not find requested image");
  if (image.status !== "active") throw novaError(400, `Image ${id} is not active.`);
  if (image.min_ram > flavor.ram) throw novaError(400, "Flavor's memory is too small for requested image.");
  if (!volume && flavor.disk === 0)
    throw novaError(403, "Only volume-backed servers are allowed for flavors with zero disk.");
  if (image.min_disk > (volume?.volume_size ?? flavor.disk))
    throw novaError(400, "The disk is smaller than the minimum size specified in image metadata.");
}

function checkQuotas({ cloud, projectID }: NovaCall, flavor: FakeFlavor, { metadata }: Fields): void {
  if (Object.keys(metadata).length > MAX_METADATA_ITEMS)
    throw novaError(403, `Maximum number of metadata items exceeds ${MAX_METADATA_ITEMS}`);
  const costs = { instances: () => 1, cores: (of: FakeFlavor) => of.vcpus, ram: (of: FakeFlavor) => of.ram };
  for (const resource of ["instances", "cores", "ram"] as const) {
    const limit = cloud.quotas.get(resource) ?? -1;
    if (limit < 0) continue;
    const own = where(cloud.servers, (server) => server.projectID === projectID);
    const used = own.reduce((sum, server) => sum + costs[resource](server.flavor), 0);
    const asked = costs[resource](flavor);
    if (used + asked <= limit) continue;
    const message = `Quota exceeded for ${resource}: Requested ${asked}, but already used ${used} of ${limit} ${resource}`;
    throw novaError(403, message);
  }
}

export function create(call: NovaCall): FakeReply {
  const { cloud, minor } = call;
  const { fields, groupID } = readRequest(call);
  const { availability_zone: zone, key_name, flavorRef } = fields;
  const flavor = cloud.flavors.get(flavorRef);
  if (!flavor) throw novaError(400, `Flavor ${flavorRef} could not be found.`);
  const volume = readBootVolume(fields, minor);
  checkImage(cloud, volume?.uuid ?? fields.imageRef, flavor, volume);
  if (zone !== undefined && !cloud.zones.has(zone))
    throw novaError(400, "The requested availability zone is not available");
  if (key_name !== undefined && !findKeyPair(call, key_name))
    throw novaError(400, "Invalid key_name provided.");
  if (groupID !== undefined && cloud.state.serverGroups.get(groupID)?.project_id !== call.projectID)
    throw novaError(400, `Instance group ${groupID} could not be found.`);
  const networks = findNetworks(call, fields);
  const groups = fields.security_groups.map(({ name }) => findSecurityGroup(call, name));
  checkQuotas(call, flavor, fields);
  if (networks.length > 0 && isAtQuota(call, "port", cloud.state.ports.values()))
    throw novaError(403, "Maximum number of ports exceeded");

  const server = createServer(call, {
    ...fields,
    description: minor >= 19 ? (fields.description ?? null) : fields.name,
    imageID: fields.imageRef,
    flavor,
    zone,
    group: groupID,
    status: "BUILD",
    listedAt: cloud.clock.now() + cloud.options.listLagMs,
  });
  build(call, server, { networks, groups, volume });
  const created = {
    id: server.id,
    links: linksTo(cloud, `servers/${server.id}`),
    "OS-DCF:diskConfig": "MANUAL",
    security_groups: groups.length > 0 ? fields.security_groups : [{ name: "default" }],
    adminPass: hexID().slice(0, 12),
  };
  return { status: 202, body: { server: created } };
}

interface Parts {
  readonly networks: readonly FakeNetwork[];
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
    if (fault) for (const { id } of portsOf(cloud, server)) removePort(cloud, id);
  });
}

/** Makes the ports and the boot volume, and gives the fault if the build is to fail. */
function allocate(
  call: NovaCall,
  server: FakeNovaServer,
  { networks, groups, volume }: Parts,
  failure?: NovaBuildFailure,
) {
  const { cloud, projectID: project_id } = call;
  const aborted = (reason: string) => `Build of instance ${server.id} aborted: ${reason}`;
  try {
    const port = {
      ...boundTo(server),
      status: "ACTIVE",
      ...(groups.length > 0 && { security_groups: groups }),
    };
    for (const network of networks) createPort(call, network, undefined, structuredClone(port));
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    return aborted("Failed to allocate the network(s), not rescheduling.");
  }
  if (volume && isAtQuota(call, "volumes", cloud.state.volumes.values()))
    return aborted("VolumeLimitExceeded: Maximum number of volumes allowed exceeded for quota 'volumes'.");
  const staged = failure && aborted(failure.message ?? "The hypervisor failed to start it.");
  if (!volume) return staged;

  const { volume_size: size, volume_type = "__DEFAULT__", uuid: imageID, delete_on_termination } = volume;
  const fields = { id: randomUUID(), project_id, size, volume_type, imageID, metadata: {} };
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
