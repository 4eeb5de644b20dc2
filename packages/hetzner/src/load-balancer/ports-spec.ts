import type { Notice, Skipped } from "@mooring/core";
import {
  invalidService,
  type ServiceFacts,
  type ServicePort,
  unsupportedService,
} from "@mooring/core/driver";
import type { WireService } from "../api/balancers.ts";
import { type Annotations, keyOf } from "./annotations.ts";
import { toHealthCheck } from "./health-check.ts";
import { inertAnnotations } from "./ignored.ts";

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
