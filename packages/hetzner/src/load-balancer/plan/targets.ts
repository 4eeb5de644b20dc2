import type { Skipped } from "@mooring/core";
import type { Backends, KeptNode } from "@mooring/core/driver";
import { canonicalIP, familyOf } from "@mooring/core/internal";
import type { WireBalancer, WireBalancerType, WireTarget } from "../../api/balancers.ts";
import type { HetznerServer } from "../../instances/server.ts";
import { entries, type Ledger, type Path, refusalEntries } from "../ledger.ts";
import { pathOf } from "./paths.ts";
import { actionStep, type BackendsGoal, type HetznerStep, type Part, refusedBefore } from "./step.ts";
import {
  countTargets,
  fitTargets,
  hasHealth,
  ipEntriesOf,
  isDedicated,
  keyOf,
  leadsTo,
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
  /** Some outgoing targets stay until the next look. */
  readonly isPartial?: boolean;
}

export function planTargets(situation: TargetSituation, goal: BackendsGoal): TargetPlan {
  const { balancer, ledger, type, paths, backends } = situation;
  if ("settled" in backends) return { steps: [], restoring: [], skipped: backends.skipped };
  const existing = new Map(
    balancer.targets.filter(({ server, ip }) => server || ip).map((target) => [keyOf(target), target]),
  );
  const { kept, skipped, ...asked } = wantedTargets(backends, goal, {
    networkZone: balancer.location.network_zone,
    paths,
    network: balancer.private_net[0]?.network,
    isPublic: balancer.public_net.enabled,
  });
  const refused = asked.wanted.filter(({ target, other }) => other && ledger.has(refusalOf(target)));
  const wanted = asked.wanted.map((item): WantedTarget => {
    const { node, other } = item;
    const staysOnOther =
      refused.includes(item) || (goal.request.backendsOnly && other?.ip && existing.has(keyOf(other)));
    return other && staysOnOther ? { node, target: other } : item;
  });
  // Targets that are there come first, so that a full balancer never trades one Node for another.
  const present = wanted.filter(({ target }) => existing.has(keyOf(target)));
  const absent = wanted.filter(({ target }) => !existing.has(keyOf(target)));

  const own = [...existing.values()].filter((target) =>
    ipEntriesOf([target]).every((entry) => ledger.has(entry)),
  );
  const stale = staleAmong(own, wanted, kept, backends, existing);
  const outgoing = backends.freeze ? [] : stale;
  const occupied = countTargets(balancer);
  const free = Math.max(type.max_targets, balancer.load_balancer_type.max_targets) - occupied;
  const canReplace = absent.length > 0 && (free > 0 || outgoing.length > 1);
  const waiting = canReplace ? awaitingReplacement(outgoing, absent, present, backends) : [];
  // On a full balancer only the last one can wait, since the others have to make room.
  const spared = free > 0 || waiting.length < outgoing.length ? waiting : waiting.slice(-1);
  const removable = outgoing.filter((target) => !spared.includes(target));
  const room = type.max_targets - (occupied - removable.length - present.length);
  const { fitting, warnings } = fitTargets([...present, ...absent], room, type);
  const overflow = present.slice(fitting.length);

  const nodeOf = (target: WireTarget) =>
    backends.servers.find(({ kind, id }) => kind === "cloud" && id === target.server?.id)?.instance.name ??
    keyOf(target);
  const removals = [
    ...removable.map((target) => ({
      ...removal(balancer, target, "belongs to no eligible Node"),
      node: nodeOf(target),
    })),
    ...overflow.map(({ target }) => removal(balancer, target, `does not fit in ${type.name}`)),
  ];
  const additions = fitting
    .slice(present.length)
    .flatMap((item, i) => [...(i < free ? [] : removals.splice(0, 1)), addition(balancer, item)]);
  // A server cannot be a target twice, so each is away for a moment. Additions come first, so that
  // a run which was cut off in that moment puts the one back before it takes out the next.
  const switches = fitting.flatMap((item) => {
    const current = existing.get(keyOf(item.target));
    if (!current?.server || goal.request.backendsOnly || !hasWrongAddress(current, item.target)) return [];
    if (ledger.has(refusalOf(item.target))) return [];
    const { id, ip } = current.server;
    const server = familyOf(ip ?? "") === "IPv6" ? { id, ip } : { id };
    const other = { type: "server", server, use_private_ip: Boolean(current.use_private_ip) };
    return [removal(balancer, current, "to change its address"), addition(balancer, { ...item, other })];
  });
  const steps = [...additions, ...switches, ...removals];
  return {
    steps,
    restoring: [...fitting.slice(present.length), ...overflow].map((item) => addition(balancer, item)),
    // A removal can be refused, so an `ip` target leaves the ledger only on a look that shows it gone.
    made: [
      ...ipEntriesOf([
        ...own,
        ...fitting.flatMap(({ target, other }) => (other ? [target, other] : [target])),
      ]),
      ...asked.wanted.flatMap(({ target }) => refusalEntries(ledger, refusalOf(target))),
    ],
    isPartial: spared.length > 0,
    looksAgain: steps.length > 0 && (spared.length > 0 || paths.length > 1 || removable.some(({ ip }) => ip)),
    skipped: [
      ...skipped,
      ...refused.map(({ node, target }) => ({
        ...refusedBefore(goal, `make Node ${node} a ${pathOf(target)} target`),
        node,
      })),
      ...(backends.freeze && stale.length > 0 ? [backends.freeze] : []),
    ],
    warnings,
  };
}

const refusalOf = (target: WireTarget) =>
  entries.refusal(`${keyOf(target)} ${target.server?.ip ?? pathOf(target)}`);

/** A target that answers is not interrupted only to change between IPv4 and IPv6. */
function hasWrongAddress(current: WireTarget, wanted: WireTarget): boolean {
  if (pathOf(current) !== pathOf(wanted)) return true;
  const ipv6Of = ({ server }: WireTarget) =>
    familyOf(server?.ip ?? "") === "IPv6" && canonicalIP(server?.ip ?? "");
  return ipv6Of(current) !== ipv6Of(wanted) && hasHealth(current, "unhealthy");
}

/** Those that stay until a look shows their replacement: a Node's earlier address, and the last target of all. */
function awaitingReplacement(
  outgoing: readonly WireTarget[],
  absent: readonly WantedTarget[],
  present: readonly WantedTarget[],
  { found }: Backends<HetznerServer>,
): WireTarget[] {
  const moving = found.filter(({ node }) => absent.some((item) => item.node === node.name));
  const earlier = outgoing.filter((target) => moving.some((backend) => leadsTo(target, backend)));
  if (earlier.length > 0 || present.length > 0) return earlier;
  const healthy = outgoing.filter((target) => hasHealth(target, "healthy"));
  return (healthy.length > 0 ? healthy : outgoing).slice(-1);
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

function addition(balancer: WireBalancer, { node, target, other }: WantedTarget): HetznerStep {
  const change = {
    action: "create",
    resource: "target",
    name: keyOf(target),
    summary: `for Node ${node}`,
  } as const;
  const undo = other && {
    balancerID: balancer.id,
    refusal: refusalOf(target),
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
