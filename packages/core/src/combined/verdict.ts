import type { Lookup } from "../contract/instances.ts";
import type { NodeFacts } from "../kubernetes/node.ts";
import { listSome, quote } from "../text/format.ts";
import { type Member, PROVIDER_KEY } from "./member.ts";

type Found = Extract<Lookup, { kind: "found" }>;

/** What one member said of a Node. */
export interface Answer<T extends Lookup = Lookup> {
  readonly member: Member;
  readonly lookup: T;
}

/** What the members say together. It has a `member` only if the server is found. */
export interface Verdict {
  readonly lookup: Lookup;
  readonly member?: Member;
}

export const hasCode = (lookup: Lookup | undefined, code: string) =>
  lookup !== undefined && "code" in lookup && lookup.code === code;

/** Pure. `answers` are those of every member that the Node could belong to, and `home` has had its server before. */
export function judge(node: NodeFacts, answers: readonly Answer[], home: Member | undefined): Verdict {
  const found = answers.filter((answer): answer is Answer<Found> => answer.lookup.kind === "found");
  const proven = found.filter(({ lookup }) => ["providerID", "systemUUID"].includes(lookup.matchedBy));
  const matches = proven.length > 0 ? narrowed(node, proven) : found;
  if (matches.length > 1) return { lookup: ambiguous(node, matches) };

  const isGoneFromHome = answers.some(({ member, lookup }) => member === home && lookup.kind === "gone");
  // A member that has no Nodes has no witness either, which must not keep another's deleted server in doubt for ever.
  const isNoClaim = (lookup: Lookup) =>
    hasCode(lookup, "no-match") || (isGoneFromHome && hasCode(lookup, "no-witness"));
  const lookups = answers.map(({ lookup }) => lookup);
  const doubts = answers.filter(({ lookup }) => lookup.kind === "unknown" && !isNoClaim(lookup));
  const doubt =
    doubts.find(({ lookup }) => hasCode(lookup, "provider-down"))?.lookup ??
    (doubts[0] && attributed(doubts[0]));

  // A name proves nothing while another member may have a server of that name too.
  const [match] = matches;
  if (match && (proven.length > 0 || !doubt)) {
    const { member, lookup } = match;
    return { member, lookup: { ...lookup, instance: member.labelled(lookup.instance) } };
  }
  return { lookup: doubt ?? lookups.toSorted((a, b) => weightOf(b) - weightOf(a))[0] ?? unasked(node) };
}

function attributed({ member, lookup }: Answer): Lookup {
  return "message" in lookup ? { ...lookup, message: `In ${member.name}: ${lookup.message}` } : lookup;
}

/** Real clouds never share an ID, but two sets of credentials for one project do, and so do two test doubles. */
function narrowed(node: NodeFacts, matches: readonly Answer<Found>[]): readonly Answer<Found>[] {
  const labelled = matches.filter(({ member }) => member.name === node.labels[PROVIDER_KEY]);
  const named = matches.filter(({ lookup }) => lookup.instance.name === node.name);
  return [labelled, named].find(({ length }) => length === 1) ?? matches;
}

/** Of the answers that raise no doubt, the most telling wins. The longer `no-match` is the one that has near matches. */
function weightOf(lookup: Lookup): number {
  if (lookup.kind === "gone") return Number.MAX_SAFE_INTEGER;
  return lookup.kind === "unknown" ? 2 + lookup.message.length : Number(!hasCode(lookup, "other-cloud"));
}

function ambiguous({ name }: NodeFacts, matches: readonly Answer<Found>[]): Lookup {
  const servers = matches.map(
    ({ member, lookup: { instance } }) =>
      `${quote(instance.name)} (${instance.providerID}) in ${member.name}`,
  );
  return {
    kind: "unknown",
    code: "ambiguous-match",
    message: `Node ${name} matches servers of several providers: ${listSome(servers)}.`,
    hint: `Give the Node the label ${PROVIDER_KEY} with the name of its provider, or rename the other servers.`,
  };
}

/** For an ID that no member can read, while none is there to say why. */
function unasked({ name, providerID = "" }: NodeFacts): Lookup {
  return {
    kind: "foreign",
    code: "other-cloud",
    message: `The providerID ${quote(providerID)} of Node ${name} belongs to none of the providers.`,
    hint: "Leave this Node to its own cloud's controller.",
  };
}
