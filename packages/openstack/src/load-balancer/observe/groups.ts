import type { Backends, Claimant } from "@mooring/core/driver";
import { compareText } from "@mooring/core/internal";
import type { Signal } from "../../api/keystone.ts";
import type { NeutronApi, WireGroup } from "../../api/neutron.ts";
import type { OpenStackServer } from "../../instances/server.ts";
import type { Context } from "../context.ts";
import type { Goal } from "../goal.ts";
import { groupName, hasOurShortMark, readShortMark } from "../marks.ts";
import type { GroupSituation } from "../plan/security-group.ts";
import type { WantedMember } from "../plan/wanted-members.ts";

/** The name holds the Service's UID, so a group of this name without any mark is the Go controller's. */
export async function observeGroups(
  neutron: NeutronApi,
  claimant: Claimant,
  signal: Signal,
): Promise<WireGroup[]> {
  const name = groupName(claimant.service);
  const groups = await neutron.groups.list({ name, project_id: neutron.projectID }, signal);
  const ingress = (group: WireGroup) =>
    group.security_group_rules.filter(({ direction }) => direction === "ingress").length;
  return groups
    .filter(
      (group) =>
        group.name === name &&
        (hasOurShortMark(group.description, claimant) || !readShortMark(group.description)),
    )
    .sort((a, b) => ingress(b) - ingress(a) || compareText(a.id, b.id));
}

export async function observeGroupSituation(
  { apis: { neutron }, subnets }: Context,
  members: readonly WantedMember[],
  backends: Backends<OpenStackServer>,
  goal: Goal,
  signal: Signal,
): Promise<GroupSituation> {
  const manages = goal.spec.config.manageSecurityGroups;
  const groups = await observeGroups(neutron, goal.claimant, signal);
  // A group cannot be deleted while any port has it, and the servers' ports are not all there are.
  const mustFindEveryPort = groups.length > (manages ? 1 : 0);
  const ofServers = groups.length > 0 ? backends.servers.flatMap((server) => server.ports) : [];
  const ports = mustFindEveryPort ? await neutron.ports.list(neutron.visible, signal) : ofServers;
  const subnetIDs = manages ? members.flatMap(({ subnetID }) => subnetID ?? []) : [];
  return { groups, ports, subnets: await subnets(subnetIDs, signal) };
}
