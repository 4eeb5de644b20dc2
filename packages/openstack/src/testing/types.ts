import type { BuildFailure, FakeClockOptions, FakeServer, FakeServerOptions } from "@mooring/core/testing";
import type {
  FakeFloatingIP,
  FakeNetwork,
  FakePort,
  FakeRouter,
  FakeSecurityGroup,
  FakeSubnet,
  FakeSubnetPool,
  FakeTrunk,
} from "./neutron/records.ts";
import type { FakeImage, FakeKeyPair, FakeNovaServer, FakeServerGroup, FakeVolume } from "./nova/records.ts";
import type {
  FakeHealthMonitor,
  FakeListener,
  FakeLoadBalancer,
  FakeMember,
  FakePool,
} from "./octavia/records.ts";

/** The fake's two projects. Each has a user of the same name. */
type ProjectName = "demo" | "other";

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
  readonly tags?: readonly string[];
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

/** A type of service in the catalog. Keystone is always there. */
export type FakeServiceType =
  "compute" | "network" | "load-balancer" | "key-manager" | "image" | "block-storage";

/** What a quota can limit, in its service's own word. */
export type QuotaResource =
  | "instances"
  | "cores"
  | "ram"
  | "volumes"
  | "network"
  | "subnet"
  | "subnetpool"
  | "port"
  | "router"
  | "trunk"
  | "floatingip"
  | "security_group"
  | "security_group_rule"
  | "loadbalancer"
  | "listener"
  | "pool"
  | "member"
  | "healthmonitor";

/** How the next server is to fail. */
export interface NovaBuildFailure extends BuildFailure {
  /** Nova gives up waiting for the boot volume, and leaves it behind. Cinder finishes it a minute later. */
  readonly abandonsVolume?: boolean;
}

/** What a write does to a part of a balancer. */
export type PartAction = "create" | "update" | "delete";

/** How the cloud is deployed. The defaults are those of OpenStack 2025.1. */
export interface FakeOpenStackOptions extends FakeClockOptions, FakeServerOptions {
  /** The servers that it starts with, and that a reset brings back. Default none. */
  readonly initialServers?: readonly ServerSpec[];
  /** The most items on a page. Default 1000. */
  readonly pageMax?: number;
  /** Default `RegionOne`. */
  readonly region?: string;
  /** Default: all but `key-manager`. */
  readonly services?: readonly FakeServiceType[];
  /**
   * Whether the catalog's URLs all end in a version, or none does. With `"project"`, Nova's goes on to name
   * the project. By default only Nova's has a version.
   */
  readonly catalogVersions?: boolean | "project";
  /** Nova's newest. Default `"2.93"`. */
  readonly maxMicroversion?: string;
  /** The aliases that Neutron lists, in place of the default ones. */
  readonly neutronExtensions?: readonly string[];
  /** With `false`, a project cannot see the subnets of an external network, as in OpenStack Zed. */
  readonly externalSubnetsVisible?: boolean;
  /** The most routes on a router. Default 30. */
  readonly maxRoutes?: number;
  /** Default one hour. */
  readonly tokenLifetimeMs?: number;
  /** How long a write, or each of the OVN provider's steps, stays pending. With the default of 0, the next request sees it finished. */
  readonly pendingMs?: number;
  /** How long a new server takes to build. Default: `pendingMs`. */
  readonly buildMs?: number;
  /** How long a new server is missing from Nova's lists. Default 0. */
  readonly listLagMs?: number;
  /** Octavia's newest. Default `"2.30"`. */
  readonly octaviaVersion?: string;
  /** With `false`, the list of Octavia's versions is 404, as behind a proxy that passes on only `/v2`. */
  readonly octaviaVersionList?: boolean;
  /** With `false`, Octavia ignores the filters of a list, as with `allow_filtering = false`. */
  readonly octaviaFilters?: boolean;
  /** The provider of a balancer that names none. Default `"amphora"`. */
  readonly defaultProvider?: "amphora" | "ovn";
  /** The IDs of Octavia's flavors. By default it lists none, and accepts any. */
  readonly octaviaFlavors?: readonly string[];
  /** The names of Octavia's availability zones. By default it lists none, and accepts any. */
  readonly octaviaZones?: readonly string[];
  /** With `false`, the OVN provider answers 501 to every health monitor, as an old one does. */
  readonly ovnMonitors?: boolean;
}

/** Every project's records by ID, in the APIs' own shapes. The next request sees any change made to them. */
export interface FakeOpenStackState {
  readonly servers: Map<string, FakeNovaServer>;
  readonly images: Map<string, FakeImage>;
  readonly keyPairs: Map<string, FakeKeyPair>;
  readonly serverGroups: Map<string, FakeServerGroup>;
  readonly volumes: Map<string, FakeVolume>;
  readonly networks: Map<string, FakeNetwork>;
  readonly subnets: Map<string, FakeSubnet>;
  readonly subnetPools: Map<string, FakeSubnetPool>;
  readonly ports: Map<string, FakePort>;
  readonly routers: Map<string, FakeRouter>;
  readonly floatingIPs: Map<string, FakeFloatingIP>;
  readonly securityGroups: Map<string, FakeSecurityGroup>;
  readonly trunks: Map<string, FakeTrunk>;
  readonly loadBalancers: Map<string, FakeLoadBalancer>;
  readonly listeners: Map<string, FakeListener>;
  readonly pools: Map<string, FakePool>;
  readonly members: Map<string, FakeMember>;
  readonly healthMonitors: Map<string, FakeHealthMonitor>;
}

/** The variables of a password login. */
export type FakeOpenStackEnv = Readonly<
  Record<
    `OS_${"AUTH_URL" | "USERNAME" | "PASSWORD" | "PROJECT_NAME" | "USER_DOMAIN_NAME" | "PROJECT_DOMAIN_NAME" | "REGION_NAME" | "IDENTITY_API_VERSION"}`,
    string
  >
>;

/** A running fake of OpenStack. */
export interface FakeOpenStack extends FakeServer {
  /** Signs in as `demo`, to the project `demo`. */
  readonly env: FakeOpenStackEnv;
  /** Signs in as `other`, to the project `other`, which starts empty. */
  readonly otherEnv: FakeOpenStackEnv;
  /** Belongs to `demo`. */
  readonly applicationCredential: { readonly id: string; readonly name: string; readonly secret: string };
  /** A trust that lets the user `other` act in the project `demo`. */
  readonly trustID: string;
  /** The user `demo`, its project, its network `private` with subnet and router, and the network `public`. */
  readonly ids: Readonly<
    Record<
      "user" | "project" | "network" | "subnet" | "router" | "externalNetwork" | "externalSubnet",
      string
    >
  >;
  /** The servers that the option of this name added. */
  readonly initialServers: readonly AddedServer[];
  /** Reading this first finishes the pending work that is due. */
  readonly state: FakeOpenStackState;
  addNetwork(spec: NetworkSpec): AddedNetwork;
  addServer(spec?: ServerSpec): AddedServer;
  setState(id: string, state: ServerState): void;
  updateServer(id: string, changes: ServerChanges): void;
  /** The server's present members fail their probes, or pass them again. A pool without a monitor does not notice. */
  setHealthy(id: string, healthy: boolean): void;
  /** Its ports go with it. */
  removeServer(id: string): void;
  /** Cuts Nova off from the server's cell, or with `false` ends that. */
  setCellDown(id: string, down?: boolean): void;
  /** The next server is accepted, and its build then fails. */
  failNextBuild(failure?: NovaBuildFailure): void;
  /** `ram` is in MiB and `disk` in GiB. Each size defaults to that of `m1.small`. */
  addFlavor(flavor: { name: string; vcpus?: number; ram?: number; disk?: number }): { readonly id: string };
  /** Adds a public image, and gives its live record. */
  addImage(image: Pick<FakeImage, "name"> & Partial<FakeImage>): FakeImage;
  /** Adds a key pair of `demo`. */
  addKeyPair(name: string): void;
  /** Adds a server group of `demo`. `policy` defaults to `anti-affinity`. */
  addServerGroup(group: { name: string; policy?: string }): { readonly id: string };
  /** Deletes a flavor, by name or ID, from under the servers that have it. */
  removeFlavor(flavor: string): void;
  /** Ends every token issued so far. */
  revokeTokens(): void;
  /** Also ends the user's tokens. `env` keeps the first password. */
  setPassword(password: string, user?: ProjectName): void;
  /** The next write to a balancer, or to a part of one, is accepted and ends with the balancer in `ERROR`. */
  failNextBalancer(): void;
  /** The next write that does this to such a part is accepted, and ends with the part in `ERROR` and the balancer `ACTIVE`. */
  failNextPart(kind: "listener" | "pool" | "member" | "healthmonitor", action?: PartAction): void;
  /**
   * The next update of a port's security groups overlaps another, which gets 200 with the same `If-Match` and undoes it.
   * With `rivalGroups`, the fake makes that other update, and adds them to the groups that the port had before.
   */
  raceNextPortUpdate(rivalGroups?: readonly string[]): void;
  /** Limits how many each project may have. -1 lifts the limit. */
  setQuota(resource: QuotaResource, limit: number): void;
  /** Puts a secret or a container of `demo` into Barbican, and gives its reference. Octavia refuses one that is not `usable`. */
  addSecret(kind?: "secret" | "container", options?: { readonly usable?: boolean }): string;
  /** While a listener names it, a write to a part of that balancer stays pending for good, as in Octavia. */
  removeSecret(reference: string): void;
  /** Serves the metadata service, as this server sees it, on a port of its own until `close`. */
  metadataURL(serverID: string): Promise<string>;
}
