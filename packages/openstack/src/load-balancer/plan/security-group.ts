import type { Skipped } from "@mooring/core";
import {
  type Backends,
  cidrContains,
  count,
  groupBy,
  parseCIDR,
  unsupportedService,
} from "@mooring/core/driver";
import {
  neutronWrites,
  type WireGroup,
  type WirePort,
  type WireRule,
  type WireSubnet,
} from "../../api/neutron.ts";
import type { OpenStackServer } from "../../instances/server.ts";
import { descriptions, groupName, hasOurShortMark, shortMark, withMark } from "../marks.ts";
import { EVERYONE } from "../shape.ts";
import { change, combine, type Goal, NOTHING, neutronStep, type OpenStackStep, type Part } from "./step.ts";
import type { WantedMember } from "./wanted-members.ts";

type Rule = Omit<WireRule, "id">;

export interface GroupSituation {
  /** Those that are this Service's, the one to keep first. */
  readonly groups: readonly WireGroup[];
  /** Every port that may have one of them. */
  readonly ports: readonly WirePort[];
  readonly subnets: ReadonlyMap<string, WireSubnet>;
}

function portStep(port: WirePort, group: WireGroup, attach: boolean, node?: string): OpenStackStep {
  const summary = `${attach ? "add" : "remove"} the security group${node ? `, for Node ${node}` : ""}`;
  return {
    kind: "group-port",
    port,
    groupID: group.id,
    attach,
    node,
    change: change("update", "port", port.id, summary),
  };
}

export function planGroupRemoval(
  groups: readonly WireGroup[],
  ports: readonly WirePort[],
  reason: string,
): Part {
  const steps = groups.flatMap((group) => [
    ...ports
      .filter((port) => port.security_groups?.includes(group.id))
      .map((port) => portStep(port, group, false)),
    // Old Go releases tagged each port with the group's ID.
    ...ports
      .filter((port) => port.tags?.includes(group.id))
      .map((port) =>
        neutronStep(
          neutronWrites.untagPort(port.id, group.id),
          change("update", "port", port.id, "remove the group's tag"),
        ),
      ),
    neutronStep(
      neutronWrites.group.delete(group.id),
      change("delete", "security-group", group.name, `${reason} (${group.id})`),
    ),
  ]);
  return { steps };
}

export function planGroup(
  { groups, ports, subnets }: GroupSituation,
  members: readonly WantedMember[],
  backends: Backends<OpenStackServer>,
  goal: Goal,
): Part {
  const { claimant, spec, backendsOnly } = goal;
  if (!spec.config.manageSecurityGroups)
    return backendsOnly ? NOTHING : planGroupRemoval(groups, ports, "manage-security-groups is off");
  refuseUnfilteredMembers(members, goal);
  const [group, ...twins] = groups;
  const name = groupName(claimant.service);
  const filtered = members.flatMap(({ port, name: node }) =>
    port && port.port_security_enabled !== false ? [{ port, node }] : [],
  );
  if (!group) {
    const create = neutronStep(
      neutronWrites.group.create({ name, description: descriptions.group(claimant) }),
      change("create", "security-group", name, "for the node ports"),
    );
    return backendsOnly
      ? NOTHING
      : {
          steps: [create],
          later: [
            change(
              "update",
              "security-group",
              name,
              `set its rules, and add it to ${count(filtered.length, "port")}`,
            ),
          ],
        };
  }
  const wantedPorts = groupBy(filtered, ({ port }) => [port.id]);
  const keptPorts = new Set(
    backends.kept.flatMap(({ suspects }) => suspects.flatMap((server) => server.ports.map(({ id }) => id))),
  );
  const keptAddresses = new Set(members.map(({ address }) => address));
  const isStale = (port: WirePort) =>
    !wantedPorts.has(port.id) &&
    !keptPorts.has(port.id) &&
    !port.fixed_ips.some(({ ip_address }) => keptAddresses.has(ip_address));
  const has = (port: WirePort) => port.security_groups?.includes(group.id);
  const mark = neutronWrites.group.update(group.id, {
    description: withMark(group.description ?? "", shortMark(claimant)),
  });
  const rules = wantedRules(memberRangesOf(members, subnets, group), goal);
  const needsMark = !backendsOnly && !hasOurShortMark(group.description, claimant);
  return combine(
    {
      steps: needsMark
        ? [neutronStep(mark, change("update", "security-group", name, "adopt it: add our mark"))]
        : [],
    },
    backendsOnly ? planRulesForNewSubnets(group, rules) : planRules(group, rules),
    {
      steps: [...wantedPorts.values()].flatMap(([first]) =>
        first && !has(first.port) ? [portStep(first.port, group, true, first.node)] : [],
      ),
    },
    {
      steps: backends.freeze
        ? []
        : ports.filter((port) => has(port) && isStale(port)).map((port) => portStep(port, group, false)),
    },
    planGroupRemoval(twins, ports, "is a second one for the same Service"),
    {
      steps: [],
      skipped: members.filter(({ subnetID }) => subnetID && !subnets.has(subnetID)).map(unknownSubnet),
    },
  );
}

/** On OVN the group is all that enforces source ranges. */
function refuseUnfilteredMembers(
  members: readonly WantedMember[],
  { features, shape, claimant }: Goal,
): void {
  const open = members.find(({ port }) => port?.port_security_enabled === false);
  if (!open || !features.ovn || shape.sourceRanges.length === 0) return;
  throw unsupportedService(
    claimant.service,
    `restricts its source ranges, but the port of Node ${open.name} has port security off`,
    "Switch it on, or leave that Node out with the node-selector annotation.",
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
  subnets: GroupSituation["subnets"],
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
  return {
    steps: [
      ...(missing.length > 0
        ? [
            neutronStep(
              create,
              change("create", "security-group-rule", group.name, missing.map(([key]) => key).join(", ")),
            ),
          ]
        : []),
      ...surplus.map((rule) =>
        neutronStep(
          neutronWrites.rule.delete(rule.id),
          change("delete", "security-group-rule", group.name, ruleKey(rule)),
        ),
      ),
    ],
  };
}
