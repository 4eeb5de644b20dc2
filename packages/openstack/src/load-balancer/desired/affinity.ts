import type { Notice } from "@mooring/core";
import { ignoredSetting, type ServicePort } from "@mooring/core/driver";
import type { Offer } from "./service.ts";

// OVN keeps a client on one member only if the pool has a timeout, and Octavia refuses a timeout on a TCP pool.
// Hashing by the client's address alone is no way out, since the provider refuses every method but SOURCE_IP_PORT.

/** What Kubernetes gives a Service by default. */
const TIMEOUT_SECONDS = 10_800;

export function desiredPersistence({ protocol }: ServicePort, { service, features }: Offer) {
  if (!service.clientAffinity) return null;
  return {
    type: "SOURCE_IP",
    ...(features.ovn && protocol !== "TCP" && { persistence_timeout: TIMEOUT_SECONDS }),
  };
}

export function affinityWarnings({ service, features }: Offer): Notice[] {
  if (!features.ovn || !service.clientAffinity || !service.ports.some(({ protocol }) => protocol === "TCP"))
    return [];
  const problem =
    "has sessionAffinity ClientIP, which the OVN provider cannot keep on TCP ports, so a client's connections spread over the Nodes";
  return [
    ignoredSetting(service, problem, "Remove it, keep sessions in the ingress, or use the amphora provider."),
  ];
}
