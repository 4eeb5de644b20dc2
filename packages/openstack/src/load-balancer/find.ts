import { CloudError, isCloudError } from "@mooring/core";
import {
  type Claimant,
  familyOf,
  type IPFamily,
  invalidService,
  isNamesake,
  isOwned,
  notOwned,
  type Ownership,
  quote,
  readAnnotations,
  type ServiceFacts,
} from "@mooring/core/driver";
import type { Signal } from "../api/keystone.ts";
import type { WireFloatingIP } from "../api/neutron.ts";
import type { WireBalancer } from "../api/octavia.ts";
import { ANNOTATIONS, keyOf } from "./annotations.ts";
import { annotatedIDOf, type Claim, claimOn, goesWithService, mayUse, wrongClusterName } from "./claim.ts";
import type { Context } from "./context.ts";
import { featuresOf } from "./features.ts";
import { clusterNameIn, goName, legacyName, markTag, readMarks } from "./marks.ts";
import { isBeingDeleted, isBroken } from "./states.ts";

export interface Candidate extends Claim {
  /** Those on the balancer's port. */
  readonly floatingIPs: readonly WireFloatingIP[];
}

const RANKING: readonly Ownership[] = ["ours", "inherited", "allowed", "disputed", "partial", "other"];

/** How long the list of a restored cluster's balancers is used. It only shrinks, and each is read again by its ID. */
const EARLIER_MAX_AGE_MS = 10 * 60_000;

export interface Found {
  /** Every balancer that is or may be this Service's, the best claim first. */
  readonly candidates: readonly Candidate[];
  /** One that is marked for a Service of this name in another cluster. */
  readonly namesake: Candidate | undefined;
}

interface Query {
  readonly annotatedID: string | undefined;
  readonly hasTags: boolean;
  readonly isLenient?: boolean;
}

/** Two requests if the balancer has our mark. */
export async function findCandidates(
  context: Context,
  claimant: Claimant,
  query: Query,
  signal: Signal,
): Promise<Found> {
  const { neutron } = context.apis;
  const found = await searchBalancers(context, claimant, query, signal);
  const distinct = new Map(
    found
      .filter(({ provisioning_status }) => provisioning_status !== "DELETED")
      .map((item) => [item.id, item]),
  );
  const judged = await Promise.all(
    [...distinct.values()].map(async (balancer) => {
      const floatingIPs = balancer.vip_port_id
        ? await neutron.floatingIPs.list({ port_id: balancer.vip_port_id }, signal)
        : [];
      const addresses = floatingIPs.map((item) => item.floating_ip_address);
      return { ...claimOn(balancer, addresses, claimant), floatingIPs };
    }),
  );
  const isCandidate = ({ balancer, ownership, isOwner, ownTags }: Candidate) =>
    isOwned(ownership) ||
    (!isBeingDeleted(balancer) &&
      (balancer.id === query.annotatedID || (ownership !== "other" && (isOwner || ownTags.length > 0))));
  return {
    candidates: rank(judged.filter(isCandidate), query.annotatedID, claimant),
    namesake: judged.find(({ ownership, balancer }) => ownership === "other" && !isBeingDeleted(balancer)),
  };
}

async function searchBalancers(
  { apis: { octavia, neutron }, allBalancers }: Context,
  claimant: Claimant,
  { annotatedID, hasTags, isLenient }: Query,
  signal: Signal,
): Promise<WireBalancer[]> {
  const { service, restoredFrom } = claimant;
  const search = async (filter: { tags: string } | { name: string }) => {
    const found = await octavia.balancers.list({ ...filter, project_id: neutron.projectID }, signal);
    // Octavia's filters ignore letter case.
    return found.filter(({ name, tags }) =>
      "name" in filter ? name === filter.name : tags?.includes(filter.tags),
    );
  };
  // Octavia answers 403 for the balancer of another project.
  const unlessForeign = (error: unknown) => {
    if (!isLenient || !isCloudError(error, "forbidden")) throw error;
  };

  const marked = hasTags && claimant.clusterID ? await search({ tags: markTag(claimant) }) : [];
  const earlier = (restoredFrom ? await allBalancers(EARLIER_MAX_AGE_MS, signal) : []).filter((balancer) =>
    readMarks(balancer).some((mark) => mark.clusterID === restoredFrom && isNamesake(mark, claimant)),
  );
  const ids = new Set([annotatedID ?? [], earlier.map(({ id }) => id)].flat());
  const byID = await Promise.all(
    [...ids]
      .filter((id) => !marked.some((balancer) => balancer.id === id))
      .map(async (id) => (await octavia.balancers.get(id, signal).catch(unlessForeign)) ?? []),
  );
  const names = marked.length > 0 ? [] : [goName(claimant), legacyName(service)];
  const named = await Promise.all(names.map((name) => search({ name })));
  const found = [...marked, ...byID.flat(), ...named.flat()];
  if (found.length > 0 || annotatedID || service.publishedIPs.length === 0) return found;
  // The Service has an address from somewhere. Only this finds a balancer that it shares, or one of another cluster name.
  const all = await allBalancers(0, signal);
  return all.filter(({ name, tags }) =>
    [name ?? "", ...(tags ?? [])].some((text) => clusterNameIn(text, service)),
  );
}

function rank(candidates: readonly Candidate[], annotatedID: string | undefined, { service }: Claimant) {
  const isPublished = ({ balancer, floatingIPs }: Candidate) =>
    [balancer.vip_address, ...floatingIPs.map((item) => item.floating_ip_address)].some(
      (ip) => ip && service.publishedIPs.includes(ip),
    );
  // Clients know the address from before a restore, so it wins over a balancer that was made in the meantime.
  const mayYield = candidates.every((other) => other.ownership !== "ours" || isTwin(other));
  const comesBack = ({ isRestored, ownership, balancer }: Candidate) =>
    isRestored && (ownership === "ours" || (mayYield && !isBroken(balancer)));
  const rankOf = (candidate: Candidate) => [
    Number(isBeingDeleted(candidate.balancer)),
    Number(!comesBack(candidate)),
    Number(!isOwned(candidate.ownership)),
    Number(candidate.balancer.id !== annotatedID),
    RANKING.indexOf(candidate.ownership),
    Number(!isPublished(candidate)),
  ];
  return candidates.toSorted((a, b) =>
    `${rankOf(a)}${a.balancer.id}`.localeCompare(`${rankOf(b)}${b.balancer.id}`, "en"),
  );
}

/** Finds a Service's balancers however broken its annotations are. */
export async function findLeniently(context: Context, claimant: Claimant, signal: Signal) {
  const { values: annotations } = readAnnotations(ANNOTATIONS, claimant.service, "lenient");
  const annotatedID = annotations["load-balancer-id"]?.toLowerCase();
  const hasTags = featuresOf(await context.version(signal), undefined).tags;
  const { candidates } = await findCandidates(
    context,
    claimant,
    { annotatedID, hasTags, isLenient: true },
    signal,
  );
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

export const describeBalancer = ({ name, id }: WireBalancer) => `balancer ${quote(name ?? "")} (${id})`;

export function refusalOf(
  { balancer, ownership, otherClusterName, predecessors, ownTags }: Claim,
  claimant: Claimant,
) {
  const subject = `The ${describeBalancer(balancer)}`;
  if (otherClusterName !== undefined && predecessors.length === 0)
    return wrongClusterName(subject, otherClusterName, claimant);
  const error = notOwned(subject, ownership, claimant, readMarks(balancer));
  const isInBackup =
    predecessors.length === 0 && ownTags.length > 0 && balancer.id === annotatedIDOf(claimant.service);
  if (!isInBackup || claimant.restoredFrom !== undefined) return error;
  const restore = `If this cluster was restored from a backup of the Go controller's time, set restoredFrom: "go", and every Service gets its balancer back.`;
  return new CloudError(error.message, { ...error, hint: `${restore} ${error.hint}` });
}

/** Whether it can be deleted once its Service has another. */
export const isTwin = (candidate: Candidate) => candidate.ownership === "ours" && goesWithService(candidate);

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
  if (!best || !rival || (best.isRestored && isTwin(rival))) return best;
  throw invalidService(
    claimant.service,
    `is on the balancer ${best.balancer.id}, but ${keyOf("load-balancer-id")} names ${rival.balancer.id}`,
    "A live Service cannot move. Put the annotation back, or delete the Service and create it again.",
  );
}
