import type { Skipped } from "@mooring/core";
import { cidrContains, parseCIDR } from "@mooring/core/internal";
import { neutronWrites, type WireGroup, type WireRule, type WireSubnet } from "../../api/neutron.ts";
import type { Goal } from "../goal.ts";
import { EVERYONE } from "../source-ranges.ts";
import { change, combine, neutronStep, noting, type Part } from "./step.ts";
import type { WantedMember } from "./wanted-members.ts";

type Rule = Omit<WireRule, "id">;

export function planGroupRules(
  group: WireGroup,
  members: readonly WantedMember[],
  subnets: ReadonlyMap<string, WireSubnet>,
  goal: Goal,
): Part {
  const wanted = wantedRules(memberRangesOf(members, subnets, group), goal);
  const unknown = members.filter(({ subnetID }) => subnetID && !subnets.has(subnetID));
  return combine(
    goal.backendsOnly ? planRulesForNewSubnets(group, wanted) : planRules(group, wanted),
    noting({ skipped: unknown.map(unknownSubnet) }),
  );
}

function unknownSubnet({ name, subnetID }: WantedMember): Skipped {
  return {
    code: "backend-unreachable",
    message: `The node ports of Node ${name} are not opened, because Neutron does not show the subnet ${subnetID}.`,
    hint: "A new subnet shows within seconds. Otherwise check member-subnet-id, and that the project can see that subnet.",
    node: name,
    retryable: true,
  };
}

/** The subnet of a member that is only kept can be unknown. It is then the one that the group already opens. */
function memberRangesOf(
  members: readonly WantedMember[],
  subnets: ReadonlyMap<string, WireSubnet>,
  group: WireGroup,
): string[] {
  const isOpen = (cidr: string) => group.security_group_rules.some((rule) => rule.remote_ip_prefix === cidr);
  const open = [...subnets.values()].map(({ cidr }) => cidr).filter(isOpen);
  const ranges = members.flatMap(({ address, subnetID }) =>
    subnetID ? (subnets.get(subnetID)?.cidr ?? []) : open.filter((cidr) => cidrContains(cidr, address)),
  );
  return [...new Set(ranges)];
}

function wantedRules(memberRanges: readonly string[], { shape, features, family, spec }: Goal): Rule[] {
  // OVN keeps the client's address. An amphora connects from the members' subnet.
  const clients = shape.sourceRanges.length > 0 ? shape.sourceRanges : [EVERYONE[family]];
  const rule =
    (protocol: string, port: number) =>
    (cidr: string): Rule => ({
      direction: "ingress",
      ethertype: parseCIDR(cidr)?.family ?? family,
      protocol: protocol.toLowerCase(),
      port_range_min: port,
      port_range_max: port,
      remote_ip_prefix: cidr,
    });
  const { healthCheckNodePort } = spec.service;
  return shape.ports
    .flatMap(({ protocol, nodePort, monitor }) =>
      (features.ovn ? [...clients, ...(monitor ? memberRanges : [])] : memberRanges).map(
        rule(protocol, nodePort),
      ),
    )
    .concat(healthCheckNodePort ? memberRanges.map(rule("tcp", healthCheckNodePort)) : []);
}

function ruleKey(rule: Rule): string {
  const source =
    rule.remote_group_id ??
    parseCIDR(rule.remote_ip_prefix ?? "")?.cidr ??
    EVERYONE[rule.ethertype === "IPv6" ? "IPv6" : "IPv4"];
  return `${rule.direction} ${rule.protocol ?? "any"} ${rule.port_range_min ?? ""}-${rule.port_range_max ?? ""} ${source}`;
}

/** A new Node can bring a new subnet. The ports stay as `ensure` left them. */
function planRulesForNewSubnets(group: WireGroup, wanted: readonly Rule[]): Part {
  const present = group.security_group_rules;
  const isOpen = (rule: Rule) => present.some(({ port_range_min }) => port_range_min === rule.port_range_min);
  return planRules(group, [...present, ...wanted.filter(isOpen)]);
}

function planRules(group: WireGroup, wanted: readonly Rule[]): Part {
  const wantedByKey = new Map(wanted.map((rule) => [ruleKey(rule), rule]));
  const present = new Set(group.security_group_rules.map(ruleKey));
  const missing = [...wantedByKey].filter(([key]) => !present.has(key));
  // With no member's subnet known, nothing says which ingress rules are stale.
  const mayBeNeeded = (rule: Rule) => rule.direction === "ingress" && wanted.length === 0;
  // Neutron's default egress rules go too: on the Nodes' ports they would widen what other groups allow.
  const surplus = group.security_group_rules.filter(
    (rule) => !wantedByKey.has(ruleKey(rule)) && !mayBeNeeded(rule),
  );
  const create = neutronWrites.createRules(
    missing.map(([, rule]) => ({ ...rule, security_group_id: group.id })),
  );
  const summary = missing.map(([key]) => key).join(", ");
  const additions =
    missing.length > 0
      ? [neutronStep(create, change("create", "security-group-rule", group.name, summary))]
      : [];
  const removals = surplus.map((rule) =>
    neutronStep(
      neutronWrites.rule.delete(rule.id),
      change("delete", "security-group-rule", group.name, ruleKey(rule)),
    ),
  );
  return { steps: [...additions, ...removals] };
}
