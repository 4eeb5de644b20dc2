import { invalidService, type ServiceFacts, type ServicePort } from "@mooring/core/driver";
import type { WireService } from "../api/balancers.ts";
import { type AnnotationName, type Annotations, keyOf } from "./annotations.ts";

export const HTTP_PROBE: AnnotationName[] = [
  "health-check-http-domain",
  "health-check-http-path",
  "health-check-http-validate-certificate",
  "http-status-codes",
];
const ANY_PROBE: AnnotationName[] = [
  "health-check-port",
  "health-check-interval",
  "health-check-timeout",
  "health-check-retries",
  ...HTTP_PROBE,
];

const DEFAULT_INTERVAL = 15;
const DEFAULT_TIMEOUT = 10;

/** The path at which kube-proxy says whether its Node has a pod of the Service. */
export const KUBE_PROXY_PATH = "/healthz";

/**
 * Hetzner refuses a timeout that is longer than the interval, so the weaker of the two gives way: a variable to an
 * annotation, and the default to either. Empty if the two fit as they are.
 */
export function probeTiming(service: ServiceFacts, own: Annotations, defaults: Annotations): Annotations {
  const [INTERVAL, TIMEOUT] = ["health-check-interval", "health-check-timeout"] as const;
  const interval = own[INTERVAL] ?? defaults[INTERVAL] ?? DEFAULT_INTERVAL;
  const timeout = own[TIMEOUT] ?? defaults[TIMEOUT] ?? DEFAULT_TIMEOUT;
  if (timeout <= interval) return {};
  if (own[INTERVAL] && own[TIMEOUT]) {
    throw invalidService(
      service,
      `has a health check timeout of ${timeout} s and an interval of ${interval} s, but Hetzner refuses a timeout that is longer than the interval`,
      `Set ${keyOf(TIMEOUT)} to ${interval}s or less, or remove it.`,
    );
  }
  const intervalCounts = own[INTERVAL] ?? (own[TIMEOUT] ? undefined : defaults[INTERVAL]);
  return intervalCounts ? { [TIMEOUT]: interval } : { [INTERVAL]: timeout };
}

/** A plain TCP probe of the node port, unless the annotations or `externalTrafficPolicy` ask for more. */
export function toHealthCheck(
  service: ServiceFacts,
  port: ServicePort,
  annotations: Annotations,
): WireService["health_check"] {
  const timing = {
    interval: annotations["health-check-interval"] ?? DEFAULT_INTERVAL,
    timeout: annotations["health-check-timeout"] ?? DEFAULT_TIMEOUT,
    retries: annotations["health-check-retries"] ?? 3,
  };
  const { "health-check-protocol": chosen, "health-check-port": chosenPort, protocol = "tcp" } = annotations;
  const isSet = (name: AnnotationName) => annotations[name] !== undefined;
  const probe = { domain: null, path: "/", status_codes: ["2??", "3??"], tls: false };
  // kube-proxy does not speak PROXY. Its node port fails on a Node without pods, so a plain probe works too.
  const asksKubeProxy =
    !chosen && !chosenPort && !HTTP_PROBE.some(isSet) && !annotations["uses-proxyprotocol"];
  if (service.healthCheckNodePort && asksKubeProxy) {
    return {
      protocol: "http",
      port: service.healthCheckNodePort,
      ...timing,
      http: { ...probe, path: KUBE_PROXY_PATH },
    };
  }
  const common = { port: chosenPort ?? port.nodePort, ...timing };
  if ((chosen ?? (ANY_PROBE.some(isSet) ? protocol : "tcp")) === "tcp") return { protocol: "tcp", ...common };
  const http = {
    domain: annotations["health-check-http-domain"] ?? probe.domain,
    path: annotations["health-check-http-path"] ?? probe.path,
    status_codes: annotations["http-status-codes"] ?? probe.status_codes,
    tls: chosen === "https" || annotations["health-check-http-validate-certificate"] === true,
  };
  return { protocol: "http", ...common, http };
}
