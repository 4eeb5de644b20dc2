import { type Patience, SharedPoll } from "@mooring/core/driver";
import type { Signal } from "../../api/keystone.ts";
import { isPending, type WireBalancerState, type WireStatusTree } from "../../api/octavia.ts";
import type { Apis, Shared } from "./cloud.ts";

/** A list is dearer than a read by ID, so it must serve a few waits, and more of them in a large project. */
const SHARING = { leastWaits: 3, balancersPerWait: 25 };

export type Polls = ReturnType<typeof createPolls>;

/** While many balancers are pending, one list of the project says which of them still are. */
export function createPolls({ octavia, neutron }: Apis, { lists, members }: Shared, patience: Patience) {
  const poll = new SharedPoll<WireBalancerState>(
    {
      list: (_ids, signal) => octavia.balancers.states(neutron.projectID, signal),
      isRunning: isPending,
      isWorthListing: (waits, listed) =>
        waits >= Math.max(SHARING.leastWaits, listed / SHARING.balancersPerWait),
    },
    patience,
  );

  /** Gives the function that polls one balancer, with or without its parts. It gives `undefined` once that is gone. */
  function follow(id: string, withParts: boolean, settlesAsOne: boolean) {
    lists.outdate(id);
    members.forget(id);
    const wait = poll.follow(id, () => lists.outdate(id));
    return async (signal: Signal): Promise<WireStatusTree | undefined> => {
      const shown = await wait.check(signal);
      if (shown === "running") return { id, provisioning_status: "PENDING_UPDATE" };
      // A list that lacks a balancer does not prove that it is gone, so that one is read by its ID too.
      if (shown?.provisioning_status === "ACTIVE" && !withParts) return shown;
      const tree = await (withParts ? octavia.statusTree : octavia.balancers.get)(id, signal);
      if (!tree || !isPending(tree)) wait.end();
      if (shown && withParts) members.keepTree(shown, tree);
      // Lists that began after the shared poll are good enough, unless the parts went on changing after it.
      if (!shown || !settlesAsOne) lists.outdate(id);
      return tree;
    };
  }

  return { octavia, clock: patience.clock, follow };
}
