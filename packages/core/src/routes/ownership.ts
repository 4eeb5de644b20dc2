import { randomUUID } from "node:crypto";
import type { Skipped } from "../contract/plan.ts";
import { type CloudError, isCloudError } from "../errors/cloud-error.ts";
import type { Server } from "../instances/driver.ts";
import type { ProviderSettings } from "../provider/settings.ts";
import { type Desired, type DesiredRoute, keyOf, type ObservedRoute, type ParsedRoute } from "./desired.ts";
import type { MarkStore } from "./driver.ts";
import { type DesiredMarks, digestOf, editMarks, parseMarks } from "./marks.ts";
import { noRoomForMarks, routesUnmarked } from "./notices.ts";

type Signal = AbortSignal | undefined;

/** How many servers vouch for the marks of a cluster that has no `clusterID`. */
const MAX_PROOFS = 6;
/** A policy that forbids marks will not change soon, and asking in every pass would cost requests. */
const AFTER_REFUSAL_MS = 3_600_000;

const digestOfRoute = (route: ParsedRoute) => digestOf(keyOf(route));
const proofOf = (route: DesiredRoute<Server>) => digestOf(keyOf(route), route.server.instance.id);

/** Whose each route is, at one reading of the table. */
export interface Owners {
  /** `undefined` for a static route, or one whose controller leaves no marks. */
  of(route: ParsedRoute): "ours" | "theirs" | undefined;
  /** The marks that say that exactly these routes are ours. */
  marksFor(routes: readonly ParsedRoute[]): DesiredMarks;
}

/**
 * Routes carry no owner. One is ours once we have made it, or seen it serve one of our Nodes. That is recorded
 * in marks on the router or network. It is also remembered, for a cloud that takes no marks or has lost them.
 */
export class RouteOwnership {
  readonly #settings: ProviderSettings;
  readonly #onWrite: () => void;
  #last: DesiredMarks | undefined;
  #isUnverified = false;
  #failure: { readonly error: CloudError; readonly at: number } | undefined;

  constructor(settings: ProviderSettings, onWrite: () => void) {
    this.#onWrite = onWrite;
    this.#settings = settings;
  }

  judge(
    store: MarkStore | undefined,
    observed: readonly ObservedRoute[],
    { routes: desired, held }: Desired<Server>,
  ): Owners {
    const { clusterID, restoredFrom } = this.#settings;
    const marks = parseMarks(store?.values ?? []);
    const ofCluster = clusterID ? digestOf(clusterID) : undefined;
    // A name proves nothing, so a cluster with no ID knows its marks by its own servers in them.
    const needsProofs = !ofCluster || marks.some((mark) => mark.owner !== ofCluster);
    const proofs = new Set(needsProofs ? desired.map(proofOf) : []);
    const proven = marks
      .filter(({ digests }) => digests.some((digest) => proofs.has(digest)))
      .map((mark) => mark.owner);
    const owner = ofCluster ?? this.#last?.owner ?? proven[0] ?? digestOf(randomUUID());
    const predecessors = new Set([...proven, ...(restoredFrom ? [digestOf(restoredFrom)] : [])]);

    const ours = new Set([
      ...(this.#last?.digests ?? []),
      ...held
        .filter(({ isGone }) => isGone)
        .flatMap(({ node, range }) => node.ips.map((hop) => digestOfRoute({ range, hop }))),
    ]);
    const theirs = new Set<string>();
    for (const mark of marks) {
      const set = mark.owner === owner || predecessors.has(mark.owner) ? ours : theirs;
      for (const digest of mark.digests) set.add(digest);
    }
    const [inTable, desiredDigests] = [
      new Set(observed.map(digestOfRoute)),
      new Set(desired.map(digestOfRoute)),
    ];
    // While no server is found, the earlier proofs must stay.
    const vouching =
      proofs.size > 0
        ? [...proofs].sort().slice(0, MAX_PROOFS)
        : (this.#last?.digests ?? []).filter((digest) => !inTable.has(digest));
    return {
      of(route) {
        const digest = digestOfRoute(route);
        if (desiredDigests.has(digest)) return "ours";
        if (theirs.has(digest)) return "theirs";
        return ours.has(digest) ? "ours" : undefined;
      },
      marksFor(routes) {
        const digests = routes.map(digestOfRoute);
        return {
          owner,
          predecessors,
          digests: clusterID || routes.length === 0 ? digests : [...vouching, ...digests],
          serving: new Set(digests.filter((digest) => desiredDigests.has(digest))),
          existing: inTable,
        };
      },
    };
  }

  /** Whether a run would write to this store. */
  isBehind(store: MarkStore | undefined, desired: DesiredMarks): boolean {
    return store !== undefined && !this.#isRefused() && editMarks(store, desired) !== undefined;
  }

  /** Marks routes before they are made, so that a run which is cut off leaves none unmarked. */
  async announce(store: MarkStore | undefined, desired: DesiredMarks, signal: Signal): Promise<void> {
    this.#last = desired;
    const hangs = isCloudError(this.#failure?.error, "timeout");
    this.#isUnverified = !hangs && this.isBehind(store, desired);
    if (store && this.#isUnverified) await this.#write(store, desired, signal);
  }

  /** Marks the routes that are left after a run, and says why if it cannot. */
  async record(
    store: MarkStore | undefined,
    desired: DesiredMarks,
    signal: Signal,
  ): Promise<Skipped | undefined> {
    this.#last = desired;
    if (!store) return undefined;
    // Another cluster that wrote at the same moment may have replaced what was announced.
    if (this.#isUnverified || editMarks(store, desired)) await this.#write(store, desired, signal);
    else this.#failure = undefined;
    if (this.#failure) return routesUnmarked(this.#failure.error);
    const marked = parseMarks(editMarks(store, desired) ?? store.values).flatMap(({ digests }) => digests);
    return isSubset(desired.digests, new Set(marked)) ? undefined : noRoomForMarks();
  }

  /** A failure is kept and not thrown, because no route may depend on its mark. */
  async #write(store: MarkStore, desired: DesiredMarks, signal: Signal): Promise<void> {
    if (this.#isRefused()) return;
    let edited: string[] | undefined;
    try {
      await store.update((stored) => {
        edited = editMarks(stored, desired);
        return edited;
      }, signal);
      this.#failure = undefined;
      if (edited) this.#onWrite();
    } catch (error) {
      signal?.throwIfAborted();
      if (!isCloudError(error)) throw error;
      this.#failure = { error, at: this.#settings.clock.now() };
    }
  }

  #isRefused(): boolean {
    const failure = this.#failure;
    return failure?.error.retryable === false && this.#settings.clock.now() < failure.at + AFTER_REFUSAL_MS;
  }
}

const isSubset = (items: readonly string[], of: ReadonlySet<string>) => items.every((item) => of.has(item));
