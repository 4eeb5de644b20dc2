import { hash } from "node:crypto";
import type { Instances } from "@mooring/core";
import { SERVER_SEEN } from "@mooring/core/internal";
import { z } from "zod";
import type { Node } from "../cluster/objects.ts";

const markSchema = z.object({
  providerID: z.string(),
  systemUUID: z.string().optional(),
  scopes: z.array(z.string()).min(1),
});

type Mark = z.output<typeof markSchema>;

export const markTextOf = (node: Node) => node.metadata.annotations?.[SERVER_SEEN];

const systemUUIDOf = (node: Node) => node.status.nodeInfo?.systemUUID?.toLowerCase() || undefined;

/** A mark that was written for another server, or that cannot be read, is no mark. */
function markOf(node: Node): Mark | undefined {
  const text = markTextOf(node);
  if (text === undefined) return undefined;
  try {
    const mark = markSchema.parse(JSON.parse(text));
    return mark.providerID === node.spec.providerID ? mark : undefined;
  } catch {
    return undefined;
  }
}

export function isMarkCurrent(node: Node): boolean {
  const mark = markOf(node);
  return mark !== undefined && mark.systemUUID === systemUUIDOf(node);
}

/** Whether the kubelet reports another machine than it did when the server was last found. */
export function hasChangedMachine(node: Node): boolean {
  const [then, now] = [markOf(node)?.systemUUID, systemUUIDOf(node)];
  return then !== undefined && now !== undefined && then !== now;
}

/** Whether the kubelet reports the very server of the providerID, as it can where a server's ID is its UUID. */
export function runsOnNamedServer(node: Node): boolean {
  const uuid = systemUUIDOf(node);
  return uuid !== undefined && node.spec.providerID?.toLowerCase().endsWith(`/${uuid}`) === true;
}

export function markPatch(node: Node, mark: string | undefined) {
  if (mark === undefined || mark === markTextOf(node)) return undefined;
  return { metadata: { annotations: { [SERVER_SEEN]: mark } } };
}

/** What is known of the credentials' scope on one API. */
interface OwnScope {
  /** Every ID that it goes by. */
  readonly ids: Set<string>;
  /** Those for a new mark. It shares one with each found Node, so that it can vouch for them when they go. */
  readonly forMarks: string[];
}

/**
 * Knows which scope IDs in marks are these credentials'.
 *
 * Those are the ones that the provider gives, and the ones in the mark of a Node whose server is found now. So a
 * mark need never be rewritten for a new token, and a provider that gives no ID has one handed from Node to Node.
 */
export class Scopes {
  readonly #instances: Instances;
  #own = new Map<string, OwnScope>();
  /** For a provider that gives no ID, it bridges the time in which no marked Node is left. */
  #earlier = new Map<string, OwnScope>();

  constructor(instances: Instances) {
    this.#instances = instances;
  }

  /** `mayHaveMoved` says that the credentials may be for another scope than at the last review. */
  review(found: readonly Node[], mayHaveMoved: boolean): void {
    this.#earlier = new Map(mayHaveMoved ? [] : [...this.#earlier, ...this.#own]);
    this.#own = new Map();
    for (const { providerID, scopes } of found.flatMap((node) => markOf(node) ?? [])) {
      const { ids, forMarks } = this.#scopeOf(providerID, false);
      for (const id of scopes) ids.add(id);
      if (!scopes.some((id) => forMarks.includes(id))) forMarks.push(...scopes.slice(0, 1));
    }
  }

  /** The mark for a Node whose server was found at the last review. */
  markFor(node: Node, providerID: string): string | undefined {
    if (isMarkCurrent(node)) return markTextOf(node);
    const scopes = markOf(node)?.scopes ?? this.#idsForMarks(providerID);
    return JSON.stringify({ providerID, systemUUID: systemUUIDOf(node), scopes } satisfies Mark);
  }

  /** Where this Node's server was seen. It is `unclear` if nothing is known of our own scope. */
  whereSeen(node: Node): "here" | "elsewhere" | "unclear" | "never" {
    const mark = markOf(node);
    if (!mark) return "never";
    const { ids } = this.#scopeOf(mark.providerID);
    if (ids.size === 0) return "unclear";
    return mark.scopes.some((id) => ids.has(id)) ? "here" : "elsewhere";
  }

  #idsForMarks(providerID: string): string[] {
    const { ids, forMarks } = this.#scopeOf(providerID);
    if (forMarks.length === 0) {
      // No other scope has this server, so it can lend its name.
      const id = hash("sha256", providerID).slice(0, 16);
      ids.add(id);
      forMarks.push(id);
    }
    return forMarks;
  }

  #scopeOf(providerID: string, mayRecall = true): OwnScope {
    const { api, ids } = this.#instances.scopeOf?.(providerID) ?? { api: "", ids: [] };
    const recalled = mayRecall && ids.length === 0 ? this.#earlier.get(api) : undefined;
    const scope = this.#own.get(api) ?? recalled ?? { ids: new Set(ids), forMarks: [...ids] };
    this.#own.set(api, scope);
    return scope;
  }
}
