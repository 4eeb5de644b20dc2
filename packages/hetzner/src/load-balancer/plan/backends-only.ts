import type { Stage } from "@mooring/core/driver";
import type { WireBalancer } from "../../api/balancers.ts";
import type { AnnotationName, Annotations } from "../annotations.ts";
import type { Candidate } from "../find.ts";
import {
  entries,
  isIPTargetEntry,
  isNetworkEntry,
  isPathEntry,
  type Ledger,
  type Path,
  readLedger,
  readMove,
  refusalsOf,
  without,
} from "../ledger.ts";
import { isOpenToAll } from "../spec.ts";
import { STATUS_ANNOTATIONS, statusOf } from "../status.ts";
import { heldTargets } from "./holds.ts";
import { ledgerOf, planLabels } from "./labels.ts";
import { describeAttaching, type NetworkPlan, placeOf, planMove, planReturn } from "./network.ts";
import { isPrivateAddress, pathEntries, pathFor, presentPaths } from "./paths.ts";
import { followNodePorts } from "./port-settings.ts";
import { planPortUpdate } from "./services.ts";
import { type BackendsGoal, type HetznerStep, restoringAfter } from "./step.ts";
import { planTargets, type Targets } from "./targets.ts";

/** As much as could be read of a Service. It counts only where the balancer itself says nothing. */
export interface LenientGoal extends BackendsGoal {
  readonly annotations: Annotations;
  readonly unreadable: readonly AnnotationName[];
}

/** The path for a balancer that has neither targets nor a record. In doubt it is the less exposed one. */
function presumedPath(candidate: Candidate, { annotations, unreadable }: LenientGoal): Path {
  const { public_net, private_net } = candidate.balancer;
  const mayBePrivate = annotations["use-private-ip"] || unreadable.includes("use-private-ip");
  const isAttachable = private_net.length > 0 || [...ledgerOf(candidate)].some(isNetworkEntry);
  return pathFor(!public_net.enabled || (mayBePrivate && isAttachable));
}

export const presentPathsOf = (candidate: Candidate, goal: LenientGoal) =>
  presentPaths(candidate.balancer, ledgerOf(candidate), presumedPath(candidate, goal));

/**
 * Lets the targets and node ports follow, going by what the balancer has. It never writes our mark: that is left to
 * `ensure`, which can compare the balancer with its Service and record what a takeover holds.
 */
export function planBackendsOnly(
  candidate: Candidate,
  backends: Targets,
  goal: LenientGoal,
): Stage<HetznerStep> {
  const { balancer, ownership } = candidate;
  const { service } = goal.request;
  const ledger = readLedger(balancer.labels);
  const paths = presentPathsOf(candidate, goal);
  const network = planReattachment(balancer, ledger, paths, goal);
  const held = heldTargets(balancer, goal.request);
  const targets = planTargets(
    {
      balancer: network.after,
      ledger: without(ledger, held),
      type: balancer.load_balancer_type,
      paths,
      backends,
    },
    goal,
  );
  const ports = followNodePorts(balancer, service)
    .filter(({ listen_port }) => ownership !== "ours" || ledger.has(entries.port(listen_port)))
    .flatMap((wanted) =>
      balancer.services.flatMap((actual) =>
        actual.listen_port === wanted.listen_port ? planPortUpdate(balancer, actual, wanted) : [],
      ),
    );
  const attaching = restoringAfter(network.steps, targets.restoring);
  const steps = paths.includes("private")
    ? [...attaching, ...targets.steps, ...ports]
    : [...targets.steps, ...ports, ...attaching];

  const isKept = (entry: string) => held.has(entry) || !(isIPTargetEntry(entry) || isPathEntry(entry));
  const made = [
    ...[...ledger].filter(isKept),
    ...(targets.made ?? []),
    ...pathEntries(paths, presumedPath(candidate, goal), ledger, steps.length > 0),
  ];
  const { name, labels } = balancer;
  const { first, last } = planLabels(balancer, { name, labels, ledger, made, otherSteps: steps });
  const isHonoured =
    isOpenToAll(service) && !STATUS_ANNOTATIONS.some((name) => goal.unreadable.includes(name));
  return {
    steps: [...first, ...steps, ...last],
    later: targets.looksAgain || attaching.length > 0 ? [] : undefined,
    skipped: targets.skipped,
    warnings: targets.warnings,
    status: isHonoured && ownership !== "allowed" ? statusOf(balancer, goal.annotations) : undefined,
  };
}

/** Finishes a move that was cut off, or brings back an attachment without which there can be no target. */
function planReattachment(
  balancer: WireBalancer,
  ledger: Ledger,
  paths: readonly Path[],
  { networkID, annotations, request, now }: LenientGoal,
): NetworkPlan {
  const unchanged = { steps: [], after: balancer };
  if (balancer.private_net.length > 0) return unchanged;
  const origin = readMove(ledger);
  if (networkID === undefined) return origin ? planReturn(balancer, origin) : unchanged;
  const place = placeOf(networkID, annotations["private-ipv4"], annotations["private-subnet-ip-range"]);
  if (origin) {
    const change = describeAttaching(place);
    const refusals = refusalsOf(ledger, change, now);
    const isStillWanted = ledger.has(entries.move(origin, change)) && refusals.count === 0;
    return isStillWanted ? planMove(balancer, origin, place, refusals) : planReturn(balancer, origin);
  }
  if (paths.includes("public") || !ledger.has(entries.network(networkID))) return unchanged;
  const ip = request.service.publishedIPs.find(isPrivateAddress);
  return planReturn(balancer, ip ? { network: networkID, ip } : place);
}
