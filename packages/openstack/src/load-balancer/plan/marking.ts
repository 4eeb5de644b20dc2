import type { Claimant } from "@mooring/core/driver";
import { octaviaWrites, type WireBalancer } from "../../api/octavia.ts";
import type { Claim } from "../claim.ts";
import { type Goal, membersTagOf } from "../goal.ts";
import { adoptionTag, goName, isMembersTag, markTag, withMark } from "../marks.ts";
import { change, NOTHING, octaviaPart, type Part } from "./step.ts";

export interface Marking {
  /** Claims the balancer, before anything else is written to it. */
  readonly marking: Part;
  /** Records the members' settings and drops a former cluster name, once the listeners no longer need either. */
  readonly closing: Part;
}

const UP_TO_DATE = "bring our tags up to date";
const ADOPT = "adopt it: add our mark";

const about = (balancer: WireBalancer, summary: string) =>
  change("update", "load-balancer", balancer.name ?? balancer.id, summary);

/** `hasWork` says that listeners, pools or members change between the two parts. */
export function planMarks(claim: Claim, hasWork: boolean, goal: Goal): Marking {
  const { balancer, ownTags, ownership } = claim;
  const { claimant, features } = goal;
  if (!features.tags) return { marking: planDescription(claim, claimant), closing: NOTHING };

  const final = [goName(claimant), markTag(claimant), membersTagOf(goal)];
  const isTagged = ownTags.includes(markTag(claimant));
  const claiming = ownership === "ours" ? "restore its tags" : ADOPT;
  if (!hasWork)
    return {
      marking: planRetag(balancer, ownTags, final, isTagged ? UP_TO_DATE : claiming),
      closing: NOTHING,
    };
  const during = tagsDuringWork(claim, final, claimant);
  return {
    marking: planRetag(balancer, ownTags, during, isTagged ? "note that its members are changing" : claiming),
    closing: planRetag(balancer, during, final, UP_TO_DATE),
  };
}

function tagsDuringWork(
  { balancer, ownTags, adoption }: Claim,
  final: readonly string[],
  claimant: Claimant,
): string[] {
  // The record of other settings is voided first, in case the run is cut off and the Service changed back.
  const tags = new Set(ownTags.filter((tag) => !isMembersTag(tag, claimant.service) || final.includes(tag)));
  tags.add(markTag(claimant));
  const hasFormerTag = tags.has(balancer.name ?? "") && balancer.name !== goName(claimant);
  if (!hasFormerTag) tags.add(goName(claimant));
  if (adoption) tags.add(adoptionTag(claimant.service, adoption));
  return [...tags];
}

function planRetag(
  balancer: WireBalancer,
  from: readonly string[],
  to: readonly string[],
  summary: string,
): Part {
  const add = to.filter((tag) => !from.includes(tag));
  const remove = from.filter((tag) => !to.includes(tag));
  if (add.length + remove.length === 0) return NOTHING;
  return {
    steps: [{ kind: "retag", balancerID: balancer.id, add, remove, change: about(balancer, summary) }],
  };
}

/** Where there are no tags, the mark goes into the description. */
function planDescription({ balancer, ownership }: Claim, claimant: Claimant): Part {
  if (ownership === "ours") return NOTHING;
  const description = withMark(balancer.description ?? "", markTag(claimant));
  return octaviaPart(
    balancer.id,
    octaviaWrites.balancer.update(balancer.id, { description }),
    about(balancer, ADOPT),
  );
}
