import type { WireListener } from "../../api/octavia.ts";
import { type Annotations, keyOf } from "../annotations.ts";
import type { Tree } from "../observe/tree.ts";
import type { ListenerFields, PortShape } from "../port-shape.ts";
import { EVERYONE } from "../source-ranges.ts";
import type { BalancerSpec } from "../spec.ts";
import { portOf } from "./members.ts";

/** One thing about a port that a takeover can hold. */
export interface PortSetting {
  /** Part of a mark, like what `asked` returns. */
  readonly name: string;
  readonly source: string;
  /** Clients and pods must agree on it, so a port that is added gets it as the others have it. */
  readonly isProtocol?: boolean;
  asked(spec: BalancerSpec): unknown;
  /** `undefined` where the port has no such setting, or the setting has to follow the backends. */
  show(port: PortShape, spec: BalancerSpec): string | undefined;
  keep(wanted: PortShape, present: PortShape, spec: BalancerSpec): PortShape;
}

/** A listener and its pool as they are, in the terms in which a Service's ports are wanted. */
export function presentPort(tree: Tree, listener: WireListener, index: number): PortShape | undefined {
  const pool = tree.pools.get(listener.default_pool_id ?? "");
  if (!pool) return undefined;
  const [member] = tree.members.get(pool.id) ?? [];
  const monitor = tree.monitors.get(pool.healthmonitor_id ?? "");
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
      session_persistence: pool.session_persistence ?? null,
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

const spelled = ({ service }: BalancerSpec, name: keyof Annotations) =>
  service.annotations[keyOf(name)] ?? null;

/** A setting that goes by the name of its annotation. `besides` is what else decides it. */
const annotated = (name: keyof Annotations, besides: (spec: BalancerSpec) => unknown = () => null) => ({
  name,
  source: keyOf(name),
  asked: (spec: BalancerSpec) => [spelled(spec, name), besides(spec) ?? null],
});

function withListener(wanted: PortShape, present: PortShape, ...fields: (keyof ListenerFields)[]): PortShape {
  const others = Object.entries(wanted.listener).filter(([field]) => !fields.some((kept) => kept === field));
  const { connection_limit } = wanted.listener;
  const listener = { connection_limit, ...Object.fromEntries(others), ...known(present.listener, ...fields) };
  return { ...wanted, listener };
}

const withPool = (port: PortShape, fields: Partial<PortShape["pool"]>): PortShape => ({
  ...port,
  pool: { ...port.pool, ...fields },
});

export const isProxied = ({ pool }: PortShape) => pool.protocol.startsWith("PROXY");

/** What the pool would speak without PROXY. */
const plainProtocol = (port: PortShape) =>
  isProxied(port) ? port.listenerProtocol.replace("TERMINATED_HTTPS", "HTTP") : port.pool.protocol;

const protocol: PortSetting = {
  name: "protocol",
  source: `${keyOf("x-forwarded-for")} or ${keyOf("default-tls-container-ref")}`,
  isProtocol: true,
  asked: (spec) => [spelled(spec, "x-forwarded-for"), spec.tlsReference !== undefined],
  show(port) {
    const forwards = port.listener.insert_headers?.["X-Forwarded-For"] === "true";
    return `${port.listenerProtocol} to ${plainProtocol(port)}${forwards ? " with X-Forwarded-For" : ""}`;
  },
  keep(wanted, present) {
    const kept =
      wanted.listenerProtocol === present.listenerProtocol
        ? withListener(wanted, present, "insert_headers")
        : withListener(wanted, present, "insert_headers", "default_tls_container_ref");
    const port = { ...kept, listenerProtocol: present.listenerProtocol };
    return isProxied(wanted) ? port : withPool(port, { protocol: plainProtocol(present) });
  },
};

const proxy: PortSetting = {
  ...annotated("proxy-protocol"),
  isProtocol: true,
  show: (port) => (isProxied(port) ? port.pool.protocol : "off"),
  keep: (wanted, present) =>
    withPool(wanted, { protocol: isProxied(present) ? present.pool.protocol : plainProtocol(wanted) }),
};

const ofListener = (field: keyof ListenerFields) => ({
  show: ({ listener }: PortShape) => listener[field]?.toString(),
  keep: (wanted: PortShape, present: PortShape) => withListener(wanted, present, field),
});

const sourceRanges: PortSetting = {
  ...ofListener("allowed_cidrs"),
  name: "source-ranges",
  source: "spec.loadBalancerSourceRanges",
  asked: ({ service }) => service.sourceRanges.map(({ cidr }) => cidr),
  show: ({ listener: { allowed_cidrs: ranges = [] } }) =>
    ranges.every((cidr) => Object.values(EVERYONE).includes(cidr))
      ? "everyone"
      : ranges.toSorted().join(", "),
};

const method: PortSetting = {
  ...annotated("lb-method", ({ config }) => config.method),
  show: ({ pool }) => pool.lb_algorithm,
  keep: (wanted, { pool }) => withPool(wanted, { lb_algorithm: pool.lb_algorithm }),
};

const affinity: PortSetting = {
  name: "session-affinity",
  source: "spec.sessionAffinity",
  asked: ({ service }) => service.clientAffinity,
  show: ({ pool }) => pool.session_persistence?.type ?? "none",
  keep: (wanted, { pool }) => withPool(wanted, { session_persistence: pool.session_persistence }),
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
  keep: (wanted, present, { service }) => ({
    ...wanted,
    monitor: present.monitor && {
      ...present.monitor,
      ...(wanted.monitor && known(wanted.monitor, "delay", "timeout", "max_retries", "max_retries_down")),
    },
    monitorPort: present.monitorPort && service.healthCheckNodePort,
  }),
};

const ofMonitor = (field: "delay" | "timeout" | "max_retries" | "max_retries_down") => ({
  show: ({ monitor }: PortShape) => monitor?.[field].toString(),
  keep: (wanted: PortShape, present: PortShape): PortShape => ({
    ...wanted,
    monitor: wanted.monitor && { ...wanted.monitor, ...(present.monitor && known(present.monitor, field)) },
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
  { ...annotated("health-monitor-delay", ({ config }) => config.monitorDelayMs), ...ofMonitor("delay") },
  {
    ...annotated("health-monitor-timeout", ({ config }) => config.monitorTimeoutMs),
    ...ofMonitor("timeout"),
  },
  {
    ...annotated("health-monitor-max-retries", ({ config }) => config.monitorMaxRetries),
    ...ofMonitor("max_retries"),
  },
  {
    ...annotated("health-monitor-max-retries-down", ({ config }) => config.monitorMaxRetriesDown),
    ...ofMonitor("max_retries_down"),
  },
];
