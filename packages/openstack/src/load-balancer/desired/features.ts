import { versionNumber } from "../../api/resources.ts";

/** The Octavia API version that brought each feature, and whether the OVN provider has it. */
export const FEATURES = {
  timeouts: { since: "2.1", onOVN: false },
  tags: { since: "2.5", onOVN: true },
  flavors: { since: "2.6", onOVN: false },
  allowedCIDRs: { since: "2.12", onOVN: false },
  availabilityZones: { since: "2.14", onOVN: false },
  httpMonitorOnUDP: { since: "2.16", onOVN: false },
  proxyV2: { since: "2.22", onOVN: false },
  sctp: { since: "2.23", onOVN: true },
  additionalVIPs: { since: "2.26", onOVN: true },
  rangesOfBothFamilies: { since: "2.27", onOVN: true },
} as const;

export type Feature = keyof typeof FEATURES;

export type Features = Readonly<Record<Feature, boolean>> & {
  readonly ovn: boolean;
  readonly amphora: boolean;
};

export const AMPHORA_NAMES = /^(amphora|amphorav2|octavia)$/;

export function featuresOf(version: number, provider: string | null | undefined): Features {
  const ovn = provider === "ovn";
  const has = Object.entries(FEATURES).map(([name, { since, onOVN }]) => [
    name,
    version >= versionNumber(since) && (onOVN || !ovn),
  ]);
  return { ...Object.fromEntries(has), ovn, amphora: AMPHORA_NAMES.test(provider ?? "") };
}

/** Continues "… which": why a feature is missing. */
export function whyLacking(feature: Feature, { ovn }: Features): string {
  return ovn && !FEATURES[feature].onOVN
    ? "the OVN provider does not have"
    : `needs version ${FEATURES[feature].since} of Octavia's API`;
}
