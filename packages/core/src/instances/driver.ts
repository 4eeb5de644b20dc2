import type { Instance, Lookup, MatchedBy, NodeAddress } from "../contract/instances.ts";
import type { NodeFacts } from "../kubernetes/node.ts";

/** An instance and the evidence for matching it. A cloud extends this with what its routes and balancers need. */
export interface Server {
  readonly instance: Instance;
  /** The SMBIOS UUID that its kubelet reports, if the cloud knows it. */
  readonly systemUUID?: string | undefined;
  /** Host names that the cloud derives from the server's name. */
  readonly hostnames?: readonly string[] | undefined;
}

/** A lookup that neither found a server nor showed it to be deleted. */
export type Doubt = Extract<Lookup, { kind: "foreign" | "unknown" }>;

/** Whether a server is on. */
export type PowerState = Pick<Instance, "state" | "cloudState">;

/** One complete reading of a project's servers. */
export interface Inventory<S extends Server> {
  readonly servers: readonly S[];
  /** Servers that are known only by ID, because their part of the cloud is down. */
  readonly unreachable?: ReadonlyMap<string, Doubt> | undefined;
}

/** How a cloud reads its servers. Matching and caching are done for it. */
export interface InstanceDriver<S extends Server = Server> {
  /** This cloud's providerID schemes, in lower case. A Node with any other is `foreign`. */
  readonly schemes: readonly string[];
  /** How old the list may be when a call does not say. Default 10 seconds. */
  readonly defaultMaxAgeMs?: number | undefined;
  /** For credentials that see one region only: its name. A Node that is labelled with another is `foreign`. */
  readonly region?: string | undefined;
  /** The `instance.id` that a providerID names. Throws a `CloudError` if the text cannot be read. */
  idOf(providerID: string): string | Doubt;
  /** Every server of the project. Throws rather than return a part. */
  list(signal: AbortSignal | undefined): Promise<Inventory<S>>;
  /** Reads one server now. `undefined` is only for the cloud's own "no such server". */
  get(id: string, signal: AbortSignal | undefined): Promise<S | Doubt | undefined>;
  /** For a cloud whose addresses depend on what the Node says, such as which one it took from a range. */
  addressesFor?(server: S, node: NodeFacts): NodeAddress[];
  /** For a server whose state costs a request of its own. `undefined` keeps the listed state. */
  stateOf?(server: S, node: NodeFacts, signal: AbortSignal | undefined): Promise<PowerState> | undefined;
  /**
   * For servers that `list` takes from a cache of its own. A fresh lookup asks this of each match that
   * has no providerID behind it, and a `Doubt` withdraws the match.
   */
  confirmMatch?(server: S, signal: AbortSignal | undefined): Promise<Doubt | undefined> | undefined;
  /** For a cloud with several APIs: which one serves this ID. A witness vouches only for its own. */
  apiOf?(id: string): string;
  /**
   * Texts that each identify the project and region in which the latest list searched for this ID, and no
   * other. Only their digests are shown, so a token will do. Needed if the project can change while connected.
   */
  scopeOf?(id: string): readonly string[];
}

/** A lookup as drivers see it, with the Node and the driver's own record of the server. */
export type Resolution<S extends Server> = { readonly node: NodeFacts } & Verdict<S>;

export type Verdict<S extends Server> =
  | { readonly kind: "found"; readonly server: S; readonly matchedBy: MatchedBy }
  | Exclude<Lookup, { kind: "found" }>;
