import type { Endpoints } from "@mooring/core/testing";
import { z } from "zod";
import { textField } from "../fields.ts";
import { hexID } from "../keystone/identities.ts";
import { lookUp, NETWORK } from "../neutron/kinds.ts";
import { createPort } from "../neutron/ports.ts";
import { NO_CONTENT } from "../service.ts";
import { novaError } from "./errors.ts";
import type { NovaCall } from "./microversion.ts";
import type { Server } from "./records.ts";
import { boundTo, cellIsDown, createServer, findServer, removeServer } from "./servers.ts";
import { linksTo, statesOf } from "./show.ts";

const createBody = z.object({
  server: z.object({
    name: textField.min(1),
    imageRef: z.string(),
    flavorRef: z.union([z.string(), z.int().transform(String)]),
    networks: z.array(z.object({ uuid: z.string() })),
    availability_zone: z.string().optional(),
    metadata: z.record(z.string(), z.string()).optional(),
  }),
});

const ACTIONS = new Map([
  ["os-stop", { from: ["ACTIVE", "ERROR"], task: "powering-off", to: "SHUTOFF" }],
  ["os-start", { from: ["SHUTOFF"], task: "powering-on", to: "ACTIVE" }],
  ["shelve", { from: ["ACTIVE", "SHUTOFF"], task: "shelving", to: "SHELVED_OFFLOADED" }],
  ["unshelve", { from: ["SHELVED", "SHELVED_OFFLOADED"], task: "unshelving", to: "ACTIVE" }],
]);

/** The status stays as it is until the task is done. */
function startTask({ cloud }: NovaCall, server: Server, task: string, status: string): void {
  server.task = task;
  cloud.pending.add(() => {
    if (server.task === task) Object.assign(server, { task: null, status });
  });
}

function findReachable(call: NovaCall, id: string): Server {
  const server = findServer(call, id);
  if (server.cellDown) throw cellIsDown();
  return server;
}

export const writeEndpoints: Endpoints<NovaCall> = {
  "POST /servers"(call) {
    const { data, error } = createBody.safeParse(call.body);
    if (error)
      throw novaError(400, `Invalid input for field/attribute ${String(error.issues[0]?.path.at(-1))}.`);
    const { name, imageRef: imageID, flavorRef, availability_zone: zone, metadata } = data.server;
    const flavor = call.cloud.flavors.get(flavorRef);
    if (!flavor) throw novaError(400, `Flavor ${flavorRef} could not be found.`);
    const networks = data.server.networks.map(({ uuid }) => {
      const network = lookUp(call, NETWORK, uuid);
      if (!network) throw novaError(400, `Network ${uuid} could not be found.`);
      return network;
    });
    const server = createServer(call, { name, imageID, flavor, zone, metadata, status: "BUILD" });
    for (const network of networks)
      createPort(call, network, undefined, { ...boundTo(server), status: "ACTIVE" });
    startTask(call, server, "spawning", "ACTIVE");
    const created = {
      id: server.id,
      links: linksTo(call.cloud, `servers/${server.id}`),
      "OS-DCF:diskConfig": "MANUAL",
      security_groups: [{ name: "default" }],
      adminPass: hexID().slice(0, 12),
    };
    return { status: 202, body: { server: created } };
  },
  "POST /servers/:id/action"(call, id) {
    const server = findReachable(call, id);
    const [name = ""] = Object.keys(call.body ?? {});
    const action = ACTIONS.get(name);
    if (!action)
      return { status: 501, body: `This fake does not implement the action ${name}. The real cloud may.` };
    if (server.task || !action.from.includes(server.status)) {
      const state = server.task ? `task_state ${server.task}` : `vm_state ${statesOf(server)[0]}`;
      throw novaError(409, `Cannot '${name.replace("os-", "")}' instance ${id} while it is in ${state}`);
    }
    startTask(call, server, action.task, action.to);
    return { status: 202, headers: { "content-type": "application/json" } };
  },
  "DELETE /servers/:id"(call, id) {
    const server = findReachable(call, id);
    server.task = "deleting";
    call.cloud.pending.add(() => removeServer(call.cloud, server));
    return NO_CONTENT;
  },
};
