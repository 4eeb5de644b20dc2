import { isCloudError, type Notice } from "@mooring/core";
import {
  canonicalIP,
  groupBy,
  type IPRange,
  listSome,
  type PodRoute,
  parseCIDR,
  parseIP,
  quote,
  rangeContains,
} from "@mooring/core/driver";
import type { Signal } from "../api/keystone.ts";
import type { NeutronApi, WireGroup, WirePort, WireRule } from "../api/neutron.ts";
import { type OpenStackServer, portHolding } from "../instances/server.ts";

type Route = PodRoute<OpenStackServer> & { readonly port: WirePort };
type Direction = "ingress" | "egress";

/** What decides which packets the Nodes' ports let through. */
interface Firewall {
  readonly groups: ReadonlyMap<string, WireGroup>;
  /** The ranges of each address group. */
  readonly addressGroups: ReadonlyMap<string, readonly string[]>;
  readonly pairsAreMembers: boolean;
}

/** Pod ranges of other Nodes that one Node's port does not let through. */
interface Gap {
  readonly at: Route;
  readonly direction: Direction;
  readonly ranges: readonly IPRange[];
}

/**
 * Warns of security groups that drop traffic between pods, which the route and the address pair do not get past.
 * `pairsAreMembers`: a rule for a group also admits the address pairs of its members. Under OVN it does not.
 */
export async function checkPodTraffic(
  neutron: NeutronApi,
  podRoutes: readonly PodRoute<OpenStackServer>[],
  pairsAreMembers: boolean,
  signal: Signal,
): Promise<Notice[]> {
  const routes = podRoutes.flatMap((route) => {
    const port = portHolding(route.server, canonicalIP(route.nextHop));
    return port ? [{ ...route, port }] : [];
  });
  const filtered = routes.filter(({ port }) => port.port_security_enabled !== false && port.security_groups);
  if (filtered.length === 0 || new Set(routes.map(({ node }) => node)).size < 2) return [];
  const firewall = { ...(await readRules(neutron, filtered, signal)), pairsAreMembers };

  // Nodes mostly have the same groups, and each set of groups is judged once.
  const alike = groupBy(filtered, ({ port, range }) => [
    `${range.family} ${port.security_groups?.toSorted()}`,
  ]);
  const gaps = [...alike.values()].flatMap((receivers) => gapsOf(receivers, routes, firewall));
  const byFix = groupBy(gaps, ({ at, direction }) => [
    `${direction} ${at.range.family} ${groupToEdit(at.port, firewall)?.id}`,
  ]);
  return [...byFix.values()].flatMap((same) => noticeOf(same, routes, firewall));
}

async function readRules(neutron: NeutronApi, routes: readonly Route[], signal: Signal) {
  const groups = await listByID(
    neutron.groups,
    routes.flatMap(({ port }) => port.security_groups ?? []),
    signal,
  );
  const named = groups.flatMap((group) =>
    group.security_group_rules.flatMap((rule) => rule.remote_address_group_id ?? []),
  );
  const addressGroups = await listByID(neutron.addressGroups, named, signal);
  return {
    groups: new Map(groups.map((group) => [group.id, group])),
    addressGroups: new Map(addressGroups.map(({ id, addresses }) => [id, addresses])),
  };
}

/** What these credentials may not read is missing, and must not cost the caller its plan. */
async function listByID<T>(
  reader: { list(query: { id: string[] }, signal: Signal): Promise<T[]> },
  ids: readonly string[],
  signal: Signal,
): Promise<T[]> {
  if (ids.length === 0) return [];
  return reader.list({ id: [...new Set(ids)] }, signal).catch((error: unknown) => {
    if (isCloudError(error, "forbidden")) return [];
    throw error;
  });
}

/** `receivers` have one family and the same groups. A group that cannot be read may admit anything. */
function gapsOf(receivers: readonly Route[], all: readonly Route[], firewall: Firewall): Gap[] {
  const [first] = receivers;
  const groups = first?.port.security_groups?.map((id) => firewall.groups.get(id)) ?? [];
  if (!first || groups.includes(undefined)) return [];
  const rules = groups.flatMap((group) => group?.security_group_rules ?? []);
  const peers = all.filter(({ range }) => range.family === first.range.family);
  return (["ingress", "egress"] as const).flatMap((direction) => {
    const relevant = rules.filter(
      (rule) => rule.direction === direction && rule.ethertype === first.range.family,
    );
    const blocked = peers.filter(
      (peer) => !opensAllPorts(relevant.filter((rule) => covers(rule, peer, firewall))),
    );
    return receivers.flatMap((at) => {
      const ranges = blocked.filter(({ node }) => node !== at.node).map(({ range }) => range);
      return ranges.length > 0 ? [{ at, direction, ranges }] : [];
    });
  });
}

function covers(rule: WireRule, peer: Route, { addressGroups, pairsAreMembers }: Firewall): boolean {
  if (rule.remote_group_id)
    return pairsAreMembers && !!peer.port.security_groups?.includes(rule.remote_group_id);
  const prefixes = rule.remote_address_group_id
    ? addressGroups.get(rule.remote_address_group_id)
    : rule.remote_ip_prefix && [rule.remote_ip_prefix];
  if (!prefixes) return true;
  return prefixes.some((prefix) => {
    const range = parseCIDR(prefix) ?? parseIP(prefix);
    return range && rangeContains(range, peer.range);
  });
}

/** One rule for every protocol, or else all of TCP and all of UDP. Neutron keeps a protocol as it was spelt. */
function opensAllPorts(rules: readonly WireRule[]): boolean {
  const open = rules
    .filter((rule) => (rule.port_range_min ?? 1) <= 1 && (rule.port_range_max ?? 65_535) === 65_535)
    .map(({ protocol }) => protocol?.toLowerCase() ?? "any");
  const has = (...spellings: string[]) => spellings.some((spelling) => open.includes(spelling));
  return has("any", "0") || (has("tcp", "6") && has("udp", "17"));
}

/** Never the group of a balancer, whose rules are rewritten and which goes with its Service. */
function groupToEdit(port: WirePort, { groups }: Firewall): WireGroup | undefined {
  const lasting = (port.security_groups ?? [])
    .toSorted()
    .flatMap((id) => groups.get(id) ?? [])
    .filter(({ name }) => !name.startsWith("lb-sg-"));
  // `default` may also be on servers outside the cluster.
  return lasting.find(({ name }) => name !== "default") ?? lasting[0];
}

function noticeOf(gaps: readonly Gap[], routes: readonly Route[], firewall: Firewall): Notice[] {
  const [first] = gaps;
  if (!first) return [];
  const { at, direction } = first;
  const missing = new Set(gaps.flatMap(({ ranges }) => ranges));
  // A rule for the cluster's whole range also serves the Nodes to come.
  const cidrs = [
    ...new Set(
      routes
        .filter(({ range }) => missing.has(range))
        .map(({ range, clusterRange }) => (clusterRange ?? range).cidr),
    ),
  ];
  const group = groupToEdit(at.port, firewall);
  const commands = cidrs.map(
    (cidr) =>
      `openstack security group rule create --${direction} --ethertype ${at.range.family} --protocol any --remote-ip ${cidr} ${group?.id ?? "GROUP"}`,
  );
  const nodes = listSome([...new Set(gaps.map((gap) => gap.at.node))]);
  const task = group
    ? `Add a rule to the group ${quote(group.name)}`
    : "Give their ports a security group, and add a rule to it";
  return [
    {
      code: "pod-traffic-blocked",
      message: `The security groups of ${nodes} have no rule that lets all traffic ${direction === "ingress" ? "in from" : "out to"} the pods of other Nodes, in ${listSome(cidrs)}.`,
      hint: `${task}: ${commands.join(" && ")}`,
    },
  ];
}
