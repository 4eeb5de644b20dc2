import { LONGEST_SHARING_MS } from "../async/shared-read.ts";
import type { Skipped } from "../contract/plan.ts";
import type { Resolution, Server } from "../instances/driver.ts";
import { skipNode } from "../instances/missing.ts";
import { DEFAULT_MAX_AGE_MS, type Resolver } from "../instances/resolver.ts";
import { type LabelSelector, oncePerSelector } from "../kubernetes/labels.ts";
import type { NodeFacts } from "../kubernetes/node.ts";
import { compareText } from "../text/similar.ts";

/** A call surveys its balancer again after each wait. Its Nodes are still the same, so an older list will do. */
const LATER_SURVEY_MAX_AGE_MS = 60_000;

/** An eligible Node, and its server. */
export interface Backend<S> {
  readonly node: NodeFacts;
  readonly server: S;
}

/** A Node whose server is in doubt. It gets no new backend, and keeps those it may have. */
export interface KeptNode<S> {
  readonly node: NodeFacts;
  /** The server ID in its providerID, if that can be read. */
  readonly id: string | undefined;
  /** The servers that it might be. */
  readonly suspects: readonly S[];
}

/** The eligible Nodes of one Service, sorted by what may be done for them. */
export interface Backends<S> {
  /** By Node name, so that a choice among them is stable. */
  readonly found: readonly Backend<S>[];
  readonly kept: readonly KeptNode<S>[];
  /** The servers of the selected Nodes that Kubernetes keeps out of balancers. They may still have open connections. */
  readonly draining: readonly S[];
  readonly skipped: readonly Skipped[];
  /** Why no backend at all may be removed, if that is so. */
  readonly freeze: Skipped | undefined;
  /** Every server of the project. */
  readonly servers: readonly S[];
}

/** The Nodes of one call, from which a Service picks its backends. */
export interface BackendSource<S extends Server> {
  /**
   * The server IDs in the eligible Nodes' providerIDs, at no request. A balancer that has exactly these
   * is converged. `undefined` if there is no such Node, or one that has to be matched first.
   */
  named(selector?: LabelSelector): { ids: Set<string>; skipped: Skipped[] } | undefined;
  /** Matches the eligible Nodes to their servers. */
  resolve(selector: LabelSelector | undefined, signal: AbortSignal | undefined): Promise<Backends<S>>;
}

export class NodeBackends<S extends Server> implements BackendSource<S> {
  readonly #nodes: readonly NodeFacts[];
  readonly #resolver: Resolver<S>;
  readonly #allowEmpty: boolean;
  #maxAgeMs: number;

  constructor(
    nodes: readonly NodeFacts[],
    resolver: Resolver<S>,
    { allowEmpty, maxAgeMs = 0 }: { allowEmpty: boolean; maxAgeMs?: number | undefined },
  ) {
    this.#nodes = nodes;
    this.#resolver = resolver;
    this.#allowEmpty = allowEmpty;
    this.#maxAgeMs = Math.max(DEFAULT_MAX_AGE_MS, Math.min(maxAgeMs, LONGEST_SHARING_MS));
  }

  named(selector?: LabelSelector) {
    const named = { ids: new Set<string>(), skipped: [] as Skipped[] };
    for (const node of this.#nodes.filter((candidate) => isEligible(candidate, selector))) {
      const id = this.#resolver.idOf(node);
      if (id === undefined) return undefined;
      if (typeof id === "string") named.ids.add(id);
      else named.skipped.push(skipNode({ node, ...id }));
    }
    return named.ids.size > 0 ? named : undefined;
  }

  async resolve(selector: LabelSelector | undefined, signal: AbortSignal | undefined): Promise<Backends<S>> {
    const resolver = this.#resolver;
    const index = await resolver.index({ signal }, this.#maxAgeMs);
    this.#maxAgeMs = LATER_SURVEY_MAX_AGE_MS;
    // All Nodes are resolved, because one that is not eligible can still hold a server that another claims.
    const resolutions = await resolver.resolveOnce(this.#nodes, index, signal);
    const eligible = eligibleIn(resolutions, selector);
    const doubtful = eligible.filter((resolution) => resolution.kind !== "found");
    const found = eligible.filter((resolution) => resolution.kind === "found");
    return {
      found: [...new Map(found.map(({ node, server }) => [server, { node, server }])).values()],
      kept: doubtful.map(({ node }) => {
        const id = resolver.idOf(node);
        return {
          node,
          id: typeof id === "string" ? id : undefined,
          suspects: resolver.suspectsFor(node, index),
        };
      }),
      draining: excludedIn(resolutions, selector).flatMap((each) =>
        each.kind === "found" ? [each.server] : resolver.suspectsFor(each.node, index),
      ),
      skipped: doubtful.map(skipNode),
      freeze: this.#freeze(found.length, doubtful),
      servers: index.servers,
    };
  }

  #freeze(found: number, doubtful: readonly { node: NodeFacts }[]): Skipped | undefined {
    const kept = (reason: string, hint: string) => ({
      code: "backends-kept",
      message: `No backend is removed, because ${reason}.`,
      hint,
      retryable: false,
    });
    if (doubtful.some(({ node }) => node.problem)) {
      return kept("one of the Nodes cannot be read", "Pass the Nodes as the API server returns them.");
    }
    if (found > 0 || this.#allowEmpty) return undefined;
    return kept(
      "no Node is eligible and found",
      "Check the Nodes and the Service's node selector. To empty the balancer on purpose, pass allowEmpty: true.",
    );
  }
}

/** For a balancer that names its backends by server ID: those that it should have, given those that it has. */
export function backendIDs({ found, kept, freeze }: Backends<Server>, observed: readonly string[]): string[] {
  const inDoubt = kept.flatMap(({ id, suspects }) => [id, ...suspects.map(({ instance }) => instance.id)]);
  const staying = observed.filter((id) => freeze || inDoubt.includes(id));
  return [...new Set([...found.map(({ server }) => server.instance.id), ...staying])].sort();
}

/**
 * Stands in for a node selector that cannot be read, given `backends` that were resolved without one.
 * Whatever selected an observed backend also selects a Node with the same labels. Once none is left, any Node will do.
 */
export function likeObserved<S>(
  backends: Backends<S>,
  isObserved: (backend: Backend<S>) => boolean,
): Backends<S> {
  const observed = new Set(backends.found.filter(isObserved).map(labelsOf));
  if (observed.size === 0) return backends;
  return { ...backends, found: backends.found.filter((backend) => observed.has(labelsOf(backend))) };
}

function labelsOf({ node }: Backend<unknown>): string {
  const shared = Object.entries(node.labels).filter(([key]) => key !== "kubernetes.io/hostname");
  return JSON.stringify(shared.sort(([a], [b]) => compareText(a, b)));
}

/** By name. */
const eligibleIn = oncePerSelector(
  <S extends Server>(
    resolutions: readonly Resolution<S>[],
    selector?: LabelSelector,
  ): readonly Resolution<S>[] =>
    resolutions
      .filter(({ node }) => isEligible(node, selector))
      .sort((a, b) => compareText(a.node.name, b.node.name)),
);

const excludedIn = oncePerSelector(
  <S extends Server>(
    resolutions: readonly Resolution<S>[],
    selector?: LabelSelector,
  ): readonly Resolution<S>[] =>
    resolutions.filter(({ node }) => node.excludedFromBalancers && (selector?.(node.labels) ?? true)),
);

function isEligible(node: NodeFacts, selector: LabelSelector | undefined): boolean {
  return node.problem !== undefined || (!node.excludedFromBalancers && (selector?.(node.labels) ?? true));
}
