import type { NodeLike } from "./kubernetes.ts";
import type { CallOptions, NodeListOptions, Notice } from "./plan.ts";

/** An entry of a Node's `status.addresses`. */
export interface NodeAddress {
  type: "InternalIP" | "ExternalIP" | "Hostname" | "InternalDNS" | "ExternalDNS";
  address: string;
}

/** The same five words in every cloud. `cloudState` has the cloud's own. */
export type InstanceState = "running" | "stopped" | "transitioning" | "error" | "unknown";

/** A server, as Kubernetes needs to know it. */
export interface Instance {
  providerID: string;
  id: string;
  name: string;
  state: InstanceState;
  /** The cloud's own word for the state. */
  cloudState: string;
  /** In a stable order. */
  addresses: NodeAddress[];
  /** Always a valid label value, as are `zone` and `region`. */
  instanceType?: string;
  zone?: string;
  region?: string;
  /** Further labels for the Node. The server's own labels are in `details.labels`. */
  labels: Record<string, string>;
  /** In a combination of providers: the name of the member that has it. */
  provider?: string;
  /** More of what the cloud's list says of the server. It costs no request. */
  details?: InstanceDetails;
}

/** What a cloud says of a server beyond what Kubernetes needs. A field that the cloud does not give is left out. */
export interface InstanceDetails {
  /** The server's own labels or metadata, our mark included. They are not for the Node, and may not be valid there. */
  labels: Record<string, string>;
  /** Empty on a cloud that has no tags. */
  tags: string[];
  /** In ISO 8601. */
  createdAt?: string;
  cpus?: number;
  memoryMiB?: number;
  diskGiB?: number;
  /** The same for the project's servers that share a physical host. */
  hostID?: string;
  /** The group that keeps it apart from other servers, or close to them. */
  placementGroup?: string;
}

/** The evidence that ties a Node to a server, strongest first. */
export type MatchedBy = "providerID" | "systemUUID" | "name" | "hostname" | "address";

/** What the cloud knows of a Node. Only `gone` means that its server was deleted. */
export type Lookup =
  | { kind: "found"; instance: Instance; matchedBy: MatchedBy }
  | { kind: "gone"; providerID: string }
  /** Another cloud's, region's or project's. */
  | ({ kind: "foreign" } & Notice)
  /** No match, several matches, an unreadable ID, or its part of the cloud is down. */
  | ({ kind: "unknown" } & Notice);

/** The last argument of the calls that use the cached list of servers. */
export interface ReadOptions extends CallOptions {
  /** How old the list of servers may be. 0 reads afresh. Default 10 seconds. */
  readonly maxAgeMs?: number | undefined;
}

/** The last argument of a lookup. */
export interface LookupOptions extends ReadOptions, NodeListOptions {
  /**
   * ProviderIDs for which an earlier `gone` may stand while the list still lacks the server. It saves a
   * read for each, and such an answer is too old to delete by. Default: none.
   */
  readonly reuseGone?: readonly string[] | undefined;
  /** A new Node is waiting for the answer, so the call may spend requests that are otherwise left to others. */
  readonly urgent?: boolean | undefined;
}

/** The part of a cloud that one set of credentials can see, such as a project in a region. */
interface Scope {
  /** Tells apart the APIs of a cloud that has several, each with credentials of its own. */
  readonly api: string;
  /** Digests that no other scope has. They can change with the credentials, and a cloud may give none. */
  readonly ids: readonly string[];
}

/** Ties Nodes to their servers. */
export interface Instances {
  lookup(node: NodeLike, options?: LookupOptions): Promise<Lookup>;
  /** Answers in the same order. Safer than single lookups: it sees two Nodes that claim one server. */
  lookupAll(nodes: readonly NodeLike[], options?: LookupOptions): Promise<Lookup[]>;
  /** Every server of the project. */
  list(options?: ReadOptions): Promise<Instance[]>;
  /** Where the latest lookup searched for this server, at no request. `undefined` if the ID is not this cloud's. */
  scopeOf?(providerID: string): Scope | undefined;
}

/** The values of a Node's topology labels. */
export interface Zone {
  zone?: string;
  region?: string;
}

/** Where servers are. */
export interface Zones {
  /** Where a Node's server is, or `undefined` unless its lookup is `found`. */
  of(node: NodeLike, options?: ReadOptions): Promise<Zone | undefined>;
  /** Where this machine is. Rejects with `unsupported` if the provider reads no local metadata. */
  current(options?: CallOptions): Promise<Zone>;
}
