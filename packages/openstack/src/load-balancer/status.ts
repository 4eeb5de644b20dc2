import type { LoadBalancerStatus } from "@mooring/core";
import { familyOf, type IPFamily } from "@mooring/core/driver";
import type { WireGroup } from "../api/neutron.ts";
import type { WireListener, WirePool } from "../api/octavia.ts";
import type { LoadBalancerConfig } from "../config/types.ts";
import { type Annotations, INTERNAL, keyOf, proxyOf, readLeniently } from "./annotations.ts";
import { familiesOf } from "./desired/balancer.ts";
import type { Reach } from "./desired/families.ts";
import type { Features } from "./desired/features.ts";
import { portOf } from "./marks.ts";
import type { ObservedBalancer } from "./observe/listeners.ts";
import { sourcesOf } from "./observe/security-groups.ts";
import { addressesOf, type Candidate } from "./ownership/candidate.ts";

/** The Service's listeners, and their balancer's pools. */
interface Served {
  readonly own: readonly WireListener[];
  readonly pools: ReadonlyMap<string, WirePool>;
}

/** In the order of the Service's families. Leaves out the addresses of the `silent` families, which cannot answer. */
export function statusOf(
  candidate: Candidate,
  annotations: Annotations,
  config: LoadBalancerConfig,
  silent: readonly IPFamily[],
  isProxied = proxyOf(annotations) !== undefined,
): LoadBalancerStatus {
  if (annotations.hostname) return { ingress: [{ hostname: annotations.hostname }] };
  const rank = (ip: string) => (familyOf(ip) === candidate.claimant.service.primaryFamily ? 0 : 1);
  const addresses = addressesOf(candidate)
    .filter((ip) => !silent.some((family) => family === familyOf(ip)))
    .sort((a, b) => rank(a) - rank(b));
  // With `VIP`, kube-proxy would take pods' traffic past the balancer, and it would lack the PROXY header.
  if (!isProxied) return { ingress: addresses.map((ip) => ({ ip, ipMode: "VIP" })) };
  if (!config.enableIngressHostname) return { ingress: addresses.map((ip) => ({ ip, ipMode: "Proxy" })) };
  return {
    ingress: addresses.map((ip) => ({
      hostname: `${ip.replaceAll(":", "-")}.${config.ingressHostnameSuffix}`,
    })),
  };
}

export const speaksProxy = ({ own, pools }: Served) =>
  own.some(({ default_pool_id }) => pools.get(default_pool_id ?? "")?.protocol.startsWith("PROXY"));

/** What the balancer reaches as it is, for the calls that do not work out what the Service asks for. */
export function observedReach(
  { balancer, claimant, own, members }: ObservedBalancer,
  features: Features,
  group: WireGroup | undefined,
): Reach {
  const families = familiesOf(balancer, { families: ["IPv4"] });
  const ofGroup = group && members[0] ? sourcesOf(group, members[0].protocol_port) : [];
  const sourceRanges = features.ovn ? ofGroup : (own[0]?.allowed_cidrs ?? []);
  return {
    service: { ...claimant.service, families },
    features,
    families,
    ports: own.map(portOf),
    members,
    sourceRanges,
  };
}

/** The status of the balancer as it is, or `undefined` if that is not yet fit to be published. */
export function servedStatusOf(
  candidate: Candidate & Served,
  config: LoadBalancerConfig,
  silent: readonly IPFamily[],
) {
  const { service } = candidate.claimant;
  const annotations = readLeniently(service);
  const [address = ""] = addressesOf(candidate);
  const isInternal = config.internal || annotations[INTERNAL] === true || familyOf(address) === "IPv6";
  const isAskedFor =
    isInternal === (candidate.floatingIPs.length === 0) && (service.loadBalancerIP ?? address) === address;
  const lacksHostname = !annotations.hostname && service.annotations[keyOf("hostname")]?.trim();
  const serves = candidate.own.some(({ default_pool_id }) => default_pool_id);
  if (!serves || lacksHostname || !(isAskedFor || service.publishedIPs.includes(address))) return undefined;
  return statusOf(candidate, annotations, config, silent, speaksProxy(candidate));
}

/** The Go controller finds the balancer by these after a move back. */
export function annotationsOf(candidate: Candidate): Record<string, string | null> {
  return {
    [keyOf("load-balancer-id")]: candidate.balancer.id,
    [keyOf("load-balancer-address")]: addressesOf(candidate)[0] ?? null,
  };
}
