import type { ServiceFacts, ServicePort } from "@mooring/core/driver";
import type { WireService } from "../api/balancers.ts";
import type { AnnotationName, Annotations } from "./annotations.ts";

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

/** A plain TCP probe of the node port, unless the annotations or `externalTrafficPolicy` ask for more. */
export function toHealthCheck(
  service: ServiceFacts,
  port: ServicePort,
  annotations: Annotations,
): WireService["health_check"] {
  const timing = {
    interval: annotations["health-check-interval"] ?? 15,
    timeout: annotations["health-check-timeout"] ?? 10,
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
      http: { ...probe, path: "/healthz" },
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
