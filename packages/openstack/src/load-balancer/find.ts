import { isCloudError } from "@mooring/core";
import {
  type Claimant,
  type IPFamily,
  invalidService,
  isOwned,
  notOwned,
  type Ownership,
  readAnnotations,
  type ServiceFacts,
} from "@mooring/core/driver";
import { familyOf, quote } from "@mooring/core/internal";
import type { Signal } from "../api/keystone.ts";
import type { WireFloatingIP } from "../api/neutron.ts";
import type { WireBalancer } from "../api/octavia.ts";
import { ANNOTATIONS, keyOf } from "./annotations.ts";
import type { Apis } from "./apis.ts";
import { type Claim, claimOn, mayUse } from "./claim.ts";
import type { Context } from "./context.ts";
import { featuresOf } from "./features.ts";
import { goName, legacyName, markTag } from "./marks.ts";
import { isBeingDeleted } from "./states.ts";

export interface Candidate extends Claim {
  /** Those on the balancer's port. */
  readonly floatingIPs: readonly WireFloatingIP[];
}

const RANKING: readonly Ownership[] = ["ours", "inherited", "allowed", "disputed", "partial", "other"];

/** Every balancer that is or may be this Service's, the best claim first. Two requests if it has our mark. */
export async function findCandidates(
  { octavia, neutron }: Apis,
  claimant: Claimant,
  {
    annotatedID,
    hasTags,
    isLenient,
  }: { annotatedID: string | undefined; hasTags: boolean; isLenient?: boolean },
  signal: Signal,
): Promise<Candidate[]> {
  const search = async (filter: { tags: string } | { name: string }) => {
    const found = await octavia.balancers.list({ ...filter, project_id: neutron.projectID }, signal);
    // Octavia's filters ignore letter case.
    return found.filter(({ name, tags }) =>
      "name" in filter ? name === filter.name : tags?.includes(filter.tags),
    );
  };
  async function judge(balancers: readonly WireBalancer[]): Promise<Candidate[]> {
    const distinct = new Map(
      balancers
        .filter(({ provisioning_status }) => provisioning_status !== "DELETED")
        .map((item) => [item.id, item]),
    );
    return Promise.all(
      [...distinct.values()].map(async (balancer) => {
        const floatingIPs = balancer.vip_port_id
          ? await neutron.floatingIPs.list({ port_id: balancer.vip_port_id }, signal)
          : [];
        return {
          ...claimOn(
            balancer,
            floatingIPs.map((item) => item.floating_ip_address),
            claimant,
          ),
          floatingIPs,
        };
      }),
    );
  }

  const marked = hasTags && claimant.clusterID ? await search({ tags: markTag(claimant) }) : [];
  const needsID = annotatedID !== undefined && !marked.some(({ id }) => id === annotatedID);
  // Octavia answers 403 for the balancer of another project.
  const unlessForeign = (error: unknown) => {
    if (!isLenient || !isCloudError(error, "forbidden")) throw error;
  };
  const annotated = needsID
    ? await octavia.balancers.get(annotatedID, signal).catch(unlessForeign)
    : undefined;
  const names = marked.length > 0 ? [] : [goName(claimant), legacyName(claimant.service)];
  const named = await Promise.all(names.map((name) => search({ name })));
  const candidates = await judge([...marked, ...(annotated ? [annotated] : []), ...named.flat()]);

  const isPublished = ({ balancer, floatingIPs }: Candidate) =>
    [balancer.vip_address, ...floatingIPs.map((item) => item.floating_ip_address)].some(
      (ip) => ip && claimant.service.publishedIPs.includes(ip),
    );
  const rankOf = (candidate: Candidate) => [
    Number(isBeingDeleted(candidate.balancer)),
    Number(!isOwned(candidate.ownership)),
    Number(candidate.balancer.id !== annotatedID),
    RANKING.indexOf(candidate.ownership),
    Number(!isPublished(candidate)),
  ];
  return candidates
    .filter(
      ({ balancer, ownership }) =>
        isOwned(ownership) ||
        (!isBeingDeleted(balancer) && (ownership !== "other" || balancer.id === annotatedID)),
    )
    .sort((a, b) => `${rankOf(a)}${a.balancer.id}`.localeCompare(`${rankOf(b)}${b.balancer.id}`, "en"));
}

/** Finds a Service's balancers however broken its annotations are. */
export async function findLeniently({ apis, version }: Context, claimant: Claimant, signal: Signal) {
  const { values: annotations } = readAnnotations(ANNOTATIONS, claimant.service, "lenient");
  const annotatedID = annotations["load-balancer-id"]?.toLowerCase();
  const hasTags = featuresOf(await version(signal), undefined).tags;
  const candidates = await findCandidates(apis, claimant, { annotatedID, hasTags, isLenient: true }, signal);
  return { annotations, annotatedID, candidates };
}

/** The families of a balancer's addresses, the main one first. */
export function familiesOf(
  { vip_address, additional_vips }: WireBalancer,
  service: ServiceFacts,
): [IPFamily, ...IPFamily[]] {
  const main = familyOf(vip_address ?? "") ?? service.families[0];
  const others = additional_vips?.flatMap(({ ip_address }) => familyOf(ip_address ?? "") ?? []) ?? [];
  return [main, ...new Set(others.filter((family) => family !== main))];
}

export function refusalOf({ balancer, ownership }: Claim, claimant: Claimant) {
  return notOwned(`The balancer ${quote(balancer.name ?? "")} (${balancer.id})`, ownership, claimant);
}

/** The balancer to work on, or `undefined` if one may be created. Throws rather than risk a duplicate. */
export function chooseBalancer(
  candidates: readonly Candidate[],
  annotatedID: string | undefined,
  claimant: Claimant,
): Candidate | undefined {
  const [best] = candidates;
  if (best && !mayUse(best, claimant)) throw refusalOf(best, claimant);
  const rival = candidates.find(
    (other) => other !== best && other.balancer.id === annotatedID && !isBeingDeleted(other.balancer),
  );
  if (!best || !rival) return best;
  throw invalidService(
    claimant.service,
    `is on the balancer ${best.balancer.id}, but ${keyOf("load-balancer-id")} names ${rival.balancer.id}`,
    "A live Service cannot move. Put the annotation back, or delete the Service and create it again.",
  );
}
