import { addressAt, type IPRange, parseCIDR, rangesOverlap } from "@mooring/core/driver";
import { z } from "zod";
import { type Scope, store, where } from "../cloud.ts";
import { cidrField, integerField, ipField, textField } from "../fields.ts";
import { subnetsOf } from "./addresses.ts";
import { forbidden, neutronError, parse } from "./errors.ts";
import { find, NETWORK, newRecord, SUBNET } from "./kinds.ts";
import type { FakeSubnet } from "./records.ts";
import type { Resource } from "./resource.ts";

const changeable = z
  .strictObject({
    name: textField,
    description: textField,
    enable_dhcp: z.boolean(),
    dns_nameservers: z.array(ipField),
    gateway_ip: ipField.nullable(),
    allocation_pools: z.array(z.strictObject({ start: ipField, end: ipField })),
  })
  .partial();

const newSubnet = changeable.extend({
  network_id: z.string(),
  cidr: cidrField,
  ip_version: integerField(4, 6),
  ipv6_ra_mode: z.string().optional(),
  ipv6_address_mode: z.string().optional(),
});

const invalid = (reason: string) =>
  neutronError(400, "InvalidInput", `Invalid input for operation: ${reason}.`);

/** IPv4 keeps its first two addresses and its last out of the pool, IPv6 only its first. */
function layoutOf(range: IPRange) {
  const isIPv4 = range.family === "IPv4";
  const end = addressAt({ ...range, first: range.last }, isIPv4 ? -1 : 0);
  return {
    gateway_ip: addressAt(range, isIPv4 ? 1 : 0),
    allocation_pools: [{ start: addressAt(range, isIPv4 ? 2 : 1), end }],
  };
}

export function createSubnet(scope: Scope, body: unknown): FakeSubnet {
  const fields = parse(newSubnet, body);
  const network = find(scope, NETWORK, fields.network_id);
  if (network.project_id !== scope.projectID) throw forbidden("create_subnet");
  const range = parseCIDR(fields.cidr);
  if (range?.family !== `IPv${fields.ip_version}`)
    throw invalid(`cidr '${fields.cidr}' does not match the ip_version '${fields.ip_version}'`);
  const taken = subnetsOf(scope.cloud, network).flatMap(({ cidr }) => parseCIDR(cidr) ?? []);
  if (taken.some((other) => rangesOverlap(other, range)))
    throw invalid(
      `Requested subnet with cidr: ${range.cidr} for network: ${network.id} overlaps with another subnet`,
    );
  const subnet = store(scope.cloud.state.subnets, {
    ...newRecord(scope),
    name: "",
    subnetpool_id: null,
    enable_dhcp: true,
    ipv6_ra_mode: null,
    ipv6_address_mode: null,
    host_routes: [],
    dns_nameservers: [],
    service_types: [],
    ...layoutOf(range),
    ...fields,
    cidr: range.cidr,
  });
  network.subnets.push(subnet.id);
  return subnet;
}

export const subnets: Resource<FakeSubnet> = {
  kind: SUBNET,
  filters: ["name", "network_id", "cidr", "ip_version", "gateway_ip", "enable_dhcp", "subnetpool_id"],
  create: createSubnet,
  changes: (_scope, _subnet, fields) => parse(changeable, fields),
  remove({ cloud: { state } }, { id, network_id }) {
    if (where(state.ports, (port) => port.fixed_ips.some((ip) => ip.subnet_id === id)).length > 0) {
      const message = `Unable to complete operation on subnet ${id}: One or more ports have an IP allocation from this subnet.`;
      throw neutronError(409, "SubnetInUse", message);
    }
    const network = state.networks.get(network_id);
    if (network) network.subnets = network.subnets.filter((other) => other !== id);
    state.subnets.delete(id);
  },
};
