import type { LabelSelector } from "@mooring/core/driver";
import { isExcludedFromBalancers, oncePerObject, oncePerSelector } from "@mooring/core/internal";
import { differs, identityOf, isReady, isUninitialized, mayFollowCloud } from "../cluster/nodes.ts";
import { type Node, uidOf } from "../cluster/objects.ts";
import type { Context } from "../runtime/controller.ts";

const labelsOf = (node: Node) => node.metadata.labels ?? {};

/** What decides a Node's backend, for every Service that selects it. */
const backendOf = (node: Node) => [
  identityOf(node),
  node.status.addresses,
  isExcludedFromBalancers(node),
  isUninitialized(node),
];

const viewOf = (node: Node) => [backendOf(node), labelsOf(node), isReady(node)];
export const canServe = (node: Node) => isReady(node) && !isExcludedFromBalancers(node);
const isSame = (a: unknown, b: unknown) => JSON.stringify(a) === JSON.stringify(b);
const hasSameBackend = (a: Node, b: Node) => a === b || isSame(backendOf(a), backendOf(b));
const byUID = oncePerObject((nodes: readonly Node[]) => new Map(nodes.map((node) => [uidOf(node), node])));

/** The version of a Node in another list. An index is built only if the Node has not kept its `place`. */
function versionIn(nodes: readonly Node[], node: Node, place: number): Node | undefined {
  const there = nodes[place];
  return there && uidOf(there) === uidOf(node) ? there : byUID(nodes).get(uidOf(node));
}

/** The Nodes that a Service picks: by a selector, all of them, or by labels that the provider does not tell. */
export type Selection = LabelSelector | "all" | "unknown";

/** How two lists of Nodes differ, as far as balancers are concerned. */
export class NodeChanges {
  /** Each Node's two versions. One is missing if it came or went, and a changed backend does both. */
  readonly #changes: [before: Node | undefined, after: Node | undefined][] = [];
  /** Those that have become Ready, or have ceased to be. */
  readonly #flipped: Node[] = [];

  constructor(before: readonly Node[], after: readonly Node[]) {
    // Lists keep their order, so most Nodes are the very same object in the same place.
    const earlier = new Map(before.filter((node, i) => node !== after[i]).map((node) => [uidOf(node), node]));
    for (const node of after.filter((node, i) => node !== before[i])) {
      const old = earlier.get(uidOf(node));
      const isSameBackend = old && hasSameBackend(old, node);
      if (old && isReady(old) !== isReady(node)) this.#flipped.push(node);
      if (isSameBackend) earlier.delete(uidOf(node));
      if (!isSameBackend) this.#changes.push([undefined, node]);
      else if (old !== node && !isSame(labelsOf(old), labelsOf(node))) this.#changes.push([old, node]);
    }
    for (const node of earlier.values()) this.#changes.push([node, undefined]);
  }

  /** Readiness matters only to a balancer that `isFull`, where it decides which Nodes get a place. */
  affect(selection: Selection, isFull: boolean): boolean {
    if (isFull && this.#flipped.some((node) => picks(selection, node))) return true;
    if (selection === "unknown") return this.#changes.length > 0;
    return this.#changes.some(([before, after]) => picks(selection, before) !== picks(selection, after));
  }
}

export function picks(selection: Selection, node: Node | undefined): boolean {
  return node !== undefined && (typeof selection !== "function" || selection(labelsOf(node)));
}

/** The Nodes of a list that a selector picks and that could serve. */
const servingIn = oncePerSelector((nodes: readonly Node[], selector) => {
  const serving: { node: Node; place: number }[] = [];
  nodes.forEach((node, place) => {
    if (picks(selector ?? "all", node) && canServe(node)) serving.push({ node, place });
  });
  return serving;
});

const selectedIn = oncePerSelector((nodes: readonly Node[], selector) =>
  nodes.filter((node) => picks(selector ?? "all", node)),
);

/** What to remember of a list for one Service. The whole would keep an old version of every Node in memory. */
export function pickedFrom(nodes: readonly Node[], selection: Selection): readonly Node[] {
  return typeof selection === "function" ? selectedIn(nodes, selection) : nodes;
}

/** The Nodes that every Service picks its backends from. */
export class BackendNodes {
  /** When we last saw a change to them that may go with one in the cloud. */
  changedAt = Number.NEGATIVE_INFINITY;
  readonly #context: Context;
  #list: readonly Node[] | undefined;
  #listedAt = 0;
  #isOutdated = false;
  /** From each earlier list to the present one. Most Services ask about the same. */
  #changesSince = new WeakMap<readonly Node[], NodeChanges>();

  constructor(context: Context) {
    this.#context = context;
  }

  /**
   * The same list until something changes, so that the provider reads it once and not for each Service.
   * While many Nodes change, a list stands until the batch ends, and the update that follows brings the rest.
   */
  list(): readonly Node[] {
    const { clock, batchMs, observer } = this.#context;
    // A batch ends sooner than this. But changes to a Node that is not initialised begin none.
    const hasStood = Math.abs(clock.now() - this.#listedAt) >= 2 * batchMs;
    if (!this.#list || (this.#isOutdated && hasStood)) {
      this.#list = observer.managedNodes();
      this.#changesSince = new WeakMap();
      this.#listedAt = clock.now();
      this.#isOutdated = false;
    }
    return this.#list;
  }

  changesSince(earlier: readonly Node[]): NodeChanges {
    const present = this.list();
    const changes = this.#changesSince.get(earlier) ?? new NodeChanges(earlier, present);
    this.#changesSince.set(earlier, changes);
    return changes;
  }

  /**
   * Whether a balancer with the `earlier` backends lacks at least half of those that could serve now.
   * Each Service that lags has an earlier list of its own, so only the Nodes that it picks are compared.
   */
  leaveShort(earlier: readonly Node[], selection: Selection): boolean {
    const present = this.list();
    if (earlier === present) return false;
    const wanted = servingIn(present, typeof selection === "function" ? selection : undefined);
    const lacking = wanted.filter(({ node, place }) => {
      const old = versionIn(earlier, node, place);
      return !(old && picks(selection, old) && hasSameBackend(old, node));
    });
    return lacking.length > 0 && lacking.length * 2 >= wanted.length;
  }

  /** Makes the next list show every change so far. */
  endBatch(): void {
    if (this.#isOutdated) this.#list = undefined;
  }

  /** A new Node changes several times while it is initialised, and only the last of these is announced. */
  onChange(listener: () => void, signal: AbortSignal): void {
    this.#context.nodes.onChange((before, after) => {
      if (!differs(before, after, viewOf, this.#context)) return;
      this.#isOutdated = true;
      if (mayFollowCloud(before, after)) this.changedAt = this.#context.clock.now();
      if (!after || !isUninitialized(after)) listener();
    }, signal);
  }
}
