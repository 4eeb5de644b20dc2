import type { Skipped } from "@mooring/core";
import {
  type Claimant,
  cidrContains,
  count,
  parseCIDR,
  type ServiceFacts,
  type ServicePort,
  unsupportedService,
} from "@mooring/core/driver";
import {
  hasGroup,
  isIngress,
  neutronWrites,
  type WireGroup,
  type WirePort,
  type WireRule,
} from "../../api/neutron.ts";
import type { DesiredBalancer } from "../desired/balancer.ts";
import { admits, type FamilySettings, memberFamiliesOf } from "../desired/families.ts";
import type { DesiredMember, OpenStackBackends } from "../desired/members.ts";
import { EVERYONE, isEveryone } from "../desired/ports.ts";
import { descriptions, groupName, hasOurShortMark, shortMark, withMark } from "../marks.ts";
import type { Subnets } from "../observe/cloud.ts";
import type { ObservedGroups } from "../observe/security-groups.ts";
import type { ServedPort } from "./members.ts";
import {
  ADOPT,
  change,
  combine,
  type NetworkInput,
  NOTHING,
  neutronStep,
  type OpenStackPlan,
  type OpenStackStep,
  TWIN,
  type TwoPhasePlan,
  withFields,
} from "./step.ts";

/** `first` opens the way to the members, and `last` takes away what only the former ones needed. */
export function planGroup(input: NetworkInput): TwoPhasePlan {
  const { groups, ports } = input.groups;
  const { request, desired, backends } = input;
  if (!desired.config.manageSecurityGroups)
    return { last: planGroupRemoval({ groups, ports }, "manage-security-groups is off") };
  refuseUnfilteredMembers(desired);
  const [group, ...twins] = groups;
  if (!group) return { first: planGroupCreation(desired.members, request) };
  const rules = planRules(input, group);
  return {
    first: combine(planGroupMark(group, request), rules.first, planAttachments(group, desired.members)),
    last: combine(
      rules.last,
      planDetachments(group, ports, desired.members, backends),
      planGroupRemoval({ groups: twins, ports }, TWIN),
    ),
  };
}

/** On OVN the group is all that enforces source ranges. */
function refuseUnfilteredMembers({ service, features, members, sourceRanges }: DesiredBalancer): void {
  const open = members.find(({ port }) => port?.port_security_enabled === false);
  if (!open || !features.ovn || sourceRanges.length === 0) return;
  throw unsupportedService(
    service,
    `restricts its source ranges, but the port of Node ${open.name} has port security off`,
    "Switch it on, or leave that Node out with the node-selector annotation.",
  );
}

function planGroupCreation(members: readonly DesiredMember[], claimant: Claimant): OpenStackPlan {
  const name = groupName(claimant.service);
  const write = neutronWrites.group.create({ name, description: descriptions.group(claimant) });
  const rest = `set its rules, and add it to ${count(filteredPorts(members).length, "port")}`;
  return {
    steps: [neutronStep(write, change("create", "security-group", name, "for the node ports"))],
    later: [change("update", "security-group", name, rest)],
  };
}

function planGroupMark({ id, name, description }: WireGroup, claimant: Claimant): OpenStackPlan {
  if (hasOurShortMark(description, claimant)) return NOTHING;
  const write = neutronWrites.group.update(id, {
    description: withMark(description ?? "", shortMark(claimant)),
  });
  return { steps: [neutronStep(write, change("update", "security-group", name, ADOPT))] };
}

export function planGroupRemoval({ groups, ports }: ObservedGroups, reason: string): OpenStackPlan {
  const steps = groups.flatMap((group) => {
    const { id, name } = group;
    const untag = (port: WirePort) =>
      neutronStep(
        neutronWrites.untagPort(port.id, id),
        change("update", "port", port.id, "remove the group's tag"),
      );
    return [
      ...ports.filter((port) => hasGroup(port, group)).map((port) => portStep(port, group, false)),
      // Old Go releases tagged each port with the group's ID.
      ...ports.filter((port) => port.tags?.includes(id)).map(untag),
      neutronStep(
        neutronWrites.group.delete(id),
        change("delete", "security-group", name, `${reason} (${id})`),
      ),
    ];
  });
  return { steps };
}

// The group on the Nodes' ports

export function planAttachments(group: WireGroup, members: readonly DesiredMember[]): OpenStackPlan {
  const lacking = filteredPorts(members).filter(({ port }) => !hasGroup(port, group));
  const distinct = new Map(lacking.map((item) => [item.port.id, item]));
  return { steps: [...distinct.values()].map(({ port, node }) => portStep(port, group, true, node)) };
}

/** A port keeps the group while it holds a member's address, or may belong to a Node in doubt. */
export function planDetachments(
  group: WireGroup,
  ports: readonly WirePort[],
  members: readonly DesiredMember[],
  { kept, servers, freeze }: OpenStackBackends,
): OpenStackPlan {
  if (freeze) return NOTHING;
  const suspectPorts = kept.flatMap(({ suspects }) => suspects).flatMap((server) => server.ports);
  const memberPorts = filteredPorts(members).map(({ port }) => port);
  const keptIDs = new Set([...memberPorts, ...suspectPorts].map(({ id }) => id));
  const addresses = new Set(members.map(({ address }) => address));
  const isStale = (port: WirePort) =>
    !keptIDs.has(port.id) && !port.fixed_ips.some(({ ip_address }) => addresses.has(ip_address));
  const stale = ports.filter((port) => hasGroup(port, group) && isStale(port));
  const serverOf = ({ device_id }: WirePort) => servers.find(({ instance }) => instance.id === device_id);
  return { steps: stale.map((port) => portStep(port, group, false, serverOf(port)?.instance.name)) };
}

/** The members' ports that can have a group. */
function filteredPorts(members: readonly DesiredMember[]): { port: WirePort; node: string }[] {
  return members.flatMap(({ port, name }) =>
    port && port.port_security_enabled !== false ? [{ port, node: name }] : [],
  );
}

function portStep(port: WirePort, group: WireGroup, attach: boolean, node?: string): OpenStackStep {
  const summary = `${attach ? "add" : "remove"} the security group${node ? `, for Node ${node}` : ""}`;
  const what = change("update", "port", port.id, summary);
  return { kind: "group-port", port, groupID: group.id, attach, node, change: what };
}

// Rules

type Rule = Omit<WireRule, "id">;

/** For `ensure`: makes the group's rules the desired ones, apart from those that are held. */
function planRules({ desired, refusals, subnets }: NetworkInput, group: WireGroup): TwoPhasePlan {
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

  // On OVN the rules are the source ranges, which must not wait. Elsewhere they are the members' way in.
  const rest = refusals.has(subject) ? surplus.filter(isForPort) : surplus;
  const urgent = rest.filter((rule) => desired.features.ovn || rule.direction === "egress");
  const others = rest.filter((rule) => !urgent.includes(rule));
  return {
    first: combine(opening, planRemovals(group, urgent), {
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
function memberRangesOf(members: readonly DesiredMember[], subnets: Subnets, group: WireGroup): string[] {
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

function planRemovals({ name }: WireGroup, rules: readonly WireRule[]): OpenStackPlan {
  const about = (rule: Rule) => change("delete", "security-group-rule", name, ruleKey(rule));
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

const sourceOf = ({ remote_group_id, remote_ip_prefix, ethertype }: Rule) =>
  remote_group_id ??
  parseCIDR(remote_ip_prefix ?? "")?.cidr ??
  EVERYONE[ethertype === "IPv6" ? "IPv6" : "IPv4"];

const ruleKey = (rule: Rule) =>
  `${rule.direction} ${rule.protocol ?? "any"} ${rule.port_range_min ?? ""}-${rule.port_range_max ?? ""} ${sourceOf(rule)}`;

/** The ranges from which the group lets traffic reach one port. */
export function sourcesOf(group: WireGroup, port: number): string[] {
  return group.security_group_rules
    .filter((rule) => isIngress(rule) && rule.port_range_min === port && !rule.remote_group_id)
    .map(sourceOf);
}

export const isOpenToEveryone = (group: WireGroup, port: number) => sourcesOf(group, port).some(isEveryone);
