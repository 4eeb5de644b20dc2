import type { Lookup } from "@mooring/core";
import { Limiter } from "@mooring/core/internal";
import type { Cache } from "../cluster/cache.ts";
import { type Node, uidOf } from "../cluster/objects.ts";
import type { Settings } from "../settings.ts";
import { identityOf, isManaged } from "./facts.ts";

/** What the cloud said of one Node. */
export interface Sighting {
  readonly node: Node;
  readonly lookup: Lookup;
  readonly askedAt: number;
  /** When its current run of `gone` answers began. Any other answer, or a failure, ends the run. */
  readonly goneSince?: number | undefined;
}

interface SurveyOptions {
  readonly maxAgeMs: number;
  /** UIDs to ask about even though they read `gone` a moment ago. */
  readonly recheck?: ReadonlySet<string>;
  readonly signal?: AbortSignal | undefined;
}

/** Asks the cloud about all managed Nodes together, for whichever controller needs it, and remembers the answers. */
export class Survey {
  readonly #nodes: Cache<"nodes">;
  readonly #settings: Settings;
  readonly #oneAtATime = new Limiter(1);
  #latest = new Map<string, Sighting>();

  constructor(nodes: Cache<"nodes">, settings: Settings) {
    this.#nodes = nodes;
    this.#settings = settings;
  }

  managedNodes(): Node[] {
    return this.#nodes.all().filter((node) => isManaged(node, this.#settings));
  }

  /** The last answer, unless the Node has since become another machine's. */
  last(node: Node): Sighting | undefined {
    const sighting = this.#latest.get(uidOf(node));
    return sighting && (sighting.node === node || identityOf(sighting.node) === identityOf(node))
      ? sighting
      : undefined;
  }

  /** Keeps the last answer valid for a Node that has been given the ID which that answer named. */
  carryOver(before: Node, after: Node): void {
    const sighting = this.last(before);
    if (sighting) this.#latest.set(uidOf(after), { ...sighting, node: after });
  }

  isForeign(node: Node): boolean {
    return this.last(node)?.lookup.kind === "foreign";
  }

  async take({ signal, ...options }: SurveyOptions): Promise<Sighting[]> {
    try {
      return await this.#oneAtATime.run(() => this.#ask({ signal, ...options }), signal);
    } catch (error) {
      for (const [uid, { goneSince }] of this.#latest) if (goneSince !== undefined) this.#latest.delete(uid);
      throw error;
    }
  }

  async #ask({ maxAgeMs, recheck, signal }: SurveyOptions): Promise<Sighting[]> {
    const { cloud, clock, deletionGraceMs } = this.#settings;
    const sightings = new Map<string, Sighting>();
    const nodes = this.managedNodes();
    // Each `gone` costs a read by ID, which some clouds ration, so one stands for a grace period.
    for (const node of nodes) {
      const last = this.last(node);
      const stands = last?.lookup.kind === "gone" && clock.now() - last.askedAt < deletionGraceMs;
      if (stands && !recheck?.has(uidOf(node))) sightings.set(uidOf(node), { ...last, node });
    }
    const asked = nodes.filter((node) => !sightings.has(uidOf(node)));
    const lookups = await cloud.instances.lookupAll(asked, { maxAgeMs, signal });
    const askedAt = clock.now();
    for (const [i, node] of asked.entries()) {
      const lookup = lookups[i];
      const goneSince = lookup?.kind === "gone" ? (this.last(node)?.goneSince ?? askedAt) : undefined;
      if (lookup) sightings.set(uidOf(node), { node, lookup, askedAt, goneSince });
    }
    this.#latest = sightings;
    return [...sightings.values()];
  }
}
