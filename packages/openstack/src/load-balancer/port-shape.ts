import type { ServicePort } from "@mooring/core/driver";
import type { Features } from "./features.ts";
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

export function portShape(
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

export const canProbeKubeProxy = (protocol: ServicePort["protocol"], features: Features) =>
  !features.ovn && (protocol === "TCP" || features.httpMonitorOnUDP);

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
  if (isLocal && canProbeKubeProxy(protocol, features))
    return { type: "HTTP", ...timing, http_method: "GET", url_path: "/healthz", expected_codes: "200" };
  return { type: protocol === "UDP" ? "UDP-CONNECT" : protocol, ...timing };
}
