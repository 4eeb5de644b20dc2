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

export const securityGroups: Resource<FakeSecurityGroup> = {
  kind: GROUP,
  filters: ["name", "stateful", "shared"],
  create: (scope, fields) => createGroup(scope, parse(groupFields, fields)),
  changes: (_scope, _group, fields) => parse(groupFields, fields),
  remove({ cloud: { state } }, { id, name }) {
    if (where(state.ports, (port) => port.security_groups.includes(id)).length > 0)
      throw neutronError(409, "SecurityGroupInUse", `Security Group ${id} in use.`);
    if (name === "default") {
      const message = "Insufficient rights for removing default security group.";
      throw neutronError(409, "SecurityGroupCannotRemoveDefault", message);
    }
    state.securityGroups.delete(id);
  },
};

const rangeOf = (text: string | null | undefined) => parseCIDR(text ?? "") ?? parseIP(text ?? "");

const ruleFields = z.strictObject({
  security_group_id: z.string(),
  direction: z.enum(["ingress", "egress"]),
  ethertype: z.enum(["IPv4", "IPv6"]).default("IPv4"),
  description: textField.optional(),
  protocol: z.union([z.string().toLowerCase(), z.int().transform(String)]).nullish(),
  port_range_min: integerField(0, 65_535).nullish(),
  port_range_max: integerField(0, 65_535).nullish(),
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
  return [direction, ethertype, protocol, port_range_min, port_range_max, prefix, remote_group_id].join();
}

function check({ protocol, port_range_min: min, port_range_max: max, ethertype, ...rule }: Rule): void {
  const refuse = (type: string, message: string) => neutronError(400, `SecurityGroup${type}`, message);
  if (!protocol && (min ?? max) !== null)
    throw refuse("ProtocolRequiredWithPorts", "Must also specify protocol if port range is given.");
  if (!protocol?.includes("icmp") && ((min === null) !== (max === null) || (min ?? 0) > (max ?? 0)))
    throw refuse("InvalidPortRange", "For TCP/UDP protocols, port_range_min must be <= port_range_max");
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
