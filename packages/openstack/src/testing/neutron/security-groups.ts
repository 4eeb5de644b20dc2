import { parseCIDR, parseIP } from "@mooring/core/driver";
import { z } from "zod";
import { type Scope, store, where } from "../cloud.ts";
import { integerField, textField } from "../requests.ts";
import type { FakeSecurityGroup, FakeSecurityGroupRule as Rule } from "./records.ts";
import { find, GROUP, neutronError, newRecord, parse, type Resource, RULE, revise } from "./resource.ts";

const ETHERTYPES = ["IPv4", "IPv6"];

const groupFields = z
  .strictObject({ name: textField, description: textField, stateful: z.boolean() })
  .partial();

function createGroup(scope: Scope, fields: z.output<typeof groupFields>): FakeSecurityGroup {
  const record = newRecord(scope);
  const security_group_rules = ETHERTYPES.map((ethertype) =>
    newRule(scope, { security_group_id: record.id, direction: "egress", ethertype, description: null }),
  );
  const group = { ...record, name: "", stateful: true, shared: false, security_group_rules, ...fields };
  return store(scope.cloud.state.securityGroups, group);
}

/** The group that a project's ports get unless they name others. It lets its members reach each other. */
export function defaultGroup(scope: Scope): FakeSecurityGroup {
  for (const group of scope.cloud.state.securityGroups.values())
    if (group.name === "default" && group.project_id === scope.projectID) return group;
  const group = createGroup(scope, { name: "default", description: "Default security group" });
  const fromMembers = { security_group_id: group.id, direction: "ingress", remote_group_id: group.id };
  group.security_group_rules.push(
    ...ETHERTYPES.map((ethertype) => newRule(scope, { ...fromMembers, ethertype, description: null })),
  );
  for (const rule of group.security_group_rules) rule.belongs_to_default_sg = true;
  return group;
}

/** No request can give the name `default`, or take it away. */
function readGroup(body: unknown, current?: FakeSecurityGroup) {
  const fields = parse(groupFields, body);
  if (current?.name === "default" && fields.name !== undefined)
    throw neutronError(
      409,
      "SecurityGroupCannotUpdateDefault",
      "Updating default security group not allowed.",
    );
  if (fields.name?.toLowerCase() === "default")
    throw neutronError(409, "SecurityGroupDefaultAlreadyExists", "Default security group already exists.");
  return fields;
}

export const securityGroups: Resource<FakeSecurityGroup> = {
  kind: GROUP,
  filters: ["name", "stateful", "shared"],
  create: (scope, fields) => createGroup(scope, readGroup(fields)),
  changes: (_scope, group, fields) => readGroup(fields, group),
  remove({ cloud: { state } }, { id, name }) {
    if (where(state.ports, (port) => port.security_groups.includes(id)).length > 0)
      throw neutronError(409, "SecurityGroupInUse", `Security Group ${id} in use.`);
    if (name === "default") {
      const message = "Insufficient rights for removing default security group.";
      throw neutronError(409, "SecurityGroupCannotRemoveDefault", message);
    }
    state.securityGroups.delete(id);
    for (const group of state.securityGroups.values())
      group.security_group_rules = group.security_group_rules.filter((rule) => rule.remote_group_id !== id);
  },
};

const rangeOf = (text: string | null | undefined) => parseCIDR(text ?? "") ?? parseIP(text ?? "");

// biome-ignore format: a table
const PROTOCOLS = new Map(Object.entries({
  ah: 51, dccp: 33, egp: 8, esp: 50, gre: 47, hopopt: 0, icmp: 1, icmpv6: 58, igmp: 2, ip: 0, ipip: 4,
  "ipv6-encap": 41, "ipv6-frag": 44, "ipv6-icmp": 58, "ipv6-nonxt": 59, "ipv6-opts": 60, "ipv6-route": 43,
  ospf: 89, pgm: 113, rsvp: 46, sctp: 132, tcp: 6, udp: 17, udplite: 136, vrrp: 112,
}));

const numberOf = (protocol: string) => PROTOCOLS.get(protocol) ?? Number(/^\d+$/.exec(protocol)?.[0]);
const isAmong = (protocol: string, names: readonly string[]) =>
  names.map(numberOf).includes(numberOf(protocol));

const WITH_PORTS = ["dccp", "sctp", "tcp", "udp", "udplite"];
const ONLY_IPV6 = [...PROTOCOLS.keys()].filter((name) => name.startsWith("ipv6-"));

const portField = integerField(Number.MIN_SAFE_INTEGER, Number.MAX_SAFE_INTEGER).nullish();

const ruleFields = z.strictObject({
  security_group_id: z.string(),
  direction: z.enum(["ingress", "egress"]),
  ethertype: z.enum(["IPv4", "IPv6"]).default("IPv4"),
  description: textField.optional(),
  protocol: z.union([z.string().toLowerCase(), z.int().transform(String)]).nullish(),
  port_range_min: portField,
  port_range_max: portField,
  remote_ip_prefix: z.string().refine(rangeOf, "is not a valid CIDR").nullish(),
  remote_group_id: z.string().nullish(),
});

function newRule(
  scope: Scope,
  fields: Partial<Rule> & Pick<Rule, "security_group_id" | "direction" | "ethertype">,
): Rule {
  return {
    ...newRecord(scope),
    protocol: null,
    port_range_min: null,
    port_range_max: null,
    remote_ip_prefix: null,
    remote_group_id: null,
    remote_address_group_id: null,
    standard_attr_id: 1,
    belongs_to_default_sg: false,
    normalized_cidr: rangeOf(fields.remote_ip_prefix)?.cidr ?? null,
    ...fields,
  };
}

/** Two rules with the same effect are duplicates. No prefix means every address. */
function effectOf(rule: Rule): string {
  const { direction, ethertype, protocol, port_range_min, port_range_max, remote_group_id } = rule;
  const prefix = rule.remote_ip_prefix?.endsWith("/0") ? null : rule.remote_ip_prefix;
  const number = protocol && numberOf(protocol);
  return [direction, ethertype, number, port_range_min, port_range_max, prefix, remote_group_id].join();
}

const refuse = (type: string, message: string) => neutronError(400, `SecurityGroup${type}`, message);

/** In a rule for ICMP, the two ports are the type and the code. */
function checkPorts({ protocol, port_range_min: min, port_range_max: max }: Rule): void {
  if (min === null && max === null) return;
  const hasPorts = protocol !== null && isAmong(protocol, WITH_PORTS);
  const invalid = [min, max].find((port) => port !== null && (port < Number(hasPorts) || port > 65_535));
  if (invalid !== undefined) throw refuse("InvalidPortValue", `Invalid value for port ${invalid}`);
  if (!protocol)
    throw refuse("ProtocolRequiredWithPorts", "Must also specify protocol if port range is given.");
  if (hasPorts) {
    if (min !== null && max !== null && min <= max) return;
    throw refuse("InvalidPortRange", "For TCP/UDP protocols, port_range_min must be <= port_range_max");
  }
  if (!isAmong(protocol, ["icmp", "ipv6-icmp"]))
    throw refuse("InvalidProtocolForPort", `Ports cannot be specified for protocol ${protocol}.`);
  for (const [field, value] of Object.entries({ type: min, code: max }))
    if ((value ?? 0) > 255)
      throw refuse("InvalidIcmpValue", `Invalid value for ICMP ${field} ${value}. It must be 0 to 255.`);
  if (min === null) {
    const message = `ICMP code (port-range-max) ${max} is provided but ICMP type (port-range-min) is missing.`;
    throw refuse("MissingIcmpType", message);
  }
}

function check(rule: Rule): void {
  const { protocol, ethertype } = rule;
  if (protocol !== null && !(numberOf(protocol) <= 255))
    throw refuse("RuleInvalidProtocol", `Security group rule protocol ${protocol} not supported.`);
  if (protocol !== null && ethertype === "IPv4" && isAmong(protocol, ONLY_IPV6))
    throw refuse("EthertypeConflictWithProtocol", `Invalid ethertype IPv4 for protocol ${protocol}.`);
  checkPorts(rule);
  if (rule.remote_ip_prefix && rule.remote_group_id)
    throw refuse("MultipleRemoteEntites", "Only one of remote_ip_prefix or remote_group_id may be provided.");
  if (rule.remote_ip_prefix && rangeOf(rule.remote_ip_prefix)?.family !== ethertype) {
    const message = `Conflicting value ethertype ${ethertype} for CIDR ${rule.remote_ip_prefix}`;
    throw refuse("RuleParameterConflict", message);
  }
}

export const securityGroupRules: Resource<Rule> = {
  kind: RULE,
  filters: Object.keys(ruleFields.shape),
  create(scope, body) {
    const rule = newRule(scope, parse(ruleFields, body));
    const group = find(scope, GROUP, rule.security_group_id);
    if (rule.remote_group_id) find(scope, GROUP, rule.remote_group_id);
    check(rule);
    // Neutron stores the range of all ports as no range.
    if (rule.port_range_min === 1 && rule.port_range_max === 65_535)
      Object.assign(rule, { port_range_min: null, port_range_max: null });
    const twin = group.security_group_rules.find((other) => effectOf(other) === effectOf(rule));
    if (twin) {
      const message = `Security group rule already exists. Rule id is ${twin.id}.`;
      throw neutronError(409, "SecurityGroupRuleExists", message);
    }
    revise(scope.cloud, group, { security_group_rules: [...group.security_group_rules, rule] });
    return rule;
  },
  // These two show only inside the group.
  show: (_scope, rule) => ({ ...rule, tags: undefined, standard_attr_id: undefined }),
  remove(scope, rule) {
    const group = find(scope, GROUP, rule.security_group_id);
    const security_group_rules = group.security_group_rules.filter((other) => other !== rule);
    revise(scope.cloud, group, { security_group_rules });
  },
};
