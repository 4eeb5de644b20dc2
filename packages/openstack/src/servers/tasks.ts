import { CloudError, type PowerAction } from "@mooring/core";
import type { Accepted, TaskState } from "@mooring/core/driver";
import type { Signal } from "../api/keystone.ts";
import type { NovaApi, WireServer } from "../api/nova.ts";

type Verb = "create" | "delete" | PowerAction;

/** Nova has no IDs for its work. A task is a server, and what was asked of it. */
export const taskOn = (id: string, verb: Verb): Accepted => ({ tasks: [`${verb} ${id}`] });

/** Where the server must be once its task has ended. Nova puts a server back as it was if one of these fails. */
const TARGETS: Readonly<Record<string, string>> = { start: "ACTIVE", stop: "SHUTOFF" };

const isBusy = (server: WireServer) => server.status === "BUILD" || Boolean(server["OS-EXT-STS:task_state"]);

/** Polls all tasks with one list of servers, and without their ports. */
export function taskPoller(nova: NovaApi) {
  let polls = 0;

  async function read(id: string, verb: string, signal: Signal): Promise<TaskState> {
    const server = await nova.getServer(id, signal);
    if (server && isBusy(server)) return "running";
    if (!server || (TARGETS[verb] ?? server.status) === server.status) return "done";
    return new CloudError(
      `Nova took the request to ${verb} the server ${id}, and left it ${server.status}.`,
      {
        code: "action-failed",
        hint: `Try again. "openstack server event list ${id}" shows what became of the request.`,
      },
    );
  }

  return async (tasks: readonly string[], signal: Signal): Promise<Map<string, TaskState>> => {
    const parsed = tasks.map((task) => {
      const [verb = "", id = ""] = task.split(" ");
      return { task, verb, id };
    });
    const listed = new Map(
      (tasks.length > 1 ? await nova.listServers(signal) : []).map((wire) => [wire.id, wire]),
    );
    // A new server that the list lacks is nearly always just late, so each poll asks after only one of them.
    const late = parsed.filter(({ id, verb }) => verb === "create" && !listed.has(id));
    const asked = late[polls++ % late.length];

    async function stateOf(each: (typeof parsed)[number]): Promise<TaskState> {
      const { id, verb } = each;
      const server = listed.get(id);
      if (server && isBusy(server)) return "running";
      if (server && (TARGETS[verb] ?? server.status) === server.status) return "done";
      if (!server && verb === "create" && each !== asked) return "running";
      return !server && verb === "delete" && tasks.length > 1 ? "done" : read(id, verb, signal);
    }
    return new Map(await Promise.all(parsed.map(async (each) => [each.task, await stateOf(each)] as const)));
  };
}
