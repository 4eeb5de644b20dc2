import type { Notice, ServiceLike, Skipped } from "@mooring/core";
import {
  checkService,
  familyOf,
  type IPFamily,
  ignoredSetting,
  invalidService,
  Problems,
  parseCIDR,
  readTable,
  type ServiceFacts,
  unsupportedService,
} from "@mooring/core/driver";
import type { WireFloatingIP, WireSubnet } from "../../api/neutron.ts";
import type { WireBalancer } from "../../api/octavia.ts";
import { placementSettings, SETTINGS } from "../../config/settings.ts";
import type { LoadBalancerConfig } from "../../config/types.ts";
import { type Annotations, keyOf } from "../annotations.ts";
import type { MembersRecord } from "../marks.ts";
import { affinityWarnings } from "./affinity.ts";
import { admits, type Narrowed } from "./families.ts";
import { type Feature, featuresOf, whyLacking } from "./features.ts";
import type { DesiredMember } from "./members.ts";
import {
  type DesiredPort,
  desiredPort,
  desiredSourceRanges,
  EVERYONE,
  monitorWarnings,
  wantsMonitors,
} from "./ports.ts";
import { type Families, type Offer, type ParsedService, parseService } from "./service.ts";

/** What a Service asks for, as this Octavia and this provider can grant it. */
export interface DesiredBalancer extends Offer {
  /** The family of the balancer's main address. */
  readonly family: IPFamily;
  readonly ports: readonly DesiredPort[];
  /** The source ranges of the balancer's families. Empty when everyone may connect. */
  readonly sourceRanges: readonly string[];
  /** Set by `withMembers` once the balancer has been observed, since a Node in doubt keeps the member that it has. */
  readonly members: readonly DesiredMember[];
  readonly skipped: readonly Skipped[];
  /** Set by `plan/endpoints.ts`. */
  readonly narrowed: Narrowed;
  /** The settings that stay as they were at a takeover, and the entries that record them. Set by `plan/holds.ts`. */
  readonly held: ReadonlySet<string>;
  readonly heldEntries: readonly string[];
}

/** Throws for what cannot be done or enforced. */
export function desiredBalancer(offer: Offer): DesiredBalancer {
  const { features, families } = offer;
  refuseWhatIsLacking(offer);
  const { ranges, warnings } = desiredSourceRanges(offer);
  const everyone = families.length === 1 ? [EVERYONE[families[0]]] : [];
  const allowed = ranges.length > 0 ? ranges : everyone;
  const ports = offer.service.ports.map((port, index) => desiredPort(port, index, offer, allowed));
  return {
    ...offer,
    family: families[0],
    ports,
    sourceRanges: ranges,
    flavorID: features.flavors ? offer.flavorID : undefined,
    availabilityZone: features.availabilityZones ? offer.availabilityZone : undefined,
    members: [],
    skipped: [],
    narrowed: new Map(),
    held: new Set(),
    heldEntries: [],
    warnings: [
      ...offer.warnings,
      ...warnings,
      ...droppedSettings(offer),
      ...affinityWarnings(offer),
      ...(wantsMonitors(offer) ? monitorWarnings(offer, ports) : idleMonitorSettings(offer)),
      ...singleStackWarnings(offer),
    ],
  };
}

/** A balancer that exists keeps its provider and its families. */
export function desiredFor(balancer: WireBalancer, parsed: ParsedService, version: number): DesiredBalancer {
  const features = featuresOf(version, balancer.provider);
  return desiredBalancer({ ...parsed, features, families: familiesOf(balancer, parsed.service) });
}

export function familiesOf(
  { vip_address, additional_vips }: WireBalancer,
  service: Pick<ServiceFacts, "families">,
): Families {
  const main = familyOf(vip_address ?? "") ?? service.families[0];
  const others = additional_vips?.flatMap(({ ip_address }) => familyOf(ip_address ?? "") ?? []) ?? [];
  return [main, ...new Set(others.filter((family) => family !== main))];
}

export const needsFloatingIP = ({ internal, family }: DesiredBalancer) => !internal && family === "IPv4";

/** Any will do, unless `loadBalancerIP` names one. */
export const hasDesiredAddress = (floatingIPs: readonly WireFloatingIP[], { service }: DesiredBalancer) =>
  floatingIPs.some(({ floating_ip_address: address }) => (service.loadBalancerIP ?? address) === address);

export const membersRecordOf = ({ memberSubnetID, ports }: DesiredBalancer): MembersRecord => ({
  subnetID: memberSubnetID,
  monitorPort: ports.find(({ monitorPort }) => monitorPort)?.monitorPort,
});

/** Assumes the newest Octavia. Without `config`, it also assumes the defaults, and that any class exists. */
export function validateService(service: ServiceLike, config: LoadBalancerConfig | undefined) {
  return checkService(service, (facts) => {
    const settings = config ?? defaultsFor(facts);
    const features = featuresOf(Number.POSITIVE_INFINITY, settings.provider);
    const offer = { ...parseService(facts, settings), features, families: facts.families };
    return { warnings: desiredBalancer(offer).warnings };
  });
}

function defaultsFor({ annotations }: ServiceFacts): LoadBalancerConfig {
  const name = annotations[keyOf("class")]?.trim() ?? "";
  const { loadBalancer } = readTable(SETTINGS, () => [], new Problems());
  return { ...loadBalancer, classes: { [name]: readTable(placementSettings(""), () => [], new Problems()) } };
}

function refuseWhatIsLacking({ service, annotations, config, proxy, tlsReference, features }: Offer): void {
  const hint = "Remove that setting, or use a provider that has it.";
  const refuse = (feature: string, reason: string) =>
    unsupportedService(service, `asks for ${feature}, which ${reason}`, hint);
  const layer7 =
    (proxy && "the PROXY protocol") ||
    (tlsReference && "TLS termination") ||
    (annotations["x-forwarded-for"] && "X-Forwarded-For");
  if (features.ovn && layer7) throw refuse(layer7, "the OVN provider does not have");
  const method = annotations["lb-method"] ?? config.method;
  if (method && (method === "SOURCE_IP_PORT" ? features.amphora : features.ovn))
    throw refuse(`the method ${method}`, "its provider does not have");
  if (proxy === "v2" && !features.proxyV2) throw refuse("PROXY v2", whyLacking("proxyV2", features));
  if (!features.sctp && service.ports.some(({ protocol }) => protocol === "SCTP"))
    throw refuse("SCTP", whyLacking("sctp", features));
}

const TIMEOUTS = [
  "timeout-client-data",
  "timeout-member-data",
  "timeout-member-connect",
  "timeout-tcp-inspect",
] as const;

function droppedSettings({ service, annotations, flavorID, availabilityZone, features }: Offer): Notice[] {
  function dropped(feature: Feature, name: keyof Annotations, value: unknown): Notice[] {
    if (value === undefined || features[feature]) return [];
    const problem = `sets ${keyOf(name)}, which ${whyLacking(feature, features)}`;
    return [ignoredSetting(service, problem, "It has no effect, so remove it.")];
  }
  return [
    ...dropped("flavors", "flavor-id", flavorID),
    ...dropped("availabilityZones", "availability-zone", availabilityZone),
    ...TIMEOUTS.flatMap((name) => dropped("timeouts", name, annotations[name])),
  ];
}

const MONITOR_SETTINGS = [
  "health-monitor-delay",
  "health-monitor-timeout",
  "health-monitor-max-retries",
  "health-monitor-max-retries-down",
] as const;

function idleMonitorSettings({ service, annotations }: ParsedService): Notice[] {
  const hint = `Set ${keyOf("enable-health-monitor")} to "true".`;
  return MONITOR_SETTINGS.filter((name) => annotations[name] !== undefined).map((name) =>
    ignoredSetting(service, `sets ${keyOf(name)}, but has no monitor`, hint),
  );
}

function singleStackWarnings({ service, families }: Offer): Notice[] {
  const missing = service.families.find((family) => !families.includes(family));
  const hint =
    "A second address needs Octavia 2.26 and a subnet of that family on the balancer's network, and is given only at creation.";
  return missing
    ? [ignoredSetting(service, `has the family ${missing}, but its balancer has no such address`, hint)]
    : [];
}

// Placing a new balancer

/** Where a new balancer's addresses go. */
export interface Placement {
  readonly fields: object;
  readonly families: Families;
}

const familyOfSubnet = ({ cidr }: WireSubnet) => parseCIDR(cidr)?.family;

/** `undefined` if only a network is named, or nothing says where the balancer goes. */
export function vipSubnetOf({ vip, memberSubnetID, members }: DesiredBalancer): string | undefined {
  if (vip.subnetID || vip.networkID) return vip.subnetID;
  return memberSubnetID ?? members.find(({ subnetID }) => subnetID)?.subnetID;
}

/** The subnets that `choosePlacement` needs. An IPv6 one is searched for, so no ID tells whether a cached list lacks it. */
export function subnetsToPlace(draft: DesiredBalancer): string[] | "fresh" {
  const subnetID = vipSubnetOf(draft);
  if (draft.service.families.includes("IPv6")) return "fresh";
  return subnetID ? [subnetID] : [];
}

/**
 * Only the main address gets a floating IP, so an external Service is better off with an IPv4 one, unless that costs it
 * anything: the main family is also that of a proxy's members, and of the source ranges on an older Octavia.
 */
function prefersIPv4(draft: DesiredBalancer): boolean {
  const { internal, service, features, members, memberSubnetID } = draft;
  if (internal || familyOf(service.loadBalancerIP ?? "") === "IPv6") return false;
  const ranges = service.sourceRanges.map(({ cidr }) => cidr);
  const takesRanges = ranges.length === 0 || features.rangesOfBothFamilies || features.ovn;
  const servesIPv4 = ({ port }: (typeof members)[number]) =>
    port?.fixed_ips.some(({ ip_address }) => familyOf(ip_address) === "IPv4") &&
    port.fixed_ips.some(({ subnet_id }) => subnet_id === (memberSubnetID ?? subnet_id));
  return takesRanges && admits(ranges, "IPv4") && (features.ovn || members.every(servesIPv4));
}

/** `draft` assumes that the balancer gets every family of its Service. One that is `replaced` passes on its main family. */
export function choosePlacement(
  draft: DesiredBalancer,
  subnets: ReadonlyMap<string, WireSubnet>,
  replaced?: WireBalancer,
): Placement {
  const { vip, service, features } = draft;
  const [family, secondFamily] = service.families;
  if (vip.portID) return { fields: { vip_port_id: vip.portID }, families: [family] };
  const onNetwork = (networkID: string | undefined, ofFamily: IPFamily | undefined) =>
    [...subnets.values()].find(
      (subnet) => subnet.network_id === networkID && familyOfSubnet(subnet) === ofFamily,
    );
  // Given only a network, Octavia takes an IPv4 subnet.
  const ofNetwork = family === "IPv6" ? onNetwork(vip.networkID, family)?.id : undefined;
  const subnetID = vipSubnetOf(draft) ?? ofNetwork;
  if (!subnetID && !vip.networkID) {
    throw invalidService(
      service,
      "names no subnet, and has no backend to take one from",
      "Set subnet-id in cloud.conf, or as an annotation.",
    );
  }
  const subnet = subnets.get(subnetID ?? "");
  const mainFamily = (subnet && familyOfSubnet(subnet)) ?? family;
  if (!service.families.includes(mainFamily)) {
    throw invalidService(
      service,
      `is ${family}, but its subnet ${subnetID} is ${mainFamily}`,
      `Name an ${family} subnet with the subnet-id annotation.`,
    );
  }
  const otherFamily = secondFamily && service.families.find((other) => other !== mainFamily);
  const second =
    features.additionalVIPs && otherFamily
      ? onNetwork(subnet?.network_id ?? vip.networkID, otherFamily)
      : undefined;
  const networkID = subnet && subnet.network_id !== vip.networkID ? undefined : vip.networkID;
  const wantsIPv4 = replaced?.vip_address ? familyOf(replaced.vip_address) === "IPv4" : prefersIPv4(draft);
  if (subnet && second && mainFamily === "IPv6" && wantsIPv4) {
    const additional_vips = [{ subnet_id: subnet.id }];
    return {
      fields: { vip_subnet_id: second.id, vip_network_id: networkID, additional_vips },
      families: ["IPv4", "IPv6"],
    };
  }
  return {
    fields: {
      vip_subnet_id: subnetID,
      vip_network_id: networkID,
      ...(second && { additional_vips: [{ subnet_id: second.id }] }),
    },
    families: second && otherFamily ? [mainFamily, otherFamily] : [mainFamily],
  };
}
