import type { WireListener } from "../../api/octavia.ts";
import type { LoadBalancerConfig } from "../../config/types.ts";
import { type Annotations, keyOf } from "../annotations.ts";
import { type DesiredPort, isEveryone, type ListenerFields } from "../desired/ports.ts";
import type { ParsedService } from "../desired/service.ts";
import { portOf } from "../marks.ts";
import type { ObservedPool } from "../observe/listeners.ts";

/** One thing about a port that a takeover can hold. */
export interface PortSetting {
  /** Part of a mark, like what `asked` returns. */
  readonly name: string;
  readonly source: string;
  /** Clients and pods must agree on it, so a port that is added gets it as the others have it. */
  readonly isProtocol?: boolean;
  asked(parsed: ParsedService): unknown;
  /** `undefined` where the port has no such setting, or the setting has to follow the backends. */
  show(port: DesiredPort, parsed: ParsedService): string | undefined;
  keep(desired: DesiredPort, observed: DesiredPort, parsed: ParsedService): DesiredPort;
}

/** A listener and its pool as they are, in the terms of a desired port. */
export function observedPort(listener: WireListener, pool: ObservedPool, index: number): DesiredPort {
  const [monitor, member] = [pool.monitor, pool.members[0]];
  return {
    ...portOf(listener),
    index,
    nodePort: member?.protocol_port ?? 0,
    listenerProtocol: listener.protocol,
    listener: {
      connection_limit: listener.connection_limit ?? -1,
      ...known(listener, "insert_headers", "default_tls_container_ref", "allowed_cidrs", ...TIMEOUTS),
    },
    pool: {
      protocol: pool.protocol,
      lb_algorithm: pool.lb_algorithm,
      session_persistence: pool.session_persistence ? { type: pool.session_persistence.type } : null,
    },
    monitor: monitor && {
      type: monitor.type,
      delay: monitor.delay,
      timeout: monitor.timeout,
      max_retries: monitor.max_retries,
      max_retries_down: monitor.max_retries_down ?? 3,
      ...known(monitor, "http_method", "url_path", "expected_codes"),
    },
    monitorPort: member?.monitor_port ?? undefined,
  };
}

function known<T, K extends keyof T>(item: T, ...fields: K[]) {
  const entries = fields.flatMap((field) => (item[field] == null ? [] : [[field, item[field]]]));
  return Object.fromEntries(entries) as { [Field in K]?: NonNullable<T[Field]> };
}

const TIMEOUTS = [
  "timeout_client_data",
  "timeout_member_data",
  "timeout_member_connect",
  "timeout_tcp_inspect",
] as const;

const spelled = ({ service }: ParsedService, name: keyof Annotations) =>
  service.annotations[keyOf(name)] ?? null;

/** A setting that goes by the name of its annotation. `besides` is what else decides it. */
const annotated = (name: keyof Annotations, besides: (parsed: ParsedService) => unknown = () => null) => ({
  name,
  source: keyOf(name),
  asked: (parsed: ParsedService) => [spelled(parsed, name), besides(parsed) ?? null],
});

function withListener(desired: DesiredPort, observed: DesiredPort, ...fields: (keyof ListenerFields)[]) {
  const others = Object.entries(desired.listener).filter(([field]) => !fields.some((kept) => kept === field));
  const { connection_limit } = desired.listener;
  const listener = {
    connection_limit,
    ...Object.fromEntries(others),
    ...known(observed.listener, ...fields),
  };
  return { ...desired, listener };
}

const withPool = (port: DesiredPort, fields: Partial<DesiredPort["pool"]>): DesiredPort => ({
  ...port,
  pool: { ...port.pool, ...fields },
});

export const isProxied = ({ pool }: DesiredPort) => pool.protocol.startsWith("PROXY");

/** What the pool would speak without PROXY. */
const plainProtocol = (port: DesiredPort) =>
  isProxied(port) ? port.listenerProtocol.replace("TERMINATED_HTTPS", "HTTP") : port.pool.protocol;

const protocol: PortSetting = {
  name: "protocol",
  source: `${keyOf("x-forwarded-for")} or ${keyOf("default-tls-container-ref")}`,
  isProtocol: true,
  asked: (parsed) => [spelled(parsed, "x-forwarded-for"), parsed.tlsReference !== undefined],
  show(port) {
    const forwards = port.listener.insert_headers?.["X-Forwarded-For"] === "true";
    return `${port.listenerProtocol} to ${plainProtocol(port)}${forwards ? " with X-Forwarded-For" : ""}`;
  },
  keep(desired, observed) {
    const kept =
      desired.listenerProtocol === observed.listenerProtocol
        ? withListener(desired, observed, "insert_headers")
        : withListener(desired, observed, "insert_headers", "default_tls_container_ref");
    const port = { ...kept, listenerProtocol: observed.listenerProtocol };
    return isProxied(desired) ? port : withPool(port, { protocol: plainProtocol(observed) });
  },
};

const proxy: PortSetting = {
  ...annotated("proxy-protocol"),
  isProtocol: true,
  show: (port) => (isProxied(port) ? port.pool.protocol : "off"),
  keep: (desired, observed) =>
    withPool(desired, { protocol: isProxied(observed) ? observed.pool.protocol : plainProtocol(desired) }),
};

const ofListener = (field: keyof ListenerFields) => ({
  show: ({ listener }: DesiredPort) => listener[field]?.toString(),
  keep: (desired: DesiredPort, observed: DesiredPort) => withListener(desired, observed, field),
});

const sourceRanges: PortSetting = {
  ...ofListener("allowed_cidrs"),
  name: "source-ranges",
  source: "spec.loadBalancerSourceRanges",
  asked: ({ service }) => service.sourceRanges.map(({ cidr }) => cidr),
  show: ({ listener: { allowed_cidrs: ranges = [] } }) =>
    ranges.every(isEveryone) ? "everyone" : ranges.toSorted().join(", "),
};

const method: PortSetting = {
  ...annotated("lb-method", ({ config }) => config.method),
  show: ({ pool }) => pool.lb_algorithm,
  keep: (desired, { pool }) => withPool(desired, { lb_algorithm: pool.lb_algorithm }),
};

const affinity: PortSetting = {
  name: "session-affinity",
  source: "spec.sessionAffinity",
  asked: ({ service }) => service.clientAffinity,
  show: ({ pool }) => pool.session_persistence?.type ?? "none",
  keep: (desired, { pool }) => withPool(desired, { session_persistence: pool.session_persistence }),
};

const monitor: PortSetting = {
  ...annotated("enable-health-monitor", ({ config, service }) => [
    config.createMonitor,
    service.healthCheckNodePort !== undefined,
  ]),
  name: "health-monitor",
  show({ monitor, monitorPort }, { service }) {
    // Nothing answers on that port any more, so holding on to it would take every member out.
    if (monitorPort && !service.healthCheckNodePort) return undefined;
    if (!monitor) return "none";
    return [monitor.type, monitor.http_method, monitor.url_path, monitor.expected_codes]
      .filter(Boolean)
      .join(" ");
  },
  keep: (desired, observed, { service }) => ({
    ...desired,
    monitor: observed.monitor && {
      ...observed.monitor,
      ...(desired.monitor && known(desired.monitor, "delay", "timeout", "max_retries", "max_retries_down")),
    },
    monitorPort: observed.monitorPort && service.healthCheckNodePort,
  }),
};

type MonitorTiming = "delay" | "timeout" | "max_retries" | "max_retries_down";

const ofMonitor = (
  name: keyof Annotations,
  field: MonitorTiming,
  setting: keyof LoadBalancerConfig,
): PortSetting => ({
  ...annotated(name, ({ config }) => config[setting]),
  show: ({ monitor }) => monitor?.[field].toString(),
  keep: (desired, { monitor }) => ({
    ...desired,
    monitor: desired.monitor && { ...desired.monitor, ...(monitor && known(monitor, field)) },
  }),
});

/** In the order in which they are applied. */
export const PORT_SETTINGS: readonly PortSetting[] = [
  protocol,
  proxy,
  {
    ...annotated("default-tls-container-ref", ({ tlsReference }) => tlsReference),
    ...ofListener("default_tls_container_ref"),
  },
  { ...annotated("connection-limit"), ...ofListener("connection_limit") },
  { ...annotated("timeout-client-data"), ...ofListener("timeout_client_data") },
  { ...annotated("timeout-member-data"), ...ofListener("timeout_member_data") },
  { ...annotated("timeout-member-connect"), ...ofListener("timeout_member_connect") },
  { ...annotated("timeout-tcp-inspect"), ...ofListener("timeout_tcp_inspect") },
  sourceRanges,
  method,
  affinity,
  monitor,
  ofMonitor("health-monitor-delay", "delay", "monitorDelayMs"),
  ofMonitor("health-monitor-timeout", "timeout", "monitorTimeoutMs"),
  ofMonitor("health-monitor-max-retries", "max_retries", "monitorMaxRetries"),
  ofMonitor("health-monitor-max-retries-down", "max_retries_down", "monitorMaxRetriesDown"),
];
