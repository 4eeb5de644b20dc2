import type { Notice } from "@mooring/core";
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
import type { HetznerConfig, LoadBalancersConfig } from "../../config/types.ts";
import { ANNOTATIONS, type Annotations, keyOf } from "../annotations.ts";
import type { Path } from "../marks.ts";
import { type DesiredPorts, parsePorts, probeTiming } from "./ports.ts";
import { pathFor } from "./targets.ts";

/** What a Service asks of a Hetzner balancer. `undefined` means that it does not say. */
export interface DesiredBalancer extends DesiredPorts {
  readonly name: string | undefined;
  readonly type: string | undefined;
  readonly location: string | undefined;
  readonly networkZone: string | undefined;
  readonly algorithm: string;
  readonly publicInterface: boolean | undefined;
  readonly path: Path;
  readonly privateIP: string | undefined;
  readonly privateSubnet: string | undefined;
  readonly reverseDNS: { readonly ipv4: string | undefined; readonly ipv6: string | undefined };
  readonly nodeSelector: LabelSelector | undefined;
  /** The Service's annotations, with the cluster's defaults where it has none. */
  readonly annotations: Annotations;
  /** The cluster's defaults alone. */
  readonly defaults: Annotations;
}

/** Checks everything that can be checked without the cloud. Without `config`, nothing is assumed of the network. */
export function parseService(service: ServiceFacts, config: HetznerConfig | undefined): DesiredBalancer {
  const { values: own, warnings } = readAnnotations(ANNOTATIONS, service);
  const defaults = defaultsOf(config?.loadBalancers);
  const annotations = { ...defaults, ...own };
  checkNetworking(service, annotations, config);
  const ports = parsePorts(service, { ...annotations, ...probeTiming(service, own, defaults) });
  const disablePublic = annotations["disable-public-network"];
  const location = annotations.location || undefined;
  if (location && own["network-zone"]) {
    const problem = `has a network zone, but the location ${location} comes first`;
    warnings.push(
      ignoredSetting(service, problem, `Set ${keyOf("location")} to "" if the zone should decide.`),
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
    path: pathFor(annotations["use-private-ip"]),
    privateIP: annotations["private-ipv4"],
    privateSubnet: annotations["private-subnet-ip-range"],
    reverseDNS: { ipv4: annotations["ipv4-rdns"], ipv6: annotations["ipv6-rdns"] },
    nodeSelector: annotations["node-selector"],
    annotations,
    defaults,
    warnings: [...warnings, ...ports.warnings, ...unhonouredFields(service, annotations)],
  };
}

/** As much as can be read of any Service, also of one that `parseService` refuses. */
export function readLeniently(service: ServiceIdentity, config: HetznerConfig) {
  const { values, unreadable } = readAnnotations(ANNOTATIONS, service, "lenient");
  return { annotations: { ...defaultsOf(config.loadBalancers), ...values }, unreadable };
}

/** Throws only if the selector itself cannot be read. */
export function nodeSelectorOf(service: ServiceIdentity): LabelSelector | undefined {
  const rows = { "node-selector": ANNOTATIONS.rows["node-selector"] };
  return readAnnotations({ ...ANNOTATIONS, rows }, service).values["node-selector"];
}

export const isOpenToAll = ({ sourceRanges }: ServiceFacts) =>
  sourceRanges.length === 0 || sourceRanges.some(({ cidr }) => cidr === "0.0.0.0/0");

function defaultsOf(config: Partial<LoadBalancersConfig> = {}): Annotations {
  const inSeconds = (ms: number | undefined) => ms && ms / 1000;
  return {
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
}

const NEED_NETWORK = ["use-private-ip", "private-ipv4", "private-subnet-ip-range"] as const;

function checkNetworking(service: ServiceFacts, annotations: Annotations, config?: HetznerConfig): void {
  if (!isOpenToAll(service)) {
    const problem = "restricts its source ranges, which a Hetzner balancer cannot enforce";
    const hint = `Remove the ranges, from loadBalancerSourceRanges and from the load-balancer-source-ranges annotation. ${
      annotations["disable-public-network"]
        ? "The balancer stays private."
        : `To keep clients out without them, filter in the ingress, or set ${keyOf("disable-public-network")} and ${keyOf("use-private-ip")} to "true".`
    }`;
    throw unsupportedService(service, problem, hint);
  }
  if (annotations["disable-public-network"] && !annotations["use-private-ip"]) {
    const problem = "disables the public network, but reaches its targets through it";
    throw invalidService(service, problem, `Set ${keyOf("use-private-ip")} to "true".`);
  }
  const needing = NEED_NETWORK.find((name) => annotations[name]);
  if (needing && config && config.network === undefined) {
    const problem = `uses ${keyOf(needing)}, but no network is configured`;
    throw invalidService(service, problem, "Set HCLOUD_NETWORK, or remove that setting.");
  }
  const { "private-ipv4": ip, "private-subnet-ip-range": subnet } = annotations;
  if (ip && subnet && !cidrContains(subnet, ip)) {
    const problem = `asks for the private address ${ip}, which is outside its subnet ${subnet}`;
    throw invalidService(service, problem, "Correct one of the two.");
  }
}

/** Warns of Service fields that Hetzner has nothing for. */
function unhonouredFields(service: ServiceFacts, annotations: Annotations): Notice[] {
  const warnings: Notice[] = [];
  if (service.loadBalancerIP) {
    const problem = "has a loadBalancerIP, but Hetzner chooses a balancer's public address";
    warnings.push(ignoredSetting(service, problem, "Remove the field."));
  }
  if (service.clientAffinity) {
    const problem =
      "has sessionAffinity: ClientIP, but a Hetzner balancer does not choose targets by client address";
    warnings.push(ignoredSetting(service, problem, `For HTTP, use ${keyOf("http-sticky-sessions")}.`));
  }
  if (annotations["use-private-ip"] && !service.families.includes("IPv4")) {
    const problem =
      "is IPv6 only, but the private network through which the balancer reaches its targets has only IPv4";
    const hint = `Make the Service dual stack, or set ${keyOf("use-private-ip")} to "false".`;
    warnings.push(ignoredSetting(service, problem, hint));
  }
  return warnings;
}
