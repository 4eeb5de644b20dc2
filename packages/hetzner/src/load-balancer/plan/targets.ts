import type { Backends, KeptNode } from "@mooring/core/driver";
import type { WireBalancer, WireBalancerType, WireTarget } from "../../api/balancers.ts";
import type { HetznerServer } from "../../instances/server.ts";
import type { Ledger } from "../ledger.ts";
import { actionStep, type Goal, type HetznerStep, type Part } from "./step.ts";
import {
  fitTargets,
  ipEntriesOf,
  isDedicated,
  keyOf,
  type WantedTarget,
  wantedTargets,
} from "./wanted-targets.ts";

function keysKeptFor({ node, id, suspects }: KeptNode<HetznerServer>): string[] {
  const ofSuspects = suspects.map((server) =>
    server.kind === "cloud" ? `server ${server.id}` : (server.publicIPv4 ?? ""),
  );
  return [`server ${id}`, ...node.ips, ...ofSuspects];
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

export interface TargetSituation {
  readonly balancer: WireBalancer;
  readonly ledger: Ledger;
  /** The type that the balancer will have in the end. */
  readonly type: WireBalancerType;
  readonly backends: Backends<HetznerServer>;
}

export function planTargets({ balancer, ledger, type, backends }: TargetSituation, goal: Goal): Part {
  const { wanted, kept, skipped } = wantedTargets(backends, goal, balancer.location.network_zone);
  const existing = new Map(
    balancer.targets.filter(({ server, ip }) => server || ip).map((target) => [keyOf(target), target]),
  );
  const wantedKeys = new Set(wanted.map(({ target }) => keyOf(target)));
  const keptKeys = new Set(kept.flatMap(keysKeptFor));
  const mayHoldAnyIP = kept.some((item) => isUntraceable(item, existing, backends));
  const isOurs = (target: WireTarget) => ipEntriesOf([target]).every((entry) => ledger.has(entry));
  const stale = [...existing.values()].filter(
    (target) =>
      !wantedKeys.has(keyOf(target)) &&
      !keptKeys.has(keyOf(target)) &&
      isOurs(target) &&
      !(target.ip && mayHoldAnyIP),
  );
  const removable = backends.freeze ? [] : stale;
  const occupied = balancer.targets.reduce((sum, target) => sum + (target.targets?.length ?? 1), 0);

  // Targets that are there come first, so that a full balancer never trades one Node for another.
  const present = wanted.filter(({ target }) => existing.has(keyOf(target)));
  const absent = wanted.filter(({ target }) => !existing.has(keyOf(target)));
  const room = type.max_targets - (occupied - removable.length - present.length);
  const { fitting, warnings } = fitTargets([...present, ...absent], room, type);
  const overflow = present.slice(fitting.length).map(({ target }) => target);

  const removals = [
    ...removable.map((target) => removal(balancer, target, "belongs to no eligible Node")),
    ...overflow.map((target) => removal(balancer, target, `does not fit in ${type.name}`)),
  ];
  const free = Math.max(type.max_targets, balancer.load_balancer_type.max_targets) - occupied;
  const additions = fitting
    .slice(present.length)
    .flatMap((item, i) => [...(i < free ? [] : removals.splice(0, 1)), addition(balancer, item)]);
  // A server cannot be a target twice, so each is away for a moment. Additions come first, so that
  // a run which was cut off in that moment puts the one back before it takes out the next.
  const switches = fitting.flatMap((item) => {
    const current = existing.get(keyOf(item.target));
    const isWrong = current?.server && Boolean(current.use_private_ip) !== goal.spec.usePrivateIP;
    if (!isWrong || goal.request.backendsOnly) return [];
    return [removal(balancer, current, "to change use-private-ip"), addition(balancer, item)];
  });
  const staying = [...existing.values()].filter(
    (target) => isOurs(target) && !removable.includes(target) && !overflow.includes(target),
  );
  return {
    steps: [...additions, ...switches, ...removals],
    made: ipEntriesOf([...staying, ...fitting.map(({ target }) => target)]),
    skipped: [...skipped, ...(backends.freeze && removable.length < stale.length ? [backends.freeze] : [])],
    warnings,
  };
}

function addition(balancer: WireBalancer, { node, target }: WantedTarget): HetznerStep {
  const change = {
    action: "create",
    resource: "target",
    name: keyOf(target),
    summary: `for Node ${node}`,
  } as const;
  return { ...actionStep(balancer, "add_target", target, change), node };
}

function removal(balancer: WireBalancer, target: WireTarget, summary: string): HetznerStep {
  const body = target.server
    ? { type: "server", server: { id: target.server.id } }
    : { type: "ip", ip: target.ip };
  const change = { action: "delete", resource: "target", name: keyOf(target), summary } as const;
  return actionStep(balancer, "remove_target", body, change);
}
