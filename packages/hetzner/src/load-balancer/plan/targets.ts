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
  const mayHoldAnyIP = kept.some(
    ({ node, suspects }) =>
      isDedicated(node) && suspects.length === 0 && node.ips.every((ip) => !existing.has(ip)),
  );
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

  const add = ({ node, target }: WantedTarget): HetznerStep => ({
    ...actionStep(balancer, "add_target", target, {
      action: "create",
      resource: "target",
      name: keyOf(target),
      summary: `for Node ${node}`,
    }),
    node,
  });
  const remove = (target: WireTarget, summary: string) => {
    const body = target.server
      ? { type: "server", server: { id: target.server.id } }
      : { type: "ip", ip: target.ip };
    return actionStep(balancer, "remove_target", body, {
      action: "delete",
      resource: "target",
      name: keyOf(target),
      summary,
    });
  };
  const removals = [
    ...removable.map((target) => remove(target, "belongs to no eligible Node")),
    ...overflow.map((target) => remove(target, `does not fit in ${type.name}`)),
  ];
  const steps: HetznerStep[] = [];
  let free = Math.max(type.max_targets, balancer.load_balancer_type.max_targets) - occupied;
  for (const item of fitting) {
    const current = existing.get(keyOf(item.target));
    if (!current) {
      steps.push(...(free-- > 0 ? [] : removals.splice(0, 1)), add(item));
    } else if (
      current.server &&
      Boolean(current.use_private_ip) !== goal.spec.usePrivateIP &&
      !goal.request.backendsOnly
    ) {
      // A server cannot be a target twice, so each is away for a moment, but only one at a time.
      steps.push(remove(current, "to change use-private-ip"), add(item));
    }
  }
  const staying = [...existing.values()].filter(
    (target) => isOurs(target) && !removable.includes(target) && !overflow.includes(target),
  );
  return {
    steps: [...steps, ...removals],
    made: ipEntriesOf([...staying, ...fitting.map(({ target }) => target)]),
    skipped: [...skipped, ...(backends.freeze && removable.length < stale.length ? [backends.freeze] : [])],
    warnings,
  };
}
