import { isDeepStrictEqual } from "node:util";
import type { ServiceFacts } from "@mooring/core/driver";
import type { WireBalancer, WireService } from "../../api/balancers.ts";
import { keyOf } from "../annotations.ts";
import { KUBE_PROXY_PATH } from "../health-check.ts";
import { readHolds } from "../ledger.ts";
import { readMark } from "../marks.ts";

/** A port's settings, flat and in one spelling. `undefined` is one that its protocol or its probe does not have. */
export function settingsOf({ protocol, proxyprotocol, http, health_check: check }: WireService) {
  const ifHTTP = <T>(value: T) => (protocol === "tcp" ? undefined : value);
  const ifHTTPS = <T>(value: T) => (protocol === "https" ? value : undefined);
  const ifProbed = <T>(value: T) => (check.protocol === "tcp" ? undefined : value);
  return {
    protocol,
    "uses-proxyprotocol": proxyprotocol,
    "http-sticky-sessions": ifHTTP(http?.sticky_sessions ?? false),
    "http-cookie-name": ifHTTP(http?.cookie_name ?? "HCLBSTICKY"),
    "http-cookie-lifetime": ifHTTP(http?.cookie_lifetime ?? 300),
    "http-timeout-idle": ifHTTP(http?.timeout_idle ?? 50),
    "http-redirect-http": ifHTTPS(http?.redirect_http ?? false),
    certificates: ifHTTPS(http?.certificates?.toSorted((a, b) => a - b) ?? []),
    "health-check-protocol": check.protocol,
    "health-check-port": check.port,
    "health-check-interval": check.interval,
    "health-check-timeout": check.timeout,
    "health-check-retries": check.retries,
    "health-check-http-domain": ifProbed(check.http?.domain || null),
    "health-check-http-path": ifProbed(check.http?.path ?? "/"),
    "health-check-http-validate-certificate": ifProbed(check.http?.tls ?? false),
    "http-status-codes": ifProbed(check.http?.status_codes?.toSorted() ?? ["2??", "3??"]),
  };
}

export type PortSetting = keyof ReturnType<typeof settingsOf>;

/** The settings that both have, with different values. */
export function differingSettings(actual: WireService, wanted: WireService): PortSetting[] {
  const [before, after] = [settingsOf(actual), settingsOf(wanted)];
  return (Object.keys(after) as PortSetting[]).filter(
    (name) =>
      before[name] !== undefined &&
      after[name] !== undefined &&
      !isDeepStrictEqual(before[name], after[name]),
  );
}

/** The wanted port, but with some settings as the actual one has them. */
export function keeping(
  wanted: WireService,
  actual: WireService,
  isKept: (setting: PortSetting) => boolean,
): WireService {
  if (!differingSettings(actual, wanted).some(isKept)) return wanted;
  const [now, next] = [settingsOf(actual), settingsOf(wanted)];
  function pick<Name extends PortSetting>(name: Name) {
    return next[name] === undefined || (isKept(name) && now[name] !== undefined) ? now[name] : next[name];
  }
  const [protocol, probe] = [pick("protocol"), pick("health-check-protocol")];
  // A kept timeout may not fit an interval that was edited, or the other way round.
  const isTimingKept = isKept("health-check-interval") && isKept("health-check-timeout");
  const fits = isTimingKept || pick("health-check-timeout") <= pick("health-check-interval");
  const [interval, timeout] = [pick("health-check-interval"), pick("health-check-timeout")];
  const timing = isKept("health-check-interval")
    ? { interval: fits ? interval : timeout, timeout }
    : { interval, timeout: fits ? timeout : interval };
  const http = {
    sticky_sessions: pick("http-sticky-sessions"),
    cookie_name: pick("http-cookie-name"),
    cookie_lifetime: pick("http-cookie-lifetime"),
    timeout_idle: pick("http-timeout-idle"),
    ...(protocol === "https" && {
      redirect_http: pick("http-redirect-http"),
      certificates: pick("certificates"),
    }),
  };
  const httpProbe = {
    domain: pick("health-check-http-domain"),
    path: pick("health-check-http-path"),
    tls: pick("health-check-http-validate-certificate"),
    status_codes: pick("http-status-codes"),
  };
  return {
    protocol,
    listen_port: wanted.listen_port,
    destination_port: wanted.destination_port,
    proxyprotocol: pick("uses-proxyprotocol"),
    health_check: {
      protocol: probe,
      port: pick("health-check-port"),
      ...timing,
      retries: pick("health-check-retries"),
      ...(probe !== "tcp" && { http: httpProbe }),
    },
    ...(protocol !== "tcp" && { http }),
  };
}

export function withCertificates(
  services: readonly WireService[],
  certificates: readonly number[],
): WireService[] {
  return services.map((service) =>
    service.protocol === "https"
      ? { ...service, http: { ...service.http, certificates: [...certificates] } }
      : service,
  );
}

/** Where Kubernetes allocates node ports unless it is told otherwise. */
const FIRST_NODE_PORT = 30_000;

/** The balancer's ports that the Service lists, each with the Service's node ports and otherwise as it is. */
export function followNodePorts({ services, labels }: WireBalancer, service: ServiceFacts): WireService[] {
  // A probe that is held, or that is not ours yet, may have been set up by hand.
  const isOurProbe = readMark(labels) !== undefined && readHolds(labels).size === 0;
  return services.flatMap((actual) => {
    const listed = service.ports.find(
      ({ protocol, port }) => protocol === "TCP" && port === actual.listen_port,
    );
    if (!listed) return [];
    const { health_check: check, destination_port: before } = actual;
    const probing = (changes: Partial<typeof check>) => ({
      ...actual,
      destination_port: listed.nodePort,
      health_check: { ...check, ...changes },
    });
    if (service.annotations[keyOf("health-check-port")]?.trim() === String(check.port)) return probing({});
    if (check.port === before) return probing({ port: listed.nodePort });
    const isNodePort = check.port >= FIRST_NODE_PORT || before < FIRST_NODE_PORT;
    if (check.protocol === "tcp" || check.http?.path !== KUBE_PROXY_PATH || !isNodePort) return probing({});
    if (service.healthCheckNodePort) return probing({ port: service.healthCheckNodePort });
    // kube-proxy has closed the port that is probed.
    return probing(isOurProbe ? { protocol: "tcp", port: listed.nodePort } : {});
  });
}
