import type { Endpoints } from "@mooring/core/testing";
import { z } from "zod";
import { NO_CONTENT, ok } from "../cloud.ts";
import { unwrap } from "../requests.ts";
import type { FakeNovaServer } from "./records.ts";
import { metadataField, parseBody } from "./requests.ts";
import { cellIsDown, findServer, type NovaCall, novaError, removeServer, statesOf } from "./servers.ts";

// What can be done to a server that exists.

interface Action {
  readonly from: readonly string[];
  readonly task: string;
  readonly to: string;
  /** The status while the task runs, if it has one of its own. */
  readonly during?: string;
}

const ACTIONS = new Map<string, Action>([
  ["os-stop", { from: ["ACTIVE", "ERROR"], task: "powering-off", to: "SHUTOFF" }],
  ["os-start", { from: ["SHUTOFF"], task: "powering-on", to: "ACTIVE" }],
  ["shelve", { from: ["ACTIVE", "SHUTOFF"], task: "shelving", to: "SHELVED_OFFLOADED" }],
  ["unshelve", { from: ["SHELVED", "SHELVED_OFFLOADED"], task: "unshelving", to: "ACTIVE" }],
  ["pause", { from: ["ACTIVE"], task: "pausing", to: "PAUSED" }],
  ["unpause", { from: ["PAUSED"], task: "unpausing", to: "ACTIVE" }],
  ["suspend", { from: ["ACTIVE"], task: "suspending", to: "SUSPENDED" }],
  ["resume", { from: ["SUSPENDED"], task: "resuming", to: "ACTIVE" }],
]);

const REBOOTS: Record<"SOFT" | "HARD", Action> = {
  SOFT: { from: ["ACTIVE"], task: "rebooting", during: "REBOOT", to: "ACTIVE" },
  HARD: {
    from: ["ACTIVE", "SHUTOFF", "PAUSED", "SUSPENDED", "ERROR", "REBOOT", "HARD_REBOOT"],
    task: "rebooting_hard",
    during: "HARD_REBOOT",
    to: "ACTIVE",
  },
};

const rebootBody = z.strictObject({
  reboot: z.strictObject({
    type: z
      .string()
      .toUpperCase()
      .pipe(z.enum(["SOFT", "HARD"])),
  }),
});
const metadataBody = z.strictObject({ metadata: metadataField });

const TAKES_METADATA = ["ACTIVE", "PAUSED", "SUSPENDED", "SHUTOFF"];

function findReachable(call: NovaCall, id: string): FakeNovaServer {
  const server = findServer(call, id);
  if (server.cellDown) throw cellIsDown();
  return server;
}

function refuseUnless(
  server: FakeNovaServer,
  verb: string,
  statuses: readonly string[],
  task = server.task,
): void {
  const cannot = (why: string) =>
    novaError(409, `Cannot '${verb}' instance ${server.id} while it is in ${why}`);
  const isRebooting = server.status.endsWith("REBOOT");
  if (!statuses.includes(server.status) && !(isRebooting && task))
    throw cannot(`vm_state ${statesOf(server)[0]}`);
  if (task) throw cannot(`task_state ${task}`);
  if (!server.launched) throw cannot("launched_at None");
}

function writeMetadata(call: NovaCall, id: string, keepsOthers: boolean) {
  const server = findReachable(call, id);
  const { metadata } = parseBody(metadataBody, call.body);
  refuseUnless(server, "update metadata", TAKES_METADATA);
  server.metadata = { ...(keepsOthers && server.metadata), ...metadata };
  return ok({ metadata: server.metadata });
}

export const changeEndpoints: Endpoints<NovaCall> = {
  "POST /servers/:id/action"(call, id) {
    const server = findReachable(call, id);
    const [name = ""] = Object.keys(call.body ?? {});
    const action =
      name === "reboot" ? REBOOTS[parseBody(rebootBody, call.body).reboot.type] : ACTIONS.get(name);
    if (!action || (name === "unshelve" && unwrap(call.body, name)))
      return {
        status: 501,
        body: `This fake does not implement the action ${name} in this form. The real cloud may.`,
      };
    // A hard reboot is the way out of a reboot that hangs.
    const overrides = action === REBOOTS.HARD && server.task?.startsWith("rebooting");
    refuseUnless(server, name.replace("os-", ""), action.from, overrides ? null : server.task);
    Object.assign(server, { task: action.task, status: action.during ?? server.status });
    if (name === "reboot") server.reboots += 1;
    call.cloud.pending.add(() => {
      if (server.task === action.task) Object.assign(server, { task: null, status: action.to });
    });
    return { status: 202, headers: { "content-type": "application/json" } };
  },

  "DELETE /servers/:id"(call, id) {
    const server = findReachable(call, id);
    server.task = "deleting";
    call.cloud.pending.add(() => removeServer(call.cloud, server));
    return NO_CONTENT;
  },

  "GET /servers/:id/metadata": (call, id) => ok({ metadata: findReachable(call, id).metadata }),
  "POST /servers/:id/metadata": (call, id) => writeMetadata(call, id, true),
  "PUT /servers/:id/metadata": (call, id) => writeMetadata(call, id, false),
  "DELETE /servers/:id/metadata/:key"(call, id, key) {
    const server = findReachable(call, id);
    if (!Object.hasOwn(server.metadata, key)) throw novaError(404, "Metadata item was not found");
    refuseUnless(server, "delete metadata", TAKES_METADATA);
    const { [key]: _, ...rest } = server.metadata;
    server.metadata = rest;
    return NO_CONTENT;
  },
};
