import { invalidService, type Query, quote } from "@mooring/core/driver";
import type { WireFloatingIP } from "../../api/neutron.ts";
import {
  type DesiredBalancer,
  hasDesiredAddress,
  needsFloatingIP,
  vipSubnetOf,
} from "../desired/balancer.ts";
import type { Candidate } from "../ownership/candidate.ts";
import type { Reader } from "./cloud.ts";
import { isIPv4, listExternalNetworks } from "./lists.ts";

/** Read only when the balancer does not have the floating IP it should, or may have left one behind. */
export interface ObservedFloatingIPs {
  /** All of the project's. */
  readonly existing: readonly WireFloatingIP[];
  /** Where a new one would come from, to be tried in turn. Empty if the cloud has no external network. */
  readonly sources?: readonly { readonly networkID: string; readonly subnetID: string | undefined }[];
}

export const listFloatingIPs = async ({ neutron, listed, signal }: Reader) =>
  (await listed.floatingIPs()) ?? neutron.floatingIPs.list({ project_id: neutron.projectID }, signal);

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
  const [existing, sources] = await Promise.all([
    listFloatingIPs(reader),
    findSources(reader, desired, candidate),
  ]);
  return { existing, sources };
}

async function findSources(reader: Reader, desired: DesiredBalancer, candidate: Candidate | undefined) {
  const { floating, service } = desired;
  const networkIDs = floating.networkID
    ? [floating.networkID]
    : await findNetworks(reader, desired, candidate);
  if (networkIDs.length === 0 || floating.subnetID || floating.subnetFilters.length === 0)
    return networkIDs.map((networkID) => ({ networkID, subnetID: floating.subnetID }));
  const subnets = await reader.neutron.subnets.list({ network_id: networkIDs }, reader.signal);
  const matching = subnets.filter(
    (subnet) => isIPv4(subnet) && floating.subnetFilters.every((matches) => matches(subnet)),
  );
  if (matching.length > 0)
    return matching.map(({ id, network_id }) => ({ networkID: network_id, subnetID: id }));
  throw invalidService(
    service,
    `has a floating-subnet or floating-subnet-tags that no subnet of the network ${networkIDs.join(" or ")} matches`,
    subnets.length > 0
      ? `This project sees: ${subnets.map(({ name }) => quote(name)).join(", ")}.`
      : "This project sees none of its subnets, so use floating-subnet-id.",
  );
}

/** The external networks that the balancer's routers lead to. If those are hidden, Neutron refuses all the others. */
async function findNetworks(reader: Reader, desired: DesiredBalancer, candidate: Candidate | undefined) {
  const external =
    (await reader.listed.externalNetworks()) ?? (await listExternalNetworks(reader.neutron, reader.signal));
  if (external.length < 2) return external;
  const gateways = await listGateways(reader, await placeOf(reader, desired, candidate));
  const connected = external.filter((id) => gateways.includes(id));
  return connected.length > 0 ? connected : external;
}

/** A filter for the ports in the balancer's subnet, or in its network while nothing more is known. */
async function placeOf(
  { neutron, signal }: Reader,
  desired: DesiredBalancer,
  candidate: Candidate | undefined,
) {
  const { portID, networkID } = desired.vip;
  const port = !candidate && portID ? await neutron.ports.get(portID, signal) : undefined;
  if (port) return { network_id: port.network_id };
  const subnetID = candidate?.balancer.vip_subnet_id ?? vipSubnetOf(desired);
  return subnetID ? { fixed_ips: `subnet_id=${subnetID}` } : { network_id: networkID };
}

const ROUTER_INTERFACES = [
  "network:router_interface",
  "network:router_interface_distributed",
  "network:ha_router_replicated_interface",
];

async function listGateways({ neutron, signal }: Reader, place: Query) {
  const interfaces = await neutron.ports.list({ ...place, device_owner: ROUTER_INTERFACES }, signal);
  const id = interfaces.flatMap(({ device_id }) => device_id || []);
  const routers = id.length > 0 ? await neutron.routers.list({ id }, signal) : [];
  return routers.map(({ external_gateway_info }) => external_gateway_info?.network_id);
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
