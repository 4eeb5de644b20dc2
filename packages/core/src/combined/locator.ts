import type { Lookup, LookupOptions } from "../contract/instances.ts";
import type { NodeLike } from "../contract/kubernetes.ts";
import type { CloudProvider } from "../contract/provider.ts";
import type { CloudError } from "../errors/cloud-error.ts";
import { type NodeFacts, readNodes } from "../kubernetes/node.ts";
import { serverPartOf } from "../machines/node-index.ts";
import { quote } from "../text/format.ts";
import { Homes } from "./homes.ts";
import { choicesFor, type Member, PROVIDER_KEY } from "./member.ts";
import { type Answer, judge, type Verdict } from "./verdict.ts";

/** A Node, and what is known of its member before anything is asked. */
interface Candidate {
  readonly node: NodeLike;
  readonly facts: NodeFacts;
  /** The members that it could belong to. None if it is no Node, or has an ID that no member can read. */
  readonly possible: readonly Member[];
  readonly home: Member | undefined;
}

/** Whose a Node is, for its routes and backends. It has a `member`, a `doubt`, or neither if it is nobody's. */
export interface Placement extends Candidate {
  readonly member?: Member | undefined;
  readonly doubt?: Exclude<Lookup, { kind: "found" }> | undefined;
}

/** Works out which member each Node belongs to. */
export class Locator {
  readonly homes: Homes;
  readonly #members: readonly Member[];
  readonly #possible = new WeakMap<NodeFacts, readonly Member[]>();

  constructor(members: readonly Member[]) {
    this.#members = members;
    this.homes = new Homes(members);
  }

  /** Rejects only if every member fails, as a single provider does when its cloud is down. */
  async lookupAll(nodes: readonly NodeLike[], options: LookupOptions): Promise<Verdict[]> {
    const inquiry = new Inquiry(options, new Map());
    const verdicts = await this.#decide(this.#candidates(nodes, options), inquiry);
    const failures = this.#members.map((member) => inquiry.failures.get(member));
    if (failures.every(Boolean)) throw failures[0];
    return verdicts;
  }

  /** Asks only about the Nodes whose member is not known yet, so in a settled cluster it costs no request. */
  async place(
    nodes: readonly NodeLike[],
    options: LookupOptions,
    needed: readonly Member[],
  ): Promise<Placement[]> {
    const placements = this.#candidates(nodes, options).map((candidate) => {
      const { possible, home } = candidate;
      return { ...candidate, member: possible.length === 1 ? possible[0] : home };
    });
    const open = placements.filter(
      ({ member, possible, facts }) =>
        !member && (possible.length > 0 || !(facts.providerID ?? facts.problem)),
    );
    const failures = this.#members.flatMap((member) => {
      const error = needed.includes(member) ? undefined : member.recentFailure("instances")?.error;
      return error ? [[member, error] as const] : [];
    });
    const reuseGone = open.flatMap(({ facts }) => facts.providerID ?? []);
    const verdicts = await this.#decide(open, new Inquiry({ ...options, reuseGone }, new Map(failures)));
    for (const [i, { lookup, member }] of verdicts.entries())
      Object.assign(open[i] ?? {}, lookup.kind === "found" ? { member } : { doubt: lookup });
    return placements;
  }

  #candidates(nodes: readonly NodeLike[], options: LookupOptions): Candidate[] {
    const isComplete = this.#members.every(({ provider }) => provider);
    return readNodes(nodes, options).map((facts, i) => {
      const node = nodes[i] as NodeLike;
      const possible = this.#possible.get(facts) ?? this.#possibleFor(facts);
      if (isComplete) this.#possible.set(facts, possible);
      return {
        node,
        facts,
        possible,
        home: possible.length > 1 ? this.homes.of(node, facts, possible) : undefined,
      };
    });
  }

  /** A label counts only until there is a providerID, so that a wrong one can never make a server seem gone. */
  #possibleFor({ problem, providerID, labels }: NodeFacts): readonly Member[] {
    if (problem) return [];
    if (providerID !== undefined) return this.#members.filter((member) => member.mayHold(providerID));
    return this.#members.filter(({ name }) => name === (labels[PROVIDER_KEY] || name));
  }

  async #decide(candidates: readonly Candidate[], inquiry: Inquiry): Promise<Verdict[]> {
    const searched = candidates.filter(
      ({ facts, possible, home }) => facts.providerID && possible.length > 1 && !home,
    );
    const listing = await inquiry.listing(searched);
    const connected = this.#members.filter(({ provider }) => provider);
    await inquiry.ask(candidates, (candidate) => {
      const { facts, possible, home } = candidate;
      // Any member can say why an ID is not its own.
      if (possible.length === 0) return facts.providerID ? connected : [];
      if (home) return [home];
      const listers = listing.get(candidate);
      if (listers?.length) return listers;
      const down = possible.filter((member) => inquiry.failures.has(member));
      // Reading it by ID in the others would cost a request for each Node of the member that is down.
      return listers && down.length > 0 ? down : possible;
    });
    await inquiry.ask(candidates, (candidate) => {
      const answers = inquiry.answersFor(candidate);
      const isMissing = answers.every(({ lookup }) => lookup.kind === "gone" || lookup.kind === "foreign");
      return isMissing
        ? candidate.possible.filter((other) => !answers.some(({ member }) => member === other))
        : [];
    });
    return candidates.map((candidate) => this.#verdictOn(candidate, inquiry));
  }

  #verdictOn(candidate: Candidate, inquiry: Inquiry): Verdict {
    const { facts, possible, home } = candidate;
    if (facts.problem) return { lookup: { kind: "unknown", ...facts.problem } };
    if (possible.length === 0 && !facts.providerID) return { lookup: unknownProvider(facts, this.#members) };
    const answers = inquiry
      .answersFor(candidate)
      .filter(({ member }) => possible.length > 0 || !inquiry.failures.has(member));
    const verdict = judge(facts, answers, home);
    if (facts.name && verdict.member && verdict.lookup.kind === "found")
      this.homes.remember(facts.providerID ?? verdict.lookup.instance.providerID, facts.name, verdict.member);
    return verdict;
  }
}

/** The questions of one call, and their answers. A member that has failed is not asked again. */
class Inquiry {
  readonly failures: Map<Member, CloudError>;
  readonly #options: LookupOptions;
  readonly #answers = new Map<Candidate, Answer[]>();
  /** Those whose list of servers is as new as the caller wants it. */
  readonly #current = new Set<Member>();

  constructor(options: LookupOptions, failures: Map<Member, CloudError>) {
    this.#options = options;
    this.failures = failures;
  }

  answersFor(candidate: Candidate): readonly Answer[] {
    return this.#answers.get(candidate) ?? [];
  }

  /** The members whose lists show each Node's server. A lookup in any other would read it by its ID. */
  async listing(candidates: readonly Candidate[]): Promise<Map<Candidate, Member[]>> {
    const { maxAgeMs, signal } = this.#options;
    const lists = await Promise.all(
      [...new Set(candidates.flatMap(({ possible }) => possible))].map(async (member) => {
        const servers = await this.#read(member, ({ instances }) => instances.list({ maxAgeMs, signal }));
        return { member, ids: new Set(servers?.map(({ providerID }) => serverPartOf(providerID))) };
      }),
    );
    const listersOf = ({ facts, possible }: Candidate) =>
      lists.flatMap(({ member, ids }) =>
        possible.includes(member) && ids.has(serverPartOf(facts.providerID ?? "")) ? member : [],
      );
    return new Map(candidates.map((candidate) => [candidate, listersOf(candidate)]));
  }

  /** Each member gets its Nodes in one lookup, so that it sees its witnesses, and two Nodes that claim one server. */
  async ask(
    candidates: readonly Candidate[],
    whom: (candidate: Candidate) => readonly Member[],
  ): Promise<void> {
    const questions = new Map<Member, Candidate[]>();
    for (const candidate of candidates) {
      for (const member of whom(candidate)) {
        if (!questions.get(member)?.push(candidate)) questions.set(member, [candidate]);
      }
    }
    const replies = await Promise.all([...questions].map(([member, asked]) => this.#lookUp(member, asked)));
    for (const { candidate, ...answer } of replies.flat())
      this.#answers.set(candidate, [...this.answersFor(candidate), answer]);
  }

  async #lookUp(member: Member, asked: readonly Candidate[]) {
    // A match without a providerID is confirmed only by a lookup that is itself fresh.
    const mayReuse = this.#current.has(member) && asked.every(({ facts }) => facts.providerID);
    const options = mayReuse ? { ...this.#options, maxAgeMs: Number.POSITIVE_INFINITY } : this.#options;
    const nodes = asked.map(({ node }) => node);
    const lookups = await this.#read(member, ({ instances }) => instances.lookupAll(nodes, options));
    const failure = this.failures.get(member);
    return asked.flatMap((candidate, i) => {
      const lookup: Lookup | undefined = failure
        ? { kind: "unknown", ...member.down(`Node ${candidate.facts.name} cannot be looked up`, failure) }
        : lookups?.[i];
      return lookup ? [{ candidate, member, lookup }] : [];
    });
  }

  async #read<T>(member: Member, read: (provider: CloudProvider) => Promise<T>): Promise<T | undefined> {
    if (this.failures.has(member)) return undefined;
    const { value, error } = await member.promptly("instances", read, this.#options.signal);
    if (error) this.failures.set(member, error);
    else this.#current.add(member);
    return value;
  }
}

function unknownProvider({ name, labels }: NodeFacts, members: readonly Member[]): Lookup {
  const asked = labels[PROVIDER_KEY] ?? "";
  return {
    kind: "unknown",
    code: "unknown-provider",
    message: `The label ${PROVIDER_KEY} of Node ${name} is ${quote(asked)}, and no provider has that name.`,
    hint: choicesFor(asked, members),
  };
}

const masks = new WeakMap<NodeFacts, Map<string, NodeLike>>();

/** The Node as one of another cloud. A member gives such a Node nothing, and takes nothing from it. */
export function masked({ node, facts }: Placement, scheme = "in-doubt"): NodeLike {
  const known = masks.get(facts) ?? new Map<string, NodeLike>();
  const mask = known.get(scheme) ?? {
    ...node,
    spec: { ...node.spec, providerID: `${scheme}://${facts.name}` },
  };
  masks.set(facts, known.set(scheme, mask));
  return mask;
}
