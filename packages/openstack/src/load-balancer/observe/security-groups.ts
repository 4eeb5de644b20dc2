import { canonicalIP, compareText, type Mark, parseCIDR } from "@mooring/core/driver";
import { hasGroup, isIngress, type WireGroup, type WirePort, type WireRule } from "../../api/neutron.ts";
import type { DesiredBalancer } from "../desired/balancer.ts";
import type { OpenStackBackends } from "../desired/members.ts";
import { EVERYONE } from "../desired/ports.ts";
import { goGroupText, groupName, hasOurShortMark, readNotes, readShortMark } from "../marks.ts";
import type { Candidate } from "../ownership/candidate.ts";
import type { Reader } from "./cloud.ts";
import type { ObservedBalancer } from "./listeners.ts";

export interface ObservedGroups {
  /** The one to keep comes first. */
  readonly groups: readonly WireGroup[];
  /** Every port that may have one of them. */
  readonly ports: readonly WirePort[];
}

const listPorts = ({ neutron, signal }: Reader) => neutron.ports.list(neutron.visible, signal);

/** The name holds the Service's UID, so a group of this name without any mark is the Go controller's. */
export async function listGroups({ neutron, listed, claimant, signal }: Reader): Promise<WireGroup[]> {
  const name = groupName(claimant.service);
  const groups =
    (await listed.groups()) ?? (await neutron.groups.list({ name, project_id: neutron.projectID }, signal));
  const ingress = (group: WireGroup) => group.security_group_rules.filter(isIngress).length;
  return groups
    .filter(
      (group) =>
        group.name === name &&
        (hasOurShortMark(group.description, claimant) || !readShortMark(group.description)),
    )
    .sort((a, b) => ingress(b) - ingress(a) || compareText(a.id, b.id));
}

/** The Service's own groups, and the subnets that their rules name. */
export async function observeGroups(reader: Reader, desired: DesiredBalancer, backends: OpenStackBackends) {
  const { config, members } = desired;
  const groups = await listGroups(reader);
  // A group cannot be deleted while any port has it, and the servers' ports are not all there are.
  const mustFindEveryPort = groups.length > (config.manageSecurityGroups ? 1 : 0);
  const ofServers = groups.length > 0 ? backends.servers.flatMap((server) => server.ports) : [];
  const ports = mustFindEveryPort ? await listPorts(reader) : ofServers;
  const subnetIDs = config.manageSecurityGroups ? members.flatMap(({ subnetID }) => subnetID ?? []) : [];
  return { groups: { groups, ports }, subnets: await reader.subnets(subnetIDs) };
}

/** The groups that a balancer's earlier Service left on the Nodes, while the balancer is being taken over. */
export async function observeEarlierGroups(
  reader: Reader,
  { adoption, predecessors, balancer, members }: ObservedBalancer,
  backends: OpenStackBackends,
): Promise<ObservedGroups> {
  const { neutron, claimant, signal } = reader;
  const description = goGroupText(claimant);
  const ofGo = adoption && predecessors.length === 0;
  const groups = ofGo
    ? (await neutron.groups.list({ description, project_id: neutron.projectID }, signal)).filter(
        (group) => group.description === description && group.name !== groupName(claimant.service),
      )
    : await listGroupsOf(reader, predecessors);
  if (groups.length === 0) return { groups, ports: [] };
  const ports = await listPorts(reader);
  // Go's description would also fit a second cluster of the same name, so its group must be on a member or our Nodes alone.
  const ours = new Set(backends.found.map(({ server }) => server.instance.id));
  const isOnStranger = (group: WireGroup) =>
    ports.some((port) => hasGroup(port, group) && !ours.has(port.device_id ?? ""));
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

/** For `update`. Until a takeover has given the Service rules of its own, its predecessor's group says who gets in. */
export async function observeGroupInEffect(
  reader: Reader,
  observed: ObservedBalancer,
  backends: OpenStackBackends,
  own: WireGroup | undefined,
) {
  if (own?.security_group_rules.some(isIngress)) return own;
  return (await observeEarlierGroups(reader, observed, backends)).groups[0] ?? own;
}

/** Adds to a deleted Service's `own` groups those that an unfinished takeover has still to remove. */
export async function observeGroupsToDelete(
  reader: Reader,
  own: readonly WireGroup[],
  owned: readonly Candidate[],
) {
  const { neutron, claimant, signal } = reader;
  const marks = owned.flatMap(({ predecessors }) => predecessors);
  const marked = await listGroupsOf(reader, marks);
  const ids = owned.flatMap(({ balancer }) => readNotes(balancer, "group", claimant.service.uid));
  const noted = await Promise.all(ids.map((id) => neutron.groups.get(id, signal)));
  const earlier = [...marked, ...noted.flatMap((group) => group ?? [])];
  const ports = own.length + earlier.length > 0 ? await listPorts(reader) : [];
  return { own: { groups: own, ports }, earlier: { groups: earlier, ports } };
}

/** The groups of the Services that `marks` stand for, apart from the claimant's own. */
async function listGroupsOf(reader: Reader, marks: readonly Mark[]): Promise<WireGroup[]> {
  const { claimant } = reader;
  const found = await Promise.all(
    marks.map(async ({ clusterID, uid }) => {
      const earlier = { ...claimant, clusterID, service: { ...claimant.service, uid } };
      const groups = await listGroups({ ...reader, claimant: earlier });
      return groups.filter(({ description }) => uid !== claimant.service.uid || readShortMark(description));
    }),
  );
  return found.flat();
}

export const sourceOf = ({ remote_group_id, remote_ip_prefix, ethertype }: Omit<WireRule, "id">) =>
  remote_group_id ??
  parseCIDR(remote_ip_prefix ?? "")?.cidr ??
  EVERYONE[ethertype === "IPv6" ? "IPv6" : "IPv4"];

/** The ranges from which the group lets traffic reach one port. */
export function sourcesOf(group: WireGroup, port: number): string[] {
  return group.security_group_rules
    .filter((rule) => isIngress(rule) && rule.port_range_min === port && !rule.remote_group_id)
    .map(sourceOf);
}
