import { CloudError } from "../errors/cloud-error.ts";
import type { ServiceIdentity } from "../kubernetes/service.ts";
import { canonicalIP } from "../net/ip.ts";

/** The Service of one cluster on whose behalf a call is made. */
export interface Claimant {
  readonly service: ServiceIdentity;
  readonly clusterName: string;
  /** Unset only in calls that write nothing. */
  readonly clusterID: string | undefined;
  /** The operator lets this Service take a balancer that only partly matches it. */
  readonly mayAdopt: boolean;
}

/** What Mooring records on a cloud resource. */
export interface Mark {
  readonly clusterID: string;
  readonly namespace: string;
  readonly name: string;
  readonly uid: string;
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
  /** A partial match that the operator has allowed. */
  | "allowed"
  /** It may be this Service's, so making another could be a duplicate. */
  | "partial"
  /** Marked for this very Service, but under another clusterID. */
  | "disputed"
  /** Marked for another Service or cluster. */
  | "other";

/** The mark to record on a Service's resources. */
export function markOf({ clusterID = "", service: { namespace, name, uid } }: Claimant): Mark {
  return { clusterID, namespace, name, uid };
}

/** Judges a balancer that a search by mark, name or ID has turned up. */
export function judgeOwnership(evidence: OwnershipEvidence, claimant: Claimant): Ownership {
  const { service, clusterID } = claimant;
  const partial = claimant.mayAdopt ? "allowed" : "partial";
  if (evidence.marks.length > 0) {
    const ofCluster = evidence.marks.filter((mark) => mark.clusterID === (clusterID ?? mark.clusterID));
    if (ofCluster.some(({ uid }) => uid === service.uid)) return "ours";
    if (evidence.marks.some(({ uid }) => uid === service.uid)) return "disputed";
    const hadThisName = ofCluster.some(({ namespace, name }) => `${namespace}/${name}` === service.key);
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

/** Says why `balancer`, a phrase such as `The balancer "web" (4711)`, cannot be used. */
export function notOwned(balancer: string, ownership: Ownership, { service }: Claimant): CloudError {
  const refuse = (problem: string, hint: string) =>
    new CloudError(`${balancer} ${problem}.`, { code: "not-owned", hint });
  if (ownership === "disputed") {
    return refuse(
      `is marked for Service ${service.key} of a cluster with another clusterID`,
      "If that is this cluster, connect with the clusterID in the mark. Otherwise stop the other cluster and remove its mark.",
    );
  }
  if (ownership === "other") {
    return refuse(
      `is marked for another Service or cluster, so Service ${service.key} cannot have it`,
      "Correct the annotation that names it, or remove the annotation to get a new balancer.",
    );
  }
  return refuse(
    `may belong to Service ${service.key}, but nothing proves it`,
    `To take it over, connect with adopt: ["${service.key}"], and call plan to see what would change. If it is someone else's, give the Service or its balancer another name.`,
  );
}

/** The error for an `update` of a Service that has no balancer. */
export function noBalancerToUpdate({ service }: Claimant): CloudError {
  return new CloudError(`Service ${service.key} has no balancer whose backends could be updated.`, {
    code: "not-found",
    hint: "Call ensure, which creates it.",
  });
}
