import type { PowerAction } from "@mooring/core";
import type { Connection, ServerDriver } from "@mooring/core/driver";
import { createOpenStackApi } from "../api/cloud-api.ts";
import type { Session } from "../api/session.ts";
import type { OpenStackConfig } from "../config/types.ts";
import type { OpenStackServer } from "../instances/server.ts";
import { createCatalogs } from "./catalogs.ts";
import { type CreateRequest, prepareCreate } from "./create.ts";
import { factsOf, withFault } from "./facts.ts";
import { type Extras, extrasSchema, RULES } from "./spec.ts";
import { taskOn, taskPoller } from "./tasks.ts";
import { BootVolumes } from "./volumes.ts";

const ACTIONS: Record<PowerAction, object> = {
  start: { "os-start": null },
  stop: { "os-stop": null },
  reboot: { reboot: { type: "SOFT" } },
  reset: { reboot: { type: "HARD" } },
};

/** `os-start` works only on a server that is `SHUTOFF`. */
const OTHER_STARTS = new Map<string, object>([
  ["SHELVED", { unshelve: null }],
  ["SHELVED_OFFLOADED", { unshelve: null }],
  ["PAUSED", { unpause: null }],
  ["SUSPENDED", { resume: null }],
]);

export function createServerDriver(
  session: Session,
  config: OpenStackConfig,
  connection: Connection,
): ServerDriver<OpenStackServer, Extras, CreateRequest> {
  const { nova } = session;
  const { clock } = connection;
  // It writes only to volumes, which no lookup shows.
  const api = createOpenStackApi(session, () => {});
  const catalogs = createCatalogs(session, api, config, clock);
  const volumes = session.has("block-storage") ? new BootVolumes(api, nova, connection) : undefined;

  return {
    rules: RULES,
    extras: { fields: Object.keys(extrasSchema.shape), schema: extrasSchema },
    async types(signal) {
      const flavors = await catalogs.flavors.list(signal);
      return flavors.map(({ name, vcpus, ram, disk }) => ({
        name,
        cpus: vcpus,
        memoryMiB: ram,
        diskGiB: disk,
      }));
    },
    factsOf: async ({ wire }, signal) => factsOf(await withFault(wire, nova, clock, signal)),
    deleteCommand: ({ wire }) => ["openstack", "server", "delete", wire.id],
    prepare: (desired, signal) => prepareCreate(desired, catalogs, session, signal),
    async create(request, signal) {
      const id = await nova.createServer(request, signal);
      return { id, ...taskOn(id, "create") };
    },
    async relabel({ wire }, { set, remove }, signal) {
      for (const key of remove) await nova.removeMetadata(wire.id, key, signal);
      if (Object.keys(set).length > 0) await nova.setMetadata(wire.id, set, signal);
    },
    async delete({ wire }, signal) {
      // A server that boots from a volume shows no image.
      if (!wire.image) await volumes?.mark(await withFault(wire, nova, clock, signal), signal);
      await nova.deleteServer(wire.id, signal);
      return taskOn(wire.id, "delete");
    },
    async power({ wire }, action, signal) {
      const body = (action === "start" && OTHER_STARTS.get(wire.status)) || ACTIONS[action];
      await nova.act(wire.id, `${action} server`, body, signal);
      return taskOn(wire.id, action);
    },
    poll: taskPoller(nova),
    ...(volumes && { leftovers: (signal) => volumes.leftovers(signal) }),
  };
}
