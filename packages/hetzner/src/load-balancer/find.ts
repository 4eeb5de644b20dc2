import { CloudError, type Notice } from "@mooring/core";
import {
  type Claimant,
  ignoredSetting,
  isNamesake,
  isOwned,
  namesakeBalancer,
  notOwned,
  type Ownership,
  quote,
} from "@mooring/core/driver";
import type { BalancersApi, WireBalancer } from "../api/balancers.ts";
import type { Signal } from "../api/client.ts";
import { ID_ANNOTATION, keyOf } from "./annotations.ts";
import {
  defaultName,
  GO_LABEL,
  identifyingAddresses,
  namesakeSelector,
  ownershipOf,
  RESTORED_LABEL,
  readMark,
  uidSelector,
} from "./marks.ts";

export interface Candidate {
  readonly balancer: WireBalancer;
  readonly ownership: Ownership;
}

export interface Found {
  /** Every balancer that is or may be this Service's, the best claim first. */
  readonly candidates: readonly Candidate[];
  /** About balancers that the Service does not get, although its author may expect it to. */
  readonly warnings: readonly Notice[];
}

/** The balancer that the Service's `id` annotation names. */
export function idNamedBy({ service }: Claimant): number | undefined {
  const text = service.annotations[ID_ANNOTATION]?.trim() ?? "";
  return /^[1-9]\d{0,14}$/.test(text) ? Number(text) : undefined;
}

/** One request if the Service has a balancer. */
export async function findBalancers(api: BalancersApi, claimant: Claimant, signal: Signal): Promise<Found> {
  const { service, restoredFrom } = claimant;
  const id = idNamedBy(claimant);
  // Read from the raw text, so that a Service with a bad annotation can still be deleted.
  const name = service.annotations[keyOf("name")]?.trim() || defaultName(service);
  const isNew = service.publishedIPs.length === 0 && !service.publishesHostname;
  const seen = new Map<number, WireBalancer>();
  let hasAll = false;
  const add = (balancers: readonly WireBalancer[]) => {
    for (const balancer of balancers) seen.set(balancer.id, balancer);
  };
  const hasUID = ({ labels }: WireBalancer) => labels[GO_LABEL] === service.uid;
  const lacksOwn = () => ![...seen.values()].some(hasUID);
  async function search(query: Record<string, string>) {
    if (!hasAll) add(await api.balancers.list(query, signal));
  }
  // Most projects fit on one page, which then answers every question. For a new Service it is read first.
  async function readFirstPage() {
    const { items, next } = await api.balancers.readPage({}, signal);
    hasAll = next === undefined;
    if (hasAll) add(items);
  }

  const namesakes = { label_selector: namesakeSelector(claimant) };
  const needsNamesakes = isNew || restoredFrom !== undefined;
  if (isNew) await readFirstPage();
  if (needsNamesakes) await search(namesakes);
  if (lacksOwn()) await search({ label_selector: uidSelector(claimant) });
  if (lacksOwn()) {
    if (!isNew) await readFirstPage();
    await Promise.all([search({ name }), needsNamesakes || search(namesakes)]);
  }
  if (id !== undefined && !hasAll && !seen.has(id)) add([(await api.getBalancer(id, signal)) ?? []].flat());

  const hasOwn = !lacksOwn();
  function isCandidate({ balancer, ownership }: Candidate): boolean {
    const mark = readMark(balancer.labels);
    if (hasUID(balancer) || isPredecessor(balancer, claimant)) return true;
    if (hasOwn) return false;
    if (balancer.name === name || (mark && ownership !== "other")) return true;
    // A backup keeps the annotation, and may keep the status.
    if (mark) return isNamesake(mark, claimant) && (balancer.id === id || isPublished(balancer, claimant));
    return balancer.id === id;
  }
  const ranked = rank([...seen.values()], claimant);
  const warnings = ranked
    .filter((other) => !isCandidate(other))
    .filter(({ balancer }) =>
      id === undefined ? isNew && isOfOtherCluster(balancer, claimant) : balancer.id === id,
    )
    .map(({ balancer }) => notTaken(balancer, claimant));
  return { candidates: ranked.filter(isCandidate), warnings };
}

const isPublished = (balancer: WireBalancer, { service }: Claimant) =>
  identifyingAddresses(balancer).some((ip) => service.publishedIPs.includes(ip));

/** Whether it is marked for this Service's namesake in another cluster. */
function isOfOtherCluster({ labels }: WireBalancer, claimant: Claimant): boolean {
  const mark = readMark(labels);
  return mark !== undefined && isNamesake(mark, claimant) && mark.clusterID !== claimant.clusterID;
}

/** Whether it is still marked for the cluster that this one was restored from, under another ID. */
export function isPredecessor(balancer: WireBalancer, claimant: Claimant): boolean {
  return (
    isOfOtherCluster(balancer, claimant) && readMark(balancer.labels)?.clusterID === claimant.restoredFrom
  );
}

const RANKING: readonly Ownership[] = ["ours", "inherited", "allowed", "disputed", "partial", "other"];

function rank(balancers: readonly WireBalancer[], claimant: Claimant): Candidate[] {
  // Clients know the address from before a restore, so it wins over one that was made in the meantime.
  const isRestored = ({ balancer, ownership }: Candidate) =>
    ownership === "ours" && RESTORED_LABEL in balancer.labels;
  const keyOf = (candidate: Candidate) => {
    const { balancer, ownership } = candidate;
    return [
      Number(!isRestored(candidate)),
      Number(!isPredecessor(balancer, claimant)),
      RANKING.indexOf(ownership),
      Number(!isPublished(balancer, claimant)),
      Number(balancer.id !== idNamedBy(claimant)),
      balancer.id,
    ];
  };
  return balancers
    .map((balancer) => ({
      balancer,
      ownership: ownershipOf(balancer.labels, identifyingAddresses(balancer), claimant),
    }))
    .sort((a, b) => {
      const other = keyOf(b);
      return (
        keyOf(a)
          .map((value, i) => value - (other[i] ?? 0))
          .find(Boolean) ?? 0
      );
    });
}

const describe = ({ name, id }: WireBalancer) => `balancer ${quote(name)} (${id})`;

function notTaken(balancer: WireBalancer, claimant: Claimant): Notice {
  const { service } = claimant;
  const mark = readMark(balancer.labels);
  if (mark && isOfOtherCluster(balancer, claimant))
    return namesakeBalancer(describe(balancer), mark, claimant);
  return ignoredSetting(
    service,
    `names the ${describe(balancer)} in ${ID_ANNOTATION}, but is served by another`,
    mark
      ? `That one is marked for Service ${mark.namespace}/${mark.name} of the cluster ${mark.clusterID}. Leave the annotation out of the manifest.`
      : "A Service takes over another balancer only while it has none. Leave the annotation out of the manifest.",
  );
}

export function refusalOf({ balancer, ownership }: Candidate, claimant: Claimant) {
  const mark = readMark(balancer.labels);
  if (mark || balancer.id !== idNamedBy(claimant))
    return notOwned(`The ${describe(balancer)}`, ownership, claimant, mark && [mark]);
  const { key } = claimant.service;
  return new CloudError(
    `Service ${key} names the ${describe(balancer)} in ${ID_ANNOTATION}, but nothing proves that it is that Service's.`,
    {
      code: "not-owned",
      hint: `To take it over, set adopt: ["${key}"], and check the plan first. Only if it is someone else's, leave the annotation out, and the Service gets a balancer of its own.`,
    },
  );
}

export const isUsable = ({ ownership }: Candidate) => isOwned(ownership) || ownership === "allowed";

/** The balancer to work on, or `undefined` if one may be created. Throws rather than risk a duplicate. */
export function chooseBalancer([best]: readonly Candidate[], claimant: Claimant): Candidate | undefined {
  if (!best || isUsable(best)) return best;
  throw refusalOf(best, claimant);
}
