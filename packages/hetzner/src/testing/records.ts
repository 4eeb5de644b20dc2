export type Labels = Record<string, string>;

/** A project's records by ID. They have the API's own shapes, less what it derives when it answers. */
export interface FakeHetznerState {
  /** Every server, including those that are being built or have failed to build. */
  readonly servers: Map<number, ServerRecord>;
  /** To sell a type out, set `available` to `false` in one of its `locations`. */
  readonly serverTypes: Map<number, FakeServerType>;
  readonly images: Map<number, FakeImage>;
  readonly sshKeys: Map<number, FakeSSHKey>;
  readonly firewalls: Map<number, FakeFirewall>;
  readonly placementGroups: Map<number, FakePlacementGroup>;
  /** Every balancer, including those whose creation or deletion is still running. */
  readonly loadBalancers: Map<number, FakeLoadBalancer>;
  /** Every network, with its routes. */
  readonly networks: Map<number, FakeNetwork>;
  /** Every certificate, uploaded or managed. */
  readonly certificates: Map<number, FakeCertificate>;
  /** Every floating IP. */
  readonly floatingIPs: Map<number, FakeFloatingIP>;
  /** Every primary IP, including those that came with a server. */
  readonly primaryIPs: Map<number, FakePrimaryIP>;
  readonly volumes: Map<number, FakeVolume>;
  /** Every action so far, running or ended. */
  readonly actions: Map<number, FakeAction>;
}

/** What an action is about. */
export interface Resource {
  readonly id: number;
  readonly type: string;
}

/** A change that takes time. */
export interface FakeAction {
  readonly id: number;
  readonly command: string;
  readonly resources: readonly Resource[];
  readonly started: string;
  status: "running" | "success" | "error";
  progress: number;
  finished: string | null;
  error: { code: string; message: string } | null;
}

/** What most records have. */
interface FakeNamed {
  id: number;
  name: string;
  created: string;
  labels: Labels;
}

/** What can be protected from deletion. */
interface FakeProtected extends FakeNamed {
  protection: { delete: boolean };
}

export type IPType = "ipv4" | "ipv6";

/** An IPv4 address, or an IPv6 /64. */
export interface FakePublicIP extends FakeProtected {
  type: IPType;
  ip: string;
  dns_ptr: { ip: string; dns_ptr: string }[];
  blocked: boolean;
}

/** An address that can move from one server to another. */
export interface FakeFloatingIP extends FakePublicIP {
  description: string | null;
  server: number | null;
  home_location: FakeLocation;
}

/** A server's own public address, which can outlive it. */
export interface FakePrimaryIP extends FakePublicIP {
  location: FakeLocation;
  assignee_id: number | null;
  auto_delete: boolean;
}

/** A disk that can move between the servers of one location. `size` is in GB. */
export interface FakeVolume extends FakeProtected {
  size: number;
  format: string | null;
  location: FakeLocation;
  status: "creating" | "available";
  server: number | null;
  /** What its attachment asked for. The API does not show it. */
  automount: boolean;
}

/** A firewall. The servers that it is applied to by name list it in their `firewalls`. */
export interface FakeFirewall extends FakeNamed {
  rules: {
    description: string | null;
    direction: "in" | "out";
    protocol: "tcp" | "udp" | "icmp" | "esp" | "gre";
    port: string | null;
    source_ips: string[];
    destination_ips: string[];
  }[];
  /** The label selectors that it is applied to. */
  selectors: string[];
}

/** A public key. */
export interface FakeSSHKey extends FakeNamed {
  public_key: string;
  fingerprint: string;
}

/** A placement group. Its servers name it in their `placement_group`. */
export interface FakePlacementGroup extends FakeNamed {
  type: "spread";
}

/** A certificate. Its `used_by` is derived from the balancers' services. */
export interface FakeCertificate extends FakeNamed {
  type: "uploaded" | "managed";
  domain_names: string[];
  /** The PEM text of one that was uploaded through the API. */
  certificate: string | null;
  /** `null` for an uploaded one. */
  status: {
    issuance: "pending" | "completed" | "failed";
    renewal: "scheduled" | "pending" | "failed" | "unavailable";
    error: { code: string; message: string } | null;
  } | null;
}

/** A private network. Its lists of servers and balancers are derived from theirs. */
export interface FakeNetwork extends FakeProtected {
  ip_range: string;
  subnets: FakeSubnet[];
  routes: FakeRoute[];
  expose_routes_to_vswitch: boolean;
}

/** A part of a network's range, in one network zone. */
export interface FakeSubnet {
  type: "cloud" | "server" | "vswitch";
  ip_range: string;
  network_zone: string;
  gateway: string;
  vswitch_id?: number | null;
}

/** A route, which has no ID and no owner. */
export interface FakeRoute {
  destination: string;
  gateway: string;
}

/** A load balancer. */
export interface FakeLoadBalancer extends FakeProtected {
  load_balancer_type: FakeLoadBalancerType;
  location: FakeLocation;
  algorithm: { type: "round_robin" | "least_connections" };
  public_net: { enabled: boolean; ipv4: FakePublicAddress; ipv6: FakePublicAddress };
  private_net: FakeAttachment[];
  services: FakeService[];
  targets: FakeTarget[];
}

/** A balancer's public address. `ip` is `null` until the balancer's creation has finished. */
interface FakePublicAddress {
  ip: string | null;
  dns_ptr: string | null;
}

/** An address in a private network. */
export interface FakeAttachment {
  network: number;
  ip: string;
}

/** A port that a balancer listens on. `http` is present unless the protocol is `tcp`. */
export interface FakeService {
  protocol: "tcp" | "http" | "https";
  listen_port: number;
  destination_port: number;
  proxyprotocol: boolean;
  health_check: FakeHealthCheck;
  http?: {
    cookie_name: string;
    cookie_lifetime: number;
    timeout_idle: number;
    sticky_sessions: boolean;
    redirect_http: boolean;
    certificates: number[];
  };
}

/** How a service probes its targets. `http` is present when the protocol is `http`. */
export interface FakeHealthCheck {
  protocol: "tcp" | "http";
  port: number;
  interval: number;
  timeout: number;
  retries: number;
  http?: { domain: string | null; path: string; response: string; status_codes: string[]; tls: boolean };
}

/** A balancer's target as it was asked for. Health and a selector's servers are derived. */
export type FakeTarget =
  | { type: "server"; server: { id: number; ip?: string }; use_private_ip: boolean }
  | { type: "label_selector"; label_selector: { selector: string }; use_private_ip: boolean }
  | { type: "ip"; ip: { ip: string } };

/** A size of balancer. The limits enforced are those in the balancer's own copy. */
export interface FakeLoadBalancerType {
  id: number;
  name: string;
  description: string;
  max_services: number;
  max_targets: number;
  max_assigned_certificates: number;
  max_connections: number;
  deprecated: string | null;
  deprecation: { announced: string; unavailable_after: string } | null;
  prices: unknown[];
}

/** A site, and the network zone it belongs to. */
export interface FakeLocation {
  id: number;
  name: string;
  description: string;
  country: string;
  city: string;
  latitude: number;
  longitude: number;
  network_zone: string;
}

export type ServerStatus =
  | "initializing"
  | "starting"
  | "running"
  | "stopping"
  | "off"
  | "deleting"
  | "migrating"
  | "rebuilding"
  | "unknown";

export interface ServerAttachment extends FakeAttachment {
  alias_ips: string[];
}

/** Only what can vary between servers. The rest is filled in when one is shown. */
export interface ServerRecord extends FakeProtected {
  status: ServerStatus;
  /** It fails the balancers' probes, though it may run. */
  isUnhealthy?: boolean;
  type: string;
  location: FakeLocation;
  ipv4: string | undefined;
  ipv6: string | undefined;
  /** The IDs of those two addresses in `primaryIPs`. */
  primary_ips: Partial<Record<IPType, number>>;
  private_net: ServerAttachment[];
  firewalls: number[];
  placement_group?: number | undefined;
  /** These four are set on a server that was made through the API. */
  image?: number;
  user_data?: string | undefined;
  ssh_keys?: string[];
  public_keys?: string[];
  /** In GB, once a change of type has set it. */
  disk?: number;
  iso?: number | undefined;
  backup_window?: string | undefined;
  /** The rescue system is enabled until this time on the fake's clock. */
  rescue?: { until: number; ssh_keys: string[] } | undefined;
  /** Each of `poweron`, `poweroff`, `shutdown`, `reboot` and `reset` that has succeeded, oldest first. */
  readonly powerActions: string[];
  /** Set it to play a guest that stays on when it is asked to shut down. */
  ignoresShutdown?: boolean;
}

/** A size of server. `memory` and `disk` are in GB. */
export interface FakeServerType {
  id: number;
  name: string;
  architecture: "x86" | "arm";
  cores: number;
  memory: number;
  disk: number;
  locations: {
    id: number;
    name: string;
    available: boolean;
    recommended: boolean;
    deprecation: { announced: string; unavailable_after: string } | null;
  }[];
}

/** An image. A snapshot has a description and no name. */
export interface FakeImage extends Omit<FakeProtected, "name"> {
  type: "system" | "app" | "snapshot" | "backup";
  status: "available" | "creating" | "unavailable";
  name: string | null;
  description: string;
  architecture: "x86" | "arm";
  disk_size: number;
  image_size: number | null;
  created_from: { id: number; name: string } | null;
  /** The server that a backup belongs to. */
  bound_to: number | null;
  os_flavor: string;
  os_version: string | null;
  rapid_deploy: boolean;
  deprecated: string | null;
  deleted: string | null;
}
