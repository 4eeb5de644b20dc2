import { type Clock, CloudError } from "@mooring/core";
import { type ServerFacts, SharedRead, type TaskState } from "@mooring/core/driver";
import { type Action, failureOf } from "../api/actions.ts";
import type { Signal } from "../api/client.ts";
import type { ServersApi } from "../api/servers.ts";
import type { HetznerServer } from "../instances/server.ts";
import { RULES } from "./spec.ts";

// What Hetzner's actions say of a write to a server, and of its build.

const NO_CAPACITY = new Set(["resource_unavailable", "placement_error"]);
const BUILD_COMMANDS = new Set(["create_server", "start_server"]);
/** None of these switches a server on. */
const SETUP_COMMANDS = new Set(["create_server", "attach_to_network", "apply_firewall"]);
const TROUBLES_MAX_AGE_MS = 10_000;
/** A cached reading may lack the actions of a server that is younger. It allows for a clock that is off. */
const YOUNG_MS = 300_000;

/** A task is a server's action and those that follow it, so that the latter are not asked about before their turn. */
export const accepted = (...actions: Action[]) => ({ tasks: [actions.map(({ id }) => id).join(" ")] });

/** For a balancer the same codes mean an outage. For a server, another type or location may do. */
export function withCapacity(error: CloudError): CloudError {
  const { message, status, cloudCode = "" } = error;
  if (!NO_CAPACITY.has(cloudCode)) return error;
  const hint =
    "Try another type or location, or try again later. A spread placement group takes at most 10 servers.";
  return new CloudError(message, { code: "no-capacity", hint, status, cloudCode });
}

function stateOf(actions: readonly (Action | undefined)[]): TaskState {
  const failed = actions.find((action) => action?.status === "error");
  if (failed) return withCapacity(failureOf(failed));
  return actions.every((action) => action?.status === "success") ? "done" : "running";
}

export async function poll(
  api: ServersApi,
  tasks: readonly string[],
  signal: Signal,
): Promise<Map<string, TaskState>> {
  const chains = tasks.map((task) => task.split(" ").map(Number));
  const byID = (actions: Action[]) => actions.map((action) => [action.id, action] as const);
  const firsts = new Map(
    byID(
      await api.serverActions(
        chains.flatMap((ids) => ids.slice(0, 1)),
        signal,
      ),
    ),
  );
  const due = chains.flatMap(([first = 0, ...rest]) => (firsts.get(first)?.status === "success" ? rest : []));
  const known = new Map([...firsts, ...byID(await api.anyActions(due, signal))]);
  return new Map(chains.map((ids) => [ids.join(" "), stateOf(ids.map((id) => known.get(id)))]));
}

/**
 * A server that is `off` may have been stopped, may be between its creation and its first start, or may have failed to
 * build. Only its actions tell, so they are read for those of our servers that are not yet known to have run.
 */
export function phaseReader(api: ServersApi, clock: Clock) {
  const troubles = new SharedRead((signal) => api.unsuccessfulActions(signal), clock);
  const hasRun = new Set<number>();

  async function phaseWhenOff(id: number, isYoung: boolean, signal: Signal): Promise<ServerFacts> {
    const all = await troubles.get(isYoung ? 0 : TROUBLES_MAX_AGE_MS, signal);
    const own = all.filter(({ resources }) =>
      resources?.some((each) => each.type === "server" && each.id === id),
    );
    if (own.some(({ status, command }) => status === "running" && BUILD_COMMANDS.has(command)))
      return { phase: "building" };
    const failed = own.find(({ command }) => BUILD_COMMANDS.has(command));
    // It is deleted for this, so there must be no sign that it has ever been on.
    if (failed && hasNeverStarted(await api.actionsOf(id, signal)))
      return { phase: "failed", fault: withCapacity(failureOf(failed)) };
    hasRun.add(id);
    return { phase: "built" };
  }

  return async (
    { id, instance: { cloudState, details } }: HetznerServer,
    signal: Signal,
  ): Promise<ServerFacts> => {
    if (cloudState === "deleting") return { phase: "deleting" };
    if (cloudState === "initializing") return { phase: "building" };
    const isMarked = details?.labels[`${RULES.markPrefix}cluster`] !== undefined;
    if (!isMarked || hasRun.has(id) || !["off", "starting"].includes(cloudState)) return { phase: "built" };
    return phaseWhenOff(id, !(clock.now() - Date.parse(details?.createdAt ?? "") > YOUNG_MS), signal);
  };
}

/** Without its `create_server`, a history is not whole. */
function hasNeverStarted(history: readonly Action[]): boolean {
  const isWhole = history.some(({ command }) => command === "create_server");
  return isWhole && history.every(({ command, status }) => status === "error" || SETUP_COMMANDS.has(command));
}
