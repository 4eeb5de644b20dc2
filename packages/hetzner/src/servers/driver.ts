import { type Clock, CloudError, isCloudError, type PowerAction } from "@mooring/core";
import type { ApiClient, ServerDriver } from "@mooring/core/driver";
import { type NewServer, serversApi } from "../api/servers.ts";
import type { HetznerServer } from "../instances/server.ts";
import { accepted, phaseReader, poll, withCapacity } from "./actions.ts";
import { createServerCatalog } from "./catalog.ts";
import { EXTRAS, type Extras, RULES } from "./spec.ts";

const COMMANDS = { start: "poweron", stop: "shutdown", reboot: "reboot", reset: "reset" } satisfies Record<
  PowerAction,
  string
>;

export function createServerDriver(
  client: ApiClient,
  networkID: number | undefined,
  clock: Clock,
): ServerDriver<HetznerServer, Extras, NewServer> {
  const api = serversApi(client);
  const phaseOf = phaseReader(api, clock);
  return {
    rules: RULES,
    extras: EXTRAS,
    ...createServerCatalog(client, networkID, clock),
    async factsOf(server, signal) {
      const { instance, location, typeNames = [], imageNames = [] } = server;
      const zone = [location, instance.zone].filter((name) => name !== undefined);
      return { ...(await phaseOf(server, signal)), spellings: { type: typeNames, image: imageNames, zone } };
    },
    deleteCommand: ({ id }) => ["hcloud", "server", "delete", String(id)],
    async create(request, signal) {
      const { server, action, next_actions } = await api.create(request, signal).catch(rethrow);
      return { id: String(server.id), ...accepted(action, ...(next_actions ?? [])) };
    },
    async relabel(server, { set, remove }, signal) {
      // Hetzner replaces all labels, so the others' are read at the last moment.
      const wire = await api.get(cloudID(server), signal);
      if (!wire) return;
      const staying = Object.entries(wire.labels ?? {}).filter(([key]) => !remove.includes(key));
      await api.setLabels(wire.id, { ...Object.fromEntries(staying), ...set }, signal);
    },
    async delete(server, signal) {
      const action = await api.delete(cloudID(server), signal);
      return action ? accepted(action) : { tasks: [] };
    },
    power: async (server, action, signal) =>
      accepted(await api.act(cloudID(server), COMMANDS[action], signal).catch(rethrow)),
    cutPower: async (server, signal) => accepted(await api.act(cloudID(server), "poweroff", signal)),
    poll: (tasks, signal) => poll(api, tasks, signal),
  };
}

function rethrow(error: unknown): never {
  throw isCloudError(error) ? withCapacity(error) : error;
}

function cloudID({ kind, id, instance }: HetznerServer): number {
  if (kind === "cloud") return id;
  throw new CloudError(
    `${instance.providerID} is a dedicated server, and \`servers\` manages only Cloud servers.`,
    {
      code: "unsupported",
      hint: 'Call Robot through api.request({ service: "robot" }). Its path /reset/{id} restarts a server.',
    },
  );
}
