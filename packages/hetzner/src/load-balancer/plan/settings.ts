import type { Notice } from "@mooring/core";
import { needsNewBalancer } from "@mooring/core/driver";
import type { WireBalancerType } from "../../api/balancers.ts";
import { availableType, DEFAULT_TYPE, entryNamed } from "../desired/catalog.ts";
import { defaultName, entries, type Ledger, refusalsOf, type StickySetting } from "../marks.ts";
import {
  type EnsureInput,
  type HetznerPlan,
  type HetznerStep,
  isHeld,
  refusedBefore,
  settingStep,
  undoWith,
} from "./step.ts";
import { countTargets } from "./targets.ts";

/** What the Service asks for; the default if it used to ask; otherwise `undefined`, which leaves it alone. */
function sticky<T>(ledger: Ledger, name: StickySetting, asked: T | undefined, fallback: T): T | undefined {
  return asked ?? (ledger.has(entries.setting(name)) ? fallback : undefined);
}

export function desiredName(input: EnsureInput): string {
  const { balancer, ledger, desired, request } = input;
  if (isHeld(input, "name")) return balancer.name;
  return sticky(ledger, "name", desired.name, defaultName(request.service)) ?? balancer.name;
}

/** `type` is the one that the balancer has in the end. */
export function planType(input: EnsureInput): HetznerPlan & { type: WireBalancerType } {
  const { balancer, ledger, desired, now } = input;
  const observed = balancer.load_balancer_type;
  const unchanged = { type: observed, steps: [] };
  const name = sticky(ledger, "type", desired.type, DEFAULT_TYPE);
  if (name === undefined || entryNamed([observed], name) || isHeld(input, "type")) return unchanged;
  const type = availableType(name, input.catalog, input.request.service, now);
  const summary = `change the type to ${type.name}`;
  const refusals = refusalsOf(ledger, summary, now);
  // Without its entry, a type that no annotation asks for would be left as it is.
  const made = refusals.count > 0 ? [...refusals.entries, entries.setting("type")] : [];
  if (refusals.isPaused) return { ...unchanged, made, skipped: [refusedBefore(input, summary)] };
  const step = settingStep(balancer, "change_type", { load_balancer_type: type.name }, summary);
  // Targets may have left so that the rest fit.
  const isTight = type.max_targets < observed.max_targets && countTargets(balancer) >= type.max_targets;
  return { type, made, steps: [isTight ? { ...step, undo: undoWith(balancer, refusals, []) } : step] };
}

/** The settings that take one action each, by their annotations. */
export function planSettings(input: EnsureInput) {
  const unlessHeld = (setting: string, steps: HetznerStep[]) => (isHeld(input, setting) ? [] : steps);
  return {
    "algorithm-type": unlessHeld("algorithm-type", planAlgorithm(input)),
    "disable-public-network": unlessHeld("disable-public-network", planPublicInterface(input)),
    "ipv4-rdns": unlessHeld("ipv4-rdns", planReverseDNS(input, "ipv4")),
    "ipv6-rdns": unlessHeld("ipv6-rdns", planReverseDNS(input, "ipv6")),
  };
}

function planAlgorithm({ balancer, desired: { algorithm: type } }: EnsureInput): HetznerStep[] {
  if (balancer.algorithm.type === type) return [];
  return [settingStep(balancer, "change_algorithm", { type }, `change the algorithm to ${type}`)];
}

function planPublicInterface({ balancer, ledger, desired }: EnsureInput): HetznerStep[] {
  const enabled = sticky(ledger, "private", desired.publicInterface, true);
  if (enabled === undefined || enabled === balancer.public_net.enabled) return [];
  const verb = enabled ? "enable" : "disable";
  return [settingStep(balancer, `${verb}_public_interface`, undefined, `${verb} the public interface`)];
}

function planReverseDNS({ balancer, ledger, desired }: EnsureInput, family: "ipv4" | "ipv6"): HetznerStep[] {
  const { ip, dns_ptr: observed } = balancer.public_net[family] ?? {};
  const isOurs = observed && ledger.has(entries.pointer(observed));
  const name = desired.reverseDNS[family] ?? (isOurs ? null : undefined);
  if (!ip || name === undefined || name === observed) return [];
  const summary = `set the PTR record of ${ip} to ${name ?? "its default"}`;
  return [settingStep(balancer, "change_dns_ptr", { ip, dns_ptr: name }, summary)];
}

export function placementWarnings({ balancer: { location }, desired, request }: EnsureInput): Notice[] {
  if (desired.location && !entryNamed([location], desired.location))
    return [needsNewBalancer(request.service, "location", location.name, desired.location)];
  if (!desired.networkZone || desired.networkZone.toLowerCase() === location.network_zone) return [];
  return [needsNewBalancer(request.service, "network zone", location.network_zone, desired.networkZone)];
}
