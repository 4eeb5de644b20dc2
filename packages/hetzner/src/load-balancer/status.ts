import type { LoadBalancerStatus } from "@mooring/core";
import type { WireBalancer, WireService } from "../api/balancers.ts";
import { type AnnotationName, type Annotations, ID_ANNOTATION } from "./annotations.ts";
import { entries, readLedger } from "./marks.ts";

/** The annotations that choose what is published. */
export const STATUS_ANNOTATIONS: readonly AnnotationName[] = [
  "hostname",
  "ipv6-disabled",
  "disable-private-ingress",
];

export const annotationsOf = ({ id }: WireBalancer) => ({ [ID_ANNOTATION]: String(id) });

/** Describes the balancer as it is, or as it will be with `ports`, whatever the Service asks of it. */
export function statusOf(
  balancer: WireBalancer,
  annotations: Annotations,
  ports = ownPorts(balancer),
): LoadBalancerStatus {
  if (annotations.hostname) return { ingress: [{ hostname: annotations.hostname }] };
  const { public_net, private_net } = balancer;
  const ipv6 = annotations["ipv6-disabled"] ? undefined : public_net.ipv6?.ip;
  const addresses = [
    ...(public_net.enabled ? [public_net.ipv4?.ip, ipv6] : []),
    ...(annotations["disable-private-ingress"] ? [] : private_net.map(({ ip }) => ip)),
  ];
  // With `VIP`, kube-proxy would take pods' traffic past the balancer, and it would lack the PROXY header.
  const ipMode = ports.some(({ proxyprotocol }) => proxyprotocol) ? "Proxy" : "VIP";
  return { ingress: addresses.flatMap((ip) => (ip ? [{ ip, ipMode }] : [])) };
}

function ownPorts({ labels, services }: WireBalancer): readonly WireService[] {
  const ledger = readLedger(labels);
  const own = services.filter(({ listen_port }) => ledger.has(entries.port(listen_port)));
  return own.length > 0 ? own : services;
}
