import { isCloudError } from "@mooring/core";
import { type Patience, type Pending, type TaskState, Tasks } from "@mooring/core/driver";
import { type Action, describeAction, failureOf, hasSucceeded } from "./actions.ts";
import type { BalancersApi } from "./balancers.ts";
import type { Signal } from "./client.ts";

const stateOf = (action: Action): TaskState =>
  action.status === "error" ? failureOf(action) : action.status === "success" ? "done" : "running";

/** An action that Hetzner does not know ends only the wait for that action. */
const asOwnFailure = (error: unknown) => (isCloudError(error, "not-found") ? error : Promise.reject(error));

/** Gives the function that says what to wait for after a write. One list of actions serves all who wait. */
export function createActionPoll(api: BalancersApi, patience: Patience) {
  async function poll(tasks: readonly string[], signal: Signal) {
    const ids = tasks.map(Number);
    const listed = ids.length > 1 ? await api.listActions(ids, signal) : [];
    // That list leaves out a certificate's action.
    const others = ids.filter((id) => !listed.some((action) => action.id === id));
    const read = async (id: number) =>
      [String(id), await api.getAction(id, signal).then(stateOf, asOwnFailure)] as const;
    return new Map([
      ...listed.map((action) => [String(action.id), stateOf(action)] as const),
      ...(await Promise.all(others.map(read))),
    ]);
  }
  const tasks = new Tasks("balancers", { poll }, patience);

  /** `onEnd` runs when anyone's poll shows that the action has ended. */
  return (action: Action, onEnd: () => void): Pending => {
    let isSeen = false;
    const work = tasks.watch({ tasks: [String(action.id)] }, () => {
      isSeen = true;
      onEnd();
    });
    return {
      subject: describeAction(action),
      async isDone(signal) {
        if (!(await work.check(signal))) return false;
        if (work.failure) throw work.failure;
        // The shared poll drops an action that takes too long.
        return isSeen || hasSucceeded(await api.getAction(action.id, signal).finally(onEnd));
      },
    };
  };
}
