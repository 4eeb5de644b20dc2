import { octaviaWrites, type WireListener } from "../../api/octavia.ts";
import type { Candidate } from "../find.ts";
import { GO_PREFIX } from "../marks.ts";
import type { Tree } from "../observe/tree.ts";
import { ownListeners, planListenerRemoval } from "./listeners.ts";
import { slotOf } from "./members.ts";
import { planPoolRemoval, planStrayPools, strayPools } from "./pool.ts";
import { change, combine, type OpenStackStep, type Part } from "./step.ts";

/** `tree` is needed only where there is no cascade. */
export function planBalancerRemoval(
  { balancer }: Candidate,
  tree: Tree | undefined,
  reason: string,
  failed = false,
): Part {
  const write = octaviaWrites.balancer.delete(balancer.id, tree ? undefined : { cascade: "true" });
  const removal: OpenStackStep = {
    kind: "delete-balancer",
    balancerID: balancer.id,
    write,
    failed,
    change: change("delete", "load-balancer", balancer.name ?? balancer.id, `${reason} (${balancer.id})`),
  };
  if (!tree) return { steps: [removal] };
  return combine(
    ...tree.listeners.map((listener) => planListenerRemoval(tree, listener, reason, false)),
    ...strayPools(tree).map((pool) => planPoolRemoval(tree, pool, pool.id, reason, false)),
    { steps: [removal] },
  );
}

/** Takes a Service off a balancer that stays. Its tags go last, since they are how a later run finds the rest. */
export function planLeaving(candidate: Candidate, tree: Tree, cascades: boolean): Part {
  const { balancer, ownTags } = candidate;
  // Until it is adopted, a balancer from an old Go release has no tag of this Service, and untagged listeners. One
  // that its first Service has just left looks the same, so there only a listener's name shows that Go made it.
  const isGos = ({ name }: WireListener) => ownTags.length > 0 || name?.includes(balancer.name ?? "");
  const untagged = candidate.adoption === "inherited" ? tree.listeners.filter(isGos).map(slotOf) : [];
  const listeners = ownListeners(tree.listeners, candidate, untagged, true).map((listener) =>
    planListenerRemoval(tree, listener, "its Service is leaving", cascades),
  );
  const expectsOthers =
    balancer.tags?.some((tag) => tag.startsWith(GO_PREFIX) && !ownTags.includes(tag)) === true;
  const summary = "remove this Service's tags";
  const removals = combine(...listeners, planStrayPools(tree, candidate.goTags, cascades));
  if (ownTags.length === 0) return removals;
  return combine(removals, {
    steps: [
      {
        kind: "retag",
        balancerID: balancer.id,
        add: [],
        remove: ownTags,
        expectsOthers,
        change: change("update", "load-balancer", balancer.name ?? balancer.id, summary),
      },
    ],
  });
}
