import type { Endpoints, FakeReply } from "@mooring/core/testing";
import { z } from "zod";
import type { Action } from "./actions.ts";
import type { Arranger } from "./arrange.ts";
import { findEntry, LOCATIONS } from "./catalog.ts";
import type { Project, ProjectRequest } from "./cloud.ts";
import { ApiError, invalidInput, limitExceeded, mustFind, refuseIfNameTaken } from "./errors.ts";
import type { FakeServerType, ServerRecord, ServerStatus } from "./records.ts";
import { idField, idOrNameField, isSubdomain, labelsField, ok, parseBody } from "./requests.ts";
import { showPlacementGroup } from "./server-catalog.ts";
import { showServer } from "./servers.ts";

const MAX_USER_DATA_BYTES = 32 * 1024;
const MAX_SPREAD = 10;

const hostname = z.string().refine((name) => isSubdomain(name.toLowerCase()), "must be a valid hostname");

const createBody = z.object({
  name: hostname,
  server_type: idOrNameField,
  image: idOrNameField,
  location: idOrNameField.optional(),
  start_after_create: z.boolean().default(true),
  labels: labelsField.default({}),
  user_data: z
    .string()
    .refine((text) => Buffer.byteLength(text) <= MAX_USER_DATA_BYTES, "is longer than 32 KiB")
    .optional(),
  ssh_keys: z.array(idOrNameField).default([]),
  networks: z.array(idField).default([]),
  firewalls: z.array(z.object({ firewall: idField })).default([]),
  placement_group: idField.optional(),
  public_net: z
    .object({ enable_ipv4: z.boolean().default(true), enable_ipv6: z.boolean().default(true) })
    .prefault({}),
});

type CreateBody = z.output<typeof createBody>;

const updateBody = z.object({ name: hostname.optional(), labels: labelsField.optional() });

function refuse(field: string, problem: string): never {
  throw invalidInput(field, problem);
}

function chooseLocation(project: Project, type: FakeServerType, body: CreateBody) {
  const asked =
    body.location === undefined
      ? undefined
      : (findEntry(LOCATIONS, body.location) ?? refuse("location", "does not exist"));
  const offers = type.locations.filter(({ id }) => id === (asked?.id ?? id));
  if (offers.length === 0) refuse("location", "does not have this server type");
  const location = LOCATIONS.find(({ id }) => offers.some((offer) => offer.id === id && offer.available));
  if (!location)
    throw new ApiError("resource_unavailable", "the server type is unavailable in this location");
  for (const id of body.networks) {
    const { subnets } = mustFind(project.networks, id, "network");
    if (!subnets.some(({ network_zone }) => network_zone === location.network_zone)) {
      throw new ApiError("no_subnet_available", "the network has no subnet in this location's network zone");
    }
  }
  return location;
}

/** Checks a request, and gives the records that it names. */
function resolve(project: Project, body: CreateBody) {
  const { public_net, placement_group } = body;
  const type =
    findEntry([...project.serverTypes.values()], body.server_type) ?? refuse("server_type", "does not exist");
  const images = [...project.images.values()].filter(
    ({ architecture }) => architecture === type.architecture,
  );
  const image = findEntry(images, body.image) ?? refuse("image", "does not exist for this architecture");
  if (image.disk_size > type.disk) refuse("image", "is larger than the server type's disk");
  const keys = body.ssh_keys.map(
    (key) => findEntry([...project.sshKeys.values()], key) ?? refuse("ssh_keys", "has an unknown key"),
  );
  const firewalls = body.firewalls.map(
    ({ firewall }) => mustFind(project.firewalls, firewall, "firewall").id,
  );
  if (
    !public_net.enable_ipv4 &&
    !public_net.enable_ipv6 &&
    body.networks.length === 0 &&
    body.start_after_create
  ) {
    refuse("public_net", "a server needs a public address or a network to start");
  }
  refuseIfNameTaken(project.servers, body.name);
  if (project.servers.size >= (project.cloud.options.maxServers ?? Number.POSITIVE_INFINITY))
    throw limitExceeded("server");
  const group =
    placement_group === undefined
      ? undefined
      : mustFind(project.placementGroups, placement_group, "placement_group");
  if (group && showPlacementGroup(project, group).servers.length >= MAX_SPREAD) {
    throw new ApiError("placement_error", "the placement group is full");
  }
  return { type, image, keys, firewalls, location: chooseLocation(project, type, body) };
}

function createServer(project: Project, arranger: Arranger, body: CreateBody): FakeReply {
  const { type, image, keys, firewalls, location } = resolve(project, body);
  const { id } = arranger.addServer({
    name: body.name,
    state: "initializing",
    type: type.name,
    location: location.name,
    labels: body.labels,
    privateIP: null,
    networks: body.networks.map((network) => ({ id: network })),
    ...(!body.public_net.enable_ipv4 && { ipv4: null }),
    ...(!body.public_net.enable_ipv6 && { ipv6: null }),
  });
  const server = Object.assign(mustFind(project.servers, id, "server"), {
    image: image.id,
    user_data: body.user_data,
    ssh_keys: keys.map(({ name }) => name),
    firewalls,
    placement_group: body.placement_group,
  });
  const resource = { type: "server", id } as const;
  const becomes = (status: ServerStatus) => () => void Object.assign(server, { status });
  const durationMs = project.cloud.options.buildMs;
  const action = project.actions.start({
    command: "create_server",
    resource,
    durationMs,
    prepare: () => becomes("off"),
    onFailure: becomes("off"),
  });
  function start() {
    if (action.error) throw new ApiError("service_error", "the server was not created");
    return becomes("running");
  }
  const next_actions = body.start_after_create
    ? [project.actions.enqueue({ command: "start_server", resource, prepare: start })]
    : [];
  const root_password = keys.length === 0 ? "not-a-real-password" : null;
  return { status: 201, body: { server: showServer(project, server), action, next_actions, root_password } };
}

/** By the last part of its path: an action's command, and the status that it leaves. */
const POWER: Readonly<Record<string, readonly [string, ServerStatus]>> = {
  poweron: ["start_server", "running"],
  poweroff: ["stop_server", "off"],
  shutdown: ["shutdown_server", "off"],
  reboot: ["reboot_server", "running"],
  reset: ["reset_server", "running"],
};

function power(
  project: Project,
  server: ServerRecord,
  name: string,
  [command, status]: readonly [string, ServerStatus],
): Action {
  function prepare() {
    if (["reboot", "reset"].includes(name) && server.status === "off")
      throw new ApiError("service_error", "the server is off");
    return () => {
      server.powerActions.push(name);
      if (!(name === "shutdown" && server.ignoresShutdown)) server.status = status;
    };
  }
  return project.actions.start({ command, resource: { type: "server", id: server.id }, prepare });
}

export function serverWriteEndpoints(arrangerOf: (project: Project) => Arranger): Endpoints<ProjectRequest> {
  const powerEndpoints = Object.entries(POWER).map(([name, effect]) => [
    `POST /v1/servers/:id/actions/${name}`,
    ({ project }: ProjectRequest, id: string) => ({
      status: 201,
      body: { action: power(project, mustFind(project.servers, id, "server"), name, effect) },
    }),
  ]);
  return {
    ...Object.fromEntries(powerEndpoints),

    "POST /v1/servers": ({ project, body }) =>
      createServer(project, arrangerOf(project), parseBody(createBody, body)),

    "PUT /v1/servers/:id": ({ project, body }, id) => {
      const server = mustFind(project.servers, id, "server");
      const { name = server.name, labels = server.labels } = parseBody(updateBody, body);
      if (name !== server.name) refuseIfNameTaken(project.servers, name);
      return ok({ server: showServer(project, Object.assign(server, { name, labels })) });
    },

    // As the document says, the server is gone at once, and only the action runs on.
    "DELETE /v1/servers/:id": ({ project }, id) => {
      const server = mustFind(project.servers, id, "server");
      if (server.protection.delete) throw new ApiError("protected", "the server is protected from deletion");
      const resource = { type: "server", id: server.id } as const;
      const action = project.actions.start({ command: "delete_server", resource, prepare: () => () => {} });
      arrangerOf(project).removeServer(server.id);
      return ok({ action });
    },
  };
}
