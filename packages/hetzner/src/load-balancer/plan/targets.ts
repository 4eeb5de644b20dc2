import type { Change, Skipped } from "@mooring/core";
import { type Backends, canonicalIP, familyOf, invalidService, type KeptNode } from "@mooring/core/driver";
import type { WireBalancer, WireBalancerType, WireTarget } from "../../api/balancers.ts";
import type { HetznerServer } from "../../instances/server.ts";
import { type Ledger, type Path, type Refusals, refusalsOf } from "../ledger.ts";
import { pathOf } from "./paths.ts";
import { actionStep, type BackendsGoal, type HetznerStep, type Part, refusedBefore } from "./step.ts";
import {
  byClaimToRoom,
  countTargets,
  fitTargets,
  hasHealth,
  ipEntriesOf,
  isDedicated,
  keyOf,
  leadsTo,
  readyNamesOf,
  type WantedTarget,
  wantedTargets,
} from "./wanted-targets.ts";

/** The Nodes, or only their skips where the targets are known to be right without asking for servers. */
export type Targets =
  Backends<HetznerServer> | { readonly settled: true; readonly skipped: readonly Skipped[] };

export interface TargetSituation {
  /** With the attachment and the public interface that it has when its targets are written. */
  readonly balancer: WireBalancer;
  /** Without the `ip` targets that are held. */
  readonly ledger: Ledger;
  /** The type that the balancer will have in the end. */
  readonly type: WireBalancerType;
  readonly paths: readonly Path[];
  readonly backends: Targets;
}

export interface TargetPlan extends Part {
  /** Brings back every wanted target, after a detachment or a refused change of type. */
  readonly restoring: readonly HetznerStep[];
  /** What has to wait for a look that shows how the steps went. */
  readonly later: readonly Change[];
  /** The targets are changing their addresses one by one, and those in turn have never been refused. */
  readonly isSwitching?: boolean;
}

/** A wanted target, with the one that the balancer has for it. */
interface Placed extends WantedTarget {
  readonly current: WireTarget | undefined;
  readonly refusals: Refusals;
}

export function planTargets(situation: TargetSituation, goal: BackendsGoal): TargetPlan {
  const { balancer, ledger, type, paths, backends } = situation;
  if ("settled" in backends) return { steps: [], restoring: [], later: [], skipped: backends.skipped };
  const existing = new Map(
    balancer.targets.filter(({ server, ip }) => server || ip).map((target) => [keyOf(target), target]),
  );
  const { kept, skipped, ...reachable } = wantedTargets(backends, goal, {
    networkZone: balancer.location.network_zone,
    paths,
    network: balancer.private_net[0]?.network,
    isPublic: balancer.public_net.enabled,
  });
  const place = (item: WantedTarget): Placed => ({
    ...item,
    current: existing.get(keyOf(item.target)),
    refusals: refusalsOf(
      ledger,
      `${keyOf(item.target)} ${item.target.server?.ip ?? pathOf(item.target)}`,
      goal.now,
    ),
  });
  const asked = reachable.wanted.map(place);
  const unmet = asked.filter(({ current, target }) => !current || hasWrongAddress(current, target));
  const paused = unmet.filter(({ refusals }) => refusals.isPaused);
  const wanted = asked.map((item) => {
    const { node, other } = item;
    const staysOnOther =
      paused.includes(item) || (goal.request.backendsOnly && other?.ip && existing.has(keyOf(other)));
    return other && staysOnOther ? place({ node, target: other }) : item;
  });
  const present = wanted.filter(({ current }) => current);
  const absent = wanted.filter(({ current }) => !current);

  const own = [...existing.values()].filter((target) =>
    ipEntriesOf([target]).every((entry) => ledger.has(entry)),
  );
  const stale = staleAmong(own, wanted, kept, backends, existing);
  const freeze =
    backends.freeze ?? (backends.found.length > 0 && wanted.length === 0 ? NONE_FITS : undefined);
  const outgoing = freeze ? [] : stale;
  const occupied = countTargets(balancer);
  const free = Math.max(type.max_targets, balancer.load_balancer_type.max_targets) - occupied;
  // On a full balancer, one has to make room.
  const mayStay = Math.max(0, type.max_targets - (occupied - outgoing.length) - 1);
  const spared = awaitingReplacement(outgoing, absent, present, backends).slice(0, mayStay);
  const removable = outgoing.filter((target) => !spared.includes(target));
  const room = roomIn(situation, present.length, occupied - removable.length - present.length, goal);
  const ready = readyNamesOf(backends);
  const ranked = byClaimToRoom(wanted, ready);
  const { fitting } = fitTargets(ranked, room, type);
  const { warnings } = fitTargets(ranked, room + spared.length, type);
  const incoming = fitting.filter(({ current }) => !current);
  const overflow = present.filter((item) => !fitting.includes(item));
  const awaitsProbes =
    ranked.slice(fitting.length + spared.length).some(({ node }) => ready.has(node)) &&
    fitting.some(({ node }) => !ready.has(node));

  const leaving = (target: WireTarget): HetznerStep => ({
    ...removal(balancer, target, "belongs to no eligible Node"),
    node:
      backends.servers.find(({ kind, id }) => kind === "cloud" && id === target.server?.id)?.instance.name ??
      keyOf(target),
  });
  const removals = [
    ...removable.map(leaving),
    ...overflow.map(({ target }) => removal(balancer, target, `does not fit in ${type.name}`)),
  ];
  const additions = incoming.flatMap((item, i) => [
    ...(i < free ? [] : removals.splice(0, 1)),
    addition(balancer, item),
  ]);
  const misplaced = (goal.request.backendsOnly ? [] : fitting)
    .filter((item) => item.current && unmet.includes(item) && !paused.includes(item))
    .sort((a, b) => a.refusals.count - b.refusals.count);
  const switches = misplaced.flatMap((item) => switching(balancer, item));
  // One is away at a time, and the next only after a look has shown that every Node is back.
  const switchingNow = additions.length > 0 ? [] : switches.splice(0, 1);
  const next = incoming.length > 0 ? incoming : misplaced.slice(0, 1);
  const steps = [...additions, ...switchingNow, ...removals];
  const removesIP = [...removable, ...overflow.map(({ target }) => target)].some(({ ip }) => ip);
  const later = [...switches, ...spared.map(leaving)].map(({ change }) => change);
  return {
    steps,
    later,
    isSwitching: switches.length > 0 && next.every(({ other, refusals }) => other && refusals.count === 0),
    restoring: [...incoming, ...overflow].map((item) => addition(balancer, item)),
    // A removal can be refused, so an `ip` target leaves the ledger only on a look that shows it gone.
    made: [
      ...ipEntriesOf([
        ...own,
        ...fitting.flatMap(({ target, other }) => (other ? [target, other] : [target])),
      ]),
      ...unmet.flatMap(({ refusals }) => refusals.entries),
    ],
    looksAgain: steps.length > 0 && (later.length > 0 || paths.length > 1 || removesIP),
    skipped: [
      ...skipped,
      ...paused.map(({ node, target }) => ({
        ...refusedBefore(goal, `make Node ${node} a ${pathOf(target)} target`),
        node,
      })),
      ...(additions.length > 0 && switches.length > 0 ? [SWITCHES_WAIT] : []),
      ...(awaitsProbes ? [STILL_ANSWERS] : []),
      ...(freeze && stale.length > 0 ? [freeze] : []),
    ],
    warnings,
  };
}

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

/** How many Nodes fit beside `others`. Only a smaller type lowers their number, and never to none. */
function roomIn({ balancer, type }: TargetSituation, present: number, others: number, goal: BackendsGoal) {
  const room = type.max_targets - others;
  if (type.max_targets >= balancer.load_balancer_type.max_targets) return Math.max(room, present);
  if (room > 0 || present === 0) return room;
  throw invalidService(
    goal.request.service,
    `asks for the type ${type.name}, whose ${type.max_targets} targets would all go to others than its Nodes`,
    "Keep the larger type, or remove the other targets in the Hetzner Console.",
  );
}

/** A server cannot be a target twice, so it is away for a moment. It comes back as it was if the cloud refuses. */
function switching(balancer: WireBalancer, item: Placed): HetznerStep[] {
  const { node, target, current } = item;
  if (!current?.server) return [];
  const { id, ip } = current.server;
  const server = familyOf(ip ?? "") === "IPv6" ? { id, ip } : { id };
  const other = { type: "server", server, use_private_ip: Boolean(current.use_private_ip) };
  const summary = `reach Node ${node} at ${target.server?.ip ?? `its ${pathOf(target)} address`}`;
  const step = addition(balancer, { ...item, other });
  const change = { ...step.change, action: "update", summary } as const;
  return [{ ...step, change, clearing: removal(balancer, current, summary).write }];
}

/** A target that answers is not interrupted only to change between IPv4 and IPv6. */
function hasWrongAddress(current: WireTarget, wanted: WireTarget): boolean {
  if (pathOf(current) !== pathOf(wanted)) return true;
  const ipv6Of = ({ server }: WireTarget) =>
    familyOf(server?.ip ?? "") === "IPv6" && canonicalIP(server?.ip ?? "");
  return ipv6Of(current) !== ipv6Of(wanted) && hasHealth(current, "unhealthy");
}

/** Those that stay until a look shows their replacement: a Node's earlier address, and the last targets of all. */
function awaitingReplacement(
  outgoing: readonly WireTarget[],
  absent: readonly Placed[],
  present: readonly Placed[],
  { found }: Backends<HetznerServer>,
): WireTarget[] {
  if (absent.length === 0) return [];
  const moving = found.filter(({ node }) => absent.some((item) => item.node === node.name));
  const isEarlier = (target: WireTarget) => moving.some((backend) => leadsTo(target, backend));
  const isHealthy = (target: WireTarget) => Number(hasHealth(target, "healthy"));
  return outgoing
    .filter((target) => present.length === 0 || isEarlier(target))
    .sort((a, b) => isHealthy(b) - isHealthy(a));
}

/** The targets that belong to no Node, not even to one whose server is in doubt. */
function staleAmong(
  targets: readonly WireTarget[],
  wanted: readonly WantedTarget[],
  kept: readonly KeptNode<HetznerServer>[],
  backends: Backends<HetznerServer>,
  existing: ReadonlyMap<string, WireTarget>,
): WireTarget[] {
  const wantedKeys = new Set(wanted.map(({ target }) => keyOf(target)));
  const mayHoldAnyIP = kept.some((item) => isUntraceable(item, existing, backends));
  return targets.filter(
    (target) =>
      !wantedKeys.has(keyOf(target)) &&
      !kept.some((item) => mayLeadTo(target, item)) &&
      !(target.ip && mayHoldAnyIP),
  );
}

export function mayLeadTo(target: WireTarget, { node, id, suspects }: KeptNode<HetznerServer>): boolean {
  return (
    [`server ${id}`, ...node.ips].includes(keyOf(target)) ||
    suspects.some((server) => leadsTo(target, { node, server }))
  );
}

/** With Robot down, nothing says which `ip` target is this Node's, so any of them may be. */
function isUntraceable(
  { node, suspects }: KeptNode<HetznerServer>,
  existing: ReadonlyMap<string, WireTarget>,
  { servers }: Backends<HetznerServer>,
): boolean {
  if (suspects.length > 0 || node.ips.some((ip) => existing.has(ip))) return false;
  return node.providerID === undefined ? servers.every(({ kind }) => kind === "cloud") : isDedicated(node);
}

function addition(
  balancer: WireBalancer,
  { node, target, other, refusals }: WantedTarget & Partial<Placed>,
): HetznerStep {
  const change = {
    action: "create",
    resource: "target",
    name: keyOf(target),
    summary: `for Node ${node}`,
  } as const;
  const undo = other &&
    refusals && {
      balancerID: balancer.id,
      refusal: refusals.next,
      steps: [addition(balancer, { node, target: other })],
    };
  return { ...actionStep(balancer, "add_target", target, change), node, undo };
}

function removal(balancer: WireBalancer, target: WireTarget, summary: string): HetznerStep {
  const body = target.server
    ? { type: "server", server: { id: target.server.id } }
    : { type: "ip", ip: target.ip };
  const change = { action: "delete", resource: "target", name: keyOf(target), summary } as const;
  return actionStep(balancer, "remove_target", body, change);
}
