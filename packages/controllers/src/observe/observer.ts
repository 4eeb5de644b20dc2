import type { Instance, Lookup, Notice } from "@mooring/core";
import { quote } from "@mooring/core/driver";
import { Turns } from "@mooring/core/internal";
import type { Cache } from "../cluster/cache.ts";
import { identityOf, isManaged, regionLabelsOf } from "../cluster/nodes.ts";
import { type Node, uidOf } from "../cluster/objects.ts";
import type { Settings } from "../settings.ts";
import { hasChangedMachine, runsOnNamedServer, Scopes } from "./mark.ts";

type Signal = AbortSignal | undefined;

interface Answer {
  readonly node: Node;
  readonly lookup: Lookup;
}

/** What the cloud said of one Node. It is `gone` only if the server is known to have been in our scope. */
export interface ObservedNode extends Answer {
  /** When its current run of answers of one kind began. A failure ends the run. */
  readonly since: number;
  /** If it is found: the mark that it should have. */
  readonly mark?: string | undefined;
  /** If its server is missing and another has taken its place: what to do about it. */
  readonly replacement?: Notice | undefined;
}

/** An answer without its Node, which would otherwise stay in memory beside each later version. */
interface Remembered {
  readonly answer: Omit<ObservedNode, "node">;
  readonly basis: string;
}

/** What an answer rests on, as text to compare. */
const basisOf = (node: Node, { kind }: Lookup) =>
  kind === "foreign" ? JSON.stringify([identityOf(node), regionLabelsOf(node)]) : identityOf(node);

const remember = ({ node, ...answer }: ObservedNode): Remembered => ({
  answer,
  basis: basisOf(node, answer.lookup),
});

interface ObserveOptions {
  readonly maxAgeMs: number;
  /** UIDs whose servers are read by ID even though they read `gone` before. */
  readonly recheck?: ReadonlySet<string>;
  readonly urgent?: boolean;
  readonly signal?: Signal;
}

/** Asks the cloud about all managed Nodes together, for whichever controller needs it, and remembers the answers. */
export class NodeObserver {
  readonly #nodes: Cache<Node>;
  readonly #settings: Settings;
  readonly #scopes: Scopes;
  readonly #oneAtATime = new Turns();
  #latest = new Map<string, Remembered>();
  #hasFailed = false;

  constructor(nodes: Cache<Node>, settings: Settings) {
    this.#nodes = nodes;
    this.#settings = settings;
    this.#scopes = new Scopes(settings.cloud.instances);
  }

  managedNodes(): Node[] {
    return this.#nodes.all().filter((node) => isManaged(node, this.#settings));
  }

  /** The last answer, unless the Node has since become another machine's or lost the label that made it foreign. */
  last(node: Node): Remembered["answer"] | undefined {
    const known = this.#latest.get(uidOf(node));
    return known && known.basis === basisOf(node, known.answer.lookup) ? known.answer : undefined;
  }

  /** Keeps the last answer valid for a Node that has been given the ID which that answer named. */
  carryOver(before: Node, after: Node): void {
    const answer = this.last(before);
    if (answer) this.#latest.set(uidOf(after), { answer, basis: basisOf(after, answer.lookup) });
  }

  isForeign(node: Node): boolean {
    return this.last(node)?.lookup.kind === "foreign";
  }

  observe(options: ObserveOptions): Promise<ObservedNode[]> {
    return this.#oneAtATime.run(options, async (signal) => {
      try {
        const observations = await this.#ask({ ...options, signal });
        this.#latest = new Map(observations.map((observed) => [uidOf(observed.node), remember(observed)]));
        this.#hasFailed = false;
        return observations;
      } catch (error) {
        this.#hasFailed = true;
        throw error;
      }
    });
  }

  async #ask({ maxAgeMs, recheck, urgent, signal }: ObserveOptions): Promise<ObservedNode[]> {
    const { cloud, clock } = this.#settings;
    const nodes = this.managedNodes();
    const afresh = new Set(
      nodes.filter((node) => recheck?.has(uidOf(node))).map(({ spec }) => spec.providerID),
    );
    const reuseGone = nodes.flatMap(({ spec: { providerID: id } }) => (id && !afresh.has(id) ? [id] : []));
    const lookups = await cloud.instances.lookupAll(nodes, {
      maxAgeMs,
      reuseGone,
      urgent,
      signal,
      immutableNodes: true,
    });
    const answers = nodes.flatMap((node, i): Answer[] => (lookups[i] ? [{ node, lookup: lookups[i] }] : []));

    const found = answers.flatMap(({ node, lookup }) => (lookup.kind === "found" ? [node] : []));
    const wasMissing = (node: Node) =>
      Boolean(node.spec.providerID) && (this.last(node)?.lookup.kind ?? "found") !== "found";
    this.#scopes.review(found, found.some(wasMissing));
    const judged = answers.map(({ node, lookup }) => ({ node, lookup: this.#judge(node, lookup) }));
    const replacements = await this.#findReplacements(judged, signal);

    return judged.map(({ node, lookup }) => {
      const last = this.#hasFailed ? undefined : this.last(node);
      const isSameRun = last && kindOf(last.lookup) === kindOf(lookup);
      const providerID = lookup.kind === "found" && (node.spec.providerID || lookup.instance.providerID);
      return {
        node,
        lookup,
        since: isSameRun ? last.since : clock.now(),
        mark: providerID ? this.#scopes.markFor(node, providerID) : undefined,
        replacement: replacements.get(node),
      };
    });
  }

  /** A server of another project or region reads `gone` too, since our own servers are its witnesses. */
  #judge(node: Node, lookup: Lookup): Lookup {
    if (lookup.kind !== "gone") return lookup;
    const seen = this.#scopes.whereSeen(node);
    if (seen === "here" || (this.#settings.trustScope && seen !== "elsewhere")) return lookup;
    return seen === "never" ? neverSeen(node) : otherScope(node);
  }

  /** Matches each Node whose server is missing as if it had no providerID, against the list that was just used. */
  async #findReplacements(answers: readonly Answer[], signal: Signal): Promise<Map<Node, Notice>> {
    const isMissing = ({ node, lookup }: Answer) =>
      lookup.kind === "gone" ||
      // Regions often repeat names, so a namesake says little about a server that may run elsewhere.
      (hasCode(lookup, "never-seen") && !runsOnNamedServer(node)) ||
      (hasCode(lookup, "no-witness") && this.#scopes.whereSeen(node) === "here");
    const missing = answers.filter(isMissing).map(({ node }) => node);
    if (missing.length === 0) return new Map();
    const matches = await this.#settings.cloud.instances.lookupAll(
      missing.map((node) => ({ ...node, spec: {} })),
      { maxAgeMs: Number.POSITIVE_INFINITY, signal },
    );
    const held = new Set(answers.map(({ lookup }) => instanceOf(lookup)?.id));
    return new Map(
      missing.flatMap((node, i) => {
        const match = instanceOf(matches[i]);
        const successor = match && !held.has(match.id) ? match : undefined;
        return successor || hasChangedMachine(node) ? [[node, serverReplaced(node, successor)] as const] : [];
      }),
    );
  }
}

const kindOf = (lookup: Lookup) => ("code" in lookup ? lookup.code : lookup.kind);

const instanceOf = (lookup: Lookup | undefined) => (lookup?.kind === "found" ? lookup.instance : undefined);

export const hasCode = (lookup: Lookup, code: string) => "code" in lookup && lookup.code === code;

/** As far as can be told, another set of controllers looks after this Node. */
export const isElsewhere = (lookup: Lookup) => lookup.kind === "foreign" || hasCode(lookup, "other-scope");

const deleteByHand = ({ metadata }: Node) =>
  `If the server was deleted, run kubectl delete node ${metadata.name}. If it runs elsewhere, leave the Node to the controller there.`;

function neverSeen(node: Node): Lookup {
  return {
    kind: "unknown",
    code: "never-seen",
    message: `The cloud does not show ${node.spec.providerID}, and nothing records that it ever did, so the server may be in another project or region.`,
    hint: deleteByHand(node),
  };
}

function otherScope(node: Node): Lookup {
  return {
    kind: "unknown",
    code: "other-scope",
    message: `The cloud does not show ${node.spec.providerID}, which was seen with credentials that may be for another project or region.`,
    hint: deleteByHand(node),
  };
}

function serverReplaced({ metadata: { name }, spec }: Node, successor: Instance | undefined): Notice {
  const other = successor
    ? `the server ${quote(successor.name)} (${successor.providerID})`
    : "another machine";
  return {
    code: "server-replaced",
    message: `Node ${name} names the server ${spec.providerID}, which is missing, and ${other} has taken its place. A providerID cannot be changed, so the Node's addresses, routes and backends cannot follow.`,
    hint: `If the kubelet runs on the new server, drain the Node, run kubectl delete node ${name}, and restart the kubelet so that it registers afresh.`,
  };
}
