import type { Notice } from "@mooring/core";
import { ignoredSetting, type ServiceFacts } from "@mooring/core/driver";
import { type AnnotationName, type Annotations, keyOf } from "./annotations.ts";
import { HTTP_PROBE } from "./health-check.ts";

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

/** Warns of annotations that only act together with another. */
export function inertAnnotations(
  service: ServiceFacts,
  annotations: Annotations,
  probesHTTP: boolean,
): Notice[] {
  const { protocol = "tcp", "certificate-type": certificateType = "uploaded" } = annotations;
  const https = protocol === "https";
  const rules: [inert: boolean, names: AnnotationName[], needs: AnnotationName, value: string][] = [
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

/** Warns of Service fields that Hetzner has nothing for. */
export function unhonouredFields(service: ServiceFacts, annotations: Annotations): Notice[] {
  const ignored = (applies: unknown, problem: string, hint: string) =>
    applies ? [ignoredSetting(service, problem, hint)] : [];
  return [
    ...ignored(
      service.loadBalancerIP,
      "has a loadBalancerIP, but Hetzner chooses a balancer's public address",
      "Remove the field.",
    ),
    ...ignored(
      service.clientAffinity,
      "has sessionAffinity: ClientIP, but a Hetzner balancer does not choose targets by client address",
      `For HTTP, use ${keyOf("http-sticky-sessions")}.`,
    ),
    ...ignored(
      annotations["use-private-ip"] && !service.families.includes("IPv4"),
      "is IPv6 only, but the private network through which the balancer reaches its targets has only IPv4",
      `Make the Service dual stack, or set ${keyOf("use-private-ip")} to "false".`,
    ),
  ];
}
