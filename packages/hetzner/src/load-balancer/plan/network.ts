import { cidrContains, unsupportedService } from "@mooring/core/driver";
import { type WireBalancer, writes } from "../../api/balancers.ts";
import { entries, type Ledger, type Refusals, readMove, refusalsOf } from "../ledger.ts";
import { pathOf } from "./paths.ts";
import { type Goal, type HetznerStep, isHeld, type Part, refusedBefore, settingStep } from "./step.ts";

/** Where a balancer is to be attached. Without `ip` and `ip_range`, the cloud chooses. */
export interface Place {
  readonly network: number;
  readonly ip?: string | undefined;
  readonly ip_range?: string | undefined;
}

export interface NetworkPlan extends Part {
  /** The balancer once the steps are done. Detaching drops its private targets. */
  readonly after: WireBalancer;
}

export function placeOf(network: number, ip: string | undefined, subnet: string | undefined): Place {
  return ip ? { network, ip } : { network, ip_range: subnet };
}

export function isAt({ private_net }: WireBalancer, { network, ip, ip_range }: Place): boolean {
  return private_net.some(
    (now) =>
      now.network === network && (ip ?? now.ip) === now.ip && (!ip_range || cidrContains(ip_range, now.ip)),
  );
}

export function describeAttaching({ network, ip, ip_range }: Place): string {
  return `attach to network ${network}${ip ? ` as ${ip}` : ""}${ip_range ? ` in ${ip_range}` : ""}`;
}

/** Attaches the configured network. Another is detached only if we attached it. */
export function planNetwork(balancer: WireBalancer, ledger: Ledger, goal: Goal): NetworkPlan {
  const { spec, networkID, request } = goal;
  const [current] = balancer.private_net;
  const isOurs = current && (current.network === networkID || ledger.has(entries.network(current.network)));
  const unchanged = { steps: [], after: balancer, made: isOurs ? [entries.network(current.network)] : [] };
  if (isHeld(goal, "network")) return unchanged;
  if (networkID === undefined) {
    // It leaves only once nothing depends on the network.
    const isNeeded =
      !balancer.public_net.enabled || balancer.targets.some((target) => pathOf(target) === "private");
    return isOurs && !isNeeded
      ? { steps: [detaching(balancer, current.network)], after: detached(balancer) }
      : unchanged;
  }
  const place = placeOf(networkID, spec.privateIP, spec.privateSubnet);
  if (isAt(balancer, place)) return unchanged;
  if (current && !isOurs) {
    const problem = `has a balancer that someone attached to network ${current.network}, so it cannot join network ${networkID}`;
    const hint = `A balancer joins one network. If no client uses its address ${current.ip} there, detach it in the Hetzner Console.`;
    if (spec.usePrivateIP || spec.privateIP) throw unsupportedService(request.service, problem, hint);
    const warning = { code: "foreign-part", message: `Service ${request.service.key} ${problem}.`, hint };
    return { ...unchanged, warnings: [warning] };
  }
  const origin = current ?? readMove(ledger);
  if (!origin) return planAttachment(balancer, place);
  const refusals = refusalsOf(ledger, describeAttaching(place), goal.now);
  if (!refusals.isPaused) return planMove(balancer, origin, place, refusals);
  const staying = current ? unchanged : planReturn(balancer, origin);
  return {
    ...staying,
    made: [...(staying.made ?? []), ...refusals.entries],
    skipped: [refusedBefore(goal, describeAttaching(place))],
  };
}

/** The ledger has the earlier attachment before it is given up, so that whoever comes next can go back to it. */
export function planMove(
  balancer: WireBalancer,
  origin: { network: number; ip: string },
  place: Place,
  refusals: Refusals,
): NetworkPlan {
  const undo = { balancerID: balancer.id, refusal: refusals.next, steps: planReturn(balancer, origin).steps };
  const { steps, after } = planAttachment(detached(balancer), place);
  return {
    steps: [
      ...balancer.private_net.map(({ network }) => detaching(balancer, network)),
      ...steps.map((step) => ({ ...step, undo })),
    ],
    after,
    made: [
      entries.network(origin.network),
      entries.network(place.network),
      entries.move(origin, describeAttaching(place)),
      ...refusals.entries,
    ],
  };
}

/** Back to an earlier place, or anywhere in its network if that has been taken meanwhile. */
export function planReturn(balancer: WireBalancer, place: Place): NetworkPlan {
  const plan = planAttachment(balancer, place);
  const fallback = writes.action("load_balancers", balancer.id, "attach_to_network", {
    network: place.network,
  });
  return { ...plan, steps: plan.steps.map((step) => ({ ...step, fallback })) };
}

function planAttachment(balancer: WireBalancer, place: Place): NetworkPlan {
  const { network, ip = "" } = place;
  const step = settingStep(balancer, "attach_to_network", { ...place }, describeAttaching(place));
  return {
    steps: [{ ...step, shows: { balancer, network, isAttached: true } }],
    after: { ...balancer, private_net: [{ network, ip }] },
    made: [entries.network(network)],
  };
}

function detaching(balancer: WireBalancer, network: number): HetznerStep {
  const step = settingStep(balancer, "detach_from_network", { network }, `detach from network ${network}`);
  return { ...step, shows: { balancer, network, isAttached: false } };
}

function detached(balancer: WireBalancer): WireBalancer {
  return {
    ...balancer,
    private_net: [],
    targets: balancer.targets.filter((target) => pathOf(target) === "public"),
  };
}
