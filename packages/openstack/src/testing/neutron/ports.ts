import { randomUUID } from "node:crypto";
import { parseCIDR, parseIP } from "@mooring/core/driver";
import { z } from "zod";
import { type Cloud, type Scope, store, where } from "../cloud.ts";
import { firstDuplicate, integerField, ipField, textField } from "../requests.ts";
import { assignAddresses } from "./networks.ts";
import type { FakeFixedIP, FakeNetwork, FakePort } from "./records.ts";
import {
  badRequest,
  badRequestFor,
  find,
  forbidden,
  GROUP,
  NETWORK,
  neutronError,
  newRecord,
  PORT,
  parse,
  type Resource,
  revise,
} from "./resource.ts";
import { defaultGroup } from "./security-groups.ts";
import { refuseIfInTrunk, removeTrunkOf } from "./trunks.ts";

const MAX_ADDRESS_PAIRS = 10;

const pairField = z.strictObject({
  ip_address: z.string().refine((text) => parseCIDR(text) ?? parseIP(text), "is not an address or a CIDR"),
  mac_address: z.string().optional(),
});

const dhcpOptionField = z.strictObject({
  opt_name: textField.min(1),
  opt_value: z.string().nullable(),
  ip_version: integerField(4, 6).default(4),
});

const changeable = z
  .strictObject({
    name: textField,
    description: textField,
    admin_state_up: z.boolean(),
    device_id: textField,
    device_owner: textField,
    port_security_enabled: z.boolean(),
    security_groups: z.array(z.string()).nullable(),
    allowed_address_pairs: z.array(pairField).nullable(),
    fixed_ips: z.array(z.strictObject({ subnet_id: z.string(), ip_address: ipField }).partial()),
    extra_dhcp_opts: z.array(dhcpOptionField),
    "binding:vnic_type": z.enum(["normal", "direct", "direct-physical", "macvtap", "baremetal"]),
  })
  .partial();

const newPort = changeable.extend({
  network_id: z.string(),
  mac_address: z.string().toLowerCase().pipe(z.mac()).optional(),
  // Neutron itself accepts these and forgets them.
  tags: z.unknown().optional(),
});

const randomMAC = () => `fa:16:3e${randomUUID().slice(0, 6).replace(/../g, ":$&")}`;

/** Makes a port without the checks on a user's request, as the services do for each other. */
export function createPort(
  scope: Scope,
  network: FakeNetwork,
  desiredIPs: readonly Partial<FakeFixedIP>[] | undefined,
  fields: Partial<FakePort>,
): FakePort {
  const isSecured = fields.port_security_enabled ?? network.port_security_enabled;
  return store(scope.cloud.state.ports, {
    name: "",
    ...newRecord(scope),
    network_id: network.id,
    mac_address: randomMAC(),
    admin_state_up: true,
    status: "DOWN",
    device_id: "",
    device_owner: "",
    fixed_ips: assignAddresses(scope.cloud, network, desiredIPs),
    "binding:vnic_type": "normal",
    allowed_address_pairs: [],
    extra_dhcp_opts: [],
    ...fields,
    port_security_enabled: isSecured,
    security_groups: fields.security_groups ?? (isSecured ? [defaultGroup(scope).id] : []),
  });
}

/** A floating IP outlives its port, detached. */
export function removePort(cloud: Cloud, id: string): void {
  for (const floatingIP of where(cloud.state.floatingIPs, ({ port_id }) => port_id === id))
    revise(cloud, floatingIP, DETACHED);
  removeTrunkOf(cloud, id);
  cloud.state.ports.delete(id);
}

function checkChanges(scope: Scope, port: FakePort, fields: Omit<z.output<typeof changeable>, "fixed_ips">) {
  const {
    allowed_address_pairs = port.allowed_address_pairs,
    security_groups = port.security_groups,
    port_security_enabled = port.port_security_enabled,
  } = fields;
  const groups = [...new Set(security_groups)];
  const pairs = (allowed_address_pairs ?? []).map((pair) => ({ mac_address: port.mac_address, ...pair }));
  for (const id of groups) if (!port.security_groups.includes(id)) find(scope, GROUP, id);
  if (fields.allowed_address_pairs && pairs.length > MAX_ADDRESS_PAIRS) {
    const message = `The number of allowed address pair exceeds the maximum ${MAX_ADDRESS_PAIRS}.`;
    throw neutronError(400, "AllowedAddressPairExhausted", message);
  }
  const duplicate = firstDuplicate(pairs.map((pair) => `${pair.mac_address} ip_address ${pair.ip_address}`));
  if (duplicate) {
    const message = `Request contains duplicate address pair: mac_address ${duplicate}.`;
    throw neutronError(400, "DuplicateAddressPairInRequest", message);
  }
  if (!port_security_enabled && pairs.length > 0) {
    const message = "Port Security must be enabled in order to have allowed address pairs on a port.";
    throw neutronError(409, "AddressPairAndPortSecurityRequired", message);
  }
  if (!port_security_enabled && groups.length > 0)
    throw groupsNeedPortSecurity(Boolean(fields.security_groups));
  // Options are merged by name, and one without a value is removed.
  const options = [...port.extra_dhcp_opts, ...(fields.extra_dhcp_opts ?? [])];
  const byName = new Map(options.map((option) => [`${option.ip_version} ${option.opt_name}`, option]));
  const extra_dhcp_opts = [...byName.values()].filter(({ opt_value }) => opt_value !== null);
  return { ...fields, security_groups: groups, allowed_address_pairs: pairs, extra_dhcp_opts };
}

/** An entry that names an address of the port, or only its subnet, keeps that address. */
function readdress(scope: Scope, port: FakePort, desiredIPs: readonly Partial<FakeFixedIP>[]): void {
  const { cloud } = scope;
  const released = new Set(port.fixed_ips);
  const namedFirst = desiredIPs.toSorted((a, b) => Number(!a.ip_address) - Number(!b.ip_address));
  const missing = namedFirst.filter(({ ip_address, subnet_id }) => {
    const held = [...released].find((ip) =>
      ip_address ? ip.ip_address === ip_address : ip.subnet_id === subnet_id,
    );
    return !(held && released.delete(held));
  });
  const floatingIPs = where(cloud.state.floatingIPs, ({ port_id }) => port_id === port.id);
  if ([...released].some((ip) => floatingIPs.some((each) => each.fixed_ip_address === ip.ip_address))) {
    const reason = `Cannot update the fixed_ips of the port ${port.id}, because its original fixed_ip has been associated to a floating ip`;
    throw badRequestFor("port", reason);
  }
  const added = assignAddresses(cloud, find(scope, NETWORK, port.network_id), missing);
  port.fixed_ips = [...port.fixed_ips.filter((ip) => !released.has(ip)), ...added];
  store(cloud.state.ports, port);
}

const groupsNeedPortSecurity = (areNew: boolean) =>
  areNew
    ? neutronError(
        400,
        "PortSecurityAndIPRequiredForSecurityGroups",
        "Port security must be enabled and port must have an IP address in order to use security groups.",
      )
    : neutronError(
        409,
        "PortSecurityPortHasSecurityGroup",
        "Port has security group associated. Cannot disable port security or IP address until security group is removed.",
      );

const hasPairs = ({ cloud }: Scope) => cloud.options.neutronExtensions.includes("allowed-address-pairs");

export const ports: Resource<FakePort> = {
  kind: PORT,
  filters: [
    "name",
    "network_id",
    "device_id",
    "device_owner",
    "status",
    "mac_address",
    "admin_state_up",
    "fixed_ips",
    "security_groups",
  ],
  adminOnly: { "binding:host_id": undefined, "binding:profile": undefined },
  create(scope, body) {
    const { network_id, fixed_ips, mac_address, tags: _dropped, ...fields } = parse(newPort, body);
    const network = find(scope, NETWORK, network_id);
    if (network.project_id !== scope.projectID && !network.shared) throw forbidden("create_port");
    const hasMAC = (other: FakePort) => other.network_id === network_id && other.mac_address === mac_address;
    if (mac_address && where(scope.cloud.state.ports, hasMAC).length > 0) {
      const message = `Unable to complete operation for network ${network_id}. The mac address ${mac_address} is in use.`;
      throw neutronError(409, "MacAddressInUse", message);
    }
    const port = createPort(scope, network, fixed_ips, {
      ...(mac_address && { mac_address }),
      port_security_enabled: fields.port_security_enabled,
    });
    try {
      return Object.assign(port, checkChanges(scope, port, fields));
    } catch (error) {
      scope.cloud.state.ports.delete(port.id);
      throw error;
    }
  },
  changes(scope, port, body) {
    const { fixed_ips, ...fields } = parse(changeable, body);
    if (fields.allowed_address_pairs !== undefined && !hasPairs(scope))
      throw badRequest("Unrecognized attribute(s) 'allowed_address_pairs'");
    const changes = checkChanges(scope, port, fields);
    if (fixed_ips) readdress(scope, port, fixed_ips);
    const { cloud } = scope;
    const security_groups = fields.security_groups && cloud.portRaces.enter(port);
    if (security_groups) cloud.pending.add(() => revise(cloud, port, { security_groups }), 0);
    return changes;
  },
  remove({ cloud }, port) {
    const { id, device_owner } = port;
    refuseIfInTrunk(port);
    if (device_owner.startsWith("network:router")) {
      const message = `Port ${id} cannot be deleted directly via the port API: has device owner ${device_owner}.`;
      throw neutronError(409, "ServicePortInUse", message);
    }
    removePort(cloud, id);
  },
  show: (scope, port) => (hasPairs(scope) ? port : { ...port, allowed_address_pairs: undefined }),
};

export const DETACHED = { port_id: null, fixed_ip_address: null, router_id: null };

/** What the ports that Neutron makes for itself have in common. */
export const servicePort = (device_owner: string, device_id: string) => ({
  device_owner,
  device_id,
  status: "ACTIVE",
  port_security_enabled: false,
});

export const isOn = (port: FakePort, subnetID: string) =>
  port.fixed_ips.some((ip) => ip.subnet_id === subnetID);
