import { type Clock, CloudError, type MarkedResource, type Skipped } from "@mooring/core";
import {
  allEnded,
  type Claimant,
  markedFor,
  type Pending,
  quote,
  readAhead,
  SharedRead,
} from "@mooring/core/driver";
import type {
  BalancersApi,
  WireBalancer,
  WireCertificate,
  WireSubnets,
  WireTarget,
} from "../api/balancers.ts";
import { PAGE_SIZE, parseID, type Signal } from "../api/client.ts";
import type { DesiredBalancer } from "./desired/balancer.ts";
import { type Catalog, type CatalogEntry, entryNamed } from "./desired/catalog.ts";
import { type HetznerBackends, hasHealth, ipv6Of, pathOf, type TargetContext } from "./desired/targets.ts";
import { entries, isForNamesake, marked, type Path, readMark } from "./marks.ts";
import {
  annotatedIDOf,
  type Candidate,
  hasServiceUID,
  identifyingAddresses,
  isNew,
  judgeBalancers,
  nameAskedBy,
} from "./ownership.ts";

// Balancers

/** A deletion while the pages are read can hide an item, so only a list of one page proves that something is absent. */
const isOnePage = (list: readonly unknown[]) => list.length < PAGE_SIZE;

/** At most one request if the Service has a balancer. Hetzner lists each with its ports and targets. */
export async function findBalancers(
  api: BalancersApi,
  claimant: Claimant,
  signal: Signal,
  listed?: readonly WireBalancer[],
) {
  const id = annotatedIDOf(claimant);
  const isOwn = ({ labels }: WireBalancer) => hasServiceUID(labels, claimant);
  if (listed && (isOnePage(listed) || (listed.some(isOwn) && claimant.restoredFrom === undefined))) {
    const name = nameAskedBy(claimant);
    const isOfInterest = (balancer: WireBalancer) =>
      isOwn(balancer) ||
      balancer.id === id ||
      balancer.name === name ||
      isForNamesake(balancer.labels, claimant);
    return judgeBalancers(listed.filter(isOfInterest), claimant);
  }

  const found = new Map<number, WireBalancer>();
  let hasAll = false;
  const lacksOwn = () => ![...found.values()].some(isOwn);
  function add(balancers: readonly WireBalancer[]) {
    for (const balancer of balancers) found.set(balancer.id, balancer);
  }
  async function search(query: Record<string, string>) {
    if (!hasAll) add(await api.balancers.list(query, signal));
  }
  // Most projects fit on one page, which then answers every question. For a new Service it is read first.
  async function readFirstPage() {
    if (listed) return;
    const { items, next } = await api.balancers.readPage({}, signal);
    hasAll = next === undefined;
    if (hasAll) add(items);
  }

  const namesakes = marked.forNamesakes(claimant);
  const needsNamesakes = isNew(claimant) || claimant.restoredFrom !== undefined;
  if (isNew(claimant)) await readFirstPage();
  if (needsNamesakes) await search(namesakes);
  if (lacksOwn()) await search(marked.forService(claimant));
  if (lacksOwn()) {
    if (!isNew(claimant)) await readFirstPage();
    await Promise.all([search({ name: nameAskedBy(claimant) }), needsNamesakes || search(namesakes)]);
  }
  if (id !== undefined && !hasAll && !found.has(id)) add([(await api.getBalancer(id, signal)) ?? []].flat());
  return judgeBalancers([...found.values()], claimant);
}

/** Reads the balancer from a list, as `findBalancers` does, until it shows something or is gone. */
export function awaitingBalancer(
  api: Pick<BalancersApi, "balancers" | "getBalancer">,
  { id, name }: WireBalancer,
  what: string,
  shows: (balancer: WireBalancer) => boolean,
): Pending {
  return {
    subject: `${what} of balancer ${name}`,
    async isDone(signal) {
      const listed = (await api.balancers.list({ name }, signal)).find((balancer) => balancer.id === id);
      // An earlier step may have renamed it.
      const observed = listed ?? (await api.getBalancer(id, signal));
      return !observed || shows(observed);
    },
  };
}

/** A balancer whose creation someone else started, or whose answer was lost, has no action that we know of. */
export function awaitingAddress(api: BalancersApi, balancer: WireBalancer): Pending | undefined {
  const hasAddress = ({ public_net }: WireBalancer) => !public_net.enabled || Boolean(public_net.ipv4?.ip);
  return hasAddress(balancer) ? undefined : awaitingBalancer(api, balancer, "the address", hasAddress);
}

// Backends

/** The Nodes with their servers, or only their skips where the targets are known to be right. */
export type ObservedBackends =
  HetznerBackends | { readonly settled: true; readonly skipped: readonly Skipped[] };

/** Saves listing the servers, if the IDs `named` by the Nodes' providerIDs show that the targets are right. */
export function settledBackends(
  { balancer: { targets }, request, robotEnabled }: Candidate & TargetContext,
  named: { ids: ReadonlySet<string>; skipped: readonly Skipped[] } | undefined,
  paths: readonly Path[] | undefined,
): ObservedBackends | undefined {
  if (!paths || named?.ids.size !== targets.length) return undefined;
  // A server has one IPv4 address, so there is a choice only where IPv6 comes in.
  const mayHaveWrongAddress = (target: WireTarget) =>
    (ipv6Of(target) || !request.service.families.includes("IPv4")) && hasHealth(target, "unhealthy");
  const isRight = (target: WireTarget) =>
    named.ids.has(String(target.server?.id)) && pathOf(target) === paths[0] && !mayHaveWrongAddress(target);
  const isSettled = targets.every(isRight) && !(robotEnabled && named.skipped.length > 0);
  return isSettled ? { settled: true, skipped: named.skipped } : undefined;
}

// The network

export interface ObservedNetwork extends WireSubnets {
  /** All of the project's. */
  readonly balancers: readonly WireBalancer[];
}

export async function observeNetwork(
  api: BalancersApi,
  id: number | undefined,
  signal: Signal,
): Promise<ObservedNetwork | undefined> {
  if (id === undefined) return undefined;
  const [network, balancers] = await Promise.all([
    api.getSubnets(id, signal),
    api.balancers.list({}, signal),
  ]);
  return { ...network, balancers };
}

// Certificates

export interface ObservedCertificates {
  /** The IDs of those that the balancer's ports use. */
  readonly inUse: readonly number[];
  /** The IDs of the uploaded ones that the Service names. */
  readonly uploaded: readonly number[];
  /** Those with the Service's UID, and the one that has the name it asks for. */
  readonly managed: readonly WireCertificate[];
}

export const listCertificatesOf = (api: BalancersApi, claimant: Claimant, signal: Signal) =>
  api.certificates.list(marked.forService(claimant), signal);

/** Costs nothing for a balancer that has no managed certificate and names none by name. */
export async function observeCertificates(
  api: BalancersApi,
  candidate: Candidate | undefined,
  { uploadedCertificates, managedCertificate: desired }: DesiredBalancer,
  claimant: Claimant,
  signal: Signal,
  listed: () => Promise<readonly WireCertificate[] | undefined>,
): Promise<ObservedCertificates> {
  async function search(query: Record<string, string>, matches: (certificate: WireCertificate) => boolean) {
    const all = await listed();
    const isAnswered = all && (isOnePage(all) || all.some(matches));
    return (isAnswered ? all : await api.certificates.list(query, signal)).filter(matches);
  }
  const named = async (name: string) =>
    (await search({ name }, (certificate) => certificate.name === name))[0];
  async function uploadedID(text: string): Promise<number> {
    const id = parseID(text) ?? (await named(text))?.id;
    if (id !== undefined) return id;
    const message = `Service ${claimant.service.key} names the certificate ${quote(text)}, which the project does not have.`;
    const hint = "Upload it to Hetzner, or correct the http-certificates annotation.";
    throw new CloudError(message, { code: "not-found", hint });
  }

  const httpsPorts = candidate?.balancer.services.filter(({ protocol }) => protocol === "https") ?? [];
  const inUse = [...new Set(httpsPorts.flatMap(({ http }) => http?.certificates ?? []))];
  const uploaded = [...new Set(await Promise.all(uploadedCertificates.map(uploadedID)))];
  // The ledger is kept on the balancer, and a certificate can be older than that or outlive it.
  const hasNoManaged = !desired && candidate && !candidate.ledger.has(entries.setting("cert"));
  if (hasNoManaged) return { inUse, uploaded, managed: [] };

  const managed = await search(marked.forService(claimant), ({ labels }) => hasServiceUID(labels, claimant));
  const isListed = (id: number) => managed.some((certificate) => certificate.id === id);
  // Those of an earlier Service of this name have its UID.
  if (inUse.some((id) => !isListed(id) && !uploaded.includes(id)) || claimant.restoredFrom !== undefined) {
    const earlier = await search(marked.forNamesakes(claimant), ({ labels }) =>
      isForNamesake(labels, claimant),
    );
    managed.push(...earlier.filter(({ id }) => !isListed(id)));
  }
  const namesake =
    desired && !managed.some(({ name }) => name === desired.name) && (await named(desired.name));
  return { inUse, uploaded, managed: namesake ? [...managed, namesake] : managed };
}

// The catalog

const CATALOG_REFRESH_MS = 3_600_000;

/** Balancer types and locations. They are read again, at most hourly, only for a name that they lack. */
export async function openCatalog(api: BalancersApi, clock: Clock, connecting: Signal) {
  const typeList = new SharedRead((signal) => api.types.list({}, signal), clock);
  const locationList = new SharedRead((signal) => api.locations.list({}, signal), clock);
  // Reading the locations is also the check of the token, so only its failure ends connecting.
  await allEnded<unknown>([
    readAhead(clock, typeList.get(0, connecting), connecting),
    locationList.get(0, connecting),
  ]);
  return async ({ type, location }: DesiredBalancer, signal: Signal): Promise<Catalog> => {
    async function read<T extends CatalogEntry>(list: SharedRead<T[]>, name: string | undefined) {
      const known = await list.get(Number.POSITIVE_INFINITY, signal);
      return name === undefined || entryNamed(known, name) ? known : list.get(CATALOG_REFRESH_MS, signal);
    }
    const [types, locations] = await Promise.all([read(typeList, type), read(locationList, location)]);
    return { types, locations };
  };
}

// All that a cluster has

export async function listMarked(api: BalancersApi, clusterID: string, signal: Signal) {
  const [balancers, certificates] = await Promise.all([
    api.balancers.list(marked.forCluster(clusterID), signal),
    api.certificates.list(marked.forCluster(clusterID), signal),
  ]);
  const isOurs = ({ labels }: WireBalancer | WireCertificate) => readMark(labels)?.clusterID === clusterID;
  return [
    ...balancers.filter(isOurs).map((balancer) => ({
      ...asMarked("load-balancer", balancer),
      addresses: identifyingAddresses(balancer),
    })),
    ...certificates.filter(isOurs).map((certificate) => asMarked("certificate", certificate)),
  ];
}

function asMarked(resource: string, { id, name, labels }: WireBalancer | WireCertificate): MarkedResource {
  return {
    resource,
    id: String(id),
    name,
    ...markedFor([readMark(labels) ?? []].flat()),
    deleteCommand: ["hcloud", resource, "delete", String(id)],
  };
}
