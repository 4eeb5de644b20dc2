import { invalidService, parseCIDR, quote } from "@mooring/core/driver";
import type { WireFloatingIP, WireSubnet } from "../../api/neutron.ts";
import { type DesiredBalancer, hasDesiredAddress, needsFloatingIP } from "../desired/balancer.ts";
import type { ParsedService } from "../desired/service.ts";
import type { Candidate } from "../ownership/candidate.ts";
import type { Reader } from "./cloud.ts";

/** Read only when the balancer does not have the floating IP it should, or may have left one behind. */
export interface ObservedFloatingIPs {
  /** All of the project's. */
  readonly existing: readonly WireFloatingIP[];
  /** Where a new one would come from. Unset if none is needed, or the cloud has no external network. */
  readonly source?:
    | { readonly networkID: string; readonly subnetIDs: readonly (string | undefined)[] }
    | undefined;
}

export const listFloatingIPs = ({ neutron, signal }: Reader) =>
  neutron.floatingIPs.list({ project_id: neutron.projectID }, signal);

/** `candidate` is `undefined` for a balancer that is yet to be made. */
export async function observeFloatingIPs(
  reader: Reader,
  desired: DesiredBalancer,
  candidate?: Candidate,
): Promise<ObservedFloatingIPs | undefined> {
  const { service, internal } = desired;
  if (candidate?.isOwner === false) return undefined;
  if (internal) {
    // One that came off with a deleted balancer can be left, until the Service shows the internal address.
    const isSettled = service.publishedIPs.includes(candidate?.balancer.vip_address ?? "");
    return isSettled ? undefined : { existing: await listFloatingIPs(reader) };
  }
  if (!needsFloatingIP(desired)) return undefined;
  // The address that `loadBalancerIP` has replaced is released only afterwards, so it can be left.
  if (candidate && hasDesiredAddress(candidate.floatingIPs, desired))
    return service.loadBalancerIP ? { existing: await listFloatingIPs(reader) } : undefined;
  const [existing, source] = await Promise.all([listFloatingIPs(reader), findSource(reader, desired)]);
  return { existing, source };
}

async function findSource(reader: Reader, { floating, service }: ParsedService) {
  const networkID = floating.networkID ?? (await firstExternalNetwork(reader));
  if (!networkID) return undefined;
  if (floating.subnetID || floating.subnetFilters.length === 0)
    return { networkID, subnetIDs: [floating.subnetID] };
  const subnets = await reader.neutron.subnets.list({ network_id: networkID }, reader.signal);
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
async function firstExternalNetwork({ neutron, signal }: Reader): Promise<string | undefined> {
  const networks = await neutron.networks.list({ "router:external": "true" }, signal);
  if (networks.length === 0) return undefined;
  const subnets = await neutron.subnets.list({ network_id: networks.map(({ id }) => id) }, signal);
  const ipv6 = new Set(subnets.filter((subnet) => !isIPv4(subnet)).map(({ id }) => id));
  return networks.find((network) => network.subnets.some((id) => !ipv6.has(id)))?.id;
}

/** Gives back `portID` if that port has a floating IP, and has outlived its balancer. */
export async function observeVacantPort(
  { octavia, neutron, signal }: Reader,
  portID: string | undefined,
  floatingIPs: readonly WireFloatingIP[],
): Promise<string | undefined> {
  if (!portID || !floatingIPs.some(({ port_id }) => port_id === portID)) return undefined;
  const balancers = await octavia.balancers.list({ project_id: neutron.projectID }, signal);
  const isTaken = balancers.some(
    (item) => item.vip_port_id === portID && item.provisioning_status !== "DELETED",
  );
  return isTaken ? undefined : portID;
}
