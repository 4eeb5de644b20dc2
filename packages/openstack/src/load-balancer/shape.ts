import type { Notice } from "@mooring/core";
import {
  type IPFamily,
  ignoredSetting,
  invalidService,
  parseCIDR,
  type ServicePort,
  unsupportedService,
} from "@mooring/core/driver";
import { type Annotations, keyOf } from "./annotations.ts";
import { type Feature, type Features, whyLacking } from "./features.ts";
import type { BalancerSpec } from "./spec.ts";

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

export interface MonitorFields {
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
export interface PortShape extends ServicePort {
  /** Its position in the Service, which the Go controller puts in names. */
  readonly index: number;
  readonly listenerProtocol: string;
  readonly listener: ListenerFields;
  readonly pool: {
    readonly protocol: string;
    readonly lb_algorithm: string;
    readonly session_persistence: { readonly type: string } | null;
  };
  readonly monitor: MonitorFields | undefined;
  readonly monitorPort: number | undefined;
}

/** A Service's wishes as this Octavia and this provider can grant them. */
export interface Shape {
  readonly ports: readonly PortShape[];
  /** The source ranges of the balancer's families. Empty when everyone may connect. */
  readonly sourceRanges: readonly string[];
  readonly flavorID: string | undefined;
  readonly availabilityZone: string | undefined;
  readonly warnings: readonly Notice[];
}

export const EVERYONE: Record<IPFamily, string> = { IPv4: "0.0.0.0/0", IPv6: "::/0" };

const TIMEOUTS = [
  "timeout-client-data",
  "timeout-member-data",
  "timeout-member-connect",
  "timeout-tcp-inspect",
] as const;
const MONITOR_SETTINGS = [
  "health-monitor-delay",
  "health-monitor-timeout",
  "health-monitor-max-retries",
  "health-monitor-max-retries-down",
] as const;

/** Throws for what cannot be done or enforced. `families` are those of the balancer's addresses. */
export function shapeOf(spec: BalancerSpec, features: Features, families: readonly IPFamily[]): Shape {
  refuseWhatIsLacking(spec, features);
  const asked = sourceRangesOf(spec, features, families);
  // Older Octavias refuse a range of the second address's family, and then keep that address closed.
  const takesBoth = features.rangesOfBothFamilies || features.ovn;
  const sourceRanges = asked.filter((cidr) => takesBoth || parseCIDR(cidr)?.family === families[0]);
  if (asked.length > 0 && sourceRanges.length === 0) throw noRangeFor(spec, families.slice(0, 1));
  const everyone = families.length === 1 ? families.map((family) => EVERYONE[family]) : [];
  const allowed = sourceRanges.length > 0 ? sourceRanges : everyone;
  const ports = spec.service.ports.map((port, index) => portShape(port, index, spec, features, allowed));
  const dropped = (feature: Feature, name: keyof Annotations, isSet: unknown) =>
    isSet && !features[feature]
      ? [
          ignoredSetting(
            spec.service,
            `sets ${keyOf(name)}, which ${whyLacking(feature, features)}`,
            "It has no effect, so remove it.",
          ),
        ]
      : [];
  const inertMonitorSettings = MONITOR_SETTINGS.filter(
    (name) => spec.annotations[name] !== undefined && !ports[0]?.monitor,
  );
  return {
    ports,
    sourceRanges,
    flavorID: features.flavors ? spec.flavorID : undefined,
    availabilityZone: features.availabilityZones ? spec.availabilityZone : undefined,
    warnings: [
      ...(sourceRanges.length < asked.length
        ? [
            ignoredSetting(
              spec.service,
              `has source ranges of both families, which ${whyLacking("rangesOfBothFamilies", features)}`,
              `Its ${families[1]} address stays closed.`,
            ),
          ]
        : []),
      ...dropped("flavors", "flavor-id", spec.flavorID),
      ...dropped("availabilityZones", "availability-zone", spec.availabilityZone),
      ...TIMEOUTS.flatMap((name) => dropped("timeouts", name, spec.annotations[name] !== undefined)),
      ...inertMonitorSettings.map((name) =>
        ignoredSetting(
          spec.service,
          `sets ${keyOf(name)}, but has no monitor`,
          `Set ${keyOf("enable-health-monitor")} to "true".`,
        ),
      ),
    ],
  };
}

function refuseWhatIsLacking(
  { service, annotations, config, proxy, tlsReference }: BalancerSpec,
  features: Features,
): void {
  const refuse = (wish: string, reason: string) =>
    unsupportedService(
      service,
      `asks for ${wish}, which ${reason}`,
      "Remove that setting, or use a provider that has it.",
    );
  const layer7 =
    (proxy && "the PROXY protocol") ||
    (tlsReference && "TLS termination") ||
    (annotations["x-forwarded-for"] && "X-Forwarded-For");
  if (features.ovn && layer7) throw refuse(layer7, "the OVN provider does not have");
  const method = annotations["lb-method"] ?? config.method;
  if (method && (method === "SOURCE_IP_PORT" ? features.amphora : features.ovn))
    throw refuse(`the method ${method}`, "its provider does not have");
  if (proxy === "v2" && !features.proxyV2) throw refuse("PROXY v2", whyLacking("proxyV2", features));
  if (!features.sctp && service.ports.some(({ protocol }) => protocol === "SCTP"))
    throw refuse("SCTP", whyLacking("sctp", features));
}

function sourceRangesOf(
  { service, config }: BalancerSpec,
  features: Features,
  families: readonly IPFamily[],
): string[] {
  if (service.sourceRanges.length === 0) return [];
  const ranges = [
    ...new Set(
      service.sourceRanges.filter(({ family }) => families.includes(family)).map(({ cidr }) => cidr),
    ),
  ].sort();
  if (ranges.length === 0) throw noRangeFor({ service }, families);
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
function noRangeFor({ service }: Pick<BalancerSpec, "service">, families: readonly IPFamily[]) {
  return invalidService(
    service,
    `has no source range for its balancer's family, ${families.join(" and ")}`,
    "Add one, or remove them all.",
  );
}

function portShape(
  port: ServicePort,
  index: number,
  spec: BalancerSpec,
  features: Features,
  allowed: readonly string[],
): PortShape {
  const { annotations, config, service } = spec;
  const isTCP = port.protocol === "TCP";
  const tls = isTCP ? spec.tlsReference : undefined;
  const forwards = isTCP && annotations["x-forwarded-for"] === true;
  const listenerProtocol = (tls && "TERMINATED_HTTPS") || (forwards && "HTTP") || port.protocol;
  const proxyProtocol = isTCP && spec.proxy && (spec.proxy === "v2" ? "PROXYV2" : "PROXY");
  const monitor = monitorOf(port, spec, features);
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
      session_persistence: service.clientAffinity ? { type: "SOURCE_IP" } : null,
    },
    monitor,
    monitorPort: monitor?.type === "HTTP" ? service.healthCheckNodePort : undefined,
  };
}

function monitorOf(
  { protocol }: ServicePort,
  { annotations, config, service }: BalancerSpec,
  features: Features,
): MonitorFields | undefined {
  const isLocal = service.healthCheckNodePort !== undefined;
  // Under `Local`, a Node without a pod drops its traffic, so only a monitor keeps the Service whole.
  if (!(annotations["enable-health-monitor"] ?? (config.createMonitor || isLocal))) return undefined;
  const seconds = (ms: number) => Math.max(1, Math.floor(ms / 1000));
  const timing = {
    delay: annotations["health-monitor-delay"] ?? seconds(config.monitorDelayMs),
    timeout: annotations["health-monitor-timeout"] ?? seconds(config.monitorTimeoutMs),
    max_retries: annotations["health-monitor-max-retries"] ?? config.monitorMaxRetries,
    max_retries_down: annotations["health-monitor-max-retries-down"] ?? config.monitorMaxRetriesDown,
  };
  const asksKubeProxy = isLocal && !features.ovn && (protocol === "TCP" || features.httpMonitorOnUDP);
  if (asksKubeProxy)
    return { type: "HTTP", ...timing, http_method: "GET", url_path: "/healthz", expected_codes: "200" };
  return { type: protocol === "UDP" ? "UDP-CONNECT" : protocol, ...timing };
}
