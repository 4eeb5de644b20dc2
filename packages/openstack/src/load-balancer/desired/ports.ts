import type { Notice } from "@mooring/core";
import {
  type IPFamily,
  ignoredSetting,
  invalidService,
  parseCIDR,
  type ServiceFacts,
  type ServicePort,
  unsupportedService,
} from "@mooring/core/driver";
import { keyOf } from "../annotations.ts";
import { portName } from "../marks.ts";
import { desiredPersistence } from "./affinity.ts";
import { type Features, whyLacking } from "./features.ts";
import type { Offer, ParsedService } from "./service.ts";

export interface ListenerFields {
  readonly connection_limit: number;
  readonly insert_headers?: Readonly<Record<string, string>>;
  readonly default_tls_container_ref?: string;
  readonly allowed_cidrs?: readonly string[];
  readonly timeout_client_data?: number;
  readonly timeout_member_data?: number;
  readonly timeout_member_connect?: number;
  readonly timeout_tcp_inspect?: number;
}

interface MonitorFields {
  readonly type: string;
  readonly delay: number;
  readonly timeout: number;
  readonly max_retries: number;
  readonly max_retries_down: number;
  readonly http_method?: string;
  readonly url_path?: string;
  readonly expected_codes?: string;
}

/** One port of the Service, in Octavia's terms. */
export interface DesiredPort extends ServicePort {
  /** Its position in the Service, which the Go controller puts in names. */
  readonly index: number;
  readonly listenerProtocol: string;
  readonly listener: ListenerFields;
  readonly pool: {
    readonly protocol: string;
    readonly lb_algorithm: string;
    readonly session_persistence: { readonly type: string; readonly persistence_timeout?: number } | null;
  };
  readonly monitor: MonitorFields | undefined;
  readonly monitorPort: number | undefined;
}

export const EVERYONE: Record<IPFamily, string> = { IPv4: "0.0.0.0/0", IPv6: "::/0" };

export const isEveryone = (cidr: string) => Object.values(EVERYONE).includes(cidr);

export function desiredPort(port: ServicePort, index: number, offer: Offer, allowed: string[]): DesiredPort {
  const { annotations, config, service, features, proxy } = offer;
  const isTCP = port.protocol === "TCP";
  const tls = isTCP ? offer.tlsReference : undefined;
  const forwards = isTCP && annotations["x-forwarded-for"] === true;
  const listenerProtocol = (tls && "TERMINATED_HTTPS") || (forwards && "HTTP") || port.protocol;
  const proxyProtocol = isTCP && proxy && (proxy === "v2" ? "PROXYV2" : "PROXY");
  const monitor = desiredMonitor(port, offer);
  return {
    ...port,
    index,
    listenerProtocol,
    listener: {
      connection_limit: annotations["connection-limit"] ?? -1,
      ...((tls || forwards) && { insert_headers: forwards ? { "X-Forwarded-For": "true" } : {} }),
      ...(tls && { default_tls_container_ref: tls }),
      ...(features.allowedCIDRs && { allowed_cidrs: allowed }),
      ...(features.timeouts && {
        timeout_client_data: annotations["timeout-client-data"] ?? 50_000,
        timeout_member_data: annotations["timeout-member-data"] ?? 50_000,
        timeout_member_connect: annotations["timeout-member-connect"] ?? 5_000,
        timeout_tcp_inspect: annotations["timeout-tcp-inspect"] ?? 0,
      }),
    },
    pool: {
      protocol: proxyProtocol || (tls || forwards ? "HTTP" : port.protocol),
      lb_algorithm:
        annotations["lb-method"] ?? config.method ?? (features.ovn ? "SOURCE_IP_PORT" : "ROUND_ROBIN"),
      session_persistence: desiredPersistence(port, offer),
    },
    monitor,
    monitorPort: monitor?.type === "HTTP" ? service.healthCheckNodePort : undefined,
  };
}

export const canProbeKubeProxy = (protocol: ServicePort["protocol"], features: Features) =>
  !features.ovn && (protocol === "TCP" || features.httpMonitorOnUDP);

/** Under `Local`, a Node without a pod drops its traffic, and a monitor takes it out. */
export const wantsMonitors = ({ annotations, config, service }: ParsedService) =>
  annotations["enable-health-monitor"] ?? (config.createMonitor || service.healthCheckNodePort !== undefined);

function desiredMonitor({ protocol }: ServicePort, offer: Offer): MonitorFields | undefined {
  const { annotations, config, service, features } = offer;
  if (!wantsMonitors(offer) || (features.ovn && protocol === "SCTP")) return undefined;
  const isLocal = service.healthCheckNodePort !== undefined;
  const seconds = (ms: number) => Math.max(1, Math.floor(ms / 1000));
  const timing = {
    delay: annotations["health-monitor-delay"] ?? seconds(config.monitorDelayMs),
    timeout: annotations["health-monitor-timeout"] ?? seconds(config.monitorTimeoutMs),
    max_retries: annotations["health-monitor-max-retries"] ?? config.monitorMaxRetries,
    max_retries_down: annotations["health-monitor-max-retries-down"] ?? config.monitorMaxRetriesDown,
  };
  if (isLocal && canProbeKubeProxy(protocol, features))
    return { type: "HTTP", ...timing, http_method: "GET", url_path: "/healthz", expected_codes: "200" };
  return { type: protocol === "UDP" ? "UDP-CONNECT" : protocol, ...timing };
}

/** Says that a port goes without the monitor that it should have. `reason` continues "because". */
export function unmonitored({ service }: ParsedService, port: ServicePort, reason: string): Notice {
  return ignoredSetting(
    service,
    `gets no health monitor on ${portName(port)}, because ${reason}`,
    `To do without monitors and this warning, set ${keyOf("enable-health-monitor")} to "false".`,
  );
}

/** Under `Local`, such a port follows the Service's endpoints instead. */
export function monitorWarnings(offer: Offer, ports: readonly DesiredPort[]): Notice[] {
  if (offer.service.healthCheckNodePort !== undefined) return [];
  return ports
    .filter(({ monitor }) => !monitor)
    .map((port) => unmonitored(offer, port, `the OVN provider cannot probe ${port.protocol}`));
}

/** The ranges to enforce, or none if everyone may connect. Throws rather than leave a balancer open. */
export function desiredSourceRanges(offer: Offer): { ranges: string[]; warnings: Notice[] } {
  const { service, features, families } = offer;
  const asked = enforceableRanges(offer);
  // Older Octavias refuse a range of the second address's family, and then keep that address closed.
  const takesBoth = features.rangesOfBothFamilies || features.ovn;
  const ranges = asked.filter((cidr) => takesBoth || parseCIDR(cidr)?.family === families[0]);
  if (ranges.length === asked.length) return { ranges, warnings: [] };
  if (ranges.length === 0) throw noRangeFor(service, families.slice(0, 1));
  const problem = `has source ranges of both families, which ${whyLacking("rangesOfBothFamilies", features)}`;
  return { ranges, warnings: [ignoredSetting(service, problem, `Its ${families[1]} address stays closed.`)] };
}

function enforceableRanges({ service, config, features, families }: Offer): string[] {
  if (service.sourceRanges.length === 0) return [];
  const ofFamilies = service.sourceRanges.filter(({ family }) => families.includes(family));
  const ranges = [...new Set(ofFamilies.map(({ cidr }) => cidr))].sort();
  if (ranges.length === 0) throw noRangeFor(service, families);
  if (families.every((family) => ranges.includes(EVERYONE[family]))) return [];
  if (features.allowedCIDRs || (features.ovn && config.manageSecurityGroups)) return ranges;
  throw unsupportedService(
    service,
    `restricts its source ranges, which ${whyLacking("allowedCIDRs", features)}`,
    features.ovn
      ? "Set manage-security-groups = true in cloud.conf. On OVN, the Nodes' security group enforces them."
      : "Remove them, and filter in the ingress.",
  );
}

/** Octavia would read the empty list as "everyone". */
function noRangeFor(service: ServiceFacts, families: readonly IPFamily[]) {
  return invalidService(
    service,
    `has no source range for its balancer's family, ${families.join(" and ")}`,
    "Add one, or remove them all.",
  );
}
