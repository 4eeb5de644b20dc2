import { type Claimant, isOwned, judgeOwnership, type Mark, type Ownership } from "@mooring/core/driver";
import type { WireBalancer } from "../api/octavia.ts";
import { keyOf } from "./annotations.ts";
import {
  adoptionTag,
  GO_PREFIX,
  goName,
  isMembersTag,
  legacyName,
  type MembersRecord,
  readMarks,
  readMembersTag,
} from "./marks.ts";

const ADOPTIONS = ["inherited", "allowed"] as const;

/** How one Service stands to one balancer, which several Services may share. */
export interface Claim {
  readonly balancer: WireBalancer;
  readonly ownership: Ownership;
  /** On what grounds the balancer is being taken over, until that is finished. */
  readonly adoption: (typeof ADOPTIONS)[number] | undefined;
  /** The balancer was made for this Service, which alone decides on its floating IP. */
  readonly isOwner: boolean;
  /** The Go tags that stand for this Service: today's, and the one from before the cluster was renamed. */
  readonly goTags: readonly string[];
  /** All of the balancer's tags that are this Service's. */
  readonly ownTags: readonly string[];
  readonly otherUsers: number;
  readonly record: MembersRecord | undefined;
}

export function claimOn(
  balancer: WireBalancer,
  floatingAddresses: readonly string[],
  claimant: Claimant,
): Claim {
  const { service } = claimant;
  const [name, tags, marks] = [balancer.name ?? "", balancer.tags ?? [], readMarks(balancer)];
  const today = goName(claimant);
  const isAboutService = (mark: Mark) =>
    mark.uid === service.uid || `${mark.namespace}/${mark.name}` === service.key;
  // If the name's own tag stands beside ours, the name is another cluster's Service and not our former one.
  const isFormerName =
    name.startsWith(GO_PREFIX) &&
    name.endsWith(`_${service.namespace}_${service.name}`) &&
    !(tags.includes(today) && tags.includes(name));
  const isLegacy = name === legacyName(service);
  // A status that shows a host name has no address, and the Go controller's annotation stands in for it.
  const publishedIPs = service.publishesHostname
    ? [service.annotations[keyOf("load-balancer-address")] ?? ""]
    : service.publishedIPs;
  const ownership = judgeOwnership(
    {
      marks: marks.filter(isAboutService),
      hasGoMark: name === today || tags.includes(today) || isLegacy || isFormerName,
      hasServiceUID: isLegacy,
      addresses: [balancer.vip_address ?? [], floatingAddresses].flat(),
    },
    { ...claimant, service: { ...service, publishedIPs } },
  );
  const wasRenamed = isFormerName && isOwned(ownership);
  const goTags = [...new Set(wasRenamed ? [today, name] : [today])];
  const isOwnTag = (tag: string) =>
    goTags.includes(tag) ||
    readMarks({ tags: [tag] }).some(isAboutService) ||
    [service, ...marks.filter(isAboutService)].some((user) =>
      isMembersTag(tag, { ...service, uid: user.uid }),
    );
  const otherGoTags = tags.filter((tag) => tag.startsWith(GO_PREFIX) && !goTags.includes(tag));
  return {
    balancer,
    ownership,
    adoption: ADOPTIONS.find(
      (grounds) => ownership === grounds || tags.includes(adoptionTag(service, grounds)),
    ),
    isOwner: name === today || isLegacy || wasRenamed,
    goTags,
    record: readMembersTag(tags.find((tag) => isMembersTag(tag, service)) ?? ""),
    ownTags: tags.filter(isOwnTag),
    otherUsers: Math.max(otherGoTags.length, marks.filter((mark) => !isAboutService(mark)).length),
  };
}

/** A Service may join a balancer of its own cluster. Any other needs the operator's leave. */
export function mayUse({ balancer, ownership, ownTags }: Claim, { clusterID }: Claimant): boolean {
  if (isOwned(ownership) || ownership === "allowed") return true;
  return (
    ownership === "partial" &&
    ownTags.length === 0 &&
    readMarks(balancer).some((mark) => mark.clusterID === (clusterID ?? mark.clusterID))
  );
}
