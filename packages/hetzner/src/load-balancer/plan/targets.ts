import type { Notice, Skipped } from "@mooring/core";
import { canonicalIP, count, invalidService, type KeptNode, listSome } from "@mooring/core/driver";
import type { WireBalancer, WireBalancerType, WireTarget } from "../../api/balancers.ts";
import type { HetznerServer } from "../../instances/server.ts";
import {
  type DesiredTarget,
  desiredTargets,
  type HetznerBackends,
  hasHealth,
  ipv6Of,
  isDedicated,
  leadsTo,
  mayLeadTo,
  pathOf,
  targetKey,
} from "../desired/targets.ts";
import { ipEntriesOf, type Ledger, type Path, type Refusals, refusalsOf } from "../marks.ts";
import type { ObservedBackends } from "../observe.ts";
import {
  actionStep,
  type HetznerPlan,
  type HetznerStep,
  type PlanInput,
  refusedBefore,
  undoWith,
} from "./step.ts";

interface TargetsInput extends PlanInput {
  /** With the attachment and the public interface that it has when its targets are written. */
  readonly balancer: WireBalancer;
  readonly ledger: Ledger;
  /** The ledger's entries that a takeover holds. */
  readonly held: ReadonlySet<string> | undefined;
  /** The type that the balancer will have in the end. */
  readonly type: WireBalancerType;
  readonly paths: readonly Path[];
}

interface TargetsPlan extends HetznerPlan {
  /** Brings back every desired target, after a detachment or a refused change of type. */
  readonly restoring: readonly HetznerStep[];
  /** The targets are changing their addresses one by one, and those in turn have never been refused. */
  readonly isSwitching?: boolean;
}

/** A desired target, with the one that the balancer has for it. */
interface Pair extends DesiredTarget {
  readonly observed: WireTarget | undefined;
  readonly refusals: Refusals;
}

/** Adds before it removes, unless the balancer is full. */
export function planTargets(input: TargetsInput, backends: ObservedBackends): TargetsPlan {
  if ("settled" in backends) return { steps: [], restoring: [], skipped: backends.skipped };
  const { balancer, type, paths, request } = input;
  const { pairs, unmet, own, stale, skipped } = compareTargets(input, backends);
  const freeze = backends.freeze ?? (backends.found.length > 0 && pairs.length === 0 ? NONE_FITS : undefined);
  const { fitting, excess, removable, spared, free } = allotRoom(input, backends, pairs, freeze ? [] : stale);
  const incoming = fitting.filter(({ observed }) => !observed);
  const overflow = pairs.filter((pair) => pair.observed && !fitting.includes(pair));

  const leaving = (target: WireTarget): HetznerStep => {
    const server = backends.servers.find(({ kind, id }) => kind === "cloud" && id === target.server?.id);
    const node = server?.instance.name ?? targetKey(target);
    return { ...removal(balancer, target, "belongs to no eligible Node"), node };
  };
  const removals = [
    ...removable.map(leaving),
    ...overflow.map(({ target }) => removal(balancer, target, `does not fit in ${type.name}`)),
  ];
  const additions = incoming.flatMap((pair, i) => [
    ...(i < free ? [] : removals.splice(0, 1)),
    addition(balancer, pair),
  ]);
  const misplaced = (request.backendsOnly ? [] : fitting)
    .filter((pair) => pair.observed && unmet.includes(pair) && !pair.refusals.isPaused)
    .sort((a, b) => a.refusals.count - b.refusals.count);
  const switches = misplaced.flatMap((pair) => switching(balancer, pair));
  // One is away at a time, and the next only after a survey has shown that every Node is back.
  const steps = [...additions, ...(additions.length > 0 ? [] : switches.splice(0, 1)), ...removals];
  const inTurn = incoming.length > 0 ? incoming : misplaced.slice(0, 1);

  const later = [...switches, ...spared.map(leaving)].map(({ change }) => change);
  // A removal can be refused, so an `ip` target leaves the ledger only after a survey that shows it gone.
  const removesIP = [...removable, ...overflow.map(({ target }) => target)].some(({ ip }) => ip);
  const awaitsProbes = excess.some(({ node }) => node.ready) && fitting.some(({ node }) => !node.ready);
  return {
    steps,
    later: steps.length > 0 && (later.length > 0 || paths.length > 1 || removesIP) ? later : undefined,
    isSwitching: switches.length > 0 && inTurn.every(({ other, refusals }) => other && refusals.count === 0),
    restoring: [...incoming, ...overflow].map((pair) => addition(balancer, pair)),
    made: [
      ...ipEntriesOf([
        ...own,
        ...fitting.flatMap(({ target, other }) => (other ? [target, other] : [target])),
      ]),
      ...unmet.flatMap(({ refusals }) => refusals.entries),
    ],
    skipped: [
      ...skipped,
      ...(additions.length > 0 && switches.length > 0 ? [SWITCHES_WAIT] : []),
      ...(awaitsProbes ? [STILL_ANSWERS] : []),
      ...(freeze && stale.length > 0 ? [freeze] : []),
    ],
    warnings: leftOut(excess, type),
  };
}

// Which targets are missing, and which are left over

function compareTargets(input: TargetsInput, backends: HetznerBackends) {
  const { balancer, ledger, held, paths, request, now } = input;
  const { location, private_net, public_net } = balancer;
  const reach = {
    networkZone: location.network_zone,
    paths,
    network: private_net[0]?.network,
    isPublic: public_net.enabled,
  };
  const { targets, kept, skipped } = desiredTargets(backends, reach, input);
  const observed = new Map(
    balancer.targets.filter(({ server, ip }) => server || ip).map((target) => [targetKey(target), target]),
  );
  function pairUp(desired: DesiredTarget): Pair {
    const key = targetKey(desired.target);
    const change = `${key} ${desired.target.server?.ip ?? pathOf(desired.target)}`;
    return { ...desired, observed: observed.get(key), refusals: refusalsOf(ledger, change, now) };
  }
  const preferred = targets.map(pairUp);
  const unmet = preferred.filter((pair) => !pair.observed || hasWrongAddress(pair.observed, pair.target));
  const paused = unmet.filter(({ refusals }) => refusals.isPaused);
  const pairs = preferred.map((pair) => {
    const { node, other } = pair;
    const staysOnOther =
      paused.includes(pair) || (request.backendsOnly && other?.ip && observed.has(targetKey(other)));
    return other && staysOnOther ? pairUp({ node, target: other }) : pair;
  });

  const own = [...observed.values()].filter((target) =>
    ipEntriesOf([target]).every((entry) => ledger.has(entry) && !held?.has(entry)),
  );
  // Stale are those that belong to no Node, not even to one whose server is in doubt.
  const paired = new Set(pairs.map((pair) => pair.observed));
  const mayHoldAnyIP = kept.some((item) => isUntraceable(item, observed, backends));
  const stale = own.filter(
    (target) =>
      !paired.has(target) && !kept.some((item) => mayLeadTo(target, item)) && !(target.ip && mayHoldAnyIP),
  );
  const refused = paused.map(({ node, target }) => ({
    ...refusedBefore(input, `make Node ${node.name} a ${pathOf(target)} target`),
    node: node.name,
  }));
  return { pairs, unmet, own, stale, skipped: [...skipped, ...refused] };
}

/** A target that answers is not interrupted only to change between IPv4 and IPv6. */
function hasWrongAddress(observed: WireTarget, desired: WireTarget): boolean {
  if (pathOf(observed) !== pathOf(desired)) return true;
  const [from, to] = [observed, desired].map(ipv6Of).map((ip) => ip && canonicalIP(ip));
  return from !== to && hasHealth(observed, "unhealthy");
}

/** With Robot down, nothing says which `ip` target is this Node's, so any of them may be. */
function isUntraceable(
  { node, suspects }: KeptNode<HetznerServer>,
  observed: ReadonlyMap<string, WireTarget>,
  { servers }: HetznerBackends,
): boolean {
  if (suspects.length > 0 || node.ips.some((ip) => observed.has(ip))) return false;
  return node.providerID === undefined ? servers.every(({ kind }) => kind === "cloud") : isDedicated(node);
}

// Which of them fit

/** A label selector counts once for each server that it selects. */
export const countTargets = ({ targets }: WireBalancer) =>
  targets.reduce((sum, target) => sum + (target.targets?.length ?? 1), 0);

/** Shares the type's room between the Nodes, the `outgoing` targets that are spared for now, and those of others. */
function allotRoom(
  { balancer, type, request }: TargetsInput,
  backends: HetznerBackends,
  pairs: readonly Pair[],
  outgoing: readonly WireTarget[],
) {
  const [limit, limitNow] = [type.max_targets, balancer.load_balancer_type.max_targets];
  const occupied = countTargets(balancer);
  const serving = pairs.filter(({ observed }) => observed).length;
  // On a full balancer, one has to make room.
  const mayStay = Math.max(0, limit - (occupied - outgoing.length) - 1);
  const spared = awaitingReplacement(outgoing, pairs, backends).slice(0, mayStay);
  const removable = outgoing.filter((target) => !spared.includes(target));
  const vacant = limit - (occupied - removable.length - serving);
  // Only a smaller type lowers the number of Nodes, and never to none.
  const room = limit < limitNow ? vacant : Math.max(vacant, serving);
  if (room <= 0 && serving > 0) {
    const problem = `asks for the type ${type.name}, whose ${limit} targets would all go to others than its Nodes`;
    const hint = "Keep the larger type, or remove the other targets in the Hetzner Console.";
    throw invalidService(request.service, problem, hint);
  }
  const ranked = byPriority(pairs);
  const fitting = ranked.slice(0, Math.max(0, room));
  const excess = ranked.slice(fitting.length + spared.length);
  return { fitting, excess, removable, spared, free: Math.max(limit, limitNow) - occupied };
}

/** Those that stay until a survey shows their replacement: a Node's earlier address, and the last targets of all. */
function awaitingReplacement(
  outgoing: readonly WireTarget[],
  pairs: readonly Pair[],
  { found }: HetznerBackends,
) {
  const absent = pairs.filter(({ observed }) => !observed).map(({ node }) => node);
  if (absent.length === 0) return [];
  const moving = found.filter(({ node }) => absent.includes(node));
  const isHealthy = (target: WireTarget) => Number(hasHealth(target, "healthy"));
  return outgoing
    .filter((target) => absent.length === pairs.length || moving.some((backend) => leadsTo(target, backend)))
    .sort((a, b) => isHealthy(b) - isHealthy(a));
}

/** A full balancer trades one Node for another only if its target is dead, and the other is Ready. */
export function byPriority<T extends DesiredTarget & Partial<Pair>>(targets: readonly T[]): T[] {
  function rankOf({ node, observed }: T): number {
    if (!observed) return node.ready ? 1 : 3;
    return node.ready || hasHealth(observed, "healthy") ? 0 : 2;
  }
  return targets.toSorted((a, b) => rankOf(a) - rankOf(b));
}

export function leftOut(excess: readonly DesiredTarget[], type: WireBalancerType): Notice[] {
  if (excess.length === 0) return [];
  const nodes = listSome(excess.map(({ node }) => node.name));
  const message = `A balancer of type ${type.name} holds ${count(type.max_targets, "target")}, so these Nodes are left out: ${nodes}.`;
  const hint =
    "Set a larger type with the type annotation, or choose the Nodes with the node-selector annotation.";
  return [{ code: "target-limit", message, hint }];
}

// Steps

function addition(balancer: WireBalancer, pair: DesiredTarget & Partial<Pair>): HetznerStep {
  const { node, target, other, refusals } = pair;
  const summary = `for Node ${node.name}`;
  const change = { action: "create", resource: "target", name: targetKey(target), summary } as const;
  const undo =
    other && refusals && undoWith(balancer, refusals, [addition(balancer, { node, target: other })]);
  return { ...actionStep(balancer, "add_target", target, change), node: node.name, undo };
}

function removal(balancer: WireBalancer, target: WireTarget, summary: string): HetznerStep {
  const { server, ip } = target;
  const body = server ? { type: "server", server: { id: server.id } } : { type: "ip", ip };
  const change = {
    action: "delete",
    resource: "target",
    name: targetKey(target),
    summary,
    impact: "interrupts",
  } as const;
  return actionStep(balancer, "remove_target", body, change);
}

/** A server cannot be a target twice, so it is away for a moment. It comes back as it was if the cloud refuses. */
function switching(balancer: WireBalancer, pair: Pair): HetznerStep[] {
  const { node, target, observed } = pair;
  if (!observed?.server) return [];
  const [id, ip] = [observed.server.id, ipv6Of(observed)];
  const server = ip ? { id, ip } : { id };
  const other = { type: "server", server, use_private_ip: Boolean(observed.use_private_ip) };
  const summary = `reach Node ${node.name} at ${target.server?.ip ?? `its ${pathOf(target)} address`}`;
  const step = addition(balancer, { ...pair, other });
  const change = { ...step.change, action: "update", summary, impact: "interrupts" } as const;
  return [{ ...step, change, clearing: removal(balancer, observed, summary).write }];
}

// Why a target stays

const NONE_FITS: Skipped = {
  code: "backends-kept",
  message: "No target is removed, because the balancer can reach none of the eligible Nodes.",
  hint: "Each of them is reported with its reason. Check the Service's node selector too.",
  retryable: false,
};

const SWITCHES_WAIT: Skipped = {
  code: "backends-kept",
  message: "No target changes its address while a Node is waiting to become one.",
  hint: "If Hetzner refuses that Node, its reason is reported too.",
  retryable: true,
};

const STILL_ANSWERS: Skipped = {
  code: "backends-kept",
  message:
    "A Node that is not Ready keeps its place on the full balancer, because its target is still healthy.",
  hint: "A Ready Node takes the place once the health checks fail.",
  retryable: true,
};
