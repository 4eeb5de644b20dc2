import type { BuildFailure, FakeClockOptions, FakeServer, FakeServerOptions } from "@mooring/core/testing";
import type {
  FakeCertificate,
  FakeFirewall,
  FakeHetznerState,
  FakeImage,
  FakePlacementGroup,
  FakeSSHKey,
  ServerStatus,
} from "./records.ts";

/** How the fake behaves where the real cloud varies. */
export interface FakeHetznerOptions extends FakeClockOptions, FakeServerOptions {
  /** The servers that it starts with, and that a reset brings back. Default none. */
  readonly initialServers?: readonly ServerSpec[];
  /**
   * How long an action runs on the fake's clock. Its effect appears when it succeeds, and never if it fails.
   * Default 0: the write's own reply says `running`, and the next request sees it finished.
   */
  readonly actionMs?: number;
  /**
   * How long after an action that creates, attaches or detaches a balancer its `private_net` still shows what it did before,
   * and private targets are refused. Default 0.
   */
  readonly attachmentLagMs?: number;
  /** How long a new server is `initializing`. Its start is a further action. Default: `actionMs`. */
  readonly buildMs?: number;
  /** How many servers a project may have before the API refuses another. Default: any number. */
  readonly maxServers?: number;
  /** How long a managed certificate stays `pending`. Default: `actionMs`. */
  readonly issuanceMs?: number;
  /**
   * What a write gets while an action runs on its resource: 423 `locked`, 409 `conflict`, or a place in line.
   * Default `"conflict"` for networks, firewalls and primary IPs, and `"locked"` for the rest.
   */
  readonly busy?: "locked" | "conflict" | "queue";
  /** Requests per hour for each project, refilled steadily on the fake's clock. Default 3600. */
  readonly rateLimit?: number;
  /** Whether paths containing `/actions` draw on their own budget, of twice the size. Default `false`. */
  readonly separateActionBudget?: boolean;
  /** Whether deleting a balancer answers 201 with an action, or 204 as it used to. Default `true`. */
  readonly deleteAnswersWithAction?: boolean;
  /** Whether servers still have `datacenter`, and `/datacenters` answers. Older clients need them. Default `false`. */
  readonly serversHaveDatacenter?: boolean;
}

/** One of Hetzner's status words, or `"stopped"` for `off`. */
export type ServerState = ServerStatus | "stopped";

/** A server to add. Names and addresses are taken as given, even ones that Hetzner would refuse. */
export interface ServerSpec {
  /** The server's name. */
  readonly name: string;
  /** Default: a new ID, too large for 32 bits. */
  readonly id?: number;
  /** Default `"running"`. */
  readonly state?: ServerState;
  /** The name of its server type. Default `"cx23"`. */
  readonly type?: string;
  /** Default `"fsn1"`. A name that Hetzner does not have becomes a location in `eu-central`. */
  readonly location?: string;
  /** Its public address, or `null` for none. Default: one from 198.18.0.0/16. */
  readonly ipv4?: string | null;
  /** Its public /64, or `null` for none. Default: one from 2001:db8::/32. */
  readonly ipv6?: string | null;
  /** Its address in the seeded network, or `null` to leave it out. Default: one not used before. */
  readonly privateIP?: string | null;
  /** Further addresses in the seeded network. */
  readonly aliasIPs?: readonly string[];
  /** Further networks to join. Without `ip`, an address is allocated. */
  readonly networks?: readonly { readonly id: number; readonly ip?: string }[];
  /** Its labels. Default none. */
  readonly labels?: Readonly<Record<string, string>>;
}

/** What `updateServer` can change. A `privateIP` of `null` takes the server out of the seeded network. */
export type ServerChanges = Partial<Pick<ServerSpec, "name" | "type" | "location" | "privateIP">>;

/** A server as it was when added. */
export interface AddedServer {
  /** Its ID in the API. */
  readonly id: number;
  /** Its name. */
  readonly name: string;
  /** What its Node carries in `spec.providerID`. */
  readonly providerID: `hcloud://${number}`;
  /** Its address in the seeded network, if it is attached. */
  readonly address: string | undefined;
  /** Its public address, if it has one. */
  readonly ipv4: string | undefined;
  /** Its public /64, if it has one. */
  readonly ipv6: string | undefined;
}

/** A network to add. */
export interface NetworkSpec {
  /** The network's name. */
  readonly name: string;
  /** Its whole range, such as `172.16.0.0/12`. */
  readonly ipRange: string;
  /** The range of its one cloud subnet, which is in `eu-central`. */
  readonly subnet: string;
}

/** The two ways to refer to a network. */
export interface AddedNetwork {
  /** Its ID in the API, and its key in `state.networks`. */
  readonly id: number;
  /** Its name. */
  readonly name: string;
}

/** An uploaded certificate to add, with no need of a PEM file. */
export interface CertificateSpec {
  /** The certificate's name. */
  readonly name: string;
  /** The names that it covers. Default `example.com`. */
  readonly domains?: readonly string[];
}

/** An action that is to be accepted and then fail. */
export interface ActionFailure {
  /** Only an action with this command, such as `add_route` or `create_load_balancer`. Default: any. */
  readonly command?: string;
  /** The code of its error. Default `action_failed`. */
  readonly code?: string;
  /** The message of its error. Default `Action failed`. */
  readonly message?: string;
}

/** A running fake of the Hetzner Cloud API. Its methods arrange the project of `env.HCLOUD_TOKEN`. */
export interface FakeHetzner extends FakeServer {
  /** The variables that point a client at this fake. */
  readonly env: {
    /** The first project's token. */
    readonly HCLOUD_TOKEN: string;
    /** `url`, followed by `/v1`. */
    readonly HCLOUD_ENDPOINT: string;
    /** The seeded network's name. */
    readonly HCLOUD_NETWORK: string;
  };
  /** The token of a second project, which starts empty and sees nothing of the first. */
  readonly otherToken: string;
  /** The seeded network: `kubernetes`, 10.0.0.0/8, with the cloud subnet 10.0.0.0/16 in `eu-central`. */
  readonly network: AddedNetwork;
  /** The servers that the option of this name added. */
  readonly initialServers: readonly AddedServer[];
  /** The live records, to assert on or to edit as someone at the console would. */
  readonly state: FakeHetznerState;
  /** Dedicated servers. A client uses them only if it is given `robot.env` too. */
  readonly robot: FakeRobot;
  /** The metadata service as one server sees it. Use it in place of `http://169.254.169.254`. */
  metadataURL(serverID: number): string;
  /** Adds an uploaded certificate, and returns its live record. */
  addCertificate(certificate: CertificateSpec): FakeCertificate;
  /** Adds a network with one subnet and no routes. */
  addNetwork(network: NetworkSpec): AddedNetwork;
  /** Adds a server at once, with no action. No limit applies to how many a network holds. */
  addServer(server: ServerSpec): AddedServer;
  /** These three add something for a new server to name, and return its live record. */
  addSSHKey(key: { readonly name: string }): FakeSSHKey;
  addFirewall(firewall: { readonly name: string }): FakeFirewall;
  addPlacementGroup(group: { readonly name: string }): FakePlacementGroup;
  /** Adds an image of the project's own. Default: for `x86`, and for a disk of 40 GB. */
  addSnapshot(
    snapshot: Pick<FakeImage, "description"> & Partial<Pick<FakeImage, "architecture" | "disk_size">>,
  ): FakeImage;
  /** The next server is accepted, its `create_server` action fails, and it stays `off`. */
  failNextBuild(failure?: BuildFailure): void;
  /** Changes a server's status. */
  setState(id: number, state: ServerState): void;
  /** The server fails the probes of every balancer, or passes them again. One that is off fails them anyway. */
  setHealthy(id: number, healthy: boolean): void;
  /** Renames, resizes, moves or readdresses a server. */
  updateServer(id: number, changes: ServerChanges): void;
  /** Deletes a server. As at Hetzner, it lets go of its volumes and addresses, it leaves every balancer's targets, and routes to it stay. */
  removeServer(id: number): void;
  /** The next matching action is accepted with 201, ends in `error` and changes nothing. */
  failNextAction(failure?: ActionFailure): void;
  /** Uses up requests of the main budget, as another client of the project would. */
  spendBudget(requests: number): void;
}

/** A dedicated server to add. */
export interface RobotServerSpec {
  /** Its name in Robot, which may be empty. */
  readonly name: string;
  /** Its server number. Default: 321 for the first, and so on. */
  readonly id?: number;
  /** What `/reset` says of its power. With `"no reset"` that endpoint answers 404. Default `"running"`. */
  readonly state?: "running" | "shut off" | "not supported" | "no reset";
  /** Default `"AX41-NVMe"`. */
  readonly product?: string;
  /** Default `"FSN1-DC10"`. */
  readonly datacenter?: string;
  /** Its main address, or `null` for none. Default: one from 198.19.128.0/17. */
  readonly ipv4?: string | null;
  /** Its /64, or `null` for none. Default: one from 2001:db8::/32. */
  readonly ipv6?: string | null;
}

/** A dedicated server as it was when added. */
export interface AddedRobotServer {
  /** Its server number. */
  readonly id: number;
  /** Its name. */
  readonly name: string;
  /** What its Node carries in `spec.providerID`. */
  readonly providerID: `hrobot://${number}`;
  /** Its main address, if it has one. */
  readonly ipv4: string | undefined;
  /** Its /64, if it has one. */
  readonly ipv6: string | undefined;
}

/** The fake's Robot webservice. Its requests share the fake's log and faults, under paths that begin `/robot`. */
export interface FakeRobot {
  /** The variables that switch Robot on and point a client at it. Pass them beside the fake's own `env`. */
  readonly env: {
    readonly ROBOT_ENABLED: "true";
    readonly ROBOT_ENDPOINT: string;
    readonly ROBOT_USER: string;
    readonly ROBOT_PASSWORD: string;
    /** Robot cannot be combined with routes. */
    readonly HCLOUD_NETWORK_ROUTES_ENABLED: "false";
  };
  /** Adds a dedicated server, whose addresses a balancer then accepts as `ip` targets. */
  addServer(server: RobotServerSpec): AddedRobotServer;
  /** Renames a dedicated server, or switches it on or off. */
  updateServer(id: number, changes: Partial<Pick<RobotServerSpec, "name" | "state">>): void;
  /** Takes a dedicated server out of the account. Targets with its address stay. */
  removeServer(id: number): void;
}
