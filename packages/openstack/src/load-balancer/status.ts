import type { LoadBalancerStatus } from "@mooring/core";
import { canonicalIP, familyOf, type ServiceIdentity } from "@mooring/core/driver";
import type { LoadBalancerConfig } from "../config/types.ts";
import { type Annotations, INTERNAL, keyOf } from "./annotations.ts";
import type { Candidate } from "./find.ts";
import type { Tree } from "./observe/tree.ts";
import { proxyOf } from "./spec.ts";

/** The floating IP or else the balancer's own address, then any of the other family. */
export function addressesOf({
  balancer,
  floatingIPs,
}: Pick<Candidate, "balancer" | "floatingIPs">): string[] {
  const additional = balancer.additional_vips?.map(({ ip_address }) => ip_address) ?? [];
  return [floatingIPs[0]?.floating_ip_address ?? balancer.vip_address, ...additional].flatMap((ip) =>
    ip ? [canonicalIP(ip)] : [],
  );
}

export function statusOf(
  candidate: Candidate,
  annotations: Annotations,
  config: LoadBalancerConfig,
  isProxied = proxyOf(annotations) !== undefined,
): LoadBalancerStatus {
  if (annotations.hostname) return { ingress: [{ hostname: annotations.hostname }] };
  const addresses = addressesOf(candidate);
  // With `VIP`, kube-proxy would take pods' traffic past the balancer, and it would lack the PROXY header.
  if (!isProxied) return { ingress: addresses.map((ip) => ({ ip, ipMode: "VIP" })) };
  if (!config.enableIngressHostname) return { ingress: addresses.map((ip) => ({ ip, ipMode: "Proxy" })) };
  return {
    ingress: addresses.map((ip) => ({
      hostname: `${ip.replaceAll(":", "-")}.${config.ingressHostnameSuffix}`,
    })),
  };
}

export const speaksProxy = ({ own, pools }: Pick<Tree, "own" | "pools">) =>
  own.some(({ default_pool_id }) => pools.get(default_pool_id ?? "")?.protocol.startsWith("PROXY"));

/** The status of the balancer as it is, or `undefined` if that is not yet fit to be published. */
export function servedStatusOf(
  candidate: Candidate,
  tree: Tree,
  service: ServiceIdentity,
  annotations: Annotations,
  config: LoadBalancerConfig,
): LoadBalancerStatus | undefined {
  const [address = ""] = addressesOf(candidate);
  const isInternal = config.internal || annotations[INTERNAL] === true || familyOf(address) === "IPv6";
  const isAskedFor =
    isInternal === (candidate.floatingIPs.length === 0) && (service.loadBalancerIP ?? address) === address;
  const lacksHostname = !annotations.hostname && service.annotations[keyOf("hostname")]?.trim();
  const serves = tree.own.some(({ default_pool_id }) => default_pool_id);
  if (!serves || lacksHostname || !(isAskedFor || service.publishedIPs.includes(address))) return undefined;
  return statusOf(candidate, annotations, config, speaksProxy(tree));
}

/** The Go controller finds the balancer by these after a move back. */
export function annotationsOf(candidate: Candidate): Record<string, string | null> {
  return {
    [keyOf("load-balancer-id")]: candidate.balancer.id,
    [keyOf("load-balancer-address")]: addressesOf(candidate)[0] ?? null,
  };
}
