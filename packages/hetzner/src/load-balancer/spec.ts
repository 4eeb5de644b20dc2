import {
  cidrContains,
  ignoredSetting,
  invalidService,
  type LabelSelector,
  readAnnotations,
  type ServiceFacts,
  type ServiceIdentity,
  unsupportedService,
} from "@mooring/core/driver";
import type { HetznerConfig, LoadBalancersConfig } from "../config/types.ts";
import { ANNOTATIONS, type Annotations, keyOf } from "./annotations.ts";
import { probeTiming } from "./health-check.ts";
import { unhonouredFields } from "./ignored.ts";
import { type PortsSpec, parsePorts } from "./ports-spec.ts";

/** What a Service asks of a Hetzner balancer. `undefined` means that it does not say. */
export interface BalancerSpec extends PortsSpec {
  readonly name: string | undefined;
  readonly type: string | undefined;
  readonly location: string | undefined;
  readonly networkZone: string | undefined;
  readonly algorithm: string;
  readonly publicInterface: boolean | undefined;
  readonly usePrivateIP: boolean;
  readonly privateIP: string | undefined;
  readonly privateSubnet: string | undefined;
  readonly reverseDNS: { readonly ipv4: string | undefined; readonly ipv6: string | undefined };
  readonly nodeSelector: LabelSelector | undefined;
  readonly annotations: Annotations;
  /** The cluster's defaults alone. */
  readonly defaults: Annotations;
}

/** A Service's annotations, with the cluster's defaults where it has none. */
export function readHetznerAnnotations(
  service: ServiceIdentity,
  config: Partial<LoadBalancersConfig> = {},
  mode?: "lenient",
) {
  const { values, warnings, unreadable } = readAnnotations(ANNOTATIONS, service, mode);
  const inSeconds = (ms: number | undefined) => ms && ms / 1000;
  const defaults: Annotations = {
    type: config.type,
    location: config.location,
    "network-zone": config.networkZone,
    "algorithm-type": config.algorithmType,
    "use-private-ip": config.usePrivateIP,
    "disable-private-ingress": config.disablePrivateIngress,
    "ipv6-disabled": config.disableIPv6,
    "disable-public-network": config.disablePublicNetwork,
    "uses-proxyprotocol": config.usesProxyProtocol,
    "private-subnet-ip-range": config.privateSubnetIPRange,
    "health-check-interval": inSeconds(config.healthCheckIntervalMs),
    "health-check-timeout": inSeconds(config.healthCheckTimeoutMs),
    "health-check-retries": config.healthCheckRetries,
  };
  const annotations: Annotations = { ...defaults, ...values };
  return { annotations, own: values, defaults, warnings, unreadable };
}

/** Throws only if the selector itself cannot be read. */
export function nodeSelectorOf(service: ServiceIdentity): LabelSelector | undefined {
  const rows = { "node-selector": ANNOTATIONS.rows["node-selector"] };
  return readAnnotations({ ...ANNOTATIONS, rows }, service).values["node-selector"];
}

/** Checks everything that can be checked without the cloud. Without `config`, nothing is assumed of the network. */
export function parseBalancerSpec(service: ServiceFacts, config: HetznerConfig | undefined): BalancerSpec {
  const { annotations, own, defaults, warnings } = readHetznerAnnotations(service, config?.loadBalancers);
  refuseSourceRanges(service);
  checkNetworking(service, annotations, config);
  const ports = parsePorts(service, { ...annotations, ...probeTiming(service, own, defaults) });
  const disablePublic = annotations["disable-public-network"];
  const location = annotations.location || undefined;
  if (location && own["network-zone"]) {
    const hint = `Set ${keyOf("location")} to "" if the zone should decide.`;
    warnings.push(
      ignoredSetting(service, `has a network zone, but the location ${location} comes first`, hint),
    );
  }
  return {
    ...ports,
    name: annotations.name,
    type: annotations.type,
    location,
    networkZone: location ? undefined : annotations["network-zone"] || undefined,
    algorithm: annotations["algorithm-type"] ?? "round_robin",
    publicInterface: disablePublic === undefined ? undefined : !disablePublic,
    usePrivateIP: annotations["use-private-ip"] ?? false,
    privateIP: annotations["private-ipv4"],
    privateSubnet: annotations["private-subnet-ip-range"],
    reverseDNS: { ipv4: annotations["ipv4-rdns"], ipv6: annotations["ipv6-rdns"] },
    nodeSelector: annotations["node-selector"],
    annotations,
    defaults,
    warnings: [...warnings, ...ports.warnings, ...unhonouredFields(service, annotations)],
  };
}

export function isOpenToAll({ sourceRanges }: ServiceFacts): boolean {
  return sourceRanges.length === 0 || sourceRanges.some(({ cidr }) => cidr === "0.0.0.0/0");
}

function refuseSourceRanges(service: ServiceFacts): void {
  if (isOpenToAll(service)) return;
  throw unsupportedService(
    service,
    "restricts its source ranges, which a Hetzner balancer cannot enforce",
    `Remove loadBalancerSourceRanges and filter in the ingress, or keep the balancer private with ${keyOf("disable-public-network")}.`,
  );
}

function checkNetworking(
  service: ServiceFacts,
  annotations: Annotations,
  config: HetznerConfig | undefined,
): void {
  if (annotations["disable-public-network"] && !annotations["use-private-ip"]) {
    const problem = "disables the public network, but reaches its targets through it";
    throw invalidService(service, problem, `Set ${keyOf("use-private-ip")} to "true".`);
  }
  const needing = (["use-private-ip", "private-ipv4", "private-subnet-ip-range"] as const).find(
    (name) => annotations[name],
  );
  if (needing && config && config.network === undefined) {
    throw invalidService(
      service,
      `uses ${keyOf(needing)}, but no network is configured`,
      "Set HCLOUD_NETWORK, or remove that setting.",
    );
  }
  const { "private-ipv4": ip, "private-subnet-ip-range": subnet } = annotations;
  if (ip && subnet && !cidrContains(subnet, ip)) {
    throw invalidService(
      service,
      `asks for the private address ${ip}, which is outside its subnet ${subnet}`,
      "Correct one of the two.",
    );
  }
}
