import type { Notice } from "../contract/plan.ts";
import type { Server } from "../instances/driver.ts";
import type { IPFamily, IPRange } from "../net/ip.ts";

/** A route as the cloud spells it. */
export interface RouteEntry {
  readonly destinationCIDR: string;
  readonly nextHop: string;
}

/** The way to one pod range of one Node. */
export interface PodRoute<S extends Server = Server> {
  readonly node: string;
  readonly server: S;
  readonly range: IPRange;
  /** The one of `clusterCIDRs` that holds it. */
  readonly clusterRange: IPRange | undefined;
  readonly nextHop: string;
}

/** How a cloud reads and writes its routes. Planning is done for it. */
export interface RouteDriver<S extends Server = Server> {
  /** How many routes the router or network can hold, where that is known. */
  readonly limit?: number | undefined;
  /** Reads the router or network now. */
  read(signal: AbortSignal | undefined): Promise<RouteTable<S>>;
}

/** One reading of a router or network, and the writes to it. */
export interface RouteTable<S extends Server = Server> {
  readonly routes: readonly RouteEntry[];
  /** Default: both. */
  readonly families?: readonly IPFamily[];
  /** The range that servers send to this table. A pod range outside it gets its route, and a warning. */
  readonly reach?: string | undefined;
  /** How many routes to plan for, where the driver's `limit` is not known for certain. */
  readonly likelyLimit?: number | undefined;
  /** The cloud refuses a route that overlaps another, the default route aside. */
  readonly forbidsOverlap?: boolean;
  /** `add` and `remove` take many routes, and apply all or none. Otherwise they get one at a time. */
  readonly batches?: boolean;
  /** Sending `add` or `remove` twice does no harm, so a batch that ends in a server error may be tried in parts. */
  readonly repeatable?: boolean;
  readonly sourceFilter?: SourceFilter<S> | undefined;
  /** Without this, only the running process knows which routes are ours. */
  readonly marks?: MarkStore | undefined;
  /** The addresses at which this table can reach a server, the usual one first. */
  nextHopsOf(server: S): readonly string[];
  /** Which of these addresses, held by none of `servers`, are certainly held by nothing else either. */
  unused(
    nextHops: readonly string[],
    servers: readonly S[],
    signal: AbortSignal | undefined,
  ): Promise<readonly string[]>;
  /** Which of these addresses are certainly held by nothing of the deleted server that had them. Default: `unused`. */
  vacated?(
    serverIDByNextHop: ReadonlyMap<string, string>,
    signal: AbortSignal | undefined,
  ): Promise<readonly string[]>;
  /** Warns of what else would stop the traffic of these routes, such as a firewall. Only a `plan` with `checkTraffic` asks. */
  checkTraffic?(routes: readonly PodRoute<S>[], signal: AbortSignal | undefined): Promise<readonly Notice[]>;
  add(routes: readonly RouteEntry[], signal: AbortSignal | undefined): Promise<void>;
  remove(routes: readonly RouteEntry[], signal: AbortSignal | undefined): Promise<void>;
}

/** The marks that say which routes are whose, of every cluster. Each is made of hex digits and one dash. */
export interface StoredMarks {
  readonly values: readonly string[];
  /** The longest mark that can be stored. At least 17. */
  readonly maxLength: number;
  /** How many can be stored. Default: any number. */
  readonly maxCount?: number | undefined;
}

/** Keeps marks on the router or network, for example in its tags. */
export interface MarkStore extends StoredMarks {
  /**
   * Stores what `edit` makes of the observed marks, unless that is `undefined`. Routes wait for it, so send
   * each request once. Where a write replaces what others have stored, read again first.
   */
  update(
    edit: (stored: StoredMarks) => readonly string[] | undefined,
    signal: AbortSignal | undefined,
  ): Promise<void>;
}

/** For a cloud that drops packets from addresses that a server has not been allowed to use. */
export interface SourceFilter<S extends Server> {
  /** Names an entry of the filter in plans, such as `address-pair`. */
  readonly resource: string;
  /** `listed` is an entry for exactly this range. `passes` is any other reason why it gets through. */
  check(server: S, route: RouteEntry): "listed" | "passes" | "blocked";
  allow(server: S, routes: readonly RouteEntry[], signal: AbortSignal | undefined): Promise<void>;
  /** Follows each round of `allow`, where a write can be lost: reads all of them back, and repeats those that were. */
  verifyAllowed?(signal: AbortSignal | undefined): Promise<void>;
  revoke(server: S, routes: readonly RouteEntry[], signal: AbortSignal | undefined): Promise<void>;
  /** For routes through no server, where an entry can outlive its server, as on a port that was made beforehand. */
  revokeDetached?(routes: readonly RouteEntry[], signal: AbortSignal | undefined): Promise<void>;
}
