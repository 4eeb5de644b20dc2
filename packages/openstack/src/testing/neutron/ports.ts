import { randomUUID } from "node:crypto";
import { parseCIDR, parseIP } from "@mooring/core/driver";
import { z } from "zod";
import { type Cloud, type Scope, store, where } from "../cloud.ts";
import { firstDuplicate, ipField, textField } from "../requests.ts";
import { assignAddresses } from "./networks.ts";
import type { FakeFixedIP, FakeNetwork, FakePort } from "./records.ts";
import {
  badRequest,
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
  })
  .partial();

const newPort = changeable.extend({
  network_id: z.string(),
  fixed_ips: z.array(z.strictObject({ subnet_id: z.string(), ip_address: ipField }).partial()).optional(),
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
    ...newRecord(scope),
    name: "",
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

function checkChanges(scope: Scope, port: FakePort, fields: z.output<typeof changeable>) {
  const { allowed_address_pairs, security_groups, port_security_enabled } = { ...port, ...fields };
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
  return { ...fields, security_groups: groups, allowed_address_pairs: pairs };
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
  create(scope, body) {
    const { network_id, fixed_ips, tags: _dropped, ...fields } = parse(newPort, body);
    const network = find(scope, NETWORK, network_id);
    if (network.project_id !== scope.projectID && !network.shared) throw forbidden("create_port");
    const port = createPort(scope, network, fixed_ips, {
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
    const fields = parse(changeable, body);
    if (fields.allowed_address_pairs !== undefined && !hasPairs(scope))
      throw badRequest("Unrecognized attribute(s) 'allowed_address_pairs'");
    const changes = checkChanges(scope, port, fields);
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
