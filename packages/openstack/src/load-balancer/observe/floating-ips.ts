import { invalidService, parseCIDR, quote } from "@mooring/core/driver";
import type { Signal } from "../../api/keystone.ts";
import type { NeutronApi, WireSubnet } from "../../api/neutron.ts";
import type { Candidate } from "../find.ts";
import type { Goal } from "../goal.ts";
import { type FloatingOptions, hasRightFloatingIP, wantsFloatingIP } from "../plan/floating-ip.ts";
import type { BalancerSpec } from "../spec.ts";

export async function observeFloatingOptions(
  neutron: NeutronApi,
  candidate: Candidate | undefined,
  goal: Goal,
  signal: Signal,
): Promise<FloatingOptions | undefined> {
  if (candidate?.isOwner === false) return undefined;
  const listAll = () => neutron.floatingIPs.list({ project_id: neutron.projectID }, signal);
  if (goal.spec.internal) {
    // One that came off with a deleted balancer can be left, until the Service shows the internal address.
    const isSettled = goal.spec.service.publishedIPs.includes(candidate?.balancer.vip_address ?? "");
    return isSettled ? undefined : { existing: await listAll(), source: undefined };
  }
  if (!wantsFloatingIP(goal)) return undefined;
  // The address that `loadBalancerIP` has replaced is released only afterwards, so it can be left.
  if (candidate && hasRightFloatingIP(candidate, goal))
    return goal.spec.service.loadBalancerIP ? { existing: await listAll(), source: undefined } : undefined;
  const [existing, source] = await Promise.all([listAll(), floatingSource(neutron, goal.spec, signal)]);
  return { existing, source };
}

async function floatingSource(
  neutron: NeutronApi,
  { floating, service }: BalancerSpec,
  signal: Signal,
): Promise<FloatingOptions["source"]> {
  const networkID = floating.networkID ?? (await firstExternalNetwork(neutron, signal));
  if (!networkID) return undefined;
  if (floating.subnetID || floating.subnetFilters.length === 0)
    return { networkID, subnetIDs: [floating.subnetID] };
  const subnets = await neutron.subnets.list({ network_id: networkID }, signal);
  const matching = subnets.filter(
    (subnet) => isIPv4(subnet) && floating.subnetFilters.every((matches) => matches(subnet)),
  );
  if (matching.length > 0) return { networkID, subnetIDs: matching.map(({ id }) => id) };
  throw invalidService(
    service,
    `has a floating-subnet or floating-subnet-tags that no subnet of the network ${networkID} matches`,
    `This project sees: ${subnets.map(({ name }) => quote(name)).join(", ") || "none of its subnets, so use floating-subnet-id"}.`,
  );
}

const isIPv4 = ({ cidr }: WireSubnet) => parseCIDR(cidr)?.family === "IPv4";

/** A subnet that the project may not read is taken to be IPv4. */
async function firstExternalNetwork(neutron: NeutronApi, signal: Signal): Promise<string | undefined> {
  const networks = await neutron.networks.list({ "router:external": "true" }, signal);
  if (networks.length === 0) return undefined;
  const subnets = await neutron.subnets.list({ network_id: networks.map(({ id }) => id) }, signal);
  const ipv6 = new Set(subnets.filter((subnet) => !isIPv4(subnet)).map(({ id }) => id));
  return networks.find((network) => network.subnets.some((id) => !ipv6.has(id)))?.id;
}
