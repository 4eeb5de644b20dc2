/** The fake's two projects. Each has a user of the same name. */
export type ProjectName = "demo" | "other";

/** `"running"` is Nova's `ACTIVE` and `"stopped"` its `SHUTOFF`. Any other status is taken as it is. */
export type ServerState = "running" | "stopped" | Uppercase<string>;

/** One of a new server's ports. */
export interface PortSpec {
  /** A name or an ID. Default `private`. */
  readonly network?: string;
  /** Each must lie in a subnet of the network. Default: a free one of each family. */
  readonly addresses?: readonly string[];
  /** An address, or `true` for a free one of the network `public`. */
  readonly floatingIP?: string | boolean;
  /** Default `ACTIVE`. */
  readonly status?: string;
  /** Default: as the network has it. */
  readonly portSecurity?: boolean;
  /** Makes the port the parent of a trunk. */
  readonly subports?: readonly Omit<PortSpec, "subports">[];
}

/** What can be changed on a server. */
export interface ServerChanges {
  readonly name?: string;
  /** Default `az-a`. */
  readonly zone?: string;
  /** A name. The flavor is added if the cloud lacks it. Default `m1.small`. */
  readonly flavor?: string;
  readonly metadata?: Readonly<Record<string, string>>;
  readonly accessIPv4?: string;
  readonly accessIPv6?: string;
  /** All of its ports. Default: one on the network `private`. */
  readonly ports?: readonly PortSpec[];
}

/** A server to add. */
export interface ServerSpec extends ServerChanges {
  readonly id?: string;
  /** Default `"running"`. */
  readonly state?: ServerState;
  /** `demo`, `other` or the ID of one of them. Default `demo`. */
  readonly project?: string;
}

/** A server that was added. */
export interface AddedServer {
  readonly id: string;
  readonly name: string;
  readonly providerID: string;
  /** The first address of its first port, or `""` if it has none. */
  readonly address: string;
  readonly portIDs: readonly string[];
}

/** One of a new network's subnets. */
export interface SubnetSpec {
  readonly cidr: string;
  readonly name?: string;
  readonly tags?: readonly string[];
}

/** A network to add. */
export interface NetworkSpec {
  readonly name: string;
  readonly id?: string;
  /** Each a CIDR, or a CIDR with a name and tags. */
  readonly subnets?: readonly (string | SubnetSpec)[];
  /** Holds floating IPs, and belongs to the cloud's operator unless `project` says otherwise. */
  readonly external?: boolean;
  /** Every project may see it and put ports on it. */
  readonly shared?: boolean;
  /** Connects its subnets to the router `ids.router`. */
  readonly routed?: boolean;
  /** `demo`, `other` or the ID of one of them. Default `demo`. */
  readonly project?: string;
}

/** A network that was added. */
export interface AddedNetwork {
  readonly id: string;
  readonly name: string;
  readonly subnetIDs: readonly string[];
}
