import type { Notice } from "@mooring/core";
import { type IPFamily, ignoredSetting, unsupportedService } from "@mooring/core/driver";
import { type Annotations, keyOf } from "./annotations.ts";
import { type Feature, type Features, whyLacking } from "./features.ts";
import { type PortShape, portShape } from "./port-shape.ts";
import { EVERYONE, sourceRangesOf } from "./source-ranges.ts";
import type { BalancerSpec } from "./spec.ts";

/** A Service's wishes as this Octavia and this provider can grant them. */
export interface Shape {
  readonly ports: readonly PortShape[];
  /** The source ranges of the balancer's families. Empty when everyone may connect. */
  readonly sourceRanges: readonly string[];
  readonly flavorID: string | undefined;
  readonly availabilityZone: string | undefined;
  readonly warnings: readonly Notice[];
}

const TIMEOUTS = [
  "timeout-client-data",
  "timeout-member-data",
  "timeout-member-connect",
  "timeout-tcp-inspect",
] as const;
const MONITOR_SETTINGS = [
  "health-monitor-delay",
  "health-monitor-timeout",
  "health-monitor-max-retries",
  "health-monitor-max-retries-down",
] as const;

/** Throws for what cannot be done or enforced. `families` are those of the balancer's addresses. */
export function shapeOf(spec: BalancerSpec, features: Features, families: readonly IPFamily[]): Shape {
  refuseWhatIsLacking(spec, features);
  const { ranges, warnings } = sourceRangesOf(spec, features, families);
  const everyone = families.length === 1 ? families.map((family) => EVERYONE[family]) : [];
  const allowed = ranges.length > 0 ? ranges : everyone;
  const ports = spec.service.ports.map((port, index) => portShape(port, index, spec, features, allowed));
  return {
    ports,
    sourceRanges: ranges,
    flavorID: features.flavors ? spec.flavorID : undefined,
    availabilityZone: features.availabilityZones ? spec.availabilityZone : undefined,
    warnings: [
      ...warnings,
      ...droppedSettings(spec, features),
      ...(ports[0]?.monitor ? [] : idleMonitorSettings(spec)),
    ],
  };
}

function droppedSettings(
  { service, annotations, flavorID, availabilityZone }: BalancerSpec,
  features: Features,
): Notice[] {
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

function idleMonitorSettings({ service, annotations }: BalancerSpec): Notice[] {
  const hint = `Set ${keyOf("enable-health-monitor")} to "true".`;
  return MONITOR_SETTINGS.filter((name) => annotations[name] !== undefined).map((name) =>
    ignoredSetting(service, `sets ${keyOf(name)}, but has no monitor`, hint),
  );
}

function refuseWhatIsLacking(
  { service, annotations, config, proxy, tlsReference }: BalancerSpec,
  features: Features,
): void {
  const refuse = (wish: string, reason: string) =>
    unsupportedService(
      service,
      `asks for ${wish}, which ${reason}`,
      "Remove that setting, or use a provider that has it.",
    );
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
