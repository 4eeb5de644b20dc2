import type { Notice } from "../contract/plan.ts";
import { CloudError } from "../errors/cloud-error.ts";
import type { ServiceIdentity } from "../kubernetes/service.ts";
import { canonicalIP } from "../net/ip.ts";
import { listSome, quote } from "../text/format.ts";
import { describeMark, type Mark } from "./owners.ts";

/** The Service of one cluster on whose behalf a call is made. */
export interface Claimant {
  readonly service: ServiceIdentity;
  readonly clusterName: string;
  /** Unset only in calls that write nothing. */
  readonly clusterID: string | undefined;
  /** The operator lets this Service take a balancer that only partly matches it. */
  readonly mayAdopt: boolean;
  /** The `clusterID` of the cluster from whose backup this one was restored. */
  readonly restoredFrom?: string | undefined;
  /** The operator allows the changes that a takeover holds back. */
  readonly appliesHeld?: boolean | undefined;
}

/** What a balancer says about whose it is. */
export interface OwnershipEvidence {
  readonly marks: readonly Mark[];
  /** It has the name, tag or label that a Go controller gives the balancer of such a Service. */
  readonly hasGoMark: boolean;
  /** That mark holds this Service's UID. */
  readonly hasServiceUID: boolean;
  readonly addresses: readonly string[];
}

/** The verdict on whose a balancer is. */
export type Ownership =
  /** It has our mark. */
  | "ours"
  /** A Go controller provably made it for this Service. */
  | "inherited"
  /** A partial match, or a predecessor's, that the operator has allowed. */
  | "allowed"
  /** It may be this Service's, so making another could be a duplicate. */
  | "partial"
  /** Marked for this very Service, but under another clusterID. */
  | "disputed"
  /** Marked for another Service or cluster. */
  | "other";

/** The mark to record on a Service's resources. */
export function markOf({ clusterID = "", service: { kind, namespace, name, uid } }: Claimant): Mark {
  return { clusterID, ...(kind && { kind }), namespace, name, uid };
}

/** Whether a mark is of a Service with this one's namespace and name, in any cluster and with any UID. Kinds never mix. */
export function isNamesake({ namespace, name }: Mark, { service }: Claimant): boolean {
  return namespace === service.namespace && name === service.name;
}

function isRestoredFrom(mark: Mark, claimant: Claimant): boolean {
  return mark.clusterID === claimant.restoredFrom && isNamesake(mark, claimant);
}

/** Judges a balancer that a search by mark, name or ID has turned up. */
export function judgeOwnership(evidence: OwnershipEvidence, claimant: Claimant): Ownership {
  const { service, clusterID } = claimant;
  const partial = claimant.mayAdopt ? "allowed" : "partial";
  if (evidence.marks.length > 0) {
    const ofCluster = evidence.marks.filter((mark) => mark.clusterID === (clusterID ?? mark.clusterID));
    if (ofCluster.some(({ uid }) => uid === service.uid)) return "ours";
    if (evidence.marks.some((mark) => isRestoredFrom(mark, claimant))) return "allowed";
    if (evidence.marks.some(({ uid }) => uid === service.uid)) return "disputed";
    const hadThisName = ofCluster.some((mark) => isNamesake(mark, claimant));
    return hadThisName && clusterID !== undefined ? partial : "other";
  }
  const isPublished = evidence.addresses.some((address) =>
    service.publishedIPs.includes(canonicalIP(address)),
  );
  return evidence.hasGoMark && (evidence.hasServiceUID || isPublished) ? "inherited" : partial;
}

/** Whether the balancer is the Service's already. One that is only `allowed` becomes so when it is marked. */
export function isOwned(ownership: Ownership): boolean {
  return ownership === "ours" || ownership === "inherited";
}

/** Whether the Service may work on the balancer: it is its own, or the operator lets it take it over. */
export function mayTake(ownership: Ownership): boolean {
  return isOwned(ownership) || ownership === "allowed";
}

const STRONGEST_FIRST: readonly Ownership[] = [
  "ours",
  "inherited",
  "allowed",
  "disputed",
  "partial",
  "other",
];

/** One reason to prefer a balancer: `true`, the stronger ownership and the lower ID come first. */
type Preference = boolean | { readonly ownership: Ownership } | { readonly id: string | number };

/** Sorts the balancers that may be a Service's, the one to keep first. Each preference decides only a tie of those before. */
export function rankCandidates<T>(
  candidates: readonly T[],
  preferencesOf: (candidate: T) => readonly Preference[],
): T[] {
  const rankOf = (preference: Preference) => {
    if (typeof preference === "boolean") return Number(!preference);
    return "id" in preference ? preference.id : STRONGEST_FIRST.indexOf(preference.ownership);
  };
  return candidates.toSorted((a, b) => {
    const theirs = preferencesOf(b).map(rankOf);
    const orders = preferencesOf(a)
      .map(rankOf)
      .map((rank, i) => Number(rank > (theirs[i] ?? rank)) - Number(rank < (theirs[i] ?? rank)));
    return orders.find(Boolean) ?? 0;
  });
}

/** A phrase such as `balancer "web" (4711)`. */
export function describeBalancer({
  id,
  name,
}: {
  id: string | number;
  name?: string | null | undefined;
}): string {
  return `balancer ${quote(name ?? "")} (${id})`;
}

/**
 * Says why `balancer`, a phrase such as `The balancer "web" (4711)`, cannot be used.
 * Given its `marks`, the refusal names the cluster that it comes from, and the way to get it back.
 */
export function notOwned(
  balancer: string,
  ownership: Ownership,
  claimant: Claimant,
  marks: readonly Mark[] = [],
): CloudError {
  const { service, clusterID } = claimant;
  const refuse = (problem: string, hint: string) =>
    new CloudError(`${balancer} ${problem}.`, { code: "not-owned", hint });
  const adopt = `adopt: ["${service.key}"]`;
  const earlier = marks.find((mark) => isNamesake(mark, claimant))?.clusterID;
  const restore = `If this cluster was restored from a backup, set restoredFrom: "${earlier}", and every Service gets its balancer back.`;
  if (earlier !== undefined && earlier === clusterID) {
    return refuse(
      `is marked for an earlier Service ${service.key} of this cluster (${earlier}), which had another UID`,
      `${restore} For this Service alone, set ${adopt}.`,
    );
  }
  if (ownership === "disputed") {
    return refuse(
      `is marked for Service ${service.key} of a cluster with another clusterID${earlier ? ` (${earlier})` : ""}`,
      earlier
        ? `If that is this cluster, set clusterID: "${earlier}". ${restore} Stop the earlier cluster's controller first.`
        : "If that is this cluster, set clusterID to the one in the mark. If it was restored from that one, set restoredFrom to it.",
    );
  }
  if (earlier !== undefined) {
    return refuse(
      `is marked for Service ${service.key} of the cluster ${earlier}`,
      `${restore} Only if that cluster goes on and this Service is a copy, make the copy name no balancer and none of its addresses, so that it gets one of its own.`,
    );
  }
  if (ownership === "other") {
    const owners = listSome(marks.map(describeMark));
    return refuse(
      `is marked for ${owners || "another Service or cluster"}, so Service ${service.key} cannot have it`,
      "Correct the annotation that names it.",
    );
  }
  return refuse(
    `may belong to Service ${service.key}, but nothing proves it`,
    `To take it over, set ${adopt}, and check the plan first. Only if it is someone else's, give the Service or its balancer another name.`,
  );
}

/** Warns that a Service does not get `balancer`, a phrase such as `balancer "web" (4711)`, which `mark` is on. */
export function namesakeBalancer(balancer: string, { clusterID }: Mark, { service }: Claimant): Notice {
  return {
    code: "namesake-balancer",
    message: `Service ${service.key} gets a balancer of its own, although its namesake in the cluster ${clusterID} has the ${balancer}.`,
    hint: `If this cluster was restored from that one, set restoredFrom: "${clusterID}", and every Service gets its earlier balancer back. Otherwise there is nothing to do.`,
  };
}

/** The error for an `update` of a Service that has no balancer. */
export function noBalancerToUpdate({ service }: Claimant): CloudError {
  return new CloudError(`Service ${service.key} has no balancer whose backends could be updated.`, {
    code: "not-found",
    hint: "Call ensure, which creates it.",
  });
}
