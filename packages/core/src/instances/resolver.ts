import { ExpiringMap } from "../async/expiring-map.ts";
import { SharedRead } from "../async/shared-read.ts";
import type { Instance, ReadOptions } from "../contract/instances.ts";
import type { NodeFacts } from "../kubernetes/node.ts";
import { oncePerObject } from "../once.ts";
import type { ProviderSettings } from "../provider/settings.ts";
import type { Doubt, InstanceDriver, Resolution, Server, Verdict } from "./driver.ts";
import { identify, matchNode, otherRegion, withdrawContested } from "./matching.ts";
import { Absences, Witnesses } from "./missing.ts";
import { EVIDENCE, ServerIndex } from "./server-index.ts";

export const DEFAULT_MAX_AGE_MS = 10_000;
/** With the wrong project every Node is missing, and asking for each would spend the budget on nothing. */
const MAX_READS_WITHOUT_WITNESS = 5;
/** How long a list is corrected for a server that we have made or deleted. */
const CORRECT_FOR_MS = 300_000;

/** What reading by ID gave. `undefined` is the cloud's own "no such server". */
type Reading<S> = S | Doubt | undefined;

/** Ties Nodes to servers, from one cached list and a read by ID for each server that the list lacks. */
export class Resolver<S extends Server> {
  readonly #driver: InstanceDriver<S>;
  readonly #settings: ProviderSettings;
  readonly #inventory: SharedRead<ServerIndex<S>>;
  readonly #witnesses = new Map<string | undefined, Witnesses>();
  readonly #absences: Absences;
  /** The reads by ID that are in flight. */
  readonly #reads = new Map<string, SharedRead<Reading<S>>>();
  /** The last match of each Node that has no providerID, by name. Never evidence, only a reason to keep things. */
  readonly #lastMatch = new Map<string, string>();
  readonly #resolved = new WeakMap<ServerIndex<S>, WeakMap<readonly NodeFacts[], Resolution<S>[]>>();
  readonly #lastFound = new WeakMap<NodeFacts, Extract<Resolution<S>, { kind: "found" }>>();
  /** By the servers of an index, which are replaced when it gains one. */
  readonly #matchers = new WeakMap<readonly S[], (node: NodeFacts) => Verdict<S>>();
  readonly #closed = new AbortController();
  /** The servers that we have made and that no list has shown yet, and those that we have seen deleted, by ID. */
  readonly #expected: ExpiringMap<string>;
  readonly #deleted: ExpiringMap<true>;
  /** The last round of the list that began before a write of ours. */
  #staleRound = 0;

  constructor(driver: InstanceDriver<S>, settings: ProviderSettings) {
    this.#driver = driver;
    this.#settings = settings;
    this.#absences = new Absences(settings.clock);
    this.#expected = new ExpiringMap(settings.clock, CORRECT_FOR_MS);
    this.#deleted = new ExpiringMap(settings.clock, CORRECT_FOR_MS);
    let earlier: ServerIndex<S> | undefined;
    this.#inventory = new SharedRead(async (signal) => {
      const { servers, unreachable } = await driver.list(signal);
      const existing = servers.filter(({ instance }) => !this.#deleted.get(instance.id));
      const index = new ServerIndex({ servers: existing, unreachable }, earlier);
      earlier = index;
      for (const id of this.#expected.values()) if (index.has(id)) this.#expected.delete(id);
      return index;
    }, settings.clock);
  }

  /** `usualMs` is the age allowed where neither the caller nor the driver's settings give one. */
  async index({ maxAgeMs, signal }: ReadOptions, usualMs = DEFAULT_MAX_AGE_MS): Promise<ServerIndex<S>> {
    this.#closed.signal.throwIfAborted();
    const allowedMs = maxAgeMs ?? this.#driver.defaultMaxAgeMs ?? usualMs;
    const index = await this.#inventory.get(allowedMs, signal, this.#staleRound);
    const complete = async (id: string) => {
      const reading = await this.#read(id, false, signal);
      if (reading && "instance" in reading) index.add(reading);
      else this.#expected.delete(id);
    };
    const lacking = this.#expected.values().filter((id) => !index.has(id));
    if (lacking.length > 0) await Promise.all(lacking.map(complete));
    return index;
  }

  /** As `index`, but only if that needs no new list. The age that the driver's settings give is not exceeded. */
  async recentIndex(maxAgeMs: number, signal: AbortSignal | undefined): Promise<ServerIndex<S> | undefined> {
    const allowedMs = Math.min(maxAgeMs, this.#driver.defaultMaxAgeMs ?? maxAgeMs);
    const isListed = allowedMs > 0 && this.#inventory.has(allowedMs, this.#staleRound);
    return isListed ? this.index({ maxAgeMs: allowedMs, signal }) : undefined;
  }

  /** How many readings of the list have begun. */
  get rounds(): number {
    return this.#inventory.rounds;
  }

  /** For a caller that keeps track of its own writes: the list, from a reading later than `round`. */
  async indexAfter(round: number, signal: AbortSignal | undefined): Promise<ServerIndex<S>> {
    this.#closed.signal.throwIfAborted();
    return this.#inventory.get(this.#driver.defaultMaxAgeMs ?? DEFAULT_MAX_AGE_MS, signal, round);
  }

  async readNow(id: string, signal: AbortSignal | undefined): Promise<Reading<S>> {
    this.#closed.signal.throwIfAborted();
    return this.#read(id, true, signal);
  }

  /** A server has changed, so the next lookup needs a new list. Callers of `indexAfter` are not affected. */
  outdateLookups(): void {
    this.#staleRound = this.rounds;
  }

  /** A server has been made. Lookups read it by ID until a list shows it. */
  expect(id: string): void {
    this.#expected.set(id, id);
  }

  /** A server is gone, whatever a list that lags may say. */
  forget(id: string): void {
    this.#expected.delete(id);
    this.#deleted.set(id, true);
  }

  identify(providerID: string): string | Doubt {
    return identify(providerID, this.#driver);
  }

  /** The server that a Node's providerID names, without asking the cloud. */
  readonly idOf = oncePerObject(({ providerID, problem }: NodeFacts): string | Doubt | undefined => {
    if (problem) return { kind: "unknown", ...problem };
    return providerID === undefined ? undefined : this.identify(providerID);
  });

  /** A `gone` may rest on an earlier read by ID and on `index` still lacking the server, except for `mustRead`. */
  async resolve(
    nodes: readonly NodeFacts[],
    index: ServerIndex<S>,
    signal?: AbortSignal,
    mustRead: (node: NodeFacts) => boolean = () => false,
  ): Promise<Resolution<S>[]> {
    const ids = nodes.map((node) => this.#locate(node, index));
    const named = ids.filter((id) => typeof id === "string");
    const afresh = new Set(nodes.filter(mustRead).map((node) => this.#locate(node, index)));
    const { readings, mayBeGone } = await this.#readUnlisted(named, afresh, index, signal);

    const byID = (id: string, providerID = id): Verdict<S> => {
      const known = index.byID(id) ?? index.unreachable(id) ?? readings.get(id);
      if (known)
        return "instance" in known ? { kind: "found", server: known, matchedBy: "providerID" } : known;
      return readings.has(id) && mayBeGone(id) ? { kind: "gone", providerID } : noWitness(providerID);
    };
    const match = this.#matcherFor(index);
    const resolutions = withdrawContested(
      nodes.map((node, i) => {
        const id = ids[i];
        if (id === undefined) return this.#resolution(node, match(node));
        return this.#resolution(node, typeof id === "string" ? byID(id, node.providerID) : id);
      }),
    );
    this.#rememberMatches(resolutions);
    return resolutions;
  }

  /** Shares one answer among the calls that bring the very same Nodes and list. Its `gone` is too old to delete by. */
  async resolveOnce(
    nodes: readonly NodeFacts[],
    index: ServerIndex<S>,
    signal?: AbortSignal,
  ): Promise<readonly Resolution<S>[]> {
    const known = this.#resolved.get(index) ?? new WeakMap<readonly NodeFacts[], Resolution<S>[]>();
    this.#resolved.set(index, known);
    const resolutions = known.get(nodes) ?? (await this.resolve(nodes, index, signal));
    known.set(nodes, resolutions);
    return resolutions;
  }

  /** Every server that an unmatched Node might be. Whatever belongs to these must be left in place. */
  suspectsFor(node: NodeFacts, index: ServerIndex<S>): S[] {
    const byID = [this.#lastMatch.get(node.name), node.providerID?.split("/").at(-1)?.trim()];
    const suspects = [
      ...byID.flatMap((id) => index.byID(id ?? "") ?? []),
      ...EVIDENCE.flatMap((evidence) => index.candidates(node, evidence)),
    ];
    return [...new Set(suspects)];
  }

  /** A copy that the caller may keep and change. */
  instanceOf(server: S, node?: NodeFacts): Instance {
    const { instance } = server;
    const { details } = instance;
    const addresses = (node && this.#driver.addressesFor?.(server, node)) ?? instance.addresses;
    return {
      ...instance,
      addresses: addresses.map((address) => ({ ...address })),
      labels: { ...instance.labels },
      ...(details && { details: { ...details, labels: { ...details.labels }, tags: [...details.tags] } }),
    };
  }

  /** After a write of unknown effect: whoever needs the list next reads it again. */
  invalidate(): void {
    this.#inventory.invalidate();
  }

  close(reason: Error): void {
    this.#closed.abort(reason);
  }

  /** A Node that is found as before keeps its resolution, since most lists differ from the last in a few Nodes. */
  #resolution(node: NodeFacts, verdict: Verdict<S>): Resolution<S> {
    if (verdict.kind !== "found") return { node, ...verdict };
    const { kind, server, matchedBy } = verdict;
    const last = this.#lastFound.get(node);
    if (last?.server === server && last.matchedBy === matchedBy) return last;
    const found = { node, kind, server, matchedBy };
    this.#lastFound.set(node, found);
    return found;
  }

  /** While a large cluster starts, each new list of Nodes repeats thousands that still have no providerID. */
  #matcherFor(index: ServerIndex<S>): (node: NodeFacts) => Verdict<S> {
    const match =
      this.#matchers.get(index.servers) ??
      oncePerObject((node: NodeFacts) => matchNode(node, index, this.#settings.matchBy));
    this.#matchers.set(index.servers, match);
    return match;
  }

  /** As `idOf`, but a region label has the last word unless the list shows the server by its ID or UUID. */
  #locate(node: NodeFacts, index: ServerIndex<S>): string | Doubt | undefined {
    const id = this.idOf(node);
    if (typeof id === "object" || (id !== undefined && index.has(id))) return id;
    const elsewhere = otherRegion(node, this.#driver.region);
    if (!elsewhere || id !== undefined) return elsewhere ?? id;
    const isListed = index.unreachable(node.systemUUID) || index.candidates(node, "systemUUID").length > 0;
    return isListed ? undefined : elsewhere;
  }

  /** A miss in a list proves nothing: lists lag, pages shift, and soft-deleted servers are left out. */
  async #readUnlisted(
    ids: readonly string[],
    afresh: ReadonlySet<unknown>,
    index: ServerIndex<S>,
    signal: AbortSignal | undefined,
  ) {
    const readings = new Map<string, Reading<S>>();
    const isVisible = (id: string) => index.byID(id) !== undefined;
    const missing = [...new Set(ids.filter((id) => !index.has(id)))];
    for (const id of ids) if (index.has(id)) this.#absences.delete(id);
    const standing = this.#absences.standing(missing.filter((id) => !afresh.has(id)));
    const read = async (id: string) => {
      if (standing.has(id)) return void readings.set(id, undefined);
      this.#absences.delete(id);
      const reading = await this.#read(id, afresh.has(id), signal);
      readings.set(id, reading);
      if (!reading && mayBeGone(id)) this.#absences.add(id);
      if (reading && "instance" in reading) index.rememberUnlisted(reading);
    };
    const review = () => {
      for (const id of ids.filter(isVisible)) this.#witnessesFor(id).add(id);
      // Reviewing costs a pass over all witnesses, which a lookup that found its server need not pay.
      if (this.#settings.trustScope || missing.length === 0) return () => true;
      const tests = new Map([...this.#witnesses.values()].map((api) => [api, api.review(isVisible)]));
      return (id: string) => tests.get(this.#witnessesFor(id))?.(id) === true;
    };

    let mayBeGone: (id: string) => boolean = review();
    await Promise.all(missing.slice(0, MAX_READS_WITHOUT_WITNESS).map(read));
    if (missing.length > 0) mayBeGone = review();
    await Promise.all(missing.slice(MAX_READS_WITHOUT_WITNESS).filter(mayBeGone).map(read));
    return { readings, mayBeGone };
  }

  /** Calls that run side by side, as all do at a start, share a read unless they need one begun after they asked. */
  #read(id: string, isFresh: boolean, signal: AbortSignal | undefined): Promise<Reading<S>> {
    const shared =
      this.#reads.get(id) ?? new SharedRead((stop) => this.#driver.get(id, stop), this.#settings.clock);
    this.#reads.set(id, shared);
    return shared.get(isFresh ? 0 : Number.POSITIVE_INFINITY, signal).finally(() => this.#reads.delete(id));
  }

  #witnessesFor(id: string): Witnesses {
    const api = this.#driver.apiOf?.(id);
    const witnesses = this.#witnesses.get(api) ?? new Witnesses();
    this.#witnesses.set(api, witnesses);
    return witnesses;
  }

  #rememberMatches(resolutions: readonly Resolution<S>[]): void {
    for (const resolution of resolutions) {
      if (resolution.kind !== "found") continue;
      if (resolution.matchedBy === "providerID") this.#lastMatch.delete(resolution.node.name);
      else this.#lastMatch.set(resolution.node.name, resolution.server.instance.id);
    }
  }
}

function noWitness(providerID: string): Doubt {
  return {
    kind: "unknown",
    code: "no-witness",
    message: `The cloud does not show ${providerID}, but it shows no other Node's server either, so this may be the wrong project or an outage.`,
    hint: "Look up all Nodes together, and check the project and region of the credentials. If they are right, set trustScope: true.",
  };
}
