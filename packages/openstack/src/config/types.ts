import type { Environment } from "@mooring/core";
import type { ConfigInput } from "@mooring/core/driver";

/** Where the settings come from. */
export interface OpenStackSources {
  /** The path of a cloud.conf, as the Go controller takes it. */
  readonly cloudConf?: string | undefined;
  /** An entry of clouds.yaml. Default: `OS_CLOUD`. */
  readonly cloud?: string | undefined;
  /** Default `process.env`. */
  readonly env?: Environment | undefined;
  /** Takes the place of files and variables. */
  readonly config?: OpenStackConfigInput | undefined;
}

/** The settings in force, with the defaults filled in. Text that is not set is `undefined`, never empty. */
export interface OpenStackConfig {
  readonly auth: OpenStackAuth;
  /** May be left out if the catalog has only one. */
  readonly region: string | undefined;
  /** Which of a service's endpoints to use. */
  readonly interface: "public" | "internal" | "admin";
  readonly tls: OpenStackTls;
  /** Writes `openstack://<region>/<id>` in place of `openstack:///<id>`. */
  readonly regionalProviderID: boolean;
  /** The deadline of every API request. The `http.timeoutMs` option overrides it. */
  readonly requestTimeoutMs: number;
  readonly networking: NetworkingConfig;
  readonly routes: {
    /** Without it the provider has no `routes`. */
    readonly routerID: string | undefined;
  };
  readonly metadata: {
    readonly searchOrder: readonly ("configDrive" | "metadataService")[];
  };
  readonly loadBalancer: LoadBalancerConfig;
}

/** Stands in place of files and variables. Only `auth` is required. */
export type OpenStackConfigInput = ConfigInput<OpenStackConfig> & {
  readonly auth: ConfigInput<OpenStackAuth> & { readonly url: string };
};

/** How to sign in to Keystone: with a token, a password or an application credential. */
export interface OpenStackAuth {
  /** Keystone's URL, with or without `/v3`. */
  readonly url: string;
  readonly userID: string | undefined;
  readonly username: string | undefined;
  readonly password: string | undefined;
  readonly userDomainID: string | undefined;
  readonly userDomainName: string | undefined;
  readonly projectID: string | undefined;
  readonly projectName: string | undefined;
  readonly projectDomainID: string | undefined;
  readonly projectDomainName: string | undefined;
  /** The domain of the user and of the project, where they have none of their own. */
  readonly domainID: string | undefined;
  readonly domainName: string | undefined;
  readonly token: string | undefined;
  readonly applicationCredentialID: string | undefined;
  readonly applicationCredentialName: string | undefined;
  readonly applicationCredentialSecret: string | undefined;
  /** Acts through this trust, in place of a project. */
  readonly trustID: string | undefined;
}

export interface OpenStackTls {
  /** A PEM file of the CAs to trust in place of the system's. */
  readonly caFile: string | undefined;
  /** The same as PEM text. `caFile` wins. */
  readonly ca: string | undefined;
  /** A client certificate, as a PEM file. */
  readonly certFile: string | undefined;
  /** Its key, unless `certFile` holds both. */
  readonly keyFile: string | undefined;
  /** Accepts any server certificate. */
  readonly insecure: boolean;
}

export interface NetworkingConfig {
  /** Leaves IPv6 out of a Node's addresses. */
  readonly ipv6Disabled: boolean;
  /** Addresses on these networks are ExternalIPs. */
  readonly publicNetworkNames: readonly string[];
  /** If any are named, only addresses on these networks are InternalIPs. */
  readonly internalNetworkNames: readonly string[];
  /** Valid CIDRs. Addresses in an earlier one come first. */
  readonly addressSortOrder: readonly string[];
}

/** Where a balancer, its members and its floating IP go. */
export interface LoadBalancerClass {
  readonly subnetID: string | undefined;
  readonly networkID: string | undefined;
  readonly memberSubnetID: string | undefined;
  readonly floatingNetworkID: string | undefined;
  readonly floatingSubnetID: string | undefined;
  /** A subnet's name: a glob or `~regex`, negated by a leading `!`. */
  readonly floatingSubnet: string | undefined;
  /** `a,b` for any of these tags and `&a,b` for all, negated by a leading `!`. */
  readonly floatingSubnetTags: string | undefined;
}

export interface LoadBalancerConfig extends LoadBalancerClass {
  readonly enabled: boolean;
  /** Octavia's provider, such as `amphora` or `ovn`. `undefined` leaves the choice to Octavia. */
  readonly provider: string | undefined;
  /** When not set, the default depends on the provider. */
  readonly method: "ROUND_ROBIN" | "LEAST_CONNECTIONS" | "SOURCE_IP" | "SOURCE_IP_PORT" | undefined;
  /** Makes every balancer internal, whatever its Service says. */
  readonly internal: boolean;
  readonly createMonitor: boolean;
  readonly monitorDelayMs: number;
  readonly monitorTimeoutMs: number;
  readonly monitorMaxRetries: number;
  readonly monitorMaxRetriesDown: number;
  readonly manageSecurityGroups: boolean;
  /** `key=value` or `key`, separated by commas. */
  readonly nodeSelector: string | undefined;
  readonly flavorID: string | undefined;
  readonly availabilityZone: string | undefined;
  readonly defaultTLSContainerRef: string | undefined;
  /** Anything but `barbican` leaves TLS references unchecked. */
  readonly containerStore: string;
  readonly cascadeDelete: boolean;
  /** The most Services on one balancer, its owner included. */
  readonly maxSharedLB: number;
  readonly enableIngressHostname: boolean;
  readonly ingressHostnameSuffix: string;
  /** Creates a balancer's parts one by one. */
  readonly serialAPICalls: boolean;
  /** By the name that a Service's `class` annotation gives. */
  readonly classes: Readonly<Record<string, LoadBalancerClass>>;
}
