import type { Change } from "@mooring/core";
import { type Claimant, count, unsupportedService } from "@mooring/core/driver";
import { hasGroup, neutronWrites, type WireGroup, type WirePort } from "../../api/neutron.ts";
import type { DesiredBalancer } from "../desired/balancer.ts";
import type { DesiredMember, OpenStackBackends } from "../desired/members.ts";
import { descriptions, groupName, hasOurShortMark, shortMark, withMark } from "../marks.ts";
import type { ObservedGroups } from "../observe/security-groups.ts";
import { planRules } from "./rules.ts";
import {
  ADOPT,
  change,
  combine,
  type GroupInput,
  NOTHING,
  neutronStep,
  type OpenStackPlan,
  type OpenStackStep,
  TWIN,
  type TwoPhasePlan,
} from "./step.ts";

/** `first` opens the way to the members, and `last` takes away what only the former ones needed. */
export function planGroup(input: GroupInput, leaving: readonly string[] = []): TwoPhasePlan {
  const { groups, ports } = input.groups;
  const { request, desired, backends } = input;
  if (!desired.config.manageSecurityGroups)
    return { last: planGroupRemoval({ groups, ports }, "manage-security-groups is off", "interrupts") };
  refuseUnfilteredMembers(desired);
  const [group, ...twins] = groups;
  if (!group) return { first: planGroupCreation(desired.members, request) };
  const rules = planRules(input, group, leaving);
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
  return { steps: [neutronStep(write, change("update", "security-group", name, ADOPT, "mark"))] };
}

export function planGroupRemoval(
  { groups, ports }: ObservedGroups,
  reason: string,
  impact?: Change["impact"],
): OpenStackPlan {
  const steps = groups.flatMap((group) => {
    const { id, name } = group;
    const untag = (port: WirePort) =>
      neutronStep(
        neutronWrites.untagPort(port.id, id),
        change("update", "port", port.id, "remove the group's tag", "mark"),
      );
    return [
      ...portSteps(
        group,
        false,
        ports.filter((port) => hasGroup(port, group)).map((port) => ({ port })),
        impact,
      ),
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

interface PortOfNode {
  readonly port: WirePort;
  readonly node?: string | undefined;
}

export function planAttachments(group: WireGroup, members: readonly DesiredMember[]): OpenStackPlan {
  const lacking = filteredPorts(members).filter(({ port }) => !hasGroup(port, group));
  const distinct = new Map(lacking.map((item) => [item.port.id, item]));
  return { steps: portSteps(group, true, [...distinct.values()]) };
}

/**
 * A port keeps the group while it holds a member's address, or may belong to a Node in doubt. So does that of a Node
 * that is being drained, because losing the group ends the connections that are still open.
 */
export function planDetachments(
  group: WireGroup,
  ports: readonly WirePort[],
  members: readonly DesiredMember[],
  { kept, draining, servers, freeze }: OpenStackBackends,
): OpenStackPlan {
  if (freeze) return NOTHING;
  const spared = [...kept.flatMap(({ suspects }) => suspects), ...draining];
  const memberPorts = filteredPorts(members).map(({ port }) => port);
  const keptIDs = new Set([...memberPorts, ...spared.flatMap((server) => server.ports)].map(({ id }) => id));
  const addresses = new Set(members.map(({ address }) => address));
  const isStale = (port: WirePort) =>
    !keptIDs.has(port.id) && !port.fixed_ips.some(({ ip_address }) => addresses.has(ip_address));
  const stale = ports.filter((port) => hasGroup(port, group) && isStale(port));
  const serverOf = ({ device_id }: WirePort) => servers.find(({ instance }) => instance.id === device_id);
  return {
    steps: portSteps(
      group,
      false,
      stale.map((port) => ({ port, node: serverOf(port)?.instance.name })),
      "interrupts",
    ),
  };
}

/** The members' ports that can have a group. */
function filteredPorts(members: readonly DesiredMember[]): PortOfNode[] {
  return members.flatMap(({ port, name }) =>
    port && port.port_security_enabled !== false ? [{ port, node: name }] : [],
  );
}

function portSteps(
  group: WireGroup,
  attach: boolean,
  ports: readonly PortOfNode[],
  impact?: Change["impact"],
): OpenStackStep[] {
  return ports.map(({ port, node }, index) => {
    const summary = `${attach ? "add" : "remove"} the security group${node ? `, for Node ${node}` : ""}`;
    const what = change("update", "port", port.id, summary, impact);
    const endsRun = index === ports.length - 1;
    return {
      kind: "group-port",
      port,
      groupID: group.id,
      attach,
      endsRun,
      parallel: !endsRun,
      node,
      change: what,
    };
  });
}
