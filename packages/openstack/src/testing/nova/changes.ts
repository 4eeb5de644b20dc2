import type { Endpoints, FakeReply } from "@mooring/core/testing";
import { z } from "zod";
import { type Cloud, NO_CONTENT, ok } from "../cloud.ts";
import { addImage } from "../glance.ts";
import { unwrap } from "../requests.ts";
import {
  checkImage,
  passwordField,
  refuseLackingFields,
  SINCE,
  settingsFields,
  userDataField,
} from "./create.ts";
import { findKeyPair } from "./key-pairs.ts";
import { addSecurityGroup, removeSecurityGroup } from "./networking.ts";
import type { FakeNovaServer } from "./records.ts";
import {
  ACCEPTED,
  checkMetadataQuota,
  findReachable,
  findUnlocked,
  lacking,
  metadataField,
  nameField,
  parseBody,
  refuseEarlyFields,
  refuseUnless,
} from "./requests.ts";
import { type NovaCall, novaError, removeServer, removeShelvedImage, showChanged, touch } from "./servers.ts";

// What can be done to a server that exists.

interface Transition {
  readonly from: readonly string[];
  readonly task: string;
  readonly to: string;
  /** The status while the task runs, if it has one of its own. */
  readonly during?: string;
  finish?(cloud: Cloud, server: FakeNovaServer): void;
}

const addShelvedImage = (cloud: Cloud, { id, name, projectID, imageID }: FakeNovaServer) =>
  imageID && addImage(cloud, { name: `${name}-shelved`, owner: projectID, instance_uuid: id });

const TRANSITIONS = new Map<string, Transition>([
  ["os-stop", { from: ["ACTIVE", "ERROR"], task: "powering-off", to: "SHUTOFF" }],
  ["os-start", { from: ["SHUTOFF"], task: "powering-on", to: "ACTIVE" }],
  [
    "shelve",
    {
      from: ["ACTIVE", "SHUTOFF", "PAUSED", "SUSPENDED"],
      task: "shelving",
      to: "SHELVED_OFFLOADED",
      finish: addShelvedImage,
    },
  ],
  [
    "unshelve",
    { from: ["SHELVED", "SHELVED_OFFLOADED"], task: "unshelving", to: "ACTIVE", finish: removeShelvedImage },
  ],
  ["shelveOffload", { from: ["SHELVED"], task: "shelving_offloading", to: "SHELVED_OFFLOADED" }],
  ["restore", { from: ["SOFT_DELETED"], task: "restoring", to: "ACTIVE" }],
  ["pause", { from: ["ACTIVE"], task: "pausing", to: "PAUSED" }],
  ["unpause", { from: ["PAUSED"], task: "unpausing", to: "ACTIVE" }],
  ["suspend", { from: ["ACTIVE"], task: "suspending", to: "SUSPENDED" }],
  ["resume", { from: ["SUSPENDED"], task: "resuming", to: "ACTIVE" }],
]);

const REBOOTS: Record<"SOFT" | "HARD", Transition> = {
  SOFT: { from: ["ACTIVE"], task: "rebooting", during: "REBOOT", to: "ACTIVE" },
  HARD: {
    from: ["ACTIVE", "SHUTOFF", "PAUSED", "SUSPENDED", "ERROR", "REBOOT", "HARD_REBOOT"],
    task: "rebooting_hard",
    during: "HARD_REBOOT",
    to: "ACTIVE",
  },
};

const rebootFields = z.strictObject({
  type: z
    .string()
    .toUpperCase()
    .pipe(z.enum(["SOFT", "HARD"])),
});
const lockFields = z.strictObject({ locked_reason: z.string().min(1).max(255).optional() }).nullable();
const updateBody = z.strictObject({ server: settingsFields });

const rebuildFields = settingsFields.extend({
  imageRef: z.guid(),
  adminPass: passwordField,
  metadata: metadataField.optional(),
  key_name: nameField.nullish(),
  user_data: userDataField.nullish(),
  preserve_ephemeral: z.literal(false).optional(),
});

function begin({ cloud }: NovaCall, server: FakeNovaServer, verb: string, change: Transition): FakeReply {
  // A hard reboot is the way out of a reboot that hangs.
  const overrides = change === REBOOTS.HARD && server.task?.startsWith("rebooting");
  refuseUnless(server, verb, change.from, overrides ? null : server.task);
  touch(cloud, server, { task: change.task, status: change.during ?? server.status });
  cloud.pending.add(() => {
    if (server.task !== change.task) return;
    touch(cloud, server, { task: null, status: change.to });
    change.finish?.(cloud, server);
  });
  return ACCEPTED;
}

function applySettings({ cloud }: NovaCall, server: FakeNovaServer, fields: z.output<typeof settingsFields>) {
  const { "OS-DCF:diskConfig": diskConfig = server.diskConfig, ...others } = fields;
  touch(cloud, server, { ...others, diskConfig });
}

function rebuild(call: NovaCall, server: FakeNovaServer, body: unknown): FakeReply {
  refuseLackingFields(call, "rebuild");
  refuseEarlyFields(call, "rebuild", { ...SINCE, key_name: 54, user_data: 57 });
  const { imageRef, adminPass, preserve_ephemeral: _, ...fields } = parseBody(rebuildFields, body);
  if (!server.imageID) throw lacking("the rebuild of a server that boots from a volume");
  checkImage(call, imageRef, server.flavor);
  checkMetadataQuota(fields.metadata ?? {});
  if (fields.key_name && !findKeyPair(call, fields.key_name))
    throw novaError(400, "Invalid key_name provided.");
  const to = server.status === "SHUTOFF" ? "SHUTOFF" : "ACTIVE";
  begin(call, server, "rebuild", {
    from: ["ACTIVE", "SHUTOFF", "ERROR"],
    task: "rebuilding",
    during: "REBUILD",
    to,
  });
  server.imageID = imageRef;
  applySettings(call, server, fields);
  const shown = {
    ...showChanged(call, server),
    adminPass,
    ...(call.minor >= 54 && { key_name: server.key_name }),
    ...(call.minor >= 57 && { user_data: server.user_data }),
  };
  return { status: 202, body: { server: shown } };
}

function remove({ cloud }: NovaCall, server: FakeNovaServer): FakeReply {
  server.task = "deleting";
  cloud.pending.add(() => removeServer(cloud, server));
  return ACCEPTED;
}

type Action = (call: NovaCall, server: FakeNovaServer, fields: unknown) => FakeReply;

const transitionAction =
  (name: string, change: Transition): Action =>
  (call, server, fields) => {
    if (name === "unshelve" && fields) throw lacking("unshelving into a chosen zone or host");
    return begin(call, server, name.replace("os-", ""), change);
  };

/** The actions that a lock holds off. */
const LOCKABLE_ACTIONS: Record<string, Action> = {
  ...Object.fromEntries([...TRANSITIONS].map(([name, change]) => [name, transitionAction(name, change)])),
  reboot(call, server, fields) {
    begin(call, server, "reboot", REBOOTS[parseBody(rebootFields, fields).type]);
    server.reboots += 1;
    return ACCEPTED;
  },
  rebuild,
  forceDelete: remove,
};

export const ACTIONS: Record<string, Action> = {
  ...LOCKABLE_ACTIONS,
  addSecurityGroup,
  removeSecurityGroup,
  lock(call, server, fields) {
    const reason = call.minor >= 73 ? parseBody(lockFields, fields)?.locked_reason : undefined;
    server.lock ??= { reason: reason ?? null };
    return ACCEPTED;
  },
  unlock(_call, server) {
    server.lock = undefined;
    return ACCEPTED;
  },
};

export const changeEndpoints: Endpoints<NovaCall> = {
  "PUT /servers/:id"(call, id) {
    const server = findReachable(call, id);
    refuseEarlyFields(call, "server", SINCE);
    applySettings(call, server, parseBody(updateBody, call.body).server);
    return ok({ server: showChanged(call, server) });
  },
  "DELETE /servers/:id"(call, id) {
    remove(call, findUnlocked(call, id));
    return NO_CONTENT;
  },
  "POST /servers/:id/action"(call, id) {
    const [name = ""] = Object.keys(call.body ?? {});
    const server = Object.hasOwn(LOCKABLE_ACTIONS, name) ? findUnlocked(call, id) : findReachable(call, id);
    const action = Object.hasOwn(ACTIONS, name) && ACTIONS[name];
    if (!action) throw lacking(`the action ${name}`);
    return action(call, server, unwrap(call.body, name));
  },
};
