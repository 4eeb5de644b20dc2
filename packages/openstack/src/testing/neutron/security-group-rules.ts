import { parseCIDR, parseIP } from "@mooring/core/driver";
import { z } from "zod";
import type { Scope } from "../cloud.ts";
import { integerField, textField } from "../fields.ts";
import { neutronError, parse } from "./errors.ts";
import { find, GROUP, newRecord, RULE, revise } from "./kinds.ts";
import type { FakeSecurityGroupRule as Rule } from "./records.ts";
import type { Resource } from "./resource.ts";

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

export function newRule(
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
