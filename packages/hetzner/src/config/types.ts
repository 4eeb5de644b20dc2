import type { ConfigInput } from "@mooring/core/driver";

/** The settings in force, with the defaults filled in. Text that is not set is `undefined`, never empty. */
export interface HetznerConfig {
  readonly token: string;
  /** Without a trailing slash. */
  readonly endpoint: string;
  /** Logs every request. */
  readonly debug: boolean;
  /** The private network's ID or name. */
  readonly network: string | undefined;
  /** Skips the check that this machine is in that network. */
  readonly disableAttachedCheck: boolean;
  /** Always false without a network. */
  readonly routesEnabled: boolean;
  readonly instances: {
    /** Which public addresses a Node gets. */
    readonly addressFamily: "ipv4" | "ipv6" | "dualstack";
    readonly zoneLabelEnabled: boolean;
    readonly cacheMode: "all" | "one" | "off";
    readonly cacheMaxAgeMs: number;
  };
  readonly loadBalancers: LoadBalancersConfig;
  readonly robot: RobotConfig;
  readonly metrics: {
    readonly enabled: boolean;
    /** `host:port`, where the host may be empty. */
    readonly address: string;
  };
}

/** Stands in place of the variables. Only `token` is required. */
export type HetznerConfigInput = ConfigInput<HetznerConfig> & { readonly token: string };

/** Apart from `enabled`, these are the defaults of the Service annotations. */
export interface LoadBalancersConfig {
  readonly enabled: boolean;
  /** Never set together with `networkZone`. */
  readonly location: string | undefined;
  readonly networkZone: string | undefined;
  readonly type: string | undefined;
  readonly algorithmType: "round_robin" | "least_connections" | undefined;
  readonly usePrivateIP: boolean;
  readonly disablePrivateIngress: boolean;
  readonly disableIPv6: boolean;
  /** When not set, the public interface is left as it is. */
  readonly disablePublicNetwork: boolean | undefined;
  readonly usesProxyProtocol: boolean | undefined;
  /** A valid CIDR. */
  readonly privateSubnetIPRange: string | undefined;
  /** These three are never zero. */
  readonly healthCheckIntervalMs: number | undefined;
  readonly healthCheckTimeoutMs: number | undefined;
  readonly healthCheckRetries: number | undefined;
}

/** Dedicated servers. */
export interface RobotConfig {
  readonly enabled: boolean;
  /** With Robot enabled, either both of these are set or neither. */
  readonly user: string | undefined;
  readonly password: string | undefined;
  /** Without a trailing slash. */
  readonly endpoint: string;
  /** The form written to new Nodes: `hrobot://321` or `hcloud://bm-321`. Both are always read. */
  readonly providerIDFormat: "hrobot" | "hcloud-bm";
  /** How long the list of servers is kept. Never zero. */
  readonly cacheTimeoutMs: number;
  /** How long to pause after Robot's rate limit is hit. */
  readonly rateLimitWaitMs: number;
  /** Keeps the InternalIPs that the kubelet reports. */
  readonly forwardInternalIPs: boolean;
}
