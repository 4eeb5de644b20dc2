import { isCloudError, type Notice } from "@mooring/core";
import {
  didYouMean,
  type IPFamily,
  ignoredSetting,
  invalidService,
  type LabelSelector,
  quote,
  readAnnotations,
  type ServiceFacts,
  type ServiceIdentity,
  valueTypes,
} from "@mooring/core/driver";
import type { LoadBalancerClass, LoadBalancerConfig } from "../../config/types.ts";
import { ANNOTATIONS, type Annotations, INTERNAL, keyOf, proxyOf } from "../annotations.ts";
import type { Features } from "./features.ts";
import { type FloatingSource, parseFloatingSource } from "./floating-ips.ts";

/** What a Service asks for, with cloud.conf's defaults filled in. It takes no request to know this much. */
export interface ParsedService {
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

/** The families of a balancer's addresses, the main one first. */
export type Families = readonly [IPFamily, ...IPFamily[]];

/** A parsed Service, and what its balancer can offer it. */
export interface Offer extends ParsedService {
  readonly features: Features;
  readonly families: Families;
}

/** The networks and subnets that a Service, its class and cloud.conf can each name. */
type Networks = Partial<LoadBalancerClass>;

export function parseService(service: ServiceFacts, config: LoadBalancerConfig): ParsedService {
  const { values: annotations, warnings } = readAnnotations(ANNOTATIONS, service);
  const internal = config.internal || annotations[INTERNAL] === true;
  if (config.internal && annotations[INTERNAL] === false) {
    const problem = "asks to be external, but internal-lb in cloud.conf makes every balancer internal";
    warnings.push(ignoredSetting(service, problem, "Remove the annotation."));
  }
  if (proxyOf(annotations) && annotations["x-forwarded-for"]) {
    throw invalidService(
      service,
      `sets both ${keyOf("proxy-protocol")} and ${keyOf("x-forwarded-for")}`,
      "Keep one of the two.",
    );
  }
  const [own, ofClass] = [networksOf(annotations), classOf(service, annotations, config)];
  const first = (key: keyof Networks, ...sources: Networks[]) =>
    sources.map((source) => source[key]).find(Boolean);
  // The Go controller's order, which existing Services rely on.
  const vipSources = internal ? [own, ofClass, config] : [ofClass, own, config];
  const memberSubnetID = first("memberSubnetID", own, ofClass, config);
  return {
    service,
    config,
    annotations,
    internal,
    vip: {
      portID: annotations["port-id"],
      subnetID: first("subnetID", ...vipSources),
      networkID: first("networkID", ...vipSources),
    },
    memberSubnetID: memberSubnetID ?? first("subnetID", config, own, ofClass),
    memberSubnetIsExplicit: memberSubnetID !== undefined,
    floating: parseFloatingSource(service, [ofClass, own, config]),
    flavorID: (annotations["flavor-id"] ?? config.flavorID) || undefined,
    availabilityZone: (annotations["availability-zone"] ?? config.availabilityZone) || undefined,
    tlsReference: (annotations["default-tls-container-ref"] ?? config.defaultTLSContainerRef) || undefined,
    proxy: proxyOf(annotations),
    nodeSelector: nodeSelectorOf(service, config),
    warnings,
  };
}

function networksOf(annotations: Annotations): Networks {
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
): Networks {
  if (name === undefined) return {};
  if (Object.hasOwn(classes, name)) return classes[name] ?? {};
  const names = Object.keys(classes);
  throw invalidService(
    service,
    `has ${keyOf("class")} ${quote(name)}, which cloud.conf does not define`,
    names.length > 0
      ? `${didYouMean(name, names)}Its classes are: ${names.join(", ")}.`
      : `Add a section [LoadBalancerClass ${quote(name)}] to cloud.conf, or remove the annotation.`,
  );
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

/** For `update`, which nothing in the Service may stop. `undefined` if the selector cannot be read. */
export function readSelection(service: ServiceIdentity, config: LoadBalancerConfig) {
  try {
    return { selector: nodeSelectorOf(service, config) };
  } catch (error) {
    if (isCloudError(error)) return undefined;
    throw error;
  }
}
