import type { Notice } from "@mooring/core";
import {
  didYouMean,
  ignoredSetting,
  invalidService,
  type LabelSelector,
  quote,
  readAnnotations,
  type ServiceFacts,
  type ServiceIdentity,
  valueTypes,
} from "@mooring/core/driver";
import type { LoadBalancerClass, LoadBalancerConfig } from "../config/types.ts";
import { ANNOTATIONS, type Annotations, INTERNAL, keyOf } from "./annotations.ts";
import { parseNameFilter, parseTagFilter, type SubnetFilter } from "./subnet-filter.ts";

export interface FloatingSource {
  readonly networkID: string | undefined;
  readonly subnetID: string | undefined;
  /** All must hold. Unused if there is a `subnetID`. */
  readonly subnetFilters: readonly SubnetFilter[];
}

/** What a Service asks for, with cloud.conf's defaults filled in. */
export interface BalancerSpec {
  readonly service: ServiceFacts;
  readonly config: LoadBalancerConfig;
  readonly annotations: Annotations;
  readonly internal: boolean;
  readonly vip: {
    readonly portID: string | undefined;
    readonly subnetID: string | undefined;
    readonly networkID: string | undefined;
  };
  readonly memberSubnetID: string | undefined;
  /** It is named as such, and not just taken from the balancer's subnet. */
  readonly memberSubnetIsExplicit: boolean;
  readonly floating: FloatingSource;
  readonly flavorID: string | undefined;
  readonly availabilityZone: string | undefined;
  readonly tlsReference: string | undefined;
  readonly proxy: "v1" | "v2" | undefined;
  readonly nodeSelector: LabelSelector | undefined;
  readonly warnings: readonly Notice[];
}

type Placement = Partial<LoadBalancerClass>;

export const proxyOf = (annotations: Annotations) =>
  annotations["proxy-protocol"] === "off" ? undefined : annotations["proxy-protocol"];

export function parseBalancerSpec(service: ServiceFacts, config: LoadBalancerConfig): BalancerSpec {
  const { values: annotations, warnings } = readAnnotations(ANNOTATIONS, service);
  const internal = config.internal || annotations[INTERNAL] === true;
  if (config.internal && annotations[INTERNAL] === false) {
    warnings.push(
      ignoredSetting(
        service,
        "asks to be external, but internal-lb in cloud.conf makes every balancer internal",
        "Remove the annotation.",
      ),
    );
  }
  if (proxyOf(annotations) && annotations["x-forwarded-for"]) {
    throw invalidService(
      service,
      `sets both ${keyOf("proxy-protocol")} and ${keyOf("x-forwarded-for")}`,
      "Keep one of the two.",
    );
  }
  const [own, ofClass] = [placementOf(annotations), classOf(service, annotations, config)];
  const first = (key: keyof Placement, ...sources: Placement[]) =>
    sources.map((source) => source[key]).find(Boolean);
  // The Go controller's order, which existing Services rely on.
  const vipOrder = internal ? [own, ofClass, config] : [ofClass, own, config];
  const memberSubnetID = first("memberSubnetID", own, ofClass, config);
  return {
    service,
    config,
    annotations,
    internal,
    vip: {
      portID: annotations["port-id"],
      subnetID: first("subnetID", ...vipOrder),
      networkID: first("networkID", ...vipOrder),
    },
    memberSubnetID: memberSubnetID ?? first("subnetID", config, own, ofClass),
    memberSubnetIsExplicit: memberSubnetID !== undefined,
    floating: floatingSource(service, [ofClass, own, config]),
    flavorID: (annotations["flavor-id"] ?? config.flavorID) || undefined,
    availabilityZone: (annotations["availability-zone"] ?? config.availabilityZone) || undefined,
    tlsReference: (annotations["default-tls-container-ref"] ?? config.defaultTLSContainerRef) || undefined,
    proxy: proxyOf(annotations),
    nodeSelector: nodeSelectorOf(service, config),
    warnings,
  };
}

function placementOf(annotations: Annotations): Placement {
  return {
    subnetID: annotations["subnet-id"],
    networkID: annotations["network-id"],
    memberSubnetID: annotations["member-subnet-id"],
    floatingNetworkID: annotations["floating-network-id"],
    floatingSubnetID: annotations["floating-subnet-id"],
    floatingSubnet: annotations["floating-subnet"],
    floatingSubnetTags: annotations["floating-subnet-tags"],
  };
}

function classOf(
  service: ServiceIdentity,
  { class: name }: Annotations,
  { classes }: LoadBalancerConfig,
): Placement {
  if (name === undefined) return {};
  if (Object.hasOwn(classes, name)) return classes[name] ?? {};
  const names = Object.keys(classes);
  throw invalidService(
    service,
    `has ${keyOf("class")} ${quote(name)}, which cloud.conf does not define`,
    `${didYouMean(name, names)}Its classes are: ${names.join(", ") || "none"}.`,
  );
}

function floatingSource(service: ServiceIdentity, sources: readonly Placement[]): FloatingSource {
  const { floatingSubnetID, floatingSubnet, floatingSubnetTags } =
    sources.find((source) => source.floatingSubnetID ?? source.floatingSubnet ?? source.floatingSubnetTags) ??
    {};
  const byName = floatingSubnet && parseNameFilter(floatingSubnet);
  if (floatingSubnet && !byName) {
    throw invalidService(
      service,
      `has the ${keyOf("floating-subnet")} ${quote(floatingSubnet)}, which is not a regular expression`,
      "Correct it, or drop the ~ to use a glob.",
    );
  }
  return {
    networkID: sources.map((source) => source.floatingNetworkID).find(Boolean),
    subnetID: floatingSubnetID,
    subnetFilters: [
      ...(byName ? [byName] : []),
      ...(floatingSubnetTags ? [parseTagFilter(floatingSubnetTags)] : []),
    ],
  };
}

/** Reads nothing else of the Service, so it throws only if the selector itself is wrong. */
export function nodeSelectorOf(
  service: ServiceIdentity,
  config: Pick<LoadBalancerConfig, "nodeSelector"> | undefined,
): LabelSelector | undefined {
  const table = { ...ANNOTATIONS, rows: { "node-selector": ANNOTATIONS.rows["node-selector"] } };
  const text = readAnnotations(table, service).values["node-selector"] ?? config?.nodeSelector;
  if (!text) return undefined;
  // In the Go controller, `key=` tests for the key and not for an empty value.
  const selector = valueTypes.labelSelector.parse(
    text.replace(/(?<![!=])=\s*(?=,|$)/g, "").replace(/,\s*$/, ""),
  );
  if (selector) return selector;
  throw invalidService(
    service,
    `has the ${keyOf("node-selector")} ${quote(text)}, but it takes ${valueTypes.labelSelector.accepts}`,
    "Correct it.",
  );
}
