import { CloudError, type Notice } from "@mooring/core";
import {
  type Claimant,
  describeBalancer,
  describeMark,
  ignoredSetting,
  isNamesake,
  isOwned,
  judgeOwnership,
  mayTake,
  namesakeBalancer,
  noBalancerToUpdate,
  notOwned,
  type Ownership,
  rankCandidates,
} from "@mooring/core/driver";
import type { Labels, WireBalancer, WireCertificate } from "../api/balancers.ts";
import { parseID } from "../api/client.ts";
import { ID_ANNOTATION, keyOf } from "./annotations.ts";
import {
  defaultName,
  entries,
  GO_LABEL,
  ipEntriesOf,
  type Ledger,
  RESTORED_LABEL,
  readLedger,
  readMark,
} from "./marks.ts";

/** A balancer, and how the Service stands to it. */
export interface Candidate {
  readonly balancer: WireBalancer;
  readonly ownership: Ownership;
  /** Its ledger, or for one of the Go controller's the ledger that it starts with. */
  readonly ledger: Ledger;
}

// What the Service says. Annotations are read as raw text, so that one with a bad annotation can still be deleted.

export const annotatedIDOf = ({ service }: Claimant) =>
  parseID(service.annotations[ID_ANNOTATION]?.trim() ?? "");

export const nameAskedBy = ({ service }: Claimant) =>
  service.annotations[keyOf("name")]?.trim() || defaultName(service);

export const isNew = ({ service }: Claimant) =>
  service.publishedIPs.length === 0 && !service.publishesHostname;

// What a balancer says

export const hasServiceUID = (labels: Labels, { service }: Claimant) => labels[GO_LABEL] === service.uid;

/** Private addresses repeat from one network to the next, so they count only where there is no public one. */
export function identifyingAddresses({ public_net, private_net }: WireBalancer): string[] {
  return public_net.enabled
    ? [public_net.ipv4?.ip ?? [], public_net.ipv6?.ip ?? []].flat()
    : private_net.map(({ ip }) => ip);
}

const isPublished = (balancer: WireBalancer, { service }: Claimant) =>
  identifyingAddresses(balancer).some((ip) => service.publishedIPs.includes(ip));

/** Whether it is marked for this Service's namesake in another cluster. */
function isOfOtherCluster({ labels }: WireBalancer, claimant: Claimant): boolean {
  const mark = readMark(labels);
  return mark !== undefined && isNamesake(mark, claimant) && mark.clusterID !== claimant.clusterID;
}

/** Whether it is still marked for the cluster that this one was restored from, under another ID. */
export const isPredecessor = (balancer: WireBalancer, claimant: Claimant) =>
  isOfOtherCluster(balancer, claimant) && readMark(balancer.labels)?.clusterID === claimant.restoredFrom;

function ownershipOf(labels: Labels, addresses: readonly string[], claimant: Claimant): Ownership {
  const mark = readMark(labels);
  const evidence = { hasGoMark: GO_LABEL in labels, hasServiceUID: hasServiceUID(labels, claimant) };
  // The Go controller serves only Services, so no other kind may adopt what it made.
  if (claimant.service.owner && !mark && evidence.hasGoMark && !evidence.hasServiceUID) return "other";
  return judgeOwnership({ ...evidence, marks: mark ? [mark] : [], addresses }, claimant);
}

/** The Go controller removes whatever it did not make, so all that one of its balancers has is its own. */
function ledgerOf({ labels, services, targets, private_net }: WireBalancer): Ledger {
  const recorded = readLedger(labels);
  if (!(GO_LABEL in labels) || readMark(labels)) return recorded;
  return new Set([
    ...recorded,
    ...services.map(({ listen_port }) => entries.port(listen_port)),
    ...ipEntriesOf(targets),
    ...private_net.map(({ network }) => entries.network(network)),
    ...(services.some(({ protocol }) => protocol === "https") ? [entries.setting("cert")] : []),
  ]);
}

export function isOurCertificate({ labels }: WireCertificate, claimant: Claimant): boolean {
  const mark = readMark(labels);
  // One left by an earlier Service of this name serves nobody else, and would block its name.
  const isLeftover =
    mark &&
    isNamesake(mark, claimant) &&
    [claimant.clusterID, claimant.restoredFrom].includes(mark.clusterID);
  return isLeftover || isOwned(ownershipOf(labels, [], claimant));
}

// Choosing

/**
 * Picks the balancers that are or may be this Service's, the best first. The warnings are about others, which its
 * author may expect it to get.
 */
export function judgeBalancers(balancers: readonly WireBalancer[], claimant: Claimant) {
  const id = annotatedIDOf(claimant);
  const judged = balancers.map((balancer) => ({
    balancer,
    ownership: ownershipOf(balancer.labels, identifyingAddresses(balancer), claimant),
    ledger: ledgerOf(balancer),
  }));
  const ranked = rankCandidates(judged, ({ balancer, ownership }) => [
    // Clients know the address from before a restore, so it wins over one that was made in the meantime.
    ownership === "ours" && RESTORED_LABEL in balancer.labels,
    isPredecessor(balancer, claimant),
    { ownership },
    isPublished(balancer, claimant),
    balancer.id === id,
    { id: balancer.id },
  ]);

  const hasOwn = balancers.some(({ labels }) => hasServiceUID(labels, claimant));
  function isCandidate({ balancer, ownership }: Candidate): boolean {
    if (hasServiceUID(balancer.labels, claimant) || isPredecessor(balancer, claimant)) return true;
    if (hasOwn) return false;
    const mark = readMark(balancer.labels);
    if (balancer.name === nameAskedBy(claimant) || (mark && ownership !== "other")) return true;
    // A backup keeps the annotation, and may keep the status.
    if (mark) return isNamesake(mark, claimant) && (balancer.id === id || isPublished(balancer, claimant));
    return balancer.id === id;
  }
  const mayBeExpected = ({ balancer }: Candidate) =>
    id === undefined ? isNew(claimant) && isOfOtherCluster(balancer, claimant) : balancer.id === id;
  return {
    candidates: ranked.filter(isCandidate),
    warnings: ranked
      .filter((other) => !isCandidate(other) && mayBeExpected(other))
      .map(({ balancer }) => notTaken(balancer, claimant)),
  };
}

/** The balancer to work on, or `undefined` if one may be created. Throws rather than risk a duplicate. */
export function chooseToEnsure([best]: readonly Candidate[], claimant: Claimant): Candidate | undefined {
  if (!best || mayTake(best.ownership)) return best;
  throw refusalOf(best, claimant);
}

/** Until `ensure` has taken over a predecessor's balancer, the Service's own is the one that is published. */
export function chooseToUpdate(candidates: readonly Candidate[], claimant: Claimant): Candidate {
  const usable = candidates.filter(({ ownership }) => mayTake(ownership));
  const chosen = usable.find(({ ownership }) => isOwned(ownership)) ?? usable[0];
  if (!chosen) throw noBalancerToUpdate(claimant);
  return chosen;
}

export function refusalOf({ balancer, ownership }: Candidate, claimant: Claimant): CloudError {
  const mark = readMark(balancer.labels);
  if (mark || ownership === "other" || balancer.id !== annotatedIDOf(claimant))
    return notOwned(`The ${describeBalancer(balancer)}`, ownership, claimant, mark && [mark]);
  const { key } = claimant.service;
  const message = `Service ${key} names the ${describeBalancer(balancer)} in ${ID_ANNOTATION}, but nothing proves that it is that Service's.`;
  const hint = `To take it over, set adopt: ["${key}"], and check the plan first. Only if it is someone else's, leave the annotation out, and the Service gets a balancer of its own.`;
  return new CloudError(message, { code: "not-owned", hint });
}

function notTaken(balancer: WireBalancer, claimant: Claimant): Notice {
  const mark = readMark(balancer.labels);
  if (mark && isOfOtherCluster(balancer, claimant))
    return namesakeBalancer(describeBalancer(balancer), mark, claimant);
  const problem = `names the ${describeBalancer(balancer)} in ${ID_ANNOTATION}, but is served by another`;
  const reason = mark
    ? `That one is marked for ${describeMark(mark)}.`
    : "A Service takes over another balancer only while it has none.";
  return ignoredSetting(claimant.service, problem, `${reason} Leave the annotation out of the manifest.`);
}
