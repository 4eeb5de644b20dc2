import { type Backends, type Claimant, canonicalIP, compareText, type Mark } from "@mooring/core/driver";
import type { Signal } from "../../api/keystone.ts";
import type { NeutronApi, WireGroup, WirePort } from "../../api/neutron.ts";
import type { OpenStackServer } from "../../instances/server.ts";
import type { Claim } from "../claim.ts";
import type { Context } from "../context.ts";
import type { Goal } from "../goal.ts";
import { goGroupText, groupName, hasOurShortMark, readNotes, readShortMark } from "../marks.ts";
import { hasGroup } from "../plan/group-ports.ts";
import type { GroupSituation } from "../plan/security-group.ts";
import type { WantedMember } from "../plan/wanted-members.ts";
import type { Tree } from "./tree.ts";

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

/** The groups that a balancer's earlier Service left on the Nodes, while the balancer is being taken over. */
export async function observePredecessorGroups(
  neutron: NeutronApi,
  { adoption, predecessors, balancer }: Claim,
  tree: Tree,
  backends: Backends<OpenStackServer>,
  claimant: Claimant,
  signal: Signal,
): Promise<Pick<GroupSituation, "groups" | "ports">> {
  const description = goGroupText(claimant);
  const ofGo = adoption && predecessors.length === 0;
  const groups = ofGo
    ? (await neutron.groups.list({ description, project_id: neutron.projectID }, signal)).filter(
        (group) => group.description === description && group.name !== groupName(claimant.service),
      )
    : await observeGroupsOf(neutron, predecessors, claimant, signal);
  if (groups.length === 0) return { groups, ports: [] };
  const ports = await neutron.ports.list(neutron.visible, signal);
  // Go's description would also fit a second cluster of the same name, so its group must be on a member or our Nodes alone.
  const ours = new Set(backends.found.map(({ server }) => server.instance.id));
  const isOnStranger = (group: WireGroup) =>
    ports.some((port) => hasGroup(port, group) && !ours.has(port.device_id ?? ""));
  const members = [...tree.members.values()].flat();
  const holdsMember = ({ fixed_ips }: WirePort) =>
    fixed_ips.some(({ ip_address, subnet_id }) =>
      members.some(
        (member) =>
          canonicalIP(member.address) === canonicalIP(ip_address) &&
          (member.subnet_id ?? balancer.vip_subnet_id) === subnet_id,
      ),
    );
  const noted = readNotes(balancer, "group", claimant.service.uid);
  const isProven = (group: WireGroup) =>
    noted.includes(group.id) ||
    !isOnStranger(group) ||
    ports.some((port) => hasGroup(port, group) && holdsMember(port));
  return { groups: groups.filter((group) => !ofGo || isProven(group)), ports };
}

/** The groups of the Go controller that an unfinished takeover has still to remove. */
export async function observeNotedGroups(
  neutron: NeutronApi,
  claims: readonly Claim[],
  { service }: Claimant,
  signal: Signal,
): Promise<WireGroup[]> {
  const ids = claims.flatMap(({ balancer }) => readNotes(balancer, "group", service.uid));
  return (await Promise.all(ids.map((id) => neutron.groups.get(id, signal)))).flatMap((group) => group ?? []);
}

/** The groups of the Services that `marks` stand for, apart from the claimant's own. */
export async function observeGroupsOf(
  neutron: NeutronApi,
  marks: readonly Mark[],
  claimant: Claimant,
  signal: Signal,
): Promise<WireGroup[]> {
  const found = await Promise.all(
    marks.map(async ({ clusterID, uid }) => {
      const earlier = { ...claimant, clusterID, service: { ...claimant.service, uid } };
      const groups = await observeGroups(neutron, earlier, signal);
      return groups.filter(({ description }) => uid !== claimant.service.uid || readShortMark(description));
    }),
  );
  return found.flat();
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
