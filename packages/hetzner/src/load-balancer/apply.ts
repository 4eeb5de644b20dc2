import { CloudError, isCloudError } from "@mooring/core";
import { isRefusal, type Pending } from "@mooring/core/driver";
import { type BalancersApi, writes } from "../api/balancers.ts";
import type { Signal } from "../api/client.ts";
import { readLedger, withLedger, withRefusal } from "./ledger.ts";
import { awaitingBalancer } from "./observe.ts";
import type { HetznerStep, Undo } from "./plan/step.ts";

/** Starts some work in the cloud, and gives what is left to await. */
type Task = (signal: Signal) => Promise<Pending | undefined>;

/** These contradict the reading that the step was planned from, so an attachment has yet to show. */
const STALE_ATTACHMENT = ["load_balancer_already_attached", "load_balancer_not_attached_to_network"];

/** Sends one step, and gives what has to be awaited. */
export function applyStep(api: BalancersApi, step: HetznerStep, signal: Signal) {
  return taskOf(api, step)(signal);
}

function taskOf(api: BalancersApi, step: HetznerStep): Task {
  const { clearing, shows, undo } = step;
  const write: Task = (signal) => send(api, step, signal);
  const guarded = undo ? onRefusal(write, (error) => undoing(api, undo, error)) : write;
  return inTurn([
    ...(clearing ? [(signal: Signal) => api.send(clearing, signal)] : []),
    guarded,
    ...(shows ? [showing(api, shows)] : []),
  ]);
}

async function send(api: BalancersApi, { change, write, fallback, unawaited }: HetznerStep, signal: Signal) {
  try {
    const pending = await api.send(write, signal);
    return unawaited ? undefined : pending;
  } catch (error) {
    if (!isCloudError(error, "rejected")) throw error;
    const { message, hint, status, cloudCode = "" } = error;
    const as = (code: "busy" | "conflict") =>
      new CloudError(message, { code, hint, status, cloudCode, cause: error });
    if (cloudCode === "target_already_defined") return undefined;
    if (STALE_ATTACHMENT.includes(cloudCode) && write.path.includes("/actions/")) throw as("busy");
    if (fallback) return api.send(fallback, signal);
    // A target vanishes with its server, often just as its Node goes. A conflict makes the caller look again.
    throw change.action === "delete" ? as("conflict") : error;
  }
}

function showing(
  api: BalancersApi,
  { balancer, network, isAttached }: NonNullable<HetznerStep["shows"]>,
): Task {
  const pending = awaitingBalancer(api, balancer, "the attachment", ({ private_net }) => {
    return private_net.some((attachment) => attachment.network === network) === isAttached;
  });
  return async (signal) => ((await pending.isDone(signal)) ? undefined : pending);
}

/** Records the refusal, puts back what can be put back, and then fails as the step did. */
function undoing(api: BalancersApi, { balancerID, refusal, steps }: Undo, error: CloudError): Task {
  const record: Task = async (signal) => {
    const balancer = await api.getBalancer(balancerID, signal);
    if (!balancer) return undefined;
    const labels = withLedger(balancer.labels, withRefusal(readLedger(balancer.labels), refusal));
    return api.send(writes.update("load_balancers", balancerID, { labels }), signal);
  };
  const tasks = [record, ...steps.map((step) => taskOf(api, step))];
  const goOn: Task = async () => undefined;
  return inTurn([...tasks.map((task) => onRefusal(task, () => goOn)), () => Promise.reject(error)]);
}

/** Starts each task once the one before has ended. Only the first may fail as busy: the others wait their turn. */
function inTurn([first, ...rest]: readonly Task[]): Task {
  return async (signal) => {
    let pending = await first?.(signal);
    const queue = [...rest];
    async function advance(stop: Signal): Promise<boolean> {
      for (let next = queue[0]; next && !pending; next = queue[0]) {
        try {
          pending = await next(stop);
        } catch (error) {
          if (isCloudError(error, "busy")) return false;
          throw error;
        }
        queue.shift();
      }
      return !pending;
    }
    if (await advance(signal)) return undefined;
    return {
      get subject() {
        return pending?.subject ?? "Hetzner to accept a change to a balancer";
      },
      async isDone(stop) {
        if (pending && !(await pending.isDone(stop))) return false;
        pending = undefined;
        return advance(stop);
      },
    };
  };
}

/** Goes on with another task if the cloud refuses the request, or its action fails. */
function onRefusal(task: Task, instead: (error: CloudError) => Task): Task {
  return async (signal) => {
    let recovery: Pending | undefined;
    async function recover(error: unknown, stop: Signal) {
      if (!isRefusal(error)) throw error;
      // As the second of two, it waits for a busy balancer.
      recovery = await inTurn([async () => undefined, instead(error)])(stop);
      return recovery;
    }
    const pending = await task(signal).catch((error) => recover(error, signal));
    if (!pending || recovery) return pending;
    return {
      subject: pending.subject,
      isDone: (stop) =>
        recovery?.isDone(stop) ?? pending.isDone(stop).catch(async (error) => !(await recover(error, stop))),
    };
  };
}
