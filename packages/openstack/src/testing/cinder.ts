import { createRouter, type Endpoints } from "@mooring/core/testing";
import { z } from "zod";
import { type Call, ok, type Service, where } from "./cloud.ts";
import type { FakeVolume } from "./nova/records.ts";
import { listReply, parseBody } from "./nova/requests.ts";
import { novaError, novaErrorBody } from "./nova/servers.ts";
import { textField } from "./requests.ts";

const metadata = z.record(textField.min(1), textField);

function findVolume({ cloud, projectID }: Call, id: string): FakeVolume {
  const volume = cloud.state.volumes.get(id);
  if (volume?.project_id === projectID) return volume;
  throw novaError(404, `Volume ${id} could not be found.`);
}

function show({ cloud }: Call, { project_id, imageID, serverID: _, ...volume }: FakeVolume) {
  const holders = where(cloud.servers, ({ volumes }) => volumes.some(({ id }) => id === volume.id));
  return {
    ...volume,
    name: "",
    bootable: "true",
    "os-vol-tenant-attr:tenant_id": project_id,
    volume_image_metadata: { image_id: imageID },
    attachments: holders.map(({ id }) => ({ server_id: id, volume_id: volume.id, device: "/dev/vda" })),
  };
}

function list(call: Call) {
  const wanted = Object.entries(parseBody(metadata, JSON.parse(call.query.get("metadata") ?? "{}")));
  return listReply(call, "volumes", {
    records: call.cloud.state.volumes.values(),
    matches: (volume) =>
      volume.project_id === call.projectID && wanted.every(([key, value]) => volume.metadata[key] === value),
    show: (page) => page.map((volume) => show(call, volume)),
  });
}

/** A volume has one attachment at most, so the two share an ID. */
function listAttachments(call: Call) {
  return listReply(call, "attachments", {
    records: call.cloud.state.volumes.values(),
    matches: ({ id, project_id, status }) =>
      project_id === call.projectID &&
      id === (call.query.get("volume_id") ?? id) &&
      ["in-use", "reserved"].includes(status),
    show: (page) =>
      page.map(({ id, serverID, status }) => ({
        id,
        volume_id: id,
        instance: serverID,
        status: status === "reserved" ? status : "attached",
      })),
  });
}

const endpoints: Endpoints<Call> = {
  "GET /volumes": list,
  "GET /volumes/detail": list,
  "GET /volumes/:id": (call, id) => ok({ volume: show(call, findVolume(call, id)) }),
  "POST /volumes/:id/metadata"(call, id) {
    const volume = findVolume(call, id);
    Object.assign(volume.metadata, parseBody(z.strictObject({ metadata }), call.body).metadata);
    return ok({ metadata: volume.metadata });
  },
  "DELETE /volumes/:id"(call, id) {
    const volume = findVolume(call, id);
    if (!["available", "error"].includes(volume.status))
      throw novaError(400, "Invalid volume: Volume status must be available or error.");
    volume.status = "deleting";
    call.cloud.pending.add(() => call.cloud.state.volumes.delete(id));
    return { status: 202 };
  },
  "GET /attachments": listAttachments,
  "DELETE /attachments/:id"(call, id) {
    const volume = findVolume(call, id);
    if (call.cloud.servers.get(volume.serverID ?? "")?.volumes.some((each) => each.id === id))
      throw novaError(409, `Detach volume from instance ${volume.serverID} using the Compute API`);
    volume.status = "available";
    return ok({ attachments: [] });
  },
};

/** Just enough for the boot volumes that Nova makes. Cinder words its errors and pages its lists as Nova does. */
export const cinder: Service = {
  name: "cinder",
  versions: ["v3"],
  errorBody: novaErrorBody,
  discover(cloud, path) {
    const links = [{ rel: "self", href: `${cloud.url}/block-storage/v3/` }];
    const versions = [{ id: "v3.0", status: "CURRENT", version: "3.27", min_version: "3.0", links }];
    return path === "" || path === "/v3" ? { status: path ? 200 : 300, body: { versions } } : undefined;
  },
  endpoints,
  answer: createRouter(endpoints),
};
