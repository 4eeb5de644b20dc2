export type Labels = Record<string, string>;

/** A project's records by ID. They have the API's own shapes, less what it derives when it answers. */
export interface FakeHetznerState {
  /** Every server, including those that are being built or have failed to build. */
  readonly servers: Map<number, ServerRecord>;
  /** To sell a type out, set `available` to `false` in one of its `locations`. */
  readonly serverTypes: Map<number, FakeServerType>;
  readonly images: Map<number, FakeImage>;
  readonly sshKeys: Map<number, FakeNamed>;
  readonly firewalls: Map<number, FakeNamed>;
  readonly placementGroups: Map<number, FakeNamed>;
  /** Every balancer, including those whose creation or deletion is still running. */
  readonly loadBalancers: Map<number, FakeLoadBalancer>;
  /** Every network, with its routes. */
  readonly networks: Map<number, FakeNetwork>;
  /** Every certificate, uploaded or managed. */
  readonly certificates: Map<number, FakeCertificate>;
  /** Every floating IP. */
  readonly floatingIPs: Map<number, FakeFloatingIP>;
}

/** An address that can move from one server to another. */
export interface FakeFloatingIP {
  id: number;
  name: string;
  created: string;
  labels: Labels;
  description: string | null;
  type: "ipv4" | "ipv6";
  ip: string;
  server: number | null;
  home_location: FakeLocation;
  dns_ptr: { ip: string; dns_ptr: string }[];
  blocked: boolean;
  protection: { delete: boolean };
}

/** A certificate. Its `used_by` is derived from the balancers' services. */
export interface FakeCertificate {
  id: number;
  name: string;
  created: string;
  labels: Labels;
  type: "uploaded" | "managed";
  domain_names: string[];
  /** `null` for an uploaded one. */
  status: {
    issuance: "pending" | "completed" | "failed";
    renewal: "scheduled" | "pending" | "failed" | "unavailable";
    error: { code: string; message: string } | null;
  } | null;
}

/** A private network. Its lists of servers and balancers are derived from theirs. */
export interface FakeNetwork {
  id: number;
  name: string;
  created: string;
  labels: Labels;
  ip_range: string;
  subnets: FakeSubnet[];
  routes: FakeRoute[];
  protection: { delete: boolean };
  expose_routes_to_vswitch: boolean;
}

/** A part of a network's range, in one network zone. */
interface FakeSubnet {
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
export interface FakeLoadBalancer {
  id: number;
  name: string;
  created: string;
  labels: Labels;
  load_balancer_type: FakeLoadBalancerType;
  location: FakeLocation;
  algorithm: { type: "round_robin" | "least_connections" };
  protection: { delete: boolean };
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
export interface ServerRecord {
  id: number;
  name: string;
  created: string;
  labels: Labels;
  status: ServerStatus;
  type: string;
  location: FakeLocation;
  ipv4: string | undefined;
  ipv6: string | undefined;
  private_net: ServerAttachment[];
  protection: { delete: boolean };
  firewalls: number[];
  placement_group?: number | undefined;
  /** These three are set on a server that was made through the API. */
  image?: number;
  user_data?: string | undefined;
  ssh_keys?: string[];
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
export interface FakeImage {
  id: number;
  type: "system" | "snapshot";
  name: string | null;
  description: string;
  architecture: "x86" | "arm";
  disk_size: number;
}

/** An SSH key, a firewall or a placement group, of which the fake keeps little but the name. */
export interface FakeNamed {
  id: number;
  name: string;
  created: string;
  labels: Labels;
}
