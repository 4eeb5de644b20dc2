import { isDeepStrictEqual } from "node:util";
import type { Notice } from "@mooring/core";
import { type Claimant, isOwned, quote } from "@mooring/core/driver";
import { octaviaWrites, type WireBalancer } from "../../api/octavia.ts";
import type { Claim } from "../claim.ts";
import { type Goal, membersTagOf } from "../goal.ts";
import { adoptionTag, clusterNameIn, goName, isMembersTag, markTag, note, withMark } from "../marks.ts";
import { change, NOTHING, octaviaPart, type Part } from "./step.ts";

export interface Marking {
  /** Claims the balancer, before anything else is written to it. */
  readonly marking: Part;
  /** Records the members' settings and drops what only the work needed. */
  readonly closing: Part;
}

const UP_TO_DATE = "bring our tags up to date";
const ADOPT = "adopt it: add our mark";

const about = (balancer: WireBalancer, summary: string) =>
  change("update", "load-balancer", balancer.name ?? balancer.id, summary);

/** `hasWork` says that something changes between the two parts. `groupIDs` are the groups that are to go. */
export function planMarks(claim: Claim, hasWork: boolean, groupIDs: readonly string[], goal: Goal): Marking {
  const { ownTags, ownership, balancer } = claim;
  const { claimant, features, spec } = goal;
  const lasting = [markTag(claimant), ...notesOf(claim, goal)];
  if (!features.tags) {
    const part = planDescription(claim, lasting);
    // It has room for one mark, and the predecessor's is how a later run finds what that left.
    return claim.predecessors.length > 0
      ? { marking: NOTHING, closing: part }
      : { marking: part, closing: NOTHING };
  }
  const final = [goName(claimant), ...lasting, membersTagOf(goal)];
  const groups = groupIDs.map((id) => note("group", claimant.service.uid, id));
  const during = hasWork ? tagsDuringWork(claim, [...final, ...groups], claimant) : final;
  const claiming = ownership === "ours" ? "restore its tags" : ADOPT;
  const updating = hasWork ? "note that its members are changing" : UP_TO_DATE;
  const isJoining = ownTags.length === 0 && !isOwned(ownership) && !claim.isOwner;
  const isRenaming = claim.otherClusterName !== undefined && claim.goTags.length > 1;
  return {
    marking: planRetag(balancer, ownTags, during, ownTags.includes(markTag(claimant)) ? updating : claiming, {
      ...(isJoining && { maxUsers: spec.config.maxSharedLB }),
      ...(isRenaming && { warning: clusterRenamed(claim, claimant) }),
    }),
    closing: planRetag(balancer, during, final, UP_TO_DATE),
  };
}

function notesOf({ balancer, isOwner, isRestored }: Claim, { claimant, heldEntries }: Goal): string[] {
  const { service } = claimant;
  const name = balancer.name ?? "";
  const isNamedAlike = name === goName(claimant) || clusterNameIn(name, service) !== undefined;
  return [
    ...heldEntries.map((entry) => note("held", service.uid, entry)),
    ...(isNamedAlike && !isOwner ? [note("joined", service.uid)] : []),
    ...(isRestored ? [note("restored", service.uid)] : []),
  ];
}

/** Nothing is dropped yet that a later run needs to finish the work: a former tag, a predecessor's mark, a hold. */
function tagsDuringWork({ ownTags, goTags, adoption }: Claim, final: readonly string[], claimant: Claimant) {
  const { service } = claimant;
  const today = goName(claimant);
  const hasFormerTag = ownTags.some((tag) => tag !== today && goTags.includes(tag));
  // The record of other settings is voided first, in case the run is cut off and the Service changed back.
  const kept = ownTags.filter((tag) => !isMembersTag(tag, service) || final.includes(tag));
  const added = final.filter((tag) => !isMembersTag(tag, service) && !(tag === today && hasFormerTag));
  // Some listeners may have today's tag when the name is put back.
  if (hasFormerTag) added.push(note("renamed", service.uid, claimant.clusterName));
  return [...new Set([...kept, ...added, ...(adoption ? [adoptionTag(service, adoption)] : [])])];
}

function clusterRenamed({ balancer, otherClusterName }: Claim, { service, clusterName }: Claimant): Notice {
  return {
    code: "cluster-renamed",
    message: `The balancer ${balancer.id} of Service ${service.key} was made under the cluster name ${quote(otherClusterName ?? "")}, and its tags change to ${quote(clusterName)}.`,
    hint: `If the cluster was not renamed, set clusterName: "${otherClusterName}", and they change back.`,
  };
}

function planRetag(
  balancer: WireBalancer,
  from: readonly string[],
  to: readonly string[],
  summary: string,
  extras: { maxUsers?: number; warning?: Notice } = {},
): Part {
  const add = to.filter((tag) => !from.includes(tag));
  const remove = from.filter((tag) => !to.includes(tag));
  if (add.length + remove.length === 0) return NOTHING;
  return {
    steps: [
      { kind: "retag", balancerID: balancer.id, add, remove, change: about(balancer, summary), ...extras },
    ],
  };
}

/** Where there are no tags, the mark goes into the description. */
function planDescription({ balancer, ownership }: Claim, words: readonly string[]): Part {
  const description = withMark(balancer.description ?? "", words.join(" "));
  const present = balancer.description?.split(" ").filter((word) => /^mooring[:-]/.test(word)) ?? [];
  if (ownership === "ours" && isDeepStrictEqual(present, words)) return NOTHING;
  return octaviaPart(
    balancer.id,
    octaviaWrites.balancer.update(balancer.id, { description }),
    about(balancer, ownership === "ours" ? "bring our marks up to date" : ADOPT),
  );
}
