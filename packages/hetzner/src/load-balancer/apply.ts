import { CloudError, isCloudError } from "@mooring/core";
import { isRefusal, type Patience, type Pending, SharedPoll } from "@mooring/core/driver";
import { type Action, isRunning, pendingAction } from "../api/actions.ts";
import { type BalancersApi, type Write, writes } from "../api/balancers.ts";
import type { Signal } from "../api/client.ts";
import { withRefusal } from "./marks.ts";
import { awaitingBalancer } from "./observe.ts";
import type { HetznerStep, Undo } from "./plan/step.ts";

/** The API as one Service writes to it. */
interface Writer extends Omit<BalancersApi, "send"> {
  send(write: Write, signal: Signal, unawaited?: boolean): Promise<Pending | undefined>;
  /** Says that the cloud has changed for this Service, so that earlier lists are stale. */
  onChange(): void;
}

/** Starts some work in the cloud, and gives what is left to await. */
type Task = (signal: Signal) => Promise<Pending | undefined>;

/** Each `yield` lasts until its task has ended, and throws if the request or its action fails. */
type Tasks = Generator<Task, void>;

/** These contradict the reading that the step was planned from, so an attachment has yet to show. */
const STALE_ATTACHMENT = ["load_balancer_already_attached", "load_balancer_not_attached_to_network"];

/** Gives the function that sends one step, and gives what has to be awaited. */
export function createApplier(api: BalancersApi, patience: Patience) {
  const poll = new SharedPoll<Action>(
    {
      list: (ids, signal) => api.listActions(ids.map(Number), signal),
      isRunning,
      isWorthListing: (waits) => waits > 1,
    },
    patience,
  );

  /** Reads an action through the shared poll, which it joins if it is still running. */
  function readerOf(action: Action, onChange: () => void) {
    const wait = isRunning(action) ? poll.follow(action.id, onChange) : undefined;
    return async (id: number, signal: Signal) => {
      // The list leaves out a certificate's action.
      const latest = (await wait?.check(signal)) ?? (await api.getAction(id, signal).finally(onChange));
      if (latest !== "running" && !isRunning(latest)) wait?.end();
      return latest;
    };
  }

  return (step: HetznerStep, onChange: () => void, signal: Signal) => {
    const send: Writer["send"] = async (write, stop, unawaited) => {
      const action = await api.send(write, stop).finally(onChange);
      // One that is not awaited may still have failed at once.
      if (!action || (unawaited && isRunning(action))) return undefined;
      return pendingAction(action, readerOf(action, onChange));
    };
    return runInTurn(tasksOf({ ...api, send, onChange }, step), signal);
  };
}

function* tasksOf(api: Writer, step: HetznerStep): Tasks {
  const { clearing, shows, undo } = step;
  if (clearing) yield (signal) => api.send(clearing, signal);
  try {
    yield (signal) => send(api, step, signal);
  } catch (error) {
    if (undo && isRefusal(error)) yield* undoing(api, undo);
    throw error;
  }
  if (!shows) return;
  const shown = awaitingBalancer(api, shows.balancer, "the attachment", ({ private_net }) => {
    return private_net.some(({ network }) => network === shows.network) === shows.isAttached;
  });
  yield async (signal) => ((await shown.isDone(signal)) ? undefined : shown);
  api.onChange();
}

async function send(api: Writer, { change, write, fallback, unawaited }: HetznerStep, signal: Signal) {
  try {
    return await api.send(write, signal, unawaited);
  } catch (error) {
    if (!isCloudError(error, "rejected")) throw error;
    const { message, hint, status, cloudCode = "" } = error;
    const as = (code: "busy" | "conflict") =>
      new CloudError(message, { code, hint, status, cloudCode, cause: error });
    if (cloudCode === "target_already_defined") return undefined;
    if (STALE_ATTACHMENT.includes(cloudCode) && write.path.includes("/actions/")) throw as("busy");
    if (fallback) return api.send(fallback, signal);
    // A target vanishes with its server, often just as its Node goes. A conflict makes `core` survey again.
    throw change.action === "delete" ? as("conflict") : error;
  }
}

/** Records the refusal, and puts back whatever the cloud lets us. */
function* undoing(api: Writer, undo: Undo): Tasks {
  for (const tasks of [recording(api, undo), ...undo.steps.map((step) => tasksOf(api, step))]) {
    try {
      yield* tasks;
    } catch (error) {
      if (!isRefusal(error)) throw error;
    }
  }
}

function* recording(api: Writer, { balancerID, refusal }: Undo): Tasks {
  yield async (signal) => {
    const balancer = await api.getBalancer(balancerID, signal);
    const labels = balancer && withRefusal(balancer.labels, refusal);
    return labels && api.send(writes.update("load_balancers", balancerID, { labels }), signal);
  };
}

/** Starts each task once the one before has ended. Only the first may fail as busy: the others wait their turn. */
async function runInTurn(tasks: Tasks, signal: Signal): Promise<Pending | undefined> {
  const first = tasks.next();
  let task = first;
  let pending: Pending | undefined;

  async function advance(stop: Signal): Promise<boolean> {
    while (!task.done) {
      try {
        if (pending) {
          if (!(await pending.isDone(stop))) return false;
        } else {
          pending = await task.value(stop);
          if (pending) return false;
        }
      } catch (error) {
        if (isCloudError(error, "busy") && !pending && task !== first) return false;
        [pending, task] = [undefined, tasks.throw(error)];
        continue;
      }
      [pending, task] = [undefined, tasks.next()];
    }
    return true;
  }

  if (await advance(signal)) return undefined;
  return {
    get subject() {
      return pending?.subject ?? "Hetzner to accept a change to a balancer";
    },
    isDone: advance,
  };
}
