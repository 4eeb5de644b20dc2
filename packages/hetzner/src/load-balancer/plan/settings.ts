import type { Notice } from "@mooring/core";
import { needsNewBalancer } from "@mooring/core/driver";
import type { WireBalancer, WireBalancerType } from "../../api/balancers.ts";
import { availableType, DEFAULT_TYPE, entryNamed } from "../catalog.ts";
import { entries, isPointerEntry, type Ledger, refusalsOf, type StickySetting } from "../ledger.ts";
import { defaultName } from "../marks.ts";
import { type Goal, type HetznerStep, isHeld, type Part, refusedBefore, settingStep } from "./step.ts";
import { countTargets } from "./wanted-targets.ts";

export const FAMILIES = ["ipv4", "ipv6"] as const;

/** The ledger's entries for the settings that this Service asks for. */
export function settingEntries(goal: Goal, ledger: Ledger = new Set()): string[] {
  const { spec } = goal;
  const asked: [StickySetting, string, unknown][] = [
    ["name", "name", spec.name],
    ["type", "type", spec.type],
    ["private", "disable-public-network", spec.publicInterface === false],
    ["cert", "certificates", spec.managedCertificate],
  ];
  // A held setting is not ours yet, so removing its annotation must not reset it.
  const settings = asked.flatMap(([name, setting, value]) => {
    const entry = entries.setting(name);
    return (isHeld(goal, setting) ? ledger.has(entry) : value) ? [entry] : [];
  });
  const pointers = FAMILIES.flatMap((family) => {
    if (isHeld(goal, `${family}-rdns`)) return [...ledger].filter(isPointerEntry);
    const name = spec.reverseDNS[family];
    return name ? [entries.pointer(name)] : [];
  });
  return [...settings, ...pointers];
}

/** What the Service asks for; the default if it used to ask; otherwise `undefined`, which leaves it alone. */
function sticky<T>(ledger: Ledger, name: StickySetting, asked: T | undefined, fallback: T): T | undefined {
  return asked ?? (ledger.has(entries.setting(name)) ? fallback : undefined);
}

export function wantedName(balancer: WireBalancer, ledger: Ledger, goal: Goal): string {
  if (isHeld(goal, "name")) return balancer.name;
  return sticky(ledger, "name", goal.spec.name, defaultName(goal.request.service)) ?? balancer.name;
}

/** `type` is the one that the balancer has in the end. */
export function planType(
  balancer: WireBalancer,
  ledger: Ledger,
  goal: Goal,
): Part & { type: WireBalancerType } {
  const { load_balancer_type: current } = balancer;
  const name = sticky(ledger, "type", goal.spec.type, DEFAULT_TYPE);
  if (name === undefined || entryNamed([current], name) || isHeld(goal, "type"))
    return { type: current, steps: [] };
  const type = availableType(name, goal.catalog, goal.request.service, goal.now);
  const summary = `change the type to ${type.name}`;
  const refusals = refusalsOf(ledger, summary, goal.now);
  // Without its entry, a type that no annotation asks for would be left as it is.
  const made = refusals.count > 0 ? [...refusals.entries, entries.setting("type")] : [];
  if (refusals.isPaused) return { type: current, steps: [], made, skipped: [refusedBefore(goal, summary)] };
  const step = settingStep(balancer, "change_type", { load_balancer_type: type.name }, summary);
  // Targets may have left so that the rest fit.
  const isTight = type.max_targets < current.max_targets && countTargets(balancer) >= type.max_targets;
  return {
    type,
    made,
    steps: [
      isTight ? { ...step, undo: { balancerID: balancer.id, refusal: refusals.next, steps: [] } } : step,
    ],
  };
}

export function planAlgorithm(balancer: WireBalancer, goal: Goal): HetznerStep[] {
  const { algorithm } = goal.spec;
  if (balancer.algorithm.type === algorithm || isHeld(goal, "algorithm-type")) return [];
  return [
    settingStep(balancer, "change_algorithm", { type: algorithm }, `change the algorithm to ${algorithm}`),
  ];
}

export function planPublicInterface(balancer: WireBalancer, ledger: Ledger, goal: Goal): HetznerStep[] {
  const enabled = sticky(ledger, "private", goal.spec.publicInterface, true) ?? balancer.public_net.enabled;
  if (enabled === balancer.public_net.enabled || isHeld(goal, "disable-public-network")) return [];
  const verb = enabled ? "enable" : "disable";
  return [settingStep(balancer, `${verb}_public_interface`, undefined, `${verb} the public interface`)];
}

export function planReverseDNS(
  balancer: WireBalancer,
  ledger: Ledger,
  goal: Goal,
  family: (typeof FAMILIES)[number],
): HetznerStep[] {
  const { ip, dns_ptr: current } = balancer.public_net[family] ?? {};
  const isOurs = current && ledger.has(entries.pointer(current));
  const wanted = goal.spec.reverseDNS[family] ?? (isOurs ? null : undefined);
  if (!ip || wanted === undefined || wanted === current || isHeld(goal, `${family}-rdns`)) return [];
  const summary = `set the PTR record of ${ip} to ${wanted ?? "its default"}`;
  return [settingStep(balancer, "change_dns_ptr", { ip, dns_ptr: wanted }, summary)];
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
