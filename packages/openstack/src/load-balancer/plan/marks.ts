import { isDeepStrictEqual } from "node:util";
import type { Notice } from "@mooring/core";
import { isOwned, quote } from "@mooring/core/driver";
import { octaviaWrites, type WireBalancer } from "../../api/octavia.ts";
import { membersRecordOf } from "../desired/balancer.ts";
import {
  adoptionTag,
  clusterNameIn,
  goName,
  isMembersTag,
  markTag,
  membersTag,
  note,
  posedGoName,
  withMark,
} from "../marks.ts";
import type { ObservedGroups } from "../observe/security-groups.ts";
import type { Candidate } from "../ownership/candidate.ts";
import {
  ADOPT,
  balancerChange,
  type EnsureInput,
  NOTHING,
  type OpenStackPlan,
  planWrite,
  type TwoPhasePlan,
} from "./step.ts";

const UP_TO_DATE = "bring our tags up to date";

/**
 * `first` marks the balancer before anything else is written to it. `last` records the members' settings, and drops
 * what only the work needed. `hasWork` says that something changes between the two.
 */
export function planMarks(input: EnsureInput, hasWork: boolean, earlier: ObservedGroups): TwoPhasePlan {
  const { request, desired, observed } = input;
  const { service } = request;
  const { ownTags, ownership, balancer, predecessors } = observed;
  const lasting = [markTag(request), ...notesOf(input)];
  if (!desired.features.tags) {
    const plan = planDescription(observed, lasting);
    // It has room for one mark, and the predecessor's is how a later run finds what that left.
    return predecessors.length > 0 ? { last: plan } : { first: plan };
  }
  const final = [goName(request), ...lasting, membersTag(service, membersRecordOf(desired))];
  // Only the members lead to a group of Go's, and they are about to change.
  const groups =
    predecessors.length === 0 ? earlier.groups.map(({ id }) => note("group", service.uid, id)) : [];
  const during = hasWork ? tagsDuringWork(observed, [...final, ...groups]) : final;
  const marking = ownership === "ours" ? "restore its tags" : ADOPT;
  const updating = hasWork ? "note that its members are changing" : UP_TO_DATE;
  const isJoining = ownTags.length === 0 && !isOwned(ownership) && !observed.isOwner;
  const isRenaming = observed.otherClusterName !== undefined && observed.goTags.length > 1;
  return {
    first: planRetag(balancer, ownTags, during, ownTags.includes(markTag(request)) ? updating : marking, {
      ...(isJoining && { maxUsers: desired.config.maxSharedLB }),
      ...(isRenaming && { warning: clusterRenamed(observed) }),
    }),
    last: planRetag(balancer, during, final, UP_TO_DATE),
  };
}

function notesOf({ request, desired, observed }: EnsureInput): string[] {
  const { balancer, isOwner, isRestored } = observed;
  const { service } = request;
  const name = balancer.name ?? "";
  const isNamedAlike =
    [goName(request), posedGoName(request)].includes(name) || clusterNameIn(name, service) !== undefined;
  return [
    ...desired.heldEntries.map((entry) => note("held", service.uid, entry)),
    ...(isNamedAlike && !isOwner ? [note("joined", service.uid)] : []),
    ...(isRestored ? [note("restored", service.uid)] : []),
  ];
}

/** Nothing is dropped yet that a later run needs to finish the work: a former tag, a predecessor's mark, a hold. */
function tagsDuringWork({ claimant, ownTags, goTags, adoption }: Candidate, final: readonly string[]) {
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

function clusterRenamed({ claimant, balancer, otherClusterName }: Candidate): Notice {
  const { service, clusterName } = claimant;
  return {
    code: "cluster-renamed",
    message: `The balancer ${balancer.id} of Service ${service.key} was made under the cluster name ${quote(otherClusterName ?? "")}, and its tags change to ${quote(clusterName)}.`,
    hint: `If the cluster was not renamed, set clusterName: "${otherClusterName}", and they change back.`,
  };
}

export function planRetag(
  balancer: WireBalancer,
  from: readonly string[],
  to: readonly string[],
  summary: string,
  extras: { maxUsers?: number; expectsOthers?: boolean; warning?: Notice } = {},
): OpenStackPlan {
  const add = to.filter((tag) => !from.includes(tag));
  const remove = from.filter((tag) => !to.includes(tag));
  if (add.length + remove.length === 0) return NOTHING;
  const change = balancerChange(balancer, "update", summary, "mark");
  return { steps: [{ kind: "retag", balancerID: balancer.id, add, remove, change, ...extras }] };
}

/** Where there are no tags, the mark goes into the description. */
function planDescription(candidate: Candidate, words: readonly string[]): OpenStackPlan {
  const { balancer, ownership } = candidate;
  const description = withMark(balancer.description ?? "", words.join(" "));
  const observed = balancer.description?.split(" ").filter((word) => /^mooring[:-]/.test(word)) ?? [];
  if (ownership === "ours" && isDeepStrictEqual(observed, words)) return NOTHING;
  return planWrite(
    candidate,
    octaviaWrites.balancer.update(balancer.id, { description }),
    balancerChange(balancer, "update", ownership === "ours" ? "bring our marks up to date" : ADOPT, "mark"),
  );
}
