import type { Notice } from "@mooring/core";
import {
  type IPFamily,
  ignoredSetting,
  invalidService,
  parseCIDR,
  unsupportedService,
} from "@mooring/core/driver";
import { type Features, whyLacking } from "./features.ts";
import type { BalancerSpec } from "./spec.ts";

export const EVERYONE: Record<IPFamily, string> = { IPv4: "0.0.0.0/0", IPv6: "::/0" };

/** The ranges to enforce, or none if everyone may connect. Throws rather than leave a balancer open. */
export function sourceRangesOf(
  spec: BalancerSpec,
  features: Features,
  families: readonly IPFamily[],
): { ranges: string[]; warnings: Notice[] } {
  const asked = enforceableRanges(spec, features, families);
  // Older Octavias refuse a range of the second address's family, and then keep that address closed.
  const takesBoth = features.rangesOfBothFamilies || features.ovn;
  const ranges = asked.filter((cidr) => takesBoth || parseCIDR(cidr)?.family === families[0]);
  if (ranges.length === asked.length) return { ranges, warnings: [] };
  if (ranges.length === 0) throw noRangeFor(spec, families.slice(0, 1));
  const problem = `has source ranges of both families, which ${whyLacking("rangesOfBothFamilies", features)}`;
  return {
    ranges,
    warnings: [ignoredSetting(spec.service, problem, `Its ${families[1]} address stays closed.`)],
  };
}

function enforceableRanges(
  { service, config }: BalancerSpec,
  features: Features,
  families: readonly IPFamily[],
): string[] {
  if (service.sourceRanges.length === 0) return [];
  const ranges = [
    ...new Set(
      service.sourceRanges.filter(({ family }) => families.includes(family)).map(({ cidr }) => cidr),
    ),
  ].sort();
  if (ranges.length === 0) throw noRangeFor({ service }, families);
  if (families.every((family) => ranges.includes(EVERYONE[family]))) return [];
  if (features.allowedCIDRs || (features.ovn && config.manageSecurityGroups)) return ranges;
  throw unsupportedService(
    service,
    `restricts its source ranges, which ${whyLacking("allowedCIDRs", features)}`,
    features.ovn
      ? "Set manage-security-groups = true in cloud.conf. On OVN, the Nodes' security group enforces them."
      : "Remove them, and filter in the ingress.",
  );
}

/** Octavia would read the empty list as "everyone". */
function noRangeFor({ service }: Pick<BalancerSpec, "service">, families: readonly IPFamily[]) {
  return invalidService(
    service,
    `has no source range for its balancer's family, ${families.join(" and ")}`,
    "Add one, or remove them all.",
  );
}
