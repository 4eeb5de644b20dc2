import { type SettingsTable, valueTypes as types, type ValueType } from "@mooring/core/driver";
import type { HetznerConfig } from "./types.ts";

function variable<T, const Default>(key: string, type: ValueType<T>, fallback: Default, meaning: string) {
  return { key, type, default: fallback, meaning };
}

const secret = (key: string, type: ValueType<string>, meaning: string) => ({
  ...variable(key, type, undefined, meaning),
  secret: true,
});

/** Each of these stands in for the annotation of the same meaning. */
function balancerDefault<T, const Default>(
  suffix: string,
  type: ValueType<T>,
  fallback: Default,
  annotation: string,
) {
  return variable(
    `HCLOUD_LOAD_BALANCERS_${suffix}`,
    type,
    fallback,
    `The default of the annotation \`${annotation}\``,
  );
}

/** The Go controller reads zero as "not set". */
function orZero(type: ValueType<number>, scale = 1): ValueType<number> {
  return types.custom(type.accepts, (text) => {
    const value = types.durationMs.parse(text) === 0 ? 0 : type.parse(text);
    return value && value * scale;
  });
}

const { boolean, durationMs, oneOf, url } = types;
const name = types.text();

export const VARIABLES: SettingsTable<HetznerConfig> = {
  token: {
    ...secret(
      "HCLOUD_TOKEN",
      types.matching(/^[!-~]+$/, "an API token, without spaces"),
      "The project's API token. Required",
    ),
    default: "",
  },
  endpoint: variable("HCLOUD_ENDPOINT", url, "https://api.hetzner.cloud/v1", "The Cloud API"),
  debug: variable("HCLOUD_DEBUG", boolean, false, "Logs each request at level info instead of debug"),
  network: variable("HCLOUD_NETWORK", name, undefined, "The private network's ID or name"),
  disableAttachedCheck: variable(
    "HCLOUD_NETWORK_DISABLE_ATTACHED_CHECK",
    boolean,
    false,
    "No effect: Mooring may run outside the network",
  ),
  routesEnabled: variable(
    "HCLOUD_NETWORK_ROUTES_ENABLED",
    boolean,
    true,
    "Offers `routes`, if a network is set",
  ),
  instances: {
    addressFamily: variable(
      "HCLOUD_INSTANCES_ADDRESS_FAMILY",
      oneOf("ipv4", "ipv6", "dualstack"),
      "ipv4",
      "Which public addresses a Node gets",
    ),
    zoneLabelEnabled: variable(
      "HCLOUD_INSTANCES_ZONE_LABEL_ENABLED",
      boolean,
      true,
      "Gives Cloud servers a zone",
    ),
    cacheMode: variable(
      "HCLOUD_SERVER_CACHE_MODE",
      oneOf("all", "one", "off"),
      "all",
      "`off` lists the servers afresh for each call. `one` acts as `all`",
    ),
    cacheMaxAgeMs: variable("HCLOUD_SERVER_CACHE_MAX_AGE", durationMs, 10_000, "The default of `maxAgeMs`"),
  },
  loadBalancers: {
    enabled: variable("HCLOUD_LOAD_BALANCERS_ENABLED", boolean, true, "Offers `loadBalancer`"),
    location: balancerDefault("LOCATION", name, undefined, "location"),
    networkZone: balancerDefault("NETWORK_ZONE", name, undefined, "network-zone"),
    type: balancerDefault("TYPE", name, undefined, "type"),
    algorithmType: balancerDefault(
      "ALGORITHM_TYPE",
      oneOf("round_robin", "least_connections"),
      undefined,
      "algorithm-type",
    ),
    usePrivateIP: balancerDefault("USE_PRIVATE_IP", boolean, false, "use-private-ip"),
    disablePrivateIngress: balancerDefault(
      "DISABLE_PRIVATE_INGRESS",
      boolean,
      false,
      "disable-private-ingress",
    ),
    disableIPv6: balancerDefault("DISABLE_IPV6", boolean, false, "ipv6-disabled"),
    disablePublicNetwork: balancerDefault(
      "DISABLE_PUBLIC_NETWORK",
      boolean,
      undefined,
      "disable-public-network",
    ),
    usesProxyProtocol: balancerDefault("USES_PROXYPROTOCOL", boolean, undefined, "uses-proxyprotocol"),
    privateSubnetIPRange: balancerDefault(
      "PRIVATE_SUBNET_IP_RANGE",
      types.cidr,
      undefined,
      "private-subnet-ip-range",
    ),
    healthCheckIntervalMs: balancerDefault(
      "HEALTH_CHECK_INTERVAL",
      orZero(types.seconds(3, 60), 1000),
      undefined,
      "health-check-interval",
    ),
    healthCheckTimeoutMs: balancerDefault(
      "HEALTH_CHECK_TIMEOUT",
      orZero(types.seconds(1, 60), 1000),
      undefined,
      "health-check-timeout",
    ),
    healthCheckRetries: balancerDefault(
      "HEALTH_CHECK_RETRIES",
      orZero(types.integer(1, 5)),
      undefined,
      "health-check-retries",
    ),
  },
  robot: {
    enabled: variable("ROBOT_ENABLED", boolean, false, "Serves dedicated servers too"),
    user: variable(
      "ROBOT_USER",
      types.matching(/^[^:\p{Cc}]+$/u, "a user name, without a colon"),
      undefined,
      "The Robot webservice user",
    ),
    password: secret("ROBOT_PASSWORD", types.text(1024), "That user's password"),
    endpoint: variable("ROBOT_ENDPOINT", url, "https://robot-ws.your-server.de", "The Robot webservice"),
    providerIDFormat: variable(
      "ROBOT_PROVIDER_ID_FORMAT",
      oneOf("hrobot", "hcloud-bm"),
      "hrobot",
      "Writes `hrobot://321` or `hcloud://bm-321`. Both are always read",
    ),
    cacheTimeoutMs: variable(
      "ROBOT_CACHE_TIMEOUT",
      durationMs,
      300_000,
      "How long the list of dedicated servers is kept",
    ),
    rateLimitWaitMs: variable(
      "ROBOT_RATE_LIMIT_WAIT_TIME",
      durationMs,
      0,
      "The pause after Robot's rate limit is hit. With 0 it is 5 minutes",
    ),
    forwardInternalIPs: variable(
      "ROBOT_FORWARD_INTERNAL_IPS",
      boolean,
      true,
      "Keeps the InternalIPs that a dedicated server's kubelet reports",
    ),
  },
  metrics: {
    enabled: variable(
      "HCLOUD_METRICS_ENABLED",
      boolean,
      true,
      "No effect: `mooring run` serves metrics unless `--secure-port` is 0",
    ),
    address: variable(
      "HCLOUD_METRICS_ADDRESS",
      types.matching(/^\S*:\d{1,5}$/, "host:port, or :port"),
      ":8233",
      "No effect: see `--bind-address` and `--secure-port`",
    ),
  },
};

/** These may name a file instead, as `NAME_FILE`. */
export const FILE_VARIABLES = ["HCLOUD_TOKEN", "ROBOT_USER", "ROBOT_PASSWORD"];
