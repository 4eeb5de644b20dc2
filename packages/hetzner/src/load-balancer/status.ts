import type { LoadBalancerStatus } from "@mooring/core";
import type { WireBalancer } from "../api/balancers.ts";
import type { Annotations } from "./annotations.ts";

export function statusOf(
  { public_net, private_net }: WireBalancer,
  annotations: Annotations,
): LoadBalancerStatus {
  if (annotations.hostname) return { ingress: [{ hostname: annotations.hostname }] };
  const ipv6 = annotations["ipv6-disabled"] ? undefined : public_net.ipv6?.ip;
  const addresses = [
    ...(public_net.enabled ? [public_net.ipv4?.ip, ipv6] : []),
    ...(annotations["disable-private-ingress"] ? [] : private_net.map(({ ip }) => ip)),
  ];
  // With `VIP`, kube-proxy would take pods' traffic past the balancer, and it would lack the PROXY header.
  const ipMode = annotations["uses-proxyprotocol"] ? "Proxy" : "VIP";
  return { ingress: addresses.flatMap((ip) => (ip ? [{ ip, ipMode }] : [])) };
}
