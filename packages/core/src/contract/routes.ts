import type { NodeLike } from "./kubernetes.ts";
import type { CallOptions, NodeListOptions, Plan } from "./plan.ts";

/** A route of the router or network, ours or not. */
export interface Route {
  destinationCIDR: string;
  nextHop: string;
  /** Of the server that holds the next hop, if one does. */
  providerID?: string;
  /** The cloud has confirmed that nothing holds the next hop. */
  blackhole: boolean;
  /** The destination lies wholly inside `clusterCIDRs`. */
  managed: boolean;
}

/** The last argument of `plan` and `sync`. */
export interface RoutesOptions extends NodeListOptions {
  /** Lets an empty list of Nodes remove routes. Default `false`. */
  readonly allowEmpty?: boolean | undefined;
  /** A Node may be waiting for its route, so `sync` may spend requests that are otherwise left to others. */
  readonly urgent?: boolean | undefined;
  /**
   * How long ago the need for this `sync` arose. A list of servers that began since then may serve it, if it only adds
   * routes. Default 0: the servers are listed anew.
   */
  readonly maxAgeMs?: number | undefined;
  /** Has `plan` also read the cloud's firewall, and warn if that drops pod traffic. The doctor asks for this. */
  readonly checkTraffic?: boolean | undefined;
}

/** What `sync` did, and how it left each Node. */
export interface RoutesResult extends Plan {
  /** In the order given. `skipped` says why a Node failed. Only a combination says `unknown`, while a member is down. */
  nodes: { name: string; state: "routed" | "failed" | "no-cidr" | "foreign" | "unknown" }[];
}

/** The routes that carry pod traffic to its Nodes. */
export interface Routes {
  /** How many routes the router or network can hold, where that is known. */
  readonly limit?: number | undefined;
  /** Every route of the router or network, ours or not. */
  list(options?: CallOptions): Promise<Route[]>;
  /** What `sync` would change, and how it would leave each Node. Writes nothing. */
  plan(nodes: readonly NodeLike[], options?: RoutesOptions): Promise<Plan & Partial<RoutesResult>>;
  /** Routes every Node's pod ranges, marks those routes as ours, and removes our stale ones. `nodes` is the whole cluster. */
  sync(nodes: readonly NodeLike[], options?: RoutesOptions): Promise<RoutesResult>;
  /** Routes one range to one Node, and touches no other destination. The Node's own range replaces our old route. */
  create(node: NodeLike, destinationCIDR: string, options?: CallOptions): Promise<void>;
  /** Deletes exactly this route, whoever made it. A route that is already gone is no error. */
  delete(route: Pick<Route, "destinationCIDR" | "nextHop">, options?: CallOptions): Promise<void>;
}
