import type { LoadBalancerStatus } from "@mooring/core";
import { canonicalIP } from "@mooring/core/internal";
import type { LoadBalancerConfig } from "../config/types.ts";
import { type Annotations, keyOf } from "./annotations.ts";
import type { Candidate } from "./find.ts";
import { proxyOf } from "./spec.ts";

/** The floating IP or else the balancer's own address, then any of the other family. */
export function addressesOf({ balancer, floatingIPs }: Candidate): string[] {
  const additional = balancer.additional_vips?.map(({ ip_address }) => ip_address) ?? [];
  return [floatingIPs[0]?.floating_ip_address ?? balancer.vip_address, ...additional].flatMap((ip) =>
    ip ? [canonicalIP(ip)] : [],
  );
}

export function statusOf(
  candidate: Candidate,
  annotations: Annotations,
  config: LoadBalancerConfig,
): LoadBalancerStatus {
  if (annotations.hostname) return { ingress: [{ hostname: annotations.hostname }] };
  const addresses = addressesOf(candidate);
  // With `VIP`, kube-proxy would take pods' traffic past the balancer, and it would lack the PROXY header.
  if (!proxyOf(annotations)) return { ingress: addresses.map((ip) => ({ ip, ipMode: "VIP" })) };
  if (!config.enableIngressHostname) return { ingress: addresses.map((ip) => ({ ip, ipMode: "Proxy" })) };
  return {
    ingress: addresses.map((ip) => ({
      hostname: `${ip.replaceAll(":", "-")}.${config.ingressHostnameSuffix}`,
    })),
  };
}

/** The Go controller finds the balancer by these after a move back. */
export function annotationsOf(candidate: Candidate): Record<string, string | null> {
  return {
    [keyOf("load-balancer-id")]: candidate.balancer.id,
    [keyOf("load-balancer-address")]: addressesOf(candidate)[0] ?? null,
  };
}
