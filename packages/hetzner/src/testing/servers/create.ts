import { z } from "zod";
import { findEntry, LOCATIONS, locationOfDatacenter, mustFindLocation } from "../catalog.ts";
import type { Project } from "../cloud.ts";
import { ApiError, limitExceeded, mustFind, refuse, refuseIfNameTaken } from "../errors.ts";
import { checkFirewallCount } from "../firewalls.ts";
import { chooseImage } from "../images.ts";
import { newRecord, setting, store } from "../kit.ts";
import { checkRoomInGroup } from "../placement-groups.ts";
import { bind, elsewhere, givePrimaryIP, IP_TYPES } from "../public-ips.ts";
import type { FakeLocation, FakeServerType, IPType, ServerRecord } from "../records.ts";
import { idField, idOrNameField, isSubdomain, labelsField, parseBody } from "../requests.ts";
import { attachNext, checkAttachable, MAX_VOLUMES_PER_SERVER } from "../volumes.ts";
import { attachToNetwork } from "./networking.ts";

const MAX_USER_DATA_BYTES = 32 * 1024;

export const hostname = z
  .string()
  .refine((name) => isSubdomain(name.toLowerCase()), "must be a valid hostname");

export const userData = z
  .string()
  .refine((text) => Buffer.byteLength(text) <= MAX_USER_DATA_BYTES, "is longer than 32 KiB");

const createBody = z.strictObject({
  name: hostname,
  server_type: idOrNameField,
  image: idOrNameField,
  location: idOrNameField.optional(),
  datacenter: idOrNameField.optional(),
  start_after_create: z.boolean().default(true),
  labels: labelsField.default({}),
  user_data: userData.optional(),
  ssh_keys: z.array(idOrNameField).default([]),
  networks: z.array(idField).default([]),
  volumes: z.array(idField).max(MAX_VOLUMES_PER_SERVER).default([]),
  automount: z.boolean().default(false),
  firewalls: z.array(z.strictObject({ firewall: idField })).default([]),
  placement_group: idField.optional(),
  public_net: z
    .strictObject({
      enable_ipv4: z.boolean().default(true),
      enable_ipv6: z.boolean().default(true),
      ipv4: idField.optional(),
      ipv6: idField.optional(),
    })
    .prefault({}),
});

type Desired = z.output<typeof createBody>;

/** A server has a password only if it was given no key. */
export const passwordUnless = (keys: readonly unknown[] = []) =>
  keys.length === 0 ? "not-a-real-password" : null;

export function createServer(body: unknown, project: Project) {
  const desired = parseBody(createBody, body);
  const server = buildServer(project, desired);
  const volumes = [...new Set(desired.volumes)].map((id) => mustFind(project.volumes, id, "volume"));
  for (const volume of volumes) checkAttachable(volume, server.location);
  project.runner.refuseIfBusy(...volumes.map(({ id }) => ({ id, type: "volume" })));
  const brought = IP_TYPES.flatMap((type) => broughtAddress(project, desired, type, server.location) ?? []);

  // Nothing is refused from here on.
  store(project.servers, server);
  for (const address of brought) bind(address, server);
  for (const type of IP_TYPES) {
    if (server[type] || !desired.public_net[`enable_${type}`]) continue;
    givePrimaryIP(project, server, type, project.cloud.pools.primary[type].take());
  }
  return {
    record: server,
    ...startBuild(project, server, desired),
    root_password: passwordUnless(server.ssh_keys),
  };
}

/** The record is not stored yet, so a refusal leaves nothing behind. */
function buildServer(project: Project, desired: Desired): ServerRecord {
  const { public_net, placement_group, labels } = desired;
  const type =
    findEntry([...project.serverTypes.values()], desired.server_type) ??
    refuse("server_type", "does not exist");
  const image = chooseImage(project, desired.image, type);
  const keys = findKeys(project, desired.ssh_keys);
  const firewalls = [
    ...new Set(desired.firewalls.map(({ firewall }) => mustFind(project.firewalls, firewall, "firewall").id)),
  ];
  checkFirewallCount({ firewalls, labels }, project);
  if (
    !public_net.enable_ipv4 &&
    !public_net.enable_ipv6 &&
    desired.networks.length === 0 &&
    desired.start_after_create
  ) {
    refuse("public_net", "a server needs a public address or a network to start");
  }
  refuseIfNameTaken(project.servers, desired.name);
  if (project.servers.size >= (project.cloud.options.maxServers ?? Number.POSITIVE_INFINITY))
    throw limitExceeded("server");
  if (placement_group) checkRoomInGroup(project, placement_group);
  const server: ServerRecord = {
    ...bareServer(project, desired),
    status: "initializing",
    type: type.name,
    location: chooseLocation(project, type, desired),
    firewalls,
    placement_group,
    image: image.id,
    user_data: desired.user_data,
    ssh_keys: keys.map(({ name }) => name),
    public_keys: keys.map(({ public_key }) => public_key),
  };
  for (const network of desired.networks) attachToNetwork(server, { network, alias_ips: [] }, project)();
  return server;
}

/** What every server starts with, whether the API or a test makes it. */
export function bareServer(
  project: Project,
  named: Parameters<typeof newRecord<string>>[1],
  id = unusedID(project),
) {
  return {
    ...newRecord(project, named, id),
    ipv4: undefined,
    ipv6: undefined,
    primary_ips: {},
    private_net: [],
    protection: { delete: false },
    firewalls: [],
    powerActions: [],
  };
}

/** A test may have given a server the ID that comes next. */
function unusedID(project: Project): number {
  const id = project.cloud.nextID();
  return project.servers.has(id) ? unusedID(project) : id;
}

export function findKeys({ sshKeys }: Project, idsOrNames: readonly string[]) {
  return idsOrNames.map(
    (key) => findEntry([...sshKeys.values()], key) ?? refuse("ssh_keys", "has an unknown key"),
  );
}

/** Without a wish, the server goes where its volumes or addresses are, or else to the first place that has room. */
function chooseLocation(project: Project, type: FakeServerType, desired: Desired): FakeLocation {
  const { datacenter, public_net } = desired;
  if (
    datacenter !== undefined &&
    (desired.location !== undefined || !project.cloud.options.serversHaveDatacenter)
  ) {
    refuse("datacenter", "has been replaced by location");
  }
  const name = desired.location ?? (datacenter && locationOfDatacenter(datacenter));
  const anchor =
    project.volumes.get(desired.volumes[0] ?? 0) ??
    project.primaryIPs.get(public_net.ipv4 ?? public_net.ipv6 ?? 0);
  const asked = name === undefined ? anchor?.location : mustFindLocation(name);
  const offers = type.locations.filter(({ id }) => id === (asked?.id ?? id));
  if (offers.length === 0) refuse("location", "does not have this server type");
  const location = LOCATIONS.find(({ id }) => offers.some((offer) => offer.id === id && offer.available));
  if (!location)
    throw new ApiError("resource_unavailable", "the server type is unavailable in this location");
  return structuredClone(location);
}

function broughtAddress(project: Project, { public_net }: Desired, type: IPType, location: FakeLocation) {
  const id = public_net[type];
  if (!id) return undefined;
  if (!public_net[`enable_${type}`]) refuse(`public_net.${type}`, `needs enable_${type}`);
  const address = mustFind(project.primaryIPs, id, "primary_ip");
  project.runner.refuseIfBusy({ id, type: "primary_ip" });
  if (address.type !== type)
    throw new ApiError("primary_ip_version_mismatch", `the primary IP is not ${type}`);
  if (address.assignee_id !== null)
    throw new ApiError("primary_ip_assigned", "the primary IP is already assigned");
  if (address.location.name !== location.name) throw elsewhere();
  return address;
}

function startBuild(
  project: Project,
  server: ServerRecord,
  { volumes, automount, start_after_create }: Desired,
) {
  const resource = { type: "server", id: server.id };
  const switchOff = setting(server, { status: "off" });
  const action = project.runner.start({
    command: "create_server",
    resource,
    durationMs: project.cloud.options.buildMs,
    prepare: () => switchOff,
    onFailure: () => switchOff(),
  });
  function start() {
    if (action.error) throw new ApiError("service_error", "the server was not created");
    return setting(server, { status: "running" });
  }
  const next_actions = [...new Set(volumes)].map((id) =>
    attachNext(project, id, { server: server.id, automount }),
  );
  if (start_after_create)
    next_actions.push(project.runner.enqueue({ command: "start_server", resource, prepare: start }));
  return { action, next_actions };
}
