import type { Notice, Skipped } from "@mooring/core";
import {
  ignoredSetting,
  invalidService,
  type ServiceFacts,
  type ServicePort,
  unsupportedService,
} from "@mooring/core/driver";
import type { WireService } from "../../api/balancers.ts";
import { type AnnotationName, type Annotations, keyOf } from "../annotations.ts";

/** Hetzner calls a port a service. This one is whole, so that a removed annotation goes back to its default. */
export type DesiredPort = WireService;

export interface ManagedCertificate {
  readonly name: string;
  /** Sorted. */
  readonly domains: readonly string[];
  readonly staging: boolean;
}

export interface DesiredPorts {
  /** Without their certificates, whose IDs only the cloud knows. */
  readonly ports: readonly DesiredPort[];
  /** IDs or names. */
  readonly uploadedCertificates: readonly string[];
  readonly managedCertificate: ManagedCertificate | undefined;
  readonly skipped: readonly Skipped[];
  readonly warnings: readonly Notice[];
}

/** Hetzner's own defaults. */
export const HTTP_DEFAULTS = { cookie_name: "HCLBSTICKY", cookie_lifetime: 300, timeout_idle: 50 };
export const PROBE_DEFAULTS = { domain: null, path: "/", status_codes: ["2??", "3??"], tls: false };
const TIMING_DEFAULTS = { interval: 15, timeout: 10, retries: 3 };

/** The path at which kube-proxy says whether its Node has a pod of the Service. */
export const KUBE_PROXY_PATH = "/healthz";

// The annotations that act only with HTTP, with a managed certificate, with HTTPS, and with an HTTP probe.
const HTTP: AnnotationName[] = [
  "http-sticky-sessions",
  "http-cookie-name",
  "http-cookie-lifetime",
  "http-timeout-idle",
];
const MANAGED: AnnotationName[] = [
  "http-managed-certificate-name",
  "http-managed-certificate-domains",
  "http-managed-certificate-acme-staging",
];
const HTTPS: AnnotationName[] = ["http-redirect-http", "certificate-type", "http-certificates", ...MANAGED];
const HTTP_PROBE: AnnotationName[] = [
  "health-check-http-domain",
  "health-check-http-path",
  "health-check-http-validate-certificate",
  "http-status-codes",
];

const [INTERVAL, TIMEOUT] = ["health-check-interval", "health-check-timeout"] as const;
const ANY_PROBE: AnnotationName[] = [
  "health-check-port",
  INTERVAL,
  TIMEOUT,
  "health-check-retries",
  ...HTTP_PROBE,
];

export function parsePorts(service: ServiceFacts, annotations: Annotations): DesiredPorts {
  const tcp = service.ports.filter(({ protocol }) => protocol === "TCP");
  const hint = "Expose UDP and SCTP another way, such as through a NodePort Service.";
  if (tcp.length === 0)
    throw unsupportedService(service, "has no TCP port, and Hetzner balances only TCP", hint);
  const redirected = redirectedPort(service, tcp, annotations);
  const ports = tcp.map((port) => parsePort(service, port, annotations, port === redirected));
  const source = annotations.protocol === "https" && (annotations["certificate-type"] ?? "uploaded");
  return {
    ports,
    uploadedCertificates: source === "uploaded" ? uploadedCertificates(service, annotations) : [],
    managedCertificate: source === "managed" ? managedCertificate(service, annotations) : undefined,
    skipped: service.ports
      .filter((port) => !tcp.includes(port))
      .map(({ port, protocol }) => ({
        code: "unsupported-port",
        message: `Port ${port}/${protocol} of Service ${service.key} is left out, because Hetzner balances only TCP.`,
        hint,
        retryable: false,
      })),
    warnings: inertAnnotations(service, annotations, ports[0]?.health_check.protocol === "http"),
  };
}

/** The order of the keys is part of a mark: the ledger names a refused port by a digest of its JSON. */
function parsePort(
  service: ServiceFacts,
  port: ServicePort,
  annotations: Annotations,
  redirects: boolean,
): DesiredPort {
  const { protocol = "tcp" } = annotations;
  const http = {
    cookie_name: annotations["http-cookie-name"] ?? HTTP_DEFAULTS.cookie_name,
    cookie_lifetime: annotations["http-cookie-lifetime"] ?? HTTP_DEFAULTS.cookie_lifetime,
    timeout_idle: annotations["http-timeout-idle"] ?? HTTP_DEFAULTS.timeout_idle,
    sticky_sessions: annotations["http-sticky-sessions"] ?? false,
    ...(protocol === "https" && { redirect_http: redirects }),
  };
  return {
    protocol,
    listen_port: port.port,
    destination_port: port.nodePort,
    proxyprotocol: annotations["uses-proxyprotocol"] ?? false,
    health_check: parseHealthCheck(service, port, annotations),
    ...(protocol !== "tcp" && { http }),
  };
}

/** A plain TCP probe of the node port, unless the annotations or `externalTrafficPolicy` ask for more. */
function parseHealthCheck(service: ServiceFacts, { nodePort }: ServicePort, annotations: Annotations) {
  const timing = {
    interval: annotations[INTERVAL] ?? TIMING_DEFAULTS.interval,
    timeout: annotations[TIMEOUT] ?? TIMING_DEFAULTS.timeout,
    retries: annotations["health-check-retries"] ?? TIMING_DEFAULTS.retries,
  };
  const { "health-check-protocol": chosen, "health-check-port": chosenPort, protocol = "tcp" } = annotations;
  const isSet = (name: AnnotationName) => annotations[name] !== undefined;
  // kube-proxy does not speak PROXY. Its node port fails on a Node without pods, so a plain probe works too.
  const asksKubeProxy =
    !chosen && !chosenPort && !HTTP_PROBE.some(isSet) && !annotations["uses-proxyprotocol"];
  if (service.healthCheckNodePort && asksKubeProxy) {
    const http = { ...PROBE_DEFAULTS, path: KUBE_PROXY_PATH };
    return { protocol: "http", port: service.healthCheckNodePort, ...timing, http };
  }
  const common = { port: chosenPort ?? nodePort, ...timing };
  if ((chosen ?? (ANY_PROBE.some(isSet) ? protocol : "tcp")) === "tcp") return { protocol: "tcp", ...common };
  const http = {
    domain: annotations["health-check-http-domain"] ?? PROBE_DEFAULTS.domain,
    path: annotations["health-check-http-path"] ?? PROBE_DEFAULTS.path,
    status_codes: annotations["http-status-codes"] ?? PROBE_DEFAULTS.status_codes,
    tls: chosen === "https" || annotations["health-check-http-validate-certificate"] === true,
  };
  return { protocol: "http", ...common, http };
}

/**
 * Hetzner refuses a timeout that is longer than the interval, so the weaker of the two gives way: a variable to an
 * annotation, and the default to either. Empty if the two fit as they are.
 */
export function probeTiming(service: ServiceFacts, own: Annotations, defaults: Annotations): Annotations {
  const interval = own[INTERVAL] ?? defaults[INTERVAL] ?? TIMING_DEFAULTS.interval;
  const timeout = own[TIMEOUT] ?? defaults[TIMEOUT] ?? TIMING_DEFAULTS.timeout;
  if (timeout <= interval) return {};
  if (own[INTERVAL] && own[TIMEOUT]) {
    const problem = `has a health check timeout of ${timeout} s and an interval of ${interval} s, but Hetzner refuses a timeout that is longer than the interval`;
    throw invalidService(service, problem, `Set ${keyOf(TIMEOUT)} to ${interval}s or less, or remove it.`);
  }
  const intervalCounts = own[INTERVAL] ?? (own[TIMEOUT] ? undefined : defaults[INTERVAL]);
  return intervalCounts ? { [TIMEOUT]: interval } : { [INTERVAL]: timeout };
}

function redirectedPort(service: ServiceFacts, ports: readonly ServicePort[], annotations: Annotations) {
  if (annotations.protocol !== "https" || !annotations["http-redirect-http"]) return undefined;
  if (ports.some(({ port }) => port === 80)) {
    const hint = `Remove port 80 from the Service: with ${keyOf("http-redirect-http")}, the balancer answers there itself.`;
    throw invalidService(service, "redirects port 80 and also lists it", hint);
  }
  return ports.find(({ port }) => port === 443) ?? ports[0];
}

function uploadedCertificates(service: ServiceFacts, annotations: Annotations): string[] {
  if (annotations["http-certificates"]) return annotations["http-certificates"];
  const hint = `Set ${keyOf("http-certificates")}, or ${keyOf("certificate-type")} to "managed". To pass TLS through, use the protocol tcp.`;
  throw invalidService(service, "uses HTTPS without a certificate", hint);
}

function managedCertificate(service: ServiceFacts, annotations: Annotations): ManagedCertificate {
  const domains = annotations["http-managed-certificate-domains"];
  if (!domains) {
    const hint = `Set ${keyOf("http-managed-certificate-domains")}.`;
    throw invalidService(service, "asks for a managed certificate without domains", hint);
  }
  return {
    name: annotations["http-managed-certificate-name"] ?? `ccm-managed-certificate-${service.uid}`,
    domains: [...new Set(domains)].sort(),
    staging: annotations["http-managed-certificate-acme-staging"] ?? false,
  };
}

/** Warns of annotations that only act together with another. */
function inertAnnotations(service: ServiceFacts, annotations: Annotations, probesHTTP: boolean): Notice[] {
  const { protocol = "tcp", "certificate-type": certificateType = "uploaded" } = annotations;
  const https = protocol === "https";
  const rules: [inert: boolean, names: AnnotationName[], needs: AnnotationName, value: string][] = [
    [protocol === "tcp", HTTP, "protocol", "http or https"],
    [!https, HTTPS, "protocol", "https"],
    [https && certificateType === "uploaded", MANAGED, "certificate-type", "managed"],
    [https && certificateType === "managed", ["http-certificates"], "certificate-type", "uploaded"],
    [!probesHTTP, HTTP_PROBE, "health-check-protocol", "http or https"],
  ];
  return rules.flatMap(([inert, names, needs, value]) => {
    const hint = `Set ${keyOf(needs)} to ${value}, or remove it.`;
    return names
      .filter((name) => inert && annotations[name])
      .map((name) => ignoredSetting(service, `has ${keyOf(name)}, which has no effect`, hint));
  });
}
