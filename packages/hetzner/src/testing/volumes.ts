import { z } from "zod";
import type { Effect } from "./actions.ts";
import { mustFindLocation } from "./catalog.ts";
import type { Project } from "./cloud.ts";
import { ApiError, mustFind, refuse, refuseIfNameTaken } from "./errors.ts";
import {
  action,
  changeProtection,
  type Kind,
  newRecord,
  noBody,
  nothing,
  serverResource,
  setting,
  store,
  where,
} from "./kit.ts";
import type { FakeAction, FakeLocation, FakeVolume } from "./records.ts";
import { idField, idOrNameField, labelsField, parseBody, readChanges } from "./requests.ts";

export const MAX_VOLUMES_PER_SERVER = 16;

const size = z.int().min(10).max(10_240);
const name = z
  .string()
  .regex(
    /^[a-z\d]([\w.-]{0,62}[a-z\d])?$/i,
    "must be at most 64 letters, digits, dashes, underscores and dots",
  );

const attachBody = z.strictObject({ server: idField, automount: z.boolean().default(false) });
const updateBody = z.strictObject({ name, labels: labelsField });
const createBody = z.strictObject({
  name,
  size,
  labels: labelsField.default({}),
  format: z.enum(["ext4", "xfs"]).optional(),
  location: idOrNameField.optional(),
  server: idField.optional(),
  automount: z.boolean().default(false),
});

type Attach = z.output<typeof attachBody>;

export const volumes: Kind<FakeVolume> = {
  type: "volume",
  records: (project) => project.volumes,
  show: ({ automount: _, ...volume }) => ({
    ...volume,
    linux_device: `/dev/disk/by-id/scsi-0HC_Volume_${volume.id}`,
  }),
  filters: ["status"],
  create,
  update: (body) => readChanges(updateBody, body),
  remove({ server }) {
    if (server !== null)
      throw new ApiError("service_error", `the volume is still attached to server ${server}`);
    return nothing;
  },
  actions: {
    attach: action("attach_volume", attachBody, attach, {
      involves: (_, { server }) => ({ locked: serverResource(server) }),
    }),
    detach: action("detach_volume", noBody, detach, {
      involves: ({ server }) => ({ locked: serverResource(server) }),
    }),
    resize: action("resize_volume", z.strictObject({ size }), (volume: FakeVolume, { size }) => {
      if (size <= volume.size) refuse("size", `must be larger than the present ${volume.size} GB`);
      return setting(volume, { size });
    }),
    change_protection: changeProtection(),
  },
};

export const volumesOf = (project: Project, serverID: number) =>
  where(project.volumes, ({ server }) => server === serverID);

function create(body: unknown, project: Project) {
  const input = parseBody(createBody, body);
  const { server, automount } = input;
  if ((server === undefined) === (input.location === undefined)) {
    refuse("location", "exactly one of location and server is required");
  }
  if (automount && !server) refuse("automount", "needs a server");
  refuseIfNameTaken(project.volumes, input.name);
  const location = server ? serverWithRoom(project, server).location : mustFindLocation(input.location);
  project.runner.refuseIfBusy(...serverResource(server));
  const record = store(project.volumes, {
    ...newRecord(project, input),
    size: input.size,
    format: input.format ?? null,
    location,
    status: "creating",
    server: null,
    automount: false,
    protection: { delete: false },
  });
  const action = project.runner.start({
    command: "create_volume",
    resource: { id: record.id, type: "volume" },
    prepare: () => setting(record, { status: "available" }),
    onFailure: () => project.volumes.delete(record.id),
  });
  return {
    record,
    action,
    next_actions: server ? [attachNext(project, record.id, { server, automount })] : [],
  };
}

/** Attaches a volume once the actions that make it, or its server, have ended. */
export function attachNext(project: Project, id: number, input: Attach): FakeAction {
  return project.runner.enqueue({
    command: "attach_volume",
    resource: { id, type: "volume" },
    locked: serverResource(input.server),
    prepare: () => attach(mustFind(project.volumes, id, "volume"), input, project),
  });
}

function serverWithRoom(project: Project, id: number) {
  const server = mustFind(project.servers, id, "server");
  if (volumesOf(project, id).length >= MAX_VOLUMES_PER_SERVER) {
    // The document names no code. This is the one that Hetzner's CSI driver tests for.
    throw new ApiError("limit_exceeded_error", `a server takes at most ${MAX_VOLUMES_PER_SERVER} volumes`);
  }
  return server;
}

export function checkAttachable(volume: FakeVolume, location: FakeLocation): void {
  if (volume.server !== null) {
    throw new ApiError(
      "volume_already_attached",
      `the volume is already attached to server ${volume.server}`,
    );
  }
  if (volume.location.name !== location.name) refuse("server", "must be in the same location as the volume");
}

function attach(volume: FakeVolume, input: Attach, project: Project): Effect {
  checkAttachable(volume, mustFind(project.servers, input.server, "server").location);
  serverWithRoom(project, input.server);
  return setting(volume, input);
}

function detach(volume: FakeVolume): Effect {
  if (volume.server === null) throw new ApiError("service_error", "the volume is not attached to a server");
  return setting(volume, DETACHED);
}

export const DETACHED = { server: null, automount: false };
