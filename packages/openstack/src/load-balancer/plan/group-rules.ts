import type { Skipped } from "@mooring/core";
import { cidrContains, parseCIDR, type ServiceFacts } from "@mooring/core/driver";
import { neutronWrites, type WireGroup, type WireRule, type WireSubnet } from "../../api/neutron.ts";
import type { Features } from "../features.ts";
import type { Goal } from "../goal.ts";
import { EVERYONE } from "../source-ranges.ts";
import type { ServedPort } from "./backends.ts";
import type { GroupPlan } from "./security-group.ts";
import { change, combine, neutronStep, noting, type OpenStackStep, type Part, withFields } from "./step.ts";
import type { WantedMember } from "./wanted-members.ts";

type Rule = Omit<WireRule, "id">;

export function planGroupRules(
  group: WireGroup,
  members: readonly WantedMember[],
  subnets: ReadonlyMap<string, WireSubnet>,
  goal: Goal,
): GroupPlan {
  const wanted = wantedRules(memberRangesOf(members, subnets, group), goal);
  const isHeld = (rule: Rule) => goal.held.has(ruleKey(rule));
  const kept = [...wanted.filter((rule) => !isHeld(rule)), ...group.security_group_rules.filter(isHeld)];
  const { opening, closing } = planRules(group, wanted.length > 0 ? kept : [], goal);
  return { opening: combine(opening, noteUnknownSubnets(members, subnets)), closing };
}

/** The changes that would let other clients in or keep some out. The rest opens the way to new backends. */
export function changesToRules(
  group: WireGroup,
  members: readonly WantedMember[],
  subnets: ReadonlyMap<string, WireSubnet>,
  servedNodePorts: readonly number[],
  goal: Goal,
): { action: "add" | "remove"; rule: string }[] {
  const wanted = wantedRules(memberRangesOf(members, subnets, group), goal);
  const forClients = wantedRules([], goal).filter((rule) =>
    servedNodePorts.includes(rule.port_range_min ?? 0),
  );
  const lacking = (rules: readonly Rule[], others: readonly Rule[]) =>
    rules.map(ruleKey).filter((key) => !others.some((other) => ruleKey(other) === key));
  const ingress = group.security_group_rules.filter(({ direction }) => direction === "ingress");
  return [
    ...lacking(forClients, ingress).map((rule) => ({ action: "add" as const, rule })),
    ...lacking(ingress, wanted).map((rule) => ({ action: "remove" as const, rule })),
  ];
}

function noteUnknownSubnets(
  members: readonly WantedMember[],
  subnets: ReadonlyMap<string, WireSubnet>,
): Part {
  const unknown = members.filter(({ subnetID }) => subnetID && !subnets.has(subnetID));
  const skipped = unknown.map(
    ({ name, subnetID }): Skipped => ({
      code: "backend-unreachable",
      message: `The node ports of Node ${name} are not opened, because Neutron does not show the subnet ${subnetID}.`,
      hint: "A new subnet shows within seconds. Otherwise check member-subnet-id, and that the project can see that subnet.",
      node: name,
      retryable: true,
    }),
  );
  return noting({ skipped });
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

const rule =
  (protocol: string, port: number) =>
  (cidr: string): Rule => ({
    direction: "ingress",
    ethertype: parseCIDR(cidr)?.family ?? "IPv4",
    protocol: protocol.toLowerCase(),
    port_range_min: port,
    port_range_max: port,
    remote_ip_prefix: cidr,
  });

function wantedRules(memberRanges: readonly string[], { shape, features, family, spec }: Goal): Rule[] {
  // OVN keeps the client's address. An amphora connects from the members' subnet.
  const clients = shape.sourceRanges.length > 0 ? shape.sourceRanges : [EVERYONE[family]];
  const { healthCheckNodePort } = spec.service;
  return shape.ports
    .flatMap(({ protocol, nodePort, monitor }) =>
      (features.ovn ? [...clients, ...(monitor ? memberRanges : [])] : memberRanges).map(
        rule(protocol, nodePort),
      ),
    )
    .concat(healthCheckNodePort ? memberRanges.map(rule("tcp", healthCheckNodePort)) : []);
}

const sourceOf = ({ remote_group_id, remote_ip_prefix, ethertype }: Rule) =>
  remote_group_id ??
  parseCIDR(remote_ip_prefix ?? "")?.cidr ??
  EVERYONE[ethertype === "IPv6" ? "IPv6" : "IPv4"];

const ruleKey = (rule: Rule) =>
  `${rule.direction} ${rule.protocol ?? "any"} ${rule.port_range_min ?? ""}-${rule.port_range_max ?? ""} ${sourceOf(rule)}`;

/** The ranges from which the group lets traffic reach one port. */
function sourcesOf(group: WireGroup, port: number): string[] {
  return group.security_group_rules
    .filter((rule) => rule.direction === "ingress" && rule.port_range_min === port && !rule.remote_group_id)
    .map(sourceOf);
}

export const isOpenToEveryone = (group: WireGroup, port: number) =>
  sourcesOf(group, port).some((cidr) => Object.values(EVERYONE).includes(cidr));

/** Opens what new members and new node ports need. No client gets in that the group does not let in already. */
export function planRulesForBackends(
  group: WireGroup,
  {
    ports,
    members,
    subnets,
    features,
    service,
  }: {
    ports: readonly ServedPort[];
    members: readonly WantedMember[];
    subnets: ReadonlyMap<string, WireSubnet>;
    features: Features;
    service: ServiceFacts;
  },
): Part {
  const checked = [service.healthCheckNodePort ?? []]
    .flat()
    .filter((port) => sourcesOf(group, port).length > 0);
  const probed = [...checked, ...ports.flatMap(({ monitorPort }) => monitorPort ?? [])];
  const moved = ports.flatMap(({ protocol, nodePort, formerNodePort }) =>
    sourcesOf(group, nodePort).length > 0
      ? []
      : sourcesOf(group, formerNodePort).map(rule(protocol, nodePort)),
  );
  const reached = ports.filter(({ isMonitored }) => isMonitored || !features.ovn);
  const open: Rule[] = [...group.security_group_rules];
  // One request for each subnet, so that a refusal concerns only the Nodes in it.
  const steps = [...new Map(members.map((member) => [member.subnetID, member])).values()].flatMap(
    (member) => {
      const needed = memberRangesOf([member], subnets, group).flatMap((cidr) => [
        ...reached.map(({ protocol, nodePort }) => rule(protocol, nodePort)(cidr)),
        ...probed.map((port) => rule("tcp", port)(cidr)),
      ]);
      const additions = planAdditions(group, [...moved, ...needed], open);
      open.push(...moved, ...needed);
      return additions.map((step) => ({ ...step, node: member.name }));
    },
  );
  return combine({ steps }, noteUnknownSubnets(members, subnets));
}

function planAdditions(group: WireGroup, wanted: readonly Rule[], open: readonly Rule[]): OpenStackStep[] {
  const present = new Set(open.map(ruleKey));
  const missing = [...new Map(wanted.map((rule) => [ruleKey(rule), rule]))].filter(
    ([key]) => !present.has(key),
  );
  if (missing.length === 0) return [];
  const write = neutronWrites.createRules(
    missing.map(([, rule]) => ({ ...rule, security_group_id: group.id })),
  );
  const summary = missing.map(([key]) => key).join(", ");
  return [neutronStep(write, change("create", "security-group-rule", group.name, summary))];
}

function planRules(group: WireGroup, wanted: readonly Rule[], { features, refusals }: Goal): GroupPlan {
  const wantedByKey = new Set(wanted.map(ruleKey));
  // With no member's subnet known, nothing says which ingress rules are stale.
  const mayBeNeeded = (rule: Rule) => rule.direction === "ingress" && wanted.length === 0;
  // Neutron's default egress rules go too: on the Nodes' ports they would widen what other groups allow.
  const surplus = group.security_group_rules.filter(
    (rule) => !wantedByKey.has(ruleKey(rule)) && !mayBeNeeded(rule),
  );
  const removalOf = (rules: readonly WireRule[]): Part => ({
    steps: rules.map((rule) =>
      neutronStep(
        neutronWrites.rule.delete(rule.id),
        change("delete", "security-group-rule", group.name, ruleKey(rule)),
      ),
    ),
  });
  const isInUse = (rule: Rule) =>
    rule.direction === "ingress" &&
    wanted.some(({ port_range_min }) => port_range_min === rule.port_range_min);
  const idle = surplus.filter((rule) => !isInUse(rule));
  const additions = { steps: planAdditions(group, wanted, group.security_group_rules) };
  const subject = `rules of ${group.id}`;
  // At the quota, the rules for ports that the Service does not have make room.
  const opening = refusals.get(subject)
    ? combine(withFields(removalOf(idle), { makesRoomFor: [subject] }), additions)
    : withFields(additions, { attempt: idle.length > 0 ? { subject, onlyForQuota: true } : undefined });
  const rest = refusals.get(subject) ? surplus.filter(isInUse) : surplus;
  // On OVN the rules are the source ranges, which must not wait. Elsewhere they are the members' way in.
  const isUrgent = (rule: Rule) => features.ovn || rule.direction === "egress";
  return {
    opening: combine(opening, removalOf(rest.filter(isUrgent))),
    closing: removalOf(rest.filter((rule) => !isUrgent(rule))),
  };
}
