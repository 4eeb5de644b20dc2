import { isCloudError } from "@mooring/core";
import { type Patience, type TaskState, Tasks } from "@mooring/core/driver";
import type { Signal } from "../../api/keystone.ts";
import { isPending, type WireBalancerState, type WireStatusTree } from "../../api/octavia.ts";
import { type Apis, byID, type Shared } from "./cloud.ts";

/** A list is dearer than a read by ID, so it must serve a few waits, and more of them in a large project. */
const SHARING = { leastWaits: 3, balancersPerWait: 25 };

/** A project may be too large to list. Each wait then goes on by itself, as for a balancer that the list lacks. */
const asEmpty = (error: unknown) =>
  isCloudError(error) && error.retryAfterMs === undefined ? [] : Promise.reject(error);

export type Polls = ReturnType<typeof createPolls>;

/** While many balancers are pending, one list of the project says which of them still are. */
export function createPolls({ octavia, neutron }: Apis, { lists, members }: Shared, patience: Patience) {
  let listed: ReadonlyMap<string, WireBalancerState> = new Map();

  async function poll(ids: readonly string[], signal: Signal) {
    listed = byID(await octavia.balancers.states(neutron.projectID, signal).catch(asEmpty));
    const stateOf = (balancer?: WireBalancerState): TaskState =>
      balancer && isPending(balancer) ? "running" : "done";
    return new Map(ids.map((id) => [id, stateOf(listed.get(id))]));
  }
  const tasks = new Tasks("balancers", { poll }, patience);
  const isCrowded = () => tasks.size >= Math.max(SHARING.leastWaits, listed.size / SHARING.balancersPerWait);

  /** Gives the function that polls one balancer, with or without its parts. It gives `undefined` once that is gone. */
  function follow(id: string, withParts: boolean, settlesAsOne: boolean) {
    lists.outdate(id);
    /** As the shared poll showed it when it was no longer pending. */
    let settled: WireBalancerState | undefined;
    const work = tasks.watch({ tasks: [id] }, () => {
      settled = listed.get(id);
      lists.outdate(id);
    });
    return async (signal: Signal): Promise<WireStatusTree | undefined> => {
      if (!work.hasEnded && isCrowded() && !(await work.check(signal)))
        return { id, provisioning_status: "PENDING_UPDATE" };
      const shown = settled;
      settled = undefined;
      // A list that lacks a balancer does not prove that it is gone, so that one is read by its ID too.
      if (shown?.provisioning_status === "ACTIVE" && !withParts) return shown;
      const tree = await (withParts ? octavia.statusTree : octavia.balancers.get)(id, signal);
      if (!tree || !isPending(tree)) work.end();
      if (shown && withParts) members.keepTree(shown, tree);
      // Lists that began after the shared poll are good enough, unless the parts went on changing after it.
      if (!shown || !settlesAsOne) lists.outdate(id);
      return tree;
    };
  }

  return { octavia, clock: patience.clock, follow };
}
