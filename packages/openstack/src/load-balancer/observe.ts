import { type Clock, CloudError } from "@mooring/core";
import {
  type Claimant,
  compareText,
  invalidService,
  parseCIDR,
  quote,
  SharedRead,
  unsupportedService,
} from "@mooring/core/driver";
import { isBarbicanReference } from "../api/barbican.ts";
import type { Signal } from "../api/keystone.ts";
import type { NeutronApi, WireGroup, WireSubnet } from "../api/neutron.ts";
import { keyOf } from "./annotations.ts";
import type { Apis } from "./apis.ts";
import type { Candidate } from "./find.ts";
import { groupName, hasOurShortMark, isMembersTag, readShortMark } from "./marks.ts";
import { membersTagOf } from "./plan/create.ts";
import { type FloatingOptions, hasRightFloatingIP, wantsFloatingIP } from "./plan/floating-ip.ts";
import { ownListeners } from "./plan/listeners.ts";
import { portName } from "./plan/members.ts";
import type { Tree } from "./plan/pool.ts";
import type { Goal } from "./plan/step.ts";
import type { BalancerSpec } from "./spec.ts";

const byID = <T extends { id: string }>(items: readonly T[]) => new Map(items.map((item) => [item.id, item]));

/** The listeners and pools, which is all that taking a balancer apart needs. */
export async function observeSkeleton({ octavia }: Apis, balancerID: string, signal: Signal): Promise<Tree> {
  const filter = { loadbalancer_id: balancerID };
  const [listeners, pools] = await Promise.all([
    octavia.listeners.list(filter, signal),
    octavia.pools.list(filter, signal),
  ]);
  return {
    balancerID,
    listeners,
    pools: byID(pools),
    monitors: new Map(),
    members: new Map(),
    enforcesSubnet: false,
  };
}

/** At most four requests, however many ports and members there are, while the members' settings stay the same. */
export async function observeTree(
  apis: Apis,
  candidate: Candidate,
  goal: Goal,
  signal: Signal,
): Promise<Tree> {
  const { octavia, neutron } = apis;
  const skeleton = await observeSkeleton(apis, candidate.balancer.id, signal);
  const own = ownListeners(skeleton.listeners, candidate, goal.shape.ports.map(portName), goal.features.tags);
  const pools = own.flatMap(({ default_pool_id }) => skeleton.pools.get(default_pool_id ?? "") ?? []);
  const monitorIDs = goal.backendsOnly ? [] : pools.flatMap(({ healthmonitor_id }) => healthmonitor_id || []);
  const record = candidate.ownTags.find((tag) => isMembersTag(tag, goal.claimant.service));

  async function readMembers() {
    const fromTree =
      record === membersTagOf(goal) && pools.length > 0
        ? await octavia.membersByPool(candidate.balancer.id, signal)
        : undefined;
    return new Map(
      await Promise.all(
        pools.map(
          async ({ id }) => [id, fromTree?.get(id) ?? (await octavia.listMembers(id, signal))] as const,
        ),
      ),
    );
  }
  async function readMonitors() {
    // Monitors cannot be listed by balancer.
    if (monitorIDs.length > 1) return octavia.monitors.list({ project_id: neutron.projectID }, signal);
    return (await Promise.all(monitorIDs.map((id) => octavia.monitors.get(id, signal)))).flatMap(
      (monitor) => monitor ?? [],
    );
  }
  const [members, monitors] = await Promise.all([readMembers(), readMonitors()]);
  // The Go controller chooses a member's subnet in two ways, so on adoption only an explicit one is enforced.
  const enforcesSubnet = !goal.backendsOnly && (goal.spec.memberSubnetIsExplicit || !candidate.adoption);
  return { ...skeleton, members, monitors: byID(monitors), enforcesSubnet };
}

export async function isBalancerPort({ octavia, neutron }: Apis, portID: string | undefined, signal: Signal) {
  const balancers = await octavia.balancers.list({ project_id: neutron.projectID }, signal);
  return balancers.some((item) => item.vip_port_id === portID && item.provisioning_status !== "DELETED");
}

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

const SUBNET_MISS_MAX_AGE_MS = 10_000;

/** A subnet's range never changes, so the list is read again only for one that it lacks, or when asked to. */
export function subnetCache(neutron: NeutronApi, clock: Clock) {
  const shared = new SharedRead(async (signal) => byID(await neutron.subnets.list({}, signal)), clock);
  return async (
    needed: readonly string[] | "fresh",
    signal: Signal,
  ): Promise<ReadonlyMap<string, WireSubnet>> => {
    const known = await shared.get(needed === "fresh" ? 0 : Number.POSITIVE_INFINITY, signal);
    return needed === "fresh" || needed.every((id) => known.has(id))
      ? known
      : shared.get(SUBNET_MISS_MAX_AGE_MS, signal);
  };
}

export async function observeFloatingOptions(
  neutron: NeutronApi,
  candidate: Candidate | undefined,
  goal: Goal,
  signal: Signal,
): Promise<FloatingOptions | undefined> {
  if (goal.backendsOnly || candidate?.isOwner === false) return undefined;
  const listAll = () => neutron.floatingIPs.list({ project_id: neutron.projectID }, signal);
  if (goal.spec.internal) {
    // One that came off with a deleted balancer can be left, until the Service shows the internal address.
    const isSettled = goal.spec.service.publishedIPs.includes(candidate?.balancer.vip_address ?? "");
    return isSettled ? undefined : { existing: await listAll(), source: undefined };
  }
  if (!wantsFloatingIP(goal) || (candidate && hasRightFloatingIP(candidate, goal))) return undefined;
  const [existing, source] = await Promise.all([listAll(), floatingSource(neutron, goal.spec, signal)]);
  return { existing, source };
}

async function floatingSource(
  neutron: NeutronApi,
  { floating, service }: BalancerSpec,
  signal: Signal,
): Promise<FloatingOptions["source"]> {
  const networkID = floating.networkID ?? (await firstExternalNetwork(neutron, signal));
  if (!networkID) return undefined;
  if (floating.subnetID || floating.subnetFilters.length === 0)
    return { networkID, subnetIDs: [floating.subnetID] };
  const subnets = await neutron.subnets.list({ network_id: networkID }, signal);
  const matching = subnets.filter(
    (subnet) => isIPv4(subnet) && floating.subnetFilters.every((matches) => matches(subnet)),
  );
  if (matching.length > 0) return { networkID, subnetIDs: matching.map(({ id }) => id) };
  throw invalidService(
    service,
    `has a floating-subnet or floating-subnet-tags that no subnet of the network ${networkID} matches`,
    `This project sees: ${subnets.map(({ name }) => quote(name)).join(", ") || "none of its subnets, so use floating-subnet-id"}.`,
  );
}

const isIPv4 = ({ cidr }: WireSubnet) => parseCIDR(cidr)?.family === "IPv4";

/** A subnet that the project may not read is taken to be IPv4. */
async function firstExternalNetwork(neutron: NeutronApi, signal: Signal): Promise<string | undefined> {
  const networks = await neutron.networks.list({ "router:external": "true" }, signal);
  if (networks.length === 0) return undefined;
  const subnets = await neutron.subnets.list({ network_id: networks.map(({ id }) => id) }, signal);
  const ipv6 = new Set(subnets.filter((subnet) => !isIPv4(subnet)).map(({ id }) => id));
  return networks.find((network) => network.subnets.some((id) => !ipv6.has(id)))?.id;
}

/** Octavia would take a bad reference and then fail, after the old listener is gone. */
export async function requireCertificate(
  { barbican }: Apis,
  tree: Tree | undefined,
  { spec, backendsOnly }: Goal,
  signal: Signal,
): Promise<void> {
  const { tlsReference: reference, service, config } = spec;
  const isInUse = tree?.listeners.some((listener) => listener.default_tls_container_ref === reference);
  if (!reference || backendsOnly || isInUse || config.containerStore !== "barbican") return;
  const otherStore = "If the certificate is kept elsewhere, set container-store = external in cloud.conf.";
  if (!barbican)
    throw unsupportedService(
      service,
      "asks for TLS termination, but the catalog has no key manager",
      otherStore,
    );
  if (!isBarbicanReference(reference)) {
    throw invalidService(
      service,
      `has a ${keyOf("default-tls-container-ref")} that does not end in /containers/<uuid> or /secrets/<uuid>`,
      otherStore,
    );
  }
  if (await barbican.has(reference, signal)) return;
  throw new CloudError(
    `Service ${service.key} names a certificate that Barbican does not have: ${quote(reference)}.`,
    {
      code: "not-found",
      hint: "Store it in Barbican, in this project, or correct the reference.",
    },
  );
}
