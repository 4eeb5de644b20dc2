import { type SettingsTable, valueTypes as types, type ValueType } from "@mooring/core/driver";
import type { LoadBalancerClass, LoadBalancerConfig, OpenStackConfig } from "./types.ts";

/** `key` is the section and key in cloud.conf. */
function setting<T, const Default>(key: string, type: ValueType<T>, fallback: Default, meaning: string) {
  return { key, type, default: fallback, meaning };
}

const anyText = types.custom("text", (value) => value);
const text = (key: string, meaning: string) => setting(key, anyText, undefined, meaning);
const secret = (key: string, meaning: string) => ({ ...text(key, meaning), secret: true });

export const boolean = types.custom("true or false", (value) =>
  /^(true|yes|on|1|false|no|off|0)$/i.test(value) ? /^(true|yes|on|1)$/i.test(value) : undefined,
);
const flag = (key: string, fallback: boolean, meaning: string) => setting(key, boolean, fallback, meaning);
const integer = types.custom("a whole number", (value) =>
  /^\+?(\d{1,15}|0x[\da-f]{1,13})$/i.test(value) ? Number(value.replace("+", "")) : undefined,
);
/** Go accepts a negative limit, which allows as little as zero does. */
const limit = types.custom(integer.accepts, (value) => (/^-\d+$/.test(value) ? 0 : integer.parse(value)));
/** A key that is pasted here must not be printed as if it were a path. */
const path = types.custom("the path of a file, not its contents", (value) =>
  /\n|-----BEGIN/.test(value) ? undefined : value,
);
const file = (key: string, meaning: string) => setting(key, path, undefined, meaning);
const endpointKind = types.custom("one of public, internal, admin", (value) =>
  types.oneOf("public", "internal", "admin").parse(value.replace(/URL$/i, "")),
);

export const lbMethod = types.oneOf("ROUND_ROBIN", "LEAST_CONNECTIONS", "SOURCE_IP", "SOURCE_IP_PORT");
const metadataSource = types.oneOf("configDrive", "metadataService");

export function placementSettings(section: string): SettingsTable<LoadBalancerClass> {
  return {
    subnetID: text(`${section}.subnet-id`, "The subnet of a balancer's address"),
    networkID: text(`${section}.network-id`, "Its network, if any of its subnets will do"),
    memberSubnetID: text(
      `${section}.member-subnet-id`,
      "The subnet through which members are reached, at their address in it if they have one",
    ),
    floatingNetworkID: text(
      `${section}.floating-network-id`,
      "Where floating IPs come from. Without it, the external network of the balancer's router",
    ),
    floatingSubnetID: text(`${section}.floating-subnet-id`, "One subnet of that network"),
    floatingSubnet: text(
      `${section}.floating-subnet`,
      "Its subnets by name: a glob or `~regex`, negated by `!`",
    ),
    floatingSubnetTags: text(
      `${section}.floating-subnet-tags`,
      "Its subnets by tag: `a,b` for any, `&a,b` for all, negated by `!`",
    ),
  };
}

/** Classes have names of the user's choosing, so they are read apart. */
export type FixedConfig = Omit<OpenStackConfig, "loadBalancer"> & {
  readonly loadBalancer: Omit<LoadBalancerConfig, "classes">;
};

export const SETTINGS: SettingsTable<FixedConfig> = {
  auth: {
    url: setting("Global.auth-url", types.url, "", "Keystone, with or without `/v3`. Required"),
    userID: text("Global.user-id", "The user, by ID"),
    username: text("Global.username", "The user, by name"),
    password: secret("Global.password", "The user's password"),
    userDomainID: text("Global.user-domain-id", "The domain of a user given by name"),
    userDomainName: text("Global.user-domain-name", "The same, by name"),
    projectID: text("Global.tenant-id", "The project, by ID. Also `project-id`"),
    projectName: text("Global.tenant-name", "The project, by name. Also `project-name`"),
    projectDomainID: text("Global.tenant-domain-id", "The domain of a project given by name"),
    projectDomainName: text("Global.tenant-domain-name", "The same, by name"),
    domainID: text("Global.domain-id", "The domain of both, where they have none of their own"),
    domainName: text("Global.domain-name", "The same, by name"),
    token: secret("Global.token", "A token, in place of user and password"),
    applicationCredentialID: text("Global.application-credential-id", "An application credential, by ID"),
    applicationCredentialName: text(
      "Global.application-credential-name",
      "The same, by name. Needs the user",
    ),
    applicationCredentialSecret: secret("Global.application-credential-secret", "Its secret"),
    trustID: text("Global.trust-id", "A trust to act through, in place of a project"),
  },
  region: text("Global.region", "The region. Needed if the catalog has several"),
  interface: setting("Global.os-endpoint-type", endpointKind, "public", "Which endpoints to use"),
  tls: {
    caFile: file("Global.ca-file", "A PEM file of CAs to trust in place of the system's"),
    ca: text("Global.cafilecontents", "The same, as text"),
    certFile: file("Global.cert-file", "A client certificate"),
    keyFile: file("Global.key-file", "Its key, unless the same file holds it"),
    insecure: flag(
      "Global.tls-insecure",
      false,
      "Accepts any server certificate. In cloud.conf, only exactly `true` does",
    ),
  },
  regionalProviderID: flag(
    "OS_CCM_REGIONAL",
    false,
    "A variable. Writes `openstack://<region>/<id>`, if exactly `true`",
  ),
  requestTimeoutMs: setting(
    "Metadata.request-timeout",
    types.durationMs,
    60_000,
    "The deadline of every API request",
  ),
  networking: {
    ipv6Disabled: flag("Networking.ipv6-support-disabled", false, "Leaves IPv6 out of a Node's addresses"),
    publicNetworkNames: setting(
      "Networking.public-network-name",
      anyText,
      [],
      "Addresses on this network are ExternalIPs. May repeat",
    ),
    internalNetworkNames: setting(
      "Networking.internal-network-name",
      anyText,
      [],
      "If set, only addresses on this network are InternalIPs. May repeat",
    ),
    addressSortOrder: setting(
      "Networking.address-sort-order",
      types.cidr,
      [],
      "Addresses in an earlier range of this list come first",
    ),
  },
  routes: {
    routerID: text("Route.router-id", "The router that holds pod routes. Without it there is no `routes`"),
  },
  metadata: {
    searchOrder: setting(
      "Metadata.search-order",
      metadataSource,
      ["configDrive", "metadataService"],
      "Where `zones.current` looks, in order",
    ),
  },
  loadBalancer: {
    enabled: flag("LoadBalancer.enabled", true, "Offers `loadBalancer`, if the catalog has Octavia"),
    provider: setting(
      "LoadBalancer.lb-provider",
      anyText,
      "amphora",
      "Octavia's provider. Empty means the cloud's default, which may be OVN",
    ),
    method: setting(
      "LoadBalancer.lb-method",
      lbMethod,
      undefined,
      "The algorithm. Without it `ROUND_ROBIN`, or `SOURCE_IP_PORT` on OVN",
    ),
    ...placementSettings("LoadBalancer"),
    internal: flag(
      "LoadBalancer.internal-lb",
      false,
      "Makes every balancer internal, whatever its Service says",
    ),
    createMonitor: flag("LoadBalancer.create-monitor", false, "Gives every pool a health monitor"),
    monitorDelayMs: setting("LoadBalancer.monitor-delay", types.durationMs, 5_000, "The time between probes"),
    monitorTimeoutMs: setting(
      "LoadBalancer.monitor-timeout",
      types.durationMs,
      3_000,
      "When a probe counts as failed",
    ),
    monitorMaxRetries: setting(
      "LoadBalancer.monitor-max-retries",
      integer,
      1,
      "Good probes before a member is used",
    ),
    monitorMaxRetriesDown: setting(
      "LoadBalancer.monitor-max-retries-down",
      integer,
      3,
      "Failed probes before it is taken out",
    ),
    manageSecurityGroups: flag(
      "LoadBalancer.manage-security-groups",
      false,
      "Opens the node ports, with one group for each Service",
    ),
    nodeSelector: text("LoadBalancer.node-selector", "The default of that annotation"),
    flavorID: text("LoadBalancer.flavor-id", "The default of that annotation"),
    availabilityZone: text("LoadBalancer.availability-zone", "The default of that annotation"),
    defaultTLSContainerRef: text("LoadBalancer.default-tls-container-ref", "The default of that annotation"),
    containerStore: setting(
      "LoadBalancer.container-store",
      anyText,
      "barbican",
      "Any other value leaves TLS references unchecked",
    ),
    cascadeDelete: flag(
      "LoadBalancer.cascade-delete",
      true,
      "Deletes a balancer and its parts in one request",
    ),
    maxSharedLB: setting("LoadBalancer.max-shared-lb", limit, 2, "The most Services on one balancer"),
    enableIngressHostname: flag(
      "LoadBalancer.enable-ingress-hostname",
      false,
      "Under PROXY, publishes `<address>.<suffix>`",
    ),
    ingressHostnameSuffix: setting("LoadBalancer.ingress-hostname-suffix", anyText, "nip.io", "That suffix"),
    serialAPICalls: flag(
      "LoadBalancer.provider-requires-serial-api-calls",
      false,
      "Creates a balancer's parts one by one",
    ),
  },
};

/** Keys of cloud.conf that steer the reading, and are no setting themselves. */
export const STEERING = {
  useClouds: flag("Global.use-clouds", false, "Fills in what `[Global]` lacks from clouds.yaml"),
  cloudsFile: text("Global.clouds-file", "The path of that file"),
  cloud: text("Global.cloud", "Its entry. That entry's credentials then replace those of `[Global]`"),
  trusteeID: text("Global.trustee-id", "With a trust, replaces `user-id`"),
  trusteePassword: secret("Global.trustee-password", "With a trust, replaces `password`"),
  version: setting("LoadBalancer.lb-version", types.oneOf("v2"), undefined, "No effect"),
};
