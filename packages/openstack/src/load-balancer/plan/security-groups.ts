import { type Backends, type Claimant, count, unsupportedService } from "@mooring/core/driver";
import { hasGroup, neutronWrites, type WireGroup, type WirePort } from "../../api/neutron.ts";
import type { OpenStackServer } from "../../instances/server.ts";
import type { DesiredBalancer } from "../desired/balancer.ts";
import type { DesiredMember } from "../desired/members.ts";
import { descriptions, groupName, hasOurShortMark, shortMark, withMark } from "../marks.ts";
import type { Subnets } from "../observe/cloud.ts";
import type { ObservedGroups } from "../observe/security-groups.ts";
import { planRules } from "./security-group-rules.ts";
import {
  change,
  combine,
  NOTHING,
  neutronStep,
  type OpenStackPlan,
  type OpenStackStep,
  type PlanInput,
  type TwoPhasePlan,
} from "./step.ts";

/** `first` opens the way to the members, and `last` takes away what only the former ones needed. */
export function planGroup(
  input: PlanInput,
  { groups, ports }: ObservedGroups,
  subnets: Subnets,
): TwoPhasePlan {
  const { request, desired, backends } = input;
  if (!desired.config.manageSecurityGroups)
    return { first: NOTHING, last: planGroupRemoval({ groups, ports }, "manage-security-groups is off") };
  refuseUnfilteredMembers(desired);
  const [group, ...twins] = groups;
  if (!group) return { first: planGroupCreation(desired.members, request), last: NOTHING };
  const rules = planRules(input, group, subnets);
  return {
    first: combine(planGroupMark(group, request), rules.first, planAttachments(group, desired.members)),
    last: combine(
      rules.last,
      planDetachments(group, ports, desired.members, backends),
      planGroupRemoval({ groups: twins, ports }, "is a second one for the same Service"),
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
  return { steps: [neutronStep(write, change("update", "security-group", name, "adopt it: add our mark"))] };
}

export function planGroupRemoval({ groups, ports }: ObservedGroups, reason: string): OpenStackPlan {
  const steps = groups.flatMap((group) => [
    ...ports.filter((port) => hasGroup(port, group)).map((port) => portStep(port, group, false)),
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
  { kept, servers, freeze }: Backends<OpenStackServer>,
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
  return {
    kind: "group-port",
    port,
    groupID: group.id,
    attach,
    node,
    change: change("update", "port", port.id, summary),
  };
}
