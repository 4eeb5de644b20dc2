import { z } from "zod";
import type { Effect } from "../actions.ts";
import { findEntry, ISOS } from "../catalog.ts";
import type { Project } from "../cloud.ts";
import { ApiError, refuse } from "../errors.ts";
import { chooseImage, createImage, deleteBackups } from "../images.ts";
import { action, type Kind, noBody, nothing, protectionBody, setting } from "../kit.ts";
import { diskOf, typeOf } from "../offers.ts";
import { checkRoomInGroup } from "../placement-groups.ts";
import { refuseUnlessOff, releasePublicIPs } from "../public-ips.ts";
import type { ServerRecord, ServerStatus } from "../records.ts";
import { idField, idOrNameField, labelsField, ok, readChanges } from "../requests.ts";
import { DETACHED, volumesOf } from "../volumes.ts";
import { createServer, findKeys, hostname, passwordUnless, userData } from "./create.ts";
import { networkActions } from "./networking.ts";
import { showServer } from "./show.ts";

const RESCUE_MS = 3_600_000;

const updateBody = z.strictObject({ name: hostname, labels: labelsField });
const typeBody = z.strictObject({ server_type: idOrNameField, upgrade_disk: z.boolean() });
const rebuildBody = z.strictObject({ image: idOrNameField, user_data: userData.optional() });
const rescueBody = z.strictObject({
  type: z.literal("linux64").optional(),
  ssh_keys: z.array(idOrNameField).default([]),
});
const bothProtections = protectionBody
  .extend({ rebuild: z.boolean().optional() })
  .refine((input) => input.delete === input.rebuild, "delete and rebuild must have the same value");
// hcloud-python sends this ID as a string.
const groupBody = z.strictObject({ placement_group: idOrNameField.transform(Number).pipe(idField) });

export const servers: Kind<ServerRecord> = {
  type: "server",
  records: (project) => project.servers,
  show: showServer,
  filters: ["status"],
  create: createServer,
  update: (body) => readChanges(updateBody, body),
  remove: (server, project) => () => releaseServer(server, project),
  // As the document says, the server is gone at once, and only the action runs on.
  removeWith({ project, resource }, prepare) {
    prepare()();
    return ok({
      action: project.runner.enqueue({ command: "delete_server", resource, prepare: () => nothing }),
    });
  },
  actions: {
    poweron: power("poweron", "start_server", "running"),
    poweroff: power("poweroff", "stop_server", "off"),
    shutdown: power("shutdown", "shutdown_server", "off"),
    reboot: power("reboot", "reboot_server", "running"),
    reset: power("reset", "reset_server", "running"),
    ...networkActions,
    change_type: action("change_server_type", typeBody, changeType),
    rebuild: action("rebuild_server", rebuildBody, rebuild, {
      reply: ({ ssh_keys }) => ({ root_password: passwordUnless(ssh_keys) }),
    }),
    change_protection: action("change_protection", bothProtections, ({ protection }: ServerRecord, input) =>
      setting(protection, { delete: input.delete ?? protection.delete }),
    ),
    create_image: createImage,
    enable_backup: sets("enable_backup", { backup_window: "22-02" }),
    disable_backup: action("disable_backup", noBody, (server: ServerRecord, _, project) => () => {
      server.backup_window = undefined;
      deleteBackups(project, server);
    }),
    enable_rescue: action("enable_rescue", rescueBody, enableRescue, {
      reply: () => ({ root_password: passwordUnless() }),
    }),
    disable_rescue: sets("disable_rescue", { rescue: undefined }),
    attach_iso: action("attach_iso", z.strictObject({ iso: idOrNameField }), attachISO),
    detach_iso: sets("detach_iso", { iso: undefined }),
    add_to_placement_group: action("add_to_placement_group", groupBody, joinGroup),
    remove_from_placement_group: sets("remove_from_placement_group", { placement_group: undefined }),
  },
};

/** What the deletion of a server does to everything else. Routes to it stay. */
export function releaseServer(server: ServerRecord, project: Project): void {
  releasePublicIPs(project, server);
  deleteBackups(project, server);
  for (const volume of volumesOf(project, server.id)) Object.assign(volume, DETACHED);
  for (const balancer of project.loadBalancers.values()) {
    balancer.targets = balancer.targets.filter(
      (target) => target.type !== "server" || target.server.id !== server.id,
    );
  }
}

function sets(command: string, fields: Partial<ServerRecord>) {
  return action(command, noBody, (server: ServerRecord) => setting(server, fields));
}

function power(name: string, command: string, status: ServerStatus) {
  return action(command, noBody, (server: ServerRecord) => {
    const restarts = name === "reboot" || name === "reset";
    if (restarts && server.status === "off") throw new ApiError("service_error", "the server is off");
    if (name === "poweron" && !hasInterface(server)) {
      throw new ApiError("service_error", "the server needs a public address or a network to start");
    }
    return () => {
      server.powerActions.push(name);
      // The rescue system is for one boot.
      if (restarts || (name === "poweron" && server.status === "off")) server.rescue = undefined;
      if (!(name === "shutdown" && server.ignoresShutdown)) server.status = status;
    };
  });
}

const hasInterface = ({ ipv4, ipv6, private_net }: ServerRecord) =>
  Boolean(ipv4 || ipv6 || private_net.length);

function changeType(server: ServerRecord, input: z.output<typeof typeBody>, project: Project): Effect {
  const type =
    findEntry([...project.serverTypes.values()], input.server_type) ??
    refuse("server_type", "does not exist");
  refuseUnlessOff(server);
  const disk = diskOf(server, project);
  const offer = type.locations.find(({ id }) => id === server.location.id);
  if (
    !offer ||
    offer.deprecation ||
    type.disk < disk ||
    type.architecture !== typeOf(server, project).architecture
  ) {
    throw new ApiError(
      "invalid_server_type",
      "the type is deprecated, or does not fit the server's location, disk or architecture",
    );
  }
  if (!offer.available)
    throw new ApiError("resource_unavailable", "the server type is unavailable in this location");
  const status = hasInterface(server) ? "running" : "off";
  return setting(server, { type: type.name, disk: input.upgrade_disk ? type.disk : disk, status });
}

function rebuild(server: ServerRecord, input: z.output<typeof rebuildBody>, project: Project): Effect {
  if (server.protection.delete) throw new ApiError("protected", "the server is protected from being rebuilt");
  const image = chooseImage(project, input.image, typeOf(server, project), diskOf(server, project));
  return setting(server, { image: image.id, user_data: input.user_data ?? server.user_data });
}

function enableRescue(server: ServerRecord, input: z.output<typeof rescueBody>, project: Project): Effect {
  const ssh_keys = findKeys(project, input.ssh_keys).map(({ name }) => name);
  return (endedAt = project.cloud.clock.now()) => {
    server.rescue = { until: endedAt + RESCUE_MS, ssh_keys };
  };
}

function attachISO(server: ServerRecord, input: { iso: string }, project: Project): Effect {
  const { id, architecture } = findEntry(ISOS, input.iso) ?? refuse("iso", "does not exist");
  if (architecture !== typeOf(server, project).architecture) refuse("iso", "is for another architecture");
  return setting(server, { iso: id });
}

function joinGroup(server: ServerRecord, input: z.output<typeof groupBody>, project: Project): Effect {
  if (server.placement_group)
    throw new ApiError("already_in_placement_group", "the server is already in a placement group");
  refuseUnlessOff(server);
  checkRoomInGroup(project, input.placement_group);
  return setting(server, input);
}
