import { CloudError, type Notice } from "@mooring/core";
import {
  type Claimant,
  describeBalancer,
  invalidService,
  isOwned,
  mayTake,
  namesakeBalancer,
  noBalancerToUpdate,
  notOwned,
  quote,
  rankCandidates,
} from "@mooring/core/driver";
import { isBeingDeleted, isBroken, type WireBalancer } from "../../api/octavia.ts";
import { keyOf } from "../annotations.ts";
import { readMarks } from "../marks.ts";
import { addressesOf, annotatedIDOf, type Candidate, isInUse, isTwin } from "./candidate.ts";

/** Of the balancers that a search has turned up, those that are or may be this Service's, the one to keep first. */
export function rankBalancers(found: readonly Candidate[], { service }: Claimant): Candidate[] {
  const candidates = found.filter(
    ({ balancer, ownership, isOwner, isAnnotated, ownTags }) =>
      isOwned(ownership) ||
      (!isBeingDeleted(balancer) &&
        (isAnnotated || (ownership !== "other" && (isOwner || ownTags.length > 0)))),
  );
  // Clients know the address from before a restore, so it wins over a balancer that was made in the meantime.
  const mayYield = candidates.every((other) => other.ownership !== "ours" || isTwin(other));
  return rankCandidates(candidates, ({ balancer, floatingIPs, ownership, isRestored, isAnnotated }) => [
    !isBeingDeleted(balancer),
    isRestored && (ownership === "ours" || (mayYield && !isBroken(balancer))),
    isOwned(ownership),
    isAnnotated,
    { ownership },
    [balancer.vip_address, ...floatingIPs.map((item) => item.floating_ip_address)].some(
      (ip) => ip && service.publishedIPs.includes(ip),
    ),
    { id: balancer.id },
  ]);
}

/** The balancer to work on, or `undefined` if one may be created. Throws rather than risk a duplicate. */
export function chooseToEnsure(candidates: readonly Candidate[]): Candidate | undefined {
  const [best, ...others] = candidates;
  if (!best) return undefined;
  if (!mayTake(best.ownership) && !mayJoin(best)) throw refusalOf(best);
  const rival = others.find(({ balancer, isAnnotated }) => isAnnotated && !isBeingDeleted(balancer));
  if (!rival || (best.isRestored && isTwin(rival))) return best;
  throw invalidService(
    best.claimant.service,
    `is on the balancer ${best.balancer.id}, but ${keyOf("load-balancer-id")} names ${rival.balancer.id}`,
    "A live Service cannot move. Put the annotation back. To use the other balancer, create a second Service that names it, and move the clients over.",
  );
}

/** A Service may join a balancer of its own cluster. Any other needs the operator's leave. */
const mayJoin = ({ balancer, ownership, ownTags, claimant }: Candidate) =>
  ownership === "partial" &&
  ownTags.length === 0 &&
  readMarks(balancer).some((mark) => mark.clusterID === (claimant.clusterID ?? mark.clusterID));

/** The balancer that clients know, if that is in ERROR, and the one that is being built in its place. */
export function chooseToReplace(candidates: readonly Candidate[], chosen: Candidate) {
  const inUse = [chosen, ...candidates].find(isInUse);
  const broken = inUse ?? chosen;
  if (!isBroken(broken.balancer)) return undefined;
  if (!broken.isOwner || !isOwned(broken.ownership)) throw inError(broken.balancer);
  const successor = inUse && candidates.find((other) => other !== broken && other.ownership === "ours");
  return { broken, successor };
}

/** The balancer on its way out that still has the floating IP which `chosen` is to get. */
export function findAddressHolder(candidates: readonly Candidate[], chosen: Candidate) {
  if (chosen.floatingIPs.length > 0) return undefined;
  return candidates.find(({ balancer, floatingIPs }) => isBeingDeleted(balancer) && floatingIPs.length > 0);
}

/** A restored Service has two balancers for a while, and clients may know either. */
export function chooseToUpdate(candidates: readonly Candidate[], claimant: Claimant): Candidate[] {
  const own = candidates.filter(({ ownership, balancer }) => mayTake(ownership) && !isBeingDeleted(balancer));
  if (!own[0]) throw noBalancerToUpdate(claimant);
  const writable = own.filter(({ balancer }) => !isBroken(balancer));
  if (writable.length === 0) throw inError(own[0].balancer);
  return writable;
}

/**
 * The warning for a Service that gets a balancer beside its namesake's. Throws if its manifest names an address or the
 * port of that one, which points to it as surely as its ID would.
 */
export function checkNamesake(namesake: Candidate, portID: string | undefined) {
  const { claimant, balancer, predecessors } = namesake;
  const namesAddress = addressesOf(namesake).some((address) => address === claimant.service.loadBalancerIP);
  if (namesAddress || (portID !== undefined && portID === balancer.vip_port_id)) throw refusalOf(namesake);
  return predecessors[0] && namesakeBalancer(describeBalancer(balancer), predecessors[0], claimant);
}

/** Warns if the Service names a balancer that does not exist. */
export function annotationWarnings(candidates: readonly Candidate[], { service }: Claimant): Notice[] {
  const id = annotatedIDOf(service);
  if (!id || candidates.some(({ isAnnotated }) => isAnnotated)) return [];
  const message = `The balancer ${id}, which ${keyOf("load-balancer-id")} of Service ${service.key} names, does not exist, so the Service gets another.`;
  const hint =
    "If the Service was meant to share a balancer, create a second Service with the right ID, and move the clients over.";
  return [{ code: "balancer-replaced", message, hint }];
}

export function refusalOf(candidate: Candidate): CloudError {
  const { claimant, balancer, ownership, otherClusterName, predecessors, ownTags, isAnnotated } = candidate;
  const subject = `The ${describeBalancer(balancer)}`;
  if (otherClusterName !== undefined && predecessors.length === 0)
    return wrongClusterName(subject, otherClusterName, claimant);
  const error = notOwned(subject, ownership, claimant, readMarks(balancer));
  const isInBackup = predecessors.length === 0 && ownTags.length > 0 && isAnnotated;
  if (!isInBackup || claimant.restoredFrom !== undefined) return error;
  const restore = `If this cluster was restored from a backup of the Go controller's time, set restoredFrom: "go", and every Service gets its balancer back.`;
  return new CloudError(error.message, { ...error, hint: `${restore} ${error.hint}` });
}

/** The refusal of `subject`, which Go has named or tagged for this Service under another cluster name. */
export function wrongClusterName(subject: string, name: string, { service, clusterName }: Claimant) {
  return new CloudError(
    `${subject} was made for Service ${service.key} of a cluster named ${quote(name)}, but this one goes by ${quote(clusterName)}.`,
    {
      code: "not-owned",
      hint: `If that is this cluster, set clusterName: "${name}". To share the balancer with another cluster, use other ports and set adopt: ["${service.key}"].`,
    },
  );
}

/** `otherWay` is a sentence that offers what the Service's owner can do without losing the address. */
export function inError({ id }: WireBalancer, otherWay = ""): CloudError {
  return new CloudError(`Octavia has left the balancer ${id} in ERROR, and takes no changes to it.`, {
    code: "action-failed",
    hint: `Ask the cloud's operator to run: openstack loadbalancer failover ${id}${otherWay && `. ${otherWay}`}`,
  });
}
