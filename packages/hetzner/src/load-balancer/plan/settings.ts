import type { Notice } from "@mooring/core";
import { needsNewBalancer } from "@mooring/core/internal";
import type { WireBalancer, WireBalancerType } from "../../api/balancers.ts";
import { availableType, DEFAULT_TYPE, entryNamed } from "../catalog.ts";
import { entries, type Ledger, type StickySetting } from "../ledger.ts";
import type { BalancerSpec } from "../spec.ts";
import { type Goal, type HetznerStep, settingStep } from "./step.ts";

/** The ledger's entries for the settings that this Service asks for. */
export function settingEntries(spec: BalancerSpec): string[] {
  const asked: [StickySetting, unknown][] = [
    ["name", spec.name],
    ["type", spec.type],
    ["private", spec.publicInterface === false],
    ["cert", spec.managedCertificate],
  ];
  return [
    ...asked.flatMap(([name, value]) => (value ? [entries.setting(name)] : [])),
    ...Object.values(spec.reverseDNS).flatMap((name) => (name ? [entries.pointer(name)] : [])),
  ];
}

/** What the Service asks for; the default if it used to ask; otherwise `undefined`, which leaves it alone. */
export function sticky<T>(
  ledger: Ledger,
  name: StickySetting,
  asked: T | undefined,
  fallback: T,
): T | undefined {
  return asked ?? (ledger.has(entries.setting(name)) ? fallback : undefined);
}

export function wantedType(
  { load_balancer_type: current }: WireBalancer,
  ledger: Ledger,
  goal: Goal,
): WireBalancerType {
  const name = sticky(ledger, "type", goal.spec.type, DEFAULT_TYPE);
  if (name === undefined || entryNamed([current], name)) return current;
  return availableType(name, goal.catalog, goal.request.service, goal.now);
}

export function planType(balancer: WireBalancer, type: WireBalancerType): HetznerStep[] {
  if (type.name === balancer.load_balancer_type.name) return [];
  return [
    settingStep(
      balancer,
      "change_type",
      { load_balancer_type: type.name },
      `change the type to ${type.name}`,
    ),
  ];
}

export function planAlgorithm(balancer: WireBalancer, { algorithm }: BalancerSpec): HetznerStep[] {
  if (balancer.algorithm.type === algorithm) return [];
  return [
    settingStep(balancer, "change_algorithm", { type: algorithm }, `change the algorithm to ${algorithm}`),
  ];
}

export function planPublicInterface(
  balancer: WireBalancer,
  ledger: Ledger,
  spec: BalancerSpec,
): HetznerStep[] {
  const enabled = sticky(ledger, "private", spec.publicInterface, true);
  if (enabled === undefined || enabled === balancer.public_net.enabled) return [];
  const verb = enabled ? "enable" : "disable";
  return [settingStep(balancer, `${verb}_public_interface`, undefined, `${verb} the public interface`)];
}

export function planReverseDNS(balancer: WireBalancer, ledger: Ledger, spec: BalancerSpec): HetznerStep[] {
  return (["ipv4", "ipv6"] as const).flatMap((family) => {
    const { ip, dns_ptr: current } = balancer.public_net[family] ?? {};
    const isOurs = current && ledger.has(entries.pointer(current));
    const wanted = spec.reverseDNS[family] ?? (isOurs ? null : undefined);
    if (!ip || wanted === undefined || wanted === current) return [];
    return [
      settingStep(
        balancer,
        "change_dns_ptr",
        { ip, dns_ptr: wanted },
        `set the PTR record of ${ip} to ${wanted ?? "its default"}`,
      ),
    ];
  });
}

export function placementWarnings(
  { location }: WireBalancer,
  { spec, request: { service } }: Goal,
): Notice[] {
  if (spec.location && !entryNamed([location], spec.location))
    return [needsNewBalancer(service, "location", location.name, spec.location)];
  if (!spec.networkZone || spec.networkZone.toLowerCase() === location.network_zone) return [];
  return [needsNewBalancer(service, "network zone", location.network_zone, spec.networkZone)];
}
