import { runInNewContext } from "node:vm";
import { invalidService, quote, type ServiceIdentity } from "@mooring/core/driver";
import type { WireSubnet } from "../../api/neutron.ts";
import type { LoadBalancerClass } from "../../config/types.ts";
import { keyOf } from "../annotations.ts";

export interface FloatingSource {
  readonly networkID: string | undefined;
  readonly subnetID: string | undefined;
  /** All must hold. Unused if there is a `subnetID`. */
  readonly subnetFilters: readonly SubnetFilter[];
}

type SubnetFilter = (subnet: Pick<WireSubnet, "name" | "tags">) => boolean;

const PATTERN_TIMEOUT_MS = 250;

/** `sources` are the places that may say so, the strongest first. */
export function parseFloatingSource(
  service: ServiceIdentity,
  sources: readonly Partial<LoadBalancerClass>[],
): FloatingSource {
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

/** A glob, or `~regex`, for the whole name. `!` negates. `undefined` if the regular expression is not one. */
export function parseNameFilter(text: string): SubnetFilter | undefined {
  const [, negated, isRegex, body = ""] = /^(!?)(~?)(.*)$/s.exec(text) ?? [];
  const source = isRegex
    ? body
    : body
        .replace(/[\\^$.+()[\]{}|]/g, "\\$&")
        .replace(/\*+/g, ".*")
        .replaceAll("?", ".");
  try {
    const pattern = new RegExp(`^(?:${new RegExp(source).source})$`);
    return ({ name }) => matchesInTime(pattern, name) === !negated;
  } catch {
    return undefined;
  }
}

/** The pattern comes from a Service, and one that backtracks without end must not stall the process. */
function matchesInTime(pattern: RegExp, name: string): boolean | undefined {
  try {
    return runInNewContext("pattern.test(name)", { pattern, name }, { timeout: PATTERN_TIMEOUT_MS });
  } catch {
    return undefined;
  }
}

/** `a,b` is any of these tags and `&a,b` all. `!` gives exactly the other subnets. */
export function parseTagFilter(text: string): SubnetFilter {
  const [, negated, all, list = ""] = /^(!?)(&?)(.*)$/s.exec(text) ?? [];
  const desired = list
    .split(",")
    .map((tag) => tag.trim())
    .filter(Boolean);
  return ({ tags }) => {
    const has = (tag: string) => tags?.includes(tag) === true;
    return (all ? desired.every(has) : desired.some(has)) === !negated;
  };
}
