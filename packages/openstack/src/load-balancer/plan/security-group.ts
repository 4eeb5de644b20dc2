import { type Backends, type Claimant, count, unsupportedService } from "@mooring/core/driver";
import { neutronWrites, type WireGroup, type WirePort, type WireSubnet } from "../../api/neutron.ts";
import type { OpenStackServer } from "../../instances/server.ts";
import type { Goal } from "../goal.ts";
import { descriptions, groupName, hasOurShortMark, shortMark, withMark } from "../marks.ts";
import { filteredPorts, hasGroup, planAttachments, planDetachments, portStep } from "./group-ports.ts";
import { planGroupRules } from "./group-rules.ts";
import { change, combine, NOTHING, neutronStep, type Part } from "./step.ts";
import type { WantedMember } from "./wanted-members.ts";

export interface GroupSituation {
  /** Those that are this Service's, the one to keep first. */
  readonly groups: readonly WireGroup[];
  /** Every port that may have one of them. */
  readonly ports: readonly WirePort[];
  readonly subnets: ReadonlyMap<string, WireSubnet>;
}

export function planGroupRemoval(
  groups: readonly WireGroup[],
  ports: readonly WirePort[],
  reason: string,
): Part {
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

/** In two parts, because the members must change in between. */
export interface GroupPlan {
  readonly opening: Part;
  /** Takes away what only the former members needed. */
  readonly closing: Part;
}

export function planGroup(
  { groups, ports, subnets }: GroupSituation,
  members: readonly WantedMember[],
  backends: Backends<OpenStackServer>,
  goal: Goal,
): GroupPlan {
  const { claimant, spec } = goal;
  if (!spec.config.manageSecurityGroups)
    return { opening: NOTHING, closing: planGroupRemoval(groups, ports, "manage-security-groups is off") };
  refuseUnfilteredMembers(members, goal);
  const [group, ...twins] = groups;
  if (!group) return { opening: planGroupCreation(members, claimant), closing: NOTHING };
  const rules = planGroupRules(group, members, subnets, goal);
  const others = planGroupRemoval(twins, ports, "is a second one for the same Service");
  return {
    opening: combine(planGroupMark(group, claimant), rules.opening, planAttachments(group, members)),
    closing: combine(
      rules.closing,
      backends.freeze ? NOTHING : planDetachments(group, ports, members, backends),
      others,
    ),
  };
}

function planGroupCreation(members: readonly WantedMember[], claimant: Claimant): Part {
  const name = groupName(claimant.service);
  const write = neutronWrites.group.create({ name, description: descriptions.group(claimant) });
  const rest = `set its rules, and add it to ${count(filteredPorts(members).length, "port")}`;
  return {
    steps: [neutronStep(write, change("create", "security-group", name, "for the node ports"))],
    later: [change("update", "security-group", name, rest)],
  };
}

function planGroupMark({ id, name, description }: WireGroup, claimant: Claimant): Part {
  if (hasOurShortMark(description, claimant)) return NOTHING;
  const write = neutronWrites.group.update(id, {
    description: withMark(description ?? "", shortMark(claimant)),
  });
  return { steps: [neutronStep(write, change("update", "security-group", name, "adopt it: add our mark"))] };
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
