import type { Notice, Skipped } from "@mooring/core";
import {
  annotationKey,
  ignoredSetting,
  invalidService,
  type ServiceFacts,
  type ServicePort,
  unsupportedService,
} from "@mooring/core/driver";
import type { WireService } from "../api/balancers.ts";
import { ANNOTATIONS, type Annotations } from "./annotations.ts";

export interface ManagedCertificate {
  readonly name: string;
  /** Sorted. */
  readonly domains: readonly string[];
  readonly staging: boolean;
}

export interface PortsSpec {
  /** Whole, so that a removed annotation goes back to its default. Certificates are filled in later. */
  readonly services: readonly WireService[];
  /** IDs or names. */
  readonly uploadedCertificates: readonly string[];
  readonly managedCertificate: ManagedCertificate | undefined;
  readonly skipped: readonly Skipped[];
  readonly warnings: readonly Notice[];
}

type Name = keyof Annotations;

const keyOf = (name: Name) => annotationKey(ANNOTATIONS, name);

const HTTP: Name[] = [
  "http-sticky-sessions",
  "http-cookie-name",
  "http-cookie-lifetime",
  "http-timeout-idle",
];
const MANAGED: Name[] = [
  "http-managed-certificate-name",
  "http-managed-certificate-domains",
  "http-managed-certificate-acme-staging",
];
const HTTPS: Name[] = ["http-redirect-http", "certificate-type", "http-certificates", ...MANAGED];
const HTTP_PROBE: Name[] = [
  "health-check-http-domain",
  "health-check-http-path",
  "health-check-http-validate-certificate",
  "http-status-codes",
];
const ANY_PROBE: Name[] = [
  "health-check-port",
  "health-check-interval",
  "health-check-timeout",
  "health-check-retries",
  ...HTTP_PROBE,
];

export function parsePorts(service: ServiceFacts, annotations: Annotations): PortsSpec {
  const ports = service.ports.filter(({ protocol }) => protocol === "TCP");
  const udpHint = "Expose UDP and SCTP another way, such as through a NodePort Service.";
  if (ports.length === 0)
    throw unsupportedService(service, "has no TCP port, and Hetzner balances only TCP", udpHint);
  const redirectsTo = redirectedPort(service, ports, annotations);
  const services = ports.map((port) => toService(service, port, annotations, port === redirectsTo));
  const managed = annotations.protocol === "https" && annotations["certificate-type"] === "managed";
  return {
    services,
    uploadedCertificates:
      annotations.protocol === "https" && !managed ? uploadedCertificates(service, annotations) : [],
    managedCertificate: managed ? managedCertificate(service, annotations) : undefined,
    skipped: service.ports
      .filter((port) => !ports.includes(port))
      .map(({ port, protocol }) => ({
        code: "unsupported-port",
        message: `Port ${port}/${protocol} of Service ${service.key} is left out, because Hetzner balances only TCP.`,
        hint: udpHint,
        retryable: false,
      })),
    warnings: inertAnnotations(service, annotations, services[0]?.health_check.protocol === "http"),
  };
}

function toService(
  service: ServiceFacts,
  port: ServicePort,
  annotations: Annotations,
  redirects: boolean,
): WireService {
  const { protocol = "tcp" } = annotations;
  const http = {
    cookie_name: annotations["http-cookie-name"] ?? "HCLBSTICKY",
    cookie_lifetime: annotations["http-cookie-lifetime"] ?? 300,
    timeout_idle: annotations["http-timeout-idle"] ?? 50,
    sticky_sessions: annotations["http-sticky-sessions"] ?? false,
    ...(protocol === "https" && { redirect_http: redirects }),
  };
  return {
    protocol,
    listen_port: port.port,
    destination_port: port.nodePort,
    proxyprotocol: annotations["uses-proxyprotocol"] ?? false,
    health_check: toHealthCheck(service, port, annotations),
    ...(protocol !== "tcp" && { http }),
  };
}

function toHealthCheck(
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
  const isSet = (name: Name) => annotations[name] !== undefined;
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
  const hint = `Set ${keyOf("http-certificates")}, or ${keyOf("certificate-type")} to "managed".`;
  throw invalidService(service, "uses HTTPS without a certificate", hint);
}

function managedCertificate(service: ServiceFacts, annotations: Annotations): ManagedCertificate {
  const domains = annotations["http-managed-certificate-domains"];
  if (!domains) {
    throw invalidService(
      service,
      "asks for a managed certificate without domains",
      `Set ${keyOf("http-managed-certificate-domains")}.`,
    );
  }
  return {
    name: annotations["http-managed-certificate-name"] ?? `ccm-managed-certificate-${service.uid}`,
    domains: [...new Set(domains)].sort(),
    staging: annotations["http-managed-certificate-acme-staging"] ?? false,
  };
}

function inertAnnotations(service: ServiceFacts, annotations: Annotations, probesHTTP: boolean): Notice[] {
  const { protocol = "tcp", "certificate-type": certificateType = "uploaded" } = annotations;
  const https = protocol === "https";
  const rules: [inert: boolean, names: Name[], needs: Name, value: string][] = [
    [protocol === "tcp", HTTP, "protocol", "http or https"],
    [!https, HTTPS, "protocol", "https"],
    [https && certificateType === "uploaded", MANAGED, "certificate-type", "managed"],
    [https && certificateType === "managed", ["http-certificates"], "certificate-type", "uploaded"],
    [!probesHTTP, HTTP_PROBE, "health-check-protocol", "http or https"],
  ];
  return rules.flatMap(([inert, names, needs, value]) =>
    names
      .filter((name) => inert && annotations[name])
      .map((name) =>
        ignoredSetting(
          service,
          `has ${keyOf(name)}, which has no effect`,
          `Set ${keyOf(needs)} to ${value}, or remove it.`,
        ),
      ),
  );
}
