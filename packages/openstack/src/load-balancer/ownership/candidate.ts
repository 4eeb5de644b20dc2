import {
  type Claimant,
  canonicalIP,
  isNamesake,
  isOwned,
  judgeOwnership,
  type Mark,
  type Ownership,
  type ServiceIdentity,
} from "@mooring/core/driver";
import type { WireFloatingIP } from "../../api/neutron.ts";
import type { WireBalancer, WireListener } from "../../api/octavia.ts";
import { keyOf } from "../annotations.ts";
import {
  adoptionTag,
  clusterNameIn,
  GO_FLOATING_IP_TEXT,
  GO_PREFIX,
  goName,
  hasOurShortMark,
  isServiceName,
  legacyName,
  type MembersRecord,
  portNameOf,
  posedGoName,
  readMarks,
  readMembersRecord,
  readNotes,
  readShortMark,
  serviceKeyIn,
  uidOfNote,
} from "../marks.ts";

const ADOPTIONS = ["inherited", "allowed"] as const;

/** A balancer, and how the Service stands to it. Several Services may share one. */
export interface Candidate {
  readonly claimant: Claimant;
  readonly balancer: WireBalancer;
  /** Those on the balancer's port. */
  readonly floatingIPs: readonly WireFloatingIP[];
  readonly ownership: Ownership;
  /** On what grounds the balancer is being taken over, until that is finished. */
  readonly adoption: (typeof ADOPTIONS)[number] | undefined;
  /** The marks of this Service under an earlier UID or cluster ID. They stay until the takeover is finished. */
  readonly predecessors: readonly Mark[];
  /** The Service names it in `load-balancer-id`. */
  readonly isAnnotated: boolean;
  /** It came back to this Service in a restore. */
  readonly isRestored: boolean;
  /** The balancer was made for this Service, which alone decides on its floating IP. */
  readonly isOwner: boolean;
  /** The Go tags that stand for this Service: today's, and those from before the cluster was renamed. */
  readonly goTags: readonly string[];
  /** The cluster's name in a Go tag of this Service's namespace and name, if that is not today's tag. */
  readonly otherClusterName: string | undefined;
  /** All of the balancer's tags that are this Service's. */
  readonly ownTags: readonly string[];
  readonly otherUsers: number;
  /** What the members were last given. */
  readonly record: MembersRecord | undefined;
  readonly heldEntries: readonly string[];
}

export function judgeBalancer(
  balancer: WireBalancer,
  floatingIPs: readonly WireFloatingIP[],
  claimant: Claimant,
): Candidate {
  const { service, clusterID, restoredFrom } = claimant;
  const [name, tags, today] = [balancer.name ?? "", balancer.tags ?? [], goName(claimant)];
  // Two Go tags for one namespace and name are those of two clusters, and so the other's mark is no predecessor's.
  const hasNamesake = tags.filter((tag) => clusterNameIn(tag, service)).length > 1;
  const isForeign = (mark: Mark) =>
    hasNamesake && mark.clusterID !== clusterID && mark.clusterID !== restoredFrom;
  const isAboutService = (mark: Mark) =>
    mark.uid === service.uid || (isNamesake(mark, claimant) && !isForeign(mark));
  const allMarks = readMarks(balancer);
  const marks = allMarks.filter(isAboutService);
  const predecessors = marks.filter(
    (mark) => mark.uid !== service.uid || mark.clusterID !== (clusterID ?? mark.clusterID),
  );
  const formerNames = formerNamesOf(balancer, claimant);
  const isLegacy = name === legacyName(service);
  const hasGoName = name === today || tags.includes(today);
  const isAnnotated = balancer.id === annotatedIDOf(service);
  // A backup from the Go controller's time has no mark of ours to go by, only the annotation that Go wrote.
  const isInBackup = restoredFrom !== undefined && hasGoName && isAnnotated;
  const ownership = judgeOwnership(
    {
      marks,
      hasGoMark: hasGoName || isLegacy || formerNames.length > 0,
      hasServiceUID: isLegacy,
      addresses: [balancer.vip_address ?? [], floatingIPs.map((item) => item.floating_ip_address)].flat(),
    },
    {
      ...claimant,
      mayAdopt: claimant.mayAdopt || (isInBackup && marks.length === 0),
      // A status that shows a host name has no address, and the Go controller's annotation stands in for it.
      service: service.publishesHostname ? { ...service, publishedIPs: knownAddressesOf(service) } : service,
    },
  );
  const isProven = isOwned(ownership) || (ownership === "allowed" && marks.length > 0);
  const uids = [service.uid, ...marks.map(({ uid }) => uid)];
  const unfinished = uids
    .flatMap((uid) => readNotes(balancer, "renamed", uid))
    .map((clusterName) => goName({ ...claimant, clusterName }));
  const isAmbiguous = hasNamesake && !tags.includes(today);
  const goTags = [...new Set([today, ...(isProven && !isAmbiguous ? [...formerNames, ...unfinished] : [])])];
  const ownTags = tags.filter(
    (tag) =>
      goTags.includes(tag) ||
      readMarks({ tags: [tag] }).some(isAboutService) ||
      uids.includes(uidOfNote(tag)),
  );
  const otherGoTags = tags.filter((tag) => tag.startsWith(GO_PREFIX) && !goTags.includes(tag));
  const otherUsers = Math.max(otherGoTags.length, allMarks.length - marks.length);
  // The name outlives the Service that it was made for, so it says nothing about one that comes later.
  const cameLater =
    uids.some((uid) => readNotes(balancer, "joined", uid).length > 0) ||
    (!isProven && ownTags.length === 0 && otherUsers > 0);
  return {
    claimant,
    balancer,
    floatingIPs,
    ownership,
    adoption: ADOPTIONS.find(
      (grounds) => ownership === grounds || tags.includes(adoptionTag(service, grounds)),
    ),
    predecessors,
    isAnnotated,
    isRestored:
      predecessors.some((mark) => mark.clusterID === restoredFrom) ||
      (ownership === "ours" && readNotes(balancer, "restored", service.uid).length > 0),
    isOwner: !cameLater && (isLegacy || goTags.includes(name)),
    goTags,
    otherClusterName: tags.includes(today) ? undefined : clusterNameIn(formerNames[0] ?? "", service),
    ownTags,
    otherUsers,
    record: readMembersRecord(balancer, service),
    heldEntries: readNotes(balancer, "held", service.uid),
  };
}

/** The tags and the name that Go would have given this Service in a cluster of another name. */
function formerNamesOf(balancer: WireBalancer, claimant: Claimant): string[] {
  const { name, tags } = balancer;
  const today = goName(claimant);
  const posed = hasPosed(balancer, claimant) && posedGoName(claimant);
  const names = [...new Set([...(tags ?? []), name ?? ""])].filter(
    (text) => text === posed || (text !== today && clusterNameIn(text, claimant.service) !== undefined),
  );
  // A tag that stands beside today's is another cluster's Service, and not our former one.
  return tags?.includes(today) ? names.filter((text) => !tags.includes(text)) : names;
}

/** Whether an owner of another kind has this balancer from when it posed as a Service, and not a real Service. */
export function hasPosed(balancer: WireBalancer, { service: { owner, uid } }: Claimant): boolean {
  const marks = readMarks(balancer);
  const isRealService = (mark: Mark) =>
    mark.uid !== uid && mark.name === owner?.name && mark.namespace === (owner.namespace ?? "default");
  const isOwn = marks.some(
    (mark) => mark.uid === uid && (!mark.kind || readNotes(balancer, "joined", uid).length === 0),
  );
  return owner !== undefined && isOwn && !marks.some(isRealService);
}

export const annotatedIDOf = ({ annotations }: ServiceIdentity) =>
  annotations[keyOf("load-balancer-id")]?.trim().toLowerCase();

/** The addresses that clients were given. A backup keeps the annotation, and drops the status. */
export const knownAddressesOf = ({ publishedIPs, annotations }: ServiceIdentity) => [
  ...publishedIPs,
  ...[annotations[keyOf("load-balancer-address")] ?? []].flat(),
];

/** The floating IP or else the balancer's own address, then any of the other family. */
export function addressesOf({ balancer, floatingIPs }: Pick<Candidate, "balancer" | "floatingIPs">) {
  const additional = balancer.additional_vips?.map(({ ip_address }) => ip_address) ?? [];
  return [floatingIPs[0]?.floating_ip_address ?? balancer.vip_address, ...additional].flatMap((ip) =>
    ip ? [canonicalIP(ip)] : [],
  );
}

export const isTakeover = ({ ownership }: Candidate) => ownership !== "ours";

export const mayHold = (candidate: Candidate) => isTakeover(candidate) || candidate.heldEntries.length > 0;

/** A balancer that was made for no Service, such as one from Terraform, outlives all that share it. */
export const goesWithService = ({ balancer, isOwner, otherUsers }: Candidate) =>
  otherUsers === 0 && (isOwner || isServiceName(balancer.name ?? ""));

/** Whether it can be deleted once its Service has another. */
export const isTwin = (candidate: Candidate) => candidate.ownership === "ours" && goesWithService(candidate);

/** Clients know it, unlike a new balancer that has never come up. */
export function isInUse(candidate: Candidate): boolean {
  const { claimant, ownership, floatingIPs, isAnnotated } = candidate;
  const isPublished = addressesOf(candidate).some((address) =>
    claimant.service.publishedIPs.includes(address),
  );
  return isOwned(ownership) && (floatingIPs.length > 0 || isAnnotated || isPublished);
}

/**
 * A listener is the Service's by its tag. Old Go releases and old Octavias leave none, so on its own balancer a
 * Service also has the untagged ones on `portNames`. An untagged one on another port was added by hand.
 */
export function ownListeners(
  listeners: readonly WireListener[],
  { isOwner, goTags }: Candidate,
  portNames: readonly string[] | "any",
): WireListener[] {
  return listeners.filter((listener) => {
    const tags = listener.tags?.filter((tag) => tag.startsWith(GO_PREFIX)) ?? [];
    if (tags.length > 0) return tags.some((tag) => goTags.includes(tag));
    return isOwner && (portNames === "any" || portNames.includes(portNameOf(listener)));
  });
}

// Whose a floating IP is

/** The Go controller allocated it for this Service. One that the Service names was reserved by the user. */
export function isAllocatedByGo(
  { description, floating_ip_address }: WireFloatingIP,
  { service }: Claimant,
  reserved: string | undefined,
): boolean {
  return (
    !readShortMark(description) &&
    floating_ip_address !== reserved &&
    description?.includes(`${GO_FLOATING_IP_TEXT} ${service.key} `) === true
  );
}

export function isOfPredecessor({ description }: WireFloatingIP, { predecessors }: Candidate): boolean {
  const mark = readShortMark(description);
  return predecessors.some(({ clusterID, uid }) => clusterID === mark?.clusterID && uid === mark.uid);
}

/** It was the Service's before a restore, and has outlived its balancer. */
export function isLeftByRestore(floatingIP: WireFloatingIP, claimant: Claimant): boolean {
  const { description, port_id, floating_ip_address } = floatingIP;
  // A Service that comes from its manifest knows none.
  const known = knownAddressesOf(claimant.service);
  return (
    !port_id &&
    claimant.restoredFrom !== undefined &&
    readShortMark(description)?.clusterID === claimant.restoredFrom &&
    readShortMark(description)?.kind === claimant.service.kind &&
    !hasOurShortMark(description, claimant) &&
    serviceKeyIn(description) === claimant.service.key &&
    (known.length === 0 || known.includes(floating_ip_address))
  );
}

export const isReserved = ({ floating_ip_address }: WireFloatingIP, { service }: Claimant) =>
  floating_ip_address === service.loadBalancerIP;

/** It was allocated for some Service, in this cluster or in the one that it was restored from. */
export function isOfCluster({ description }: WireFloatingIP, { predecessors, claimant }: Candidate): boolean {
  const { clusterID } = claimant;
  const markedBy = readShortMark(description)?.clusterID ?? clusterID;
  const isKnown = markedBy === clusterID || predecessors.some((earlier) => earlier.clusterID === markedBy);
  return isKnown && description?.includes(GO_FLOATING_IP_TEXT) === true;
}
