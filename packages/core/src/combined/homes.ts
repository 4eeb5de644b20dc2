import { z } from "zod";
import type { Instances } from "../contract/instances.ts";
import type { NodeLike } from "../contract/kubernetes.ts";
import { type NodeFacts, SERVER_SEEN } from "../kubernetes/node.ts";
import type { Member } from "./member.ts";

/** Several times the largest cluster, so that only servers which are long gone are forgotten. */
const MOST_REMEMBERED = 20_000;

const markSchema = z.object({ providerID: z.string(), scopes: z.array(z.string()) });

/** Knows which member has had each server. Two regions of one cloud cannot be told apart by a providerID. */
export class Homes {
  readonly #members: readonly Member[];
  /** By providerID, the oldest first. */
  readonly #known = new Map<string, { readonly member: Member; readonly node: string }>();

  constructor(members: readonly Member[]) {
    this.#members = members;
  }

  remember(providerID: string, node: string, member: Member): void {
    this.#known.delete(providerID);
    this.#known.set(providerID, { member, node });
    const [oldest = ""] = this.#known.keys();
    if (this.#known.size > MOST_REMEMBERED) this.#known.delete(oldest);
  }

  /** After a restart it goes by the controllers' mark on the Node, which says in which scope the server was found. */
  of(node: NodeLike, { name, providerID }: NodeFacts, possible: readonly Member[]): Member | undefined {
    if (providerID === undefined) return undefined;
    const known = this.#known.get(providerID);
    if (known?.node === name) return known.member;
    const scopes = scopesInMark(node, providerID);
    if (scopes.length === 0) return undefined;
    const [member, rival] = possible.filter(({ provider }) =>
      provider?.instances.scopeOf?.(providerID)?.ids.some((id) => scopes.includes(id)),
    );
    if (!member || rival) return undefined;
    this.remember(providerID, name, member);
    return member;
  }

  /** The scope of the server's member, or of all that may have it. */
  readonly scopeOf: NonNullable<Instances["scopeOf"]> = (providerID) => {
    const home = this.#known.get(providerID)?.member;
    const members = home ? [home] : this.#members.filter((member) => member.mayHold(providerID));
    if (members.length === 0) return undefined;
    const scopes = members.map(({ name, provider }) => ({
      name,
      ...provider?.instances.scopeOf?.(providerID),
    }));
    return {
      api: scopes.map(({ name, api = "" }) => `${name}/${api}`).join(" "),
      ids: scopes.flatMap(({ ids = [] }) => ids),
    };
  };
}

function scopesInMark({ metadata }: NodeLike, providerID: string): string[] {
  const text = metadata?.annotations?.[SERVER_SEEN];
  try {
    const mark = text === undefined ? undefined : markSchema.parse(JSON.parse(text));
    return mark?.providerID === providerID ? mark.scopes : [];
  } catch {
    return [];
  }
}
