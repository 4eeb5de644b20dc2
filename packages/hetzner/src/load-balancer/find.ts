import { type Claimant, isOwned, notOwned, type Ownership } from "@mooring/core/driver";
import { quote } from "@mooring/core/internal";
import type { BalancersApi, WireBalancer } from "../api/balancers.ts";
import type { Signal } from "../api/client.ts";
import { keyOf } from "./annotations.ts";
import {
  defaultName,
  GO_LABEL,
  identifyingAddresses,
  namesakeSelector,
  ownershipOf,
  readMark,
} from "./marks.ts";

export interface Candidate {
  readonly balancer: WireBalancer;
  readonly ownership: Ownership;
}

/** Every balancer that is or may be this Service's, the best claim first. One request if it has one. */
export async function findCandidates(
  { balancers }: BalancersApi,
  claimant: Claimant,
  signal: Signal,
): Promise<Candidate[]> {
  const { service } = claimant;
  // Most projects fit on one page, which then answers every question. For a new Service it is read first.
  const isNew = service.publishedIPs.length === 0 && !service.publishesHostname;
  const early = isNew ? await balancers.readPage({}, signal) : undefined;
  const labelled =
    early && early.next === undefined
      ? early.items.filter(({ labels }) => labels[GO_LABEL] === service.uid)
      : await balancers.list({ label_selector: `${GO_LABEL}=${service.uid}` }, signal);
  if (labelled.length > 0) return rank(labelled, claimant);

  // Read from the raw text, so that a Service with a bad annotation can still be deleted.
  const name = service.annotations[keyOf("name")]?.trim() || defaultName(service);
  const page = early ?? (await balancers.readPage({}, signal));
  const queries = [{ name }, { label_selector: namesakeSelector(claimant) }];
  const seen =
    page.next === undefined
      ? page.items
      : (await Promise.all(queries.map((query) => balancers.list(query, signal)))).flat();
  return rank([...new Map(seen.map((balancer) => [balancer.id, balancer])).values()], claimant).filter(
    ({ balancer, ownership }) =>
      balancer.name === name || (readMark(balancer.labels) && ownership !== "other"),
  );
}

const RANKING: readonly Ownership[] = ["ours", "inherited", "allowed", "disputed", "partial", "other"];

function rank(balancers: readonly WireBalancer[], claimant: Claimant): Candidate[] {
  const isPublished = (balancer: WireBalancer) =>
    identifyingAddresses(balancer).some((ip) => claimant.service.publishedIPs.includes(ip));
  return balancers
    .map((balancer) => ({
      balancer,
      ownership: ownershipOf(balancer.labels, identifyingAddresses(balancer), claimant),
    }))
    .sort(
      (a, b) =>
        RANKING.indexOf(a.ownership) - RANKING.indexOf(b.ownership) ||
        Number(isPublished(b.balancer)) - Number(isPublished(a.balancer)) ||
        a.balancer.id - b.balancer.id,
    );
}

export function refusalOf({ balancer, ownership }: Candidate, claimant: Claimant) {
  return notOwned(`The balancer ${quote(balancer.name)} (${balancer.id})`, ownership, claimant);
}

/** The balancer to work on, or `undefined` if one may be created. Throws rather than risk a duplicate. */
export function chooseBalancer([best]: readonly Candidate[], claimant: Claimant): Candidate | undefined {
  if (!best || isOwned(best.ownership) || best.ownership === "allowed") return best;
  throw refusalOf(best, claimant);
}
