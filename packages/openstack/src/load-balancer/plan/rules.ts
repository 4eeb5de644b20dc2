import type { Skipped } from "@mooring/core";
import { cidrContains, parseCIDR, type ServiceFacts, type ServicePort } from "@mooring/core/driver";
import { isIngress, neutronWrites, type WireGroup, type WireRule } from "../../api/neutron.ts";
import type { DesiredBalancer } from "../desired/balancer.ts";
import { admits, type FamilySettings, memberFamiliesOf } from "../desired/families.ts";
import type { DesiredMember } from "../desired/members.ts";
import { EVERYONE, isEveryone } from "../desired/ports.ts";
import type { Subnets } from "../observe/cloud.ts";
import { sourceOf, sourcesOf } from "../observe/security-groups.ts";
import type { ServedPort } from "./members.ts";
import {
  change,
  combine,
  type GroupInput,
  NOTHING,
  neutronStep,
  type OpenStackPlan,
  type TwoPhasePlan,
  withFields,
} from "./step.ts";

type Rule = Omit<WireRule, "id">;

/** For `ensure`: makes the group's rules the desired ones, apart from those that are held. */
export function planRules(
  { desired, refusals, subnets }: GroupInput,
  group: WireGroup,
  leaving: readonly string[],
): TwoPhasePlan {
  const observed = group.security_group_rules;
  const asked = desiredRules(desired, memberRangesOf(desired.members, subnets, group));
  const isHeld = (rule: Rule) => desired.held.has(ruleKey(rule));
  const rules =
    asked.length > 0 ? [...asked.filter((rule) => !isHeld(rule)), ...observed.filter(isHeld)] : [];
  const keys = new Set(rules.map(ruleKey));
  // With no member's subnet known, nothing says which ingress rules are stale.
  const mayBeNeeded = (rule: Rule) => isIngress(rule) && rules.length === 0;
  // Neutron's default egress rules go too: on the Nodes' ports they would widen what other groups allow.
  const surplus = observed.filter((rule) => !keys.has(ruleKey(rule)) && !mayBeNeeded(rule));

  // At the quota, the rules for ports that the Service does not have make room.
  const isForPort = (rule: Rule) =>
    isIngress(rule) && rules.some(({ port_range_min }) => port_range_min === rule.port_range_min);
  const idle = surplus.filter((rule) => !isForPort(rule));
  const subject = `rules of ${group.id}`;
  const additions = planAdditions(group, rules, observed);
  const opening = refusals.has(subject)
    ? combine(withFields(planRemovals(group, idle), { makesRoomFor: [subject] }), additions)
    : withFields(additions, { attempt: idle.length > 0 ? { subject, onlyForQuota: true } : undefined });

  // On OVN the rules are the source ranges, which must not wait. Elsewhere they are the members' way in, and so
  // are those that let OVN probe the members that are `leaving`.
  const leavingRanges = memberRangesOf(
    leaving.map((address) => ({ address, subnetID: undefined })),
    subnets,
    group,
  );
  const probing = new Set(desiredRules(desired, leavingRanges).map(ruleKey));
  const rest = refusals.has(subject) ? surplus.filter(isForPort) : surplus;
  const urgent = rest.filter(
    (rule) => (desired.features.ovn && !probing.has(ruleKey(rule))) || rule.direction === "egress",
  );
  const others = rest.filter((rule) => !urgent.includes(rule));
  return {
    first: combine(opening, planRemovals(group, urgent, desired.features.ovn), {
      skipped: inUnknownSubnets(desired.members, subnets),
    }),
    last: planRemovals(group, others),
  };
}

/** The changes that would let other clients in or keep some out. The rest opens the way to new backends. */
export function changesToRules(
  desired: DesiredBalancer,
  group: WireGroup,
  subnets: Subnets,
  servedNodePorts: readonly number[],
) {
  const all = desiredRules(desired, memberRangesOf(desired.members, subnets, group));
  const forClients = desiredRules(desired, []).filter((rule) =>
    servedNodePorts.includes(rule.port_range_min ?? 0),
  );
  const lacking = (rules: readonly Rule[], others: readonly Rule[]) =>
    rules.map(ruleKey).filter((key) => !others.some((other) => ruleKey(other) === key));
  const ingress = group.security_group_rules.filter(isIngress);
  return [
    ...lacking(forClients, ingress).map((rule) => ({ action: "add", rule })),
    ...lacking(ingress, all).map((rule) => ({ action: "remove", rule })),
  ];
}

interface BackendsInput extends FamilySettings {
  readonly service: ServiceFacts;
  readonly ports: readonly ServedPort[];
  readonly members: readonly DesiredMember[];
  readonly subnets: Subnets;
}

/** For `update`: opens what new members and node ports need. No client gets in that the group does not let in already. */
export function planRulesForBackends(group: WireGroup, input: BackendsInput): OpenStackPlan {
  const { service, features, ports, members, subnets } = input;
  const isOpen = (port: number) => sourcesOf(group, port).length > 0;
  const checked = [service.healthCheckNodePort ?? []].flat().filter(isOpen);
  const probed = [...checked, ...ports.flatMap(({ monitorPort }) => monitorPort ?? [])];
  const moved = ports.flatMap(({ protocol, nodePort, formerNodePort }) =>
    isOpen(nodePort)
      ? []
      : sourcesOf(group, formerNodePort).map((cidr) => ingressRule(protocol, nodePort, cidr)),
  );
  const reached = ports.filter(({ pool }) => pool.healthmonitor_id || !features.ovn);
  const open: Rule[] = [...group.security_group_rules];
  const plans: OpenStackPlan[] = [];
  // One request for each subnet, so that a refusal concerns only the Nodes in it.
  for (const member of new Map(members.map((each) => [each.subnetID, each])).values()) {
    const needed = memberRangesOf([member], subnets, group).flatMap((cidr) => [
      ...reached
        .filter((port) => isNeeded(input, port, sourcesOf(group, port.formerNodePort), cidr))
        .map(({ protocol, nodePort }) => ingressRule(protocol, nodePort, cidr)),
      ...probed.map((port) => ingressRule("tcp", port, cidr)),
    ]);
    plans.push(withFields(planAdditions(group, [...moved, ...needed], open), { node: member.name }));
    open.push(...moved, ...needed);
  }
  return combine(...plans, { skipped: inUnknownSubnets(members, subnets) });
}

/** A port is opened only in its members' families. On OVN, one that no client may use is closed to probes too. */
function isNeeded(settings: FamilySettings, port: ServicePort, clients: readonly string[], cidr: string) {
  return memberFamiliesOf(settings, port).some(
    (family) => family === parseCIDR(cidr)?.family && (!settings.features.ovn || admits(clients, family)),
  );
}

function desiredRules(desired: DesiredBalancer, memberRanges: readonly string[]): Rule[] {
  const { service, features, ports, sourceRanges } = desired;
  const { healthCheckNodePort } = service;
  const clients = sourceRanges.length > 0 ? sourceRanges : Object.values(EVERYONE);
  const forTraffic = ports.flatMap((port) => {
    // OVN keeps the client's address. An amphora connects from the members' subnet.
    const sources = features.ovn ? [...clients, ...(port.monitor ? memberRanges : [])] : memberRanges;
    return sources
      .filter((cidr) => isNeeded(desired, port, sourceRanges, cidr))
      .map((cidr) => ingressRule(port.protocol, port.nodePort, cidr));
  });
  if (!healthCheckNodePort) return forTraffic;
  return [...forTraffic, ...memberRanges.map((cidr) => ingressRule("tcp", healthCheckNodePort, cidr))];
}

/** The subnet of a member that is only kept can be unknown. It is then the one that the group already opens. */
function memberRangesOf(
  members: readonly Pick<DesiredMember, "address" | "subnetID">[],
  subnets: Subnets,
  group: WireGroup,
): string[] {
  const isOpen = (cidr: string) => group.security_group_rules.some((rule) => rule.remote_ip_prefix === cidr);
  const open = [...subnets.values()].map(({ cidr }) => cidr).filter(isOpen);
  const ranges = members.flatMap(({ address, subnetID }) =>
    subnetID ? (subnets.get(subnetID)?.cidr ?? []) : open.filter((cidr) => cidrContains(cidr, address)),
  );
  return [...new Set(ranges)];
}

function inUnknownSubnets(members: readonly DesiredMember[], subnets: Subnets): Skipped[] {
  return members
    .filter(({ subnetID }) => subnetID && !subnets.has(subnetID))
    .map(({ name, subnetID }) => ({
      code: "backend-unreachable",
      message: `The node ports of Node ${name} are not opened, because Neutron does not show the subnet ${subnetID}.`,
      hint: "A new subnet shows within seconds. Otherwise check member-subnet-id, and that the project can see that subnet.",
      node: name,
      retryable: true,
    }));
}

function planAdditions(group: WireGroup, rules: readonly Rule[], open: readonly Rule[]): OpenStackPlan {
  const missing = new Map(rules.map((rule) => [ruleKey(rule), { ...rule, security_group_id: group.id }]));
  for (const rule of open) missing.delete(ruleKey(rule));
  if (missing.size === 0) return NOTHING;
  const what = change("create", "security-group-rule", group.name, [...missing.keys()].join(", "));
  return { steps: [neutronStep(neutronWrites.createRules([...missing.values()]), what)] };
}

function planRemovals({ name }: WireGroup, rules: readonly WireRule[], admitClients = false): OpenStackPlan {
  const about = (rule: Rule) =>
    change(
      "delete",
      "security-group-rule",
      name,
      ruleKey(rule),
      admitClients && isIngress(rule) ? "interrupts" : undefined,
    );
  return { steps: rules.map((rule) => neutronStep(neutronWrites.rule.delete(rule.id), about(rule))) };
}

const ingressRule = (protocol: string, port: number, cidr: string): Rule => ({
  direction: "ingress",
  ethertype: parseCIDR(cidr)?.family ?? "IPv4",
  protocol: protocol.toLowerCase(),
  port_range_min: port,
  port_range_max: port,
  remote_ip_prefix: cidr,
});

const ruleKey = (rule: Rule) =>
  `${rule.direction} ${rule.protocol ?? "any"} ${rule.port_range_min ?? ""}-${rule.port_range_max ?? ""} ${sourceOf(rule)}`;

export const isOpenToEveryone = (group: WireGroup, port: number) => sourcesOf(group, port).some(isEveryone);
