import { z } from "zod";
import { findEntry } from "./catalog.ts";
import type { Project } from "./cloud.ts";
import { ApiError, limitExceeded, refuse } from "./errors.ts";
import { type ActionHandler, changeProtection, type Kind, newRecord, nothing, store, where } from "./kit.ts";
import { diskOf, typeOf } from "./offers.ts";
import type { FakeImage, FakeServerType, ServerRecord } from "./records.ts";
import { labelsField, parseBody, readChanges } from "./requests.ts";

const BACKUP_SLOTS = 7;

const updateBody = z.strictObject({
  description: z.string(),
  type: z.literal("snapshot"),
  labels: labelsField,
});

const createBody = z.strictObject({
  description: z.string().nullish(),
  type: z.enum(["snapshot", "backup"]).default("snapshot"),
  labels: labelsField.default({}),
});

export const images: Kind<FakeImage> = {
  type: "image",
  records: (project) => project.images,
  filters: ["type", "status", "bound_to", "architecture"],
  isListed: (image, query) => !image.deprecated || query.get("include_deprecated") === "true",
  update(body, image) {
    refuseUnlessOwn(image);
    const changes = readChanges(updateBody, body);
    return { ...changes, ...(changes.type && { bound_to: null }) };
  },
  remove(image) {
    refuseUnlessOwn(image);
    return nothing;
  },
  actions: {
    change_protection: changeProtection(({ type }) => {
      if (type !== "snapshot") throw new ApiError("unsupported_error", "only a snapshot can be protected");
    }),
  },
};

function refuseUnlessOwn({ type }: FakeImage): void {
  if (type !== "snapshot" && type !== "backup")
    throw new ApiError("forbidden", "only a snapshot or a backup can be changed");
}

export function addSnapshot(
  project: Project,
  fields: Pick<FakeImage, "description"> & Partial<FakeImage>,
): FakeImage {
  const { architecture = "x86", disk_size = 40 } = fields;
  return store(project.images, {
    ...newRecord(project, { name: null }),
    type: "snapshot",
    status: "available",
    image_size: 1,
    created_from: null,
    bound_to: null,
    os_flavor: "unknown",
    os_version: null,
    rapid_deploy: false,
    protection: { delete: false },
    deprecated: null,
    deleted: null,
    ...fields,
    architecture,
    disk_size,
  });
}

/** The image that a server of this type and disk can start from. */
export function chooseImage(
  project: Project,
  idOrName: string,
  type: FakeServerType,
  disk = type.disk,
): FakeImage {
  const fitting = where(project.images, ({ architecture }) => architecture === type.architecture);
  const image = findEntry(fitting, idOrName) ?? refuse("image", "does not exist for this architecture");
  if (image.status !== "available") refuse("image", `is ${image.status}`);
  if (image.disk_size > disk) refuse("image", "is larger than the server's disk");
  return image;
}

const backupsOf = (project: Project, server: ServerRecord) =>
  where(project.images, ({ bound_to }) => bound_to === server.id);

export function deleteBackups(project: Project, server: ServerRecord): void {
  for (const { id } of backupsOf(project, server)) project.images.delete(id);
}

/** A server's `create_image`. The image is there at once, and `creating` until the action ends. */
export const createImage: ActionHandler<ServerRecord> = ({ project, resource, find }, body) => {
  const { description, type, labels } = parseBody(createBody, body);
  const server = find();
  project.runner.refuseIfBusy(resource);
  if (type === "backup" && !server.backup_window)
    refuse("type", "needs backups to be enabled for the server");
  if (type === "backup" && backupsOf(project, server).length >= BACKUP_SLOTS)
    throw limitExceeded("backups_per_server");
  const { os_flavor = "unknown", os_version = null } = project.images.get(server.image ?? 0) ?? {};
  const image = addSnapshot(project, {
    description: description ?? `${type} of ${server.name}`,
    type,
    labels,
    status: "creating",
    image_size: null,
    architecture: typeOf(server, project).architecture,
    disk_size: diskOf(server, project),
    created_from: { id: server.id, name: server.name },
    bound_to: type === "backup" ? server.id : null,
    os_flavor,
    os_version,
  });
  const action = project.runner.enqueue({
    command: "create_image",
    resource,
    locked: [{ id: image.id, type: "image" }],
    prepare: () => () => Object.assign(image, { status: "available", image_size: 1 }),
    onFailure: () => project.images.delete(image.id),
  });
  return { image, action };
};
