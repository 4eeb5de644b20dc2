import {
  invalidService,
  type LabelSelector,
  readAnnotations,
  type ServiceFacts,
  type ServiceIdentity,
  unsupportedService,
} from "@mooring/core/driver";
import { cidrContains, ignoredSetting } from "@mooring/core/internal";
import type { HetznerConfig, LoadBalancersConfig } from "../config/types.ts";
import { ANNOTATIONS, type Annotations, keyOf } from "./annotations.ts";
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
}

/** A Service's annotations, with the cluster's defaults where it has none. */
export function readHetznerAnnotations(
  service: ServiceIdentity,
  defaults: Partial<LoadBalancersConfig> = {},
  mode?: "lenient",
) {
  const { values, warnings } = readAnnotations(ANNOTATIONS, service, mode);
  const inSeconds = (ms: number | undefined) => ms && ms / 1000;
  const annotations: Annotations = {
    type: defaults.type,
    location: defaults.location,
    "network-zone": defaults.networkZone,
    "algorithm-type": defaults.algorithmType,
    "use-private-ip": defaults.usePrivateIP,
    "disable-private-ingress": defaults.disablePrivateIngress,
    "ipv6-disabled": defaults.disableIPv6,
    "disable-public-network": defaults.disablePublicNetwork,
    "uses-proxyprotocol": defaults.usesProxyProtocol,
    "private-subnet-ip-range": defaults.privateSubnetIPRange,
    "health-check-interval": inSeconds(defaults.healthCheckIntervalMs),
    "health-check-timeout": inSeconds(defaults.healthCheckTimeoutMs),
    "health-check-retries": defaults.healthCheckRetries,
    ...values,
  };
  return { annotations, own: values, warnings };
}

/** Checks everything that can be checked without the cloud. Without `config`, nothing is assumed of the network. */
export function parseBalancerSpec(service: ServiceFacts, config: HetznerConfig | undefined): BalancerSpec {
  const { annotations, own, warnings } = readHetznerAnnotations(service, config?.loadBalancers);
  refuseSourceRanges(service);
  checkNetworking(service, annotations, config);
  const ports = parsePorts(service, annotations);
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
    warnings: [...warnings, ...ports.warnings, ...unhonouredFields(service)],
  };
}

function refuseSourceRanges(service: ServiceFacts): void {
  const open = (cidr: string) => service.sourceRanges.some((range) => range.cidr === cidr);
  if (service.sourceRanges.length === 0 || open("0.0.0.0/0")) return;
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
